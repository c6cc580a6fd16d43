"""Extraction of a table from a grid: header detection, column lookup and the `where` filter."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError, format_list, format_suggestion
from epicarta.data.parsing.keys import normalize_area_code, normalize_text
from epicarta.data.parsing.numbers import NumberKind, detect_decimal_marks, parse_numbers
from epicarta.data.readers.delimited import SAMPLE_ROW_COUNT
from epicarta.data.readers.grid import Grid
from epicarta.data.readers.grids import read_grids
from epicarta.data.spec import TableSource
from epicarta.data.validation.report import FileEnding

HEADER_SEARCH_ROW_COUNT = 40
MAX_DATES_PER_ROW = 4  # a row with more is the header of a table with a column per date
_UNNAMED_COLUMN_PREFIX = "(column "
_COORDINATE_PATTERN = re.compile(r"-?\d+[.,]\d{3,}")
_DATE_PATTERN = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}( .*)?")
_HXL_TAG_PATTERN = re.compile(r"(#[A-Za-z]\w*(\s*\+\w+)*)?")
_WHITESPACE = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"


@dataclass(frozen=True)
class Table:
    """The data rows of a file, as text."""

    file_name: str
    cells: pd.DataFrame  # columns named by the header, indexed by row number
    filtered_row_count: int = 0  # excluded by `where`
    overlong_rows: tuple[int, ...] = ()  # rows with cells beyond the header
    decimal_mark: str | None = None
    delimiter: str = ""
    ending: FileEnding = FileEnding.UNKNOWN

    def resolve_column(self, column: str) -> str:
        """Return `column` as the header spells it. Raises `InputError` if the header does not have it."""
        return _resolve_column(self.file_name, self.cells.columns, column)

    def get_text(self, column: str) -> pd.Series:
        """Return the trimmed cells of `column`. Raises `InputError` if the header does not have it."""
        return trim_cells(self.cells[self.resolve_column(column)])

    def parse_numbers(self, text: pd.Series, kind: NumberKind) -> pd.Series:
        """Return `text`, cells of this table, as numbers of `kind`, with NaN for a cell that is not a number."""
        error_context = f"{self.file_name}, column '{text.name}'" if text.name else self.file_name
        return parse_numbers(text, kind, error_context, self.decimal_mark, lambda: self._decimal_marks)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        marks = detect_decimal_marks(trim_cells(self.cells.head(SAMPLE_ROW_COUNT).stack()))
        if self.delimiter == ",":
            marks.add(".")
        return marks


class _HeaderCandidate(NamedTuple):
    grid: Grid
    row_number: int
    matched_column_count: int


def read_table(path: Path, source: TableSource, columns: Iterable[str | None] = ()) -> Table:
    """Return the table at `path` that has `columns`, without title rows, blank rows and rows that `source` filters.

    Entries of `columns` that are None are ignored. Raises `InputError` if the header, a column or all rows are missing.
    """
    expected_columns = [name for name in [*columns, *source.where] if name]
    grids = read_grids(path, source)
    if source.header:
        grids = (_prepend_header(grid, source.header) for grid in grids)
    grid, header_row, _ = _choose_header(path.name, grids, expected_columns)
    column_names, header_row = _read_column_names(grid.cells, header_row)
    cells = grid.cells.iloc[header_row:].set_axis(column_names, axis="columns")
    first_row = cells.iloc[0].to_dict() if len(cells) else {}
    _check_header(path.name, column_names, first_row)
    _check_columns(path.name, cells, expected_columns)

    if _is_tag_row(first_row.values()):
        cells = cells.iloc[1:]
    if len(cells):
        cells = cells.drop(_find_blank_rows(cells))
    if cells.empty:
        raise InputError(f"{path.name} has a header but no rows. Export it again.")
    selected_cells = select_rows(path.name, cells, source.where)
    return Table(
        file_name=path.name,
        cells=selected_cells,
        filtered_row_count=len(cells) - len(selected_cells),
        overlong_rows=tuple(_find_overlong_rows(grid, header_row, selected_cells)),
        decimal_mark=source.decimal or grid.decimal_mark,
        delimiter=grid.delimiter,
        ending=grid.ending,
    )


def trim_cells(text: pd.Series) -> pd.Series:
    """Return `text` without surrounding whitespace, and without quotes that a leading space hid from the parser."""
    if text.str.startswith(' "').any():
        text = text.str.replace(r'^ +"(.*)"\s*$', r"\1", regex=True)
    return text.str.strip(_WHITESPACE)


def is_unnamed_column(name: str) -> bool:
    """Return whether `name` was generated for an empty header cell."""
    return name.startswith(_UNNAMED_COLUMN_PREFIX)


def select_rows(file_name: str, cells: pd.DataFrame, where: Mapping[str, list[str]]) -> pd.DataFrame:
    """Return the rows of `cells` that have one of the values in `where` for each of its columns.

    Values are compared after `normalize_area_code`. Raises `InputError`, naming `file_name`, if no row remains.
    """
    for column, values in where.items():
        text = trim_cells(cells[_resolve_column(file_name, cells.columns, column)].astype("str").fillna(""))
        accepted_values = set(map(normalize_area_code, values))
        cells = cells[text.isin([value for value in text.unique() if normalize_area_code(value) in accepted_values])]
        if cells.empty:
            raise InputError(f"{file_name}: no row has {format_list(values)} in column '{column}'. Correct `where`.")
    return cells


def _resolve_column(file_name: str, header: pd.Index, column: str) -> str:
    if column in header:
        return column
    for name in header:
        if normalize_text(name) == normalize_text(column):
            return str(name)
    raise InputError(f"{file_name} has no column '{column}'. {format_suggestion(column, header)}")


def _name_column(index: int) -> str:
    return f"{_UNNAMED_COLUMN_PREFIX}{index + 1})"


def _prepend_header(grid: Grid, column_names: list[str]) -> Grid:
    """Return `grid` with `column_names` as its row 0. Any further column stays unnamed."""
    column_count = len(grid.cells.columns)
    padded_names = column_names + list(map(_name_column, range(len(column_names), column_count)))
    header = pd.DataFrame([padded_names[:column_count]], [0], grid.cells.columns, dtype="str")
    return replace(grid, cells=pd.concat([header, grid.cells]))


def _choose_header(file_name: str, grids: Iterable[Grid], expected_columns: list[str]) -> _HeaderCandidate:
    """Return the header of the grid that has the most `expected_columns`. The larger grid wins a partial tie."""
    expected_names = set(map(normalize_text, expected_columns))
    candidates = [_find_header(grid, expected_names) for grid in grids if not grid.cells.empty]
    if not candidates:
        raise InputError(f"{file_name} is empty. Export it again.")
    complete_sheets = [
        header.grid.sheet_name
        for header in candidates
        if header.grid.sheet_name and header.matched_column_count == len(expected_names)
    ]
    if expected_names and len(complete_sheets) > 1:
        raise InputError(
            f"{file_name}: the sheets {format_list(complete_sheets)} all have these columns. "
            f'Name one: sheet = "{complete_sheets[0]}".'
        )
    return max(candidates, key=lambda header: (header.matched_column_count, header.grid.cells.size))


def _find_header(grid: Grid, expected_names: set[str]) -> _HeaderCandidate:
    """Return the row with the most `expected_names`. Among ties, the first row that is mostly non-empty wins."""
    rows = grid.cells.head(HEADER_SEARCH_ROW_COUNT).to_numpy().tolist()
    match_counts = [len(expected_names.intersection(normalize_text(cell.strip(' "')) for cell in row)) for row in rows]
    filled_counts = [sum(map(bool, map(str.strip, row))) for row in rows]
    median_filled_count = np.median([count for count in filled_counts if count] or [0])
    best_index = max(
        range(len(rows)), key=lambda index: (match_counts[index], filled_counts[index] > 0.7 * median_filled_count)
    )
    return _HeaderCandidate(grid, best_index + 1, match_counts[best_index])


def _read_column_names(cells: pd.DataFrame, header_row: int) -> tuple[list[str], int]:
    """Return unique column names and the header's last row number.

    A header has two rows if names repeat, or if its last name is a caption over the names in the next row.
    """
    names = [" ".join(name.split()) for name in trim_cells(cells.iloc[header_row - 1].astype("str"))]
    next_row = trim_cells(cells.iloc[header_row].astype("str")).tolist() if header_row < len(cells) else []
    has_repeated_names = len(set(filter(None, names))) < sum(map(bool, names))
    if has_repeated_names and next_row and not next_row[0]:
        names = [f"{upper} {lower}".strip() for upper, lower in zip(names, next_row, strict=True)]
        header_row += 1
    elif _has_caption(names, next_row):
        names = [lower or upper for upper, lower in zip(names, next_row, strict=True)]
        header_row += 1
    occurrences: Counter[str] = Counter()
    for index, name in enumerate(names):
        occurrences[name] += 1
        if not name:
            names[index] = _name_column(index)
        elif occurrences[name] > 1:
            names[index] = f"{name} #{occurrences[name]}"
    return names, header_row


def _has_caption(upper_names: list[str], lower_names: list[str]) -> bool:
    """Return whether `lower_names` start under the last of `upper_names`, and continue to its right."""
    upper_indices = np.flatnonzero([bool(name) for name in upper_names])
    lower_indices = np.flatnonzero([bool(name) for name in lower_names])
    return len(upper_indices) > 1 and len(lower_indices) > 1 and bool(upper_indices[-1] == lower_indices[0])


def _is_tag_row(row: Iterable[str]) -> bool:
    """Return whether `row` holds only hashtags of the Humanitarian Exchange Language, such as `#adm1+name`."""
    return all(_HXL_TAG_PATTERN.fullmatch(cell.strip()) for cell in row)


def _check_header(file_name: str, column_names: list[str], first_row: Mapping[str, str]) -> None:
    """Raise `InputError` if `column_names` has coordinates, or a date above another date in `first_row`."""
    coordinate_count = sum(bool(_COORDINATE_PATTERN.fullmatch(name)) for name in column_names)
    date_cells = [cell.strip() for name, cell in first_row.items() if _DATE_PATTERN.fullmatch(name)]
    is_data_row = len(date_cells) <= MAX_DATES_PER_ROW and any(map(_DATE_PATTERN.fullmatch, date_cells))
    if coordinate_count >= 2 or is_data_row:
        raise InputError(
            f"{file_name} has no header. Put the column names in its first row, "
            'or list them, as in header = ["area", "cases", "date"].'
        )


def _check_columns(file_name: str, cells: pd.DataFrame, expected_columns: list[str]) -> None:
    """Raise one `InputError` that lists every expected column that is missing or ambiguous."""
    messages = []
    for column in dict.fromkeys(expected_columns):
        try:
            name = _resolve_column(file_name, cells.columns, column)
        except InputError as error:
            messages.append(str(error))
            continue
        if f"{name} #2" in cells and not cells[name].equals(cells[f"{name} #2"]):
            messages.append(f"{file_name} has two different columns named '{name}'. Rename one.")
    if messages:
        raise InputError("\n".join(messages))


def _find_overlong_rows(grid: Grid, header_row: int, cells: pd.DataFrame) -> pd.Index:
    """Return the rows of `cells` with a value to the right of the last header name, shifted by an extra delimiter."""
    has_name = grid.cells.iloc[header_row - 1].map(str.strip).ne("")
    is_beyond_header = has_name[::-1].cumsum()[::-1].eq(0).to_numpy()
    row_numbers = list(grid.overlong_rows)
    if grid.delimiter and is_beyond_header.any():
        row_numbers.extend(cells.index.difference(_find_blank_rows(cells.loc[:, is_beyond_header])))
    return cells.index.intersection(row_numbers)


def _find_blank_rows(cells: pd.DataFrame) -> pd.Index:
    for column in cells.columns:
        cells = cells[cells[column].str.strip(_WHITESPACE) == ""]
        if not len(cells):
            break
    return cells.index
