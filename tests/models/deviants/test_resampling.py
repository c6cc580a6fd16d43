import numpy as np

from epicarta.models.deviants.resampling import simulate_log_ratio_errors


def test_log_ratio_errors_match_negative_binomial_quantiles():
    rng = np.random.default_rng(0)
    means = np.array([[40.0], [150.0]])
    counts = rng.negative_binomial(30, 30 / (30 + means), (2, 10**5))
    expected = np.log((counts[0] + 0.5) / (counts[1] + 0.5) * 150.5 / 40.5)
    actual = simulate_log_ratio_errors(means, 1 / means + 1 / 30, rng.standard_normal((2, 10**5, 1)))
    levels = [0.001, 0.05, 0.5, 0.95]
    np.testing.assert_allclose(np.quantile(actual, levels), np.quantile(expected, levels), rtol=0.06, atol=0.01)
