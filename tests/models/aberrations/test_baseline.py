"""The numerical steps against scipy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import PoissonRegressor

from epicarta.data.period import Period
from epicarta.models.aberrations.baseline import compute_upper_limit
from epicarta.models.aberrations.classification import adjust_p_values
from epicarta.models.aberrations.farrington import build_design
from epicarta.models.aberrations.quasi_poisson import fit_reweighted


def test_upper_limit_is_negative_binomial_or_poisson_quantile():
    means = np.geomspace(0.01, 1e5, 50)
    np.testing.assert_array_equal(compute_upper_limit(means, np.ones(50), 0.05), stats.poisson.ppf(0.95, means))
    expected_limits = stats.nbinom.ppf(0.95, means / 3, 1 / 4)
    np.testing.assert_array_equal(compute_upper_limit(means, np.full(50, 4.0), 0.05), expected_limits)


def test_q_values_are_benjamini_hochberg_without_unknown_tests():
    p_values = np.random.default_rng(0).random(40) ** 3
    q_values = adjust_p_values(np.r_[np.nan, p_values][None])[0]
    np.testing.assert_allclose(q_values, np.r_[np.nan, stats.false_discovery_control(p_values)])


@pytest.mark.parametrize("period", [Period.WEEK, Period.FORTNIGHT, Period.MONTH])
def test_regression_without_outliers_is_poisson_fit_of_known_counts(period):
    lags, design = build_design(period, 4)
    counts = np.round(200 * np.exp(0.1 * design.times + 0.2 * design.blocks)) + lags % 3
    is_known = lags % 5 > 0
    covariates = np.c_[design.membership[:, 1:], design.times]
    oracle = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10).fit(covariates[is_known], counts[is_known])
    regression = fit_reweighted(design, np.where(is_known, counts, np.nan)[None], has_trend=True)
    assert regression.expected[0] == pytest.approx(np.exp(oracle.intercept_))
