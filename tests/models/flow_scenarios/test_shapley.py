from itertools import permutations

import numpy as np
import pytest

from epicarta.models.flow_scenarios.shapley import compute_interaction_index, compute_shapley_values


def test_shapley_values_equal_mean_marginal_loss_over_all_orders():
    losses = np.random.default_rng(0).random(16)
    orders = list(permutations(range(4)))
    expected = np.zeros(4)
    for order in orders:
        subsets = np.cumsum([0, *(2**factor for factor in order)])
        expected[list(order)] += np.diff(losses[subsets]) / len(orders)
    assert compute_shapley_values(losses) == pytest.approx(expected)


def test_interaction_index_is_nonzero_only_for_substitutable_factors():
    losses = np.where(np.arange(16) & 0b101 == 0b101, 3.0, 0.0)  # a loss only without both factors 0 and 2
    assert [compute_interaction_index(losses, 0, other) for other in (1, 2, 3)] == pytest.approx([0, 3, 0])
