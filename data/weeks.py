"""Weekly sums of counts that may contain unknown periods."""

from typing import TypeVar, cast

import numpy as np
import pandas as pd

DAYS_PER_WEEK = 7
Counts = TypeVar("Counts", bound="pd.DataFrame | pd.Series | np.ndarray")


def sum_weeks(counts: Counts, period_days: int, known_period_count: int | None = None) -> Counts:
    """Return the count of the week that ends with each period, in the type and shape of `counts`.

    The first axis of `counts` holds periods of `period_days`. A week is the sum of its known periods, without
    scaling, and NaN if it has none. It is also NaN if it extends past the first `known_period_count` periods, which
    is `Events.known_period_count` for a table that ends before the as-of date.
    """
    values = np.asarray(counts, float)
    is_known = ~np.isnan(values)
    known_values = np.where(is_known, values, 0.0)
    sums = known_values.copy()
    has_known_period = is_known.copy()
    for lag in range(1, DAYS_PER_WEEK // period_days):
        sums[lag:] += known_values[:-lag]
        has_known_period[lag:] |= is_known[:-lag]
    sums[~has_known_period] = np.nan
    if known_period_count is not None:
        sums[known_period_count:] = np.nan
    if isinstance(counts, pd.DataFrame):
        return cast(Counts, pd.DataFrame(sums, counts.index, counts.columns))
    if isinstance(counts, pd.Series):
        return cast(Counts, pd.Series(sums, counts.index, name=counts.name))
    return cast(Counts, sums)


def fill_habitual_blanks(daily_counts: np.ndarray) -> np.ndarray:
    """Return `daily_counts`, shape (days, ...), with 0 for each NaN on a weekday without reports, such as a Sunday.

    That is a day whose weekday was also NaN a week before, while another day of its trailing week is known. Its cases
    are in the next report. Any other NaN stays.
    """
    is_blank = np.isnan(daily_counts)
    was_blank = np.ones_like(is_blank)
    was_blank[DAYS_PER_WEEK:] = is_blank[:-DAYS_PER_WEEK]
    has_report = ~np.isnan(sum_weeks(daily_counts, 1))
    return np.where(is_blank & was_blank & has_report, 0.0, daily_counts)


def fill_weekday_gaps(counts: pd.DataFrame, period_days: int) -> pd.DataFrame:
    """Return `counts`, periods of `period_days` by areas, after `fill_habitual_blanks` if the periods are days."""
    if period_days != 1 or not counts.isna().any(axis=None):
        return counts
    return pd.DataFrame(fill_habitual_blanks(counts.to_numpy()), counts.index, counts.columns)
