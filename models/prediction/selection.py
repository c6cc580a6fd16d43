"""The kernels of the paper's model, and the forward selection of its features and noise."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from gpytorch.kernels import RBFKernel
from torch import Tensor

from epicarta.models.common.kernels import FloatArray

NOISE_FACTORS = 2.0 ** torch.arange(-3, 4, dtype=torch.float64)  # multiples of the response's variance
MIN_RELATIVE_IMPROVEMENT = 1e-9


class KernelSelection(NamedTuple):
    """The result of forward selection in one group."""

    space: Tensor  # (areas, areas): the mean of the kernels on position and on each selected feature
    noise_factor: Tensor  # one of NOISE_FACTORS
    feature_indices: list[int]


def select_features(
    points: FloatArray, features: pd.DataFrame, is_training: np.ndarray, compute_errors: Callable[[Tensor], Tensor]
) -> KernelSelection:
    """Add the best of `features` to the kernel on `points` while the validation error falls, and return the result.

    `compute_errors` maps kernels (batch, areas, areas) to errors (batch, noise factors). The kernel widths come from
    the areas where `is_training` is true.
    """
    feature_values = torch.tensor(features.fillna(features.median()).fillna(0).to_numpy(float).T[..., None])
    feature_kernels = _compute_gaussian_kernel(feature_values, is_training)
    kernel_sum = _compute_gaussian_kernel(torch.tensor(points), is_training)
    best_errors = compute_errors(kernel_sum[None])[0]
    selected: list[int] = []
    candidates = list(range(len(feature_kernels)))
    while candidates:
        errors = compute_errors((kernel_sum + feature_kernels[candidates]) / (len(selected) + 2))
        if not errors.min() < best_errors.min() * (1 - MIN_RELATIVE_IMPROVEMENT):
            break
        best_index = int(errors.amin(1).argmin())
        best_errors = errors[best_index]
        selected.append(candidates.pop(best_index))
        kernel_sum = kernel_sum + feature_kernels[selected[-1]]
    return KernelSelection(kernel_sum / (len(selected) + 1), NOISE_FACTORS[best_errors.argmin()], selected)


def compute_time_kernel(days: FloatArray) -> Tensor:
    """Return the mean of Gaussian kernels on the day, on the week and on a constant: (`days`, `days`)."""
    calendar = torch.tensor(np.stack([days, days // 7, np.zeros_like(days)])[..., None])
    return _compute_gaussian_kernel(calendar, np.ones(len(days), bool)).mean(0)


@torch.no_grad()
def _compute_gaussian_kernel(values: Tensor, is_training: np.ndarray) -> Tensor:
    """The width is the mean distance between training points, so the kernel is invariant to the scale of `values`."""
    training_values = values[..., is_training, :]
    width = torch.cdist(training_values, training_values).mean((-2, -1), keepdim=True)
    scaled_values = (values - training_values.mean(-2, keepdim=True)) / width.where(width > 0, torch.inf)
    kernel: Tensor = RBFKernel().double().initialize(lengthscale=1.0)(scaled_values).to_dense()
    return kernel
