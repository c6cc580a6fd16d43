"""From a dataset and its clusters to the metrics of the recent rule, and the state of the whole epidemic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.weeks import fill_weekday_gaps
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.clusters import Clustering, DensityUnit, select_density_unit
from epicarta.models.hotspots.recent import (
    MIN_ALERT_CASE_COUNT,
    PeriodSums,
    RecentCounts,
    compute_recent_metrics,
    include_incomplete_periods,
)
from epicarta.models.hotspots.spread import detect_elevated_totals, detect_receding_totals, detect_widespread
from epicarta.models.nowcast import NowcastLevel, Trend
from epicarta.models.overview.aggregation import WeekAggregator
from epicarta.models.rt.series import CaseSeries

BACKGROUND_AREA_KM2 = 10.0  # added to the ellipses, so that a single cluster is a hot spot only if it is compact
MIN_LOCATED_SHARE = 0.5
MIN_USUAL_PERIOD_COUNT = 8  # the analysis periods that are needed to tell an epidemic from the usual level


def convert_signs_to_trends(signs: FloatArray) -> np.ndarray:
    """Return the `Trend` value of each of `signs`: 1, -1, 0 or NaN."""
    values = np.array([Trend.FALLING.value, Trend.STABLE.value, Trend.RISING.value, Trend.UNCERTAIN.value], object)
    return np.asarray(values[np.nan_to_num(signs + 1, nan=3).astype(int)])


@dataclass(frozen=True, eq=False)
class RecentEvaluator:
    """Evaluates `clustering` on `dates`, of which the last is the last date of `dataset`.

    On that date, the counts and trends of the areas and of the total are those of the overview.
    """

    dataset: Dataset
    series: CaseSeries
    clustering: Clustering
    dates: pd.DatetimeIndex

    def compute_cluster_metrics(self) -> dict[str, np.ndarray]:
        """Return the metrics of the recent rule by column name, each of shape (dates, clusters)."""
        counts = self._counts
        stops = self._usable_stops - self._first_index
        trend_signs = counts.expected.compute_trend_signs(stops)
        if self._aggregator and not self.dataset.has_points:
            trend_signs[-1] = self._aggregator.areas.trends[-1]
        metrics = compute_recent_metrics(counts, stops, trend_signs, self._is_comparable)
        metrics["is_declining"][self._is_mostly_unlocated] = False
        metrics["is_epidemic"] = np.broadcast_to(self._is_epidemic[:, None], trend_signs.shape)

        latest_stops = self._reported_stops - self._first_index
        metrics["cases_since"] = np.nan_to_num(counts.reported.sum_between(stops, latest_stops))
        if (latest_stops > stops).any():
            latest_signs = np.where(trend_signs < 0, -1, counts.expected.compute_trend_signs(latest_stops))
            latest_metrics = compute_recent_metrics(counts, latest_stops, latest_signs, self._is_comparable)
            metrics = include_incomplete_periods(metrics, latest_metrics)
            if self.dataset.has_points:
                trend_signs[metrics["is_rising"]] = 1
        for name in ("recent_cases", "estimated_recent_cases"):
            metrics[name] = metrics[name].round()
        return metrics | {"trend": convert_signs_to_trends(trend_signs)}

    def compute_overall_state(self) -> pd.DataFrame:
        """Return by date the `trend` of all cases, and the flags that the verdict reads.

        `recent_end` is the date of the last period that the recent counts include. `has_late_rise` is a rise that only
        the incomplete periods after it show.
        """
        trend_signs = self._totals.compute_trend_signs(self._usable_stops)[:, 0]
        if self._aggregator:
            trend_signs[-1] = self._aggregator.total.trends[-1, 0]
        is_rising_since = self._totals.compute_trend_signs(self._reported_stops)[:, 0] > 0
        columns = {
            "recent_end": self.dataset.cases.dates[(self._usable_stops - 1).clip(0)],
            "trend": convert_signs_to_trends(trend_signs),
            "has_late_rise": is_rising_since & (self._reported_stops > self._usable_stops),
            "is_elevated": self._is_elevated,
            "is_epidemic": self._is_epidemic,
            "is_mostly_unlocated": self._is_mostly_unlocated,
        }
        return pd.DataFrame(columns | self._widespread_flags, self.dates)

    @property
    def _window_length(self) -> int:
        return self.dataset.period.periods_per_analysis_period

    @cached_property
    def _reported_stops(self) -> IntArray:
        stops = self.dataset.cases.dates.searchsorted(self.dates, "right")
        return np.asarray(np.minimum(stops, self.series.reported_period_count))

    @cached_property
    def _usable_stops(self) -> IntArray:
        return np.minimum(self._reported_stops, self.series.usable_period_count)

    @cached_property
    def _aggregator(self) -> WeekAggregator | None:
        stop = self.series.usable_period_count
        return WeekAggregator(self.series, stop, None) if stop >= self._window_length else None

    @cached_property
    def _totals(self) -> PeriodSums:
        nowcast = self.series.nowcast
        curve = nowcast.expected_curve if nowcast else self.dataset.cases.curve()
        totals = fill_weekday_gaps(curve.to_frame(), self.dataset.period.days)
        return PeriodSums(totals.to_numpy(), self._window_length)

    @cached_property
    def _expected_area_sums(self) -> PeriodSums:
        counts = self.series.area_counts.to_numpy()
        if self.series.nowcast:
            counts = counts + self.series.compute_expected_changes(NowcastLevel.AREA)
        return PeriodSums(counts, self._window_length)

    @cached_property
    def _is_elevated(self) -> np.ndarray:
        is_elevated = detect_elevated_totals(self._totals, self._usable_stops)
        return np.asarray(is_elevated | detect_elevated_totals(self._totals, self._reported_stops))

    @cached_property
    def _widespread_flags(self) -> dict[str, np.ndarray]:
        return detect_widespread(self._expected_area_sums, self._usable_stops)

    @cached_property
    def _is_epidemic(self) -> np.ndarray:
        """Whether cases are widespread on each date, or elevated and not in decline."""
        is_receding = detect_receding_totals(self._totals, self._usable_stops)
        is_receding &= detect_receding_totals(self._totals, self._reported_stops)
        return np.asarray(self._widespread_flags["is_widespread"] | (self._is_elevated & ~is_receding))

    @cached_property
    def _is_mostly_unlocated(self) -> np.ndarray:
        """Whether most recent cases belong to no cluster on each date, so that the clusters' counts say little."""
        totals = self._totals.sum_lags(self._usable_stops, 1)[0, :, 0]
        located_totals = np.nansum(self._counts.expected.sum_lags(self._usable_stops - self._first_index, 1)[0], axis=1)
        return np.asarray((totals >= MIN_ALERT_CASE_COUNT) & (located_totals < MIN_LOCATED_SHARE * totals))

    @property
    def _first_index(self) -> int:
        """The index in the dataset's periods of the first row of `_counts`."""
        return len(self.dataset.cases.dates) - len(self._counts.reported.counts)

    @cached_property
    def _is_comparable(self) -> np.ndarray:
        """Whether a high incidence is a finding on each date. Without populations it may only mark a town."""
        unit = select_density_unit(self.dataset)
        if unit is DensityUnit.PER_100K:
            return np.ones(len(self.dates), bool)
        has_short_history = self._usable_stops < MIN_USUAL_PERIOD_COUNT * self._window_length
        return np.asarray(self._is_elevated | (has_short_history & (unit is DensityUnit.PER_KM2)))

    @cached_property
    def _counts(self) -> RecentCounts:
        clusters = self.clustering.clusters
        exposure = self.clustering.exposure
        if not self.dataset.has_points:
            reported_sums = PeriodSums(self.series.area_counts.to_numpy(), self._window_length)
            return RecentCounts(reported_sums, self._expected_area_sums, exposure, 0.0)
        reported = self.clustering.counts.to_numpy()
        nowcast = self.series.nowcast
        expected = nowcast.complete_counts(reported, clusters["area"].tolist()) if nowcast else reported
        reported_sums = PeriodSums(reported, self._window_length)
        return RecentCounts(reported_sums, PeriodSums(expected, self._window_length), exposure, BACKGROUND_AREA_KM2)
