"""Conversion of each table layout to the same long format, with one entry per cell that holds a count.

Entries are indexed by row number. They have `date`, `code` (the area as written), `series` (the id of the time
series that a cumulative count belongs to), `count` (NaN when unknown) and `suppressed`. Counts from a file also
have `blank`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.builders.count_cells import parse_counts
from epicarta.data.builders.date_columns import read_dates, read_header_dates
from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.keys import normalize_text
from epicarta.data.parsing.numbers import MISSING_PATTERN, SUPPRESSED_PATTERN, NumberKind
from epicarta.data.readers.tables import Table, is_unnamed_column, read_table, trim_cells
from epicarta.data.spec import DatedSource, EventSource, Layout
from epicarta.data.validation.report import FileReport, FileRole, RejectionReason, format_rows

CALENDAR_COLUMNS = {"year", "month", "week", "day", "weekday", "epiweek", "yyyymmdd", "jahr", "woche", "index"}


class LongTable(NamedTuple):
    """The entries of a table, and the columns that they leave unused."""

    entries: pd.DataFrame
    unmapped_columns: list[str]


def list_mapped_columns(source: EventSource) -> list[str]:
    """Return the columns that `source` names, apart from those in `where`."""
    columns_by_layout: dict[Layout, list[str | None]] = {
        Layout.ROWS: [*source.date_columns, source.area, source.count],
        Layout.DATES_ACROSS: [source.area, source.report_date, None if source.fixed_year else source.year],
        Layout.AREAS_ACROSS: [*source.date_columns, *(source.columns or [])],
    }
    point_columns = [source.lat, source.lon, source.visit_lat, source.visit_lon]
    id_columns = [source.case_id, source.home, source.visit]
    names = [*columns_by_layout[source.layout], *point_columns, *id_columns, *(source.strata or [])]
    return [name for name in names if name]


def open_table(
    directory: Path, source: DatedSource, role: FileRole, columns: Sequence[str | None]
) -> tuple[Table, FileReport]:
    """Return the table of `source` in `directory`, which must have `columns`, and a new report for it as `role`."""
    table = read_table(directory / source.file, source, columns)
    report = FileReport(role, table.file_name, len(table.cells), table.filtered_row_count)
    report.reject_rows(table.overlong_rows, RejectionReason.TOO_MANY_CELLS)
    report.record_ending(table.ending)
    return table, report


def read_entries(table: Table, source: EventSource, report: FileReport) -> LongTable:
    """Return the entries of `table` in the layout of `source`, and record rejected rows in `report`."""
    if source.layout is Layout.DATES_ACROSS:
        return _read_dates_across(table, source, report)
    if source.layout is Layout.AREAS_ACROSS:
        return _read_areas_across(table, source, report)
    if source.area:
        codes = pd.Categorical(table.get_text(source.area))
    else:
        codes = pd.Categorical([""]).repeat(report.row_count)
    entries = read_rows(table, source, report).assign(code=codes, series=codes.codes)
    return LongTable(entries, _list_unmapped_columns(table, source))


def read_rows(table: Table, source: DatedSource, report: FileReport) -> pd.DataFrame:
    """Return `date`, `count` and `suppressed` for each row of `table`, and record rejected rows in `report`.

    If `source` has no count column, each row counts once.
    """
    entries = pd.DataFrame({"date": read_dates(table, source, report), "count": 1.0, "suppressed": False})
    if source.count:
        counts = parse_counts(table, table.get_text(source.count), report)
        report.reject_rows(counts.index[counts.pop("unreadable")], RejectionReason.NON_INTEGER_COUNT)
        report.reject_rows(counts.index[counts.pop("outlier")], RejectionReason.OUTLIER_COUNT)
        entries[list(counts)] = counts
    return entries


def _list_unmapped_columns(table: Table, source: EventSource) -> list[str]:
    mapped_columns = {table.resolve_column(name) for name in [*list_mapped_columns(source), *source.where]}
    return [name for name in table.cells if name not in mapped_columns]


def _read_dates_across(table: Table, source: EventSource, report: FileReport) -> LongTable:
    columns = pd.Series(_list_unmapped_columns(table, source), dtype="str")
    dates = read_header_dates(table, columns, source, report)
    is_dated = dates.notna().any().to_numpy()
    if not is_dated.any():
        raise InputError(
            f'{table.file_name}: no column is named by a date, which layout = "dates-across" needs. '
            'Weeks or months without their year need the key year, and bare week numbers also weeks = "iso" or "mmwr".'
        )
    cell_dates = np.broadcast_to(dates.to_numpy()[:, is_dated], (report.row_count, is_dated.sum()))
    report.reject_rows(table.cells.index[np.isnat(cell_dates).all(axis=1)], RejectionReason.MISSING_DATE)
    ignored_columns = columns[~is_dated].tolist()
    entries = _stack_columns(table, columns[is_dated].tolist(), ignored_columns, report)
    row_indices = np.tile(np.arange(report.row_count), is_dated.sum())
    codes = pd.Categorical(table.get_text(str(source.area))).take(row_indices)
    return LongTable(entries.assign(date=cell_dates.ravel("F"), code=codes, series=row_indices), ignored_columns)


def _read_areas_across(table: Table, source: EventSource, report: FileReport) -> LongTable:
    dates = read_dates(table, source, report)
    other_columns = _list_unmapped_columns(table, source)
    if source.columns:
        count_columns = [table.resolve_column(name) for name in source.columns]
    else:
        count_columns = _find_count_columns(table, other_columns, dates)
    if not count_columns:
        raise InputError(f'{table.file_name}: no column holds counts, which layout = "areas-across" needs.')
    ignored_columns = pd.Index(other_columns).difference(count_columns, sort=False).tolist()
    entries = _stack_columns(table, count_columns, ignored_columns, report)
    column_indices = np.arange(len(count_columns)).repeat(report.row_count)
    codes = pd.Categorical(count_columns).take(column_indices)
    entries = entries.assign(date=np.tile(dates, len(count_columns)), code=codes, series=column_indices)
    return LongTable(entries, ignored_columns)


def _find_count_columns(table: Table, columns: list[str], dates: pd.Series) -> list[str]:
    """Return the `columns` that hold counts. There can be thousands, so one pass first accepts those of digits."""
    candidates = [name for name in columns if not (normalize_text(name) in CALENDAR_COLUMNS or is_unnamed_column(name))]
    cells = pd.concat([pd.Series(dtype="str"), *(table.cells[name] for name in candidates)])
    is_digits = cells.str.fullmatch("[0-9]+").to_numpy(bool).reshape(len(candidates), len(dates))[:, dates.notna()]
    is_mostly_digits = 2 * is_digits.sum(axis=1) >= dates.count()
    return [
        name for index, name in enumerate(candidates) if is_mostly_digits[index] or _is_count_column(table, name, dates)
    ]


def _is_count_column(table: Table, column: str, dates: pd.Series) -> bool:
    text = trim_cells(table.cells[column][dates.notna()])
    is_count = table.parse_numbers(text, NumberKind.DEGREES).notna() | text.str.fullmatch(SUPPRESSED_PATTERN)
    return bool(is_count.sum() >= (~is_count & ~text.str.fullmatch(MISSING_PATTERN)).sum())


def _stack_columns(
    table: Table, count_columns: list[str], ignored_columns: list[str], report: FileReport
) -> pd.DataFrame:
    """Return `count` and `suppressed` for the cells of `count_columns`, column after column."""
    if ignored_names := [name for name in ignored_columns if not is_unnamed_column(name)]:
        report.warnings.append(f"Columns that were not read as counts: {format_list(ignored_names, 15)}.")
    text = trim_cells(pd.concat([table.cells[name] for name in count_columns]).rename(None))
    counts = parse_counts(table, text, report)
    is_outlier = counts.pop("outlier").to_numpy()
    if is_outlier.any():
        rows = format_rows(counts.index[is_outlier])
        report.warnings.append(f"A count that is out of all proportion, as a date would be, is missing in {rows}.")
    is_unreadable = counts.pop("unreadable").to_numpy()
    is_text_row = is_unreadable.reshape(len(count_columns), -1).sum(axis=0) > len(count_columns) / 2
    report.reject_rows(table.cells.index[is_text_row], RejectionReason.NON_INTEGER_COUNTS)
    is_isolated = is_unreadable & ~np.tile(is_text_row, len(count_columns))
    if is_isolated.any():
        rows = format_rows(counts.index[is_isolated])
        report.warnings.append(f"Cells that are not whole numbers count as missing in {rows}.")
    return counts
