"""Scores of past forecasts against the latest reported counts, in the weeks that are complete."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import Rates, compute_count_factors
from epicarta.models.forecast.quantiles import SCORED_LEVELS
from epicarta.models.forecast.rolling_origin import MAX_ORIGINS, Forecast
from epicarta.models.forecast.settings import HORIZONS
from epicarta.models.forecast.totals import Totals
from epicarta.models.nowcast.series import NowcastLevel
from epicarta.models.prediction.scores import Method, score_estimates

LOWER_BOUND_INDICES = {"coverage_50": 2, "coverage_80": 1, "coverage_95": 0}  # in SCORED_LEVELS, for each interval
MEDIAN_INDEX = len(SCORED_LEVELS) // 2
SCORE_COLUMNS = ["wis", "baseline_wis", *LOWER_BOUND_INDICES]
SUM_COLUMNS = ["forecasts", *SCORE_COLUMNS]
INDEX_LEVELS = ["reference_date", "horizon", "level", "group", "size"]
# By the count of the week before the forecast. Classes of the outcome would favour forecasts that are always high.
SIZE_EDGES = [5, 20, 200]
SIZE_LABELS = ["under 5", "5 to 19", "20 to 199", "200 or more"]


def score_backtest(
    forecasts: Sequence[Forecast], source: Rates, areas: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Score `forecasts` for `areas` and their totals against the counts of `source`.

    Return `SUM_COLUMNS` summed by `INDEX_LEVELS`, in which `size` is an index of `SIZE_LABELS`, and `score_estimates`
    of the areas' medians one week ahead as mean rates.
    """
    dates = source.events.dates
    skipped_periods = -source.incomplete_period_count % source.periods_per_week
    weekly_counts = source.compute_weekly_counts(len(dates) - 1, MAX_ORIGINS, skipped_periods)
    weekly_counts = np.where(source.complete_counts.notna().any(), weekly_counts, np.nan)
    last_week_end_index = len(source.complete_counts) - 1 - skipped_periods
    totals = Totals.from_groups(areas["group"])
    series_keys = pd.MultiIndex.from_product([[NowcastLevel.AREA.value], areas["group"]]).append(totals.index)
    series_codes, classes = series_keys.factorize()
    keys = []
    sums = []
    one_week_counts = []
    for forecast in forecasts:
        cell_codes = series_codes * len(SIZE_LABELS) + np.digitize(np.nan_to_num(forecast.last_counts), SIZE_EDGES)
        cells, cell_indices = np.unique(cell_codes, return_inverse=True)
        cell_keys = [(*classes[code], size) for code, size in zip(*np.divmod(cells, len(SIZE_LABELS)), strict=True)]
        for horizon, quantiles, baseline in zip(HORIZONS, forecast.quantiles, forecast.baseline, strict=True):
            weeks_ago = (last_week_end_index - forecast.origin) // source.periods_per_week - horizon
            if weeks_ago < 0:
                break
            medians = quantiles[:, MEDIAN_INDEX]
            area_counts = weekly_counts[weeks_ago]
            actual = np.r_[area_counts, totals.sum_week(area_counts, forecast.last_counts[: len(areas)])]
            actual[np.isnan(medians)] = np.nan
            columns = _score_series(quantiles, baseline, actual)
            sums += np.transpose([np.bincount(cell_indices, np.nan_to_num(column)) for column in columns]).tolist()
            keys += [(dates[forecast.origin], horizon, *key) for key in cell_keys]
            if horizon == 1:
                one_week_counts.append(np.array([actual, medians, baseline[:, MEDIAN_INDEX]])[:, : len(areas)])
    sum_table = pd.DataFrame(sums, pd.MultiIndex.from_tuples(keys, names=INDEX_LEVELS), SUM_COLUMNS, float)
    count_factors = compute_count_factors(areas["population"], source.events.period)
    rates = np.reshape(one_week_counts, (-1, 3, len(areas))) / count_factors
    actual_rates, model_rates, baseline_rates = rates.transpose(1, 2, 0)
    estimates = {Method.MODEL: model_rates, Method.LAST_WEEK: baseline_rates}
    baseline_names = {Method.LAST_WEEK.value: f"Last {source.events.period.analysis_period.noun}"}
    return sum_table, score_estimates(actual_rates, estimates, areas).rename(baseline_names, level="method")


def average_backtest(backtest: pd.DataFrame, *index_levels: str) -> pd.DataFrame:
    """Return the mean scores of the sums `backtest` by `index_levels`, some of `INDEX_LEVELS`.

    Without "level" among them, only the areas count. A `relative_wis` under 1 is better than the baseline.
    """
    if "level" not in index_levels:
        backtest = backtest[backtest.index.get_level_values("level") == NowcastLevel.AREA]
    sums = backtest.groupby(list(index_levels)).sum()
    sums = sums[sums["forecasts"] > 0]
    means = sums[SCORE_COLUMNS].div(sums["forecasts"], axis="index")
    relative_wis = sums["wis"] / sums["baseline_wis"].where(sums["baseline_wis"] > 0)
    means = means.assign(relative_wis=relative_wis, forecasts=sums["forecasts"].astype(int))
    return means.rename(dict(enumerate(SIZE_LABELS)), level="size") if "size" in index_levels else means


def compute_weighted_interval_score(
    quantiles: FloatArray, actual: FloatArray, levels: FloatArray = SCORED_LEVELS
) -> FloatArray:
    """Return the weighted interval score of `quantiles` (..., `levels`) for the counts `actual` (...).

    It equals twice the mean quantile loss.
    """
    errors = actual[..., None] - quantiles
    return np.asarray(2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=-1))


def _score_series(quantiles: FloatArray, baseline: FloatArray, actual: FloatArray) -> list[np.ndarray]:
    """Return one array (series,) for each of `SUM_COLUMNS`."""
    coverage_masks = {
        name: (quantiles[:, index] <= actual) & (actual <= quantiles[:, -1 - index])
        for name, index in LOWER_BOUND_INDICES.items()
    }
    return [
        ~np.isnan(actual),
        compute_weighted_interval_score(quantiles, actual),
        compute_weighted_interval_score(baseline, actual),
        *coverage_masks.values(),
    ]
