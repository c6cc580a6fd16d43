"""The head of the hot spots' priority list, with each entry's change since the period before."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models import hotspots
from epicarta.models.common.shapes import build_cluster_polygons
from epicarta.models.disclosure import Disclosure
from epicarta.models.nowcast import Trend, round_estimate

COLUMNS = ["name", "change", "status", "areas", "observed", "expected", "reason", "act_rank"]


class Change(StrEnum):
    """An entry's change since the period before. docs/signals.md has the rules."""

    NEW = "new"
    GROWING = "growing"
    CONTINUING = "continuing"
    OVER = "over"


def shortlist(
    dataset: Dataset,
    result: hotspots.Fit,
    names: pd.Series,
    thresholds: hotspots.Thresholds | None = None,
    *,
    shared: bool = False,
    max_count: int = 8,
) -> pd.DataFrame:
    """Return `COLUMNS` for the first `max_count` drawable entries of `hotspots.list_priorities` under `thresholds`.

    `result` and `names` are the `latest` and `names` of a replay of `dataset`. `observed` is the estimated count of
    the last period, and `expected` the mean of up to three periods before it. If `shared` and `dataset` is private,
    the entries are those of the shared view, which has no `expected`.
    """
    thresholds = thresholds or hotspots.Thresholds()
    is_redacted = shared and not dataset.spec.public
    visible_result = hotspots.redact_result(result, dataset, thresholds) if is_redacted else result
    priorities = hotspots.list_priorities(visible_result, thresholds, names=names)
    table = hotspots.classify(result, thresholds).loc[priorities.index]
    is_drawable = result.is_area_level | Disclosure.from_dataset(dataset).is_drawable(table["cases"].to_numpy())
    table = table[is_drawable].head(max_count)
    priorities = priorities.loc[table.index]
    return priorities.assign(
        change=_classify_changes(result, thresholds, table),
        areas=_find_cluster_areas(dataset, visible_result, table.index),
        observed=_round_estimates(priorities),
        expected=np.nan if is_redacted else table["baseline_cases"],
    )[COLUMNS]


def _round_estimates(priorities: pd.DataFrame) -> pd.Series:
    """Return the estimated recent cases of `priorities` as their reasons state them."""
    counts = priorities[["estimated_recent_cases", "recent_cases"]].dropna()
    return counts["estimated_recent_cases"].combine(counts["recent_cases"], round_estimate).reindex(priorities.index)


def _classify_changes(result: hotspots.Fit, thresholds: hotspots.Thresholds, table: pd.DataFrame) -> np.ndarray:
    """Return the `Change` of each row of `table`, which is from `hotspots.classify(result, thresholds)`."""
    previous_date = result.period.analysis_period.shift(result.weeks[-1], -1).date()
    previous_week = max((week for week in result.weeks if week <= previous_date), default=None)
    is_alert = table["status"].isin(hotspots.ALERT_STATUSES)
    was_alert = pd.Series(False, table.index)
    if previous_week:
        previous_statuses = hotspots.classify(result, thresholds, previous_week)["status"][table.index]
        was_alert = previous_statuses.isin(hotspots.ALERT_STATUSES)
    conditions = {
        Change.OVER: table["status"] == hotspots.Status.SPENT,
        Change.NEW: is_alert & ~was_alert,
        Change.GROWING: table["trend"] == Trend.RISING,
    }
    return np.select(list(conditions.values()), list(conditions), Change.CONTINUING)


def _find_cluster_areas(dataset: Dataset, result: hotspots.BaseFit, index: pd.Index) -> list[list[str]]:
    """Return, for each cluster in `index`, the key of its area and then those of others that intersect its ellipse."""
    clusters = result.clusters.loc[index]
    masks: list[Sequence[bool]] = [[]] * len(clusters)
    if not result.is_area_level:
        masks = [dataset.areas.intersects(polygon) for polygon in build_cluster_polygons(clusters)]
    return [
        pd.Index([area, *dataset.areas.index[mask]]).dropna().unique().tolist()
        for area, mask in zip(clusters["area"], masks, strict=True)
    ]
