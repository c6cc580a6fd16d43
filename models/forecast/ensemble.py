"""A weighted mean of several models' medians. The models and their weights are updated only with complete weeks."""

from collections import deque
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import Rates
from epicarta.models.forecast import gaussian_process
from epicarta.models.forecast.growth import GrowthRegression, PredictorBuilder
from epicarta.models.forecast.root_scale import RootScale, compute_roots, invert_roots
from epicarta.models.forecast.seasonal import SeasonalInputs, SeasonalModel
from epicarta.models.forecast.settings import HORIZONS

LOSS_FORGETTING_FACTOR = 0.99  # with a short memory, the weight moves to the growth model just before a peak
LOSS_EXPONENT = 3
SHARE_PRIOR_CASES = 1  # for an average area
MATURE_YEARS = 1.75  # the prior weights move from INITIAL_PRIORS to their final values between 1 year and this history
INITIAL_PRIORS = np.array([1, 1, 0, 0, 0])
AREA_PRIORS = np.array([1, 1, 1, 0.4, 0.7])
TOTAL_PRIORS = np.array([0.7, 1, 1, 0.7, 0])  # a few series teach the growth model little, and have little noise
MAX_GROWTH_EXCESS = 1.5  # with a known season, the growth model's limit as a multiple of the highest other member


class Member(StrEnum):
    """The models, in the order of the member axis of every array."""

    GROWTH = "growth regression"
    PROCESS = "Gaussian process"
    LINEAR_SEASON = "season and level, linear"
    KERNEL_SEASON = "season and level, kernel"
    SHARE = "share of the whole"


class _MemberForecast(NamedTuple):
    """The inputs and results of one origin, which update the models once a target week is complete."""

    origin: int
    last_counts: FloatArray  # (areas,)
    growth_predictors: FloatArray  # (areas, predictors)
    medians: FloatArray  # (members, horizons, areas)


class Ensemble:
    """The members, and their accumulated absolute errors on the square-root scale at each horizon."""

    def __init__(self, latest: Rates, areas: pd.DataFrame, priors: FloatArray) -> None:
        """Start untrained models for `areas`, which have a population, across the gap at the end of `latest`.

        `priors` (members,) are the prior weights with a long history.
        """
        self._priors = priors
        period = latest.events.period.analysis_period
        self._week_length = latest.periods_per_week
        self._dates = latest.events.dates
        self._year_length = period.periods_per_year
        self._leads = tuple(latest.get_lead_weeks(horizon) for horizon in HORIZONS)
        self._scale = RootScale.from_population(areas["population"].to_numpy())
        self._predictor_builder = PredictorBuilder(areas)
        self._regressions = [GrowthRegression(lead) for lead in self._leads]
        self._seasonal_model = SeasonalModel(self._scale, period.periods_per_year)
        self._losses = np.zeros((len(Member), len(HORIZONS)))
        self._pending_forecasts: list[deque[_MemberForecast]] = [deque() for _ in HORIZONS]
        self._pending_inputs: deque[tuple[int, SeasonalInputs]] = deque()
        self.weights = np.zeros_like(self._losses)  # (members, horizons): those of the last forecast

    def update_models(self, complete_period_count: int, get_week_counts: Callable[[int], FloatArray]) -> None:
        """Train on the earlier origins whose target lies in the first `complete_period_count` periods.

        `get_week_counts` returns the counts of the week that ends with a period index.
        """
        lead_periods = [horizon * self._week_length for horizon in HORIZONS]
        while self._pending_inputs and self._pending_inputs[0][0] + lead_periods[-1] < complete_period_count:
            origin, inputs = self._pending_inputs.popleft()
            actual_counts = np.array([get_week_counts(origin + lead) for lead in lead_periods])
            self._seasonal_model.add_week(origin // self._week_length, inputs, actual_counts)
        for index, pending in enumerate(self._pending_forecasts):
            while pending and pending[0].origin + lead_periods[index] < complete_period_count:
                past = pending.popleft()
                actual_counts = get_week_counts(past.origin + lead_periods[index])
                self._regressions[index].add_week(past.growth_predictors, past.last_counts, actual_counts)
                errors = np.abs(compute_roots(past.medians[:, index]) ** 2 - compute_roots(actual_counts) ** 2)
                self._losses[:, index] = LOSS_FORGETTING_FACTOR * self._losses[:, index] + np.nansum(errors, axis=1)

    def observe_week(self, origin: int, weekly_counts: FloatArray) -> SeasonalInputs:
        """Queue and return the seasonal inputs of `origin`, from `weekly_counts` (weeks, areas), newest first."""
        inputs = self._seasonal_model.build_inputs(origin // self._week_length, self._dates[origin], weekly_counts)
        self._pending_inputs.append((origin, inputs))
        return inputs

    def predict_medians(self, origin: int, weekly_counts: FloatArray, whole_medians: FloatArray) -> FloatArray:
        """Observe `weekly_counts` at `origin`, and return the median counts (horizons, areas).

        `whole_medians` (horizons,) are the forecast of the sum of the areas, or NaN if there is none.
        """
        last_counts = weekly_counts[0]
        inputs = self.observe_week(origin, weekly_counts)
        usual_growth = np.tile(inputs.usual_growth, (len(last_counts), 1))
        predictors = np.hstack([self._predictor_builder.build_predictors(weekly_counts), usual_growth])
        medians = np.array(
            [
                [regression.predict_median(predictors, last_counts) for regression in self._regressions],
                gaussian_process.predict_medians(weekly_counts, self._scale, self._leads, self._year_length),
                *self._seasonal_model.predict_medians(inputs),
                np.outer(whole_medians, self._estimate_shares(weekly_counts)),
            ]
        )
        is_trained = ~np.isnan(medians).all(axis=(1, 2))
        maturity = np.clip((len(weekly_counts) / self._year_length - 1) / (MATURE_YEARS - 1), 0, 1)
        growth_limits = MAX_GROWTH_EXCESS * np.fmax.reduce(medians[1:])
        medians[0] -= maturity * (medians[0] - growth_limits).clip(0)
        priors = (INITIAL_PRIORS + maturity * (self._priors - INITIAL_PRIORS)) * is_trained
        weights = priors[:, None] / (self._losses + 1) ** LOSS_EXPONENT
        self.weights = weights / weights.sum(axis=0)
        combined = invert_roots((self.weights[..., None] * compute_roots(np.nan_to_num(medians))).sum(axis=0))
        combined[:, np.isnan(last_counts)] = np.nan
        medians[~is_trained] = combined  # so that a member starts with a neutral record
        for pending in self._pending_forecasts:
            pending.append(_MemberForecast(origin, last_counts, predictors, medians))
        return combined

    def _estimate_shares(self, weekly_counts: FloatArray) -> FloatArray:
        """Return each area's share of the next weeks: its last count, shrunk to its share of `weekly_counts`."""
        usual_counts = np.nansum(weekly_counts, axis=0) + self._scale.sizes / self._scale.sizes.mean()
        last_counts = weekly_counts[0] + SHARE_PRIOR_CASES * usual_counts / usual_counts.mean()
        return np.asarray(last_counts / (np.nansum(last_counts) or 1))
