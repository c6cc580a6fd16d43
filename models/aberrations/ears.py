"""EARS C1 and C2, which compare a count with the mean and deviation of seven recent periods."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from epicarta.models.aberrations.baseline import PRIOR_CASES, Baseline, compute_tail_probability, get_lagged_counts
from epicarta.models.aberrations.settings import Method
from epicarta.models.common.kernels import FloatArray

ALPHA = 0.001
BASELINE_LENGTH = 7
MIN_KNOWN_COUNT = 5
DISPERSION_PERIODS = 26
MIN_DISPERSION_CASES = 10
FIRST_LAGS = {Method.EARS_C1: 1, Method.EARS_C2: 3}


def fit_ears(history: FloatArray, counts: FloatArray, method: Method) -> Baseline:
    """Return the baseline of `counts`, which are the last periods of `history`. Both have shape (periods, series).

    It is NaN where fewer than `MIN_KNOWN_COUNT` of the baseline's periods are known. The p-value is the larger of
    Student's and a negative binomial one, since seven small counts often have a deviation near 0.
    """
    first_lag = FIRST_LAGS[method]
    windows = get_lagged_counts(history, len(counts), first_lag + BASELINE_LENGTH - 1)[..., first_lag:]
    known_counts = (~np.isnan(windows)).sum(axis=2)
    known_counts = np.where(known_counts >= MIN_KNOWN_COUNT, known_counts, np.nan)
    means = np.nansum(windows, axis=2) / known_counts
    deviations = np.sqrt(np.nansum((windows - means[..., None]) ** 2, axis=2) / (known_counts - 1))
    inflation = 1 + 1 / known_counts
    t_statistics = (counts - means) / np.maximum(deviations * np.sqrt(inflation), 1e-9)
    student_p_values = stdtr(known_counts - 1, -t_statistics)
    recent_history = history[-(len(counts) + first_lag + DISPERSION_PERIODS + 2) :]
    dispersions = _estimate_common_dispersions(recent_history, first_lag)[-len(counts) :, None]
    count_p_values = compute_tail_probability(counts, means + PRIOR_CASES / known_counts, dispersions * inflation)
    return Baseline(
        expected=means,
        upper=means + ndtri(1 - ALPHA) * deviations,
        p_value=np.maximum(student_p_values, count_p_values),
    )


def _estimate_common_dispersions(history: FloatArray, first_lag: int) -> FloatArray:
    """Return for each period of `history` the median variance-to-mean ratio of its series, and at least 1.

    It comes from second differences, which cancel a trend, in the `DISPERSION_PERIODS` from `first_lag` periods back.
    """
    counts = pd.DataFrame(history).shift(first_lag)
    squared_differences = counts.diff().diff() ** 2
    poisson_variances = counts + 4 * counts.shift(1) + counts.shift(2)
    squared_sums = _sum_trailing_periods(squared_differences)
    variance_sums = _sum_trailing_periods(poisson_variances)
    ratios = squared_sums / variance_sums.where(variance_sums >= 6 * MIN_DISPERSION_CASES)  # each case counts 6 times
    return np.asarray(np.fmax(ratios.median(axis="columns"), 1))


def _sum_trailing_periods(values: pd.DataFrame) -> pd.DataFrame:
    """Return the sum of the known `values` in the last `DISPERSION_PERIODS` rows. `rolling` loops over the columns."""
    cumulative_sums = values.fillna(0).cumsum()
    return cumulative_sums - cumulative_sums.shift(DISPERSION_PERIODS, fill_value=0)
