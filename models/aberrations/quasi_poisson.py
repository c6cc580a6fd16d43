"""Many quasi-Poisson regressions with one design: a level for each block of the year, and a log-linear trend.

Given the slope, each level has a closed form. The slope therefore comes from a one-dimensional Newton iteration on the
profile likelihood, for all regressions at once.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from epicarta.models.common.kernels import FloatArray

MAX_ITERATIONS = 25
SLOPE_TOLERANCE = 1e-7
MAX_SLOPE_STEP = 2.0
OUTLIER_RESIDUAL = 2.58
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Design:
    """The covariates of the observations. The prediction is for block 0 at time 0."""

    times: FloatArray  # (observations,), in years
    blocks: np.ndarray  # (observations,), from 0
    membership: FloatArray  # (observations, blocks): the indicator of `blocks`

    @classmethod
    def from_covariates(cls, times: FloatArray, blocks: np.ndarray) -> Self:
        """Return the design of the observations at `times` in `blocks`."""
        return cls(times, blocks, np.eye(blocks.max() + 1)[blocks])

    def compute_moments(self, weights: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the sum of `weights`, and the weighted mean and variance of `times`, each as (regressions, blocks)."""
        sums = weights @ self.membership + TINY
        means = weights @ (self.membership * self.times[:, None]) / sums
        variances = weights @ (self.membership * self.times[:, None] ** 2) / sums - means**2
        return sums, means, variances


@dataclass(frozen=True, eq=False)
class Regression:
    """The fitted regressions. Each array has shape (regressions,)."""

    expected: FloatArray  # the prediction. NaN if the slope did not converge
    dispersion: FloatArray  # at least 1
    dispersion_bound: FloatArray  # the dispersion before outliers were downweighted, plus its standard error
    leverage: FloatArray  # the variance of `expected`, over that of one count with this mean


def fit_reweighted(design: Design, counts: FloatArray, *, has_trend: bool) -> Regression:
    """Fit `counts` (regressions, observations; NaN if unknown), and refit with past outbreaks downweighted.

    An observation whose standardized Anscombe residual r exceeds `OUTLIER_RESIDUAL` gets a weight proportional to 1/r².
    """
    is_known = ~np.isnan(counts)
    counts = np.where(is_known, counts, 0.0)
    weights = is_known.astype(float)
    observation_counts = weights.sum(axis=1)
    parameter_counts = (weights @ design.membership > 0).sum(axis=1) + has_trend
    degrees_of_freedom = np.maximum(observation_counts - parameter_counts, 1)

    first_fit = _fit_weighted(design, counts, weights, np.zeros(len(counts)) if has_trend else None)
    first_dispersion = first_fit.compute_dispersion(degrees_of_freedom)
    squared_residuals = first_fit.compute_squared_excess_residuals(first_dispersion)
    weights = weights / np.where(squared_residuals > OUTLIER_RESIDUAL**2, squared_residuals, 1.0)
    weights *= (observation_counts / weights.sum(axis=1))[:, None]

    final_fit = _fit_weighted(design, counts, weights, first_fit.slopes)
    return Regression(
        expected=np.where(first_fit.is_converged & final_fit.is_converged, final_fit.levels[:, 0], np.nan),
        dispersion=final_fit.compute_dispersion(degrees_of_freedom),
        dispersion_bound=first_dispersion + first_fit.compute_dispersion_error(degrees_of_freedom),
        leverage=final_fit.compute_prediction_leverage(),
    )


@dataclass(frozen=True, eq=False)
class _WeightedFit:
    design: Design
    counts: FloatArray  # (regressions, observations), like `weights` and `means`
    weights: FloatArray
    means: FloatArray
    levels: FloatArray  # (regressions, blocks), like the next two: the mean of each block at time 0
    exposures: FloatArray  # the weighted sum of the trend factors
    mean_times: FloatArray
    slopes: FloatArray | None  # None without a trend
    slope_variances: FloatArray  # at a dispersion of 1; 0 without a trend
    is_converged: np.ndarray

    @cached_property
    def pearson_terms(self) -> FloatArray:
        """The weighted squared Pearson residual of each count."""
        return np.asarray(self.weights * (self.counts - self.means) ** 2 / self.means)

    def compute_dispersion(self, degrees_of_freedom: FloatArray) -> FloatArray:
        """Return Pearson's statistic over `degrees_of_freedom`, and at least 1."""
        return np.asarray(np.maximum(self.pearson_terms.sum(axis=1) / degrees_of_freedom, 1))

    def compute_dispersion_error(self, degrees_of_freedom: FloatArray) -> FloatArray:
        """Return the standard error of `compute_dispersion` with `degrees_of_freedom`, from the spread of its terms."""
        return np.asarray(self.pearson_terms.std(axis=1) * np.sqrt(self.counts.shape[1]) / degrees_of_freedom)

    def compute_squared_excess_residuals(self, dispersion: FloatArray) -> FloatArray:
        """Return the squared standardized Anscombe residual of each count above its mean, and 0 for the others."""
        rows, columns = np.nonzero(self.counts > self.means)
        blocks = self.design.blocks[columns]
        means = self.means[rows, columns]
        time_offsets = self.design.times[columns] - self.mean_times[rows, blocks]
        block_sums = self.levels[rows, blocks] * self.exposures[rows, blocks]
        leverages = means * (1 / block_sums + time_offsets**2 * self.slope_variances[rows])
        residuals = 1.5 * np.sqrt(means) * (np.cbrt(self.counts[rows, columns] / means) ** 2 - 1)
        squared_residuals = np.zeros(self.counts.shape)
        squared_residuals[rows, columns] = residuals**2 / (dispersion[rows] * np.maximum(1 - leverages, 1e-9))
        return squared_residuals

    def compute_prediction_leverage(self) -> FloatArray:
        """Return the leverage that an observation in block 0 at time 0 would have."""
        trend_leverage = self.levels[:, 0] * self.mean_times[:, 0] ** 2 * self.slope_variances
        return np.asarray(1 / self.exposures[:, 0] + trend_leverage)


def _fit_weighted(design: Design, counts: FloatArray, weights: FloatArray, slopes: FloatArray | None) -> _WeightedFit:
    """Return the maximum-likelihood fit. The iteration starts from `slopes`, and None means no trend."""
    weighted_counts = weights * counts
    block_sums = weighted_counts @ design.membership
    is_converged = np.ones(len(counts), bool)
    trend_factors = np.ones(counts.shape)
    if slopes is not None:
        slopes, is_converged = _solve_slopes(design, weights, block_sums, weighted_counts @ design.times, slopes)
        trend_factors = np.exp(slopes[:, None] * design.times)
    exposures, mean_times, time_variances = design.compute_moments(weights * trend_factors)
    levels = block_sums / exposures
    information = np.maximum((block_sums * time_variances).sum(axis=1), 1e-9)
    return _WeightedFit(
        design=design,
        counts=counts,
        weights=weights,
        means=levels[:, design.blocks] * trend_factors + TINY,
        levels=levels,
        exposures=exposures,
        mean_times=mean_times,
        slopes=slopes,
        slope_variances=np.zeros(len(counts)) if slopes is None else 1 / information,
        is_converged=is_converged,
    )


def _solve_slopes(
    design: Design, weights: FloatArray, block_sums: FloatArray, time_sums: FloatArray, initial_slopes: FloatArray
) -> tuple[FloatArray, np.ndarray]:
    """Return the slopes at which the fitted counts have the observed `time_sums`, and whether each converged."""
    slopes = initial_slopes.copy()
    active = np.arange(len(slopes))
    for _ in range(MAX_ITERATIONS):
        trend_factors = np.exp(slopes[active, None] * design.times)
        _, mean_times, time_variances = design.compute_moments(weights[active] * trend_factors)
        scores = time_sums[active] - (block_sums[active] * mean_times).sum(axis=1)
        information = np.maximum((block_sums[active] * time_variances).sum(axis=1), 1e-9)
        steps = (scores / information).clip(-MAX_SLOPE_STEP, MAX_SLOPE_STEP)
        slopes[active] += steps
        active = active[np.abs(steps) > SLOPE_TOLERANCE]
        if not active.size:
            break
    is_converged = np.ones(len(slopes), bool)
    is_converged[active] = False
    return np.where(is_converged, slopes, 0.0), is_converged
