import numpy as np
import pytest

from epicarta.models.hotspots.outlook import Neighbourhoods, find_nearest_neighbours, forecast_cases

# Three clusters are too few for neighbours.
SELF_NEIGHBOURS = Neighbourhoods(find_nearest_neighbours(np.zeros(3), np.arange(3.0)))


@pytest.mark.parametrize(("period_days", "period_count"), [(1, 40), (1, 9), (7, 8), (14, 8)])
def test_constant_incidence_gives_constant_forecast(period_days, period_count):
    counts = np.tile([10.0, 2, 0], (period_count, 1)) * period_days
    np.testing.assert_allclose(forecast_cases(counts, SELF_NEIGHBOURS, period_days), [140, 28, 0])


def test_trend_is_extrapolated_with_damping():
    counts = 100 * 2 ** (np.arange(40) / 7)[:, None] * np.ones(3)
    multiplier = forecast_cases(counts, SELF_NEIGHBOURS, 1).sum() / counts[-7:].sum()
    assert 2.2 < multiplier < 4  # weekly doubling without damping would give 2 + 4
    assert forecast_cases(counts[::-1], SELF_NEIGHBOURS, 1).sum() < counts[:7].sum()


def test_missing_days_do_not_lower_forecast():
    counts = np.full((40, 3), 10.0)
    counts[-3:, 0] = np.nan
    counts[-14:, 1] = np.nan
    np.testing.assert_allclose(forecast_cases(counts, SELF_NEIGHBOURS, 1), [140, np.nan, 140])


def test_forecast_of_empty_cluster_increases_with_neighbour_incidence():
    counts = np.tile(np.r_[0, [10.0] * 7, 0, [1.0] * 7], (30, 1))
    neighbours = find_nearest_neighbours(np.repeat([0.0, 5.0], 8), np.arange(16) / 100)
    forecast = forecast_cases(counts, Neighbourhoods(neighbours), 1)
    assert forecast[0] > 5 * forecast[8] > 0


def test_forecast_of_monthly_counts_covers_one_month():
    np.testing.assert_allclose(forecast_cases(np.tile([300.0, 60, 0], (8, 1)), SELF_NEIGHBOURS, 30), [300, 60, 0])


def build_two_regions(exposure):
    """Return the neighbourhoods of two distant regions of eight areas each, with `exposure`."""
    return Neighbourhoods(find_nearest_neighbours(np.repeat([0.0, 5.0], 8), np.arange(16) / 100), exposure)


def test_regional_forecast_of_equal_constant_rates_is_proportional_to_population():
    exposure = np.arange(1.0, 17)
    forecast = forecast_cases(np.tile(10 * exposure, (28, 1)), build_two_regions(exposure), 1)
    np.testing.assert_allclose(forecast, 140 * exposure, rtol=1e-3)


def test_regional_forecast_prefers_growing_region_and_discounts_backlog():
    counts = np.full((28, 16), 20.0)
    counts[:21, :8] = 10
    counts[-7:, 15] = [0, 0, 0, 140, 0, 0, 0]
    forecast = forecast_cases(counts, build_two_regions(np.ones(16)), 1)
    assert forecast[0] > 1.25 * forecast[8] > 1.25 * forecast[15]


def test_regional_forecast_covers_area_without_population_but_not_one_without_reports():
    counts = np.full((28, 16), 10.0)
    counts[-14:, 1] = np.nan
    forecast = forecast_cases(counts, build_two_regions(np.r_[np.nan, np.ones(15)]), 1)
    np.testing.assert_allclose(forecast, [140, np.nan, *[140] * 14], rtol=0.01)


def test_few_cases_in_one_area_barely_move_regional_forecast_of_busy_neighbours():
    counts = np.full((8, 16), 150.0)
    counts[:, 3] = 0
    forecasts = []
    for last_count in (1, 4):
        counts[-1, 3] = last_count
        forecasts.append(np.delete(forecast_cases(counts, build_two_regions(np.ones(16)), 7), 3))
    np.testing.assert_allclose(*forecasts, rtol=0.01)
