"""The expected final count of each period: local log-linear smoothing, with gamma-Poisson credibility."""

import numpy as np

from epicarta.models.common.kernels import FloatArray

BANDWIDTHS = {1: 9.0, 7: 2.5}  # of the Gaussian kernel, in periods, by `period_days`
SLOPE_PRIOR_SDS = {1: 0.015, 7: 0.06}  # of the log growth per period, by `period_days`
AREA_SLOPE_FACTOR = 0.4  # the same for an area's growth relative to the total's
WEEKDAY_PRIOR_CASES = 20.0
TOTAL_PRIOR_CASES = 60.0  # the reported count at which a period's own count weighs as much as the smoothed one
AREA_PRIOR_CASES = 60.0
EMPTY_AREA_CASES = 0.3  # added to each area's smoothing window, so that an area without a case can receive one
EPSILON = 1e-9


def estimate_total_incidence(counts: FloatArray, completeness: FloatArray, period_days: int) -> FloatArray:
    """Return the expected final total of each period, shape (periods, 1).

    `counts` are as reported, and `completeness` is their expected share of the final ones, or 0 where they are
    missing. Both have shape (periods, areas).
    """
    totals = counts.sum(axis=1, keepdims=True)
    area_sizes = counts.sum(axis=0) + EPSILON
    exposures = (completeness @ area_sizes / area_sizes.sum())[:, None]
    slope_sd = SLOPE_PRIOR_SDS[period_days]
    means = _smooth_log_linear(totals, exposures, BANDWIDTHS[period_days], slope_sd)
    if period_days == 1:
        weekdays = np.arange(len(totals)) % 7
        observed = np.bincount(weekdays, totals[:, 0]) + WEEKDAY_PRIOR_CASES
        expected = np.bincount(weekdays, (means * exposures)[:, 0]) + WEEKDAY_PRIOR_CASES
        effects = (observed / expected)[weekdays, None]
        means = effects * _smooth_log_linear(totals, exposures * effects, BANDWIDTHS[period_days], slope_sd)
    return np.asarray(means * (totals + TOTAL_PRIOR_CASES) / (means * exposures + TOTAL_PRIOR_CASES))


def estimate_series_incidence(
    counts: FloatArray, completeness: FloatArray, total_incidence: FloatArray, period_days: int
) -> FloatArray:
    """Return the expected final `counts`, shape (periods, series), by smoothing each one's share of `total_incidence`.

    `counts` and `completeness` are as in `estimate_total_incidence`.
    """
    offsets = total_incidence + EPSILON
    slope_sd = AREA_SLOPE_FACTOR * SLOPE_PRIOR_SDS[period_days]
    means = offsets * _smooth_log_linear(counts, completeness * offsets, BANDWIDTHS[period_days], slope_sd)
    return np.asarray(means * (counts + AREA_PRIOR_CASES) / (means * completeness + AREA_PRIOR_CASES))


def share_with_empty_areas(incidence: FloatArray, is_eligible: np.ndarray, period_days: int) -> FloatArray:
    """Return `incidence` (periods, areas) with a small part of each period's total moved to all `is_eligible` cells."""
    totals = incidence.sum(axis=1, keepdims=True)
    eligible_counts = is_eligible.sum(axis=1, keepdims=True).clip(1)
    prior_incidence = np.minimum(EMPTY_AREA_CASES / BANDWIDTHS[period_days], 0.1 * totals / eligible_counts)
    smoothed = incidence + prior_incidence * is_eligible
    return np.asarray(smoothed * totals / (smoothed.sum(axis=1, keepdims=True) + EPSILON))


def _smooth_log_linear(counts: FloatArray, exposures: FloatArray, bandwidth: float, slope_sd: float) -> FloatArray:
    """Return the rate of `counts` per unit of `exposures`, both (periods, series), by local Poisson regression.

    The slope is one Newton step from 0, under a normal prior with standard deviation `slope_sd`.
    """
    periods = np.arange(len(counts), dtype=float)
    lags = periods - periods[:, None]
    kernel = np.exp(-0.5 * (lags / bandwidth) ** 2)
    local_exposures = kernel @ exposures + EPSILON**2
    local_counts = kernel @ counts
    mean_lags = (kernel * lags) @ exposures / local_exposures
    lag_variances = ((kernel * lags**2) @ exposures / local_exposures - mean_lags**2).clip(0)
    scores = (kernel * lags) @ counts - local_counts * mean_lags
    slopes = scores / (local_counts * lag_variances + slope_sd**-2)
    log_trends = (-slopes * mean_lags - slopes**2 * lag_variances / 2).clip(-3, 3)
    return np.asarray(local_counts / local_exposures * np.exp(log_trends))
