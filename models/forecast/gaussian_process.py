"""A Gaussian process in time on the root scale, with one component that all areas share and one for each area.

Both have a Matérn 3/2 term, a yearly term that fades, and a constant. They revert to the mean, so they end a rise.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.forecast.root_scale import RootScale

SEASON_WIDTH = 0.45  # the length scale of the periodic term
SEASON_MEMORY_YEARS = 6
CONSTANT_VARIANCE = 0.3
MIN_LENGTH_SCALE = 2  # periods


class Kernel(NamedTuple):
    """The parameters of one component. Variances are relative to that of its Matérn term."""

    length_scale_years: float
    seasonal_variance: float
    noise_variance: float


SHARED_KERNEL = Kernel(length_scale_years=6 / 52, seasonal_variance=1, noise_variance=0.005)
AREA_KERNEL = Kernel(length_scale_years=10 / 52, seasonal_variance=0.2, noise_variance=0.07)


def predict_medians(
    weekly_counts: FloatArray, scale: RootScale, leads: tuple[float, ...], year_length: float
) -> FloatArray:
    """Return the posterior median counts (`leads`, areas) after `weekly_counts` (weeks, areas), newest first.

    `leads` and `year_length` are in weeks, fortnights or months. An unknown week takes the nearest later count.
    """
    roots = scale.to_roots(pd.DataFrame(weekly_counts).ffill().to_numpy())
    is_reported = ~np.isnan(weekly_counts[0])
    means = roots.mean(axis=0)
    deviations = np.nan_to_num(roots - means)
    shared = deviations.sum(axis=1, keepdims=True) / max(is_reported.sum(), 1)
    shared_weights, area_weights = (
        compute_posterior_weights(kernel, len(roots), leads, year_length) for kernel in (SHARED_KERNEL, AREA_KERNEL)
    )
    return scale.to_counts(means + shared_weights @ shared + area_weights @ (deviations - shared))


@lru_cache(maxsize=512)
def compute_posterior_weights(
    kernel: Kernel, week_count: int, leads: tuple[float, ...], year_length: float
) -> FloatArray:
    """Return the weights (`leads`, `week_count`) of the last weeks, newest first, in the posterior mean of `kernel`."""
    length_scale = max(kernel.length_scale_years * year_length, MIN_LENGTH_SCALE)

    def compute_covariance(lags: FloatArray) -> FloatArray:
        distances = np.sqrt(3) * lags / length_scale
        years = lags / year_length
        seasonal = np.exp(-2 * (np.sin(np.pi * years) / SEASON_WIDTH) ** 2 - years / SEASON_MEMORY_YEARS)
        return np.asarray(
            (1 + distances) * np.exp(-distances) + kernel.seasonal_variance * seasonal + CONSTANT_VARIANCE
        )

    ages = np.arange(week_count, dtype=float)
    covariance = compute_covariance(np.abs(ages[:, None] - ages)) + kernel.noise_variance * np.eye(week_count)
    return np.asarray(np.linalg.solve(covariance, compute_covariance(ages[:, None] + leads)).T)
