"""The baseline's quantiles against NumPy, and the nowcast's share in the model's."""

import numpy as np
import pytest

from epicarta.models.forecast.quantiles import SCORED_LEVELS, ResidualModel, compute_baseline_quantiles


def test_baseline_matches_nanquantile_of_symmetrised_changes():
    weekly_counts = np.random.default_rng(0).poisson(8, (12, 5)).astype(float)
    weekly_counts[4, 2] = np.nan
    changes = np.diff(weekly_counts, axis=0)
    expected = (weekly_counts[0] + np.nanquantile(np.r_[changes, -changes], SCORED_LEVELS, axis=0)).T.clip(0)
    np.testing.assert_allclose(compute_baseline_quantiles(weekly_counts, 1, SCORED_LEVELS), expected)


def test_nowcast_error_widens_interval_in_quadrature():
    medians = np.full(4000, 10_000.0)
    intercept = np.ones((len(medians), 1))
    model = ResidualModel(lead_weeks=1)
    model.add_week(medians, intercept, np.zeros(len(medians)), np.random.default_rng(0).normal(100, 3, 4000) ** 2)
    nowcast_scales = np.array([0, 4]) * np.sqrt(2 / np.pi)  # mean absolute errors of normal distributions
    quantiles = model.predict_quantiles(medians[:2], intercept[:2], nowcast_scales, np.array([0.1, 0.9]))
    assert np.diff(np.sqrt(quantiles)).ravel() == pytest.approx(2 * 1.2816 * np.array([3, 5]), rel=0.05)
