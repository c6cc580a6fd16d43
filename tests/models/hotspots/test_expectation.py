import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from epicarta.models.common.kernels import approximate_exp
from epicarta.models.hotspots.expectation import run_expectation_step
from epicarta.models.hotspots.kdtree import build_tree
from epicarta.models.hotspots.mixture import fit_mixture
from tests.support.hotspot_data import compute_moment_terms, sample_gaussian_mixture


def test_approximate_exp_matches_numpy():
    exponents = -np.geomspace(1e-9, 60, 200)
    np.testing.assert_allclose([approximate_exp(exponent) for exponent in exponents], np.exp(exponents), rtol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_pruned_expectation_step_matches_sum_over_all_components(seed):
    xy = sample_gaussian_mixture(seed)
    point_weights = np.random.default_rng(seed).integers(1, 5, len(xy)).astype(float)
    mixture = fit_mixture(xy, point_weights, 30)
    log_densities = np.array(
        [
            np.log(weight) + multivariate_normal(mean, covariance).logpdf(xy)
            for weight, mean, covariance in zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
        ]
    )
    log_likelihoods = logsumexp(log_densities, axis=0)
    assert mixture.mean_log_likelihood == pytest.approx(np.average(log_likelihoods, weights=point_weights), abs=1e-5)
    np.testing.assert_array_equal(mixture.labels, log_densities.argmax(axis=0))

    tree = build_tree(xy, point_weights, 100)
    moments, _ = run_expectation_step(tree, mixture.weights, mixture.means, mixture.covariances, mixture.labels.copy())
    responsibilities = np.exp(log_densities - log_likelihoods)
    np.testing.assert_allclose(moments, responsibilities * point_weights @ compute_moment_terms(xy), rtol=1e-4)
