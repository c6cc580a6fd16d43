"""The weighted interval score against its definition."""

import numpy as np
import pytest

from epicarta.models.forecast.backtest import compute_weighted_interval_score


def test_weighted_interval_score_matches_definition_of_bracher_et_al():
    quantiles = np.array([1.0, 3, 6, 8, 9, 12, 20])
    actual = 14
    interval_scores = [
        alpha / 2 * (upper - lower + 2 / alpha * (max(lower - actual, 0) + max(actual - upper, 0)))
        for alpha, lower, upper in [(0.05, 1, 20), (0.2, 3, 12), (0.5, 6, 9)]
    ]
    expected = (abs(actual - 8) / 2 + sum(interval_scores)) / 3.5
    assert compute_weighted_interval_score(quantiles, np.array(actual)) == pytest.approx(expected)
