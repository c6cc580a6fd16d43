import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from epicarta.models.hotspots.mixture import assign_components, fit_mixture
from tests.support.hotspot_data import sample_gaussian_mixture


@pytest.mark.parametrize("seed", range(3))
def test_log_likelihood_is_not_below_scikit_learn(seed):
    xy = sample_gaussian_mixture(seed, point_count=146 * 20, component_count=20, extent_km=25)
    reference_log_likelihood = GaussianMixture(20, random_state=0).fit(xy).score(xy)
    assert fit_mixture(xy, np.ones(len(xy)), 20).mean_log_likelihood > reference_log_likelihood - 0.02


def test_weighted_points_are_equivalent_to_repeated_points():
    xy = sample_gaussian_mixture(seed=1, point_count=300, component_count=3, extent_km=200)
    weights = np.random.default_rng(1).integers(1, 6, len(xy))
    mixture = fit_mixture(xy, weights.astype(float), 3)
    reference = GaussianMixture(3, random_state=0).fit(xy.repeat(weights, axis=0))
    order = np.argsort(mixture.means[:, 0])
    reference_order = np.argsort(reference.means_[:, 0])
    np.testing.assert_allclose(mixture.means[order], reference.means_[reference_order], atol=1e-4)
    np.testing.assert_allclose(mixture.covariances[order], reference.covariances_[reference_order], atol=1e-4)
    np.testing.assert_allclose(mixture.weights[order], reference.weights_[reference_order], atol=1e-6)


def test_coincident_and_collinear_points_get_minimum_sd():
    line = np.column_stack([np.linspace(0, 3, 50), np.linspace(0, 3, 50)])
    mixture = fit_mixture(np.vstack([line, [[20.0, 0.0]]]), np.r_[np.ones(50), 130.0], 2)
    point_sds_km, line_sds_km = np.sqrt(np.linalg.eigvalsh(mixture.covariances))[np.argsort(-mixture.weights)]
    np.testing.assert_allclose(point_sds_km, [0.1, 0.1])
    np.testing.assert_allclose(line_sds_km, [0.1, np.sqrt(2) * line[:, 0].std()])


def test_component_count_is_limited_to_point_count():
    mixture = fit_mixture(np.array([[0.0, 0.0], [5.0, 5.0], [9.0, 0.0]]), np.array([50.0, 30.0, 20.0]), 10)
    np.testing.assert_allclose(np.sort(mixture.weights), [0.2, 0.3, 0.5])


def test_assigning_fitted_points_reproduces_their_labels():
    xy_km = sample_gaussian_mixture(0)
    mixture = fit_mixture(xy_km, np.ones(len(xy_km)), 30)
    np.testing.assert_array_equal(assign_components(mixture, xy_km), mixture.labels)
