"""From medians to quantiles. The series are the areas, then the groups, and last the whole."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import Rates
from epicarta.models.forecast.quantiles import ResidualModel, build_scale_predictors, compute_nowcast_scales
from epicarta.models.forecast.settings import HORIZONS
from epicarta.models.forecast.small_counts import SmallCountModel, build_count_predictors, find_small_series

ALL_SERIES = slice(None)


class PointForecast(NamedTuple):
    """The forecast from one origin before it has a spread."""

    origin: int
    medians: FloatArray  # (horizons, series)
    count_predictors: FloatArray  # (horizons, series, predictors)
    scale_predictors: list[FloatArray]  # (series, predictors) for each horizon
    nowcast_scales: FloatArray  # (horizons, series)

    def get_residual_inputs(self, index: int, series: slice = ALL_SERIES) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the leading arguments of the methods of `ResidualModel`, for `series` at the horizon `index`."""
        return self.medians[index, series], self.scale_predictors[index][series], self.nowcast_scales[index, series]


class DistributionModel:
    """The residual and small-count models of each horizon, and the forecasts whose target week is not complete."""

    def __init__(self, latest: Rates, *, is_skewed: bool) -> None:
        """Start untrained models across the gap at the end of `latest`. If `is_skewed`, upper tails are longer."""
        self._week_length = latest.periods_per_week
        self._areas = slice(len(latest.population))
        self._residual_models = [ResidualModel(latest.get_lead_weeks(horizon), is_skewed) for horizon in HORIZONS]
        self._count_models = [SmallCountModel() for _ in HORIZONS]
        self._pending_forecasts: list[deque[PointForecast]] = [deque() for _ in HORIZONS]

    def update_models(self, complete_period_count: int, get_week_counts: Callable[[int], FloatArray]) -> None:
        """Train on the forecasts whose target lies in the first `complete_period_count` periods.

        `get_week_counts` returns the counts of the week that ends with a period index.
        """
        for index, pending in enumerate(self._pending_forecasts):
            lead_periods = HORIZONS[index] * self._week_length
            while pending and pending[0].origin + lead_periods < complete_period_count:
                past = pending.popleft()
                actual_counts = get_week_counts(past.origin + lead_periods)
                # The totals do not train the spread: their size and smoothness would narrow the areas' intervals.
                area_inputs = past.get_residual_inputs(index, self._areas)
                self._residual_models[index].add_week(*area_inputs, actual_counts[self._areas])
                self._count_models[index].add_week(past.count_predictors[index], actual_counts)

    def add_forecast(
        self, origin: int, medians: FloatArray, weekly_counts: FloatArray, nowcast_sds: FloatArray
    ) -> PointForecast:
        """Queue and return the forecast with `medians` (horizons, series) from `origin`.

        `weekly_counts` (weeks, series) are newest first, and the newest have errors of `nowcast_sds`.
        """
        forecast = PointForecast(
            origin=origin,
            medians=medians,
            count_predictors=build_count_predictors(medians, weekly_counts),
            scale_predictors=build_scale_predictors(medians, weekly_counts),
            nowcast_scales=compute_nowcast_scales(medians, weekly_counts[0], nowcast_sds),
        )
        for pending in self._pending_forecasts:
            pending.append(forecast)
        return forecast

    def predict_quantiles(self, forecast: PointForecast, baseline: FloatArray, levels: FloatArray) -> FloatArray:
        """Return the counts (horizons, series, `levels`) of `forecast`. With too few residuals, `baseline` is used."""
        quantiles = baseline.round()
        for index, count_model in enumerate(self._count_models):
            model_quantiles = self._residual_models[index].predict_quantiles(
                *forecast.get_residual_inputs(index), levels
            )
            if model_quantiles is not None:
                quantiles[index] = model_quantiles
            predictors = forecast.count_predictors[index]
            is_small = find_small_series(predictors)
            quantiles[index, is_small] = count_model.predict_quantiles(predictors[is_small], levels)
        return np.asarray(quantiles)
