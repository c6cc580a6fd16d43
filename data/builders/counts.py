"""Conversion of the counts of a count table to incident counts."""

import numpy as np
import pandas as pd

from epicarta.data.builders.restarts import find_restart_dates
from epicarta.data.builders.successions import join_renamed_codes, join_successive_series
from epicarta.data.coverage import find_unknown_periods
from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.periods import compute_day_numbers
from epicarta.data.period import Period
from epicarta.data.spec import EventSource, Layout, Spec
from epicarta.data.validation.report import FileReport

MIN_INCREASE_COUNT = 8  # fewer increases without a decrease occur by chance in incident counts
MAX_CUMULATIVE_ROUGHNESS = 1.0  # the median squared second difference per count, which is 2.7 for Poisson counts
MIN_RESTART_DECREASE_SHARE = 0.02  # of the sum of the increases; with less, no restart is searched for
_SERIES_STRIDE = 2**20  # exceeds any span in days, so that one integer encodes a series and a date


def fill_blank_counts(entries: pd.DataFrame, report: FileReport) -> pd.DataFrame:
    """Return `entries` with 0 for each `blank` count, except on a date that is blank throughout a busy table."""
    totals = entries.groupby("date")["count"].sum(min_count=1)
    unknown_dates = totals.index[find_unknown_periods(totals.to_numpy(), Period.WEEK.days)]
    is_zero = entries["blank"] & ~entries["date"].isin(unknown_dates)
    if is_zero.any():
        report.repairs.append(f"Read {is_zero.sum():,} blank counts as zero, as the dataset file says.")
    return entries.assign(count=entries["count"].mask(is_zero, 0.0))


def convert_to_incident_counts(
    entries: pd.DataFrame, source: EventSource, spec: Spec, report: FileReport
) -> pd.DataFrame:
    """Return `entries` with incident counts, differenced if `source`, a section of `spec`, is cumulative.

    Where a date has several report dates, the running totals are those of one date over its report dates. A decrease
    stays a negative count, because its correction depends on the as-of date. Repairs go to `report`. Raises
    `InputError` if the counts look cumulative and `source` does not say whether they are.
    """
    if entries["count"].isna().all():
        raise InputError(f"{report.file_name}: no row with a valid date has a count.")
    if source.cumulative is False:
        return entries
    is_revised = "report_date" in entries and _has_revisions(entries)
    if source.cumulative and not is_revised:
        entries = join_renamed_codes(entries, spec, report)
        entries = entries.assign(series=join_successive_series(entries))
    cell_keys = _encode_cells(entries["series"].to_numpy(np.int64), entries["date"])
    if is_revised:
        series_ids = entries["code"].cat.codes if source.layout is Layout.DATES_ACROSS else entries["series"]
        revision_series = pd.factorize(_encode_cells(series_ids.to_numpy(np.int64), entries["date"]))[0]
        cell_keys = _encode_cells(revision_series, entries["report_date"].fillna(entries["date"]))
    known_indices = np.flatnonzero(entries["count"].notna())
    cell_keys = cell_keys[known_indices]
    order = np.argsort(cell_keys, kind="stable")
    cell_keys = cell_keys[order]
    entry_indices = known_indices[order]
    values = entries["count"].to_numpy()[entry_indices]

    is_last_in_cell = np.r_[cell_keys[1:] != cell_keys[:-1], True]
    cell_sums = np.diff(values.cumsum()[is_last_in_cell], prepend=0)
    is_series_start = np.diff(cell_keys[is_last_in_cell] // _SERIES_STRIDE, prepend=-1) != 0
    differences = np.where(is_series_start, cell_sums, np.diff(cell_sums, prepend=0))
    if not is_revised and _may_restart(differences[~is_series_start], is_cumulative=bool(source.cumulative)):
        restart_dates = find_restart_dates(entries)
        year_count = entries["date"].dt.year.nunique()
        if source.cumulative or len(restart_dates) <= year_count:  # incident counts can fall as far every week
            cell_dates = entries["date"].iloc[entry_indices[is_last_in_cell]]
            is_series_start |= np.diff(restart_dates.searchsorted(cell_dates, side="right"), prepend=0) != 0
            differences = np.where(is_series_start, cell_sums, differences)
        if source.cumulative and len(restart_dates):
            report.repairs.append(f"The running totals restart from zero on {format_list(restart_dates.date)}.")
    if source.cumulative is None:
        _check_not_cumulative(cell_sums[~is_series_start], differences[~is_series_start], report)
        return entries
    counts = entries["count"].to_numpy() * 0  # NaN stays NaN
    counts[entry_indices[is_last_in_cell]] = differences
    if not is_revised:
        report.repairs.append("Turned running totals into new counts. The first date holds everything before it.")
        return entries.assign(count=counts)
    report.repairs.append("Turned the running total of each date into the new counts of each report date.")
    entries = entries.assign(count=counts)
    if _is_cumulative_over_dates(entries):
        report.warnings.append(
            "The latest total of each date almost never falls from one date to the next. With report_date, a "
            "running total must count one date only: check that it does not include the dates before it."
        )
    return entries


def _may_restart(differences: np.ndarray, *, is_cumulative: bool) -> bool:
    """Return whether `differences` have the large decreases of a restart, and few of them unless `is_cumulative`."""
    decrease_sum = -differences[differences < 0].sum()
    has_large_decreases = decrease_sum > MIN_RESTART_DECREASE_SHARE * differences[differences > 0].sum()
    return bool(has_large_decreases and (is_cumulative or _is_nearly_monotone(differences, increases_per_decrease=3)))


def _encode_cells(series_ids: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Return one integer per entry that sorts by `series_ids` and then by `dates`."""
    day_numbers = compute_day_numbers(dates)
    return np.asarray(series_ids * _SERIES_STRIDE + day_numbers - day_numbers.min())


def _has_revisions(entries: pd.DataFrame) -> bool:
    """Return whether a running total in `entries` would run over the report dates of one date, and not over dates.

    It runs over dates only if each area and date has one report date, and the counts almost never decrease.
    """
    cells = entries[["code", "date", "report_date"]].drop_duplicates()
    return bool(cells.duplicated(["code", "date"]).any()) or not _is_cumulative_over_dates(entries)


def _is_cumulative_over_dates(entries: pd.DataFrame) -> bool:
    totals = entries.groupby(["code", "date"])["count"].sum(min_count=1).dropna()
    return _is_nearly_monotone(totals.groupby("code").diff().to_numpy())


def _check_not_cumulative(counts: np.ndarray, differences: np.ndarray, report: FileReport) -> None:
    """Raise `InputError`, or add a question or warning to `report`, if few `differences` of `counts` are negative.

    A growing epidemic also rises, so with more decreases the question needs `counts` smoother than Poisson noise.
    """
    message = (
        "counts almost never decrease, so they may be running totals. "
        f"Under [{report.role}], set cumulative = true or cumulative = false."
    )
    if _is_nearly_monotone(differences):
        raise InputError(f"{report.file_name}: the {message}")
    if not _is_nearly_monotone(differences, increases_per_decrease=8):
        return
    has_small_decreases = -differences[differences < 0].sum() <= 0.05 * differences[differences > 0].sum()
    roughness = np.diff(differences) ** 2 / counts[1:].clip(1)
    is_smooth = np.median(roughness[differences[1:] != 0]) < MAX_CUMULATIVE_ROUGHNESS
    messages = report.questions if has_small_decreases and is_smooth else report.warnings
    messages.append(f"The {message}")


def _is_nearly_monotone(differences: np.ndarray, increases_per_decrease: int = 20) -> bool:
    increase_count = (differences > 0).sum()
    decrease_count = (differences < 0).sum()
    return bool(increase_count >= MIN_INCREASE_COUNT and decrease_count <= increase_count / increases_per_decrease)
