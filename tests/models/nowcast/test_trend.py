"""Trend words from draws."""

import numpy as np

from epicarta.models.nowcast import Trend, classify_trends


def test_complete_counts_follow_rule_of_clear_change():
    # 130 is within two standard errors of 100, and 10,400 within 5% of 10,000.
    trends = classify_trends(np.array([[131, 130, 70, 10_400, np.nan]]), np.array([[100, 100, 100, 10_000, 100]]))
    assert trends == [Trend.RISING, Trend.STABLE, Trend.FALLING, Trend.STABLE, Trend.UNCERTAIN]


def test_wide_distribution_is_too_early_to_tell():
    (trend,) = classify_trends(np.linspace(50, 200, 100)[:, None], np.full((100, 1), 100))
    assert trend.label == "too early to tell"
