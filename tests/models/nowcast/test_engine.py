"""The engine on simulated delays, against a plain chain ladder and the simulated final counts."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from epicarta.models.nowcast import NowcastLevel, Trend, estimate_nowcast
from tests.support.factories import MONDAY
from tests.support.late_reports import (
    DELAY_PROBABILITIES,
    build_report_rows,
    compute_chain_ladder,
    create_delayed_dataset,
    simulate_reports,
)


def estimate_from_reports(directory, reports):
    return estimate_nowcast(create_delayed_dataset(directory, build_report_rows(reports), len(reports)).cases)


def test_large_counts_match_chain_ladder(tmp_path):
    reports = simulate_reports(1e6 * (2 + np.sin(np.arange(50) / 4))[:, None])
    expected_curve = estimate_from_reports(tmp_path, reports).expected_curve
    np.testing.assert_allclose(expected_curve, compute_chain_ladder(reports[:, 0]), rtol=0.01)


def test_completeness_recovers_delay_distribution(estimate):
    np.testing.assert_allclose(estimate.completeness.iloc[:-9:-1], DELAY_PROBABILITIES.cumsum(), atol=0.03)
    assert estimate.usable_period_count == 70


def test_growth_is_rising_although_reported_counts_fall(estimate, reports):
    reported = estimate.events.curve()
    assert reported.iloc[-7:].sum() < reported.iloc[-14:-7].sum()
    assert estimate.expected_curve.iloc[-7:].sum() == pytest.approx(reports[-7:].sum(), rel=0.05)
    assert estimate.classify_week_trends(NowcastLevel.TOTAL).tolist() == [Trend.RISING]


def test_areas_sum_to_groups_and_total(estimate):
    areas = estimate.expected_counts
    np.testing.assert_allclose(areas.sum(axis="columns"), estimate.expected_curve)
    np.testing.assert_allclose(estimate.compute_expected_counts(NowcastLevel.GROUP)["south"], areas["a1"] + areas["a2"])


def test_slow_area_has_its_own_delays(tmp_path):
    probabilities = np.stack([DELAY_PROBABILITIES, DELAY_PROBABILITIES[::-1]])
    reports = simulate_reports(np.full((50, 2), [900, 300]), probabilities)
    estimate = estimate_from_reports(tmp_path, reports)
    np.testing.assert_allclose(estimate.expected_counts.iloc[-7:].sum(), reports[-7:].sum(axis=(0, 2)), rtol=0.1)
    np.testing.assert_allclose(estimate.area_completeness.iloc[-5], probabilities[:, :5].sum(axis=1), atol=0.05)


def test_weekend_without_reports_is_no_decline(tmp_path):
    reports = simulate_reports(np.full((63, 1), 300))
    rows = build_report_rows(reports)
    rows["reported"] = rows["reported"].map(pd.offsets.BusinessDay().rollforward)
    rows = rows.groupby(["date", "reported", "area"], as_index=False).sum()
    events = create_delayed_dataset(tmp_path, rows, 70).select(MONDAY.date() + timedelta(62)).cases
    assert estimate_nowcast(events).expected_curve.iloc[-7:].sum() == pytest.approx(reports[-7:].sum(), rel=0.07)


@pytest.mark.parametrize("gap_days", [[7] * 9, [7, 4, 9, 3, 6, 8, 5, 7, 3, 11]], ids=["weekly", "irregular"])
def test_batched_reports_are_completed(tmp_path, gap_days):
    reports = simulate_reports(200 * np.exp(0.02 * np.arange(63))[:, None])
    rows = build_report_rows(reports)
    batch_dates = MONDAY + pd.to_timedelta(np.cumsum([*gap_days, 30]) - 1, "D")
    rows["reported"] = batch_dates[batch_dates.searchsorted(rows["reported"])]
    rows = rows.groupby(["date", "reported", "area"], as_index=False).sum()
    week = estimate_nowcast(create_delayed_dataset(tmp_path, rows, 63).cases).compute_week_quantiles(NowcastLevel.TOTAL)
    assert week["expected"].iloc[-1] == pytest.approx(reports[-7:].sum(), rel=0.08)
    assert week[0.025].iloc[-1] < reports[-7:].sum() < week[0.975].iloc[-1]


@pytest.mark.parametrize("weekday", [0, 3, 6])
def test_weekly_data_are_completed_on_any_weekday(tmp_path, weekday):
    daily_reports = simulate_reports(np.full((210, 1), 5000), np.full(14, 1 / 14))
    rows = build_report_rows(daily_reports)
    rows["date"] -= pd.to_timedelta(rows["date"].dt.day_of_week, "D")
    rows = rows.groupby(["date", "reported", "area"], as_index=False).sum()
    estimate = estimate_nowcast(create_delayed_dataset(tmp_path, rows, 204 + weekday).cases)
    assert estimate.events.period_days == 7
    np.testing.assert_allclose(estimate.expected_curve.iloc[-3:], 35_000, rtol=0.1)


def test_negative_corrections_lower_estimate(tmp_path):
    reports = np.zeros((50, 1, 6), int)
    reports[:, 0, 0] = 500
    reports[:, 0, 5] = -np.random.default_rng(0).binomial(500, 0.2, 50)
    week = estimate_from_reports(tmp_path, reports).compute_week_quantiles(NowcastLevel.TOTAL).iloc[-1]
    assert week["expected"] == pytest.approx(reports[-7:].sum(), rel=0.01)
    assert week[0.025] < reports[-7:].sum() < week[0.975] < week["reported"]


def test_tail_beyond_short_history_is_extrapolated(tmp_path):
    probabilities = np.diff(1 - (1 + np.arange(101) / 4) ** -1.5)
    reports = simulate_reports(np.full((25, 1), 3000), probabilities)
    estimate = estimate_from_reports(tmp_path, reports)
    unobservable_count = reports[0, 0, 25:].sum()
    assert abs(estimate.expected_curve.iloc[0] - reports[0].sum()) < unobservable_count / 2


def test_new_outbreak_with_late_first_reports_stays_bounded(tmp_path):
    reports = simulate_reports(np.minimum(1.3 ** np.arange(20), 40)[:, None], np.full(12, 1 / 12))
    reports[:, :, :3] = 0
    assert estimate_from_reports(tmp_path, reports).expected_curve.sum() < 1.5 * reports.sum()


def test_intervals_cover_final_counts(tmp_path):
    reports = simulate_reports(np.outer(np.ones(60), np.geomspace(1, 30, 80)))
    weeks = estimate_from_reports(tmp_path, reports).compute_week_quantiles(NowcastLevel.AREA).groupby("area").last()
    final_counts = pd.Series(reports[-7:].sum(axis=(0, 2))).add_prefix("a").reindex(weeks.index)
    assert final_counts.between(weeks[0.025], weeks[0.975]).mean() > 0.9
    assert 0.4 < final_counts.between(weeks[0.25], weeks[0.75]).mean() < 0.75


def test_draws_agree_with_quantiles(estimate):
    draws = estimate.sample_counts(NowcastLevel.GROUP, 2000, seed=1, period_count=7)
    weeks = estimate.compute_week_quantiles(NowcastLevel.GROUP).groupby("area").last()
    np.testing.assert_allclose(np.quantile(draws.sum(axis=1), [0.1, 0.5, 0.9], axis=0).T, weeks[[0.1, 0.5, 0.9]], 0.02)
    np.testing.assert_array_equal(draws, estimate.sample_counts(NowcastLevel.GROUP, 2000, seed=1, period_count=7))


def test_other_series_are_completed_like_areas(estimate):
    counts = estimate.events.counts().to_numpy()[-30:, :2].copy()
    counts[0, 1] = np.nan
    completed = estimate.complete_counts(counts, ["a0", None])
    np.testing.assert_allclose(completed[1:], estimate.expected_counts.iloc[-29:, :2], rtol=0.05)
    assert np.isnan(completed[0, 1])


def test_later_reports_change_nothing(tmp_path, dataset, reports):
    earlier_file = create_delayed_dataset(tmp_path, build_report_rows(reports), 40)
    tables = [
        estimate_nowcast(source.cases).compute_week_quantiles(NowcastLevel.AREA)
        for source in (earlier_file, dataset.select(earlier_file.known_through))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_short_history_has_no_nowcast(dataset):
    assert estimate_nowcast(dataset.select(MONDAY.date() + timedelta(5)).cases) is None
