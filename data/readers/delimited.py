"""Reading of text tables, whose cells are separated by a delimiter or by spaces."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.readers.grid import Grid
from epicarta.data.validation.report import FileEnding

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = "\t;|,"
SAMPLE_ROW_COUNT = 200
COMPARED_VALUE_COUNT = 10_000
MIN_COMPARED_VALUE_COUNT = 20
MAX_PLAUSIBLE_GROWTH = 2  # of a truncated integer's full value over the maximum of its column
COMMA_SCORE_FACTOR = 0.9  # a comma loses ties, since it also occurs inside numbers and names


class _Dialect(NamedTuple):
    delimiter: str
    column_count: int  # of the widest sampled row; 0 if the sample cannot be split
    score: float


def read_delimited_grids(file_name: str, content: bytes, encoding: str | None) -> Iterator[Grid]:
    """Yield the grid of `content`, text in `encoding`, and a second one if spaces could be its separator.

    Raises `InputError`, naming `file_name`, if it is empty, not text, too wide, or has an unclosed quote.
    """
    content = _convert_to_utf8(file_name, content, encoding)
    if not content or content.isspace():
        raise InputError(f"{file_name} is empty. Export it again.")
    dialects = [_score_dialect(content, delimiter) for delimiter in DELIMITERS]
    dialect = max(dialects, key=lambda candidate: candidate.score)
    if not dialect.score and not all(candidate.column_count for candidate in dialects):
        raise _build_unclosed_quote_error(file_name, "near the top")
    yield _parse_grid(file_name, content, dialect)

    first_row = next(_create_csv_reader(content, dialect.delimiter))
    if len(first_row) == 1 and " " in first_row[0].strip() and _score_dialect(content, " ").score > dialect.score:
        content = _convert_spaces_to_tabs(content)
        yield _parse_grid(file_name, content, _score_dialect(content, "\t"))


def _convert_to_utf8(file_name: str, content: bytes, encoding: str | None) -> bytes:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=10)
    if not matches:
        raise InputError(
            f"{file_name} is not text in {' or '.join(encodings)}. "
            'Save it as UTF-8, or name its encoding, as in encoding = "big5".'
        )
    return str(max(matches, key=lambda match: "utf_8" in match.could_be_from_charset)).encode()


def _create_csv_reader(content: bytes, delimiter: str, *, strict: bool = False) -> "Reader":
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _convert_spaces_to_tabs(content: bytes) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(_create_csv_reader(content, " "))
    converted = text.getvalue().encode()
    return converted if content.endswith((b"\n", b"\r")) else converted.rstrip(b"\r\n")


def _parse_grid(file_name: str, content: bytes, dialect: _Dialect) -> Grid:
    delimiter, column_count, _ = dialect
    if column_count > limits.MAX_COLUMN_COUNT:
        raise InputError(f"{file_name} has {column_count:,} columns, and the limit is {limits.MAX_COLUMN_COUNT:,}.")

    cells, ragged_lines = _parse_regular_rows(content, delimiter, column_count)
    row_numbers = pd.RangeIndex(1, len(cells) + len(ragged_lines) + 1)
    if b'"' in content and max(content.count(b"\n"), content.count(b"\r")) >= len(row_numbers):
        _check_quotes(file_name, content, delimiter)
    cells.index = row_numbers.drop(list(ragged_lines)) if ragged_lines else row_numbers
    ragged_rows = {row: next(_create_csv_reader(line.encode(), delimiter), []) for row, line in ragged_lines.items()}
    if _has_row_names(cells, ragged_rows):
        ragged_rows[1].insert(0, "")
    if ragged_rows:
        padded_rows = [(values + [""] * column_count)[:column_count] for values in ragged_rows.values()]
        padded_cells = pd.DataFrame(padded_rows, list(ragged_rows), cells.columns, dtype="str")
        cells = pd.concat([cells, padded_cells]).sort_index()
    overlong_rows = [row for row, values in ragged_rows.items() if "".join(values[column_count:]).strip()]
    last_widths = [len(ragged_rows[row]) if row in ragged_rows else column_count for row in row_numbers[-2:]]
    ending = _classify_ending(content, last_widths, cells.iloc[:, -1])
    return Grid(cells, delimiter=delimiter, overlong_rows=overlong_rows, ending=ending)


def _has_row_names(cells: pd.DataFrame, ragged_rows: dict[int, list[str]]) -> bool:
    """Return whether the header lacks a cell for a first column of row numbers, as R's `write.table` writes it."""
    if list(ragged_rows) != [1] or len(ragged_rows[1]) != len(cells.columns) - 1:
        return False
    sample = cells.head(SAMPLE_ROW_COUNT)
    row_names = sample.iloc[:, 0]
    return bool(row_names.is_unique and row_names.str.isdigit().all() and sample.iloc[:, -1].ne("").all())


def _classify_ending(content: bytes, last_widths: list[int], last_column: pd.Series) -> FileEnding:
    """Return how `content` ends, from `last_widths`, the cell counts of its last two rows, and its `last_column`."""
    if content.endswith((b"\n", b"\r")):
        return FileEnding.LINE_BREAK
    last_line = content[-(2**20) :].splitlines()[-1]
    has_open_quote = last_line.count(b'"') % 2 == 1
    if last_widths[-1] < last_widths[0] or has_open_quote:
        return FileEnding.CUT
    is_complete = _is_complete_value(last_column.iloc[-1], last_column.iloc[1:-1].tail(COMPARED_VALUE_COUNT))
    return FileEnding.COMPLETE_ROW if is_complete else FileEnding.NO_LINE_BREAK


def _is_complete_value(value: str, earlier_values: pd.Series) -> bool:
    """Return whether `value` is unlikely to be truncated, judged by the `earlier_values` of its column."""
    if len(earlier_values) < MIN_COMPARED_VALUE_COUNT:
        return False
    if (earlier_values.str.startswith(value) & earlier_values.ne(value)).any():
        return False
    if value.isdecimal() and earlier_values.str.fullmatch("[0-9]*").all():
        max_value = pd.to_numeric(earlier_values, errors="coerce").max()
        return value == "0" or bool(10 * float(value) > MAX_PLAUSIBLE_GROWTH * max_value)
    return bool(earlier_values.eq(value).any() or earlier_values.str.len().eq(len(value)).all())


def _parse_regular_rows(content: bytes, delimiter: str, column_count: int) -> tuple[pd.DataFrame, dict[int, str]]:
    """Return the rows that have `column_count` cells, and the raw text of every other row by row number."""
    ragged_lines: dict[int, str] = {}

    def collect_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged_lines[row.number] = row.text
        return "skip"

    column_names = [str(index) for index in range(column_count)]
    parse_options = pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=collect_ragged_row
    )
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=column_names, use_threads=False, block_size=2**24),
        parse_options,
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(column_names, pa.large_string())),
    )
    return table.to_pandas(), ragged_lines


def _score_dialect(content: bytes, delimiter: str) -> _Dialect:
    """Return the dialect of `delimiter`, scored by the sampled rows that it splits into the same number of cells."""
    try:
        widths = [len(row) for row in islice(_create_csv_reader(content, delimiter), SAMPLE_ROW_COUNT)]
    except csv.Error:  # a cell exceeds the size limit: an unclosed quote, or a long row with another delimiter
        return _Dialect(delimiter, column_count=0, score=0)
    modal_row_count = max(Counter(width for width in widths if width > 1).values(), default=0)
    score = modal_row_count * COMMA_SCORE_FACTOR if delimiter == "," else modal_row_count
    return _Dialect(delimiter, max(widths), score)


def _check_quotes(file_name: str, content: bytes, delimiter: str) -> None:
    """Raise `InputError` for an unclosed quote, which would merge the following rows into one cell."""
    reader = _create_csv_reader(content, delimiter, strict=True)
    while True:
        first_line_number = reader.line_num + 1
        try:
            next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > first_line_number:
                raise _build_unclosed_quote_error(file_name, f"on line {first_line_number}") from None


def _build_unclosed_quote_error(file_name: str, position: str) -> InputError:
    return InputError(f'{file_name}: a quote (") opens {position} and does not close. Remove or double it.')
