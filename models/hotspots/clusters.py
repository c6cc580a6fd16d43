"""The clusters of a wave: mixture components if the cases have coordinates, and otherwise the areas."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyproj

from epicarta.data.builders.geometry import find_central_longitude, wrap_longitude
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.common.shapes import WGS84
from epicarta.models.hotspots.mixture import MIN_SD_KM, assign_components, fit_mixture, regularize_covariances
from epicarta.models.hotspots.waves import Wave

DEFAULT_CASES_PER_CLUSTER = 146  # the paper has 218,720 cases in 1,500 clusters
MIN_CASES_PER_CLUSTER = 10
EARLY_WAVE_CASES_PER_CLUSTER = 20
EARLY_WAVE_MAX_CLUSTER_COUNT = 50
MIN_WAVE_CASE_COUNT = 20
HALF_LIFE_DAYS = 14  # of the weight of a case in the current clusters
MIN_CASE_WEIGHT = 1 / 16  # older cases are assigned to the current clusters, but do not shape them
CURRENT_CASES_PER_CLUSTER = 6  # weighted
MAX_CLUSTERS_PER_ROOT_CASE = 6  # bounds the cluster count by the square root of the weighted cases
MIN_CURRENT_SD_KM = 0.15
MIN_LOOKBACK_DAYS = 365  # of the counts of the current clusters
ELLIPSE_COLUMNS = ["var_east_km2", "var_north_km2", "cov_km2", "area_1sd_km2", "area_2sd_km2"]


class DensityUnit(StrEnum):
    """The unit of the `density` column."""

    PER_KM2 = "cases per km²"
    PER_100K = "cases per 100,000"
    CASES = "cases"

    @property
    def noun(self) -> str:
        """The name of a quantity in this unit."""
        return {DensityUnit.PER_KM2: "density", DensityUnit.PER_100K: "rate", DensityUnit.CASES: "mean count"}[self]


class Clustering(NamedTuple):
    """The clusters of one wave and their cases. The counts of current clusters may start before the wave."""

    clusters: pd.DataFrame  # one row per cluster; `exposure` is the denominator of its density
    counts: pd.DataFrame  # incident cases, (periods, clusters)
    diagnostics: dict[str, float]  # of the mixture; empty for areas

    @property
    def exposure(self) -> FloatArray:
        """The denominator of each cluster's incidence, or NaN if it is unknown or 0."""
        return np.asarray(self.clusters["exposure"].where(self.clusters["exposure"] > 0), float)

    def select_wave(self, wave: Wave) -> Self:
        """Return the clustering with only the counts of `wave`."""
        return self._replace(counts=self.counts[wave.contains_dates(self.counts.index)])


def select_density_unit(dataset: Dataset) -> DensityUnit:
    """Return the density unit that the coordinates, populations and boundaries of `dataset` support."""
    if dataset.has_points:
        return DensityUnit.PER_KM2
    if dataset.areas["population"].notna().any():
        return DensityUnit.PER_100K
    if dataset.areas["area_km2"].notna().any():
        return DensityUnit.PER_KM2
    return DensityUnit.CASES


def compute_default_cluster_count(case_count: float, *, is_finished: bool) -> int:
    """Return the cluster count for a wave of `case_count` cases: more if it is small and not `is_finished`."""
    cluster_count = max(round(case_count / DEFAULT_CASES_PER_CLUSTER), 1)
    if is_finished:
        return cluster_count
    early_wave_count = min(int(case_count // EARLY_WAVE_CASES_PER_CLUSTER), EARLY_WAVE_MAX_CLUSTER_COUNT)
    return max(cluster_count, early_wave_count)


def find_clusters(dataset: Dataset, wave: Wave, cluster_count: int | None, *, is_finished: bool = False) -> Clustering:
    """Return the clustering of the cases of `dataset` in `wave`.

    `cluster_count` is the requested number of mixture components. If it is None, the default for the size of the wave
    and `is_finished` applies. Raise `InputError` if the cases are too few, or all share one date or one location.
    """
    if not dataset.has_points:
        clustering = _cluster_areas(dataset, wave)
        _check_case_counts(clustering.counts.sum(axis="columns"), wave, "in an area")
        return clustering
    entries = _select_located_entries(dataset, wave)
    _check_case_counts(entries["count"].groupby(entries["period"]).sum(), wave, "with coordinates")
    _check_distinct_locations(entries, wave)
    case_count = entries["count"].sum()
    cluster_count = cluster_count or compute_default_cluster_count(case_count, is_finished=is_finished)
    cluster_count = min(cluster_count, int(case_count // MIN_CASES_PER_CLUSTER))
    return _cluster_points(dataset, wave, entries.assign(weight=entries["count"]), cluster_count, MIN_SD_KM)


def find_current_clusters(dataset: Dataset, wave: Wave) -> Clustering:
    """Return clusters of `dataset` whose number and shapes follow the latest cases, with counts that cover `wave`.

    The weight of a case halves every `HALF_LIFE_DAYS`, or every period if that is longer. A few cases are enough.
    """
    if not dataset.has_points:
        return _cluster_areas(dataset, wave)
    entries = _select_located_entries(dataset, Wave(dataset.first_date, wave.end))
    if entries.empty:
        raise InputError(f"No case up to {wave.end} has coordinates. Choose a later as-of date.")
    last_case_date = dataset.cases.dates[entries["period"].max()].date()
    start = min(wave.start, last_case_date - timedelta(MIN_LOOKBACK_DAYS))
    span = Wave(max(start, dataset.first_date), wave.end)
    entries = _select_located_entries(dataset, span)
    if entries["count"].sum() >= MIN_WAVE_CASE_COUNT:
        _check_distinct_locations(entries, span)
    ages = entries["period"].max() - entries["period"]
    decay = 0.5 ** (ages / dataset.period.count_periods(HALF_LIFE_DAYS))
    weights = entries["count"] * decay.where(decay >= MIN_CASE_WEIGHT, 0)
    cluster_count = min(weights.sum() / CURRENT_CASES_PER_CLUSTER, MAX_CLUSTERS_PER_ROOT_CASE * weights.sum() ** 0.5)
    return _cluster_points(
        dataset, span, entries.assign(weight=weights), max(round(cluster_count), 1), MIN_CURRENT_SD_KM
    )


def _cluster_areas(dataset: Dataset, wave: Wave) -> Clustering:
    counts = dataset.cases.counts()[wave.contains_dates(dataset.cases.dates)].rename_axis(columns="cluster")
    return Clustering(_build_area_clusters(dataset, counts), counts, {})


def _select_located_entries(dataset: Dataset, span: Wave) -> pd.DataFrame:
    """Return the cases of `dataset` in `span` that have coordinates, with their `period` counted from its start."""
    cases = dataset.cases
    is_span_period = span.contains_dates(cases.dates)
    is_located = (cases.entries["lat"].notna() & (cases.entries["count"] > 0)).to_numpy()
    is_selected = is_span_period[cases.periods] & is_located
    entries = cases.entries.loc[is_selected, ["lat", "lon", "area", "count"]]
    return entries.assign(period=cases.periods[is_selected] - is_span_period.argmax())


def _cluster_points(
    dataset: Dataset, span: Wave, entries: pd.DataFrame, cluster_count: int, min_sd_km: float
) -> Clustering:
    """Fit a mixture of `cluster_count` components to the `entries` of `span` by their `weight`, and assign them all.

    An entry belongs to its most probable component. No SD is under `min_sd_km`.
    """
    # Encoding each location as lon + i lat lets `np.unique` sort one dimension.
    points, entry_points = np.unique(entries["lon"].to_numpy() + 1j * entries["lat"].to_numpy(), return_inverse=True)
    point_weights = np.bincount(entry_points, entries["weight"]).astype(float)
    is_weighted = point_weights > 0
    central_longitude = find_central_longitude(points.real[is_weighted])
    projection = pyproj.Proj(proj="laea", lon_0=central_longitude, lat_0=points.imag[is_weighted].mean(), units="km")
    xy_km = np.column_stack(projection(points.real, points.imag))
    mixture = fit_mixture(xy_km[is_weighted], point_weights[is_weighted], cluster_count, min_sd_km)
    labels = np.empty(len(points), np.int64)
    labels[is_weighted] = mixture.labels
    if not is_weighted.all():
        labels[~is_weighted] = assign_components(mixture, xy_km[~is_weighted])

    size_order = np.argsort(-mixture.weights, kind="stable")  # cluster 1 is the largest
    cluster_ids = pd.RangeIndex(1, len(size_order) + 1, name="cluster")
    entry_clusters = np.argsort(size_order)[labels][entry_points]  # zero-based
    clusters = _build_ellipses(projection, mixture.means[size_order], mixture.covariances[size_order])
    clusters = clusters.set_axis(cluster_ids)
    clusters.insert(2, "weight", mixture.weights[size_order])

    dates = dataset.cases.dates[span.contains_dates(dataset.cases.dates)]
    entry_cells = entries["period"].to_numpy() * len(cluster_ids) + entry_clusters
    counts = np.bincount(entry_cells, entries["count"], len(dates) * len(cluster_ids)).reshape(len(dates), -1)
    return Clustering(
        clusters=clusters.join(_find_modal_areas(dataset, entries, entry_clusters + 1, cluster_ids)),
        counts=pd.DataFrame(counts, dates, cluster_ids),
        diagnostics={"mean_log_likelihood": mixture.mean_log_likelihood, "iterations": mixture.iteration_count},
    )


def _check_distinct_locations(entries: pd.DataFrame, wave: Wave) -> None:
    """Raise `InputError` if the `entries` of `wave` all have the same coordinates."""
    if not np.ptp(entries[["lat", "lon"]].to_numpy(), axis=0).any():
        raise InputError(
            f"All cases from {wave.start} to {wave.end} have identical coordinates, so they cannot be clustered. "
            "Check that the lat and lon columns hold the position of each case."
        )


def _check_case_counts(period_totals: pd.Series, wave: Wave, location_phrase: str) -> None:
    """Raise `InputError` unless `period_totals` has enough cases, in at least two periods."""
    if period_totals.sum() < MIN_WAVE_CASE_COUNT:
        raise InputError(
            f"Too few cases: from {wave.start} to {wave.end} there are fewer than {MIN_WAVE_CASE_COUNT} "
            f"{location_phrase}. Start the wave earlier, or choose a later as-of date."
        )
    if (period_totals > 0).sum() < 2:
        raise InputError(
            f"All cases from {wave.start} to {wave.end} have the same date, so no growth curve can be fitted. "
            "Check that the date column holds the date of each case, or start the wave earlier."
        )


def _build_ellipses(projection: pyproj.Proj, means: FloatArray, covariances: FloatArray) -> pd.DataFrame:
    """Convert projected `means` (k, 2) to degrees, and `covariances` (k, 2, 2) to east and north axes at each mean."""
    lon, lat = projection(means[:, 0], means[:, 1], inverse=True)

    def project_unit_step(bearing_degrees: float) -> FloatArray:
        step_lon, step_lat, _ = WGS84.fwd(lon, lat, np.full(len(lon), bearing_degrees), np.full(len(lon), 1000.0))
        return np.asarray(np.column_stack(projection(step_lon, step_lat)) - means)

    jacobians = np.stack([project_unit_step(90), project_unit_step(0)], axis=2)  # of the projection, per km
    inverse_jacobians = np.linalg.inv(jacobians)
    local_covariances = regularize_covariances(inverse_jacobians @ covariances @ inverse_jacobians.mT, MIN_SD_KM)
    area_km2 = np.pi * np.sqrt(np.linalg.det(local_covariances))
    return pd.DataFrame(
        {
            "lat": lat,
            "lon": lon,
            "var_east_km2": local_covariances[:, 0, 0],
            "var_north_km2": local_covariances[:, 1, 1],
            "cov_km2": local_covariances[:, 0, 1],
            "area_1sd_km2": area_km2,
            "area_2sd_km2": 4 * area_km2,
            "exposure": area_km2,
        }
    )


def _find_modal_areas(
    dataset: Dataset, entries: pd.DataFrame, entry_cluster_ids: IntArray, cluster_ids: pd.Index
) -> pd.DataFrame:
    """Return the code (`area`), label (`ward`) and group (`district`) of the modal area of each cluster, by weight."""
    case_counts = entries["weight"].groupby([entry_cluster_ids, entries["area"]], observed=True).sum()
    ranked_pairs = case_counts.sort_values(ascending=False, kind="stable").index.to_frame(name=["cluster", "area"])
    area_codes = ranked_pairs.drop_duplicates("cluster").set_index("cluster")["area"].astype("str").reindex(cluster_ids)
    names = dataset.areas[["label", "group"]].reindex(area_codes).set_axis(cluster_ids).fillna("")
    return pd.DataFrame({"area": area_codes, "ward": names["label"], "district": names["group"]})


def _build_area_clusters(dataset: Dataset, counts: pd.DataFrame) -> pd.DataFrame:
    """Return one cluster per area, with the same columns as mixture clusters and NaN for the ellipse."""
    areas = dataset.areas
    exposure_by_unit = {
        DensityUnit.PER_100K: areas["population"] / RATE_DENOMINATOR,
        DensityUnit.PER_KM2: areas["area_km2"],
        DensityUnit.CASES: 1.0,
    }
    columns = {
        "lat": areas["lat"],
        "lon": wrap_longitude(areas["lon"]),
        "weight": counts.sum() / counts.sum().sum(),
        **dict.fromkeys(ELLIPSE_COLUMNS, np.nan),
        "exposure": exposure_by_unit[select_density_unit(dataset)],
        "area": areas.index.to_series(),
        "ward": areas["label"],
        "district": areas["group"],
    }
    return pd.DataFrame(columns).rename_axis("cluster")
