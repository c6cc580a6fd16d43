"""Rolling-origin forecasting: from each week, with models that were updated only with the data reported by then."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.forecast.distribution import DistributionModel
from epicarta.models.forecast.ensemble import AREA_PRIORS, TOTAL_PRIORS, Ensemble
from epicarta.models.forecast.quantiles import QUANTILE_LEVELS, SCORED_LEVELS, compute_baseline_quantiles
from epicarta.models.forecast.settings import HORIZONS
from epicarta.models.forecast.totals import Totals
from epicarta.models.forecast.vintages import Vintage, Vintages
from epicarta.models.prediction.settings import Model

MIN_WEEKS = 6
MAX_ORIGINS = 156
MAX_SEASONAL_ORIGINS = 416  # the origins before the last `MAX_ORIGINS` train only the seasonal model
HISTORY_WEEKS = 164
SEASONAL_HISTORY_WEEKS = 52
BASELINE_WEEKS = 104
PAPER_PROGRESS_SHARE = 0.5


class Forecast(NamedTuple):
    """The forecast from one origin. Its series are the areas, followed by their `Totals`."""

    origin: int  # the period index of the as-of date
    last_counts: FloatArray  # (series,)
    quantiles: FloatArray  # (horizons, series, levels)
    baseline: FloatArray  # (horizons, series, levels)
    weights: FloatArray  # (members, horizons); 0 for the paper's model


class _SeriesCounts:
    """The weekly counts of one vintage. Each `compute` method takes the period index that ends a week."""

    def __init__(self, vintage: Vintage, totals: Totals) -> None:
        """Read the last `HISTORY_WEEKS` of `vintage`, newest first, for the areas and their `totals`."""
        self._totals = totals
        self.area_history = vintage.rates.compute_weekly_counts(vintage.origin, HISTORY_WEEKS)
        self.total_history = totals.sum_history(self.area_history)
        self.compute_area_week = cache(vintage.compute_week_counts)
        self.compute_total_week = cache(self._sum_week)

    def compute_series_week(self, end_index: int) -> FloatArray:
        """Return the counts of the areas, followed by those of the totals."""
        return np.concatenate([self.compute_area_week(end_index), self.compute_total_week(end_index)])

    def _sum_week(self, end_index: int) -> FloatArray:
        return self._totals.sum_week(self.compute_area_week(end_index), self.area_history[1])


def generate_forecasts(vintages: Vintages, progress: ProgressCallback) -> Iterator[Forecast]:
    """Yield the forecasts from `vintages`, oldest first, reporting to `progress`.

    Those of up to `backtest_weeks` past origins are at `SCORED_LEVELS`. The last one is from the as-of date, at all
    `QUANTILE_LEVELS`.
    """
    latest = vintages.latest
    week_length = latest.periods_per_week
    week_count = len(latest.complete_counts) // week_length
    all_origins = vintages.last_origin - week_length * np.arange(min(week_count - 1, MAX_SEASONAL_ORIGINS))[::-1]
    origins = all_origins[-MAX_ORIGINS:]
    backtest_weeks = min(vintages.settings.backtest_weeks, week_count - MIN_WEEKS)
    first_yielded_origin = max(vintages.last_origin - backtest_weeks * week_length, vintages.first_testable_origin)
    totals = Totals.from_groups(vintages.dataset.areas["group"])
    area_ensemble = Ensemble(latest, vintages.dataset.areas.assign(population=latest.population), AREA_PRIORS)
    total_ensemble = Ensemble(latest, totals.build_area_table(latest.population), TOTAL_PRIORS)
    paper_medians = None
    initial_progress = 0.0
    if vintages.settings.model is Model.PAPER:
        paper_medians = _predict_paper_medians(vintages, origins, progress)
        initial_progress = PAPER_PROGRESS_SHARE
    for early_vintage in filter(None, map(vintages.select_vintage, all_origins[:-MAX_ORIGINS])):
        area_counts = early_vintage.rates.compute_weekly_counts(early_vintage.origin, SEASONAL_HISTORY_WEEKS)
        area_ensemble.observe_week(early_vintage.origin, area_counts)
        total_ensemble.observe_week(early_vintage.origin, totals.sum_history(area_counts))

    # The paper's errors are too large for the skew, which would give absurd upper limits.
    distribution_model = DistributionModel(latest, is_skewed=not paper_medians)
    step_name = f"Forecasting from each past {latest.events.period.analysis_period.noun}"
    for step, origin in enumerate(origins):
        progress(initial_progress + (0.9 - initial_progress) * step / len(origins), step_name)
        vintage = vintages.select_vintage(origin)
        if vintage is None:
            continue
        counts = _SeriesCounts(vintage, totals)
        total_ensemble.update_models(vintage.complete_period_count, counts.compute_total_week)
        total_medians = total_ensemble.predict_medians(origin, counts.total_history, np.full(len(HORIZONS), np.nan))
        if paper_medians:
            area_medians = np.where(np.isnan(counts.area_history[0]), np.nan, paper_medians[step])
        else:
            area_ensemble.update_models(vintage.complete_period_count, counts.compute_area_week)
            area_medians = area_ensemble.predict_medians(origin, counts.area_history, total_medians[:, -1])

        medians = np.hstack([area_medians, total_medians])
        history = np.hstack([counts.area_history, counts.total_history])[:BASELINE_WEEKS]
        area_sds = vintage.compute_nowcast_sds()
        nowcast_sds = np.r_[area_sds, totals.sum_areas(area_sds)]  # the areas share their delays, so errors add up
        distribution_model.update_models(vintage.complete_period_count, counts.compute_series_week)
        point_forecast = distribution_model.add_forecast(origin, medians, history, nowcast_sds)
        if origin >= first_yielded_origin:
            levels = QUANTILE_LEVELS if origin == vintages.last_origin else SCORED_LEVELS
            baseline = _predict_baseline(vintage, history, levels)
            quantiles = distribution_model.predict_quantiles(point_forecast, baseline, levels)
            yield Forecast(origin, history[0], quantiles, baseline, area_ensemble.weights)


def _predict_paper_medians(vintages: Vintages, origins: IntArray, progress: ProgressCallback) -> list[FloatArray]:
    from epicarta.models.forecast import paper  # deferred, because it imports torch

    def report_progress(share: float, step: str) -> None:
        progress(share * PAPER_PROGRESS_SHARE, step)

    return paper.predict_medians(vintages, origins, report_progress)


def _predict_baseline(vintage: Vintage, weekly_counts: FloatArray, levels: FloatArray) -> FloatArray:
    """Return the baseline's counts (horizons, series, `levels`) from the `weekly_counts` of `vintage`."""
    leads = [round(vintage.rates.get_lead_weeks(horizon)) for horizon in HORIZONS]
    return np.array([compute_baseline_quantiles(weekly_counts, lead, levels) for lead in leads])
