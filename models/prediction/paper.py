"""The model of Ak et al. (2022): a zero-mean Gaussian process on log2(1 + rate) for each group of areas."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.spatial import KDTree
from scipy.special import ndtri
from torch import Tensor

from epicarta.models.common.geography import compute_positions_km, partition_points
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.prediction.kronecker import KroneckerCovariance
from epicarta.models.prediction.posterior import compute_posterior, interpolate_gaps
from epicarta.models.prediction.scores import Estimate
from epicarta.models.prediction.selection import NOISE_FACTORS, KernelSelection, compute_time_kernel, select_features
from epicarta.models.prediction.split import Fold, is_training_fold

MIN_GROUP_AREAS = 6
MAX_GROUP_AREAS = 260
MAX_REGION_AREAS = 64
GROUP_SEPARATION_KM = 1e5  # so that an area's nearest neighbour is in the same group
VALIDATION_DAYS = 7

GroupSelections = list[tuple[IntArray, KernelSelection]]  # the row indices and the selection of each group


def partition_areas(areas: pd.DataFrame, is_training: np.ndarray) -> list[IntArray]:
    """Return the row indices of `areas` for each process. Sizes count the areas where `is_training` is true.

    The areas of a small group join the nearest group, and a large group is split. Without groups, compact regions
    are used.
    """
    points = compute_positions_km(areas)
    group_codes = pd.factorize(areas["group"])[0]
    is_in_large_group = np.bincount(group_codes, is_training)[group_codes] >= MIN_GROUP_AREAS
    if is_in_large_group.any():
        nearest = KDTree(points[is_in_large_group]).query(points)[1]
        group_codes = np.where(is_in_large_group, group_codes, group_codes[is_in_large_group][nearest])
    else:
        group_codes = np.zeros_like(group_codes)
    max_size = MAX_GROUP_AREAS if np.ptp(group_codes) else MAX_REGION_AREAS
    partitions = [
        partition
        for code in np.unique(group_codes)
        for partition in partition_points(points, np.flatnonzero((group_codes == code) & is_training), max_size)
    ]
    training_rows = np.concatenate(partitions)
    training_labels = np.repeat(range(len(partitions)), [len(partition) for partition in partitions])
    separated_points = np.c_[points, group_codes * GROUP_SEPARATION_KM]
    labels = training_labels[KDTree(separated_points[training_rows]).query(separated_points)[1]]
    labels[training_rows] = training_labels
    return [np.flatnonzero(labels == label) for label in range(len(partitions))]


def estimate_rates(
    rates: FloatArray,
    days: FloatArray,
    folds: IntArray,
    areas: pd.DataFrame,
    features: pd.DataFrame,
    progress: ProgressCallback,
) -> tuple[Estimate, pd.DataFrame]:
    """Estimate `rates` (`areas`, `days`) from the training `folds`, reporting to `progress`.

    Return the estimate, and a table of groups by `features`. It holds the sign of each selected feature's rank
    correlation with the group's rates, and 0 for a feature that was not selected.
    """
    log_rates = np.log2(1 + rates)
    time = compute_time_kernel(days)
    time_eigenvalues, time_basis = _compute_leading_eigenpairs(time)
    projected = interpolate_gaps(log_rates) @ time_basis
    is_training = is_training_fold(folds)
    points = compute_positions_km(areas)
    groups = partition_areas(areas, is_training)
    mean = np.zeros_like(log_rates)
    std = np.zeros_like(log_rates)
    signs = np.zeros((len(groups), features.shape[1]))
    for group_index, rows in enumerate(groups):
        progress(0.3 + 0.65 * group_index / len(groups), "Choosing features for each group")
        training_rows = rows[is_training[rows]]
        variance = _compute_variance(log_rates[training_rows])
        compute_errors = partial(_cross_validate_kernels, projected[rows], folds[rows], time_eigenvalues, variance)
        selection = select_features(points[rows], features.iloc[rows], is_training[rows], compute_errors)
        noise = torch.ones(len(rows)) * (variance * selection.noise_factor)[None]
        prior = KroneckerCovariance(selection.space, time, noise, torch.eye(len(time), dtype=torch.float64))
        mean[rows], std[rows] = compute_posterior(prior, log_rates[rows], is_training[rows], noise)
        selected_features = features.iloc[training_rows, selection.feature_indices]
        signs[group_index, selection.feature_indices] = _compute_signs(selected_features, rates[training_rows])
    quantiles = (2 ** (mean + z_score * std).clip(0) - 1 for z_score in ndtri([0.5, 0.05, 0.95]))
    return Estimate(*quantiles), pd.DataFrame(signs, columns=features.columns)


def select_forecast_features(
    rates: FloatArray, days: FloatArray, areas: pd.DataFrame, features: pd.DataFrame
) -> KernelSelection:
    """Return the selection of `features` that best predicts the last week of `rates` (`areas`, `days`)."""
    log_rates = interpolate_gaps(np.log2(1 + rates))
    is_training_day = days <= days[-1] - VALIDATION_DAYS
    time = compute_time_kernel(days)
    time_eigenvalues, time_basis = _compute_leading_eigenpairs(time[is_training_day][:, is_training_day])
    noises = _compute_variance(log_rates.numpy()) * NOISE_FACTORS
    projected = log_rates[:, is_training_day] @ time_basis
    cross_time = time_basis.T @ time[is_training_day][:, ~is_training_day]

    def compute_errors(kernels: Tensor) -> Tensor:
        predicted = _solve_batch(kernels, kernels, time_eigenvalues, projected, noises) @ cross_time
        return (predicted - log_rates[:, ~is_training_day]).square().sum((-2, -1))

    return select_features(compute_positions_km(areas), features, np.ones(len(areas), bool), compute_errors)


def extrapolate_rates(
    rates: FloatArray, days: FloatArray, future_days: FloatArray, selections: GroupSelections
) -> FloatArray:
    """Return the rates (areas, `future_days`) that each group's kernel in `selections` predicts from `rates`.

    `rates` is (areas, `days`).
    """
    log_rates = interpolate_gaps(np.log2(1 + rates))
    time = compute_time_kernel(np.r_[days, future_days])[: len(days)]
    time_eigenvalues, time_basis = _compute_leading_eigenpairs(time[:, : len(days)])
    predicted = np.zeros((len(rates), len(future_days)))
    for rows, (space, noise_factor, _) in selections:
        noise = _compute_variance(log_rates[rows].numpy()) * noise_factor[None]
        solution = _solve_batch(space, space, time_eigenvalues, log_rates[rows] @ time_basis, noise)[0]
        predicted[rows] = solution @ time_basis.T @ time[:, len(days) :]
    return np.asarray(2 ** predicted.clip(0) - 1)


def _cross_validate_kernels(
    projected: Tensor, folds: IntArray, time_eigenvalues: Tensor, variance: float, kernels: Tensor
) -> Tensor:
    """Return the squared error (`kernels`, noise factors) of predicting each training fold from the other."""
    training_rows = np.flatnonzero(is_training_fold(folds))
    is_first_fold = folds[training_rows] == Fold.FIRST_TRAINING
    if is_first_fold.all() or not is_first_fold.any():
        is_first_fold = np.arange(len(training_rows)) % 2 == 0
    first_rows = training_rows[is_first_fold]
    second_rows = training_rows[~is_first_fold]
    noises = variance * NOISE_FACTORS
    errors = torch.zeros(1)
    for sources, targets in ((first_rows, second_rows), (second_rows, first_rows)):
        space = kernels[:, sources][..., sources]
        cross_space = kernels[:, targets][..., sources]
        predicted = _solve_batch(space, cross_space, time_eigenvalues, projected[sources], noises) * time_eigenvalues
        errors = errors + (predicted - projected[targets]).square().sum((-2, -1))
    return errors


def _solve_batch(
    space: Tensor, cross_space: Tensor, time_eigenvalues: Tensor, projected: Tensor, noises: Tensor
) -> Tensor:
    """Return `cross_space` times the Kronecker solve of `projected`, for every kernel in `space` and each of `noises`.

    `projected` is (areas, components), in the eigenbasis of time. The result is (..., noises, targets, components).
    """
    space_eigenvalues, space_basis = torch.linalg.eigh(space)
    eigenvalues = space_eigenvalues[..., None, None] * time_eigenvalues + noises[:, None]
    solution = (space_basis.mT @ projected)[..., None, :] / eigenvalues
    product = cross_space @ space_basis @ solution.flatten(-2)
    return torch.unflatten(product, -1, solution.shape[-2:]).transpose(-3, -2)


def _compute_leading_eigenpairs(time: Tensor) -> tuple[Tensor, Tensor]:
    """Return the eigenvalues of `time` that exceed rounding error, and their vectors. A smooth kernel has few."""
    eigenvalues, vectors = torch.linalg.eigh(time)
    is_significant = eigenvalues > 1e-10 * eigenvalues[-1]
    return eigenvalues[is_significant], vectors[:, is_significant]


def _compute_signs(features: pd.DataFrame, rates: FloatArray) -> IntArray:
    """Return the sign of the rank correlation of each of `features` with the areas' mean `rates`."""
    feature_ranks = features.rank()
    rate_ranks = pd.Series(np.nanmean(rates, axis=1), features.index).rank()
    covariances = (feature_ranks - feature_ranks.mean()).mul(rate_ranks, axis="index").sum()
    return np.where(covariances < 0, -1, 1)


def _compute_variance(table: FloatArray) -> float:
    return max(float(np.nanvar(table)), 1e-6)
