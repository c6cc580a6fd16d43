"""Parsing of the cells that hold counts."""

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.numbers import MISSING_PATTERN, SUPPRESSED_PATTERN, NumberKind, parse_suppression_limit
from epicarta.data.readers.tables import Table
from epicarta.data.validation.report import FileReport, format_rows

MISSING_VALUE_CODES = (-99, -999, -9999)
MAX_COUNT = 1e10
MIN_OUTLIER_COUNT = 30_000  # a date in a count cell is above it, also as a spreadsheet's serial number
OUTLIER_FACTOR = 200
DATE_OUTLIER_FACTOR = 3  # for a count that reads as a date, such as 20241229
MAX_OUTLIER_CELLS = 2
MAX_OUTLIER_SHARE = 0.01
COMPACT_DATE_PATTERN = r"20[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]|[0-3]?[0-9][0-3][0-9]20[0-9]{2}"
BLANK_PATTERN = r"[-–—.]?"


def parse_counts(table: Table, text: pd.Series, report: FileReport) -> pd.DataFrame:
    """Return `count`, `suppressed`, `blank`, `unreadable` and `outlier` for each cell of `text`, from `table`.

    Each distinct cell is parsed once, and repairs go to `report`. Raises `InputError` if most cells are no counts.
    """
    distinct_indices, distinct_values = pd.factorize(text)
    distinct_text = pd.Series(distinct_values, name=text.name)
    values = table.parse_numbers(distinct_text, NumberKind.INTEGER)
    is_suppressed = distinct_text.str.fullmatch(SUPPRESSED_PATTERN)
    report.suppression_limit = parse_suppression_limit(distinct_text[is_suppressed])
    # Beside other negative counts, -99 is a correction and not a code for a missing value.
    is_missing_code = values.isin(MISSING_VALUE_CODES) & values[values < 0].isin(MISSING_VALUE_CODES).all()
    is_integer = (values % 1 == 0) & (values.abs() < MAX_COUNT)
    is_outlier = _find_outlier_counts(values.where(is_integer), np.bincount(distinct_indices))
    columns = {
        "count": values.where(is_integer & ~is_missing_code & ~is_outlier),
        "blank": distinct_text.str.fullmatch(BLANK_PATTERN),
        "outlier": is_outlier,
        "suppressed": is_suppressed,
        "unreadable": ~(is_integer | is_suppressed | distinct_text.str.fullmatch(MISSING_PATTERN)),
    }
    counts = pd.DataFrame(columns).take(distinct_indices).set_axis(text.index)
    if counts["unreadable"].sum() > max(counts["count"].count(), 2) or counts["count"].isna().all():
        error_context = f"{table.file_name}, column '{text.name}'" if text.name else table.file_name
        raise InputError(
            f"{error_context}: no whole number in {format_rows(counts.index[counts['count'].isna()])}. "
            "Counts must be numbers of people, not rates."
        )
    if is_missing_code.any():
        rows = format_rows(text.index[is_missing_code[distinct_indices]])
        report.repairs.append(f"Read {format_list(distinct_text[is_missing_code])} as missing in {rows}.")
    return counts


def _find_outlier_counts(values: pd.Series, cell_counts: np.ndarray) -> pd.Series:
    """Return a mask of the few distinct `values`, in `cell_counts` cells each, that dwarf every other count."""
    sizes = values.abs().dropna().sort_values(ascending=False)
    larger_cell_counts = cell_counts[sizes.index].cumsum()
    known_cell_count = larger_cell_counts.max(initial=0)
    max_cell_count = min(max(MAX_OUTLIER_CELLS, MAX_OUTLIER_SHARE * known_cell_count), known_cell_count / 4)
    candidates = sizes[(larger_cell_counts <= max_cell_count) & (sizes >= MIN_OUTLIER_COUNT)]
    ratios = candidates / sizes.shift(-1)[candidates.index].clip(lower=1)
    is_date = candidates.astype(int).astype("str").str.fullmatch(COMPACT_DATE_PATTERN)
    is_above_gap = ratios > np.where(is_date, DATE_OUTLIER_FACTOR, OUTLIER_FACTOR)
    return values.abs() >= candidates[is_above_gap].min()
