"""The compiled steps of the rigorous lasso: an active-set solver with an updated Cholesky factor.

For a given support and signs, the lasso's minimum solves a linear system. The support is `support[:size]`, and its
coefficients and the rows of its Cholesky `factor` are in that order. `predictors` is (predictors, periods), and `gram`
is its Gram matrix. The kernels call each other, so numba's cache requires them to be in one file.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray, compile_kernel

MAX_PASSES = 15
SD_TOLERANCE = 1e-5  # a regression has converged when its residual SD changes by less
INITIAL_PREDICTOR_COUNT = 5  # the initial residuals are from least squares on this many best-correlated predictors
KKT_TOLERANCE = 1e-7  # by how much a predictor's gradient may exceed its penalty
SCREENING_RATIO = 0.85  # a predictor joins the working set when its gradient exceeds this fraction of its penalty
MAX_WORKING_SET_SIZE = 96  # approximate
ENTRY_RATIO = 0.4  # a predictor enters the support when its KKT violation exceeds this fraction of the largest
MAX_ENTRIES_PER_STEP = 8
MAX_STEPS = 2000

# NumPy scalars, because numba compiles a kernel once more for each literal integer that it is called with.
INT64_ZERO = cast(int, np.int64(0))
NO_INDEX = cast(int, np.int64(-1))


class RegressionBlock(NamedTuple):
    """The state of several regressions, one in each row. The kernels update it in place."""

    responses: FloatArray  # (regressions, periods)
    self_indices: IntArray  # (regressions, lags): the predictors that are the response itself or its lags
    cross_products: FloatArray  # (regressions, predictors): of the response with each predictor
    gradients: FloatArray  # (regressions, predictors): the same products for the lasso's residuals
    support_sizes: IntArray  # (regressions,)
    supports: IntArray  # (regressions, capacity)
    lasso_coefficients: FloatArray  # (regressions, capacity)
    coefficients: FloatArray  # (regressions, capacity): those of the post-lasso, or a copy of the lasso's
    residuals: FloatArray  # (regressions, periods)
    residual_sds: FloatArray  # (regressions, MAX_PASSES + 1): of the response, and then after each pass


@compile_kernel
def initialize_residuals(predictors: FloatArray, gram: FloatArray, block: RegressionBlock, is_lagged: bool) -> None:
    """Set the residuals of `block` by least squares on the best-correlated `predictors`, whose Gram matrix is `gram`.

    If `is_lagged`, each regression also includes the lags of its response.
    """
    predictor_count = len(predictors)
    capacity = block.supports.shape[1]
    lag_count = block.self_indices.shape[1]
    support = np.empty(capacity, np.int64)
    beta = np.empty(capacity)
    factor = np.empty((capacity, capacity))
    correlations = np.empty(predictor_count)
    inverse_norms = np.empty(predictor_count)
    for j in range(predictor_count):
        inverse_norms[j] = 1 / math.sqrt(gram[j, j] + 1e-300)
    for row in range(len(block.responses)):
        cross_products = block.cross_products[row]
        size = INT64_ZERO
        for j in range(predictor_count):
            correlations[j] = abs(cross_products[j]) * inverse_norms[j]
        for j in block.self_indices[row]:
            correlations[j] = -1.0
            if is_lagged:
                support[size] = j
                size += 1
        for _ in range(min(INITIAL_PREDICTOR_COUNT, predictor_count - lag_count)):
            best_index = 0
            max_correlation = -1.0
            for j in range(predictor_count):
                if correlations[j] > max_correlation:
                    best_index = j
                    max_correlation = correlations[j]
            correlations[best_index] = -1.0
            support[size] = best_index
            size += 1
        _extend_cholesky(gram, support, INT64_ZERO, size, factor)
        _solve_least_squares(factor, cross_products, support, size, beta)
        _update_residuals(predictors, block.responses[row], support, size, beta, block.residuals[row])


@compile_kernel
def run_pass(
    predictors: FloatArray,
    gram: FloatArray,
    block: RegressionBlock,
    is_lagged: bool,
    pending_rows: IntArray,
    squared_loadings: Float32Array,
    penalty_scale: float,
    is_post_lasso: bool,
    pass_index: int,
) -> int:
    """Run pass `pass_index` of the `pending_rows` of `block`, and return how many have not converged.

    Those are moved to the front of `pending_rows`. Each penalty is `penalty_scale` times the root of
    `squared_loadings` (pending rows, predictors), but the response's lags have none if `is_lagged`. If
    `is_post_lasso`, the coefficients are refitted by least squares.
    """
    capacity = block.supports.shape[1]
    unpenalized_count = block.self_indices.shape[1] if is_lagged else 0
    penalties = np.empty(len(predictors))
    factor = np.empty((capacity, capacity))
    pending_count = 0
    for pending_index in range(len(pending_rows)):
        row = pending_rows[pending_index]
        cross_products = block.cross_products[row]
        support = block.supports[row]
        lasso_beta = block.lasso_coefficients[row]
        beta = block.coefficients[row]
        sds = block.residual_sds[row]
        for j in range(len(predictors)):
            penalties[j] = penalty_scale * math.sqrt(max(squared_loadings[pending_index, j], np.float32(1e-18)))
        for j in block.self_indices[row]:
            penalties[j] = 0.0 if is_lagged else 1e300
        size = _solve_lasso(
            gram, cross_products, penalties, block.gradients[row], support, lasso_beta, block.support_sizes[row], factor
        )
        block.support_sizes[row] = size
        for i in range(size):
            beta[i] = lasso_beta[i]
        if is_post_lasso:
            _solve_least_squares(factor, cross_products, support, size, beta)
        sd = _update_residuals(predictors, block.responses[row], support, size, beta, block.residuals[row])
        sds[pass_index + 1] = sd
        has_converged = size <= unpenalized_count or abs(sd - sds[pass_index]) < SD_TOLERANCE
        # Many regressions cycle. Stop at the state of the cycle in which the last pass would end.
        for cycle_length in range(2, pass_index + 1):
            is_repeated = abs(sd - sds[pass_index + 1 - cycle_length]) < 1e-13
            has_converged |= is_repeated and (MAX_PASSES - 1 - pass_index) % cycle_length == 0
        if not has_converged:
            pending_rows[pending_count] = row
            pending_count += 1
    return pending_count


@compile_kernel
def _solve_least_squares(
    factor: FloatArray, cross_products: FloatArray, support: IntArray, size: int, beta: FloatArray
) -> None:
    for i in range(size):
        beta[i] = cross_products[support[i]]
    _solve_cholesky(factor, size, beta)


@compile_kernel
def _update_residuals(
    predictors: FloatArray, response: FloatArray, support: IntArray, size: int, beta: FloatArray, residuals: FloatArray
) -> float:
    """Overwrite `residuals`, and return their SD."""
    _subtract_weighted_rows(response, predictors, support, size, beta, residuals)
    sum_of_squares = 0.0
    for t in range(len(response)):
        sum_of_squares += residuals[t] * residuals[t]
    return math.sqrt(sum_of_squares / (len(response) - 1))


@compile_kernel
def _solve_lasso(
    gram: FloatArray,
    cross_products: FloatArray,
    penalties: FloatArray,
    gradients: FloatArray,
    support: IntArray,
    beta: FloatArray,
    size: int,
    factor: FloatArray,
) -> int:
    """Solve the lasso from a warm start, whose `gradients` are known, and return the size of the new support.

    Predictors enter a few at a time from a working set. All `gradients` are recomputed only when that set satisfies
    the KKT conditions, because this step dominates the running time.
    """
    working_set = np.empty(len(cross_products), np.int64)
    working_gradients = np.empty(len(cross_products))
    target_beta = np.empty(len(beta))
    _extend_cholesky(gram, support, INT64_ZERO, size, factor)
    size = _minimize_on_support(gram, cross_products, penalties, support, beta, size, factor, target_beta)
    step_count = 0
    while True:
        working_size = _screen_predictors(gradients, penalties, working_gradients, working_set)
        while step_count < MAX_STEPS:
            for k in range(working_size):
                working_gradients[k] = cross_products[working_set[k]]
            for i in range(size):
                gram_row = gram[support[i]]
                weight = beta[i]
                for k in range(working_size):
                    working_gradients[k] -= gram_row[np.uint64(working_set[k])] * weight
            max_violation = 0.0
            for k in range(working_size):
                max_violation = max(max_violation, abs(working_gradients[k]) - penalties[working_set[k]])
            if max_violation <= KKT_TOLERANCE:
                break
            previous_size = size
            max_size = min(size + MAX_ENTRIES_PER_STEP, len(beta))
            for k in range(working_size):
                violation = abs(working_gradients[k]) - penalties[working_set[k]]
                if violation > ENTRY_RATIO * max_violation and size < max_size:
                    support[size] = working_set[k]
                    beta[size] = math.copysign(1e-200, working_gradients[k])
                    if _extend_cholesky(gram, support, size, size + 1, factor):
                        size += 1
            if size == previous_size:  # the fit is exact, and further steps would only exchange predictors
                step_count = MAX_STEPS
                break
            size = _minimize_on_support(gram, cross_products, penalties, support, beta, size, factor, target_beta)
            step_count += 1
        _subtract_weighted_rows(cross_products, gram, support, size, beta, gradients)
        step_count += 1
        violation_count = 0
        for j in range(len(cross_products)):
            violation_count += abs(gradients[j]) - penalties[j] > 2 * KKT_TOLERANCE
        if not violation_count or step_count >= MAX_STEPS:
            return size


@compile_kernel
def _extend_cholesky(gram: FloatArray, support: IntArray, start: int, stop: int, factor: FloatArray) -> bool:
    """Compute rows `start:stop` of `factor`, whose diagonal is stored as its reciprocal.

    Return False if a predictor is collinear with the earlier ones. Its coefficient is then zero.
    """
    is_independent = True
    for i in range(start, stop):
        row = factor[i]
        gram_row = gram[support[i]]
        for j in range(i + 1):
            row[j] = gram_row[support[j]]
        for j in range(i + 1):
            value = row[j]
            for k in range(j):
                value -= row[k] * factor[j, k]
            if j < i:
                row[j] = value * factor[j, j]
            else:
                row[i] = 1 / math.sqrt(value) if value > 1e-9 * row[i] else 0.0
        is_independent &= row[i] > 0
    return is_independent


@compile_kernel
def _solve_cholesky(factor: FloatArray, size: int, values: FloatArray) -> None:
    """Replace the right-hand side `values` with the solution, by forward and back substitution."""
    for i in range(size):
        value = values[i]
        for j in range(i):
            value -= factor[i, j] * values[j]
        values[i] = value * factor[i, i]
    for i in range(size - 1, -1, -1):
        value = values[i] * factor[i, i]
        values[i] = value
        for j in range(i):
            values[j] -= factor[i, j] * value


@compile_kernel
def _subtract_weighted_rows(
    vector: FloatArray, matrix: FloatArray, support: IntArray, size: int, beta: FloatArray, output: FloatArray
) -> None:
    """Set `output` to `vector - beta @ matrix[support]`. Unrolling by four rows uses more memory bandwidth."""
    for j in range(len(output)):
        output[j] = vector[j]
    for i in range(0, size - 3, 4):
        row0, row1, row2, row3 = (
            matrix[support[i]],
            matrix[support[i + 1]],
            matrix[support[i + 2]],
            matrix[support[i + 3]],
        )
        beta0, beta1, beta2, beta3 = beta[i], beta[i + 1], beta[i + 2], beta[i + 3]
        for j in range(len(output)):
            output[j] -= beta0 * row0[j] + beta1 * row1[j] + beta2 * row2[j] + beta3 * row3[j]
    for i in range(size - size % 4, size):
        row0 = matrix[support[i]]
        beta0 = beta[i]
        for j in range(len(output)):
            output[j] -= beta0 * row0[j]


@compile_kernel
def _minimize_on_support(
    gram: FloatArray,
    cross_products: FloatArray,
    penalties: FloatArray,
    support: IntArray,
    beta: FloatArray,
    size: int,
    factor: FloatArray,
    target_beta: FloatArray,
) -> int:
    """Move `beta` to the minimum for its signs, removing each coefficient that would cross zero. Return the size."""
    while True:
        for i in range(size):
            target_beta[i] = cross_products[support[i]] - math.copysign(penalties[support[i]], beta[i])
        _solve_cholesky(factor, size, target_beta)
        step_length = 1.0
        blocking_index = NO_INDEX
        for i in range(size):
            if target_beta[i] * beta[i] <= 0 and penalties[support[i]] > 0:
                zero_crossing = beta[i] / (beta[i] - target_beta[i])
                if zero_crossing <= step_length:
                    step_length = zero_crossing
                    blocking_index = i
        for i in range(size):
            beta[i] += step_length * (target_beta[i] - beta[i])
        if blocking_index == NO_INDEX:
            return size
        size -= 1
        _remove_predictor(support, beta, blocking_index, size, factor)


@compile_kernel
def _remove_predictor(support: IntArray, beta: FloatArray, index: int, new_size: int, factor: FloatArray) -> None:
    """Remove `support[index]`, and make `factor` triangular again by Givens rotations."""
    for i in range(index, new_size):
        support[i] = support[i + 1]
        beta[i] = beta[i + 1]
        for j in range(i + 1):
            factor[i, j] = factor[i + 1, j]
        factor[i, i + 1] = 1 / factor[i + 1, i + 1]
    for i in range(index, new_size):
        inverse_norm = 1 / math.sqrt(factor[i, i] ** 2 + factor[i, i + 1] ** 2)
        cosine = factor[i, i] * inverse_norm
        sine = factor[i, i + 1] * inverse_norm
        factor[i, i] = inverse_norm
        for j in range(i + 1, new_size):
            left = factor[j, i]
            right = factor[j, i + 1]
            factor[j, i] = cosine * left + sine * right
            factor[j, i + 1] = cosine * right - sine * left


@compile_kernel
def _screen_predictors(gradients: FloatArray, penalties: FloatArray, ratios: FloatArray, working_set: IntArray) -> int:
    """Fill `working_set` with the predictors of the largest ratio of gradient to penalty, and return their number."""
    size = 0
    max_ratio = 0.0
    for j in range(len(gradients)):
        if abs(gradients[j]) > SCREENING_RATIO * penalties[j]:
            working_set[size] = j
            ratios[size] = abs(gradients[j]) / (penalties[j] + KKT_TOLERANCE)
            max_ratio = max(max_ratio, ratios[size])
            size += 1
    min_ratio = SCREENING_RATIO
    for _ in range(20):
        if size <= MAX_WORKING_SET_SIZE:
            break
        min_ratio += (max_ratio - min_ratio) / 8
        retained_count = 0
        for k in range(size):
            working_set[retained_count] = working_set[k]
            ratios[retained_count] = ratios[k]
            retained_count += ratios[k] >= min_ratio
        size = retained_count
    return size
