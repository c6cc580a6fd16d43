"""The topic analysis as the shared view of a private dataset receives it."""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.rates import RATE_BREAKS, Outcome
from epicarta.models.disclosure import SharedCounts, floor_to_class, get_shared_counts
from epicarta.models.topics.analysis import BaseFit, Fit
from epicarta.models.topics.settings import RESOLUTIONS, Thresholds, get_resolution_index

MIN_COMMUNITY_COUNT = 100  # in the shared counts. With fewer, one suppressed count would often change the class


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """Topics and communities, which depend on no count, with the analyst's incidence over the range in classes.

    An area has a quintile only if one of its counts in the range reaches the limit.
    """

    community_incidence: list[pd.DataFrame]  # by resolution

    def summarize_incidence(self, resolution: float) -> pd.DataFrame:
        """Return `Fit.summarize_incidence` at `resolution`, with each rate at the lower bound of its class."""
        return self.community_incidence[get_resolution_index(resolution)]


def redact_result(result: Fit, dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return `result` under the disclosure rules of `dataset`."""
    shown_counts = _sum_shown_counts(result, get_shared_counts(dataset, result.settings.as_of))
    return SharedFit(
        seed=result.seed,
        start=result.start,
        end=result.end,
        area_names=result.area_names,
        shares=result.shares,
        word_counts=result.word_counts,
        word_probabilities=result.word_probabilities,
        perplexity=result.perplexity,
        communities=result.communities,
        agreement=result.agreement,
        quintiles=result.quintiles[shown_counts.columns].where(shown_counts > 0),
        unit=result.unit,
        community_incidence=[_redact_incidence(result, resolution, shown_counts) for resolution in RESOLUTIONS],
    )


def _sum_shown_counts(result: Fit, shared_counts: SharedCounts) -> pd.DataFrame:
    """Return each area's sum of the shared counts of each outcome in the range. It only decides what is shown."""
    sums = {
        outcome.value: getattr(shared_counts, outcome).periods.areas[pd.Timestamp(result.start) :].clip(lower=0).sum()
        for outcome in Outcome
        if outcome in result.incidence
    }
    return pd.DataFrame(sums).reindex(result.shares.index)


def _redact_incidence(result: Fit, resolution: float, shown_counts: pd.DataFrame) -> pd.DataFrame:
    incidence = result.summarize_incidence(resolution)
    community_counts = shown_counts.groupby(result.communities[get_resolution_index(resolution)]).sum()
    classes = floor_to_class(incidence[shown_counts.columns], RATE_BREAKS).where(
        community_counts >= MIN_COMMUNITY_COUNT
    )
    return classes.assign(is_highest=incidence["is_highest"] & (community_counts["cases"] > 0))
