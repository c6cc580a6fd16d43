"""The dense Gaussian process on the full covariance matrix: the oracle of the Kronecker solver."""

from typing import NamedTuple

import numpy as np
import torch

AREA_COUNT = 9
DAY_COUNT = 7


class CovarianceFactors(NamedTuple):
    """The arguments of `KroneckerCovariance`."""

    space: torch.Tensor
    time: torch.Tensor
    noise: torch.Tensor
    noise_time: torch.Tensor


def simulate_problem(seed):
    """Return random `CovarianceFactors` that track gradients, and a random table of areas by days, from `seed`."""
    rng = np.random.default_rng(seed)

    def draw_covariance(size):
        root = rng.normal(size=(size, size))
        return root @ root.T / size

    space = draw_covariance(AREA_COUNT)
    time = draw_covariance(DAY_COUNT)
    noise = rng.uniform(0.1, 1, AREA_COUNT)
    noise_time = draw_covariance(DAY_COUNT) + 0.2 * np.eye(DAY_COUNT)
    tensors = [torch.tensor(factor, requires_grad=True) for factor in (space, time, noise, noise_time)]
    return CovarianceFactors(*tensors), rng.normal(size=(AREA_COUNT, DAY_COUNT))


def build_dense_covariance(factors):
    """Return the covariance (cells, cells) of `factors`."""
    return torch.kron(factors.space, factors.time) + torch.kron(factors.noise.diag(), factors.noise_time)


def compute_conditional(factors, table, is_source, is_target):
    """Return the mean and standard deviation under `factors` of the cells `is_target` of `table`, given `is_source`."""
    covariance = build_dense_covariance(factors).detach().numpy()
    sources = np.flatnonzero(is_source)
    targets = np.flatnonzero(is_target)
    cross_covariance = covariance[np.ix_(sources, targets)]
    weights = np.linalg.solve(covariance[np.ix_(sources, sources)], cross_covariance).T
    variance = np.diag(covariance[np.ix_(targets, targets)] - weights @ cross_covariance)
    return weights @ table.ravel()[sources], np.sqrt(variance)
