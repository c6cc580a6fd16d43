"""Accuracy scores of estimated rates, and the baselines that the model is compared with."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from epicarta.models.common.geography import compute_positions_km
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.prediction.split import Fold, is_training_fold

ALL_AREAS = "All areas"  # the group of the scores that are pooled over all areas
SCORE_COLUMNS = ["rate_mae", "rate_pcc", "rate_r2", "count_pcc", "count_r2", "count_nrmse"]
NEIGHBOUR_COUNT = 5
GROUP_SEPARATION_KM = 1e9  # so that an area of another group has weight only if the group has no training area
MIN_DISTANCE_KM = 0.01
COVERAGE_TOLERANCE = 1e-9


class Method(StrEnum):
    """The source of an estimate in a table of scores. `LAST_WEEK` is the baseline of the forecast."""

    MODEL = "Model"
    FIVE_NEAREST = "Five nearest"
    OVERALL_RATE = "Overall rate"
    LAST_WEEK = "Last week"


class Estimate(NamedTuple):
    """The median and the 90% interval of the rates. Each array is (areas, periods)."""

    median: FloatArray
    lower: FloatArray
    upper: FloatArray


def score_held_out_areas(rates: FloatArray, estimate: Estimate, folds: IntArray, areas: pd.DataFrame) -> pd.DataFrame:
    """Return `score_estimates` of `estimate` and the baselines against `rates`, on the held-out fold of `areas`.

    The model's rows also have `coverage`: the share of observed rates that lie inside its interval.
    """
    is_held_out = folds == Fold.HELD_OUT
    estimates = {Method.MODEL: estimate.median} | compute_baselines(rates, is_training_fold(folds), areas)
    held_out_estimates = {method: values[is_held_out] for method, values in estimates.items()}
    scores = score_estimates(rates[is_held_out], held_out_estimates, areas[is_held_out])

    is_covered = (estimate.lower <= rates + COVERAGE_TOLERANCE) & (rates - COVERAGE_TOLERANCE <= estimate.upper)
    cell_counts = pd.DataFrame({"covered": is_covered.sum(axis=1), "observed": (~np.isnan(rates)).sum(axis=1)})
    cell_counts = cell_counts[is_held_out]
    totals = cell_counts.groupby(areas["group"].to_numpy()[is_held_out]).sum()
    totals.loc[ALL_AREAS] = cell_counts.sum()
    coverage = totals["covered"] / totals["observed"]
    scores["coverage"] = [coverage[group] if method == Method.MODEL else np.nan for group, method in scores.index]
    return scores


def compute_baselines(rates: FloatArray, is_training: np.ndarray, areas: pd.DataFrame) -> dict[Method, FloatArray]:
    """Return two estimates of `rates` (areas, periods) from the `areas` where `is_training` is true.

    One is the inverse-distance-weighted mean of the five nearest areas in the same group. The other is the
    population-weighted mean of all areas, which also replaces the first where all five are missing.
    """
    group_codes = pd.factorize(areas["group"])[0]
    points = np.c_[compute_positions_km(areas), group_codes * GROUP_SEPARATION_KM]
    training_rates = rates[is_training]
    overall_rate = _compute_weighted_mean(training_rates, areas["population"].to_numpy()[is_training])
    overall_rates = np.broadcast_to(np.nan_to_num(overall_rate), rates.shape)
    neighbour_ranks = range(1, min(NEIGHBOUR_COUNT, len(training_rates)) + 1)
    distances_km, neighbours = KDTree(points[is_training]).query(points, neighbour_ranks)
    neighbour_rates = _compute_weighted_mean(training_rates[neighbours], 1 / np.maximum(distances_km, MIN_DISTANCE_KM))
    return {
        Method.FIVE_NEAREST: np.where(np.isnan(neighbour_rates), overall_rates, neighbour_rates),
        Method.OVERALL_RATE: overall_rates,
    }


def score_estimates(observed: FloatArray, estimates: Mapping[Method, FloatArray], areas: pd.DataFrame) -> pd.DataFrame:
    """Return `SCORE_COLUMNS` by group of `areas` and by method, pooled over the cells where `observed` is not NaN.

    `observed` and each of `estimates` are rates of shape (areas, periods). The group `ALL_AREAS` comes first.
    """
    counts_per_rate = areas["population"].to_numpy()[:, None] / RATE_DENOMINATOR
    indices_by_group = {ALL_AREAS: np.arange(len(areas))}
    for group, indices in areas.groupby("group").indices.items():
        if group and group != ALL_AREAS:
            indices_by_group[group] = indices
    scores = {}
    for group, indices in indices_by_group.items():
        is_observed = ~np.isnan(observed[indices])
        if not is_observed.any():
            continue
        actual = observed[indices][is_observed]
        scales = np.broadcast_to(counts_per_rate[indices], is_observed.shape)[is_observed]
        for method, estimate in estimates.items():
            predicted = estimate[indices][is_observed]
            rate_mae = np.abs(predicted - actual).mean()
            rate_pcc, rate_r2 = _compute_pcc_and_r2(actual, predicted)
            count_pcc, count_r2 = _compute_pcc_and_r2(actual * scales, predicted * scales)
            scores[group, method.value] = [rate_mae, rate_pcc, rate_r2, count_pcc, count_r2, np.sqrt(1 - count_r2)]
    index = pd.MultiIndex.from_tuples(scores, names=["group", "method"])
    return pd.DataFrame(list(scores.values()), index, SCORE_COLUMNS, dtype=float)


def _compute_weighted_mean(values: FloatArray, weights: FloatArray) -> FloatArray:
    """Average `values` (..., areas, periods) over the areas with `weights` (..., areas), ignoring NaN."""
    weight_sums = (weights[..., None] * ~np.isnan(values)).sum(axis=-2)
    weighted_sums = np.nansum(weights[..., None] * values, axis=-2)
    return np.asarray(weighted_sums / np.where(weight_sums > 0, weight_sums, np.nan))


def _compute_pcc_and_r2(actual: FloatArray, predicted: FloatArray) -> tuple[float, float]:
    """Return Pearson's correlation and the coefficient of determination. Each is NaN where it is undefined."""
    actual_std = actual.std()
    std_product = actual_std * predicted.std()
    covariance = ((actual - actual.mean()) * (predicted - predicted.mean())).mean()
    pcc = covariance / std_product if std_product > 0 else np.nan
    r2 = 1 - np.square(predicted - actual).mean() / actual_std**2 if actual_std > 0 else np.nan
    return pcc, r2
