"""The series that are nowcast: the whole dataset, its groups and its areas, with their counts as reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from epicarta.data.events import Events
from epicarta.data.weeks import sum_weeks
from epicarta.models.common.kernels import FloatArray

TOTAL_KEY = "all"
RECENT_PERIOD_COUNTS = {1: 35, 7: 8}  # the periods that have an error model, by `period_days`


class NowcastLevel(StrEnum):
    """The series of a result: the whole dataset, its groups or its areas."""

    TOTAL = "total"
    GROUP = "group"
    AREA = "area"


@dataclass(frozen=True, eq=False)
class ReportedSeries:
    """The counts of `events` at each level. `groups` maps area keys to group keys, with "" or NaN for none."""

    events: Events
    groups: pd.Series

    def get_counts(self, level: NowcastLevel) -> pd.DataFrame:
        """Return periods by the series of `level`. A total or a group is the sum of its known counts, if any."""
        if level is NowcastLevel.TOTAL:
            return self._total_counts
        if level is NowcastLevel.AREA:
            return self._area_counts
        counts = np.pad(self._area_counts.to_numpy(), ((0, 0), (1, 0)))
        has_known_count = self.sum_areas(~np.isnan(counts), level) > 0
        sums = pd.DataFrame(self.sum_areas(np.nan_to_num(counts), level), self.events.dates, self._group_keys)
        return sums.where(has_known_count)

    def sum_recent_weeks(self, level: NowcastLevel) -> pd.DataFrame:
        """Return the count of each whole week within `RECENT_PERIOD_COUNTS`, by its last period, for `level`."""
        period_days = self.events.period_days
        weeks = sum_weeks(self.get_counts(level), period_days, self.events.known_period_count)
        return weeks.iloc[-RECENT_PERIOD_COUNTS[period_days] :].iloc[7 // period_days - 1 :]

    def sum_areas(self, values: FloatArray, level: NowcastLevel) -> FloatArray:
        """Sum the last axis of `values` into the series of `level`. It holds the unlocated cases, then each area."""
        if level is NowcastLevel.TOTAL:
            return np.asarray(values.sum(axis=-1, keepdims=True))
        if level is NowcastLevel.AREA:
            return values[..., 1:]
        sums = values.reshape(-1, values.shape[-1]) @ self._group_membership
        return np.asarray(sums.reshape(*values.shape[:-1], len(self._group_keys)))

    @cached_property
    def _total_counts(self) -> pd.DataFrame:
        return self.events.curve().to_frame(TOTAL_KEY)

    @cached_property
    def _area_counts(self) -> pd.DataFrame:
        return self.events.counts()

    @cached_property
    def _group_keys(self) -> pd.Index:
        return pd.Index(sorted(set(self.groups.dropna()) - {""}), dtype="str")

    @cached_property
    def _group_membership(self) -> sparse.csr_array:
        group_indices = self._group_keys.get_indexer(self.groups.reindex(self._area_counts.columns))
        area_indices = np.flatnonzero(group_indices >= 0)
        shape = (len(group_indices) + 1, len(self._group_keys))
        return sparse.csr_array((np.ones(len(area_indices)), (area_indices + 1, group_indices[area_indices])), shape)


def build_week_table(reported: pd.DataFrame, changes: FloatArray, quantiles: Sequence[float]) -> pd.DataFrame:
    """Return a row for each `area` and `date` of `reported` (weeks by series): `reported`, `expected` and `quantiles`.

    `changes` has shape (weeks, series, 1 + quantiles): the expected change of each count, then its `quantiles`.
    """
    values = (reported.to_numpy()[:, :, None] + np.pad(changes, ((0, 0), (0, 0), (1, 0)))).clip(0)
    columns = ["reported", "expected", *quantiles]
    index = pd.MultiIndex.from_product([reported.columns, reported.index], names=["area", "date"])
    return pd.DataFrame(values.swapaxes(0, 1).reshape(-1, len(columns)), index, columns)


def qualify_keys(table: pd.DataFrame, area_keys: pd.Index | pd.Series) -> pd.Series:
    """Return `table["area"]`, prefixed with its `level` where it clashes with `TOTAL_KEY` or one of `area_keys`."""
    is_ambiguous = (table["level"] != NowcastLevel.TOTAL) & (table["area"] == TOTAL_KEY)
    is_ambiguous |= (table["level"] == NowcastLevel.GROUP) & table["area"].isin(area_keys)
    return table["area"].mask(is_ambiguous, table["level"] + ":" + table["area"])
