"""The error model: the change of a week's count is a shifted negative binomial, fitted to retrospective errors.

The shift is twice the expected removals, which gives the variance of a difference of two Poisson counts. A horizon
is the number of periods from a week's end to the origin.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.estimator import Changes, PastErrors

PRIOR_DISPERSION = 0.08  # the squared coefficient of variation of a large expected change
PRIOR_ORIGIN_COUNT = 3.0  # the weight of `PRIOR_DISPERSION`
SERIES_PRIOR_ORIGIN_COUNT = 15.0  # the weight of the pooled dispersion in that of one series
MIN_DISPERSION = 0.003
MAX_DISPERSION = 2.0
MAX_SQUARED_Z_SCORE = 4.0  # larger errors are winsorised, and left to the tails of the Student t
ORIGIN_HALF_LIFE = 8.0  # of a retrospective nowcast's weight, in origins
ITERATION_COUNT = 4
SPARSE_DISPERSION_FACTOR = 2.0  # times the floor on completeness: the dispersion added for few observed reports
HORIZON_BANDWIDTH = 0.25  # on the log scale
TAIL_DEGREES_OF_FREEDOM = 5.0  # of the Student t that allows for the error of the dispersion itself
WEEKLY_ERROR_CORRELATION = 0.5  # between periods 7 days apart
EPSILON = 1e-9


def sum_by_horizon(values: FloatArray, periods_per_week: int) -> FloatArray:
    """Return the weekly sums of `values` (..., periods, series), shape (..., horizons, series), newest week first."""
    period_count = values.shape[-2]
    ages = np.arange(period_count)[::-1] - np.arange(period_count - periods_per_week + 1)[:, None]
    return np.asarray(((ages >= 0) & (ages < periods_per_week)).astype(float) @ values)


def estimate_dispersions(errors: PastErrors, periods_per_week: int) -> FloatArray:
    """Return the dispersion by horizon and series, by iteratively weighted moments of the log `errors`."""
    shifts = 2 * errors.predicted.removed
    predicted = sum_by_horizon(errors.predicted.net + shifts, periods_per_week).clip(0)
    observed = sum_by_horizon(errors.observed + shifts, periods_per_week).clip(0)
    # By the delta method, a squared log error has the mean `poisson_variances + dispersion * sensitivities`.
    poisson_variances = predicted / (predicted + 1) ** 2 + EPSILON
    sensitivities = (predicted / (predicted + 1)) ** 2 + EPSILON**2
    squared_errors = np.log((observed + 1) / (predicted + 1)) ** 2 / sensitivities
    noise_ratios = poisson_variances / sensitivities

    log_horizons = np.log(np.arange(predicted.shape[1]) + 2)
    kernel = np.exp(-0.5 * ((log_horizons[:, None] - log_horizons) / HORIZON_BANDWIDTH) ** 2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    recency_weights = np.exp2(-np.arange(len(predicted)) / ORIGIN_HALF_LIFE)[:, None, None]
    dispersions = np.full(predicted.shape[1:], PRIOR_DISPERSION)
    for _ in range(ITERATION_COUNT):
        variances = dispersions + noise_ratios
        moments = np.minimum(squared_errors, MAX_SQUARED_Z_SCORE * variances) - noise_ratios
        weights = recency_weights * (dispersions / variances) ** 2
        moment_sums = kernel @ (weights * moments).sum(axis=0)
        weight_sums = kernel @ weights.sum(axis=0)
        pooled = moment_sums.sum(axis=1, keepdims=True) + PRIOR_ORIGIN_COUNT * PRIOR_DISPERSION
        pooled = (pooled / (weight_sums.sum(axis=1, keepdims=True) + PRIOR_ORIGIN_COUNT)).clip(MIN_DISPERSION)
        dispersions = (moment_sums + SERIES_PRIOR_ORIGIN_COUNT * pooled) / (weight_sums + SERIES_PRIOR_ORIGIN_COUNT)
        dispersions = dispersions.clip(MIN_DISPERSION, MAX_DISPERSION)
    return np.asarray(dispersions + SPARSE_DISPERSION_FACTOR * errors.min_completeness)


def compute_change_quantiles(changes: Changes, dispersions: FloatArray, quantiles: Sequence[float]) -> FloatArray:
    """Return the `quantiles` of weekly `changes`, in a new last axis. `dispersions` has the shape of `changes`.

    Outer quantiles use a larger dispersion, which gives large counts the tails of a Student t.
    """
    shifts = np.maximum((2 * changes.removed).round(), np.ceil(-changes.net - EPSILON))[..., None]
    means = (changes.net[..., None] + shifts).clip(EPSILON)
    normal_scores = special.ndtri(quantiles)
    t_scores = special.stdtrit(TAIL_DEGREES_OF_FREEDOM, quantiles)
    tail_factors = np.divide(t_scores, normal_scores, out=np.ones(len(t_scores)), where=normal_scores != 0) ** 2
    sizes = 1 / (dispersions[..., None] * tail_factors)
    return np.asarray(stats.nbinom.ppf(quantiles, sizes, sizes / (sizes + means)) - shifts)


def sample_changes(
    changes: Changes, dispersions: FloatArray, common_share: float, period_days: int, draw_count: int, seed: int
) -> FloatArray:
    """Return `draw_count` draws of `changes` (periods, series), as Poisson counts with log-normal means.

    `dispersions` are by horizon and series. The log errors are a first-order autoregression over the periods, and
    `common_share` of their variance is common to all series.
    """
    random = np.random.default_rng(seed)
    period_count, series_count = changes.net.shape
    periods_per_week = 7 // period_days
    correlation = WEEKLY_ERROR_CORRELATION ** (1 / periods_per_week)
    # A period takes the dispersion of the week in whose newer half it lies.
    horizons = (np.arange(period_count)[::-1] - periods_per_week // 3).clip(0, len(dispersions) - 1)
    log_sds = np.sqrt(np.log1p(dispersions[horizons]))
    tail_scales = np.sqrt(TAIL_DEGREES_OF_FREEDOM / random.chisquare(TAIL_DEGREES_OF_FREEDOM, (draw_count, 1)))

    draws = np.empty((draw_count, period_count, series_count))
    errors = np.zeros((draw_count, series_count))
    for period, (net, removed, log_sd) in enumerate(zip(*changes, log_sds, strict=True)):
        innovations = np.sqrt(1 - common_share) * random.standard_normal(errors.shape)
        innovations += np.sqrt(common_share) * random.standard_normal((draw_count, 1))
        errors = correlation * errors + np.sqrt(1 - correlation**2) * innovations if period else innovations
        factors = np.exp(log_sd * (tail_scales * errors).clip(-4, 4) - log_sd**2 / 2)
        means = net + (net + 2 * removed) * (factors - 1)
        removal_means = np.maximum(removed, -means)
        draws[:, period] = random.poisson(means + removal_means) - random.poisson(removal_means)
    return draws
