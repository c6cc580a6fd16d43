"""`fit` runs the scan and labels the area trends. `classify` marks the significant clusters."""

import math
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.builders.geometry import wrap_longitude
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.common.kernels import IntArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.nowcast import estimate_nowcast
from epicarta.models.registry import check_requirements
from epicarta.models.signals.late_reports import compute_reporting_factors, count_scanned_periods
from epicarta.models.signals.locations import (
    Locations,
    build_locations,
    compute_default_radius_km,
    has_weekday_interaction,
)
from epicarta.models.signals.scan import ScanResult, run_scan
from epicarta.models.signals.settings import Settings, Thresholds, WeekdayAdjustment
from epicarta.models.signals.trends import compute_trends

DEFAULT_MAX_DAYS_BY_PERIOD = {Period.DAY: 14, Period.WEEK: 28, Period.FORTNIGHT: 56, Period.MONTH: 90}


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields of both `Fit` and `SharedFit`. The study period runs from `start` to `end`."""

    start: date
    end: date
    period_days: int
    max_days: int
    areas: pd.DataFrame  # by area: `trend`, and in a `Fit` also `name` and the other columns of `compute_trends`

    @property
    def period(self) -> Period:
        """The period of the scanned counts."""
        return Period(self.period_days)


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The scan clusters and the area trends."""

    as_of: date | None  # that of the settings
    trend_end: date  # the last complete date, at which the trend labels end
    max_radius_km: float
    is_weekday_adjusted: bool
    clusters: pd.DataFrame  # by rank, with the fields of `_Cluster` as columns
    notes: list[str]
    diagnostics: dict[str, float]
    seed: int


class _Cluster(NamedTuple):
    """One row of `Fit.clusters`."""

    start: date
    end: date
    observed: int
    expected: float
    statistic: float
    p_value: float
    members: tuple[str, ...]  # area keys by descending case count, or coordinates if the cases have no area
    gumbel_p_value: float
    recurrence_days: float
    place: str  # the name of the first member area, or ""
    lat: float
    lon: float
    radius_km: float


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Scan `dataset` for clusters that end in its last usable period, and label each area's Gi* trend.

    Each step is reported to `progress`. Raise `InputError` if the cases have no coordinates, if `settings` leave
    fewer than two usable periods, or if the scan exceeds its size limits.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "signals")
    period_days = dataset.cases.period_days
    nowcast = estimate_nowcast(dataset.cases)
    stop_index = count_scanned_periods(dataset, nowcast)
    study_periods = slice(max(stop_index - settings.study_days // period_days, 0), stop_index)
    dates = dataset.cases.dates[study_periods]
    if len(dates) < 2:
        raise InputError(
            "The study period has fewer than two complete dates. "
            f"Increase study_days (now {settings.study_days}), or choose a later as-of date."
        )
    max_days = settings.max_days or DEFAULT_MAX_DAYS_BY_PERIOD[dataset.period]
    window_count = min(math.ceil(max_days / period_days), len(dates) - 1)
    locations = build_locations(dataset, study_periods, window_count)

    progress(0.1, "Scanning for recent clusters")
    radius_km = settings.max_radius_km
    is_weekday_adjusted = False
    clusters = []
    diagnostics = {"locations": float(locations.counts.shape[1])}
    if locations.counts.size:
        positions_km = locations.positions_km
        if radius_km is None:
            radius_km = compute_default_radius_km(positions_km)
        is_weekday_adjusted = period_days == 1 and _needs_weekday_adjustment(settings.weekdays, locations.counts)
        scan = run_scan(
            locations.counts,
            positions_km,
            radius_km,
            window_count,
            stratum_count=7 if is_weekday_adjusted else 1,
            replications=settings.replications,
            seed=settings.seed,
            reporting_factors=compute_reporting_factors(dataset, nowcast, locations, study_periods),
        )
        diagnostics |= {"circles": scan.circle_count, "mean_null_maximum": scan.null_maxima.mean()}
        clusters = _describe_clusters(scan, dataset, locations, dates)

    progress(0.7, "Labelling the areas’ trends")
    trends = compute_trends(dataset, nowcast)
    trends.insert(0, "name", dataset.area_names)
    return Fit(
        start=dates[0].date(),
        end=dates[-1].date(),
        as_of=settings.as_of,
        trend_end=dataset.cases.dates[max(dataset.complete_period_count - 1, 0)].date(),
        max_days=window_count * period_days,
        max_radius_km=radius_km or 0.0,
        is_weekday_adjusted=is_weekday_adjusted,
        period_days=period_days,
        clusters=_build_cluster_table(clusters),
        areas=trends,
        notes=_format_exclusion_notes(dataset, study_periods, locations) + locations.notes,
        diagnostics=diagnostics,
        seed=settings.seed,
    )


def classify(result: Fit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return the clusters of `result` with a boolean column `signal`: significant at the level `thresholds.alpha`."""
    min_recurrence_days = result.period_days / (thresholds or Thresholds()).alpha
    return result.clusters.assign(signal=result.clusters["recurrence_days"] >= min_recurrence_days)


def _needs_weekday_adjustment(adjustment: WeekdayAdjustment, daily_counts: IntArray) -> bool:
    if adjustment is WeekdayAdjustment.AUTO:
        return has_weekday_interaction(daily_counts)
    return adjustment is WeekdayAdjustment.ADJUST


def _describe_clusters(
    scan: ScanResult, dataset: Dataset, locations: Locations, dates: pd.DatetimeIndex
) -> list[_Cluster]:
    """Convert the period and location indices of `scan` to dates, areas and coordinates."""
    positions_km = locations.positions_km
    area_totals = locations.area_totals
    clusters = []
    for row in scan.clusters.itertuples():
        p_value = row.p_value
        if row.statistic > scan.null_maxima.max():  # beyond the resolution of the Monte Carlo p-value
            p_value = min(p_value, row.gumbel_p_value)
        member_totals = area_totals[area_totals.index.isin(row.locations, level=0)]
        areas = member_totals.groupby(level=1, observed=True).sum().sort_values(ascending=False, kind="stable").index
        lat = locations.lat[row.locations]
        lon = wrap_longitude(locations.lon[row.locations])
        points = (f"({point_lat:.6f},{point_lon:.6f})" for point_lat, point_lon in zip(lat, lon, strict=True))
        cluster = _Cluster(
            start=dates[-row.periods].date(),
            end=dates[-1].date(),
            observed=row.observed,
            expected=row.expected,
            statistic=row.statistic,
            p_value=row.p_value,
            members=tuple(areas if len(areas) else points),
            gumbel_p_value=row.gumbel_p_value,
            recurrence_days=dataset.cases.period_days / p_value,
            place=dataset.area_names[areas[0]] if len(areas) else "",
            lat=lat[0],
            lon=lon[0],
            radius_km=float(np.linalg.norm(positions_km[row.locations[-1]] - positions_km[row.locations[0]])),
        )
        clusters.append(cluster)
    return clusters


def _build_cluster_table(clusters: list[_Cluster]) -> pd.DataFrame:
    """Return `clusters` by rank. The dtypes are explicit, because an empty list gives pandas none to infer."""
    dtypes = {
        column: annotation if annotation in (int, float, str) else object
        for column, annotation in _Cluster.__annotations__.items()
    }
    ranks = pd.RangeIndex(1, len(clusters) + 1, name="rank")
    return pd.DataFrame(clusters, ranks, list(dtypes)).astype(dtypes)


def _format_exclusion_notes(dataset: Dataset, study_periods: slice, locations: Locations) -> list[str]:
    """Return notes on the cases without coordinates, which are not scanned, and on the incomplete periods."""
    total_cases = dataset.cases.curve().iloc[study_periods].sum()
    # The counts of areas may include imputed cases, which `area_totals` does not.
    located_cases = locations.counts.sum() if dataset.has_points else locations.area_totals.sum()
    unlocated_cases = total_cases - located_cases
    excluded_count = len(dataset.cases.dates) - study_periods.stop
    scanned_incomplete_count = study_periods.stop - dataset.complete_period_count
    notes = []
    if unlocated_cases >= 1:
        notes.append(
            f"{unlocated_cases:,.0f} of the study period’s {total_cases:,.0f} cases have no position, "
            "and are not scanned."
        )
    if excluded_count:
        notes.append(f"The scan leaves out {dataset.period.format_count(excluded_count)} at the end, still filling up.")
    if scanned_incomplete_count > 0:
        notes.append(
            f"The scan includes {dataset.period.format_count(scanned_incomplete_count)} still being reported, "
            "and expects more cases of places that may report faster. Trend labels use complete dates only."
        )
    return notes
