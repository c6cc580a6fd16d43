"""The Kronecker likelihood against the dense Gaussian process."""

import numpy as np
import pytest
import torch

from epicarta.models.prediction.kronecker import KroneckerCovariance
from tests.support.gaussian_process_oracle import build_dense_covariance, simulate_problem


@pytest.mark.parametrize("seed", range(3))
def test_loss_and_gradient_match_dense_likelihood(seed):
    factors, table = simulate_problem(seed)
    values = torch.tensor(table)
    covariance = build_dense_covariance(factors)
    quadratic_form = values.ravel() @ torch.linalg.solve(covariance, values.ravel())
    expected_loss = (quadratic_form + covariance.logdet()) / table.size

    loss = KroneckerCovariance(*factors).compute_loss(values)

    assert loss.item() == pytest.approx(expected_loss.item(), abs=1e-9)
    gradients = torch.autograd.grad(loss, factors)
    expected_gradients = torch.autograd.grad(expected_loss, factors)
    for gradient, expected_gradient in zip(gradients, expected_gradients, strict=True):
        np.testing.assert_allclose(gradient, expected_gradient, atol=1e-9)
