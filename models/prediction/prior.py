"""The prior covariance of the pooled model, and the fit of its hyperparameters by marginal likelihood."""

import math

import gpytorch
import numpy as np
import pandas as pd
import torch
from gpytorch.kernels import Kernel, MaternKernel, PiecewisePolynomialKernel, RBFKernel
from scipy.special import ndtri
from torch import Tensor

from epicarta.models.common.geography import compute_percentiles, compute_positions_km, partition_points
from epicarta.models.common.kernels import FloatArray
from epicarta.models.prediction.kronecker import KroneckerCovariance
from epicarta.models.prediction.posterior import interpolate_gaps

MAX_BLOCK_AREAS = 140
MAX_BLOCKS = 32
MAX_ITERATIONS = 30
SUFFICIENT_COMPLETENESS = 0.75  # an area with this share of its days observed is always used for tuning
MAX_NOISE_FACTOR = 2  # without a limit, the centre of an outbreak would have no weight
GROUP_SPACING = 10.0  # in length scales, so that the group kernel starts at zero between groups
DRIFT_DAYS = 28
NOISE_JITTER = 1e-6  # on constant counts, the fitted noise is otherwise singular in time


class PooledPrior(gpytorch.Module):  # type: ignore[misc]
    """A spatial covariance by distance, by group, by features and by every product of those, times a temporal one.

    Every hyperparameter is a logarithm or a logit that starts at zero, and has a weak L2 penalty.
    """

    def __init__(self, areas: pd.DataFrame, features: pd.DataFrame) -> None:
        """Standardise the positions, groups and populations of `areas`, and their `features` as normal scores."""
        super().__init__()
        points = compute_positions_km(areas)
        points = (points - points.mean(axis=0)) / max(np.sqrt(points.var(axis=0).sum()) / 3, 1e-3)
        group_codes = pd.factorize(areas["group"])[0][:, None] * GROUP_SPACING
        normal_scores = ndtri(compute_percentiles(features).to_numpy(float)) / np.sqrt(4 * max(features.shape[1], 1))
        self.points = points
        self.kernel_inputs = [torch.tensor(inputs) for inputs in (points, group_codes, normal_scores)]
        self.inverse_population = torch.tensor((areas["population"].median() / areas["population"]).to_numpy())
        self.distance_kernel = MaternKernel(0.5, lengthscale_constraint=_build_log_constraint())
        self.group_kernel = RBFKernel(lengthscale_constraint=_build_log_constraint())
        self.feature_kernel = RBFKernel(
            ard_num_dims=features.shape[1] or None, lengthscale_constraint=_build_log_constraint()
        )
        self.signal_drift_kernel = MaternKernel(0.5, lengthscale_constraint=_build_log_constraint())
        self.noise_drift_kernel = MaternKernel(0.5, lengthscale_constraint=_build_log_constraint())
        # The share of days that two 7-day means have in common.
        self.overlap_kernel = PiecewisePolynomialKernel(q=0, lengthscale_constraint=_build_log_constraint())
        self.overlap_kernel.requires_grad_(False)
        self.scales = torch.nn.ParameterDict(
            {
                "noise": torch.zeros(3),  # the floor, and the factor and exponent of the inverse population
                "overlap": torch.zeros(2),  # the weight of the overlap kernel in the signal and in the noise
                "space_terms": torch.zeros(3),  # the weights of distance, group and features
                "variance": torch.zeros(1),  # of the signal
            }
        )
        self.double()

    def forward(self, rows: Tensor, days: Tensor) -> KroneckerCovariance:
        """Return the covariance of the areas at the indices `rows`, which may be batched, on `days`."""
        kernels: list[Kernel] = [self.distance_kernel, self.group_kernel, self.feature_kernel]
        product = torch.ones(1, dtype=torch.float64)
        for kernel, inputs, weight in zip(kernels, self.kernel_inputs, self.scales["space_terms"].exp(), strict=True):
            if inputs.shape[1]:
                product = product * (1 + weight * kernel(inputs[rows]).to_dense())
        log_floor, log_factor, exponent_logit = self.scales["noise"]
        noise = (log_floor.exp() + log_factor.exp() * self.inverse_population[rows] ** exponent_logit.sigmoid()) / 8
        signal_overlap_logit, noise_overlap_logit = self.scales["overlap"]
        time = self._compute_time_covariance(self.signal_drift_kernel, signal_overlap_logit, days)
        noise_time = self._compute_time_covariance(self.noise_drift_kernel, noise_overlap_logit, days)
        noise_time = noise_time + NOISE_JITTER * torch.eye(len(days))
        space = (product - 1) * self.scales["variance"].exp() / 12
        return KroneckerCovariance(space, time, noise, noise_time)

    def fit_hyperparameters(self, table: FloatArray, days: Tensor, is_training: np.ndarray) -> None:
        """Maximise the marginal likelihood of `table` (areas, `days`) by L-BFGS, in place.

        It uses compact blocks of the most complete areas where `is_training` is true, and treats them as independent.
        """
        completeness = (~np.isnan(table)).mean(axis=1)
        min_completeness = min(np.median(completeness[is_training]), SUFFICIENT_COMPLETENESS)
        rows = np.flatnonzero(is_training & (completeness >= min_completeness))
        blocks = partition_points(self.points, rows, MAX_BLOCK_AREAS)
        blocks = blocks[:: math.ceil(len(blocks) / MAX_BLOCKS)]
        block_size = min(map(len, blocks))
        batch = torch.tensor(np.array([block[:block_size] for block in blocks]))
        values = interpolate_gaps(table)[batch]
        parameters = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimiser = torch.optim.LBFGS(parameters, max_iter=MAX_ITERATIONS, line_search_fn="strong_wolfe")

        def evaluate_objective() -> Tensor:
            optimiser.zero_grad()
            squared_norm = torch.cat([parameter.flatten() for parameter in parameters]).square().sum()
            penalty = squared_norm / (2 * values.numel())
            objective: Tensor = self.forward(batch, days).compute_loss(values) + penalty
            torch.autograd.backward(objective)
            return objective

        optimiser.step(evaluate_objective)  # type: ignore[no-untyped-call]

    @torch.no_grad()
    def compute_noise_factors(self, table: FloatArray, days: Tensor, is_training: np.ndarray) -> Tensor:
        """Return a factor on each area's noise, from its leave-one-out residuals in `table` (areas, `days`).

        It limits the influence of an outlier, such as an area with a prison. It is 1 where `is_training` is false.
        """
        factors = torch.ones(len(table), dtype=torch.float64)
        values = interpolate_gaps(table)
        for block in partition_points(self.points, np.flatnonzero(is_training), 2 * MAX_BLOCK_AREAS):
            mean, variance = self.forward(torch.tensor(block), days).predict_leave_one_out(values[block])
            factors[block] = 0.3 + 0.7 * ((mean - values[block]).square() / variance).mean(1)
        return factors.clamp(max=MAX_NOISE_FACTOR)

    def _compute_time_covariance(self, drift_kernel: Kernel, overlap_logit: Tensor, days: Tensor) -> Tensor:
        drift = drift_kernel(days / DRIFT_DAYS).to_dense()
        overlap = self.overlap_kernel(days / 7).to_dense()
        return torch.lerp(drift, overlap, overlap_logit.sigmoid())


def _build_log_constraint() -> gpytorch.constraints.Positive:
    return gpytorch.constraints.Positive(torch.exp, torch.log)
