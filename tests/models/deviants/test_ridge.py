import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from epicarta.models.deviants.ridge import RidgeRegression


def test_leave_one_out_residuals_match_scikit_learn_refits():
    rng = np.random.default_rng(0)
    predictors = rng.normal(size=(30, 6))
    outcome = rng.normal(size=30)
    weights = rng.uniform(0.2, 2, 30)
    ridge = RidgeRegression.from_data(np.c_[np.ones(30), predictors], 1, outcome, weights, np.array([7.0]))
    fit_parameters = {"sample_weight": weights / weights.mean()}
    predictions = cross_val_predict(Ridge(7), predictors, outcome, cv=LeaveOneOut(), params=fit_parameters)
    np.testing.assert_allclose(ridge.compute_residuals(outcome), outcome - predictions, atol=1e-7)
