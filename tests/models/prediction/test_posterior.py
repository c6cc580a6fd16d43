"""The structured posterior against the dense Gaussian process."""

import numpy as np
import pytest

from epicarta.models.prediction.kronecker import KroneckerCovariance
from epicarta.models.prediction.posterior import compute_posterior
from tests.support.gaussian_process_oracle import AREA_COUNT, DAY_COUNT, compute_conditional, simulate_problem

IS_TRAINING = np.arange(AREA_COUNT) < 6


def build_cell_mask(area_indices):
    return np.isin(np.arange(AREA_COUNT), area_indices)[:, None].repeat(DAY_COUNT, axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("area_index", "source_indices"),
    [(2, [0, 1, 3, 4, 5]), (6, range(6)), (8, range(8))],
    ids=["training", "held out", "unreported"],
)
def test_posterior_of_area_matches_dense_conditional(seed, area_index, source_indices):
    factors, table = simulate_problem(seed)
    table[8] = np.nan
    mean, std = compute_posterior(KroneckerCovariance(*factors), table, IS_TRAINING, factors.noise)
    expected = compute_conditional(factors, table, build_cell_mask(source_indices), build_cell_mask([area_index]))
    np.testing.assert_allclose([mean[area_index], std[area_index]], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_posterior_of_scattered_gaps_matches_dense_conditional(seed):
    factors, table = simulate_problem(seed)
    is_gap = np.random.default_rng(0).random(table.shape) < 0.3
    table_with_gaps = np.where(is_gap, np.nan, table)

    mean, std = compute_posterior(KroneckerCovariance(*factors), table_with_gaps, IS_TRAINING, factors.noise)

    expected_mean, _ = compute_conditional(factors, table, ~is_gap, is_gap)
    np.testing.assert_allclose(mean[is_gap], expected_mean, atol=1e-5)
    is_area_gap = is_gap & build_cell_mask([3])  # the variance treats the gaps of other areas as observed
    assert is_area_gap.any()
    _, expected_std = compute_conditional(factors, table, ~is_area_gap, is_area_gap)
    np.testing.assert_allclose(std[is_area_gap], expected_std, atol=1e-6)
