"""The union of a stored table and an export of only its newest dates, as one CSV file.

The export replaces the stored rows from its first date to its last, so an overlap is never counted twice.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from epicarta.data.builders.date_columns import read_dates, read_header_dates
from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.dates import parse_dates
from epicarta.data.parsing.keys import normalize_area_code, normalize_text
from epicarta.data.parsing.periods import find_invalid_dates
from epicarta.data.readers.tables import Table, read_table
from epicarta.data.spec import DatedSource, EventSource, Layout
from epicarta.data.storage.comparison import TOLERANCE_COUNT, find_ending_faults
from epicarta.data.validation.report import FileEnding, FileReport, FileRole

MAX_LOST_ROW_SHARE = 0.2  # of the rows of one date in a line list
COMPARED_GAP_COUNT = 30
_COORDINATE_KEYS = {"lat", "lon", "visit_lat", "visit_lon"}
_MAPPED_KEYS = _COORDINATE_KEYS | {"area", "count", "case_id", "home", "visit", "source", "target"}


class AppendedTable(NamedTuple):
    """The `content` of the combined CSV file, and the `faults` that make the combination suspect."""

    content: bytes
    faults: list[str]


def append_table(stored_file: Path, new_file: Path, source: DatedSource) -> AppendedTable:
    """Return `stored_file` continued by `new_file`, both of which `source` maps.

    Raises `InputError` if `new_file` is unreadable or lacks a mapped column.
    """
    columns = [*source.date_columns, *source.where, *source.model_dump(include=_MAPPED_KEYS).values()]
    unfiltered_source = source.model_copy(update={"where": {}})
    stored = read_table(stored_file, unfiltered_source, columns)
    new = read_table(new_file, unfiltered_source, columns)
    stored_names = {normalize_text(name): name for name in stored.cells}
    stored_cells = stored.cells.drop(list(stored.overlong_rows))
    new_cells = new.cells.drop(list(new.overlong_rows))
    new_cells = new_cells.rename(columns=lambda name: stored_names.get(normalize_text(name), name))
    faults = list(find_ending_faults(new.file_name, stored.ending, new.ending))
    if new.overlong_rows:
        faults.append(f"{len(new.overlong_rows):,} rows of {new.file_name} have more cells than the header.")

    if isinstance(source, EventSource) and source.layout is Layout.DATES_ACROSS:
        cells = _join_columns(Table(stored.file_name, stored_cells), Table(new.file_name, new_cells), source, faults)
    else:
        combined_cells = pd.concat([stored_cells, new_cells], ignore_index=True).fillna("")
        if not source.decimal:
            for column in filter(None, source.model_dump(include=_COORDINATE_KEYS).values()):
                name = stored.resolve_column(column)  # a fourth decimal: the two files may differ in their decimal mark
                combined_cells[name] = combined_cells[name].str.replace(r"^(-?\d+[.,]\d{3})$", r"\g<1>0", regex=True)
        is_new = pd.Series(combined_cells.index >= len(stored_cells))
        cells = _replace_rows(Table(new.file_name, combined_cells), is_new, source, faults)
    text = cells.to_csv(index=False, header=not source.header, sep=stored.delimiter.strip(" ") or ",")
    if new.ending in (FileEnding.NO_LINE_BREAK, FileEnding.COMPLETE_ROW):  # the next export is compared with this
        text = text.rstrip("\r\n")
    return AppendedTable(text.encode(source.encoding or "utf-8"), faults)


def _replace_rows(table: Table, is_new: pd.Series, source: DatedSource, faults: list[str]) -> pd.DataFrame:
    """Return the cells of `table` without the stored rows in the range of the new ones, and extend `faults`.

    The dates are parsed together, since a short export may not show its date order. With report dates, a row must be
    in the range of both, because the export may have been selected by either.
    """
    report = FileReport(FileRole.CASES, table.file_name)
    dates = _mask_invalid_dates(read_dates(table, source, report), report)
    if not dates[is_new].count():
        raise InputError(f"{table.file_name} has no row with a valid date.")
    is_replaced = ~is_new & dates.between(dates[is_new].min(), dates[is_new].max())
    export_dates = dates
    if source.report_date:
        report_dates = parse_dates(table.get_text(source.report_date), source, table.file_name)
        export_dates = report_dates.fillna(dates)
        is_replaced &= export_dates >= export_dates[is_new].min()
    faults += _find_gap(export_dates[~is_new], export_dates[is_new], table.file_name)

    if isinstance(source, EventSource) and source.is_line_list:
        keys = pd.DataFrame({"date": dates, "area": table.get_text(source.area) if source.area else ""})
        lost_rows = keys[is_replaced].value_counts().sub(keys[is_new].value_counts(), fill_value=0).clip(0)
        lost_counts = lost_rows.groupby("date").sum()
        stored_counts = dates[is_replaced].value_counts().reindex(lost_counts.index)
        if (lost_counts > (MAX_LOST_ROW_SHARE * stored_counts).clip(TOLERANCE_COUNT)).any():
            lost_count = int(lost_counts.sum())
            faults.append(f"{table.file_name} replaces the rows of its dates, and lacks {lost_count:,} of them.")
    undated_hashes = pd.util.hash_pandas_object(table.cells[dates.isna()], index=False)
    is_repeated = undated_hashes[~is_new].isin(undated_hashes[is_new])  # such as a footnote
    return table.cells[~is_replaced].drop(is_repeated.index[is_repeated])


def _mask_invalid_dates(dates: pd.Series, report: FileReport) -> pd.Series:
    """Return `dates` without those that the reader rejects, so that a mistyped year does not widen the range."""
    valid_dates = dates.dropna()
    for is_invalid in find_invalid_dates(valid_dates, report).values():
        dates = dates.mask(is_invalid.reindex(dates.index, fill_value=False))
    return dates


def _join_columns(stored: Table, new: Table, source: EventSource, faults: list[str]) -> pd.DataFrame:
    """Return the rows of `stored` with the date columns of `new`, matched by area, and extend `faults`."""
    if source.year and not source.fixed_year:
        raise InputError(f"{new.file_name} has a row for each year, and cannot be appended. Export all years.")
    names = pd.Series([*stored.cells, *new.cells], dtype="str")
    dates = read_header_dates(new, names, source, FileReport(FileRole.CASES, new.file_name)).iloc[0]
    stored_dates = dates.iloc[: len(stored.cells.columns)].dropna()
    new_dates = dates.iloc[len(stored.cells.columns) :].dropna()
    if new_dates.empty:
        raise InputError(f"{new.file_name} has no column that is named by a date.")
    faults += _find_gap(stored_dates, new_dates, new.file_name)

    key_columns = [str(source.area), *source.where, *(source.strata or []), *source.date_columns]
    stored_cells = stored.cells.set_axis(_build_row_index(stored, key_columns))
    new_cells = new.cells.set_axis(_build_row_index(new, key_columns))
    if len(absent_rows := stored_cells.index.difference(new_cells.index)):
        areas = stored_cells.loc[absent_rows, stored.resolve_column(str(source.area))]
        faults.append(f"{new.file_name} has no row for these areas: {format_list(areas.unique())}.")
    labels = stored_cells.drop(columns=stored_dates.index)
    labels = pd.concat([labels, new_cells.drop(labels.index, errors="ignore").filter(labels.columns)])
    earlier_cells = stored_cells[stored_dates.index[stored_dates < new_dates.min()]]
    later_cells = stored_cells[stored_dates.index[stored_dates > new_dates.max()]]
    return pd.concat([labels, earlier_cells, new_cells[new_dates.index], later_cells], axis="columns").fillna("")


def _build_row_index(table: Table, key_columns: list[str]) -> pd.MultiIndex:
    """Return the normalized `key_columns` of each row, and its rank among the rows with the same values."""
    keys = [table.get_text(column).map(normalize_area_code) for column in key_columns]
    return pd.MultiIndex.from_arrays([*keys, table.cells.groupby(keys).cumcount()])


def _find_gap(stored_dates: pd.Series, new_dates: pd.Series, file_name: str) -> Iterator[str]:
    """Yield a fault if `new_dates` start later after `stored_dates` than any recent stored date after the previous."""
    usual_gap_days = stored_dates.drop_duplicates().sort_values().diff().dt.days.tail(COMPARED_GAP_COUNT).max()
    last_date = stored_dates.max()
    first_date = new_dates.min()
    if (first_date - last_date).days > usual_gap_days + TOLERANCE_COUNT:
        yield f"The stored data end on {last_date.date()}, and {file_name} starts only on {first_date.date()}."
