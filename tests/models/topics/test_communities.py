"""The consensus communities: reproducibility, and degenerate inputs."""

import numpy as np

from epicarta.models.topics.communities import detect_communities


def test_communities_depend_only_on_seed():
    shares = np.random.default_rng(0).dirichlet(np.ones(4), 20)
    first, repeated, reseeded = (detect_communities(shares, [0.7], seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, repeated)
    assert not np.array_equal(first, reseeded)


def test_identical_areas_form_one_community():
    labels, agreement = detect_communities(np.full((15, 2), 0.5), [0.2, 1.5], seed=0)
    assert (labels == 1).all()
    assert (agreement == 1).all()
