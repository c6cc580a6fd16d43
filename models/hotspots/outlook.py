"""The 14-day forecast: a damped trend of the whole epidemic, allocated to the clusters (top-down).

The constants were tuned on dengue in Tainan 2023 and Kaohsiung 2014, and on COVID-19 in Germany 2020-21.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from epicarta.data.period import Period
from epicarta.data.weeks import DAYS_PER_WEEK
from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.regional import REGION_AREA_COUNT, compute_latest_levels, compute_regional_weights

HORIZON_DAYS = 14
WINDOW_WEEKS = 4
LEVEL_HALF_LIFE_DAYS = 4.0  # of the exponential weights in a cluster's level
LATEST_GROWTH_WEIGHT = 0.6  # weight of the latest weekly growth rate; the previous rate has the remainder
RISING_TREND_FACTOR = 0.3  # multiplies a positive growth rate, because the rise of a wave decelerates
FALLING_TREND_FACTOR = 1.3  # multiplies a negative growth rate, because the decline of a wave accelerates
WEEKLY_DAMPING = 0.65
NEIGHBOUR_COUNT = 6
AREAS_PER_NEIGHBOUR = 4  # a region has at most a quarter of the areas
SPILLOVER_FRACTION = 0.05  # of the neighbours' mean level, added to a cluster's level
LOCAL_GROWTH_EXPONENT = 0.25  # applied to a cluster's growth ratio relative to the overall ratio
OVERALL_PRIOR_CASES = 5.0  # pseudo-count that shrinks the overall growth ratio towards 1
NEIGHBOURHOOD_PRIOR_CASES = 15.0  # shrinks a neighbourhood's ratio towards the overall ratio
CLUSTER_PRIOR_CASES = 50.0  # shrinks a cluster's ratio towards its neighbourhood's


class Neighbourhoods(NamedTuple):
    """What the forecast knows about the surroundings of each cluster."""

    indices: IntArray  # (clusters, neighbours), from `find_nearest_neighbours`
    population_exposure: FloatArray | None = None  # if set, it selects the allocation of `compute_regional_weights`

    @classmethod
    def from_clusters(cls, clusters: pd.DataFrame, population_exposure: FloatArray | None = None) -> Self:
        """Return the neighbourhoods of `clusters`, which are regions if they have a `population_exposure`."""
        neighbour_count = NEIGHBOUR_COUNT
        if population_exposure is not None:
            neighbour_count = int(np.clip(len(clusters) // AREAS_PER_NEIGHBOUR, 1, REGION_AREA_COUNT))
        indices = find_nearest_neighbours(clusters["lat"].to_numpy(), clusters["lon"].to_numpy(), neighbour_count)
        return cls(indices, population_exposure)


def find_nearest_neighbours(lat: FloatArray, lon: FloatArray, neighbour_count: int = NEIGHBOUR_COUNT) -> IntArray:
    """Return the indices (clusters, `neighbour_count`) of the nearest other clusters, given their `lat` and `lon`.

    A cluster without coordinates gets its own index in every column, as do all if too few have coordinates.
    """
    neighbours = np.arange(len(lat))[:, None].repeat(neighbour_count, axis=1)
    located_indices = np.flatnonzero(np.isfinite(lat + lon))
    if len(located_indices) > neighbour_count:
        positions_km = convert_to_geocentric_km(lat[located_indices], lon[located_indices])
        _, nearest_indices = KDTree(positions_km).query(positions_km, neighbour_count + 1)
        neighbours[located_indices] = located_indices[nearest_indices[:, 1:]]
    return neighbours


def forecast_cases(
    counts: FloatArray, neighbourhoods: Neighbourhoods, period_days: int, lead_days: int = 0
) -> FloatArray:
    """Return the expected cases (clusters,) in the 14 days that begin `lead_days` after the end of `counts`.

    `counts` (periods, clusters) has one row per `period_days`, and `neighbourhoods` describes the same clusters.
    The forecast is NaN for a cluster whose counts of the last two weeks are all missing. For longer periods it
    covers the next period, and a period takes the role of a week.
    """
    period = Period(period_days)
    periods_per_week = period.periods_per_analysis_period
    recent_counts = np.full((WINDOW_WEEKS * periods_per_week, counts.shape[1]), np.nan)  # latest period first
    recent_counts[: len(counts)] = counts[::-1][: len(recent_counts)]
    is_reported = ~np.isnan(recent_counts)
    is_reporting = is_reported[: 2 * periods_per_week].any(axis=0)
    mean_counts = np.nansum(recent_counts, axis=0) / is_reported.sum(axis=0).clip(1)
    recent_counts = np.where(is_reported, recent_counts, mean_counts) * is_reporting
    weekly_counts = recent_counts.reshape(WINDOW_WEEKS, periods_per_week, -1).sum(axis=1)

    weekly_totals = weekly_counts.sum(axis=1) + OVERALL_PRIOR_CASES
    overall_ratio = weekly_totals[0] / weekly_totals[1]
    previous_ratio = weekly_totals[1] / weekly_totals[2]
    lead_weeks = lead_days / period.analysis_period.days
    horizon_weeks = np.arange(period.analysis_period.count_periods(HORIZON_DAYS), dtype=float) + 1 + lead_weeks
    total_forecast = weekly_counts[0].sum() * _compute_trend_multiplier(overall_ratio, previous_ratio, horizon_weeks)

    age_days = np.arange(len(recent_counts)) * DAYS_PER_WEEK / periods_per_week
    period_weights = 0.5 ** (age_days / LEVEL_HALF_LIFE_DAYS)
    neighbours, exposure = neighbourhoods
    if exposure is None:
        levels = period_weights @ recent_counts
        cluster_ratios = _estimate_cluster_growth_ratios(weekly_counts, neighbours, overall_ratio)
        spillover = SPILLOVER_FRACTION * levels[neighbours].mean(axis=1)
        weights = (levels * (cluster_ratios / overall_ratio) ** LOCAL_GROWTH_EXPONENT + spillover) * is_reporting
    else:
        levels = compute_latest_levels(recent_counts, period_weights, weekly_counts[0].sum())
        weights = compute_regional_weights(weekly_counts, levels, np.where(is_reporting, exposure, np.nan), neighbours)
    return np.where(is_reporting, total_forecast * weights / max(weights.sum(), 1e-12), np.nan)


def _compute_trend_multiplier(latest_ratio: float, previous_ratio: float, horizon_weeks: FloatArray) -> float:
    """Return the cases of all `horizon_weeks` as a multiple of the latest week's, from two week-on-week ratios."""
    growth_rate = LATEST_GROWTH_WEIGHT * np.log(latest_ratio) + (1 - LATEST_GROWTH_WEIGHT) * np.log(previous_ratio)
    growth_rate = np.clip(growth_rate, -1, 1)
    trend_factor = RISING_TREND_FACTOR if growth_rate > 0 else FALLING_TREND_FACTOR
    damped_horizons = (1 - WEEKLY_DAMPING**horizon_weeks) / (1 - WEEKLY_DAMPING)
    return float(np.exp(growth_rate * trend_factor * damped_horizons).sum())


def _estimate_cluster_growth_ratios(
    weekly_counts: FloatArray, neighbours: IntArray, overall_ratio: float
) -> FloatArray:
    """Return each cluster's week-on-week ratio, with hierarchical shrinkage to its neighbours and `overall_ratio`."""
    latest, previous = weekly_counts[:2]
    neighbourhood_latest = latest[neighbours].sum(axis=1) + NEIGHBOURHOOD_PRIOR_CASES * overall_ratio
    neighbourhood_previous = previous[neighbours].sum(axis=1) + NEIGHBOURHOOD_PRIOR_CASES
    neighbourhood_ratios = neighbourhood_latest / neighbourhood_previous
    return np.asarray((latest + CLUSTER_PRIOR_CASES * neighbourhood_ratios) / (previous + CLUSTER_PRIOR_CASES))
