import numpy as np
import pytest

from epicarta.models.signals.likelihood import compute_null_maxima
from epicarta.models.signals.permutation import draw_permutations
from epicarta.models.signals.scan import find_circles
from tests.support import scan_oracle

INT32_MEAN = pytest.param(3000, marks=pytest.mark.slow)  # overflows int16, and compiles the kernels for int32


@pytest.mark.parametrize("mean", [0.02, 0.5, 30, INT32_MEAN])
def test_null_maxima_match_exhaustive_search(mean):
    counts, positions_km = scan_oracle.simulate_null_dataset(np.random.default_rng(1), mean)
    total_cases = counts.sum()
    location_totals = counts.sum(axis=0)
    period_totals = counts[::-1][:7].sum(axis=1)
    circles = find_circles(positions_km, location_totals, 4, 7)
    permuted = draw_permutations(location_totals[None], period_totals, 128, np.random.default_rng(2))
    means = np.outer(period_totals.cumsum(), location_totals) / total_cases

    actual = compute_null_maxima(permuted, means, *circles, total_cases)

    expected = [
        scan_oracle.compute_max_statistic(observed.astype(int), means.T, *circles, total_cases)
        for observed in permuted.T
    ]
    np.testing.assert_allclose(actual, expected, atol=1e-7)
