"""Exact Shapley values and interactions. `losses[n]` is the loss without the factors whose bits are set in n."""

import numpy as np
from scipy.special import comb

from epicarta.models.common.kernels import FloatArray


def compute_shapley_values(losses: FloatArray) -> list[float]:
    """Return each factor's marginal loss, averaged over all orders of removal, from `losses` (2 ** factors,).

    The values sum to `losses[-1] - losses[0]`.
    """
    return [compute_interaction_index(losses, factor) for factor in range(_count_factors(losses))]


def compute_interaction_index(losses: FloatArray, *factors: int) -> float:
    """Return the Shapley interaction index of the indices `factors`, from `losses` (2 ** factor count,).

    For one factor it is the Shapley value. For two it is positive if each can substitute for the other.
    """
    factor_count = _count_factors(losses)
    differences = losses.reshape([2] * factor_count).T  # axis i is bit i
    for factor in factors:
        differences = np.diff(differences, axis=factor)
    other_count = factor_count - len(factors)
    coalition_sizes = np.bitwise_count(np.arange(2**other_count))
    weights = 1 / comb(other_count, coalition_sizes)
    return float(differences.ravel() @ weights / (other_count + 1))


def _count_factors(losses: FloatArray) -> int:
    return len(losses).bit_length() - 1
