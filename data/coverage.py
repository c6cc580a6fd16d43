"""Which periods a table covers: where an absent row means zero, and where it means unknown."""

import numpy as np

from epicarta.data.period import Period
from epicarta.data.weeks import DAYS_PER_WEEK, fill_habitual_blanks

MIN_BUSY_COUNT = 10  # a Poisson count with this mean is zero with probability 5e-5
MIN_CAUSAL_DAYS = 2 * DAYS_PER_WEEK  # from this length on, later periods change no earlier result
MIN_REFERENCE_PERIODS = 3
REFERENCE_PERIODS = {1: 7, 7: 3, 14: 3, 30: 3}  # by period length
RATE_WINDOW_DAYS = 28


def find_unknown_periods(totals: np.ndarray, period_days: int) -> np.ndarray:
    """Return a mask of the periods without a count whose preceding periods have too many events for a true zero.

    `totals` has the sum of each period of `period_days`, and NaN where the table has no count. A weekday on which
    the table does not report, such as Sunday, is not unknown: its events are in the next report.
    """
    is_absent = np.isnan(totals)
    is_unknown = np.zeros(len(totals), bool)
    run_bounds = np.flatnonzero(np.diff(is_absent, prepend=False, append=False)).reshape(-1, 2)
    values = np.nan_to_num(totals)
    for start, stop in run_bounds:
        reference = values[:start][~is_unknown[:start]][-REFERENCE_PERIODS[period_days] :]
        is_busy = len(reference) >= MIN_REFERENCE_PERIODS and np.median(reference) >= MIN_BUSY_COUNT
        is_busy_from_start = period_days > 1 and len(reference) > 0 and reference.min() >= 3 * MIN_BUSY_COUNT
        is_unknown[start:stop] = is_busy or is_busy_from_start
    return is_unknown & ~_find_non_reporting_days(totals) if period_days == 1 else is_unknown


def _find_non_reporting_days(totals: np.ndarray) -> np.ndarray:
    """Return a mask of the NaN in the daily `totals` that recur weekly. The first week is compared with the second."""
    is_habitual = np.isnan(totals) & ~np.isnan(fill_habitual_blanks(totals))
    is_absent_next_week = np.pad(np.isnan(totals[DAYS_PER_WEEK:]), (0, DAYS_PER_WEEK))[: len(totals)]
    is_habitual[:DAYS_PER_WEEK] &= is_absent_next_week[:DAYS_PER_WEEK]
    return np.asarray(is_habitual)


def is_plausible_gap(totals: np.ndarray, period_days: int, gap_days: int) -> bool:
    """Return whether `gap_days` without an event can follow `totals`, the sums per `period_days`, by chance."""
    recent_totals = np.nan_to_num(totals[-Period(period_days).count_periods(RATE_WINDOW_DAYS) :])
    return bool(recent_totals.mean() * gap_days / period_days < MIN_BUSY_COUNT)
