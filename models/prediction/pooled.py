"""The pooled model: one Gaussian process for all areas, on the square root of the rate."""

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri

from epicarta.models.common.geography import compute_positions_km, partition_points
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.prediction.posterior import compute_posterior
from epicarta.models.prediction.prior import PooledPrior
from epicarta.models.prediction.scores import Estimate

MIN_RELATIVE_STD = 0.15  # of the scale of all days, so that a day without variation has an interval too
MAX_PARTITION_AREAS = 4000  # more areas are solved in compact partitions, so that time and memory grow linearly


def estimate_rates(
    rates: FloatArray,
    days: FloatArray,
    is_training: np.ndarray,
    areas: pd.DataFrame,
    features: pd.DataFrame,
    progress: ProgressCallback,
) -> tuple[Estimate, pd.Series]:
    """Estimate `rates` (`areas`, `days`) from the areas where `is_training` is true, reporting to `progress`.

    Return the estimate, and the share of each of `features` in the inverse squared length scales of the kernel.
    """
    roots = pd.DataFrame(np.sqrt(rates))
    daily_mean = _fill_missing_days(roots[is_training].mean())
    daily_std = _fill_missing_days(roots[is_training].std())
    is_informative = daily_std > 0
    # All days share one scale. With one scale a day, the sporadic cases of quiet months would outweigh the epidemic.
    scale = max(np.sqrt(np.mean(daily_std**2)), 1e-9)
    standardised = (roots.to_numpy() - daily_mean) / scale
    times = torch.tensor(days)

    progress(0.3, "Learning which areas are alike")
    prior = PooledPrior(areas, features)
    # Means a week apart share no day, and weigh slow and fast changes as a reader of the map does.
    first_day = days[is_informative.argmax()]
    is_tuning_day = (is_informative & ((first_day - days) % 7 == 0)) | (days == first_day)
    prior.fit_hyperparameters(standardised[:, is_tuning_day], times[is_tuning_day], is_training)

    progress(0.5, "Estimating every area from the others")
    mean = np.zeros_like(standardised)
    std = np.zeros_like(standardised)
    noise_factors = prior.compute_noise_factors(standardised[:, is_tuning_day], times[is_tuning_day], is_training)
    with torch.no_grad():
        for rows in partition_points(compute_positions_km(areas), np.arange(len(areas)), MAX_PARTITION_AREAS):
            covariance = prior.forward(torch.tensor(rows), times)
            noise = covariance.noise * noise_factors[rows]
            mean[rows], std[rows] = compute_posterior(covariance, standardised[rows], is_training[rows], noise)
        weights = prior.feature_kernel.lengthscale[0, : features.shape[1]].numpy() ** -2
    mean = (daily_mean + scale * mean).clip(0)
    std = (daily_std + MIN_RELATIVE_STD * scale) * std
    estimate = _calibrate_interval(roots.to_numpy(), mean, std, is_training, is_informative)
    return estimate, pd.Series(weights / weights.sum(), features.columns)


def _fill_missing_days(statistic: pd.Series) -> FloatArray:
    return np.asarray(statistic.interpolate(limit_direction="both").fillna(0))


def _calibrate_interval(
    roots: FloatArray, mean: FloatArray, std: FloatArray, is_training: np.ndarray, is_informative: np.ndarray
) -> Estimate:
    """Convert `mean` and `std` of the square roots to rates, at the quantiles of the training areas' residuals.

    The quantiles are empirical because the residuals are skewed to the right.
    """
    residuals = ((roots - mean) / std)[is_training][:, is_informative]
    median_z, lower_z, upper_z = np.nanquantile(residuals, [0.5, 0.05, 0.95]) if is_informative.any() else (0, -1, 1)
    # The residuals do not apply to a gap in a reporting area, which gets at least the normal interval.
    is_missing = np.isnan(roots)
    is_gap = is_missing & ~is_missing.all(axis=1, keepdims=True)
    min_z = np.where(is_gap, ndtri(0.95), 1)
    z_scores = (median_z, np.minimum(lower_z, -min_z), np.maximum(upper_z, min_z))
    return Estimate(*(np.square((mean + z_score * std).clip(0)) for z_score in z_scores))
