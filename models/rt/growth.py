"""The exponential growth rate from one week to the next, with an interval that allows for overdispersion.

The estimate is the Haldane-Anscombe log ratio of the two counts. The variance of a log count is that of a negative
binomial, times a scale that is estimated from the third differences of the recent log counts. These differences
cancel any growth that changes at a constant pace.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from epicarta.models.common.kernels import FloatArray

NORMAL_QUANTILE = 1.96  # of a 95% interval
CONTINUITY_CORRECTION = 0.5
PRIOR_DISPERSION = 0.05**2  # the squared coefficient of variation of a large weekly count
HISTORY_WEEK_COUNT = 20
DIFFERENCE_ORDER = 3
DIFFERENCES_PER_DEGREE_OF_FREEDOM = 2.3  # 1 + 2 * the sum of the squared autocorrelations of third differences
PRIOR_DIFFERENCE_COUNT = 1.0  # the weight of a scale of 1 in the scale of a size class
MAX_POOLED_DIFFERENCE_COUNT = 12.0  # the weight of the scale of a size class in that of one series
MIN_DEGREES_OF_FREEDOM = 3.0
SIZE_CLASS_RATIO = 4.0
SIZE_BANDWIDTH = 0.6  # on the log scale. Weeks of another size say little about the scale at the current one


class Growth(NamedTuple):
    """The exponential growth `rate` per day of each series, and the limits of its 95% interval."""

    rate: FloatArray
    lower: FloatArray
    upper: FloatArray


def compute_log_ratios(cases: FloatArray, previous_cases: FloatArray) -> FloatArray:
    """Return the log of `cases` over `previous_cases`, with a continuity correction of both."""
    return np.asarray(np.log((cases + CONTINUITY_CORRECTION) / (previous_cases + CONTINUITY_CORRECTION)))


def compute_doubling_days(growth_rate: FloatArray) -> FloatArray:
    """Return the doubling time at the daily `growth_rate`. A negative value is a halving time, and a rate of 0 NaN."""
    return np.asarray(np.log(2) / np.where(growth_rate == 0, np.nan, growth_rate))


def estimate_growth(
    cases: FloatArray,
    previous_cases: FloatArray,
    weekly_history: FloatArray,
    nowcast_variances: FloatArray | float = 0,
    period_days: int = 7,
) -> Growth:
    """Return the growth of each series from `previous_cases` to `cases`. It is NaN if either is NaN or both are 0.

    `weekly_history` has the counts up to the week of `cases`, shape (weeks, series). `nowcast_variances` is the
    variance of `compute_log_ratios` over nowcast draws. `period_days` is the length of a week, or of a longer period.
    """
    scales, degrees_of_freedom = _estimate_scales(weekly_history[-HISTORY_WEEK_COUNT:])
    poisson_variances = 1 / (cases + CONTINUITY_CORRECTION) + 1 / (previous_cases + CONTINUITY_CORRECTION)
    distinct_degrees, indices = np.unique(degrees_of_freedom.round(), return_inverse=True)
    student_factors = (stdtrit(distinct_degrees, 0.975)[indices] / NORMAL_QUANTILE) ** 2  # for the error of `scales`
    variances = np.maximum(student_factors * scales * (poisson_variances + 2 * PRIOR_DISPERSION), poisson_variances)
    margins = NORMAL_QUANTILE * np.sqrt(variances + nowcast_variances)
    log_ratios = np.where(cases + previous_cases > 0, compute_log_ratios(cases, previous_cases), np.nan)
    return Growth(log_ratios / period_days, (log_ratios - margins) / period_days, (log_ratios + margins) / period_days)


def _estimate_scales(weekly_counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the variance scale of each series of `weekly_counts` (weeks, series), and its degrees of freedom.

    Each scale is shrunk towards that of the other series of a similar size. Three weeks give one second difference,
    and two weeks a scale of 1.
    """
    series_count = weekly_counts.shape[1]
    order = min(DIFFERENCE_ORDER, len(weekly_counts) - 1)
    if order < 2:
        return np.ones(series_count), np.full(series_count, MIN_DEGREES_OF_FREEDOM)
    difference_coefficients = np.diff(np.eye(order + 1), order)[:, 0]

    def sum_windows(values: FloatArray, coefficients: FloatArray) -> FloatArray:
        return np.asarray(np.lib.stride_tricks.sliding_window_view(values, len(coefficients), axis=0) @ coefficients)

    corrected_counts = weekly_counts + CONTINUITY_CORRECTION
    differences = sum_windows(np.log(corrected_counts), difference_coefficients)
    variances = sum_windows(1 / corrected_counts + PRIOR_DISPERSION, difference_coefficients**2)
    window_means = sum_windows(weekly_counts, np.full(order + 1, 1 / (order + 1)))
    log_sizes = np.log1p(np.nan_to_num(weekly_counts[-2:]).mean(axis=0))
    similarities = np.exp(-0.5 * ((np.log1p(window_means) - log_sizes) / SIZE_BANDWIDTH) ** 2)
    weights = np.where(window_means > 0, similarities, 0)
    square_sums = np.nansum(weights * differences**2 / variances, axis=0)
    difference_counts = weights.sum(axis=0)

    size_classes = (log_sizes / np.log(SIZE_CLASS_RATIO)).astype(int)
    other_sums = np.bincount(size_classes, square_sums)[size_classes] - square_sums + PRIOR_DIFFERENCE_COUNT
    other_counts = np.bincount(size_classes, difference_counts)[size_classes] - difference_counts
    other_counts = other_counts + PRIOR_DIFFERENCE_COUNT
    pooled_counts = other_counts.clip(max=MAX_POOLED_DIFFERENCE_COUNT)
    total_counts = difference_counts + pooled_counts
    scales = (square_sums + pooled_counts * other_sums / other_counts) / total_counts
    return scales, (total_counts / DIFFERENCES_PER_DEGREE_OF_FREEDOM).clip(MIN_DEGREES_OF_FREEDOM)
