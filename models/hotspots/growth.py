"""Least-squares fit of each cluster's logistic curve, SI(t) = plateau / (1 + exp(-rate (t - midpoint)))."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from epicarta.models.common.kernels import FloatArray, IntArray, approximate_exp, compile_kernel, map_in_threads

MAX_PLATEAU_RATIO = 5.0  # plateau / cumulative cases; before the inflection point the plateau is not identifiable
MIN_RATE_PER_PERIOD = 0.002
MAX_RATE_PER_PERIOD = 2.0
MAX_ITERATION_COUNT = 60
CLUSTERS_PER_BATCH = 32


class LogisticCurves(NamedTuple):
    """Fitted parameters, with time in periods. Each array is (dates, clusters), and NaN before the first case."""

    plateau: FloatArray
    rate: FloatArray
    midpoint: FloatArray
    r_squared: FloatArray


def evaluate_logistic(time: FloatArray, plateau: FloatArray, rate: FloatArray, midpoint: FloatArray) -> FloatArray:
    """Return the logistic curve with `plateau`, `rate` and `midpoint` at `time`. The arguments broadcast."""
    return np.asarray(plateau * expit(rate * (time - midpoint)))


def fit_logistic_curves(cumulative: FloatArray, lengths: IntArray) -> LogisticCurves:
    """Return one curve per cell (i, j) of `lengths` (dates, clusters).

    Each is fitted to the first `lengths[i, j]` values of column j of `cumulative` (periods, clusters).
    """
    cluster_series = np.ascontiguousarray(cumulative.T, np.float64)
    cluster_lengths = np.ascontiguousarray(lengths.T, np.int64)
    parameters = np.full((*cluster_lengths.shape, 4), np.nan)
    batches = [slice(start, start + CLUSTERS_PER_BATCH) for start in range(0, len(cluster_series), CLUSTERS_PER_BATCH)]
    map_in_threads(lambda batch: _fit_batch(cluster_series[batch], cluster_lengths[batch], parameters[batch]), batches)
    return LogisticCurves(*parameters.T)


@compile_kernel
def _fit_batch(series: FloatArray, lengths: IntArray, parameters: FloatArray) -> None:
    """Fit the prefixes of `series` (clusters, periods) given by `lengths` (clusters, dates).

    The fields of `LogisticCurves` are written to `parameters` (clusters, dates, 4).
    """
    for cluster in range(len(series)):
        for date_index in range(lengths.shape[1]):
            y = series[cluster, : lengths[cluster, date_index]]
            if len(y) == 0 or y[-1] <= 0:
                continue
            sum_y = sum_yy = 0.0
            lower_quartile_time = median_time = upper_quartile_time = 0
            for value in y:
                sum_y += value
                sum_yy += value * value
                lower_quartile_time += value < y[-1] / 4
                median_time += value < y[-1] / 2
                upper_quartile_time += value < y[-1] * 0.75

            # A cluster with two surges has two local minima, so start once past the inflection and once before it.
            saturated_rate = max(2.2 / (upper_quartile_time - lower_quartile_time + 1.2), MIN_RATE_PER_PERIOD)
            saturated_fit = _run_levenberg_marquardt(y, sum_yy, saturated_rate, median_time - 0.5)
            growing_rate = max(1 / (len(y) - median_time + 0.5), MIN_RATE_PER_PERIOD)
            growing_fit = _run_levenberg_marquardt(y, sum_yy, growing_rate, 2.0 * len(y) - median_time)
            squared_error, plateau, rate, midpoint = growing_fit if growing_fit[0] < saturated_fit[0] else saturated_fit
            r_squared = 1 - squared_error / max(sum_yy - sum_y * sum_y / len(y), 1e-9)
            for column, value in enumerate((plateau, rate, midpoint, min(max(r_squared, 0.0), 1.0))):
                parameters[cluster, date_index, column] = value


@compile_kernel
def _run_levenberg_marquardt(
    y: FloatArray, sum_yy: float, rate: float, midpoint: float
) -> tuple[float, float, float, float]:
    """Return the squared error, plateau, rate and midpoint of the fit to `y` (periods,) from `rate` and `midpoint`.

    `sum_yy` is the sum of squares of `y`. The search is over the log rate and the midpoint; given these, the plateau
    has a closed form (variable projection). In the names of the sums and the Hessian, s is the curve with plateau 1,
    and r and m are its derivatives with respect to the log rate and the midpoint.
    """
    best_error = 1e300
    best_plateau = 0.0
    best_rate = rate
    best_midpoint = midpoint
    damping = 1e-3
    descent_r = descent_m = hessian_rr = hessian_rm = hessian_mm = 0.0
    for _ in range(MAX_ITERATION_COUNT):
        sum_ss = sum_sy = sum_rr = sum_rm = sum_mm = sum_sr = sum_sm = sum_ry = sum_my = 0.0
        for time in range(len(y)):
            logit = rate * (time - midpoint)
            decay = approximate_exp(-abs(logit))
            upper_branch = 1 / (1 + decay)
            sigmoid = upper_branch if logit > 0 else decay * upper_branch
            sigmoid_slope = decay * upper_branch * upper_branch
            rate_derivative = sigmoid_slope * logit
            midpoint_derivative = -sigmoid_slope * rate
            sum_ss += sigmoid * sigmoid
            sum_sy += sigmoid * y[time]
            sum_rr += rate_derivative * rate_derivative
            sum_rm += rate_derivative * midpoint_derivative
            sum_mm += midpoint_derivative * midpoint_derivative
            sum_sr += sigmoid * rate_derivative
            sum_sm += sigmoid * midpoint_derivative
            sum_ry += rate_derivative * y[time]
            sum_my += midpoint_derivative * y[time]
        plateau = min(sum_sy / sum_ss, MAX_PLATEAU_RATIO * y[-1])
        error = sum_yy - 2 * plateau * sum_sy + plateau * plateau * sum_ss
        has_converged = abs(best_error - error) <= 1e-8 * error + 1e-13 * sum_yy
        if error < best_error:
            best_error = error
            best_plateau = plateau
            best_rate = rate
            best_midpoint = midpoint
            damping /= 5
            # A plateau at its upper bound is constant, so it is not projected out of the Hessian.
            projection_weight = 1 / sum_ss if plateau < MAX_PLATEAU_RATIO * y[-1] else 0.0
            descent_r = sum_ry / plateau - sum_sr
            descent_m = sum_my / plateau - sum_sm
            hessian_rr = sum_rr - projection_weight * sum_sr * sum_sr
            hessian_rm = sum_rm - projection_weight * sum_sr * sum_sm
            hessian_mm = sum_mm - projection_weight * sum_sm * sum_sm
        else:
            damping = max(damping * 10, 0.1)
        if has_converged:
            break
        damped_rr = hessian_rr * (1 + damping) + 1e-12
        damped_mm = hessian_mm * (1 + damping) + 1e-12
        step_numerator = damped_mm * descent_r - hessian_rm * descent_m
        determinant = damped_rr * damped_mm - hessian_rm * hessian_rm
        log_rate_step = min(max(step_numerator / determinant, -1.0), 1.0)
        rate = min(max(best_rate * math.exp(log_rate_step), MIN_RATE_PER_PERIOD), MAX_RATE_PER_PERIOD)
        midpoint_step = (descent_m - hessian_rm * math.log(rate / best_rate)) / damped_mm
        midpoint = best_midpoint + min(max(midpoint_step, -3 / rate), 3 / rate)
    return best_error, best_plateau, best_rate, best_midpoint
