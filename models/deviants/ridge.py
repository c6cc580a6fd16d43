"""Weighted ridge regression. It is linear in the outcome, so a leave-one-out fit or a resample needs no new solve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.deviants.settings import Penalty

# In units of one area's mean weight. They descend, so that a tie selects the strongest.
CANDIDATE_PENALTIES = {Penalty.RIDGE: np.geomspace(3e4, 3, 5), Penalty.NONE: np.zeros(1)}
JITTER = 1e-8  # added to the diagonal, so that a singular Gram matrix can be inverted
MAX_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class RidgeRegression:
    """A ridge regression on `design`, which can be applied to any outcome."""

    design: FloatArray  # (areas, columns)
    coefficient_operator: FloatArray  # (columns, areas): its product with an outcome is the coefficients
    leverages: FloatArray  # (areas,): the diagonal of the hat matrix
    penalty: float

    @classmethod
    def from_data(
        cls, design: FloatArray, unpenalized_count: int, outcome: FloatArray, weights: FloatArray, penalties: FloatArray
    ) -> Self:
        """Return the regression of `outcome` on `design` at the one of `penalties` with the least leave-one-out error.

        `outcome` and `weights` are (areas,). The first `unpenalized_count` columns are not penalised.
        """
        column_count = design.shape[1]
        weighted_transpose = design.T * (weights / weights.mean())
        gram_matrix = weighted_transpose @ design
        is_penalized = np.arange(column_count) >= unpenalized_count
        candidates = []
        for penalty in penalties:
            regularizer = np.diag(np.where(is_penalized, penalty, 0) + JITTER)
            operator = np.linalg.inv(gram_matrix + regularizer) @ weighted_transpose
            leverages = np.einsum("ij,ji->i", design, operator).clip(max=MAX_LEVERAGE)
            candidates.append(cls(design, operator, leverages, float(penalty)))
        return min(candidates, key=lambda candidate: weights @ candidate.compute_residuals(outcome) ** 2)

    def compute_residuals(self, outcomes: FloatArray) -> FloatArray:
        """Return the leave-one-out residuals of `outcomes`, which is (areas,) or (resamples, areas), in its dtype."""
        design = self.design.astype(outcomes.dtype, copy=False)
        operator = self.coefficient_operator.astype(outcomes.dtype, copy=False)
        divisors = (1 - self.leverages).astype(outcomes.dtype, copy=False)
        return np.asarray((outcomes - outcomes @ operator.T @ design.T) / divisors)
