"""Hot spots on counts that are late or unknown."""

import numpy as np
import pandas as pd
import pytest

from epicarta.models import hotspots, overview
from epicarta.models.hotspots import ESTIMATE_COLUMNS, Settings, Status, Thresholds
from epicarta.models.hotspots.completion import CompletedCounts
from epicarta.models.hotspots.history import compute_final_metrics
from tests.support.factories import MONDAY, POINTS, create_dataset, simulate_outbreak
from tests.support.late_strips import (
    DAILY_MEAN,
    LAST_DATE,
    build_constant_means,
    create_late_strip_dataset,
    simulate_reports,
)
from tests.support.strips import create_strip_dataset

MEANS = build_constant_means() * np.r_[[1] * 4, 0.01, [1] * 5]  # A04 has about two cases a week


@pytest.fixture(scope="module")
def late_dataset(tmp_path_factory):
    return create_late_strip_dataset(tmp_path_factory.mktemp("late"), MEANS)


@pytest.fixture(scope="module")
def late_fit(late_dataset):
    return hotspots.fit(late_dataset)


def compute_metrics(reported, unreported=0.0, excluded_period_count=0):
    """Return the metrics of one cluster with the daily counts `reported`, and a nowcast of `unreported` more."""
    counts = pd.DataFrame({1: reported}, pd.date_range(MONDAY, periods=len(reported)), dtype=float)
    expected = (counts[1] + unreported).to_numpy()[:, None]
    completed = CompletedCounts(counts, expected, np.zeros(counts.shape), 1, excluded_period_count)
    return compute_final_metrics(pd.DataFrame({"lat": 0.0, "lon": 0.0, "exposure": 1.0}, [1]), completed).iloc[0]


def test_nowcast_completes_recent_cases_and_outlook(late_fit):
    table = hotspots.classify(late_fit).drop("A04")
    reports = simulate_reports(MEANS).query("area != 'A04'")
    recent_reports = reports[reports["date"] > LAST_DATE - pd.Timedelta(days=14)]
    final_cases = recent_reports.groupby("area")["n"].sum()
    reported_cases = recent_reports[recent_reports["reported"] <= LAST_DATE].groupby("area")["n"].sum()
    estimated, lower, upper = (table[column] for column in ESTIMATE_COLUMNS.values())
    assert table["cases_last_14_days"].tolist() == reported_cases.tolist()
    np.testing.assert_allclose(estimated, final_cases, rtol=0.12)
    assert final_cases.between(lower, upper).sum() >= 8
    np.testing.assert_allclose(table["expected_next_14_days"], 14 * DAILY_MEAN, rtol=0.25)


def test_new_output_columns_follow_act_rank(late_fit):
    columns = hotspots.outputs(late_fit, Thresholds()).tables["clusters"].columns.tolist()
    first_index = columns.index("ward_cases_per_100k") + 1  # the last column of release 0.2.0 is `act_rank`
    assert columns[first_index : first_index + 5] == ["act_rank", *ESTIMATE_COLUMNS.values(), "recent_cases"]


def test_shared_estimates_are_rounded_and_need_shared_reported_count(late_fit, late_dataset):
    table = hotspots.classify(hotspots.redact_result(late_fit, late_dataset, Thresholds()))
    estimates = table["estimated_recent_cases"]
    assert (table["recent_cases"] > 0).tolist() == (table.index != "A04").tolist()
    assert np.isnan(estimates["A04"])
    assert (estimates.drop("A04") % 5 == 0).all()
    assert estimates["A00"] == pytest.approx(late_fit.get_metrics().at["A00", "estimated_recent_cases"], abs=5)


def test_recent_counts_and_trends_equal_those_of_overview(late_fit, late_dataset):
    table = hotspots.classify(late_fit)
    expected = overview.classify(overview.fit(late_dataset))
    assert table["recent_cases"].tolist() == expected["cases"].tolist()
    assert table["estimated_recent_cases"].tolist() == expected["estimated_cases"].tolist()
    assert table["trend"].tolist() == [overview.get_trend(row) for row in expected.to_dict("records")]


@pytest.mark.parametrize(("recent_cases", "is_risk_raised"), [(2, False), (12, True)])
def test_estimated_cases_raise_risk_index_only_with_ten_recent_reports(recent_cases, is_risk_raised):
    reported = [1, 3, 6, 9, 6, 3, 1] + [0] * 30 + [recent_cases, 0]
    risk_increase = (
        compute_metrics(reported, np.r_[[0] * 38, 10])["risk_index"] - compute_metrics(reported)["risk_index"]
    )
    assert (risk_increase > 0) == is_risk_raised


@pytest.mark.parametrize(
    ("last_counts", "options", "has_no_recent_case"),
    [
        ([0] * 14, {}, True),
        ([0] * 14, {"unreported": 0.1}, False),
        ([0] * 14, {"excluded_period_count": 7}, False),
        ([0] * 21, {"excluded_period_count": 7}, True),
        ([0] * 7 + [np.nan] * 7, {}, False),
    ],
)
def test_rule_of_14_days_without_case_needs_complete_days(last_counts, options, has_no_recent_case):
    assert compute_metrics([5] * 20 + last_counts, **options)["has_no_recent_case"] == has_no_recent_case


def test_surge_in_excluded_days_raises_risk_and_outlook():
    finished_wave = [1, 3, 6, 9, 6, 3, 1] + [0] * 30
    metrics = compute_metrics([*finished_wave, 9, 9, 8, 6, 4, 2, 0], excluded_period_count=7)
    assert metrics["risk_index"] > 20
    assert np.isnan(metrics["activity"])
    assert metrics["expected_next_14_days"] > 38


def test_line_list_younger_than_incomplete_days_has_statuses_and_outlook(tmp_path):
    cases = simulate_outbreak(50, 10, 200, 3, spread_days=1).query("date <= '2021-03-05'")
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS | {"date_type": "onset"})
    table = hotspots.classify(hotspots.fit(dataset, Settings(rule="paper")), Thresholds(density=0))
    assert dataset.complete_period_count == 0
    assert Status.SPENT not in table["status"].tolist()
    assert len(hotspots.where_to_act(table)) == len(table)


def test_unknown_days_are_not_zeros_in_curve_outlook_or_epidemic_model(tmp_path):
    counts = np.round(10 * 1.05 ** np.arange(56))[:, None] * np.ones(2)
    complete_result = hotspots.fit(create_strip_dataset(tmp_path / "complete", counts))
    counts[24:34] = np.nan
    result = hotspots.fit(create_strip_dataset(tmp_path / "gap", counts))
    columns = ["activity", "risk_index", "expected_next_14_days"]
    np.testing.assert_allclose(
        hotspots.classify(result)[columns], hotspots.classify(complete_result)[columns], rtol=0.1
    )
    assert result.wave.start == MONDAY.date()
    model, complete_model = (
        hotspots.outputs(fit, Thresholds()).diagnostics["sird"]["all"] for fit in (result, complete_result)
    )
    assert model["reproduction_number"] == pytest.approx(complete_model["reproduction_number"], rel=0.01)


def test_blank_weekends_do_not_inflate_outlook(tmp_path):
    counts = np.tile([14, 14, 14, 14, 14, np.nan, np.nan], 8)[:-2, None]
    table = hotspots.classify(hotspots.fit(create_strip_dataset(tmp_path, counts)))
    assert table["expected_next_14_days"].item() == pytest.approx(140)
