"""The calendar of seasons: each period's number in the year, its season, and its position in that season."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray

MIN_SEASONAL_CONCENTRATION = 0.1  # the mean resultant length below which a season is a calendar year


def number_periods(dates: pd.DatetimeIndex, data_period: Period) -> tuple[np.ndarray, np.ndarray]:
    """Return the year and the number in it of the analysis period of `data_period` at each of `dates`.

    The number is the ISO week, the month, or for a fortnight half its ISO week. A week of daily data is dated by its
    last day, and has the number of the ISO week that holds most of it.
    """
    if data_period is Period.MONTH:
        return dates.year.to_numpy(int), dates.month.to_numpy(int)
    calendar = (Period.DAY.shift(dates, -3) if data_period is Period.DAY else dates).isocalendar()
    weeks = calendar["week"].to_numpy(int)
    return calendar["year"].to_numpy(int), (weeks + 1) // 2 if data_period is Period.FORTNIGHT else weeks


@dataclass(frozen=True, eq=False)
class SeasonCalendar:
    """The seasons of consecutive analysis periods. Each array has a value per period."""

    period: Period  # the analysis period
    start_number: int  # of a season's first period
    numbers: np.ndarray
    start_years: np.ndarray  # of each period's season

    @classmethod
    def from_counts(cls, totals: pd.Series, data_period: Period, start_number: int | None = None) -> Self:
        """Return the seasons of the dates of `totals`. By default they start opposite the mean date of its cases.

        Raise `InputError` if a year has no period `start_number`.
        """
        period = data_period.analysis_period
        years, numbers = number_periods(pd.DatetimeIndex(totals.index), data_period)
        start_number = start_number or _estimate_start_number(totals, numbers, period.periods_per_year)
        if start_number > period.periods_per_year:
            year_length = period.format_count(period.periods_per_year)
            raise InputError(
                f"season_start is {start_number}, but the data are {period.adjective}: a year has {year_length}."
            )
        return cls(period, start_number, numbers, years - (numbers < start_number))

    @cached_property
    def season_indices(self) -> np.ndarray:
        """The index of each period's season, from 0."""
        return np.asarray(self.start_years - self.start_years[0])

    @cached_property
    def positions(self) -> np.ndarray:
        """The position of each period in its season, from 0. Week 53 has that of week 52."""
        year_length = self.period.periods_per_year
        return np.asarray((np.minimum(self.numbers, year_length) - self.start_number) % year_length)

    def stack_seasons(self, counts: FloatArray) -> FloatArray:
        """Return `counts` (periods, series) as (seasons, series, positions), without week 53, padded with NaN."""
        year_length = self.period.periods_per_year
        is_regular = self.numbers <= year_length
        stacked = np.full((self.season_indices[-1] + 1, counts.shape[1], year_length), np.nan)
        stacked[self.season_indices[is_regular], :, self.positions[is_regular]] = counts[is_regular]
        return stacked

    def align_seasons(self, values: FloatArray) -> pd.DataFrame:
        """Return the `values` of the first periods as period numbers in season order by seasons, oldest first.

        A season is labelled "2007/08", or "2008" if it is a calendar year. Only the last season's week 53 has a row.
        """
        numbers = self.numbers[: len(values)]
        start_years = self.start_years[: len(values)]
        last_number = max(self.period.periods_per_year, numbers[start_years == start_years[-1]].max())
        ordered_numbers = np.roll(np.arange(1, last_number + 1), 1 - self.start_number)
        table = pd.Series(values, [numbers, start_years]).unstack()
        return table.reindex(pd.Index(ordered_numbers, name=self.period.noun)).rename(columns=self._format_season)

    def _format_season(self, start_year: int) -> str:
        return str(start_year) if self.start_number == 1 else f"{start_year}/{(start_year + 1) % 100:02}"


def _estimate_start_number(totals: pd.Series, numbers: np.ndarray, year_length: int) -> int:
    """Return the period number opposite the circular mean of the cases, or 1 if they have no season."""
    profile = totals.groupby(numbers).mean().fillna(0)
    resultant = (profile.to_numpy() * np.exp(2j * np.pi * profile.index.to_numpy() / year_length)).sum()
    if abs(resultant) <= MIN_SEASONAL_CONCENTRATION * profile.sum():
        return 1
    return round(float(np.angle(-resultant)) / (2 * np.pi) * year_length - 1) % year_length + 1
