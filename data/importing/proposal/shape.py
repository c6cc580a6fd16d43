"""The shape of a dated table: whether its rows are cases or the cells of a grid, and which columns index them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from epicarta.data.importing.profile import ANY_NAME_PATTERN, ColumnType, FileProfile

MAX_REPEATED_SHARE = 0.03  # of the rows, in a table whose key is still taken as unique
MIN_FILLED_SHARE = 0.5  # of the grid
MIN_FILLED_SHARE_FOR_INTEGERS = 0.8  # a count repeats too, so an integer column needs a fuller grid to be a key
MAX_KEY_CANDIDATES = 10
MAX_KEY_LENGTH = 3


class TableShape(NamedTuple):
    """How the rows of a table differ."""

    date_columns: list[str]
    grid_columns: list[str] | None  # with the date, they index a mostly full grid; empty for one row per date
    has_unique_rows: bool  # by the date and the columns that are no measures

    @property
    def is_grid(self) -> bool:
        """Whether the table has one row for most combinations of a date and `grid_columns`."""
        return self.grid_columns is not None


def analyze_shape(profile: FileProfile, date_columns: Sequence[str], code_columns: Sequence[str]) -> TableShape:
    """Return the shape of `profile`, which is dated by `date_columns`. `code_columns` hold codes, even if numeric."""
    cells = profile.sample.cells
    date_ids = cells.groupby(list(date_columns), sort=False).ngroup()
    label_columns = list(dict.fromkeys([*code_columns, *profile.find_columns(ANY_NAME_PATTERN, ColumnType.TEXT)]))
    integer_columns = profile.find_columns(ANY_NAME_PATTERN, ColumnType.INTEGER)
    candidates = [
        name
        for name in dict.fromkeys([*label_columns, *integer_columns[:MAX_KEY_CANDIDATES]])
        if name not in date_columns and 1 < cells[name].nunique() <= len(cells) / 2
    ]
    value_ids = pd.DataFrame({name: pd.factorize(cells[name])[0] for name in candidates}, cells.index)

    def measure_grid(columns: Sequence[str]) -> tuple[bool, float]:
        """Return whether the date and `columns` are a unique key, and the share of their grid that has a row."""
        series_ids = value_ids.groupby(list(columns), sort=False).ngroup() if columns else date_ids * 0
        series_count = series_ids.max() + 1
        cell_count = (date_ids * series_count + series_ids).nunique()
        return cell_count >= (1 - MAX_REPEATED_SHARE) * len(cells), cell_count / series_count / (date_ids.max() + 1)

    labels = [name for name in candidates if name in label_columns]
    searched_columns = candidates[:MAX_KEY_CANDIDATES]
    keys = [key for length in range(MAX_KEY_LENGTH + 1) for key in combinations(searched_columns, length)]
    has_grid_chance = measure_grid(candidates)[0]
    for key in [*keys, tuple(labels)] if has_grid_chance else []:
        is_unique, filled_share = measure_grid(key)
        min_share = MIN_FILLED_SHARE if set(key) <= set(labels) else MIN_FILLED_SHARE_FOR_INTEGERS
        if is_unique and filled_share >= min_share:
            return TableShape(list(date_columns), list(key), has_unique_rows=True)
    return TableShape(list(date_columns), None, has_unique_rows=measure_grid(labels)[0])
