"""The study window, and each area's outcome measures and count noise in it."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from epicarta.data.errors import InputError, ShareableError
from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray
from epicarta.models.deviants.settings import Measure, Study

DEFAULT_WINDOW_DAYS = 14
MAX_WINDOW_WEEKS = 26
MAX_WINDOW_DAYS = 7 * MAX_WINDOW_WEEKS
PSEUDOCOUNT = 0.5  # added to a count before its logarithm is taken
SHRINKAGE_AREA_COUNT = 41  # an area's dispersion is shrunk to the median of this many areas of similar size


@dataclass(frozen=True, eq=False)
class Window:
    """The rows `start_index:stop_index` of `counts`. Arrays have one element for each area, unless stated otherwise.

    A "week" is the analysis period, and so a fortnight or a month in such data.
    """

    counts: pd.DataFrame  # complete periods by areas
    period: Period
    start_index: int
    stop_index: int

    @classmethod
    def from_study(cls, counts: pd.DataFrame, period_days: int, study: Study, target_area_count: int) -> Self:
        """Return the window of `study` in `counts`, whose periods have `period_days`.

        Without dates, it is the latest with enough cases, preferably in `target_area_count` areas or more.
        Raise `InputError` if it is too short, too long or outside the data.
        """
        period = Period(period_days)
        periods_per_week = period.periods_per_analysis_period
        two_weeks = 2 * periods_per_week
        dates = counts.index
        if len(dates) < 2 * two_weeks:
            raise InputError(
                f"Deviants need {2 * two_weeks} complete {period.noun}s, and there are {len(dates)}. "
                "Choose a later as-of date."
            )
        earliest_date = dates[two_weeks].date()
        latest_date = period.get_last_day(dates[-1]).date()
        if not all(earliest_date <= day <= latest_date for day in (study.start, study.end) if day):
            raise WindowRangeError(earliest_date, latest_date, period)

        start_index = int(dates.searchsorted(pd.Timestamp(study.start))) if study.start else None
        if study.end:
            stop_index = int(dates.searchsorted(pd.Timestamp(study.end), "right"))
        elif start_index is not None:
            stop_index = start_index + two_weeks
        else:
            stop_index = _find_default_stop_index(counts, periods_per_week, study.min_cases, target_area_count)
        if start_index is None:
            start_index = stop_index - two_weeks

        if start_index < two_weeks or stop_index > len(dates):
            raise WindowRangeError(earliest_date, latest_date, period)
        min_length = max(periods_per_week, 2)
        max_length = MAX_WINDOW_WEEKS * periods_per_week
        if not min_length <= stop_index - start_index <= max_length:
            raise ShareableError(
                f"The window must end after it starts, and last {min_length} to {period.format_count(max_length)}."
            )
        return cls(counts, period, start_index, stop_index)

    @property
    def periods_per_week(self) -> int:
        """7 for daily data, and otherwise 1."""
        return self.period.periods_per_analysis_period

    def shift_periods(self, offset: int) -> Self:
        """Return the window moved by `offset` periods."""
        return replace(self, start_index=self.start_index + offset, stop_index=self.stop_index + offset)

    def get_counts(self, start: int, stop: int) -> FloatArray:
        """Return the rows `start:stop` of `counts`, with NaN for rows outside the data: (periods, areas)."""
        available_rows = self.counts.to_numpy()[max(start, 0) : max(stop, 0)]
        leading_padding = min(max(-start, 0), stop - start)
        trailing_padding = stop - start - leading_padding - len(available_rows)
        return np.pad(available_rows, ((leading_padding, trailing_padding), (0, 0)), constant_values=np.nan)

    def get_counts_by_weekday(self, stop: int, week_count: int) -> FloatArray:
        """Return the `week_count` weeks before row `stop`, with 0 for NaN: (weeks, periods_per_week, areas)."""
        counts = self.get_counts(stop - week_count * self.periods_per_week, stop)
        return np.nan_to_num(counts).reshape(week_count, self.periods_per_week, -1)

    @cached_property
    def weekly_sums(self) -> FloatArray:
        """The trailing weekly sums: (periods, areas). The first row is the third week before the window."""
        counts = self.get_counts(self.start_index - 3 * self.periods_per_week, self.stop_index)
        return np.asarray(sliding_window_view(counts, self.periods_per_week, axis=0).sum(axis=2))

    @property
    def prior_weeks(self) -> FloatArray:
        """The cases in each of the three weeks before the window, oldest first: (3, areas)."""
        return self.weekly_sums[: 2 * self.periods_per_week + 1 : self.periods_per_week]

    @property
    def baseline_cases(self) -> FloatArray:
        """The cases in the baseline week, which is the week before the window."""
        return np.asarray(self.prior_weeks[2])

    @property
    def final_cases(self) -> FloatArray:
        """The cases in the final week of the window."""
        return np.asarray(self.weekly_sums[-1])

    @property
    def prior_growth_factor(self) -> FloatArray:
        """The geometric mean of the growth factors in the baseline week. Their product telescopes to one ratio."""
        weekly_ratio = (self.baseline_cases + PSEUDOCOUNT) / (self.prior_weeks[1] + PSEUDOCOUNT)
        return np.asarray(weekly_ratio ** (1 / self.periods_per_week))

    @property
    def prior_log_ratio(self) -> FloatArray:
        """The log ratio of the baseline week to the mean of the two weeks before. It is high for a transient level."""
        weeks = self.prior_weeks
        earlier_mean = np.where(np.isnan(weeks[0]), weeks[1], weeks[:2].mean(axis=0))
        return np.asarray(np.log((self.baseline_cases + PSEUDOCOUNT) / (earlier_mean + PSEUDOCOUNT)))

    @cached_property
    def slope_weights(self) -> FloatArray:
        """The weights whose dot product with a series over the window is its least-squares slope: (periods,)."""
        period_count = self.stop_index - self.start_index
        centred_time = np.arange(period_count) - (period_count - 1) / 2
        return np.asarray(centred_time / (centred_time @ centred_time))

    @cached_property
    def inhibition(self) -> FloatArray:
        """The inhibition coefficient: the slope of the growth factor of `weekly_sums`. NaN if a divisor is 0."""
        sums = self.weekly_sums[2 * self.periods_per_week :]
        growth_factors = sums[1:] / np.where(sums[:-1] > 0, sums[:-1], np.nan)
        return np.asarray(self.slope_weights @ growth_factors)

    def compute_outcome(self, measure: Measure) -> FloatArray:
        """Return the value of `measure` in each area."""
        if measure is Measure.INHIBITION:
            return self.inhibition
        return np.log((self.final_cases + PSEUDOCOUNT) / (self.baseline_cases + PSEUDOCOUNT))

    @cached_property
    def dispersion(self) -> FloatArray:
        """φ in variance = mean + φ mean², from Pearson's statistic of each area's table of week by weekday.

        The estimate is shrunk to that of areas of similar size, unless areas differ by more than the sampling error of
        such small tables. Other than daily data have no degrees of freedom for it.
        """
        periods_per_week = self.periods_per_week
        window_week_count = (self.stop_index - self.start_index) // periods_per_week
        week_count = min(window_week_count + 3, self.stop_index // periods_per_week)
        observed = self.get_counts_by_weekday(self.stop_index, week_count)
        totals = np.maximum(observed.sum(axis=(0, 1)), 1)
        expected = np.maximum(observed.sum(axis=1, keepdims=True) * observed.sum(axis=0) / totals, 1e-9)
        degrees_of_freedom = max((week_count - 1) * (periods_per_week - 1), 1)
        variance_ratios = ((observed - expected) ** 2 / expected).sum(axis=(0, 1)) / degrees_of_freedom
        means = totals / (week_count * periods_per_week)

        dispersions_by_size = pd.Series((variance_ratios - 1) / means).iloc[totals.argsort()]
        rolling_medians = dispersions_by_size.rolling(SHRINKAGE_AREA_COUNT, center=True, min_periods=1).median()
        prior_ratios = 1 + means * rolling_medians.sort_index().clip(lower=0)
        log_deviations = np.log(np.maximum(variance_ratios, 0.1) / prior_ratios)
        deviation_variance = np.mean(log_deviations[totals >= np.median(totals)].clip(-1, 1) ** 2)
        reliability = max(1 - 2 / degrees_of_freedom / max(deviation_variance, 1e-9), 0)
        shrunk_ratios = prior_ratios * np.exp(reliability * log_deviations)
        return np.asarray(((shrunk_ratios - 1) / means).clip(lower=0))

    def compute_log_variance(self, weekly_cases: FloatArray) -> FloatArray:
        """Return the variance of the logarithm of `weekly_cases`, whose last axis is areas."""
        return 1 / (weekly_cases + PSEUDOCOUNT) + self.dispersion / self.periods_per_week


class WindowRangeError(ShareableError):
    """The study window does not lie between `earliest_date` and `latest_date`."""

    def __init__(self, earliest_date: date, latest_date: date, period: Period) -> None:
        super().__init__(
            f"The window is outside the data. It needs the two {period.analysis_period.noun}s before it and complete "
            f"{period.noun}s, so it must lie between {earliest_date} and {latest_date}."
        )


def _find_default_stop_index(
    counts: pd.DataFrame, periods_per_week: int, min_cases: int, target_area_count: int
) -> int:
    """Return the stop index of the latest two-week window with enough eligible areas.

    An eligible area has twice `min_cases` in the baseline week. The window needs a third of the maximum over all
    windows, or up to half of it where a third is under `target_area_count`.
    """
    cumulative_counts = np.pad(np.nancumsum(counts.to_numpy(), axis=0), ((1, 0), (0, 0)))
    weekly_sums = cumulative_counts[periods_per_week:] - cumulative_counts[:-periods_per_week]
    baseline_weeks = weekly_sums[periods_per_week : -2 * periods_per_week]
    has_final_cases = weekly_sums[3 * periods_per_week :].any(axis=1)
    eligible_counts = np.where(has_final_cases, (baseline_weeks >= 2 * min_cases).sum(axis=1), 0)
    max_count = eligible_counts.max()
    required_count = max(max_count / 3, min(max_count / 2, target_area_count))
    return int(np.flatnonzero(eligible_counts >= required_count)[-1] + 4 * periods_per_week)
