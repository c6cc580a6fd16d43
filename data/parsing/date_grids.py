"""Detection of the grid of days, weeks, fortnights or months on which the dates of a table lie."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.data.parsing.periods import compute_day_numbers
from epicarta.data.period import Period

MIN_ON_GRID_SHARE = 0.8  # of the distinct dates
MIN_ON_GRID_ROW_SHARE = 0.95  # of the rows of a line list
MAX_SHIFT_DAYS = 2  # by which a holiday moves a report

DayNumbers = NDArray[np.int64]


def infer_period(dates: pd.Series, *, is_line_list: bool) -> Period:
    """Return the longest period on whose grid nearly all `dates` lie.

    A line list, which `is_line_list` marks, needs more evidence, since a few cases can fall on a grid by chance.
    """
    date_counts = dates.value_counts(sort=False).sort_index()
    day_numbers = compute_day_numbers(date_counts.index.to_series())
    gaps = np.diff(day_numbers)
    if len(gaps) and _is_monthly(date_counts.index, gaps, is_line_list=is_line_list):
        return Period.MONTH
    if len(gaps) < (3 if is_line_list else 1):
        return Period.DAY
    is_on_weekday = day_numbers % 7 == find_phase(day_numbers, Period.WEEK)
    is_weekly = is_on_weekday.mean() >= MIN_ON_GRID_SHARE and not _has_daily_run(gaps)
    if is_line_list:
        is_weekly &= np.average(is_on_weekday, weights=date_counts) >= MIN_ON_GRID_ROW_SHARE and np.median(gaps) <= 14
    elif len(gaps) >= 3:
        is_weekly |= _compute_gap_share(gaps, Period.WEEK) >= 0.9
    if len(gaps) >= 2 and _compute_gap_share(gaps, Period.FORTNIGHT) >= 0.75 and (is_weekly or not is_line_list):
        return Period.FORTNIGHT
    is_on_fortnights = len(gaps) >= 5 and not (gaps % 14).any() and np.median(gaps) == 14
    if is_weekly and is_on_fortnights:
        return Period.FORTNIGHT
    return Period.WEEK if is_weekly and (not is_line_list or np.median(gaps) == 7) else Period.DAY


def find_phase(day_numbers: DayNumbers, period: Period) -> int:
    """Return the most frequent remainder of `day_numbers` by the length of `period`: for weeks, the usual weekday."""
    return int(np.bincount(day_numbers % period.days).argmax())


def snap_dates(dates: pd.Series, period: Period, series_ids: np.ndarray | None = None) -> pd.Series:
    """Return `dates` on the grid of `period`: the first day of each month, or the nearest usual day.

    A date goes to the second nearest day if its series, in `series_ids`, has a row on the nearest and none on that.
    """
    if period is Period.MONTH:
        return pd.Series(dates.to_numpy("datetime64[M]").astype("datetime64[s]"), dates.index)
    day_numbers = compute_day_numbers(dates)
    offsets = (day_numbers - find_phase(pd.unique(day_numbers), period)) % period.days
    if not offsets.any():
        return dates
    shifts = np.where(offsets <= period.days // 2, -offsets, period.days - offsets)
    if series_ids is not None:
        cell_ids = series_ids.astype(np.int64) * 2**20 + day_numbers
        occupied_ids = cell_ids[offsets == 0]
        other_shifts = shifts - np.sign(shifts) * period.days
        is_free = ~np.isin(cell_ids + other_shifts, occupied_ids)
        other_days = day_numbers + other_shifts
        is_in_range = (other_days >= day_numbers.min()) & (other_days <= day_numbers.max())
        shifts = np.where(np.isin(cell_ids + shifts, occupied_ids) & is_free & is_in_range, other_shifts, shifts)
    return dates + shifts.astype("timedelta64[D]")


def _is_monthly(dates: pd.DatetimeIndex, gaps: DayNumbers, *, is_line_list: bool) -> bool:
    """Return whether the distinct `dates` have one day of the month, or unless `is_line_list`, are a month apart."""
    days_of_month = np.where(dates.is_month_end, 31, dates.day)
    is_on_usual_day = days_of_month == np.bincount(days_of_month).argmax()
    month_gaps = np.diff(dates[is_on_usual_day].to_numpy("datetime64[M]")).astype(int)
    if is_on_usual_day.mean() >= MIN_ON_GRID_SHARE and np.gcd.reduce(month_gaps) == 1:
        return len(gaps) > 1 or days_of_month[0] in (1, 31)
    has_one_date_a_month = np.mean(np.diff(dates.to_numpy("datetime64[M]")).astype(int) == 1) >= 0.9
    is_month_apart = np.mean((gaps >= 25) & (gaps <= 36)) >= 0.9 and (gaps != 28).any()
    return bool(not is_line_list and len(gaps) >= 3 and has_one_date_a_month and is_month_apart)


def _has_daily_run(gaps: DayNumbers) -> bool:
    is_short = gaps <= MAX_SHIFT_DAYS
    return bool((is_short[2:] & is_short[1:-1] & is_short[:-2]).any())


def _compute_gap_share(gaps: DayNumbers, period: Period) -> float:
    return float(np.mean(np.abs(gaps - period.days) <= MAX_SHIFT_DAYS))
