"""The inputs of the recent rule: each cluster's last analysis period against the other clusters and its own past."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, xlogy

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.nowcast import compute_trend_signs

MIN_ALERT_CASE_COUNT = 5  # in one analysis period, with any nowcast, for a hot spot or an emerging cluster
MIN_REPORTED_CASE_COUNT = 3  # of those
BASELINE_PERIOD_COUNT = 3
PEAK_PERIOD_COUNT = 5  # including the last period
FAMILYWISE_ERROR_RATE = 0.005  # of each one-sided test, over all clusters (Bonferroni correction)
PSEUDO_COUNT = 0.5  # the lower bound of the count in a denominator
MIN_ELEVATED_RATIO = 2.0  # of an elevated count to the usual one
MIN_RELATIVE_GROWTH = 2.0  # over the overall growth, for a cluster of below-average incidence to be emerging
# The metrics that incomplete periods, whose counts are lower bounds, can raise.
LOWER_BOUND_METRICS = ["incidence", "ratio", "growth", "peak_share", "hot_ratio", "is_rising", "is_surging"]


@dataclass(frozen=True, eq=False)
class PeriodSums:
    """Sums over analysis periods of `counts`, shape (periods, series), in which an unknown count is NaN."""

    counts: FloatArray
    window_length: int  # the rows of `counts` in one analysis period

    def sum_between(self, starts: IntArray, stops: IntArray) -> FloatArray:
        """Return the sum of the known counts in each range `starts:stops`, or NaN if it has none."""
        sums = self._cumulative_counts[stops.clip(0)] - self._cumulative_counts[starts.clip(0)]
        return np.where(self.count_known(starts, stops) > 0, sums.round(6), np.nan)

    def count_known(self, starts: IntArray, stops: IntArray) -> IntArray:
        """Return the number of known counts in each range `starts:stops`."""
        return np.asarray(self._cumulative_known[stops.clip(0)] - self._cumulative_known[starts.clip(0)])

    def sum_lags(self, stops: IntArray, lag_count: int) -> FloatArray:
        """Return the `lag_count` analysis periods before `stops`, newest first, shape (lags, stops, series).

        A period that begins before the first row is NaN.
        """
        lag_stops = stops - self.window_length * np.arange(lag_count)[:, None]
        lag_starts = lag_stops - self.window_length
        return np.where(lag_starts[..., None] >= 0, self.sum_between(lag_starts, lag_stops), np.nan)

    def compute_earlier_means(self, stops: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the mean count per analysis period before the last one up to `stops`, and the number of periods."""
        starts = np.zeros_like(stops)
        earlier_stops = stops - self.window_length
        period_counts = self.count_known(starts, earlier_stops) / self.window_length
        return self.sum_between(starts, earlier_stops) / period_counts.clip(1e-9), period_counts

    def compute_trend_signs(self, stops: IntArray) -> FloatArray:
        """Return the sign of the change in the last period up to `stops`, or NaN if a gap may explain it."""
        latest, previous = self.sum_lags(stops, 2)
        starts = stops - self.window_length
        known_difference = self.count_known(starts, stops) - self.count_known(starts - self.window_length, starts)
        return np.where(known_difference == 0, compute_trend_signs(latest, previous), np.nan)

    @cached_property
    def _cumulative_counts(self) -> FloatArray:
        return np.pad(np.nan_to_num(self.counts).cumsum(axis=0), ((1, 0), (0, 0)))

    @cached_property
    def _cumulative_known(self) -> IntArray:
        return np.pad((~np.isnan(self.counts)).cumsum(axis=0), ((1, 0), (0, 0)))


class RecentCounts(NamedTuple):
    """The counts of the clusters, from as early as they are known, and their denominators."""

    reported: PeriodSums
    expected: PeriodSums  # `reported` plus any nowcast
    exposure: FloatArray  # (clusters,); NaN if unknown
    background_exposure: float  # belongs to no cluster and has no case


def compute_excess_scores(cases: FloatArray, other_cases: FloatArray, expected_share: FloatArray) -> FloatArray:
    """Return the signed root of the binomial likelihood ratio, for `cases` out of `cases + other_cases`.

    It is approximately standard normal if each case belongs to `cases` with probability `expected_share`.
    """
    totals = cases + other_cases
    expected = totals * expected_share
    log_ratios = xlogy(cases, cases / expected) + xlogy(other_cases, other_cases / (totals - expected))
    return np.asarray(np.sign(cases - expected) * np.sqrt(2 * log_ratios.clip(0)))


@np.errstate(divide="ignore", invalid="ignore")
def compute_recent_metrics(
    counts: RecentCounts, stops: IntArray, trend_signs: FloatArray, is_comparable: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the metrics of the analysis period before each of `stops` by column name, each (stops, clusters).

    `trend_signs` are the clusters' trends in those periods. On a date that is not `is_comparable`, differences in
    incidence may be differences in population, so a hot spot must also exceed its own earlier mean.
    """
    reported = counts.reported.sum_lags(stops, PEAK_PERIOD_COUNT)
    expected = counts.expected.sum_lags(stops, PEAK_PERIOD_COUNT)
    cases = expected[0]
    critical_score = -ndtri(FAMILYWISE_ERROR_RATE / len(counts.exposure))

    earlier_means, earlier_period_counts = counts.expected.compute_earlier_means(stops)
    elevation_shares = MIN_ELEVATED_RATIO / (MIN_ELEVATED_RATIO + earlier_period_counts)
    elevation_scores = compute_excess_scores(expected, earlier_means * earlier_period_counts, elevation_shares)
    ratios, excess_scores = _compare_with_other_clusters(counts, reported, expected)
    is_excess = (excess_scores > critical_score) & (is_comparable[:, None] | (elevation_scores > critical_score))
    hot_ratios = np.where(is_excess, ratios, ratios.clip(max=1))
    has_enough_cases = (expected >= MIN_ALERT_CASE_COUNT) & (reported >= MIN_REPORTED_CASE_COUNT)
    hot_ratios[~has_enough_cases] = np.nan

    baseline_periods = expected[1 : 1 + BASELINE_PERIOD_COUNT]
    baseline_lengths = (~np.isnan(baseline_periods)).sum(axis=0)
    baseline_totals = np.nansum(baseline_periods, axis=0)
    baselines = baseline_totals / baseline_lengths
    growth_ratios = cases / baselines.clip(PSEUDO_COUNT)
    overall_ratios = np.nansum(cases, axis=1, keepdims=True) / np.nansum(baselines, axis=1, keepdims=True)
    rise_scores = compute_excess_scores(cases, baseline_totals, 1 / (1 + baseline_lengths))
    pair_changes = cases + expected[1] - expected[2] - expected[3]
    is_rising = (trend_signs > 0) & ~(pair_changes < 0) & has_enough_cases[0]
    is_prominent = ~(ratios[0] < 1) | (growth_ratios >= MIN_RELATIVE_GROWTH * overall_ratios)

    peak_lags = np.nan_to_num(expected).argmax(axis=0)[None]
    peaks = np.take_along_axis(expected, peak_lags, axis=0)[0]
    return {
        "recent_cases": reported[0],
        "estimated_recent_cases": cases,
        "baseline_cases": baselines,
        "baseline_periods": baseline_lengths,
        "incidence": cases / counts.exposure,
        "ratio": ratios[0],
        "growth": 100 * (growth_ratios - 1),
        "peak_share": cases / peaks,
        "hot_ratio": hot_ratios[0],
        "peak_hot_ratio": np.take_along_axis(hot_ratios, peak_lags, axis=0)[0],
        "peak_incidence": peaks / counts.exposure,
        "is_rising": is_rising,
        "is_surging": is_rising & is_prominent & (rise_scores > critical_score),
        "is_declining": (trend_signs <= 0) & (cases <= expected[1]) & ~(pair_changes > 0),
    }


def include_incomplete_periods(
    metrics: dict[str, np.ndarray], latest_metrics: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return `metrics`, raised to `latest_metrics` wherever the incomplete periods in those already add cases."""
    is_higher = latest_metrics["recent_cases"] > np.nan_to_num(metrics["estimated_recent_cases"])
    raised = {
        name: np.where(is_higher, np.fmax(metrics[name], latest_metrics[name]), metrics[name])
        for name in LOWER_BOUND_METRICS
    }
    return metrics | raised | {"is_declining": metrics["is_declining"] & ~is_higher}


def _compare_with_other_clusters(
    counts: RecentCounts, reported: FloatArray, expected: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each cluster's incidence ratio to all others in `expected`, and the score of its excess in `reported`.

    Both have shape (lags, stops, clusters). A cluster with an unknown count or exposure is left out of the others.
    The score is the higher of those of the period alone, and together with the previous one.
    """
    exposure = np.where(np.isnan(reported), np.nan, counts.exposure)
    total_exposure = np.nansum(exposure, axis=-1, keepdims=True) + counts.background_exposure
    other_exposure = np.where(total_exposure > exposure, total_exposure - exposure, np.nan)

    def sum_other_clusters(values: FloatArray) -> FloatArray:
        totals = np.nansum(values, axis=-1, keepdims=True, where=~np.isnan(exposure))
        return np.asarray((totals - values).clip(0))

    other_incidence = sum_other_clusters(expected).clip(PSEUDO_COUNT) / other_exposure
    pair_counts = reported.copy()
    pair_counts[:-1] += reported[1:]
    shares = exposure / total_exposure
    scores = [compute_excess_scores(values, sum_other_clusters(values), shares) for values in (reported, pair_counts)]
    return expected / exposure / other_incidence, np.fmax(*scores)
