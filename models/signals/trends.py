"""Emerging hot spot analysis: a trend label for each area from its weekly Gi* statistics.

In fortnightly and monthly data, each period takes the role of a week.
"""

from enum import StrEnum

import geopandas as gpd
import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray
from epicarta.models.hotspots.completion import has_gap_in_last_week
from epicarta.models.nowcast import Nowcast
from epicarta.models.signals.gi_star import MIN_AREA_COUNT, build_spatial_weights, compute_gi_star
from epicarta.models.signals.late_reports import trim_unknown_periods

MAX_WEEK_COUNT = 13
MIN_WEEK_COUNT = 4
FALSE_DISCOVERY_RATE = 0.05
MANN_KENDALL_P_VALUE = 0.05
PERSISTENT_WEEK_SHARE = 0.9


class Trend(StrEnum):
    """The pattern of an area's hot weeks. docs/signals.md defines each label."""

    NEW = "new"
    CONSECUTIVE = "consecutive"
    INTENSIFYING = "intensifying"
    PERSISTENT = "persistent"
    DIMINISHING = "diminishing"
    SPORADIC = "sporadic"
    OSCILLATING = "oscillating"
    HISTORICAL = "historical"
    NONE = "no pattern"


CURRENTLY_HOT_TRENDS = [trend for trend in Trend if trend not in (Trend.HISTORICAL, Trend.NONE)]


def compute_trends(dataset: Dataset, nowcast: Nowcast | None = None) -> pd.DataFrame:
    """Return, by area of `dataset`: `trend`, the last week's `gi_z` and `gi_p_value`, and the number of `hot_weeks`.

    The weeks end before the incomplete periods, and `nowcast` completes them for areas that report later than the
    rest. An area's row is NaN if its last week is unknown, or lacks a day and would be labelled as a decline. All rows
    are NaN if there are too few areas or weeks.
    """
    area_index = dataset.areas.index.rename("area")
    exposure = _get_exposure(dataset.areas)
    areas = dataset.areas[dataset.areas["lat"].notna() & (exposure > 0)]
    periods_per_week = dataset.period.periods_per_analysis_period
    stop_index = trim_unknown_periods(dataset, dataset.complete_period_count)
    week_count = min(stop_index // periods_per_week, MAX_WEEK_COUNT)
    if week_count < MIN_WEEK_COUNT or len(areas) < MIN_AREA_COUNT:
        return pd.DataFrame(np.nan, area_index, ["trend", "gi_z", "gi_p_value", "hot_weeks"])
    counts = nowcast.expected_counts if nowcast else dataset.cases.counts()
    counts = counts[areas.index].iloc[stop_index - week_count * periods_per_week : stop_index]
    weekly_counts = counts.groupby(np.arange(len(counts)) // periods_per_week).sum(min_count=1).round().to_numpy()
    weights = build_spatial_weights(areas)
    area_exposure = exposure[areas.index].to_numpy()
    z_scores, p_values = np.stack([compute_gi_star(cases, area_exposure, weights) for cases in weekly_counts], axis=1)
    states = np.sign(z_scores) * (p_values <= FALSE_DISCOVERY_RATE)
    columns = {
        "trend": [classify_trend(*area_weeks).value for area_weeks in zip(states.T, z_scores.T, strict=True)],
        "gi_z": z_scores[-1],
        "gi_p_value": p_values[-1],
        "hot_weeks": (states > 0).sum(axis=0),
    }
    trends = pd.DataFrame(columns, areas.index)
    is_decline = trends["trend"].isin([Trend.DIMINISHING, Trend.HISTORICAL])
    return trends[~(is_decline & has_gap_in_last_week(counts, dataset.cases.period_days))].dropna().reindex(area_index)


def classify_trend(states: FloatArray, z_scores: FloatArray) -> Trend:
    """Return the trend of one area from its weekly `z_scores` and `states` (1 hot, -1 cold, 0 neither, NaN unknown)."""
    is_known = ~np.isnan(states)
    is_hot = states[is_known] > 0
    is_persistent = len(is_hot) >= MIN_WEEK_COUNT and is_hot.mean() >= PERSISTENT_WEEK_SHARE
    if not is_hot[-1:].any():
        return Trend.HISTORICAL if is_persistent else Trend.NONE
    if is_persistent:
        from scipy.stats import kendalltau  # a slow import

        # Kendall's tau against time is the Mann-Kendall test.
        mann_kendall = kendalltau(np.flatnonzero(is_known), z_scores[is_known].round(9))
        if mann_kendall.pvalue <= MANN_KENDALL_P_VALUE:
            return Trend.INTENSIFYING if mann_kendall.statistic > 0 else Trend.DIMINISHING
        return Trend.PERSISTENT
    first_hot_index = is_hot.argmax()
    if is_hot[first_hot_index:].all():
        return Trend.NEW if is_hot.sum() == 1 else Trend.CONSECUTIVE
    return Trend.OSCILLATING if (states < 0).any() else Trend.SPORADIC


def _get_exposure(areas: gpd.GeoDataFrame) -> pd.Series:
    """Return the denominator of the rates: the population if `areas` has one, else the area in km², else 1."""
    for column in ("population", "area_km2"):
        if areas[column].notna().any():
            return areas[column]
    return pd.Series(1.0, areas.index)
