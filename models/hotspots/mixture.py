"""A full-covariance Gaussian mixture in the plane, fitted by expectation-maximization (EM). No step is random."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.expectation import run_expectation_step
from epicarta.models.hotspots.kdtree import build_tree

MIN_SD_KM = 0.1
CONVERGENCE_TOLERANCE = 1e-3  # EM stops when the mean log-likelihood gains less than this
MAX_ITERATION_COUNT = 100
INITIAL_CELLS_PER_COMPONENT = 4
POINTS_PER_LEAF = 48
MERGE_NEIGHBOUR_COUNT = 7  # including the cell itself


@dataclass(frozen=True)
class Mixture:
    """A fitted mixture of k components over n points."""

    weights: FloatArray  # (k,)
    means: FloatArray  # (k, 2), km
    covariances: FloatArray  # (k, 2, 2), km²
    labels: IntArray  # (n,): the most probable component of each point
    mean_log_likelihood: float  # per unit of point weight
    iteration_count: int


def fit_mixture(
    xy_km: FloatArray, weights: FloatArray, max_component_count: int, min_sd_km: float = MIN_SD_KM
) -> Mixture:
    """Return the mixture fitted to the points `xy_km` (n, 2) with `weights` (n,).

    It has `max_component_count` components, or fewer if there are too few points. No SD is under `min_sd_km`.
    """
    cell_count = INITIAL_CELLS_PER_COMPONENT * max_component_count
    tree = build_tree(xy_km, weights, max(cell_count, len(xy_km) // POINTS_PER_LEAF))
    moments = _merge_cells(tree.get_leaf_moments(cell_count), max_component_count)
    labels = np.empty(len(xy_km), np.int64)
    previous_log_likelihood = -math.inf
    iteration_count = 0
    while True:
        iteration_count += 1
        component_weights, means, covariances = _run_maximization_step(moments, min_sd_km)
        new_moments, total_log_likelihood = run_expectation_step(tree, component_weights, means, covariances, labels)
        mean_log_likelihood = total_log_likelihood / weights.sum()
        has_converged = mean_log_likelihood - previous_log_likelihood < CONVERGENCE_TOLERANCE
        if has_converged or iteration_count == MAX_ITERATION_COUNT:
            return Mixture(component_weights, means, covariances, labels, mean_log_likelihood, iteration_count)
        previous_log_likelihood = mean_log_likelihood
        moments = new_moments + 1e-12 * moments  # a component with no responsibility keeps its mean and covariance


def assign_components(mixture: Mixture, xy_km: FloatArray) -> IntArray:
    """Return the most probable component of `mixture` for each of the points `xy_km` (n, 2), with n above 0."""
    tree = build_tree(xy_km, np.ones(len(xy_km)), len(xy_km) // POINTS_PER_LEAF + 1)
    labels = np.empty(len(xy_km), np.int64)
    run_expectation_step(tree, mixture.weights, mixture.means, mixture.covariances, labels)
    return labels


def regularize_covariances(covariances: FloatArray, min_sd_km: float) -> FloatArray:
    """Return a copy of `covariances` (k, 2, 2) with the SD along each principal axis raised to `min_sd_km`.

    This is also the maximum-likelihood estimate under that constraint.
    """
    variance_x = covariances[:, 0, 0]
    variance_y = covariances[:, 1, 1]
    min_eigenvalues = (variance_x + variance_y) / 2 - np.hypot((variance_x - variance_y) / 2, covariances[:, 0, 1])
    is_too_narrow = min_eigenvalues < min_sd_km**2
    eigenvalues, eigenvectors = np.linalg.eigh(covariances[is_too_narrow])
    regularized = covariances.copy()
    regularized[is_too_narrow] = eigenvectors * np.maximum(eigenvalues, min_sd_km**2)[:, None, :] @ eigenvectors.mT
    return regularized


def _merge_cells(moments: FloatArray, target_count: int) -> FloatArray:
    """Merge the cells with `moments` (cells, 6) by Ward's criterion, many pairs per round, until `target_count` remain.

    This rejoins clusters that the axis-aligned splits of the tree divided.
    """
    moments = moments.copy()
    while len(moments) > target_count:
        cell_count = len(moments)
        partners, costs = _find_merge_partners(moments)
        paired_cells: set[int] = set()
        is_absorbed = np.zeros(cell_count, bool)
        max_merge_count = (cell_count - target_count + 1) // 2
        for cell in np.argsort(costs, kind="stable")[:max_merge_count].tolist():
            pair = (cell, int(partners[cell]))
            if paired_cells.isdisjoint(pair):
                paired_cells.update(pair)
                is_absorbed[cell] = True
        moments[partners[is_absorbed]] += moments[is_absorbed]
        moments = moments[~is_absorbed]
    return moments


def _find_merge_partners(moments: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return, for each cell of `moments` (cells, 6), the neighbour with the lowest Ward cost, and that cost."""
    masses = moments[:, 0]
    centroids = moments[:, 1:3] / moments[:, :1]
    cell_indices = np.arange(len(moments))
    neighbour_count = min(len(moments), MERGE_NEIGHBOUR_COUNT)
    distances, neighbours = KDTree(centroids).query(centroids, range(1, neighbour_count + 1))
    costs = distances**2 / (1 / masses[:, None] + 1 / masses[neighbours])
    costs[neighbours == cell_indices[:, None]] = np.inf
    return neighbours[cell_indices, costs.argmin(axis=1)], costs.min(axis=1)


def _run_maximization_step(moments: FloatArray, min_sd_km: float) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the weights (k,), means (k, 2) and covariances (k, 2, 2) estimated from `moments` (k, 6)."""
    masses = moments[:, 0]
    means = moments[:, 1:3] / masses[:, None]
    second_moments = (moments[:, [3, 4, 4, 5]] / masses[:, None]).reshape(-1, 2, 2)
    covariances = regularize_covariances(second_moments - means[:, :, None] * means[:, None, :], min_sd_km)
    return np.maximum(masses / masses.sum(), 1e-100), means, covariances
