"""The groups and the whole, as series of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel

MAX_GAP_WEEKS = 4  # an area that has been unknown for longer is left out of the sums


@dataclass(frozen=True, eq=False)
class Totals:
    """The sums of areas: each group, and last the whole."""

    index: pd.MultiIndex  # level, key
    membership: FloatArray  # (areas, totals)

    @classmethod
    def from_groups(cls, groups: pd.Series) -> Self:
        """Return the totals of areas with `groups`, in which "" is no group."""
        keys = sorted(set(groups) - {""})
        labels = [*((NowcastLevel.GROUP.value, key) for key in keys), (NowcastLevel.TOTAL.value, TOTAL_KEY)]
        membership = np.c_[groups.to_numpy(object)[:, None] == np.array(keys, object), np.ones(len(groups))]
        return cls(pd.MultiIndex.from_tuples(labels, names=["level", "key"]), membership.astype(float))

    def sum_areas(self, values: FloatArray) -> FloatArray:
        """Return the sums (..., totals) of the known `values` (..., areas). A sum without a known value is NaN."""
        has_value = ~np.isnan(values) @ self.membership > 0
        return np.where(has_value, np.nan_to_num(values) @ self.membership, np.nan)

    def sum_history(self, weekly_counts: FloatArray) -> FloatArray:
        """Return the sums (weeks, totals) of `weekly_counts` (weeks, areas), newest first.

        An unknown count is imputed from the area's adjacent weeks, so that it does not read as a fall.
        """
        is_gap = np.isnan(weekly_counts).any(axis=0)
        filled_counts = weekly_counts.copy()
        filled_counts[:, is_gap] = pd.DataFrame(weekly_counts[:, is_gap]).bfill(limit=MAX_GAP_WEEKS).ffill()
        is_known = ~np.isnan(self.sum_areas(weekly_counts))
        return np.where(is_known, self.sum_areas(filled_counts), np.nan)

    def sum_week(self, counts: FloatArray, estimates: FloatArray) -> FloatArray:
        """Return the sums (totals,) of `counts` (areas,), with `estimates` (areas,) for the unknown ones."""
        return np.asarray(self.sum_history(np.array([counts, estimates]))[0])

    def build_area_table(self, population: pd.Series) -> pd.DataFrame:
        """Return the totals as areas without positions or groups, given their members' `population`."""
        return pd.DataFrame({"population": self.sum_areas(population.to_numpy()), "lat": np.nan, "group": ""})
