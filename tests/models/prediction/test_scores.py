"""The baselines of the spatial prediction against arithmetic."""

import numpy as np
import pandas as pd
import pytest

from epicarta.models.prediction.scores import Method, compute_baselines


def test_baselines_weight_by_inverse_distance_within_group_and_by_population():
    areas = pd.DataFrame({"lat": 0.0, "lon": [0, 0.1, 0.3, 0.01], "group": list("aaab"), "population": [1, 1, 1, 2]})
    baselines = compute_baselines(np.array([[9.0], [4], [8], [100]]), np.array([False, True, True, True]), areas)
    assert baselines[Method.FIVE_NEAREST][0, 0] == pytest.approx((4 / 1 + 8 / 3) / (1 / 1 + 1 / 3), abs=1e-3)
    assert baselines[Method.OVERALL_RATE][0, 0] == (4 + 8 + 200) / 4
