"""Exact Gaussian process inference on a table of areas by days, by one eigendecomposition in space and one in time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from linear_operator import to_linear_operator
from linear_operator.utils import linear_cg
from torch import Tensor


class _Eigenbasis(NamedTuple):
    """The generalised eigenvalues and eigenvectors of a signal covariance with respect to its noise covariance."""

    eigenvalues: Tensor
    vectors: Tensor


@dataclass(frozen=True, eq=False)
class KroneckerCovariance:
    """The covariance `space ⊗ time + diag(noise) ⊗ noise_time`. `space` and `noise` may have a batch dimension.

    Whitening by the second term makes the sum diagonal in one pair of bases.
    """

    space: Tensor  # (areas, areas)
    time: Tensor  # (days, days)
    noise: Tensor  # (areas,)
    noise_time: Tensor  # (days, days)

    @cached_property
    def _space_basis(self) -> _Eigenbasis:
        whitening = self.noise.detach().rsqrt()[..., None]
        eigenvalues, vectors = _decompose_symmetric(whitening * self.space.detach() * whitening.mT)
        return _Eigenbasis(eigenvalues, whitening * vectors)

    @cached_property
    def _time_basis(self) -> _Eigenbasis:
        whitening = torch.linalg.cholesky(self.noise_time.detach()).inverse()
        eigenvalues, vectors = _decompose_symmetric(whitening @ self.time.detach() @ whitening.T)
        return _Eigenbasis(eigenvalues, whitening.T @ vectors)

    @cached_property
    def _precision(self) -> Tensor:
        """The diagonal of the inverse covariance in the two bases: (areas, days)."""
        return 1 / (self._space_basis.eigenvalues[..., None] * self._time_basis.eigenvalues + 1)

    def solve_system(self, table: Tensor, rows: Tensor | slice = slice(None)) -> Tensor:
        """Return the inverse covariance times `table` (areas, days). With `rows`, use that block of the inverse."""
        space_vectors = self._space_basis.vectors[..., rows, :]
        time_vectors = self._time_basis.vectors
        return space_vectors @ (self._precision * (space_vectors.mT @ table @ time_vectors)) @ time_vectors.T

    def compute_loss(self, table: Tensor) -> Tensor:
        """Return twice the negative log marginal likelihood of `table` (areas, days) per cell, less its constant.

        The gradient is attached analytically, because that of an eigendecomposition is unstable.
        """
        weights = self.solve_system(table)
        noise_log_determinant = self.noise.log().sum() * len(self.time) + self.noise.numel() * self.noise_time.logdet()
        loss = ((weights * table).sum() + noise_log_determinant - self._precision.log().sum()).detach()
        factors = (self.space, self.noise, self.time, self.noise_time)
        gradients = self._compute_gradients(weights)
        terms = [(factor * gradient).sum() for factor, gradient in zip(factors, gradients, strict=True)]
        surrogate = torch.stack(terms).sum()  # linear in the factors, with the gradient of the loss
        return (loss + surrogate - surrogate.detach()) / table.numel()

    def impute_missing(self, table: Tensor) -> tuple[Tensor, Tensor]:
        """Return `table` (areas, days) with each NaN replaced by its posterior mean, and the variance of each cell.

        The means are solved by preconditioned conjugate gradients on the missing cells. The variances treat the
        missing cells of other areas as observed.
        """
        is_missing = table.isnan()
        rows = is_missing.any(1).nonzero()[:, 0]
        imputed = table.nan_to_num()
        variance = torch.zeros_like(table)
        if not len(rows):
            return imputed, variance
        is_gap = is_missing[rows]
        time_vectors = self._time_basis.vectors
        area_precisions = self._space_basis.vectors[rows] ** 2 @ self._precision
        gap_covariances = [
            (time_vectors[is_gap_day] * precision @ time_vectors[is_gap_day].T).inverse()
            for is_gap_day, precision in zip(is_gap, area_precisions, strict=True)
        ]

        def apply_precision(cells: Tensor) -> Tensor:
            scattered = table.new_zeros(is_gap.shape).masked_scatter(is_gap, cells)
            return self.solve_system(scattered, rows)[is_gap][:, None]

        def apply_preconditioner(cells: Tensor) -> Tensor:
            cells_by_area = torch.split(cells, [len(block) for block in gap_covariances])
            return torch.cat([block @ values for block, values in zip(gap_covariances, cells_by_area, strict=True)])

        right_hand_side = -self.solve_system(imputed)[rows][is_gap][:, None]
        solution = linear_cg(
            apply_precision,
            right_hand_side,
            tolerance=1e-7,
            eps=1e-30,
            max_iter=2000,
            preconditioner=apply_preconditioner,
        )
        imputed[is_missing] = solution[:, 0]
        variance[is_missing] = torch.cat([block.diagonal() for block in gap_covariances])
        return imputed, variance

    def predict_new_areas(
        self, table: Tensor, cross_covariance: Tensor, space_variance: Tensor, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the mean and variance (new areas, days) in new areas, given `table` (areas, days).

        `cross_covariance` (new areas, areas), `space_variance` (new areas,) and `noise` (new areas,) extend the prior.
        """
        space_projection = (cross_covariance @ self._space_basis.vectors) ** 2
        time_projection = (self.time @ self._time_basis.vectors) ** 2
        explained_variance = space_projection @ self._precision @ time_projection.T
        prior_variance = space_variance[:, None] * self.time.diagonal() + noise[:, None] * self.noise_time.diagonal()
        return cross_covariance @ self.solve_system(table) @ self.time, prior_variance - explained_variance

    def predict_leave_one_out(self, table: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and variance (areas, days) of each row of `table`, given all the other rows."""
        area_precisions = self._space_basis.vectors**2 @ self._precision
        inverse_basis = self._time_basis.vectors.inverse()
        residuals = self.solve_system(table) @ inverse_basis.T / area_precisions @ inverse_basis
        return table - residuals, 1 / area_precisions @ inverse_basis**2

    def _compute_gradients(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return tr(K⁻¹ dK) − w' dK w for `space`, `noise`, `time` and `noise_time`, where w = K⁻¹ y is `weights`."""
        space_eigenvalues, space_vectors = self._space_basis
        time_eigenvalues, time_vectors = self._time_basis
        precision = self._precision
        weights_by_day = weights.flatten(end_dim=-2).T

        def compute_time_gradient(diagonal: Tensor, mixed_weights: Tensor) -> Tensor:
            trace_term = time_vectors * diagonal.flatten(end_dim=-2).sum(0) @ time_vectors.T
            return trace_term - weights_by_day @ mixed_weights.flatten(end_dim=-2)

        space_trace_term = space_vectors * (precision @ time_eigenvalues)[..., None, :] @ space_vectors.mT
        noise_trace_term = (space_vectors**2 @ precision).sum(-1)
        return (
            space_trace_term - weights @ self.time.detach() @ weights.mT,
            noise_trace_term - (weights @ self.noise_time.detach() * weights).sum(-1),
            compute_time_gradient(precision * space_eigenvalues[..., None], self.space.detach() @ weights),
            compute_time_gradient(precision, self.noise.detach()[..., None] * weights),
        )


def _decompose_symmetric(matrix: Tensor) -> tuple[Tensor, Tensor]:
    eigenvalues, vectors = to_linear_operator(matrix).eigh()
    return eigenvalues, vectors.to_dense()
