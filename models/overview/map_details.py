"""The coarser levels and longer periods that a shared map can show where most areas are under the limit."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.disclosure import SUPPRESSED, mask_suppressed

MIN_SHOWN_CASE_SHARE = 0.8  # a map that certainly shows this share of the cases needs no coarser or older counts


class MapDetail(StrEnum):
    """The level and period of the counts on a shared map, in order of preference. A group's week is the more recent."""

    AREAS = "areas"
    GROUPS = "groups"
    AREA_BLOCKS = "area-blocks"
    GROUP_BLOCKS = "group-blocks"

    @property
    def has_groups(self) -> bool:
        """Whether each area shows the count of its group."""
        return self in (MapDetail.GROUPS, MapDetail.GROUP_BLOCKS)

    @property
    def has_blocks(self) -> bool:
        """Whether the counts are of a fixed block of periods."""
        return self in (MapDetail.AREA_BLOCKS, MapDetail.GROUP_BLOCKS)


def select_default_detail(detail_counts: Mapping[MapDetail, pd.DataFrame], min_count: int) -> MapDetail:
    """Return the first of `detail_counts` whose last row shows half of its known counts, or most of its cases.

    A suppressed count is under `min_count`. If none qualifies, return the last one with the smallest suppressed share.
    """
    suppressed_shares = {}
    for detail, counts in detail_counts.items():
        latest_counts = counts.iloc[-1].dropna()
        is_suppressed = latest_counts == SUPPRESSED
        suppressed_shares[detail] = is_suppressed.sum() / max(len(latest_counts), 1)
        shown_cases = latest_counts[~is_suppressed].sum()
        max_cases = shown_cases + (min_count - 1) * is_suppressed.sum()
        if suppressed_shares[detail] <= 0.5 or shown_cases >= MIN_SHOWN_CASE_SHARE * max_cases:
            return detail
    return min(reversed(suppressed_shares), key=suppressed_shares.__getitem__)


def expand_counts(counts: pd.DataFrame, detail: MapDetail, areas: pd.DataFrame) -> pd.DataFrame:
    """Return `counts`, the shared table of `detail`, with a column for each of `areas`."""
    return counts.reindex(columns=areas["group"]).set_axis(areas.index, axis="columns") if detail.has_groups else counts


def compute_detail_rates(area_counts: pd.DataFrame, detail: MapDetail, areas: pd.DataFrame) -> pd.DataFrame:
    """Return `area_counts`, from `expand_counts` of `detail` and `areas`, per 100,000. A suppressed count is NaN."""
    population = areas["population"]
    if detail.has_groups:
        population = population.groupby(areas["group"]).transform("sum").replace(0, np.nan)
    return mask_suppressed(area_counts) / population * RATE_DENOMINATOR
