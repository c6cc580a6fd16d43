"""The series that Rt and the overview start from: their reported counts, their end, and draws of late reports."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.period import Period
from epicarta.data.weeks import fill_weekday_gaps, sum_weeks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import Rates
from epicarta.models.nowcast import TOTAL_KEY, Nowcast, NowcastLevel, estimate_nowcast

MIN_PENDING_SHARE = 0.005  # a week of which less is expected to change counts as complete
MAX_PENDING_WEEK_COUNT = 18
MAX_UNKNOWN_SHARE = 0.05  # of a sum of areas, judged by the nearest known count of each
NEAREST_COUNT_DAYS = 28
MIN_DRAW_COUNT = 60
MAX_DRAW_COUNT = 1000
MAX_DRAW_CELL_COUNT = 2_000_000  # draws times periods times series


def count_reported_periods(rates: Rates) -> int:
    """Return the number of periods of `rates.events` up to the last one that has a known or suppressed count."""
    events = rates.events
    is_reported = fill_weekday_gaps(events.curve().to_frame(), events.period_days).notna().to_numpy()[:, 0]
    last_suppressed_index = events.periods[events.entries["suppressed"].to_numpy()].max(initial=-1)
    last_index = max(np.flatnonzero(is_reported).max(initial=-1), last_suppressed_index)
    return min(int(last_index) + 1, events.known_period_count)


@dataclass(frozen=True, eq=False)
class CaseSeries:
    """The cases of one selection. `rates` includes the incomplete periods."""

    rates: Rates
    groups: pd.Series  # the group key of each area, or ""
    nowcast: Nowcast | None
    usable_period_count: int  # up to the last reported period that is complete or has an estimate
    reported_period_count: int
    _change_draws: dict[NowcastLevel, FloatArray] = field(default_factory=dict, init=False)

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        """Return the cases of the selection `dataset`, with their nowcast if the delays are known."""
        rates = replace(Rates.from_dataset(dataset), incomplete_period_count=0)
        groups = dataset.areas["group"]
        nowcast = estimate_nowcast(dataset.cases, groups)
        usable_period_count = nowcast.usable_period_count if nowcast else dataset.complete_period_count
        reported_period_count = count_reported_periods(rates)
        return cls(rates, groups, nowcast, min(usable_period_count, reported_period_count), reported_period_count)

    @property
    def period(self) -> Period:
        """The period of the counts."""
        return self.rates.events.period

    @property
    def period_days(self) -> int:
        """The nominal length of `period`."""
        return self.period.days

    @cached_property
    def area_counts(self) -> pd.DataFrame:
        """The reported counts of all periods, by area."""
        return self.rates.complete_counts.reindex(self.rates.events.dates)

    @cached_property
    def pending_period_count(self) -> int:
        """The number of periods at the end of the usable ones whose counts are still expected to change."""
        if self.nowcast is None:
            return 0
        week_length = self.period.periods_per_analysis_period
        reported = sum_weeks(self.rates.events.curve(), self.period_days)
        expected = sum_weeks(self.nowcast.expected_curve, self.period_days)
        is_pending = (expected - reported).abs() > (MIN_PENDING_SHARE * reported).clip(lower=0.5)
        is_pending |= self.nowcast.completeness.rolling(week_length).mean() < 1 - 2 * MIN_PENDING_SHARE
        newest_first = is_pending.to_numpy()[: self.usable_period_count][::-week_length][:MAX_PENDING_WEEK_COUNT]
        week_count = int(np.flatnonzero(newest_first).max(initial=-1)) + 1
        return min(week_count * week_length, self.usable_period_count)

    def compute_known_counts(self, level: NowcastLevel) -> pd.DataFrame:
        """Return the reported counts of the usable periods by the series of `level`, with NaN for unknown counts.

        A sum of areas is unknown if more than `MAX_UNKNOWN_SHARE` of it is.
        """
        events = self.rates.events
        counts = fill_weekday_gaps(self.area_counts, self.period_days)
        if events.suppression_limit:
            counts = counts.mask(events.get_suppressed_mask())
        counts = counts.iloc[: self.usable_period_count]
        if level is NowcastLevel.AREA:
            return counts
        gap_counts = counts.loc[:, counts.isna().any()]
        period_limit = self.period.count_periods(NEAREST_COUNT_DAYS)
        nearest_counts = gap_counts.ffill(limit=period_limit).bfill(limit=period_limit)
        omitted_counts = nearest_counts.where(gap_counts.isna())
        if level is NowcastLevel.TOTAL:
            sums = fill_weekday_gaps(events.curve().to_frame(TOTAL_KEY), self.period_days).iloc[: len(counts)]
            omitted_sums = omitted_counts.sum(axis="columns").to_frame(TOTAL_KEY)
        else:
            groups = self.groups[self.groups != ""]
            sums = counts.T.groupby(groups).sum(min_count=1).T
            omitted_sums = omitted_counts.T.groupby(groups).sum().T.reindex(columns=sums.columns, fill_value=0)
        return sums.mask(omitted_sums > MAX_UNKNOWN_SHARE * (sums + omitted_sums))

    def compute_expected_changes(self, level: NowcastLevel) -> FloatArray:
        """Return the expected change of each count of `level`, shape (all periods, series). It needs `nowcast`."""
        assert self.nowcast
        changes = self.nowcast.compute_expected_counts(level) - self.nowcast.get_reported_counts(level)
        return np.asarray(changes.fillna(0))

    def sample_changes(self, level: NowcastLevel) -> FloatArray | None:
        """Return draws of the change of each pending count of `level`, shape (draws, periods, series), or None.

        The array is cached, and must not be modified.
        """
        if self.nowcast is None or not self.pending_period_count:
            return None
        if level not in self._change_draws:
            self._change_draws[level] = self._draw_changes(self.nowcast, level)
        return self._change_draws[level]

    def _draw_changes(self, nowcast: Nowcast, level: NowcastLevel) -> FloatArray:
        reported = nowcast.get_reported_counts(level).to_numpy()
        period_count = len(reported) - self.usable_period_count + self.pending_period_count
        draw_count = MAX_DRAW_CELL_COUNT // max(period_count * reported.shape[1], 1)
        draw_count = min(max(draw_count, MIN_DRAW_COUNT), MAX_DRAW_COUNT)
        changes = nowcast.sample_counts(level, draw_count, 0, period_count) - reported[-period_count:]
        return np.asarray(np.nan_to_num(changes[:, : self.pending_period_count]))
