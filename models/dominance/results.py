"""The result of a dominance fit, and its classification by thresholds."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.dominance.network import find_gap_threshold
from epicarta.models.dominance.settings import Thresholds


class Status(StrEnum):
    """The class of an area. Drivers and candidates are the dominant areas."""

    DRIVER = "driver"
    CANDIDATE = "candidate"
    FOLLOWER = "follower"
    EXCLUDED = "excluded"


DOMINANT_STATUSES = [Status.DRIVER, Status.CANDIDATE]
STATUS_CODES = {status: code for code, status in enumerate(Status)}  # in the categorical column `status`


@dataclass(frozen=True, eq=False)
class Fit:
    """The network of the window from `start` to `end`. Every array lists the areas in the order of `norms`."""

    as_of: date
    start: date
    end: date
    lag_days: int
    areas: pd.DataFrame  # all areas: name, cases, cases_per_100k, and the reason for exclusion or ""
    norms: pd.Series  # of the included areas
    coefficients: csr_array  # (targets, sources)
    null_level: float  # the largest norm in the circularly shifted copies
    bootstrap_norms: FloatArray  # (resamples, areas)
    window_norms: pd.DataFrame  # areas by the last date of each rolling window
    window_days: int  # the length of a rolling window
    seed: int

    @cached_property
    def default_cut(self) -> float:
        """The threshold at the largest gap in the norms, but at least `null_level`, to five significant digits."""
        gap_threshold = find_gap_threshold(self.norms.to_numpy(), self.null_level)
        return float(f"{max(gap_threshold, self.null_level):.5g}")

    @cached_property
    def published_cut(self) -> float:
        """The threshold of the paper's rule, which has no null level."""
        return find_gap_threshold(self.norms.to_numpy())

    @property
    def published_driver_count(self) -> int:
        """The number of areas above `published_cut`."""
        return int((self.norms > self.published_cut).sum())

    @property
    def has_norm_above_null(self) -> bool:
        """Whether any norm exceeds `null_level`."""
        return bool((self.norms > self.null_level).any())

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The columns of `classify` that no threshold changes. `growth_ratio` is a norm over the next smaller one."""
        area_count = len(self.norms)
        descending = self.norms.sort_values(ascending=False, kind="stable")
        targets, sources = self.coefficients.nonzero()
        table = self.norms.to_frame("norm")
        table["rank"] = pd.Series(range(1, area_count + 1), descending.index, dtype="Int64")
        table["moves"] = np.bincount(sources, minlength=area_count)
        table["moved_by"] = np.bincount(targets, minlength=area_count)
        table["growth_ratio"] = descending / descending.shift(-1).replace(0, np.nan)
        return table.reindex(self.areas.index).join(self.areas)

    @cached_property
    def link_table(self) -> pd.DataFrame:
        """The `source`, `target` and standardized `coefficient` of each link, by descending magnitude."""
        links = self.coefficients.tocoo()
        keys = self.norms.index
        table = pd.DataFrame({"source": keys[links.col], "target": keys[links.row], "coefficient": links.data})
        return table.sort_values("coefficient", key=np.abs, ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def block_order(self) -> IntArray:
        """The indices into `norms` of the linked areas, in an order that shows the blocks of `coefficients`.

        Each area follows its parent: the source of its strongest link from an area with a larger norm.
        """
        norms = self.norms.to_numpy()
        links = self.coefficients.tocoo()
        parent_links = np.flatnonzero(norms[links.col] > norms[links.row])
        parent_links = parent_links[np.argsort(np.abs(links.data[parent_links]), kind="stable")]
        parents = np.arange(len(norms))
        parents[links.row[parent_links]] = links.col[parent_links]  # the strongest link is assigned last
        roots = parents
        while (roots != roots[roots]).any():
            roots = roots[roots]
        order = np.lexsort((-norms, parents, -norms[parents], roots, -norms[roots]))
        return order[np.isin(order, np.r_[links.row, links.col])]

    def resolve_cut(self, thresholds: Thresholds) -> float:
        """Return the cut of `thresholds`, or `default_cut` if it has none."""
        return self.default_cut if thresholds.cut is None else thresholds.cut


def classify(result: Fit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return the `ranking` of `result`, with the `status` and `stability` of each area at `thresholds`.

    Stability is the fraction of bootstrap resamples in which the area's norm is positive and no follower's is larger.
    """
    thresholds = thresholds or Thresholds()
    is_dominant = result.norms.to_numpy() > max(result.resolve_cut(thresholds), result.null_level)
    bootstrap_norms = result.bootstrap_norms
    max_follower_norms = (bootstrap_norms * ~is_dominant).max(axis=1, keepdims=True)
    included_stability = ((bootstrap_norms >= max_follower_norms) & (bootstrap_norms > 0)).mean(axis=0)
    is_driver = is_dominant & (included_stability >= thresholds.stability)

    is_included = result.areas["reason"].to_numpy() == ""
    status_codes = np.full(len(is_included), STATUS_CODES[Status.EXCLUDED])
    status_codes[is_included] = np.select(
        [is_driver, is_dominant],
        [STATUS_CODES[Status.DRIVER], STATUS_CODES[Status.CANDIDATE]],
        STATUS_CODES[Status.FOLLOWER],
    )
    stability = np.full(len(is_included), np.nan)
    stability[is_included] = included_stability
    table = result.ranking.copy(deep=False)
    table.insert(2, "status", pd.Categorical.from_codes(status_codes, [status.value for status in Status]))
    table.insert(3, "stability", stability)
    return table


def dominant(table: pd.DataFrame) -> pd.DataFrame:
    """Return the drivers and then the candidates in `table`, a result of `classify`, each in rank order."""
    statuses = table["status"].array
    row_indices = np.flatnonzero(statuses.isin(DOMINANT_STATUSES))
    ranks = table["rank"].array[row_indices].to_numpy(int)
    return table.take(row_indices[np.lexsort((ranks, statuses.codes[row_indices]))])
