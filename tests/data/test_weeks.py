import numpy as np
import pandas as pd

from epicarta.data.weeks import sum_weeks


def test_sum_weeks_matches_pandas_rolling_sum():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(5, (40, 3))).mask(rng.random((40, 3)) < 0.7)
    expected = counts.rolling(7, min_periods=1).sum()
    assert expected.isna().any(axis=None)
    pd.testing.assert_frame_equal(sum_weeks(counts, 1), expected)
    pd.testing.assert_series_equal(sum_weeks(counts[0], 7), counts[0])


def test_week_past_end_of_table_is_unknown():
    np.testing.assert_array_equal(sum_weeks(np.array([1, 2, np.nan]), 1, known_period_count=2), [1, 3, np.nan])
