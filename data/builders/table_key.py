"""The true key of a table: the columns that distinguish rows with the same area and date."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.data.readers.tables import trim_cells

MAX_CANDIDATE_COLUMNS = 100
MAX_SAMPLED_ROWS = 20_000
MIN_ID_COUNT = 10  # a column with fewer distinct values is never taken for a row id
MIN_SEPARATED_SHARE = 0.02  # of the repeated rows, for a column to count

IntArray = NDArray[np.int64]


def combine_ids(*columns: pd.Series | pd.Categorical | np.ndarray) -> IntArray:
    """Return consecutive ids from 0, one for each distinct combination of the values in the equally long `columns`."""
    ids = _encode_values(columns[0])
    for column in columns[1:]:
        codes = _encode_values(column)
        ids = _encode_values(ids * (codes.max(initial=0) + 1) + codes)
    return ids


def find_distinguishing_columns(
    cells: pd.DataFrame, key_ids: IntArray, candidate_columns: Iterable[str], area_ids: IntArray | None = None
) -> list[str]:
    """Return the fewest `candidate_columns` of `cells` that distinguish the rows with equal `key_ids`, best first.

    `key_ids` and `area_ids` have one value per row, as `combine_ids` returns them. Row ids and measurements also
    differ between rows, and are never returned. The result is empty if no key repeats.
    """
    key_sizes = np.bincount(key_ids)
    if key_sizes.max(initial=0) <= 1:
        return []
    repeated_keys = np.flatnonzero(key_sizes > 1)
    sample_share = min(MAX_SAMPLED_ROWS / key_sizes[repeated_keys].sum(), 1)
    sampled_keys = np.random.default_rng(0).permutation(repeated_keys)[: int(sample_share * len(repeated_keys)) + 1]
    rows = np.flatnonzero(np.isin(key_ids, sampled_keys, kind="table"))
    area_ids = np.zeros(len(cells), np.int64) if area_ids is None else area_ids

    text_columns = {}
    numeric_columns = {}
    for name in list(candidate_columns)[:MAX_CANDIDATE_COLUMNS]:
        values = trim_cells(cells[name].iloc[rows])
        if values.nunique() == 1 or _is_row_id(cells[name]):
            continue
        if values.str.fullmatch(r"[-+<]?[\d.,\s%]*(e[-+]?\d+)?|NA").mean() < 0.9:
            text_columns[name] = _encode_values(values)
        elif _is_numeric_code(cells[name], area_ids, key_sizes.max()):
            numeric_columns[name] = _encode_values(values)

    ids = combine_ids(key_ids[rows])
    min_gain = MIN_SEPARATED_SHARE * (len(rows) - len(sampled_keys))
    chosen_columns = []
    for candidates in (text_columns, numeric_columns):
        while candidates:
            refined_ids = {name: combine_ids(ids, values) for name, values in candidates.items()}
            best_name = max(candidates, key=lambda name: (refined_ids[name].max(), -candidates[name].max()))
            if refined_ids[best_name].max() - ids.max() <= min_gain:
                break
            ids = refined_ids[best_name]
            chosen_columns.append(best_name)
            del candidates[best_name]
    return chosen_columns


def _encode_values(column: pd.Series | pd.Categorical | np.ndarray) -> IntArray:
    """Return an id from 0 for each distinct value. Integers in a narrow range are ranked without hashing."""
    values = column.codes if isinstance(column, pd.Categorical) else column
    if len(values) and pd.api.types.is_integer_dtype(values.dtype):
        offsets = np.asarray(values, np.int64) - int(values.min())
        if (span := offsets.max() + 1) <= 4 * len(offsets):
            is_present = np.zeros(span, bool)
            is_present[offsets] = True
            return np.asarray(offsets if is_present.all() else (is_present.cumsum() - 1)[offsets])
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0], np.int64)


def _is_row_id(column: pd.Series) -> bool:
    sample = column.iloc[:: len(column) // MAX_SAMPLED_ROWS + 1]
    return bool(sample.nunique() > max(MIN_ID_COUNT, 0.75 * len(sample)))


def _is_numeric_code(column: pd.Series, area_ids: IntArray, max_key_size: int) -> bool:
    """Return whether an area has about as many values in `column` as it has rows on one date, unlike a measurement."""
    is_sampled = area_ids % (len(column) // MAX_SAMPLED_ROWS + 1) == 0
    value_counts = column[is_sampled].groupby(area_ids[is_sampled]).nunique()
    return bool(value_counts.max() <= 1.5 * max_key_size)
