"""The reporting period of a table, including tables whose period changes or is irregular."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.coverage import MIN_BUSY_COUNT
from epicarta.data.parsing.date_grids import MAX_SHIFT_DAYS, DayNumbers, find_phase, infer_period, snap_dates
from epicarta.data.parsing.periods import compute_day_numbers
from epicarta.data.period import Period
from epicarta.data.spec import EventSource, Layout, WeekSystem
from epicarta.data.validation.report import FileReport, RejectionReason, format_rows

MIN_RUN_GAP_COUNT = 3  # consecutive intervals of one length that show a period
MIN_IRREGULAR_GAP_COUNT = 5
_PHASES = {WeekSystem.ISO: 4, WeekSystem.MMWR: 3}  # the day numbers of Monday and Sunday


class _Run(NamedTuple):
    """Consecutive reports with a longer period than the rest of the table."""

    period: Period
    start: int  # the index of its first distinct date
    stop: int  # the index of its last distinct date


def resolve_period(entries: pd.DataFrame, source: EventSource, report: FileReport) -> tuple[pd.DataFrame, Period]:
    """Return `entries`, which have incident counts, with the `date` of their period, and that period.

    It is `source.period`, or else inferred. Repairs go to `report`, as does a question if the dates have no period.
    """
    inferred_period = infer_period(entries["date"], is_line_list=source.is_line_list)
    period = Period[source.period.upper()] if source.period else inferred_period
    if not source.is_line_list and source.period != "day":
        totals = entries.groupby("date")["count"].sum().abs()
        run = _find_longer_run(totals)
        if run and (period is run.period if source.period else run.stop == len(totals) - 1):
            return _sum_into_run_period(entries, totals, run, source, report), run.period
        if not source.period:
            _report_irregular_dates(totals, period, run, report)
    if period is Period.DAY:
        return entries, period
    if period.days > inferred_period.days or (inferred_period is Period.MONTH and period is not Period.MONTH):
        return _sum_into_calendar_periods(entries, period, source, report), period

    dates = snap_dates(entries["date"], period, None if source.is_line_list else entries["code"].cat.codes.to_numpy())
    is_moved = dates != entries["date"]
    if is_moved.any() and period is Period.MONTH:
        report.repairs.append("Read the counts as monthly; each month is dated by its first day.")
    elif is_moved.any():
        report.repairs.append(f"Moved the date in {format_rows(dates.index[is_moved])} to the usual weekday.")
    return entries.assign(date=dates), period


def _find_longer_run(totals: pd.Series) -> _Run | None:
    """Return the longest run of weekly or fortnightly `totals`, by date, if the other dates are closer together."""
    gaps = np.diff(compute_day_numbers(totals.index.to_series()))
    for period in (Period.FORTNIGHT, Period.WEEK):
        is_long = gaps >= period.days - MAX_SHIFT_DAYS
        bounds = np.flatnonzero(np.diff(is_long, prepend=False, append=False)).reshape(-1, 2)
        if not len(bounds):
            continue
        start, stop = bounds[np.diff(bounds).argmax()]
        other_gaps = np.delete(gaps, slice(start, stop))
        is_exact = gaps[start:stop] == period.days
        is_busy = totals.iloc[start + 1 : stop + 1].median() >= MIN_BUSY_COUNT
        min_exact_count = MIN_RUN_GAP_COUNT if is_busy else 2 * MIN_RUN_GAP_COUNT
        is_regular = is_exact.sum() >= min_exact_count and is_exact.mean() >= 0.7
        is_daily_elsewhere = (other_gaps[1:] + other_gaps[:-1] == 2).sum() >= 2 and np.mean(other_gaps == 1) >= 0.6
        is_weekly_elsewhere = (other_gaps <= 7).sum() >= max(MIN_RUN_GAP_COUNT, 0.6 * len(other_gaps))
        if is_regular and (is_daily_elsewhere if period is Period.WEEK else is_weekly_elsewhere):
            return _Run(period, int(start), int(stop))
    return None


def _sum_into_run_period(
    entries: pd.DataFrame, totals: pd.Series, run: _Run, source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Return `entries` with the dates outside `run` moved to the period of `run` that contains them."""
    distinct_days = compute_day_numbers(totals.index.to_series())
    phase = find_phase(distinct_days[run.start : run.stop + 1], run.period)
    length = run.period.days
    day_numbers = compute_day_numbers(entries["date"])
    offsets = (day_numbers - phase) % length
    is_in_run = (day_numbers > distinct_days[run.start]) & (day_numbers < distinct_days[run.stop])
    is_in_run |= (day_numbers == distinct_days[run.stop]) & (run.stop == len(totals) - 1)
    moves_back = np.where(is_in_run, offsets <= length // 2, _is_dated_by_first_day(totals, run))
    shifts = np.where(moves_back, -offsets, -offsets % length)
    first_date, last_date = totals.index[[run.start, run.stop]].date
    report.repairs.append(
        f"The reports are {run.period.adjective} from {first_date} to {last_date}, and more frequent on other dates. "
        f"Summed all counts by {run.period.noun}."
    )
    dates = entries["date"] + shifts.astype("timedelta64[D]")
    if run.stop == len(totals) - 1:
        return entries.assign(date=dates)
    return _drop_unfinished_period(entries, dates, entries["date"] > totals.index[run.stop], source, report)


def _is_dated_by_first_day(totals: pd.Series, run: _Run) -> bool:
    """Return whether a period of `run` starts on its date, judged by the size of the count at the change of period."""
    sizes = np.log1p(totals.to_numpy())
    if run.start > 0:
        shorter_size = np.log1p(totals.iloc[: run.start].tail(7).mean())
        return bool(abs(sizes[run.start] - sizes[run.start + 1]) < abs(sizes[run.start] - shorter_size) / 2)
    shorter_size = np.log1p(totals.iloc[run.stop + 1 :].head(7).mean())
    return bool(abs(sizes[run.stop] - shorter_size) < abs(sizes[run.stop] - sizes[run.stop - 1]))


def _sum_into_calendar_periods(
    entries: pd.DataFrame, period: Period, source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Return `entries` with each date moved to the first day of its calendar `period`."""
    if period is Period.MONTH:
        dates = snap_dates(entries["date"], period)
    else:
        day_numbers = compute_day_numbers(entries["date"])
        first_day = day_numbers.min() - (day_numbers.min() - _PHASES[source.weeks or WeekSystem.ISO]) % 7
        dates = entries["date"] - ((day_numbers - first_day) % period.days).astype("timedelta64[D]")
    if dates.equals(entries["date"]):
        return entries
    report.repairs.append(f"Summed the rows by {period.noun}; each is dated by its first day.")
    if source.is_line_list or period.get_last_day(dates.max()) == entries["date"].max():
        return entries.assign(date=dates)
    return _drop_unfinished_period(entries, dates, dates > dates.min(), source, report)


def _drop_unfinished_period(
    entries: pd.DataFrame, period_dates: pd.Series, is_comparable: pd.Series, source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Return `entries` with `period_dates`, and without a last period that would read as a decline.

    That is one with fewer distinct dates than any other period among the entries in `is_comparable`.
    """
    date_counts = entries["date"][is_comparable].groupby(period_dates[is_comparable].to_numpy()).nunique()
    entries = entries.assign(date=period_dates)
    if len(date_counts) < 2 or date_counts.iloc[-1] >= date_counts.iloc[:-1].min():
        return entries
    is_unfinished = period_dates == date_counts.index[-1]
    if source.layout is not Layout.DATES_ACROSS:
        report.reject_rows(entries.index[is_unfinished], RejectionReason.UNFINISHED_PERIOD)
    report.warnings.append(f"Left out the period of {date_counts.index[-1].date()}, which is not over.")
    return entries[~is_unfinished]


def _report_irregular_dates(totals: pd.Series, period: Period, run: _Run | None, report: FileReport) -> None:
    """Add a question to `report` if `period` would put zeros between the reports in `totals`, by date."""
    day_numbers = compute_day_numbers(totals.index.to_series())
    gaps = np.diff(day_numbers)
    if run:
        first_date, last_date = totals.index[[run.start, run.stop]].date
        report.questions.append(
            f"The reports are {run.period.adjective} from {first_date} to {last_date}, and more frequent afterwards. "
            f'Set period = "{run.period.noun}" to sum them, or period = "{period.noun}" to keep the dates.'
        )
        return
    if len(gaps) < MIN_RUN_GAP_COUNT or _recurs_weekly(day_numbers, period):
        return
    if intervals := _describe_long_gaps(gaps, totals.to_numpy()[1:], period):
        report.questions.append(
            f"The reports come {intervals}, so they are irregular: not daily, weekly, fortnightly or monthly. "
            f'Set period = "month" to sum them by month, or period = "{period.noun}" to keep the dates.'
        )


def _recurs_weekly(day_numbers: DayNumbers, period: Period) -> bool:
    """Return whether a daily table reports on the same weekdays each week, so that each week's sum is complete."""
    earlier_days = day_numbers[day_numbers <= day_numbers[-1] - 7]
    return period is Period.DAY and len(earlier_days) > 0 and np.isin(earlier_days + 7, day_numbers).mean() >= 0.9


def _describe_long_gaps(gaps: DayNumbers, totals: np.ndarray, period: Period) -> str | None:
    """Return a phrase for `gaps` of several periods, unless the `totals` after them allow zeros in between."""
    is_long = gaps >= max(3, 2.5 * period.days)
    is_steady = len(gaps) >= MIN_IRREGULAR_GAP_COUNT and gaps.min() > 7 and np.ptp(gaps) <= 3
    has_enough_gaps = len(gaps) >= MIN_IRREGULAR_GAP_COUNT or gaps.min() >= 28
    is_busy = has_enough_gaps and np.median(totals) >= MIN_BUSY_COUNT
    if is_long.mean() > 0.5 and (is_steady or is_busy):
        return f"every {gaps.min()} to {gaps.max()} days" if np.ptp(gaps) else f"every {gaps[0]} days"
    last = slice(-MIN_RUN_GAP_COUNT, None)
    if len(gaps) >= MIN_IRREGULAR_GAP_COUNT and is_long[last].all() and totals[last].min() >= MIN_BUSY_COUNT:
        return f"up to {gaps[last].max()} days apart at the end of the table"
    return None
