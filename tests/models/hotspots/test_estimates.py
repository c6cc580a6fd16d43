import numpy as np
import pandas as pd
import pytest
from scipy.stats import nbinom

from epicarta.models.hotspots.estimates import ClusterNowcast


@pytest.mark.parametrize("quantile", [0.025, 0.5, 0.975])
def test_quantile_is_reported_count_plus_negative_binomial_change(quantile):
    reported = np.array([0.0, 9, 99, 99_999, 50, 50])
    unreported = np.array([0.01, 3, 60, 40_000, 0, -10])
    sizes = 1 / (0.1 + 1 / (reported + 1))
    changes = nbinom(sizes, sizes / (sizes + np.abs(unreported)))
    expected = reported + np.where(unreported < 0, -changes.ppf(1 - quantile), changes.ppf(quantile))
    nowcast = ClusterNowcast(pd.DataFrame(), np.full(len(reported), 0.1))
    np.testing.assert_array_equal(nowcast.compute_quantile(reported, unreported, quantile), expected)
