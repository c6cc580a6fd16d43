import re

import numpy as np
import pandas as pd
import pytest

from epicarta.models import overview
from tests.support.late_counts import LAST_DATE, create_late_dataset, simulate_late_reports
from tests.support.overviews import compute_overview_outputs, fit_overview

REPORTS = simulate_late_reports()
FINAL_WEEKS = REPORTS.resample("W", on="date")["n"].sum()


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_late_dataset(tmp_path_factory.mktemp("late"), REPORTS, serial_mean=4, serial_sd=2)


@pytest.fixture(scope="module")
def result(dataset):
    return overview.fit(dataset)


def test_headline_has_estimate_and_trend_although_reported_count_falls(result):
    outputs = overview.outputs(result, overview.Thresholds())
    previous_cases, cases = result.weekly_totals["cases"].iloc[-2:]
    assert cases < previous_cases
    assert re.match(rf"About 1,\d00 cases \({cases:,.0f} reported so far\), rising\.", outputs.headline)
    figures = outputs.diagnostics
    assert figures["trend"] == "rising"
    assert figures["estimated_cases"] == pytest.approx(FINAL_WEEKS.iloc[-1], rel=0.07)
    assert figures["estimated_lower"] < FINAL_WEEKS.iloc[-1] < figures["estimated_upper"]
    assert figures["growth_lower"] < np.log(1.3) / 7 < figures["growth_upper"]
    assert figures["rt_lower"] > 1


def test_past_week_is_estimated_only_while_it_receives_reports(result):
    assert overview.format_headline(result, overview.classify(result, -2), -2).startswith("About")
    expected = f"{FINAL_WEEKS.iloc[-5]:,} cases, up"
    assert overview.format_headline(result, overview.classify(result, -5), -5).startswith(expected)


def test_shared_estimates_are_rounded_and_need_a_reported_count_at_the_limit(dataset, result):
    shared = overview.redact_result(result, dataset, overview.Thresholds())
    assert overview.classify(result).at["Small", "cases"] < 5
    table = overview.classify(shared).join(overview.estimate_area_growth(shared))
    assert (
        table.loc["Small", ["cases", "estimated_cases", "estimated_upper", "trend", "growth_class", "rt_class"]]
        .isna()
        .all()
    )
    for counts in (*shared.area_weeks.estimates[:3], *shared.total_weeks.estimates[:3], shared.curve_estimates):
        assert (np.nan_to_num(counts) % 5 == 0).all()
    exact_total = overview.summarize_total(result)
    shared_total = overview.summarize_total(shared)
    assert shared_total["trend"] == exact_total["trend"] == 1
    assert shared_total["estimated_cases"] == round(exact_total["estimated_cases"], -2)
    assert shared_total["estimated_lower"] <= exact_total["estimated_lower"]
    assert shared_total["estimated_upper"] >= exact_total["estimated_upper"]
    assert shared_total["rt_class"] == exact_total["rt_class"] == "1 to 1.5"


def test_shared_week_is_last_calendar_week(dataset):
    result = fit_overview(dataset, is_shared=True, as_of=LAST_DATE - pd.Timedelta(days=4))
    assert result.weekly_totals.index[-1] == FINAL_WEEKS.index[-2]
    assert overview.summarize_total(result)["estimated_cases"] == pytest.approx(FINAL_WEEKS.iloc[-2], rel=0.05)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(("last_week_factor", "expected_trend"), [(1, "falling"), (3, "uncertain")])
def test_unknown_delays_give_last_complete_week_and_no_contradicted_fall(
    tmp_path, is_shared, last_week_factor, expected_trend
):
    reports = simulate_late_reports(weekly_ratio=0.55)
    reports.loc[reports["date"] > LAST_DATE - pd.Timedelta(days=7), "n"] *= last_week_factor
    outputs = compute_overview_outputs(
        create_late_dataset(tmp_path, reports, has_report_date=False), is_shared=is_shared
    )
    assert "in the last complete week" in outputs.headline
    assert ("down" in outputs.headline) == (expected_trend == "falling")
    assert outputs.diagnostics["trend"] == expected_trend
    assert outputs.diagnostics["week_end"] == FINAL_WEEKS.index[-2].date()
