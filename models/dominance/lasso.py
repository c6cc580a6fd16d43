"""The rigorous lasso of each series on all the others, with the pass schedule of R's `hdm`.

It minimizes RSS + λ Σ ψ_j |β_j|. All regressions share one Gram matrix, and each pass computes the penalty loadings ψ
of a block of regressions in one matrix product.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray
from epicarta.models.dominance.lasso_kernels import (
    INITIAL_PREDICTOR_COUNT,
    MAX_PASSES,
    RegressionBlock,
    initialize_residuals,
    run_pass,
)

PENALTY_MULTIPLIER = 1.1  # `c` in hdm
BLOCK_SIZE = 256  # regressions


class LassoFit(NamedTuple):
    """The regressions of all responses."""

    coefficients: csr_array  # (responses, predictors)
    residual_variance: FloatArray  # (responses,)


def compute_penalty_level(period_count: int, predictor_count: int) -> float:
    """Return λ for `period_count` observations and `predictor_count` penalized predictors."""
    gamma = 0.1 / math.log(period_count)
    return 2 * PENALTY_MULTIPLIER * math.sqrt(period_count) * NormalDist().inv_cdf(1 - gamma / (2 * predictor_count))


def fit_rigorous_lasso(
    series: FloatArray, lagged_series: FloatArray | None = None, *, is_post_lasso: bool = True, bandwidth: int = 1
) -> LassoFit:
    """Return the regression of each row of `series` (areas, periods) on the other rows, or on `lagged_series`.

    `lagged_series` is (lags × areas, periods), and the lags of the response are not penalized. If `is_post_lasso`, the
    coefficients are least squares on the support. A `bandwidth` above 1 makes the loadings robust to autocorrelation.
    """
    is_lagged = lagged_series is not None
    responses = _centre_rows(series)
    predictors = responses if lagged_series is None else _centre_rows(lagged_series)
    area_count, period_count = responses.shape
    self_indices = np.arange(len(predictors)).reshape(-1, area_count).T
    gram = predictors @ predictors.T
    penalty_level = compute_penalty_level(period_count, len(predictors) - self_indices.shape[1])
    penalty_scale = penalty_level / 2 / math.sqrt(period_count)
    predictor_products = [_compute_lagged_products(predictors, lag).T for lag in range(bandwidth)]

    coefficient_blocks = []
    residual_variance = np.empty(area_count)
    for block_start in range(0, area_count, BLOCK_SIZE):
        rows = slice(block_start, block_start + BLOCK_SIZE)
        cross_products = responses[rows] @ predictors.T if is_lagged else gram[rows]
        block = _allocate_block(responses[rows], self_indices[rows], cross_products)
        initialize_residuals(predictors, gram, block, is_lagged)
        pending_rows = np.arange(len(block.responses))
        for pass_index in range(MAX_PASSES):
            squared_loadings = _compute_squared_loadings(block.residuals[pending_rows], predictor_products)
            pass_scale = penalty_scale / 2 if is_post_lasso and pass_index == 0 else penalty_scale
            pending_count = run_pass(
                predictors,
                gram,
                block,
                is_lagged,
                pending_rows,
                squared_loadings,
                pass_scale,
                is_post_lasso,
                pass_index,
            )
            if not pending_count:
                break
            pending_rows = pending_rows[:pending_count]
        coefficient_blocks.append(_build_coefficient_matrix(block))
        residual_variance[rows] = block.residuals.var(axis=1, ddof=1)
    return LassoFit(vstack(coefficient_blocks, format="csr"), residual_variance)


def _centre_rows(values: FloatArray) -> FloatArray:
    return np.ascontiguousarray(values - values.mean(axis=1, keepdims=True))


def _allocate_block(responses: FloatArray, self_indices: IntArray, cross_products: FloatArray) -> RegressionBlock:
    regression_count, period_count = responses.shape
    support_shape = (regression_count, period_count + self_indices.shape[1] + INITIAL_PREDICTOR_COUNT)
    return RegressionBlock(
        responses=responses,
        self_indices=self_indices.copy(),
        cross_products=cross_products,
        gradients=cross_products.copy(),
        support_sizes=np.zeros(regression_count, int),
        supports=np.zeros(support_shape, int),
        lasso_coefficients=np.zeros(support_shape),
        coefficients=np.zeros(support_shape),
        residuals=responses.copy(),
        residual_sds=responses.std(axis=1, ddof=1)[:, None].repeat(MAX_PASSES + 1, axis=1),
    )


def _compute_squared_loadings(residuals: FloatArray, predictor_products: Sequence[Float32Array]) -> Float32Array:
    """Return ψ² times the number of periods, by the Newey–West estimator with one lag per `predictor_products`."""
    bandwidth = len(predictor_products)
    squared_loadings = _compute_lagged_products(residuals, 0) @ predictor_products[0]
    for lag in range(1, bandwidth):
        bartlett_weight = 1 - lag / bandwidth
        squared_loadings += 2 * bartlett_weight * _compute_lagged_products(residuals, lag) @ predictor_products[lag]
    return squared_loadings


def _compute_lagged_products(values: FloatArray, lag: int) -> Float32Array:
    """Return each row times itself `lag` periods earlier. Loadings only select predictors, so float32 suffices."""
    return (values[:, lag:] * values[:, : values.shape[1] - lag]).astype(np.float32)


def _build_coefficient_matrix(block: RegressionBlock) -> csr_array:
    is_in_support = np.arange(block.supports.shape[1]) < block.support_sizes[:, None]
    indices = (is_in_support.nonzero()[0], block.supports[is_in_support])
    return csr_array((block.coefficients[is_in_support], indices), block.cross_products.shape)
