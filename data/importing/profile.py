"""Column type inference for uploaded files. Pages may show column names and types, but never values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from epicarta.data.errors import InputError
from epicarta.data.parsing.dates import find_date_cells
from epicarta.data.parsing.keys import normalize_area_code
from epicarta.data.parsing.numbers import MISSING_PATTERN, SUPPRESSED_PATTERN, NumberKind
from epicarta.data.readers.boundaries import SHAPEFILE_SUFFIXES, format_attributes, is_boundary_file, read_features
from epicarta.data.readers.tables import Table, read_table
from epicarta.data.spec import RawSection, TableSource, format_validation_error

MIN_SAMPLE_ROW_COUNT = 5000
MAX_SAMPLE_CELL_COUNT = 1_000_000
SAMPLE_BLOCK_COUNT = 10
MAX_INSPECTED_COLUMNS = 200  # any further column is assumed to hold integers
MAX_INSPECTED_CELLS = 500  # of one column
MIN_PERIOD_HEADER_COUNT = 4
WEEK_HEADER_COUNTS = range(13, 54)  # fewer numbered columns could be months
MIN_PARSED_SHARE = 0.6
MIN_INTEGER_SHARE = 0.97
READER_KEYS = ("sheet", "encoding", "header")
ANY_NAME_PATTERN = ""
DATE_NAME_PATTERN = r"date|onset|day\b|datum|fecha|data|time|week\b|woche|semana|semaine|period|month\b|dt\b|日"


class ColumnType(StrEnum):
    """The inferred type of a column. The import form shows the values."""

    DATE = "dates"
    INTEGER = "whole numbers"
    DECIMAL = "decimals"
    TEXT = "text"
    EMPTY = "empty"


@dataclass(frozen=True, eq=False)
class FileProfile:
    """The column types of a file, and a sample of its rows."""

    file_name: str
    is_boundary_file: bool
    column_types: dict[str, ColumnType]  # without the columns whose name is a date
    date_header_count: int  # the number of columns whose name is a date
    sample: Table
    has_week_number_headers: bool  # the dates in the header are bare week numbers
    _code_counts: dict[str, Counter[str]] = field(default_factory=dict, repr=False)

    @property
    def has_dates_across(self) -> bool:
        """Whether the file has a column per date."""
        return self.date_header_count >= 2

    def get_distinct_values(self, column: str) -> list[str]:
        """Return the distinct non-empty values of `column` in the sample."""
        return list(filter(None, self.sample.get_text(column).unique()))

    def count_codes(self, column: str) -> Counter[str]:
        """Return the number of sampled rows with each non-empty value of `column`, after `normalize_area_code`."""
        if column not in self._code_counts:
            counts: Counter[str] = Counter()
            for value, count in self.sample.get_text(column).value_counts().drop("", errors="ignore").items():
                counts[normalize_area_code(str(value))] += count
            self._code_counts[column] = counts
        return self._code_counts[column]

    def get_numbers(self, column: str) -> pd.Series:
        """Return the sample of the integer `column`, with NaN for other cells, or for all if it cannot be read."""
        text = self.sample.get_text(column)
        try:
            return self.sample.parse_numbers(text, NumberKind.INTEGER)
        except InputError:
            return pd.Series(np.nan, text.index)

    def find_columns(self, name_pattern: str, *types: ColumnType) -> list[str]:
        """Return the columns of `types` whose name matches `name_pattern`, ordered by its first matching alternative.

        The pattern is searched in the words of `split_words`, joined by spaces.
        """
        split_names = {
            name: " ".join(split_words(name)) for name, column_type in self.column_types.items() if column_type in types
        }
        alternatives = re.split(r"\|(?![^(]*\))", name_pattern)  # does not split inside parentheses
        matches = (name for pattern in alternatives for name in split_names if re.search(pattern, split_names[name]))
        return list(dict.fromkeys(matches))


@lru_cache(maxsize=4096)
def split_words(name: str) -> tuple[str, ...]:
    """Return the words of the column `name`, in lower case and unaccented. Camel case and digits are split off."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", unaccented)
    return tuple(re.findall(r"[a-z]+|[0-9]+|%|[^\W_a-z0-9]+", spaced.lower()))


def profile_file(path: Path, section: RawSection | None = None) -> FileProfile:
    """Return the profile of the file at `path`, read with the keys of `section`. It is cached until the file changes.

    Raises `InputError` if the file cannot be read.
    """
    reader_values = {key: value for key, value in (section or {}).items() if key in READER_KEYS}
    try:
        source = TableSource(file=path.name, **reader_values)
    except ValidationError as error:
        raise InputError(format_validation_error(error)) from None
    return _build_profile(path, path.stat().st_mtime_ns, source.model_dump_json())


def check_distinct_names(paths: Iterable[Path]) -> None:
    """Raise `InputError` if two of `paths` have the same base name, by which a mapping refers to them."""
    for name, count in Counter(path.name for path in paths).items():
        if count > 1:
            raise InputError(f"{count} of the files are named {name}. Give each file once, under its own name.")


def exclude_sidecar_files(paths: list[Path]) -> list[Path]:
    """Return `paths` without the sidecar files of shapefiles, which are read with their `.shp`."""
    shapefile_stems = {path.stem for path in paths if path.suffix.lower() == ".shp"}

    def is_sidecar(path: Path) -> bool:
        suffix = path.suffix.lower()
        return path.stem in shapefile_stems if suffix == ".dbf" else suffix in SHAPEFILE_SUFFIXES - {".shp"}

    return [path for path in paths if not is_sidecar(path)]


@lru_cache(maxsize=16)
def _build_profile(path: Path, _modified_ns: int, source_json: str) -> FileProfile:
    source = TableSource.model_validate_json(source_json)
    has_boundaries = is_boundary_file(path)
    if has_boundaries:
        sample = Table(path.name, format_attributes(read_features(path, encoding=source.encoding)), decimal_mark=".")
    else:
        table = read_table(path, source)
        sample = replace(table, cells=_sample_rows(table.cells))
    names = pd.Series(sample.cells.columns, dtype="str")
    numeric_name_steps = set(pd.to_numeric(names, errors="coerce").dropna().diff().dropna())
    is_date_header = find_date_cells(names, allow_numbers=numeric_name_steps in ({1}, {7}))
    if is_date_header.sum() < 2:  # such as `Week 1` or `Jan`, whose year is given elsewhere
        is_period_header = find_date_cells("2024 " + names.where(~names.str.isdigit(), ""), allow_numbers=False)
        is_date_header |= is_period_header & (is_period_header.sum() >= MIN_PERIOD_HEADER_COUNT)
    is_week_header = _find_week_number_headers(sample)
    is_date_header |= is_week_header
    column_types = {
        name: _infer_column_type(sample, name) if index < MAX_INSPECTED_COLUMNS else ColumnType.INTEGER
        for index, name in enumerate(names[~is_date_header])
    }
    return FileProfile(path.name, has_boundaries, column_types, int(is_date_header.sum()), sample, is_week_header.any())


def _find_week_number_headers(table: Table) -> pd.Series:
    """Return a mask of the columns of `table` that are named `01`, `02` and so on beyond 12, as SurvStat names weeks.

    It is all false if another column holds dates or is named for them, since the numbers are then area codes.
    """
    names = pd.Series(table.cells.columns, dtype="str")
    is_numbered = names.str.fullmatch("[0-9]{2}")
    numbers = names[is_numbered].astype(int).tolist()
    if len(numbers) not in WEEK_HEADER_COUNTS or numbers != list(range(1, len(numbers) + 1)):
        return is_numbered & False
    has_row_dates = any(
        re.search(DATE_NAME_PATTERN, " ".join(split_words(name))) or _infer_column_type(table, name) is ColumnType.DATE
        for name in names[~is_numbered]
    )
    return is_numbered & (not has_row_dates)


def _sample_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Return evenly spaced blocks of `cells`. Adjacent rows stay together, since they show the table's key."""
    row_count = max(MIN_SAMPLE_ROW_COUNT, MAX_SAMPLE_CELL_COUNT // len(cells.columns))
    if len(cells) <= row_count:
        return cells
    block_length = row_count // SAMPLE_BLOCK_COUNT
    starts = np.linspace(0, len(cells) - block_length, SAMPLE_BLOCK_COUNT).astype(int)
    return cells.take((starts[:, None] + np.arange(block_length)).ravel())


def _infer_column_type(table: Table, column: str) -> ColumnType:
    text = table.get_text(column)
    text = text[text != ""]
    text = text.iloc[:: len(text) // MAX_INSPECTED_CELLS + 1]
    text = text[~text.str.fullmatch(MISSING_PATTERN)]
    is_suppressed = text.str.fullmatch(SUPPRESSED_PATTERN)
    has_date_name = bool(re.search(DATE_NAME_PATTERN, " ".join(split_words(column))))
    if text.empty:
        return ColumnType.EMPTY
    if find_date_cells(text.iloc[:: len(text) // 60 + 1], allow_numbers=has_date_name).mean() > MIN_PARSED_SHARE:
        return ColumnType.DATE
    if text[is_suppressed].nunique() > 2 or is_suppressed.all():  # age bands look like suppressed counts
        return ColumnType.TEXT
    text = text[~is_suppressed]
    try:
        numbers = table.parse_numbers(text, NumberKind.DEGREES)
    except InputError:
        return ColumnType.DECIMAL
    if numbers.notna().mean() < MIN_PARSED_SHARE:
        return ColumnType.TEXT
    has_digit_groups = text.str.fullmatch(r"\d{1,3}([.,]\d{3})*").all() and text.str.fullmatch(r"\d+|\d+,\d+").any()
    nonzero_numbers = numbers[numbers != 0].dropna()
    is_integer = nonzero_numbers.empty or (nonzero_numbers % 1 == 0).mean() >= MIN_INTEGER_SHARE
    return ColumnType.INTEGER if has_digit_groups or is_integer else ColumnType.DECIMAL
