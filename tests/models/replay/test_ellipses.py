import numpy as np
import pytest
from scipy import stats

from epicarta.models.disclosure import KM_PER_DEGREE
from epicarta.models.replay.ellipses import compute_overlap

GRID_STEP_KM = 0.1


def test_overlap_matches_numerical_bhattacharyya_integral():
    axis_km = np.arange(-12, 12, GRID_STEP_KM)
    grid_km = np.stack(np.meshgrid(axis_km, axis_km), axis=-1)
    first_density = stats.multivariate_normal([0, 0], [[2, 0.5], [0.5, 1]]).pdf(grid_km)
    second_density = stats.multivariate_normal([1, 2], [[1, -0.3], [-0.3, 3]]).pdf(grid_km)
    expected = np.sqrt(first_density * second_density).sum() * GRID_STEP_KM**2

    first = np.array([[0, 0, 2, 1, 0.5]])
    second = np.array([[2 / KM_PER_DEGREE, 1 / KM_PER_DEGREE, 1, 3, -0.3]])
    assert compute_overlap(first, second).item() == pytest.approx(expected, rel=1e-5)
