"""The Farrington algorithm with the settings of Noufaily et al. (2013), for all series and periods at once."""

from typing import NamedTuple

import numpy as np

from epicarta.data.period import Period
from epicarta.models.aberrations.baseline import (
    PRIOR_CASES,
    Baseline,
    compute_tail_probability,
    compute_upper_limit,
    get_lagged_counts,
)
from epicarta.models.aberrations.quasi_poisson import Design, fit_reweighted
from epicarta.models.common.kernels import FloatArray

ALPHA = 0.05
MIN_TREND_YEARS = 3
MIN_KNOWN_SHARE = 0.5  # of the reference windows
BATCH_SIZE = 256  # regressions whose arrays fit in the processor's cache


class YearLayout(NamedTuple):
    """The division of a year into blocks. Block 0 is the reference window around the tested time of year."""

    half_window: int
    block_count: int


YEAR_LAYOUTS = {Period.WEEK: YearLayout(3, 10), Period.FORTNIGHT: YearLayout(1, 8), Period.MONTH: YearLayout(1, 4)}


def fit_farrington(history: FloatArray, counts: FloatArray, period: Period, min_years: int, max_years: int) -> Baseline:
    """Return the baseline of `counts`, which are the last periods of `history`. Both have shape (periods, series).

    Each period's baseline uses the whole years before it, up to `max_years`, without the last half year. It is NaN with
    fewer than `min_years`, or if under `MIN_KNOWN_SHARE` of the reference windows is known. NaN counts are left out.
    """
    half_window = YEAR_LAYOUTS[period].half_window
    first_known_indices = np.argmax(~np.isnan(history), axis=0)
    history_lengths = np.arange(len(history) - len(counts), len(history))[:, None] - first_known_indices
    year_counts = np.minimum((history_lengths - half_window) // period.periods_per_year, max_years)
    baseline = np.full((len(Baseline._fields), *counts.shape), np.nan)
    for year_count in np.unique(year_counts[year_counts >= min_years]):
        lags, design = build_design(period, year_count)
        lagged_counts = get_lagged_counts(history, len(counts), lags[-1])
        rows, columns = np.nonzero(year_counts == year_count)
        moments = [
            _predict_moments(design, lagged_counts[row_batch, column_batch][:, lags], year_count)
            for row_batch, column_batch in zip(_split_batches(rows), _split_batches(columns), strict=True)
        ]
        expected, dispersion, predictive_mean, predictive_dispersion = np.hstack(moments)
        baseline[:, rows, columns] = Baseline(
            expected=expected,
            upper=compute_upper_limit(expected, dispersion, ALPHA),
            p_value=compute_tail_probability(counts[rows, columns], predictive_mean, predictive_dispersion),
        )
    return Baseline(*baseline)


def build_design(period: Period, year_count: int) -> tuple[np.ndarray, Design]:
    """Return the lags of a baseline of `year_count` years, in increasing order, and their design."""
    half_window, block_count = YEAR_LAYOUTS[period]
    year_length = period.periods_per_year
    window_length = 2 * half_window + 1
    other_lengths = [len(block) for block in np.array_split(np.arange(year_length - window_length), block_count - 1)]
    year_blocks = np.repeat(np.arange(block_count), [window_length, *other_lengths])
    lags = np.arange(year_length // 2 + 1, year_count * year_length + half_window + 1)
    return lags, Design.from_covariates(-lags / year_length, year_blocks[(half_window - lags) % year_length])


def _split_batches(indices: np.ndarray) -> list[np.ndarray]:
    return np.split(indices, np.arange(BATCH_SIZE, len(indices), BATCH_SIZE))


def _predict_moments(design: Design, counts: FloatArray, year_count: int) -> FloatArray:
    """Return the plug-in mean and dispersion, then the predictive ones, shape (4, regressions).

    The trend is dropped where it predicts more than the highest of `counts` (regressions, observations).
    """
    moments = np.full((4, len(counts)), np.nan)
    is_unfitted = (~np.isnan(counts[:, design.blocks == 0])).mean(axis=1) >= MIN_KNOWN_SHARE
    if year_count >= MIN_TREND_YEARS:
        moments[:, is_unfitted] = _fit_moments(design, counts[is_unfitted], has_trend=True)
        is_unfitted &= ~(moments[0] <= np.fmax.reduce(counts, axis=1))
    moments[:, is_unfitted] = _fit_moments(design, counts[is_unfitted], has_trend=False)
    return moments


def _fit_moments(design: Design, counts: FloatArray, *, has_trend: bool) -> FloatArray:
    regression = fit_reweighted(design, counts, has_trend=has_trend)
    window_length = np.count_nonzero(design.blocks == 0)
    predictive_mean = regression.expected + PRIOR_CASES / window_length
    predictive_dispersion = regression.dispersion_bound * (1 + regression.leverage)
    return np.array([regression.expected, regression.dispersion, predictive_mean, predictive_dispersion])
