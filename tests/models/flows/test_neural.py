import numpy as np
import pytest
from scipy.special import expit

from epicarta.models.flows import FACTORS

pytestmark = pytest.mark.slow

DEGREE_FACTOR = 2
DEGREE_CHANNELS = [2, 13]  # of the source and of the target


@pytest.fixture(scope="module")
def features(city_result):
    return city_result.panel.build_lagged_features(np.arange(2000, 2200), 7)


@pytest.fixture(scope="module")
def classifier(features):
    from epicarta.models.flows.neural import FlowClassifier  # imports torch, which would slow down test collection

    return FlowClassifier(features, is_convolutional=True)


@pytest.fixture(scope="module")
def masks():
    return np.random.default_rng(0).integers(2, size=(6, len(FACTORS))).astype(np.float32)


def test_mask_evaluator_equals_forward_pass_per_mask(classifier, features, masks):
    expected = [classifier.predict_probabilities(features, mask) for mask in masks]
    np.testing.assert_allclose(expit(classifier.build_mask_evaluator(features)(masks)), expected, rtol=1e-4)


def test_prediction_ignores_factor_only_if_masked(classifier, features, masks):
    perturbed_features = features.copy()
    perturbed_features[:, :, DEGREE_CHANNELS] += 1
    is_masked = masks[:, DEGREE_FACTOR] == 0
    assert set(is_masked) == {False, True}
    for mask, is_degree_masked in zip(masks, is_masked, strict=True):
        original = classifier.predict_probabilities(features, mask)
        perturbed = classifier.predict_probabilities(perturbed_features, mask)
        assert np.allclose(original, perturbed) == is_degree_masked
