"""The expectation step of the Gaussian mixture, pruned with a k-d tree.

The traversal discards the components whose density is negligible throughout a node, so each point is evaluated
against about a dozen components, whatever their total number.

The kernels take the components as `coefficients` (k, 6): mean x, mean y, log peak, a, b and c. The weighted log
density at an offset (dx, dy) from the mean is log peak - (a dx² + 2 b dx dy + c dy²).
"""

import math

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray, approximate_exp, compile_kernel, map_in_threads
from epicarta.models.hotspots.kdtree import WeightedKdTree

PRUNING_LOG_DENSITY_GAP = 10.0  # a component this far below the most probable one gets no responsibility
PARTITION_COUNT = 4  # fixed, so that the order of summation is the same on every machine
POINTS_PER_BLOCK = 256


def run_expectation_step(
    tree: WeightedKdTree, weights: FloatArray, means: FloatArray, covariances: FloatArray, labels: IntArray
) -> tuple[FloatArray, float]:
    """Return the responsibility-weighted moments (k, 6) of the points in `tree`, and their total log-likelihood.

    `weights` (k,), `means` (k, 2) and `covariances` (k, 2, 2) define the mixture. The most probable component of each
    point is written to `labels` (n,).
    """
    variance_x = covariances[:, 0, 0]
    variance_y = covariances[:, 1, 1]
    covariance_xy = covariances[:, 0, 1]
    determinants = variance_x * variance_y - covariance_xy**2
    log_peaks = np.log(weights / (2 * np.pi * np.sqrt(determinants)))
    half_precisions = np.column_stack([variance_y, -covariance_xy, variance_x]) / (2 * determinants[:, None])
    coefficients = np.column_stack([means, log_peaks, half_precisions])
    boundaries = np.linspace(0, len(labels), PARTITION_COUNT + 1).astype(np.int64)
    moments = np.zeros((PARTITION_COUNT, len(weights), 6))

    def process_partition(index: int) -> float:
        start, stop = boundaries[index : index + 2]
        return _traverse_tree(
            tree.points, tree.input_indices, tree.nodes, tree.boxes, coefficients, labels, start, stop, moments[index]
        )

    log_likelihoods = map_in_threads(process_partition, range(PARTITION_COUNT))
    return moments.sum(axis=0), sum(log_likelihoods)


@compile_kernel
def _traverse_tree(
    points: FloatArray,
    input_indices: IntArray,
    nodes: IntArray,
    boxes: FloatArray,
    coefficients: FloatArray,
    labels: IntArray,
    partition_start: int,
    partition_stop: int,
    moments: FloatArray,
) -> float:
    """Return the log-likelihood of the sorted points `partition_start:partition_stop` of a `WeightedKdTree`.

    Their `labels` (n,) are set, and their contributions are added to `moments` (k, 6).
    """
    component_count = len(coefficients)
    upper_bounds = np.empty(component_count)
    candidates = np.empty(component_count, np.int64)
    for component in range(component_count):
        candidates[component] = component
    log_likelihood = 0.0
    stack = [(0, component_count)]  # a node, and the number of leading `candidates` that its parent retained
    while len(stack):
        node, candidate_count = stack.pop()
        start = max(nodes[node, 0], partition_start)
        stop = min(nodes[node, 1], partition_stop)
        left_child = nodes[node, 2]
        if start >= stop:
            continue
        candidate_count = _prune_candidates(boxes[node], coefficients, candidates, candidate_count, upper_bounds)
        if left_child:
            stack.append((left_child + 1, candidate_count))
            stack.append((left_child, candidate_count))
            continue
        for block_start in range(start, stop, POINTS_PER_BLOCK):
            block_stop = min(block_start + POINTS_PER_BLOCK, stop)
            log_likelihood += _accumulate_responsibilities(
                points[0, block_start:block_stop],
                points[1, block_start:block_stop],
                points[2, block_start:block_stop],
                input_indices[block_start:block_stop],
                coefficients,
                candidates[:candidate_count],
                labels,
                moments,
            )
    return log_likelihood


@compile_kernel
def _prune_candidates(
    box: FloatArray, coefficients: FloatArray, candidates: IntArray, candidate_count: int, upper_bounds: FloatArray
) -> int:
    """Move those of the first `candidate_count` `candidates` that are not negligible in `box` (4,) to the front.

    Return their number. `upper_bounds` (k,) is a scratch buffer for each candidate's maximum log density in the box.
    """
    best_lower_bound = -1e300
    for slot in range(candidate_count):
        component = candidates[slot]
        dx_min = box[0] - coefficients[component, 0]
        dx_max = box[1] - coefficients[component, 0]
        dy_min = box[2] - coefficients[component, 1]
        dy_max = box[3] - coefficients[component, 1]
        log_peak = coefficients[component, 2]
        a = coefficients[component, 3]
        b = coefficients[component, 4]
        c = coefficients[component, 5]
        max_quadratic = 0.0
        for dx, dy in ((dx_min, dy_min), (dx_min, dy_max), (dx_max, dy_min), (dx_max, dy_max)):
            max_quadratic = max(max_quadratic, a * dx * dx + 2 * b * dx * dy + c * dy * dy)
        best_lower_bound = max(best_lower_bound, log_peak - max_quadratic)

        # The quadratic form is minimal on one of the two edges nearest to the mean: at (dx, edge_dy) or (edge_dx, dy).
        dx = min(max(0.0, dx_min), dx_max)
        dy = min(max(0.0, dy_min), dy_max)
        edge_dy = min(max(-b * dx / c, dy_min), dy_max)
        edge_dx = min(max(-b * dy / a, dx_min), dx_max)
        vertical_edge_minimum = a * dx * dx + 2 * b * dx * edge_dy + c * edge_dy * edge_dy
        horizontal_edge_minimum = a * edge_dx * edge_dx + 2 * b * edge_dx * dy + c * dy * dy
        upper_bounds[slot] = log_peak - min(vertical_edge_minimum, horizontal_edge_minimum)
    retained_count = 0
    for slot in range(candidate_count):
        if upper_bounds[slot] >= best_lower_bound - PRUNING_LOG_DENSITY_GAP:
            candidates[retained_count], candidates[slot] = candidates[slot], candidates[retained_count]
            retained_count += 1
    return retained_count


@compile_kernel
def _accumulate_responsibilities(
    x: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    input_indices: IntArray,
    coefficients: FloatArray,
    candidates: IntArray,
    labels: IntArray,
    moments: FloatArray,
) -> float:
    """Return the log-likelihood under `candidates` of one block of points: `x`, `y` and `weights`, each (block,).

    `labels[input_indices]` is set, and the responsibility-weighted sums are added to `moments` (k, 6). The inner loops
    run over the points, so that they vectorize.
    """
    point_count = len(x)
    densities = np.empty((len(candidates), point_count))  # first log densities, then densities relative to the maximum
    max_log_densities = np.empty(point_count)
    normalizers = np.empty(point_count)  # first the sum of `densities`, then the point's weight divided by that sum
    block_labels = np.empty(point_count, np.int64)
    for point in range(point_count):
        max_log_densities[point] = -1e300
        normalizers[point] = 0.0
    for slot, component in enumerate(candidates):
        mean_x = coefficients[component, 0]
        mean_y = coefficients[component, 1]
        log_peak = coefficients[component, 2]
        a = coefficients[component, 3]
        b = coefficients[component, 4]
        c = coefficients[component, 5]
        for point in range(point_count):
            dx = x[point] - mean_x
            dy = y[point] - mean_y
            log_density = log_peak - (a * dx * dx + 2 * b * dx * dy + c * dy * dy)
            densities[slot, point] = log_density
            block_labels[point] = component if log_density > max_log_densities[point] else block_labels[point]
            max_log_densities[point] = max(max_log_densities[point], log_density)
    for slot in range(len(candidates)):
        for point in range(point_count):
            densities[slot, point] = approximate_exp(densities[slot, point] - max_log_densities[point])
            normalizers[point] += densities[slot, point]
    log_likelihood = 0.0
    for point in range(point_count):
        log_likelihood += weights[point] * (max_log_densities[point] + math.log(normalizers[point]))
        normalizers[point] = weights[point] / normalizers[point]
        labels[input_indices[point]] = block_labels[point]
    for slot, component in enumerate(candidates):
        sum_weight = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for point in range(point_count):
            responsibility = densities[slot, point] * normalizers[point]
            sum_weight += responsibility
            sum_x += responsibility * x[point]
            sum_y += responsibility * y[point]
            sum_xx += responsibility * x[point] * x[point]
            sum_xy += responsibility * x[point] * y[point]
            sum_yy += responsibility * y[point] * y[point]
        for column, value in enumerate((sum_weight, sum_x, sum_y, sum_xx, sum_xy, sum_yy)):
            moments[component, column] += value
    return log_likelihood
