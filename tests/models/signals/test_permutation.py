import numpy as np
import pytest
from scipy import stats

from epicarta.models.signals.permutation import draw_permutations

BATCH_SIZE = 8192


@pytest.mark.parametrize("scale", [1, 40], ids=["individual sampling", "binomial thinning"])
def test_permuted_counts_are_hypergeometric_within_each_stratum(scale):
    stratum_counts = np.array([[9, 0, 14, 7], [1, 12, 0, 3]]) * scale
    period_totals = np.array([8, 5, 13, 11]) * scale

    permuted = draw_permutations(stratum_counts, period_totals, BATCH_SIZE, np.random.default_rng(0))

    assert (permuted.sum(axis=1) == period_totals.cumsum()[:, None]).all()
    assert (permuted[-1, 1] == 12 * scale).all()  # the longest window exhausts the second stratum
    assert (permuted[0, 1] == 0).all()
    for window, sample_size in ((0, 8), (3, 21)):
        distribution = stats.hypergeom(30 * scale, 14 * scale, sample_size * scale)
        standard_error = distribution.std() / BATCH_SIZE**0.5
        assert permuted[window, 2].mean() == pytest.approx(distribution.mean(), abs=4 * standard_error)
        assert permuted[window, 2].var() == pytest.approx(distribution.var(), rel=0.06)
