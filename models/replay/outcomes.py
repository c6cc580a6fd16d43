"""The growth and the peak that followed each snapshot's clusters, as known on the as-of date."""

from functools import cached_property

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray
from epicarta.models.replay.ellipses import find_contained_points

GROWTH_WINDOW_DAYS = 14  # growth compares the windows of this length before and after a snapshot, or one period
PEAK_HORIZON_PERIOD_COUNT = 8  # the peak is searched for up to this many analysis periods after a snapshot
ELLIPSE_RADIUS_SD = 2
OUTCOME_COLUMNS = ["grew", "days_to_peak", "peak_passed"]


class OutcomeEvaluator:
    """Evaluates past clusters against the complete periods of `dataset`."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._dates = dataset.cases.dates[: dataset.complete_period_count]

    def compute_outcomes(self, clusters: pd.DataFrame, wave_start: pd.Timestamp, day: pd.Timestamp) -> pd.DataFrame:
        """Return `OUTCOME_COLUMNS` and `next_cases` for the `clusters` of the snapshot on `day`.

        `grew` and `peak_passed` are 0 or 1. `days_to_peak` runs from `day` to the middle of the analysis period with
        the most cases since `wave_start`, and is a lower bound unless `peak_passed`. `next_cases` is the count in the
        growth window after `day`. All are NaN unless that window is complete.
        """
        period = self._dataset.period
        period_count = len(self._dates)
        window_periods = period.count_periods(GROWTH_WINDOW_DAYS)
        periods_per_week = period.periods_per_analysis_period
        next_index = self._dates.searchsorted(day, "right")
        if next_index + window_periods > period_count:
            return pd.DataFrame(np.nan, clusters.index, [*OUTCOME_COLUMNS, "next_cases"])
        start_index = max(min(self._dates.searchsorted(wave_start), next_index - window_periods), 0)
        stop_index = min(next_index + PEAK_HORIZON_PERIOD_COUNT * periods_per_week, period_count)
        counts = self._count_cases(clusters, start_index, stop_index)

        next_row = next_index - start_index
        cases_before = counts[max(next_row - window_periods, 0) : next_row].sum(axis=0)
        cases_after = counts[next_row : next_row + window_periods].sum(axis=0)
        cumulative = np.pad(np.nan_to_num(counts).cumsum(axis=0), ((1, 0), (0, 0)))
        rolling_weekly_sums = cumulative[periods_per_week:] - cumulative[:-periods_per_week]
        peak_rows = rolling_weekly_sums.argmax(axis=0) + periods_per_week // 2
        outcomes = {
            "grew": np.sign(cases_after - cases_before).clip(0),
            "days_to_peak": np.where(cumulative[-1] > 0, (peak_rows + 1 - next_row) * period.days, np.nan),
            "peak_passed": (start_index + peak_rows + window_periods < period_count).astype(float),
            "next_cases": cases_after,
        }
        return pd.DataFrame(outcomes, clusters.index)

    def _count_cases(self, clusters: pd.DataFrame, start_index: int, stop_index: int) -> FloatArray:
        """Return the cases of `clusters` in the periods `start_index:stop_index`, shape (periods, clusters).

        Cases after the snapshot have no cluster assignment, so in all periods a point counts for every cluster whose
        ellipse of `ELLIPSE_RADIUS_SD` contains it.
        """
        if not self._dataset.has_points:
            return np.asarray(self._dataset.cases.counts()[clusters.index].iloc[start_index:stop_index])
        point_periods = self._points[3]
        lat, lon, cases, periods = self._points[:, (point_periods >= start_index) & (point_periods < stop_index)]
        ellipse_indices, point_indices = find_contained_points(clusters, lat, lon, ELLIPSE_RADIUS_SD)
        counts = np.zeros((stop_index - start_index, len(clusters)))
        np.add.at(counts, (periods[point_indices].astype(int) - start_index, ellipse_indices), cases[point_indices])
        return counts

    @cached_property
    def _points(self) -> FloatArray:
        """Latitude, longitude, count and period index of the located cases, shape (4, points)."""
        points = self._dataset.cases.entries[["lat", "lon", "count"]].assign(period=self._dataset.cases.periods)
        return np.asarray(points.dropna(), float).T
