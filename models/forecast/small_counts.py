"""The negative binomial forecast of small counts, for which a median and its residuals say too little."""

from functools import lru_cache

import numpy as np
from scipy import linalg, optimize, special

from epicarta.models.common.kernels import FloatArray

MAX_SMALL_COUNT = 1
DECISIVE_PREDICTORS = [2, 5]  # the mean of 4 weeks, and the share of the whole
MAX_SURPRISE = 4  # in the regression, a count is limited to this multiple of 1 plus its predicted mean
MEMORY_ROW_COUNT = 4000  # the more rows a week adds, the faster earlier weeks are forgotten
HISTORY_WINDOWS = (1, 4, 13, 52)  # weeks
PRIOR_COEFFICIENTS = np.array([0.4, 0.1, 0.2, 0.1, 0, 0.2])
PRIOR_PRECISION = 3
MIN_MEAN = 1e-3
SIZES = np.array([0.1, 0.25, 0.5, 1, 2, 5, 20])  # the candidates for the negative binomial's size
PRIOR_LOG_LIKELIHOODS = -np.abs(np.log(SIZES / 2))
MEAN_GRID = np.geomspace(MIN_MEAN, 100, 400)
MAX_COUNT = 2000


def build_count_predictors(medians: FloatArray, weekly_counts: FloatArray) -> FloatArray:
    """Return the predictors (horizons, series, predictors) of the mean count, each of which is itself an estimate.

    They are the `medians` (horizons, series), the means of `weekly_counts` (weeks, series) in `HISTORY_WINDOWS`, and
    the usual share of the median of the last series, which is the whole.
    """
    is_known = ~np.isnan(weekly_counts)
    counts = np.nan_to_num(weekly_counts)
    means = [counts[:window].sum(axis=0) / is_known[:window].sum(axis=0).clip(1) for window in HISTORY_WINDOWS]
    shares = (means[-1] + np.median(means[-1]) + MIN_MEAN) / (means[-1][-1] + np.median(means[-1]) * len(means[-1]) + 1)
    shared_counts = np.nan_to_num(medians[:, -1:]) * shares
    return np.stack(np.broadcast_arrays(medians, *means, shared_counts), axis=-1)


def find_small_series(predictors: FloatArray) -> np.ndarray:
    """Return whether each series of `predictors` (series, predictors) gets this distribution."""
    has_median = ~np.isnan(predictors[:, 0])
    return np.asarray(has_median & (predictors[:, DECISIVE_PREDICTORS] < MAX_SMALL_COUNT).all(axis=1))


class SmallCountModel:
    """A recursive non-negative regression of one horizon's mean, and the likelihood of each of `SIZES`."""

    def __init__(self) -> None:
        """Start from `PRIOR_COEFFICIENTS`."""
        self._gram = np.zeros((len(PRIOR_COEFFICIENTS),) * 2)
        self._moments = np.zeros(len(PRIOR_COEFFICIENTS))
        self._coefficients = PRIOR_COEFFICIENTS
        self._log_likelihoods = np.zeros(len(SIZES))

    def add_week(self, predictors: FloatArray, actual_counts: FloatArray) -> None:
        """Update the model with the `actual_counts` (series,) that followed `predictors` (series, predictors)."""
        is_used = find_small_series(predictors) & ~np.isnan(actual_counts)
        design = predictors[is_used]
        means = self._predict_means(design)
        actual_counts = actual_counts[is_used]
        weighted_design = design.T / (means + means**2 + 0.1)  # the inverse variance, with a floor
        forgetting_factor = MEMORY_ROW_COUNT / (MEMORY_ROW_COUNT + len(design))
        self._gram = forgetting_factor * self._gram + weighted_design @ design
        limited_counts = np.minimum(actual_counts, MAX_SURPRISE * (means + 1))
        self._moments = forgetting_factor * self._moments + weighted_design @ limited_counts
        factor = linalg.cholesky(self._gram + PRIOR_PRECISION * np.eye(len(PRIOR_COEFFICIENTS)))
        moments = self._moments + PRIOR_PRECISION * PRIOR_COEFFICIENTS
        self._coefficients = optimize.nnls(factor, linalg.solve_triangular(factor, moments, trans="T"))[0]
        log_likelihoods = _compute_log_probabilities(actual_counts, means, SIZES[:, None]).sum(axis=1)
        self._log_likelihoods = forgetting_factor * self._log_likelihoods + log_likelihoods

    def predict_quantiles(self, predictors: FloatArray, levels: FloatArray) -> FloatArray:
        """Return the counts (series, `levels`) for `predictors` (series, predictors), at the most likely size."""
        size = SIZES[(self._log_likelihoods + PRIOR_LOG_LIKELIHOODS).argmax()]
        grid_indices = np.searchsorted(MEAN_GRID[:-1], self._predict_means(predictors))
        return np.asarray(_build_quantile_table(size, tuple(levels))[grid_indices])

    def _predict_means(self, predictors: FloatArray) -> FloatArray:
        return np.asarray((predictors @ self._coefficients).clip(MIN_MEAN))


def _compute_log_probabilities(counts: FloatArray, means: FloatArray, sizes: FloatArray | float) -> FloatArray:
    coefficients = special.gammaln(counts + sizes) - special.gammaln(sizes) - special.gammaln(counts + 1)
    return np.asarray(coefficients - sizes * np.log1p(means / sizes) - counts * np.log1p(sizes / means))


@lru_cache(maxsize=32)
def _build_quantile_table(size: float, levels: tuple[float, ...]) -> FloatArray:
    """Return the quantiles (`MEAN_GRID`, `levels`) at `size`. A lookup is far faster than inverting each forecast."""
    probabilities = np.exp(_compute_log_probabilities(np.arange(MAX_COUNT, dtype=float), MEAN_GRID[:, None], size))
    return np.array([np.searchsorted(row, levels) for row in probabilities.cumsum(axis=1)], float)
