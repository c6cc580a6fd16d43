"""The topic analysis on areas with planted clusters."""

import pytest
from sklearn.metrics import adjusted_rand_score

from epicarta.data.errors import InputError
from epicarta.models import topics
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.topic_features import simulate_clustered_features

AREA_COUNT = 150
FEATURES, CLUSTERS = simulate_clustered_features(AREA_COUNT)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """A fit in which cluster 1 has three times the incidence of the others."""
    area_table, counts = simulate_landscape(AREA_COUNT, day_count=42)
    area_table = area_table[["area", "lat", "lon", "people"]].join(FEATURES)
    counts.loc[:, CLUSTERS == 1] *= 3
    return topics.fit(create_landscape_dataset(tmp_path_factory.mktemp("clusters"), area_table, counts))


def test_communities_recover_planted_clusters_and_headline_names_highest_incidence(result):
    table = topics.classify(result, topics.Thresholds(resolution=0.2))
    assert adjusted_rand_score(CLUSTERS, table["community"]) > 0.9
    profiles = topics.build_community_profiles(result, topics.Thresholds(resolution=0.2))
    assert profiles["cases"].idxmax() == table["community"].iloc[1]
    assert any(f"marked by high trait {index}" in topics.format_headline(profiles) for index in (3, 4, 5))


def test_quintiles_have_equal_sizes(result):
    assert result.quintiles["cases"].value_counts().tolist() == [30] * 5


def test_higher_resolution_gives_more_communities(result):
    coarse = topics.classify(result, topics.Thresholds(resolution=0.3))
    fine = topics.classify(result, topics.Thresholds(resolution=1.5))
    assert coarse["community"].max() < fine["community"].max()


def test_fit_rejects_too_few_features(tmp_path):
    area_table, counts = simulate_landscape()
    with pytest.raises(InputError, match="need 3 features"):
        topics.fit(create_landscape_dataset(tmp_path, area_table[["area", "crowding"]], counts))
