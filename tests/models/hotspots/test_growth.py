import numpy as np
import pytest
from scipy.optimize import least_squares

from epicarta.models.hotspots.growth import (
    MAX_PLATEAU_RATIO,
    MAX_RATE_PER_PERIOD,
    MIN_RATE_PER_PERIOD,
    evaluate_logistic,
    fit_logistic_curves,
)


def fit_single_curve(cumulative):
    """Return the plateau, rate, midpoint and R² fitted to all of `cumulative`."""
    curves = fit_logistic_curves(cumulative[:, None], np.array([[len(cumulative)]]))
    return [values[0, 0] for values in curves]


def compute_scipy_squared_error(cumulative):
    """Return the lowest squared error that SciPy reaches from six random initial guesses."""
    times = np.arange(len(cumulative))
    total = cumulative[-1]
    bounds = ([0, MIN_RATE_PER_PERIOD, -500], [MAX_PLATEAU_RATIO * total, MAX_RATE_PER_PERIOD, 500])
    guesses = np.random.default_rng(0).uniform([total, 0.02, 0], [3 * total, 0.5, 1.2 * len(times)], (6, 3))

    def compute_residuals(parameters):
        return evaluate_logistic(times, *parameters) - cumulative

    def compute_jacobian(parameters):
        plateau, rate, midpoint = parameters
        sigmoid = evaluate_logistic(times, 1, rate, midpoint)
        slope = plateau * sigmoid * (1 - sigmoid)
        return np.column_stack([sigmoid, slope * (times - midpoint), -slope * rate])

    return min(2 * least_squares(compute_residuals, guess, compute_jacobian, bounds).cost for guess in guesses)


def simulate_cumulative_cases(seed):
    """Return one or two logistic surges of 4 to 300 cases each, truncated on a random day."""
    rng = np.random.default_rng(seed)
    surges = [rng.logistic(rng.uniform(20, 100), rng.uniform(2, 12), rng.integers(4, 300)) for _ in range(1 + seed % 2)]
    onset_days = np.concatenate(surges).clip(0).astype(int)
    day_count = max(rng.integers(30, 160), onset_days.min() + 5)
    return np.bincount(onset_days, minlength=200).cumsum()[:day_count].astype(float)


def test_fit_recovers_parameters_of_noiseless_curve():
    cumulative = 240 / (1 + np.exp(-0.11 * (np.arange(90) - 37)))
    assert fit_single_curve(cumulative) == pytest.approx([240, 0.11, 37, 1], rel=1e-5)


@pytest.mark.parametrize("seed", range(24))
def test_squared_error_does_not_exceed_scipy_optimum(seed):
    cumulative = simulate_cumulative_cases(seed)
    *parameters, r_squared = fit_single_curve(cumulative)
    squared_error = ((evaluate_logistic(np.arange(len(cumulative)), *parameters) - cumulative) ** 2).sum()
    assert squared_error <= compute_scipy_squared_error(cumulative) * 1.001 + 1e-3
    assert r_squared == pytest.approx(1 - squared_error / (len(cumulative) * cumulative.var()), abs=1e-6)


def test_plateau_is_at_upper_bound_before_inflection_point():
    cumulative = np.exp(0.1 * np.arange(50))
    assert fit_single_curve(cumulative)[0] == pytest.approx(MAX_PLATEAU_RATIO * cumulative[-1])


def test_each_fit_uses_only_its_prefix_of_the_series():
    cumulative = np.random.default_rng(0).poisson(3, (60, 2)).cumsum(axis=0).astype(float)
    cumulative[:30, 1] = 0
    curves = fit_logistic_curves(cumulative, np.array([[25, 25], [60, 60]]))
    assert curves.plateau[0, 0] == fit_single_curve(cumulative[:25, 0])[0]
    assert np.isnan(curves.plateau[0, 1])
