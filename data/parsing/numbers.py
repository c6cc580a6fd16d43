"""Parsing of locale-formatted numbers. A column has one decimal mark, and `1.234` is never resolved by guessing."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError

MISSING_PATTERN = r"(?i)|na|n/a|n\.a\.|nan|none|null|missing|unknown|[-–—.?]+|#.+[!?]|#n/a"
SUPPRESSED_PATTERN = r"(?i)(<=?|≤)\s*\d+|\*+|x|suppressed|\d+\s*(-|–|to)\s*\d+"

_PLAIN_PATTERN = r"-?([0-9]+|[0-9]*\.([0-9][0-9]?|[0-9]{4,}))"
_AMBIGUOUS_PATTERN = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_PATTERNS_BY_DECIMAL_MARK = {
    ".": r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3}(\.[0-9]*)?)",
    ",": r"[-+]?(([0-9]+,?[0-9]*|,[0-9]+)([eE][-+]?[0-9]+)?|[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?)",
}
_OPPOSITE_MARKS = {".": ",", ",": "."}


class NumberKind(Enum):
    """What a column is expected to hold, which decides how `1.234` is read."""

    INTEGER = auto()  # counts and populations: the mark separates thousands
    DEGREES = auto()  # the mark is decimal
    ANY = auto()


def parse_numbers(
    text: pd.Series,
    kind: NumberKind,
    error_context: str,
    decimal_mark: str | None,
    get_table_decimal_marks: Callable[[], set[str]],
) -> pd.Series:
    """Return `text` as floats, with NaN for a cell that is not a finite number.

    Without `decimal_mark`, it is inferred from the column, its `kind` and `get_table_decimal_marks`, which returns
    the marks used in the whole table. Raises `InputError`, prefixed with `error_context`, if it remains ambiguous.
    """
    if kind is NumberKind.DEGREES and decimal_mark != ",":
        with suppress(ValueError):  # a point is always decimal here, so a cast can replace the slower patterns
            degrees = _convert_to_floats(text.replace("", None))
            return pd.Series(np.where(np.isfinite(degrees), degrees, np.nan), text.index, name=text.name)
    is_plain = text.str.fullmatch(_PLAIN_PATTERN).to_numpy()
    values = np.full(len(text), np.nan)
    values[is_plain] = _convert_to_floats(text if is_plain.all() else text[is_plain])
    if not is_plain.all():
        formatted = _strip_formatting(text[~is_plain])
        is_ambiguous = formatted.str.fullmatch(_AMBIGUOUS_PATTERN).to_numpy()
        if is_ambiguous.any() and not decimal_mark:
            ambiguous = formatted[is_ambiguous]
            decimal_mark = _infer_decimal_mark(text, ambiguous, kind, error_context, get_table_decimal_marks)
        formatted_values = np.full(len(formatted), np.nan)
        for mark, pattern in _PATTERNS_BY_DECIMAL_MARK.items():
            is_match = formatted.str.fullmatch(pattern).to_numpy() & (~is_ambiguous | (mark == decimal_mark))
            ungrouped = formatted[is_match].str.replace(_OPPOSITE_MARKS[mark], "")
            formatted_values[is_match] = _convert_to_floats(ungrouped.str.replace(mark, "."))
        values[~is_plain] = formatted_values
    return pd.Series(np.where(np.isfinite(values), values, np.nan), text.index, name=text.name)


def parse_suppression_limit(text: pd.Series) -> int | None:
    """Return the exclusive upper bound of the suppressed cells in `text`: 5 for `<5`, `≤4` or `1-4`. None for `*`."""
    bounds = text.str.extract(r"(\d{1,9})$", expand=False)
    if text.empty or bounds.isna().any():
        return None
    is_inclusive = ~text.str.fullmatch(r"<\s*\d+")
    return int((bounds.map(int) + is_inclusive).max())


def detect_decimal_marks(text: pd.Series) -> set[str]:
    """Return each decimal mark for which some cell of `text` is valid with that mark and invalid with the other."""
    is_valid = {mark: text.str.fullmatch(pattern) for mark, pattern in _PATTERNS_BY_DECIMAL_MARK.items()}
    return {mark for mark, opposite in _OPPOSITE_MARKS.items() if (is_valid[mark] & ~is_valid[opposite]).any()}


def _convert_to_floats(text: pd.Series) -> np.ndarray:
    return np.asarray(text.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan))


def _strip_formatting(text: pd.Series) -> pd.Series:
    """Remove spaces, units and footnote marks such as `(r38234)`, and rewrite `(5)` and `5-` as `-5`."""
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(r"[\s'’%$€£°]|\([a-z]\w*\)$", "", regex=True)
    text = text.str.replace(r"^\(([0-9.,]+)\)$", r"-\1", regex=True)
    return text.str.replace(r"^([0-9.,]+)-$", r"-\1", regex=True)


def _infer_decimal_mark(
    column: pd.Series,
    ambiguous: pd.Series,
    kind: NumberKind,
    error_context: str,
    get_table_decimal_marks: Callable[[], set[str]],
) -> str:
    """Return the decimal mark of `column`, whose `ambiguous` cells are valid with either mark."""
    written_mark = "." if "." in ambiguous.iloc[0] else ","
    opposite_mark = _OPPOSITE_MARKS[written_mark]
    if kind is NumberKind.DEGREES:
        return written_mark
    column = _strip_formatting(column)
    column_marks = detect_decimal_marks(column)
    if len(column_marks) == 1:
        return column_marks.pop()
    # Measurements would not all be integers below 1,000 and all have three decimals above it.
    has_small_integers = not column_marks and column.str.fullmatch(r"-?[1-9]\d{0,2}").any()
    if kind is NumberKind.INTEGER and (has_small_integers or not ambiguous.str.endswith(".000").all()):
        return opposite_mark
    table_marks = get_table_decimal_marks()
    if not table_marks and written_mark == "." and not has_small_integers:
        table_marks = {"."}
    if len(table_marks) == 1 and (kind is NumberKind.ANY or opposite_mark in table_marks):
        return table_marks.pop()
    if has_small_integers and len(table_marks) == 2:
        return opposite_mark
    raise InputError(
        f"{error_context}: in numbers like 1{written_mark}234 the '{written_mark}' could mark decimals or thousands. "
        'Say which is the decimal mark: decimal = "." or decimal = ",".'
    )
