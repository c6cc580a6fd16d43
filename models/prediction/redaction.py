"""The spatial prediction as the shared view of a private dataset receives it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import ShareableError
from epicarta.data.period import Period
from epicarta.data.weeks import DAYS_PER_WEEK
from epicarta.models.common.rates import RATE_BREAKS, RATE_DENOMINATOR, compute_count_factors
from epicarta.models.disclosure import Disclosure, floor_to_class, get_shared_counts
from epicarta.models.prediction.analysis import MIN_INFORMATIVE_R2, BaseFit, Fit
from epicarta.models.prediction.scores import ALL_AREAS
from epicarta.models.prediction.settings import Phase, Thresholds
from epicarta.models.prediction.split import Role

SCORE_BREAKS = {"rate_mae": RATE_BREAKS, "rate_r2": (0, MIN_INFORMATIVE_R2, 0.5, 0.8), "coverage": (0, 0.7, 0.8, 0.95)}
GAIN_BREAKS = (-1, -0.05, 0.05)  # worse than the simple rule, about as good, and better
FEATURE_BREAKS = (0, 0.1, 0.25, 0.5, 0.75)
SHARED_FEATURE_COLUMNS = ["weight", "selected", "positive", "negative"]


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """The analyst's estimates in whole weeks. Each rate is that of a rounded count, or `SUPPRESSED`.

    `scores`, `gain` and `features` hold the lower bounds of their classes.
    """

    disclosure: Disclosure
    limit_rates: pd.Series  # by area: the rate of the smallest count that is not suppressed
    highest_areas: list[pd.Index]  # for each period

    def list_highest_areas(self, period_index: int) -> pd.Index:
        """Return those of `Fit.list_highest_areas` at `period_index` whose estimate reaches the limit."""
        return self.highest_areas[period_index]


def redact_result(result: Fit, dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return `result` under the disclosure rules of `dataset`. Raise `ShareableError` if it has no whole week.

    The initial phase has no observed rates, since its weeks are not calendar weeks. It omits the areas that never
    reach the limit, since their first case would show.
    """
    disclosure = Disclosure.from_dataset(dataset)
    shared_counts = getattr(get_shared_counts(dataset, result.settings.as_of), result.settings.outcome).periods.areas
    periods = result.observed.index
    roles = result.areas["role"]
    if result.settings.phase is Phase.INITIAL:
        is_shared_period = (periods % DAYS_PER_WEEK == 0) | (result.data_period is not Period.DAY)
        roles = roles.where((shared_counts > 0).any() | (roles == Role.UNREPORTED), Role.EXCLUDED)
    else:
        is_shared_period = periods.isin(shared_counts.index)
    if not is_shared_period.any():
        raise ShareableError("The shared view shows whole calendar weeks, and the range has none.")
    population = result.areas["population"].fillna(RATE_DENOMINATOR)  # without one, a rate is a count
    count_factors = compute_count_factors(population, result.data_period)

    def round_rates(rates: pd.DataFrame, rounding: np.ufunc) -> pd.DataFrame:
        counts = rates.loc[is_shared_period, roles != Role.EXCLUDED].reindex(columns=roles.index) * count_factors
        return disclosure.round_estimates(counts, rounding) / count_factors

    predicted = round_rates(result.predicted, np.rint)
    is_missing = result.is_missing[is_shared_period]
    if result.settings.phase is Phase.INITIAL:  # a gap's position would date the area's first case
        is_missing = is_missing & (roles == Role.UNREPORTED)
        observed = predicted * np.nan
    else:
        observed = shared_counts.reindex_like(predicted).mask(is_missing) / count_factors
    highest_areas = map(result.list_highest_areas, np.flatnonzero(is_shared_period).tolist())
    scores = result.scores.loc[[ALL_AREAS]]
    features = floor_to_class(result.features.filter(SHARED_FEATURE_COLUMNS).sort_index(), FEATURE_BREAKS)
    return SharedFit(
        settings=result.settings,
        data_period=result.data_period,
        unit=result.unit,
        areas=result.areas[["name"]].assign(role=roles),
        observed=observed,
        is_missing=is_missing,
        predicted=predicted,
        lower=round_rates(result.lower, np.floor),
        upper=round_rates(result.upper, np.ceil),
        scores=pd.DataFrame({name: floor_to_class(scores[name], breaks) for name, breaks in SCORE_BREAKS.items()}),
        gain=float(floor_to_class(result.gain, GAIN_BREAKS)),
        features=features.sort_values(features.columns[0], ascending=False, kind="stable"),
        correlations=result.correlations,
        has_suppressed_counts=result.has_suppressed_counts,
        disclosure=disclosure,
        limit_rates=pd.Series(disclosure.min_count / count_factors, roles.index),
        highest_areas=[areas[predicted.iloc[index][areas] > 0] for index, areas in enumerate(highest_areas)],
    )
