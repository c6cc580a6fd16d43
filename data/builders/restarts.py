"""Running totals that restart from zero, as year-to-date and season-to-date totals do."""

import pandas as pd

from epicarta.data.builders.sums import index_dates, sum_into_matrix

MAX_NEW_YEAR_RATIO = 0.5  # of the totals after a restart at the turn of a year to the totals before it
MAX_MIDYEAR_RATIO = 0.2  # on any other date, where a correction is more likely
MIN_MIDYEAR_TOTAL = 20
MIN_SERIES_COUNT = 3  # with fewer decreasing series, the decrease may be the end of a mistyped total
MAX_MISTYPED_DATE_COUNT = 4
WEEK_OFFSET = pd.Timedelta(days=7)  # the date of a year's first or last week can be in the adjacent year


def find_restart_dates(entries: pd.DataFrame) -> pd.DatetimeIndex:
    """Return the dates on which the running totals of all `series` in `entries` restart from zero.

    Most series must decrease. Their sum must fall below `MAX_NEW_YEAR_RATIO` or `MAX_MIDYEAR_RATIO` of its previous
    value, and stay below that value on the next date. The last date can only be a restart at the turn of a year.
    """
    dates = pd.DatetimeIndex(entries["date"].unique()).sort_values()
    series_indices, series_ids = pd.factorize(entries["series"])
    matrix = sum_into_matrix(series_indices, index_dates(entries["date"]), entries["count"].to_numpy(), len(series_ids))
    totals = pd.DataFrame(matrix.T, dates)
    previous_totals = totals.ffill().shift()
    next_totals = totals.bfill()
    previous_sums = previous_totals.where(next_totals.notna()).sum(axis="columns")
    next_sums = next_totals.where(previous_totals.notna()).sum(axis="columns")
    later_sums = next_sums.where(next_sums > 0).bfill().shift(-1)
    ratios = next_sums / previous_sums

    is_new_year = (dates + WEEK_OFFSET).year > (dates.to_series().shift() - WEEK_OFFSET).dt.year
    is_new_year_restart = is_new_year & (ratios < MAX_NEW_YEAR_RATIO) & ~(later_sums >= previous_sums)
    is_midyear_restart = (ratios < MAX_MIDYEAR_RATIO) & (later_sums < previous_sums)
    is_candidate = is_new_year_restart | (is_midyear_restart & (previous_sums >= MIN_MIDYEAR_TOTAL))
    decrease_counts = (next_totals < previous_totals).sum(axis="columns")
    is_candidate &= 2 * decrease_counts > ((previous_totals > 0) & next_totals.notna()).sum(axis="columns")
    recent_min_sums = previous_sums.where(previous_sums > 0).rolling(MAX_MISTYPED_DATE_COUNT + 1, min_periods=1).min()
    is_candidate &= (decrease_counts >= MIN_SERIES_COUNT) | (next_sums < recent_min_sums)
    run_ids = (~is_candidate).cumsum()  # with absent rows, adjacent dates show the same restart
    return pd.DatetimeIndex(ratios[is_candidate].groupby(run_ids).idxmin())
