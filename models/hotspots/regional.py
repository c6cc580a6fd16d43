"""The share of the forecast that each area gets under the recent rule, from its own and its region's incidence.

The exponents were fitted to German districts in 2021 and 2023, and to US counties from April to August 2020.
"""

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray

REGION_AREA_COUNT = 24  # the nearest other areas
PRIOR_CASES = 1.0  # shape of the gamma prior that shrinks an incidence (empirical Bayes)
BETWEEN_AREA_VARIANCE = 0.05  # of log growth, in the inverse-variance weights of a region's areas
ANSCOMBE_OFFSET = 0.375
LATEST_LEVEL_WEIGHT = 0.3  # of the exponentially weighted level; the last week's incidence has the remainder
REGIONAL_LEVEL_WEIGHT = 0.1
REGIONAL_GROWTH_EXPONENT = 0.45


def compute_regional_weights(
    weekly_counts: FloatArray, latest_levels: FloatArray, exposure: FloatArray, neighbours: IntArray
) -> FloatArray:
    """Return a weight for each area that is proportional to its expected cases.

    `weekly_counts` (weeks, areas) are newest first, and `latest_levels` is from `compute_latest_levels`. `exposure` is
    NaN for an area without a report or a population, whose own counts are then its weight. `neighbours` has the
    indices of each area's region. Only the region's growth is extrapolated: an area's own is mostly noise.
    """
    is_known = ~np.isnan(exposure)
    if not is_known.any():
        return np.asarray(weekly_counts[0])
    overall_incidence = (weekly_counts[:, is_known].sum(axis=1, keepdims=True) + 0.5) / exposure[is_known].sum()
    expected_counts = overall_incidence * exposure
    log_ratios = np.log((weekly_counts + PRIOR_CASES) / (expected_counts + PRIOR_CASES))
    log_growth = log_ratios[0] - log_ratios[1:].mean(axis=0)
    sampling_variances = 1 / (weekly_counts[0] + PRIOR_CASES) + 1 / (weekly_counts[1:].sum(axis=0) + PRIOR_CASES)
    neighbour_weights = (is_known / (sampling_variances + BETWEEN_AREA_VARIANCE))[neighbours]
    neighbour_weights /= neighbour_weights.sum(axis=1, keepdims=True).clip(1e-12)

    def average_over_region(values: FloatArray) -> FloatArray:
        return np.asarray(np.nansum(values[neighbours] * neighbour_weights, axis=1))

    regional_log_ratios = average_over_region(log_ratios[0])
    regional_log_growth = average_over_region(log_growth)
    prior_means = expected_counts[0] * np.exp(regional_log_ratios)
    counts = (1 - LATEST_LEVEL_WEIGHT) * weekly_counts[0] + LATEST_LEVEL_WEIGHT * latest_levels
    posterior_means = prior_means * (counts + PRIOR_CASES) / (prior_means + PRIOR_CASES)
    log_factors = REGIONAL_LEVEL_WEIGHT * (regional_log_ratios - log_ratios[0])
    log_factors += REGIONAL_GROWTH_EXPONENT * regional_log_growth
    return np.asarray(np.where(is_known, posterior_means * np.exp(log_factors), counts))


def compute_latest_levels(counts: FloatArray, period_weights: FloatArray, week_total: float) -> FloatArray:
    """Return the mean of `counts` (periods, areas) under `period_weights`, scaled to sum to `week_total`.

    The mean is on the square-root scale (Anscombe transform), where a single large report has little influence.
    """
    root_means = np.average(np.sqrt(counts + ANSCOMBE_OFFSET), axis=0, weights=period_weights)
    levels = (root_means**2 - ANSCOMBE_OFFSET).clip(0)
    return np.asarray(levels * week_total / max(levels.sum(), 1e-12))
