import numpy as np
import pytest

from epicarta.models.hotspots.kdtree import build_tree
from tests.support.hotspot_data import compute_moment_terms, sample_gaussian_mixture

XY = sample_gaussian_mixture(seed=0, point_count=500)
WEIGHTS = np.random.default_rng(0).integers(1, 9, 500).astype(float)


@pytest.fixture(scope="module")
def tree():
    return build_tree(XY, WEIGHTS, leaf_count=40)


def test_box_and_moments_of_each_node_match_its_points(tree):
    assert len(tree.nodes) == 2 * 40 - 1
    for (start, stop, _), box, moments in zip(tree.nodes, tree.boxes, tree.moments, strict=True):
        indices = tree.input_indices[start:stop]
        x, y = XY[indices].T
        np.testing.assert_allclose(box, [x.min(), x.max(), y.min(), y.max()])
        np.testing.assert_allclose(moments, WEIGHTS[indices] @ compute_moment_terms(XY[indices]))


def test_leaves_of_truncated_tree_partition_the_weight(tree):
    moments = tree.get_leaf_moments(17)
    assert len(moments) == 17
    assert moments[:, 0].sum() == WEIGHTS.sum()
