"""A reference implementation of the rigorous lasso on scikit-learn: the tests' oracle and the benchmark's baseline."""

import numpy as np
from scipy.stats import norm
from sklearn.linear_model import Lasso

MAX_PASSES = 15
INITIAL_PREDICTOR_COUNT = 5
SD_TOLERANCE = 1e-5


def compute_loadings(predictors, residuals, bandwidth):
    """Return the Newey–West penalty loading of each column of `predictors`, given `residuals` and `bandwidth`."""
    period_count = len(predictors)
    scores = predictors * residuals[:, None]
    variance = (scores**2).mean(axis=0)
    for lag in range(1, bandwidth):
        autocovariance = (scores[lag:] * scores[:-lag]).sum(axis=0) / period_count
        variance += 2 * (1 - lag / bandwidth) * autocovariance
    return np.sqrt(variance)


def fit_regression(predictors, response, controls=None, bandwidth=1, tolerance=1e-12):
    """Return the post-lasso coefficients of `response` on the centred `predictors` (periods, predictors).

    The columns of `controls` are included without a penalty. `bandwidth` is for the loadings, and `tolerance` for
    scikit-learn's solver.
    """
    period_count, predictor_count = predictors.shape
    if controls is None:
        controls = predictors[:, :0]
    gamma = 0.1 / np.log(period_count)
    penalty_level = 2 * 1.1 * np.sqrt(period_count) * norm.ppf(1 - gamma / (2 * predictor_count))
    partial_predictors = _partial_out(predictors, controls)
    partial_response = _partial_out(response, controls)

    def fit_least_squares(support):
        design = np.hstack([predictors[:, support], controls])
        coefficients = np.linalg.lstsq(design, response)[0]
        return coefficients[: len(support)], response - design @ coefficients

    correlations = np.abs(response @ predictors) / np.linalg.norm(predictors, axis=0)
    _, residuals = fit_least_squares(np.argsort(-correlations)[:INITIAL_PREDICTOR_COUNT])
    previous_sd = response.std(ddof=1)
    for pass_index in range(MAX_PASSES):
        alpha = penalty_level / (2 * period_count)
        if pass_index == 0:
            alpha /= 2
        lasso = Lasso(alpha, fit_intercept=False, tol=tolerance, max_iter=100_000)
        lasso.fit(partial_predictors / compute_loadings(predictors, residuals, bandwidth), partial_response)
        support = np.flatnonzero(lasso.coef_)
        coefficients, residuals = fit_least_squares(support)
        residual_sd = residuals.std(ddof=1)
        if not len(support) or abs(residual_sd - previous_sd) < SD_TOLERANCE:
            break
        previous_sd = residual_sd
    return np.bincount(support, coefficients, predictor_count)


def fit_network(series, **options):
    """Return the coefficients of each row of `series` on the others. `options` are passed to `fit_regression`."""
    centred = (series - series.mean(axis=1, keepdims=True)).T
    rows = []
    for index in range(len(series)):
        coefficients = fit_regression(np.delete(centred, index, axis=1), centred[:, index], **options)
        rows.append(np.insert(coefficients, index, 0))
    return np.array(rows)


def _partial_out(values, controls):
    return values - controls @ np.linalg.lstsq(controls, values)[0] if controls.size else values
