"""The forecast of counts that are reported late."""

import numpy as np
import pandas as pd
import pytest

from epicarta.models import forecast
from epicarta.models.common.progress import ignore_progress
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.forecast import Settings
from epicarta.models.forecast.quantiles import QUANTILE_LEVELS, SCORED_LEVELS
from epicarta.models.forecast.rolling_origin import generate_forecasts
from epicarta.models.forecast.vintages import Vintages
from tests.support.factories import COUNTS, MONDAY, create_dataset

DAY_COUNT = 77
AS_OF = MONDAY + pd.Timedelta(days=DAY_COUNT - 1)
DAILY_MEANS = np.r_[np.full(8, 0.9), np.geomspace(3, 60, 6)]  # by area; the first lie near the suppression limit
DELAY_SHARES = [0.1, 0.15, 0.2, 0.2, 0.15, 0.1, 0.1]  # by days of delay. The last week is 61% reported
REPORTED_COUNTS = COUNTS | {"report_date": "reported"}


def simulate_reports():
    """Return a constant incidence as counts by date, area and report date, with the reports after `AS_OF`."""
    means = np.broadcast_to(np.outer(DAILY_MEANS, DELAY_SHARES), (DAY_COUNT, len(DAILY_MEANS), len(DELAY_SHARES)))
    counts = np.random.default_rng(0).poisson(means)
    days, areas, delays = np.nonzero(counts)
    columns = {
        "date": MONDAY + pd.to_timedelta(days, "D"),
        "reported": MONDAY + pd.to_timedelta(days + delays, "D"),
        "area": [f"A{area:02}" for area in areas],
        "n": counts[days, areas, delays],
    }
    return pd.DataFrame(columns)


def sum_last_week(reports):
    return reports[reports["date"] > AS_OF - pd.Timedelta(weeks=1)].groupby("area")["n"].sum()


ALL_REPORTS = simulate_reports()
KNOWN_REPORTS = ALL_REPORTS[ALL_REPORTS["reported"] <= AS_OF]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_dataset(tmp_path_factory.mktemp("late"), {"cases.csv": KNOWN_REPORTS}, cases=REPORTED_COUNTS)


@pytest.fixture(scope="module")
def result(dataset):
    return forecast.fit(dataset)


def test_forecast_starts_from_nowcast_of_week_ending_on_as_of_date(result):
    totals = forecast.classify(result)[["last_week", "last_week_reported", "median"]].sum()
    assert result.history.index[-1] == AS_OF
    assert totals["last_week_reported"] == sum_last_week(KNOWN_REPORTS).sum()
    assert totals["last_week"] == pytest.approx(sum_last_week(ALL_REPORTS).sum(), rel=0.1)
    assert totals["median"] == pytest.approx(7 * DAILY_MEANS.sum(), rel=0.1)


def test_backtest_scores_only_complete_weeks(result):
    record = forecast.summarize_backtest(result, "reference_date", "horizon").reset_index()
    target_dates = record["reference_date"] + pd.to_timedelta(7 * record["horizon"], "D")
    assert target_dates.max() == AS_OF - pd.Timedelta(weeks=1)


def test_past_forecast_equals_forecast_made_on_its_day(dataset):
    *_, past_forecast, _ = generate_forecasts(Vintages.from_dataset(dataset, Settings()), ignore_progress)
    result_then = forecast.fit(dataset, Settings(as_of=(AS_OF - pd.Timedelta(weeks=1)).date()))
    is_scored = np.isin(QUANTILE_LEVELS, SCORED_LEVELS)
    np.testing.assert_array_equal(past_forecast.quantiles[:, :-1], result_then.quantiles[..., is_scored])


def test_shared_estimate_is_rounded_and_needs_reported_count_at_limit(dataset, result):
    shared_result = forecast.redact_result(result, dataset, forecast.Thresholds())
    is_shown = result.reported_history >= 5
    assert (~is_shown & (result.history >= 5)).any(axis=None)
    assert set(shared_result.history[~is_shown].stack().dropna()) == {SUPPRESSED}
    assert set(shared_result.history[is_shown].stack().dropna() % 5) == {0}
    assert (shared_result.history / result.history)[result.history >= 60].stack().dropna().between(0.95, 1.05).all()


def test_unknown_delays_leave_out_last_week_and_span_it(tmp_path):
    columns = COUNTS | {"date_type": "onset", "strata": ["reported"]}
    dataset = create_dataset(tmp_path, {"cases.csv": KNOWN_REPORTS}, cases=columns)
    result = forecast.fit(dataset)
    assert result.history.index[-1] == AS_OF - pd.Timedelta(weeks=1)
    assert result.get_target_date(1) == (AS_OF + pd.Timedelta(weeks=1)).date()
    assert forecast.classify(result)["median"].sum() == pytest.approx(7 * DAILY_MEANS.sum(), rel=0.1)


def test_initial_backlog_trains_model_but_is_not_scored(tmp_path):
    first_report_date = AS_OF - pd.Timedelta(weeks=4)
    reports = KNOWN_REPORTS.assign(reported=KNOWN_REPORTS["reported"].clip(lower=first_report_date))
    result = forecast.fit(create_dataset(tmp_path, {"cases.csv": reports}, cases=REPORTED_COUNTS))
    assert result.backtest.index.get_level_values("reference_date").min() > first_report_date
    assert forecast.classify(result)["median"].sum() == pytest.approx(7 * DAILY_MEANS.sum(), rel=0.1)
