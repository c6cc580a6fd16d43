"""The shared view of a dominance fit: statuses, links and the ranks of the dominant areas."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.disclosure import get_shared_counts
from epicarta.models.dominance.results import DOMINANT_STATUSES, Fit, Status, classify
from epicarta.models.dominance.settings import Thresholds

LOCKED_THRESHOLDS = ("cut", "stability")  # a binary search on one would recover a norm or a stability from a status
SHARED_LINK_COLUMNS = ["source", "target"]
REDACTED_REASON = "too little data"  # the exact reason for an exclusion can reveal a count


@dataclass(frozen=True, eq=False)
class SharedFit:
    """What a viewer may see of a `Fit`, classified at fixed thresholds."""

    start: date
    end: date
    lag_days: int
    areas: pd.DataFrame  # name, status, rank (of the dominant areas only), moves, moved_by, reason
    link_table: pd.DataFrame  # SHARED_LINK_COLUMNS, in the order of the keys
    has_norm_above_null: bool


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return the shared view of `result` at `thresholds`.

    An area is excluded if none of its shared counts of `dataset` in the window reaches the limit. The order of the
    followers and of the links would change with a hidden count, so neither is kept.
    """
    shared_cases = get_shared_counts(dataset, result.as_of).cases
    window = slice(pd.Timestamp(result.start), pd.Timestamp(result.end))
    shared_counts = pd.concat([shared_cases.periods.areas[window], shared_cases.blocks.areas[window]])
    table = classify(result, thresholds)
    is_shown = (shared_counts[table.index] > 0).any() & (table["reason"] == "")
    statuses = table["status"].where(is_shown, Status.EXCLUDED)
    links = result.link_table[SHARED_LINK_COLUMNS]
    links = links[links.isin(table.index[is_shown]).all(axis="columns")]
    areas = table[["name"]].assign(
        status=statuses,
        rank=table["rank"].where(statuses.isin(DOMINANT_STATUSES)),
        moves=links["source"].value_counts().reindex(table.index, fill_value=0).where(is_shown),
        moved_by=links["target"].value_counts().reindex(table.index, fill_value=0).where(is_shown),
        reason=is_shown.map({True: "", False: REDACTED_REASON}),
    )
    return SharedFit(
        start=result.start,
        end=result.end,
        lag_days=result.lag_days,
        areas=areas,
        link_table=links.sort_values(SHARED_LINK_COLUMNS, ignore_index=True),
        has_norm_above_null=result.has_norm_above_null,
    )
