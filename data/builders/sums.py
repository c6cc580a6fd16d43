"""The test of whether one series of counts is the sum of others."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.data.parsing.periods import compute_day_numbers

MIN_TOTAL_COUNT = 10
MIN_COMPARED_COUNT = 3
MIN_MANY_PARTS = 5
MAX_CHANCE = 1e-3  # that an independent series agrees as well
MAX_VARIANCE_RATIO = 0.25
MAX_SHORTFALL_SHARE = 0.03
MIN_SHORTFALL_DATES = 10
ROUNDING_VARIANCE = 0.06  # 1 / (2 pi e): with it, the tail bound of an exact match is that of integer counts

FloatArray = NDArray[np.float64]


def index_dates(dates: pd.Series) -> NDArray[np.int64]:
    """Return the index of each of `dates` among the sorted distinct dates."""
    day_numbers = compute_day_numbers(dates)
    elapsed_days = day_numbers - day_numbers.min()
    return np.asarray((np.bincount(elapsed_days) > 0).cumsum()[elapsed_days] - 1)


def sum_into_matrix(
    row_indices: np.ndarray, column_indices: np.ndarray, counts: FloatArray, row_count: int
) -> FloatArray:
    """Return the sums of `counts` by `row_indices` and `column_indices`, in `row_count` rows. NaN marks no count."""
    column_count = column_indices.max() + 1
    is_known = ~np.isnan(counts)
    cell_indices = (row_indices.astype(np.int64) * column_count + column_indices)[is_known]
    sums = np.bincount(cell_indices, counts[is_known], row_count * column_count).astype(float, copy=False)
    sums[np.bincount(cell_indices, minlength=len(sums)) == 0] = np.nan
    return sums.reshape(row_count, column_count)


def is_sum_of(
    total: FloatArray, parts: FloatArray, *, trial_count: int = 1, accepts_any_exact_sum: bool = False
) -> bool:
    """Return whether `total`, shape (dates,), agrees with the sum of `parts`, shape (parts, dates), beyond chance.

    It must do so on all dates, or without the worst one or the worst third, since a part may be missing or mistyped.
    `trial_count` is the number of candidates of which this may be the best. With many parts, a small steady shortfall
    is also accepted, and with `accepts_any_exact_sum`, so is an exact sum that is too short or too regular to test.
    """
    is_known = ~np.isnan(total)
    total = total[is_known]
    parts = np.nan_to_num(parts[:, is_known])
    parts = parts[parts.any(axis=1)]
    if len(parts) < 2 or total.sum() < MIN_TOTAL_COUNT:
        return False
    residuals = total - parts.sum(axis=0)
    has_many_parts = len(parts) >= MIN_MANY_PARTS
    if accepts_any_exact_sum and not residuals.any():
        return len(total) >= MIN_COMPARED_COUNT or has_many_parts
    is_active = (total != 0) | (residuals != 0)
    date_indices = np.flatnonzero(is_active)[np.abs(residuals[is_active]).argsort()]
    date_count = len(date_indices)
    if date_count < MIN_COMPARED_COUNT:
        return False

    is_one_sided = min(np.mean(residuals < 0), np.mean(residuals > 0)) <= 0.1
    is_small = np.abs(residuals).sum() <= MAX_SHORTFALL_SHARE * total.sum()
    is_shortfall = has_many_parts and date_count >= MIN_SHORTFALL_DATES and is_one_sided and is_small
    if is_shortfall and _sum_squares(residuals) <= MAX_VARIANCE_RATIO * _fit_multiple_of_one_part(total, parts):
        return True
    for trimmed_count in sorted({0, 1, date_count // 3}):
        kept_indices = date_indices[: max(date_count - trimmed_count, MIN_COMPARED_COUNT)]
        log_trial_count = math.log(trial_count) + _compute_log_binomial(date_count, trimmed_count)
        if _compute_log_chance(total[kept_indices], parts[:, kept_indices]) + log_trial_count <= math.log(MAX_CHANCE):
            return True
    return False


def _compute_log_chance(total: FloatArray, parts: FloatArray) -> float:
    """Return a bound on the log probability that an independent `total` agrees as well with the sum of `parts`.

    It is the Chernoff bound of the chi-squared distribution. The variance is that of Poisson counts, or the residual
    of a multiple of one part if that is smaller, as it is for smooth series.
    """
    part_sums = parts.sum(axis=0)
    variance = min(np.abs(total).sum() + np.abs(part_sums).sum(), _fit_multiple_of_one_part(total, parts))
    squared_residual = _sum_squares(total - part_sums)
    if squared_residual > MAX_VARIANCE_RATIO * variance:
        return 0.0
    ratio = squared_residual / variance
    return len(total) / 2 * (math.log(ratio) + 1 - ratio)


def _sum_squares(residuals: FloatArray) -> float:
    return float(residuals @ residuals + ROUNDING_VARIANCE * len(residuals))


def _fit_multiple_of_one_part(total: FloatArray, parts: FloatArray) -> float:
    """Return the least sum of squared residuals of `total` against a multiple of one row of `parts`."""
    explained_squares = (parts @ total) ** 2 / np.einsum("ij,ij->i", parts, parts).clip(1)
    return float(total @ total - explained_squares.max())


def _compute_log_binomial(count: int, chosen_count: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen_count + 1) - math.lgamma(count - chosen_count + 1)
