"""The reporting period of a table, and the calendar arithmetic on it."""

from datetime import date
from enum import Enum

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Period(Enum):
    """The time that one row of counts covers. The value is its nominal length in days.

    A month is dated by its first day. A week or a fortnight keeps the date that the file gives it.
    """

    DAY = 1
    WEEK = 7
    FORTNIGHT = 14
    MONTH = 30

    @property
    def days(self) -> int:
        """The nominal length. Use `shift` and `count_between` for dates, since months differ in length."""
        return int(self.value)

    @property
    def noun(self) -> str:
        """`day`, `week`, `fortnight` or `month`."""
        return self.name.lower()

    @property
    def adjective(self) -> str:
        """`daily`, `weekly`, `fortnightly` or `monthly`."""
        return "daily" if self is Period.DAY else f"{self.noun}ly"

    @property
    def periods_per_year(self) -> int:
        """365, 52, 26 or 12."""
        return 365 // self.days

    @property
    def analysis_period(self) -> "Period":
        """The period in which results are counted: the week for daily data, and otherwise this one."""
        return Period.WEEK if self is Period.DAY else self

    @property
    def periods_per_analysis_period(self) -> int:
        """7 for daily data, and otherwise 1."""
        return self.analysis_period.days // self.days

    def count_periods(self, day_count: float) -> int:
        """Return the whole number of periods nearest to `day_count`, and at least 1."""
        return max(round(day_count / self.days), 1)

    def shift(self, dates: date | pd.DatetimeIndex, period_count: int) -> pd.Timestamp | pd.DatetimeIndex:
        """Return `dates` moved by `period_count` periods, which may be negative. One date gives a timestamp."""
        timestamps = pd.Timestamp(dates) if isinstance(dates, date) else dates
        if self is Period.MONTH:
            return timestamps + pd.DateOffset(months=int(period_count))
        return timestamps + np.timedelta64(int(period_count) * self.days, "D")

    def get_last_day(self, first_day: date) -> pd.Timestamp:
        """Return the last day of the period that starts on `first_day`."""
        return Period.DAY.shift(self.shift(first_day, 1), -1)

    def build_dates(self, first_date: date, last_date: date) -> pd.DatetimeIndex:
        """Return the date of every period from `first_date` up to `last_date`."""
        frequency = "MS" if self is Period.MONTH else f"{self.days}D"
        return pd.date_range(first_date, last_date, freq=frequency, unit="s", name="date")

    def count_between(self, first_date: date, dates: pd.Series | pd.DatetimeIndex) -> NDArray[np.int64]:
        """Return the index of the period that contains each of `dates`, where period 0 starts on `first_date`."""
        dtype = "datetime64[M]" if self is Period.MONTH else "datetime64[D]"
        elapsed = dates.to_numpy(dtype).view(np.int64) - np.array(first_date, dtype).view(np.int64)
        return np.asarray(elapsed if self is Period.MONTH else elapsed // self.days)

    def format_count(self, period_count: int) -> str:
        """Return `period_count` with the noun, as in `1 month` or `3 weeks`."""
        return f"1 {self.noun}" if period_count == 1 else f"{period_count:,} {self.noun}s"

    def format_date(self, period_date: date) -> str:
        """Return the period of `period_date`, as in `3 March 2024`, `the week of 3 March 2024` or `March 2024`."""
        month = f"{period_date:%B %Y}"
        if self is Period.MONTH:
            return month
        day = f"{period_date.day} {month}"
        return day if self is Period.DAY else f"the {self.noun} of {day}"
