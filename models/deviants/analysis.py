"""The entry points: `fit` applies the settings, `rerank` another study window, and `classify` the thresholds."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.weeks import fill_weekday_gaps
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.deviants.comparison import ModelComparison, compare_models
from epicarta.models.deviants.peers import MIN_DEFAULT_GROUP_SIZE, PeerGroups, PeerModel, find_peer_groups
from epicarta.models.deviants.ranking import BaseRanking, Ranking, compute_group_ranks, rank_areas
from epicarta.models.deviants.settings import Settings, Study, Thresholds
from epicarta.models.deviants.window import Window
from epicarta.models.registry import check_requirements

LEADING_COLUMNS = ["peer_group", "inhibition", "residual", "stability", "status", "name", "rank", "score"]


class Status(StrEnum):
    """The classification of an area, in the order in which lists are sorted."""

    DEVIANT = "deviant"
    CANDIDATE = "candidate"
    TYPICAL = "typical"
    EXCLUDED = "excluded"


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common."""

    names: pd.Series  # by area key
    peers: PeerGroups
    ranking: BaseRanking


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The peer groups, and the ranking within them for one study window."""

    peers: PeerModel
    ranking: Ranking
    settings: Settings
    comparison: ModelComparison | None  # None after `rerank`, which fits no forests


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the peer groups of `dataset`, each area's ranking in its group, and a comparison with random forests.

    Report each step to `progress`. Raise `InputError` if `settings` leave too few areas or periods to compare.
    """
    settings = settings or Settings()
    check_requirements(dataset, "deviants")
    progress(0.05, "Finding peer groups")
    area_keys = get_complete_counts(dataset, settings.as_of).columns
    peers = find_peer_groups(dataset.covariates.loc[area_keys], settings)
    progress(0.2, "Ranking the areas")
    ranking = _rank_dataset(dataset, peers, settings)
    comparison = compare_models(ranking, settings, progress)
    return Fit(
        names=dataset.area_names[area_keys], peers=peers, ranking=ranking, settings=settings, comparison=comparison
    )


@lru_cache(maxsize=16)
def rerank(result: Fit, dataset: Dataset, study: Study) -> Fit:
    """Return `result`, a fit of `dataset`, with the same peer groups ranked for `study` and without forests.

    Raise `InputError` if the window of `study` is invalid or has too few areas to compare.
    """
    settings = result.settings.model_copy(update=study.model_dump())
    if settings == result.settings:
        return result
    return replace(result, settings=settings, ranking=_rank_dataset(dataset, result.peers, settings), comparison=None)


def classify(result: BaseFit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return one row for each area of `result`, with its `status` at `thresholds`.

    `rank` is within the peer group, among the areas that can be candidates. A `SharedFit` ignores `thresholds`: its
    table was classified when it was redacted.
    """
    if not isinstance(result, Fit):
        return result.ranking.areas
    thresholds = thresholds or Thresholds()
    ranking = result.ranking
    areas = ranking.areas
    ranks = compute_group_ranks(ranking, areas["residual"], areas["peer_group"])
    is_significant = areas["improved"] & (areas["score"] < ranking.chance_level)
    is_deviant = is_significant & (areas["stability"] >= thresholds.stability)
    is_candidate = ranks <= thresholds.per_group
    is_compared = areas["reason"] == ""
    status_codes = np.select([is_deviant, is_candidate, is_compared], [0, 1, 2], default=3)
    statuses = pd.Categorical.from_codes(status_codes, [status.value for status in Status])
    table = areas.assign(status=statuses, name=result.names, rank=ranks.astype("Int64"))
    return table[[*LEADING_COLUMNS, *table.columns.drop(LEADING_COLUMNS)]]


@lru_cache(maxsize=2)
def get_complete_counts(dataset: Dataset, as_of: date | None) -> pd.DataFrame:
    """Return the cases of `dataset` in the periods that were complete on `as_of`, as periods by areas."""
    selection = dataset.select(as_of)
    counts = fill_weekday_gaps(selection.cases.counts(), selection.cases.period_days)
    counts = counts.iloc[: selection.complete_period_count]
    counts = counts.loc[: counts.last_valid_index()]  # a template can end with blank periods
    return pd.DataFrame(np.ascontiguousarray(counts), counts.index, counts.columns, copy=False)


def _rank_dataset(dataset: Dataset, peers: PeerModel, settings: Settings) -> Ranking:
    counts = get_complete_counts(dataset, settings.as_of)
    target_area_count = MIN_DEFAULT_GROUP_SIZE * len(peers.descriptions)
    window = Window.from_study(counts, dataset.cases.period_days, settings, target_area_count)
    return rank_areas(window, peers, settings)
