"""The members of the ensemble and the small-count distribution, against libraries and simulated truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from epicarta.models.common.progress import ignore_progress
from epicarta.models.forecast import Settings, gaussian_process
from epicarta.models.forecast.quantiles import HUB_LEVELS
from epicarta.models.forecast.rolling_origin import generate_forecasts
from epicarta.models.forecast.small_counts import SmallCountModel
from epicarta.models.forecast.vintages import Vintages
from tests.support.strips import create_strip_dataset


def test_posterior_weights_match_scikit_learn():
    kernel = gaussian_process.SHARED_KERNEL
    seasonal = kernels.ExpSineSquared(gaussian_process.SEASON_WIDTH, 52) * kernels.Matern(6 * 52, nu=0.5)
    covariance = kernels.Matern(6, nu=1.5) + seasonal + gaussian_process.CONSTANT_VARIANCE
    values = np.random.default_rng(0).normal(size=70)  # newest first
    process = GaussianProcessRegressor(covariance, alpha=kernel.noise_variance, optimizer=None)
    expected = process.fit(-np.arange(70.0)[:, None], values).predict([[1], [2.5]])
    assert gaussian_process.compute_posterior_weights(kernel, 70, (1, 2.5), 52) @ values == pytest.approx(expected)


def test_small_count_model_recovers_negative_binomial():
    """The mean is the predictor of the last 13 weeks, and the size is 1."""
    rng = np.random.default_rng(0)
    model = SmallCountModel()
    for _ in range(10):
        predictors = rng.uniform(0, 0.9, (2000, 6))
        model.add_week(predictors, rng.negative_binomial(1, 1 / (1 + predictors[:, 3])).astype(float))
    quantiles = model.predict_quantiles(np.array([[0.1, 0.9, 0.1, 0.7, 0.1, 0.1]]), HUB_LEVELS)[0]
    expected = stats.nbinom.ppf(HUB_LEVELS, 1, 1 / 1.7)
    assert np.abs(quantiles - expected).max() <= 1
    assert (quantiles == expected).mean() > 0.85


@pytest.mark.slow
def test_seasonal_forecast_foresees_peak_and_ignores_later_weeks(tmp_path):
    """Four identical seasons peak in week 20. The origin is the last peak, after which one copy is tripled."""
    weeks = np.arange(3 * 52 + 25)
    means = 5 + 300 * np.exp(-(((weeks % 52 - 20) / 4) ** 2))
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means[:, None], (len(weeks), 8)))
    origin = 3 * 52 + 20

    def forecast_from_peak(name, weekly_counts):
        dataset = create_strip_dataset(tmp_path / name, weekly_counts.to_numpy(), period_days=7)
        forecasts = generate_forecasts(Vintages.from_dataset(dataset, Settings(backtest_weeks=4)), ignore_progress)
        return next(forecast for forecast in forecasts if forecast.origin == origin)

    original = forecast_from_peak("original", counts)
    counts.iloc[origin + 1 :] *= 3
    np.testing.assert_array_equal(forecast_from_peak("tripled", counts).quantiles, original.quantiles)
    assert original.quantiles[3, :8, 3].mean() == pytest.approx(
        means[origin + 4], rel=0.4
    )  # the last week is 2.6 times it
    assert original.weights.sum(axis=0) == pytest.approx(1)
    assert original.weights[0, 3] < original.weights[1, 3]  # with equal priors, the growth model has the worse record
