"""The input of the scan: counts by period and location. Locations are case coordinates, or else area centroids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree, cKDTree
from scipy.special import chdtrc

from epicarta.data.dataset import Dataset
from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.kernels import FloatArray, IntArray

MAX_POINT_COUNT = 3000  # more points are merged into about this many cells, or fewer
DEFAULT_NEIGHBOUR_COUNT = 50  # locations within the default radius
MIN_WEEKDAY_DISPERSION = 2.0  # above 1, because household clusters cause some overdispersion without a weekday effect
WEEKDAY_P_VALUE = 0.001
MIN_WEEKDAY_TEST_DAYS = 14
PROPORTIONAL_FITTING_ITERATIONS = 20


@dataclass(frozen=True, eq=False)
class Locations:
    """The locations with a case in the study period."""

    counts: IntArray  # (periods, locations)
    lat: FloatArray
    lon: FloatArray
    area_totals: pd.Series  # cases in the study period, indexed by location and area
    notes: list[str]

    @property
    def positions_km(self) -> FloatArray:
        """Geocentric coordinates, shape (locations, 3)."""
        return convert_to_geocentric_km(self.lat, self.lon)


def build_locations(dataset: Dataset, study_periods: slice, window_count: int) -> Locations:
    """Return the locations of `dataset` that have a case in `study_periods`.

    Unknown counts are imputed, except in the last `window_count` periods, where they are 0.
    """
    if dataset.has_points:
        return _build_point_locations(dataset, study_periods)
    return _build_area_locations(dataset, study_periods, window_count)


def compute_default_radius_km(positions_km: FloatArray) -> float:
    """Return the median distance from each of `positions_km` to its k-th neighbour, to two significant digits.

    k is `DEFAULT_NEIGHBOUR_COUNT`, or a fifth of the locations if that is less.
    """
    neighbour_count = min(len(positions_km) // 5, DEFAULT_NEIGHBOUR_COUNT)
    distances_km, _ = KDTree(positions_km).query(positions_km, [neighbour_count + 1])
    return float(f"{np.median(distances_km):.2g}")


def has_weekday_interaction(counts: IntArray) -> bool:
    """Return whether weekday and location are dependent in `counts` (days, locations), by Pearson's chi-square test."""
    weekday_totals = np.array([counts[weekday::7].sum(axis=0) for weekday in range(7)])
    observed = weekday_totals[weekday_totals.any(axis=1)]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    chi_square = ((observed - expected) ** 2 / expected).sum()
    degrees_of_freedom = (observed.shape[0] - 1) * (observed.shape[1] - 1)
    return bool(
        len(counts) >= MIN_WEEKDAY_TEST_DAYS
        and chi_square > MIN_WEEKDAY_DISPERSION * degrees_of_freedom
        and chdtrc(degrees_of_freedom, chi_square) < WEEKDAY_P_VALUE
    )


def _build_area_locations(dataset: Dataset, study_periods: slice, window_count: int) -> Locations:
    table = dataset.cases.counts().iloc[study_periods]
    table = table.loc[:, dataset.areas["lat"].notna() & (table.sum() > 0)]
    counts = np.nan_to_num(table.to_numpy())
    is_unknown = table.isna().to_numpy()
    notes = []
    if is_unknown.any():  # zeros in the baseline would make a cluster of every area that starts to report
        is_suppressed = dataset.cases.get_suppressed_mask().iloc[study_periods][table.columns]
        upper_bounds = np.where(is_suppressed, dataset.spec.min_count - 1, np.inf)
        counts[:-window_count] += _impute_counts(counts, is_unknown, upper_bounds)[:-window_count]
        notes.append(
            f"{is_unknown.sum():,} counts are missing or suppressed. They add nothing to a cluster, "
            "and before the longest window the area’s usual share stands in."
        )
    areas = dataset.areas.loc[table.columns]
    return Locations(
        counts=counts.round().astype(np.int64),
        lat=areas["lat"].to_numpy(),
        lon=areas["lon"].to_numpy(),
        area_totals=pd.Series(table.sum().to_numpy(), [np.arange(len(areas)), areas.index]),
        notes=notes,
    )


def _impute_counts(counts: FloatArray, is_unknown: np.ndarray, upper_bounds: FloatArray) -> FloatArray:
    """Return integer estimates for the cells that are `is_unknown`, and 0 elsewhere. Shapes are (periods, areas).

    Iterative proportional fitting on the known cells gives the estimates. Cumulative rounding preserves area totals.
    """
    period_effects = counts.sum(axis=1)
    for _ in range(PROPORTIONAL_FITTING_ITERATIONS):
        area_effects = counts.sum(axis=0) / (period_effects @ ~is_unknown)
        period_effects = counts.sum(axis=1) / (~is_unknown @ area_effects).clip(1e-12)
    estimates = np.minimum(np.outer(period_effects, area_effects), upper_bounds) * is_unknown
    return np.asarray(np.diff(estimates.cumsum(axis=0).round(), axis=0, prepend=0))


def _build_point_locations(dataset: Dataset, study_periods: slice) -> Locations:
    entries = dataset.cases.entries
    period_count = study_periods.stop - study_periods.start
    period_indices = dataset.cases.periods - study_periods.start
    is_located_case = (entries["lat"].notna() & (entries["count"] > 0)).to_numpy()
    is_scanned = (period_indices >= 0) & (period_indices < period_count) & is_located_case
    entries = entries[is_scanned]
    period_indices = period_indices[is_scanned]
    # np.unique is faster on complex numbers than on the rows of a matrix.
    coordinates = entries["lon"].to_numpy() + 1j * entries["lat"].to_numpy()
    points, location_indices = np.unique(coordinates, return_inverse=True)
    notes = []
    if len(points) > MAX_POINT_COUNT:
        cell_indices, central_indices = _merge_points(convert_to_geocentric_km(points.imag, points.real))
        notes.append(f"For the scan, {len(points):,} points are merged into {len(central_indices):,} small cells.")
        points = points[central_indices]
        location_indices = cell_indices[location_indices]
    flat_indices = period_indices * len(points) + location_indices
    counts = np.bincount(flat_indices, entries["count"], period_count * len(points))
    return Locations(
        counts=counts.reshape(period_count, -1).astype(np.int64),
        lat=points.imag,
        lon=points.real,
        area_totals=entries["count"].groupby([location_indices, entries["area"]], observed=True).sum(),
        notes=notes,
    )


def _merge_points(positions_km: FloatArray) -> tuple[IntArray, IntArray]:
    """Return each point's leaf index in a k-d tree, and the index of each leaf's most central point.

    The partition is independent of the dates, so the permutation test remains valid.
    """
    leaf_size = 2 * len(positions_km) // MAX_POINT_COUNT
    stack = [cKDTree(positions_km, leaf_size, balanced_tree=False).tree]
    cell_indices = np.empty(len(positions_km), np.int64)
    central_indices: list[int] = []
    while stack:
        node = stack.pop()
        if node.lesser is None:
            cell_indices[node.indices] = len(central_indices)
            offsets_km = node.data_points - node.data_points.mean(axis=0)
            central_indices.append(node.indices[(offsets_km**2).sum(axis=1).argmin()])
        else:
            stack += [node.lesser, node.greater]
    return cell_indices, np.array(central_indices)
