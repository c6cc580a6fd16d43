"""The instantaneous reproduction number of Cori et al. (2013), in closed form for many series at once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaincinv

from epicarta.models.common.kernels import FloatArray

PRIOR_SHAPE = 1.0  # with `PRIOR_RATE`, EpiEstim's default: a gamma prior with mean 5 and standard deviation 5
PRIOR_RATE = 0.2
MIN_INFORMATIVE_CASES = 11  # from this count in a window, the posterior coefficient of variation is under 0.3
MAX_UNKNOWN_WEIGHT = 0.01  # the share of the serial interval that may fall on unknown counts
INTERVAL_QUANTILES = (0.025, 0.975)


class Posterior(NamedTuple):
    """Gamma distributions of Rt, as arrays of one shape. Both are NaN where there is no estimate."""

    shape: FloatArray
    rate: FloatArray

    @property
    def mean(self) -> FloatArray:
        """The posterior mean."""
        return self.shape / self.rate

    def compute_interval(self) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper limits of the equal-tailed 95% credible interval."""
        # The shapes of complete counts are integers, so few are distinct.
        codes, shapes = pd.factorize(self.shape.ravel(), use_na_sentinel=False)
        limits = gammaincinv(shapes, np.array(INTERVAL_QUANTILES)[:, None])
        lower, upper = limits[:, codes.reshape(self.shape.shape)] / self.rate
        return lower, upper


def estimate_posterior(
    counts: FloatArray,
    weights: FloatArray,
    window_length: int,
    window_ends: np.ndarray,
    change_draws: FloatArray | None = None,
) -> Posterior:
    """Return the posterior of Rt in the `window_length` periods up to each of `window_ends`: (windows, series).

    `counts` has shape (periods, series), and `weights` is the serial interval by lag from 0. `change_draws` has shape
    (draws, periods, series), and is added to the last periods of `counts`. The posterior is then the gamma
    distribution with the mean and variance of the mixture over the draws.

    A window has no estimate if it includes the first period or a NaN count, or if more than `MAX_UNKNOWN_WEIGHT` of
    its infectiousness is unknown.
    """
    window_kernel = np.ones(window_length)
    case_filter = _build_filter(window_kernel, len(counts), window_ends)
    infectiousness_filter = _build_filter(np.convolve(weights, window_kernel), len(counts), window_ends)
    is_unknown = np.isnan(counts)
    known_counts = np.where(is_unknown, 0, counts)
    shape = PRIOR_SHAPE + case_filter @ counts  # NaN if a count of the window is
    rate = PRIOR_RATE + infectiousness_filter @ known_counts
    shape[window_ends < window_length] = np.nan
    if is_unknown.any():
        shape[infectiousness_filter @ is_unknown > MAX_UNKNOWN_WEIGHT * window_length] = np.nan
    if change_draws is not None:
        start = len(counts) - change_draws.shape[1]
        rows = np.flatnonzero(window_ends >= start)
        shape_draws = shape[rows] + case_filter[rows, start:].toarray() @ change_draws
        rate_draws = rate[rows] + infectiousness_filter[rows, start:].toarray() @ change_draws
        shape[rows], rate[rows] = _match_moments(Posterior(shape_draws, rate_draws))
    return Posterior(shape, np.where(np.isnan(shape), np.nan, rate))


def _build_filter(kernel: FloatArray, period_count: int, row_indices: np.ndarray) -> sparse.csr_array:
    """Return the rows `row_indices` of the matrix that convolves `period_count` periods with the causal `kernel`."""
    columns = row_indices[:, None] - np.arange(len(kernel))
    values = kernel * (columns >= 0)
    row_starts = np.arange(len(row_indices) + 1) * len(kernel)
    return sparse.csr_array((values.ravel(), columns.ravel().clip(0), row_starts), (len(row_indices), period_count))


def _match_moments(components: Posterior) -> Posterior:
    """Return the gamma distribution with the moments of the equal mixture of `components` along the first axis."""
    means = components.mean
    mean = means.mean(axis=0)
    variance = (means / components.rate).mean(axis=0) + means.var(axis=0)
    return Posterior(mean**2 / variance, mean / variance)
