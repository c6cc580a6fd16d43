"""The out-of-sample posterior of every cell of a table of areas by days."""

import numpy as np
import torch
from torch import Tensor

from epicarta.models.common.kernels import FloatArray
from epicarta.models.prediction.kronecker import KroneckerCovariance

MIN_VARIANCE = 1e-12


@torch.no_grad()
def compute_posterior(
    prior: KroneckerCovariance, table: FloatArray, is_training: np.ndarray, observation_noise: Tensor
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation under `prior` of each cell of `table` (areas, days).

    An observed cell is estimated from the other areas where `is_training` is true. A missing cell is estimated from
    all observed cells, held-out areas included, because it is never scored. `observation_noise` (areas,) is the noise
    of the values that are conditioned on. An estimate from other areas has the noise of `prior`.
    """
    values = torch.tensor(table)
    mean = torch.zeros_like(values)
    variance = torch.zeros_like(values)

    def predict_targets(is_source: np.ndarray, is_target: np.ndarray) -> tuple[KroneckerCovariance, Tensor, Tensor]:
        """Write the targets' `mean` and `variance`. Return the sources' covariance, imputed values and variances."""
        sources = torch.tensor(np.flatnonzero(is_source))
        targets = torch.tensor(np.flatnonzero(is_target))
        covariance = KroneckerCovariance(
            prior.space[sources[:, None], sources], prior.time, observation_noise[sources], prior.noise_time
        )
        imputed, imputed_variance = covariance.impute_missing(values[sources])
        mean[targets], variance[targets] = covariance.predict_new_areas(
            imputed, prior.space[targets[:, None], sources], prior.space.diagonal()[targets], prior.noise[targets]
        )
        return covariance, imputed, imputed_variance

    is_missing = np.isnan(table)
    is_reporting = np.asarray(~is_missing.all(axis=1))
    training_covariance, imputed, _ = predict_targets(is_training, is_reporting & ~is_training)
    mean[is_training], variance[is_training] = training_covariance.predict_leave_one_out(imputed)
    variance += (prior.noise - observation_noise)[:, None] * prior.noise_time.diagonal()
    del training_covariance  # frees its eigenvectors before the larger decomposition
    if is_missing.any():
        _, imputed, imputed_variance = predict_targets(is_reporting, ~is_reporting)
        is_gap = torch.tensor(is_missing & is_reporting[:, None])
        is_imputed = torch.tensor(is_missing[is_reporting])
        mean[is_gap] = imputed[is_imputed]
        variance[is_gap] = imputed_variance[is_imputed]
    return mean.numpy(), variance.clamp(min=MIN_VARIANCE).sqrt().numpy()


def interpolate_gaps(table: FloatArray) -> Tensor:
    """Return `table` (areas, days) with its gaps interpolated linearly, which is accurate enough for tuning.

    A row with no observed value becomes zeros.
    """
    interpolated = np.nan_to_num(table)
    day_indices = np.arange(table.shape[1])
    is_observed = ~np.isnan(table)
    for row in np.flatnonzero(is_observed.any(axis=1) & ~is_observed.all(axis=1)):
        interpolated[row] = np.interp(day_indices, day_indices[is_observed[row]], table[row, is_observed[row]])
    return torch.tensor(interpolated)
