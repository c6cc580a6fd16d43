"""The extrapolation of the paper's model against the dense Gaussian process."""

import numpy as np
import pytest
import torch

from epicarta.models.prediction.paper import extrapolate_rates
from epicarta.models.prediction.selection import KernelSelection, compute_time_kernel
from tests.support.gaussian_process_oracle import AREA_COUNT, DAY_COUNT, simulate_problem

NOISE_FACTOR = 0.25


@pytest.mark.parametrize("seed", range(3))
def test_extrapolate_rates_matches_dense_mean(seed):
    factors, table = simulate_problem(seed)
    space = factors.space.detach()
    rates = np.exp(table)
    days = np.arange(DAY_COUNT, dtype=float)
    future_days = np.array([8.0, 13.0])
    log_rates = np.log2(1 + rates)
    time = compute_time_kernel(np.r_[days, future_days]).numpy()[:, :DAY_COUNT]
    covariance = np.kron(space, time[:DAY_COUNT]) + NOISE_FACTOR * log_rates.var() * np.eye(log_rates.size)
    expected_log_rates = np.kron(space, time[DAY_COUNT:]) @ np.linalg.solve(covariance, log_rates.ravel())

    selection = KernelSelection(space, torch.tensor(NOISE_FACTOR), [])
    future_rates = extrapolate_rates(rates, days, future_days, [(np.arange(AREA_COUNT), selection)])

    np.testing.assert_allclose(future_rates.ravel(), 2 ** expected_log_rates.clip(0) - 1, atol=1e-6)
