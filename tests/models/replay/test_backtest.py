import numpy as np
import pandas as pd
import pytest

from epicarta.data.period import Period
from epicarta.models import hotspots, replay, runner
from tests.support.periods import FIRST_DATE, create_period_dataset
from tests.support.replays import build_density_thresholds, fit_replay
from tests.support.strips import create_strip_dataset


def run_backtest(result, density):
    return replay.classify(result, result.latest.resolve_thresholds(build_density_thresholds(density)))


@pytest.mark.parametrize("period_days", [1, 7])
def test_alerts_growth_and_lead_time_match_constructed_counts(tmp_path, period_days):
    daily_means = np.ones((12, 4))  # weeks by areas; the density threshold is a cumulative sum of 15
    daily_means[:, 0] = [1, 1, 5, 10, 20, 40, 20, 5, 1, 1, 1, 1]  # crosses it in week 3, and peaks in week 5
    daily_means[:, 1] = [1, 1, 1, 1, 30, 2, 1, 1, 1, 1, 1, 1]  # crosses it at the peak
    daily_means[-1, 2] = 30  # crosses it too late for an outcome
    counts = daily_means * 7 if period_days == 7 else daily_means.repeat(7, axis=0)
    result = fit_replay(create_strip_dataset(tmp_path, counts, period_days))

    backtest = run_backtest(result, density=15 * 70)

    assert backtest.alerts["name"].tolist() == ["Area A00", "Area A01", "Area A02"]
    assert backtest.weekly_counts["alerts"].tolist() == [0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1]
    np.testing.assert_equal(backtest.alerts["grew"].to_numpy(), [1, 0, np.nan])
    midweek_offset = 3 if period_days == 1 else 0  # days from the middle of the week to Sunday
    np.testing.assert_equal(backtest.alerts["days_to_peak"].to_numpy(), [14 - midweek_offset, -midweek_offset, np.nan])
    expected_prefix = "In the last 12 weeks these thresholds would have raised 0.25 alerts a week. 50%"
    assert replay.format_headline(backtest).startswith(expected_prefix)
    assert replay.format_headline(run_backtest(result, density=1e9)).endswith("no alert.")


def test_headline_reports_censored_lead_time_as_lower_bound(tmp_path):
    counts = np.ones((6, 4))
    counts[:, 0] = [10, 20, 200, 300, 400, 500]
    backtest = run_backtest(fit_replay(create_strip_dataset(tmp_path, counts, period_days=7)), density=1000)
    assert replay.format_headline(backtest).endswith("came at least 21 days before the local peak.")


@pytest.mark.parametrize(("day_count", "expected_alert_count"), [(3, 0), (8, 1)])
def test_outputs_are_written_for_first_days_of_epidemic(tmp_path, day_count, expected_alert_count):
    counts = np.full((day_count, 6), 2)
    counts[:, 0] = 60
    dataset = create_strip_dataset(tmp_path, counts)
    replay.outputs(replay.fit(dataset), build_density_thresholds(1000)).write(tmp_path, dataset)
    assert len(pd.read_csv(tmp_path / "alerts.csv")) == expected_alert_count


@pytest.mark.parametrize("period", [Period.WEEK, Period.FORTNIGHT, Period.MONTH])
def test_recent_rule_reports_emerging_clusters_that_became_hot_spots(tmp_path, period):
    counts = np.full((12, 16), 1000)
    counts[:, :3] = 100
    counts[4:, 0] = [300, 900, 2700, 2700, 2700, 2700, 2700, 2700]  # emerges, and is a hot spot two periods later
    counts[4:, 1] = 300  # emerges, and stays below the others
    counts[10:, 2] = [300, 3000]  # emerges too late to be judged, although it is already a hot spot
    dates = period.build_dates(FIRST_DATE, period.shift(FIRST_DATE, 11))
    dataset = create_period_dataset(
        tmp_path, period, pd.DataFrame(counts, dates, [f"A{index:02}" for index in range(16)])
    )
    result = runner.run(replay.fit, dataset, replay.Settings(start=FIRST_DATE.date()))

    backtest = replay.classify(result, hotspots.RecentThresholds())
    outputs = replay.outputs(result, replay.Thresholds())

    assert backtest.alerts["status"].tolist() == ["emerging"] * 3
    assert backtest.alerts["date"].tolist() == dates[[4, 4, 10]].tolist()
    np.testing.assert_equal(backtest.alerts["became_hot_spot"].to_numpy(), [1, 0, np.nan])
    assert outputs.diagnostics["share_emerging_became_hot"] == 0.5
    assert f"In the last 12 {period.noun}s" in outputs.headline
    assert f"Sorting by last {period.noun}’s rate gave" in outputs.headline
    assert f"50% of the emerging clusters (of 2) became hot spots within 4 {period.noun}s" in outputs.headline
