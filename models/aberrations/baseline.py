"""The result of a detection algorithm, and the count distribution that its limits and p-values use."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import betainc

from epicarta.models.common.kernels import FloatArray

MIN_EXCESS_DISPERSION = 1e-7  # at this excess over 1, the negative binomial equals the Poisson distribution to 7 digits
MIN_MEAN = 1e-12
PRIOR_CASES = 0.5  # Jeffreys' prior: a baseline of zeros does not make one case impossible


class Baseline(NamedTuple):
    """Arrays of one shape. They are NaN where the history is too short."""

    expected: FloatArray
    upper: FloatArray  # a count above it exceeds the baseline
    p_value: FloatArray  # of a count at least as high, allowing for the estimation error of the baseline


def get_lagged_counts(counts: FloatArray, period_count: int, max_lag: int) -> FloatArray:
    """Return a view of shape (`period_count`, series, `max_lag` + 1) of the last periods of `counts` (periods, series).

    The last axis is the lag, from 0. Periods before the first are NaN.
    """
    padded_counts = np.pad(counts, ((max_lag, 0), (0, 0)), constant_values=np.nan)
    return sliding_window_view(padded_counts, max_lag + 1, axis=0)[len(counts) - period_count :, :, ::-1]


def compute_tail_probability(counts: FloatArray, means: FloatArray, dispersions: FloatArray) -> FloatArray:
    """Return P(X >= `counts`) for a negative binomial X with `means` and variances `dispersions` * `means`."""
    excess = np.maximum(dispersions - 1, MIN_EXCESS_DISPERSION)
    probabilities = betainc(counts, np.maximum(means, MIN_MEAN) / excess, excess / (1 + excess))
    return np.where((counts <= 0) & ~np.isnan(means), 1.0, probabilities)


def compute_upper_limit(means: FloatArray, dispersions: FloatArray, alpha: float) -> FloatArray:
    """Return the 1 - `alpha` quantile of the distribution of `compute_tail_probability`. The arrays have one axis.

    It is found by bisection.
    """
    deviations = np.sqrt(means * dispersions)
    # Cantelli's inequality bounds the quantile of any distribution.
    lower = np.floor(means - deviations * np.sqrt(alpha / (1 - alpha))).clip(0)
    upper = np.ceil(means + deviations * np.sqrt((1 - alpha) / alpha))
    while (indices := np.flatnonzero(lower < upper)).size:
        middle = (lower[indices] + upper[indices]) // 2
        is_sufficient = compute_tail_probability(middle + 1, means[indices], dispersions[indices]) <= alpha
        upper[indices[is_sufficient]] = middle[is_sufficient]
        lower[indices[~is_sufficient]] = middle[~is_sufficient] + 1
    return np.asarray(upper)
