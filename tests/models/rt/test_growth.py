import numpy as np
import pytest

from epicarta.models.rt.growth import compute_doubling_days, estimate_growth


def test_counts_that_double_weekly_have_doubling_time_of_seven_days():
    counts = 1e4 * 2.0 ** np.arange(8)[:, None]
    growth = estimate_growth(counts[-1], counts[-2], counts)
    assert compute_doubling_days(growth.rate) == pytest.approx(7, rel=1e-4)
    assert 0 < growth.lower < growth.rate < growth.upper


@pytest.mark.parametrize("mean", [5, 100, 5000])
@pytest.mark.parametrize("size", [4, 1e6])
def test_interval_covers_true_rate_of_negative_binomial_counts(mean, size):
    means = mean * np.exp(0.1 * np.arange(-19, 1))[:, None]
    counts = np.random.default_rng(0).negative_binomial(size, size / (size + means), (20, 2000)).astype(float)
    growth = estimate_growth(counts[-1], counts[-2], counts)
    assert ((growth.lower <= 0.1 / 7) & (growth.upper >= 0.1 / 7)).mean() >= 0.92
    assert np.nanmedian(growth.upper - growth.lower) < 2 * np.ptp(np.nanquantile(growth.rate, [0.025, 0.975]))


def test_two_empty_weeks_or_an_unknown_week_have_no_growth_rate():
    counts = np.array([[0, np.nan], [0, 9]])
    assert np.isnan(estimate_growth(counts[1], counts[0], counts)).all()
