import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from epicarta.data.errors import InputError
from epicarta.models.deviants import Settings
from epicarta.models.deviants.peers import INDEX_COLUMNS, find_peer_groups


@pytest.fixture
def covariates(panel):
    return panel.covariates.assign(negated_x0=-panel.covariates["x0"])


@pytest.fixture
def z_scores(covariates):
    return (covariates - covariates.mean()) / covariates.std(ddof=0)


@pytest.mark.parametrize(("anchor", "sign"), [("x1", 1), ("negated_x0", -1)])
def test_index_is_first_principal_component_signed_by_anchor(covariates, z_scores, anchor, sign):
    component = PCA(1).fit_transform(z_scores[["x0", "x1", "x2"]])[:, 0]
    expected = component * sign * np.sign(component @ z_scores["x1"])
    peers = find_peer_groups(covariates, Settings(first_index="x0,x1,x2", first_anchor=anchor))
    np.testing.assert_allclose(peers.areas["first_index"], expected, atol=1e-9)


def test_default_indices_are_first_two_principal_components(covariates, z_scores):
    indices = find_peer_groups(covariates, Settings()).areas[INDEX_COLUMNS]
    np.testing.assert_allclose(indices.abs(), np.abs(PCA(2).fit_transform(z_scores)), atol=1e-9)


@pytest.mark.parametrize("group_count", [3, 5])
def test_elbow_recovers_planted_groups(group_count):
    true_groups = np.arange(30 * group_count) % group_count
    angles = 2 * np.pi * true_groups / group_count
    noise = np.random.default_rng(0).normal(0, 0.12, (len(true_groups), 2))
    points = pd.DataFrame(np.c_[np.cos(angles), np.sin(angles)] + noise, columns=["a", "b"])
    assert adjusted_rand_score(true_groups, find_peer_groups(points, Settings()).areas["peer_group"]) == 1


def test_requested_covariate_with_many_gaps_is_rejected(panel):
    covariates = panel.covariates.assign(x0=panel.covariates["x0"][:30])
    with pytest.raises(InputError, match="missing for over 30% of areas: x0"):
        find_peer_groups(covariates, Settings(first_index="x0,x1"))
