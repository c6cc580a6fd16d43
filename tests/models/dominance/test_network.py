import numpy as np
import pytest

from epicarta.models.dominance.network import find_gap_threshold


@pytest.mark.parametrize(
    ("norms", "null_level", "expected_threshold"),
    [
        pytest.param([1, 9, 8, 2, 0.001, 0.9, 0, 0], np.inf, 4, id="larger ratio in lower half"),
        pytest.param([8, 4, 0, 0, 0, 0], 1, 2, id="all positive norms above null level"),
        pytest.param([8, 2, 0, 0, 0, 0], 3, 4, id="one positive norm below null level"),
        pytest.param([0, 0, 0, 0, 0, 0], np.inf, 0, id="no positive norm"),
    ],
)
def test_gap_threshold_is_geometric_mean_at_largest_ratio_in_upper_half(norms, null_level, expected_threshold):
    assert find_gap_threshold(np.array(norms, float), null_level) == expected_threshold
