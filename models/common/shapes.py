"""Ellipses and grid cells for maps.

A table of clusters has the columns `lat`, `lon`, `var_east_km2`, `var_north_km2` and `cov_km2`. A table of ellipses
has `lat`, `lon`, `major_km`, `minor_km` and `angle` (radians), in that order.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

from epicarta.data.builders.geometry import find_central_longitude, wrap_longitude
from epicarta.models.disclosure import KM_PER_DEGREE, PRIVATE_GRID_KM, Disclosure

WGS84 = pyproj.Geod(ellps="WGS84")
ELLIPSE_VERTEX_COUNT = 36
MAX_CELLS_ACROSS = 60


def compute_ellipse_axes(clusters: pd.DataFrame) -> pd.DataFrame:
    """Return the semi-axes `major_km` and `minor_km` of `clusters`, and their anticlockwise `angle` from east."""
    east_variance = clusters["var_east_km2"]
    north_variance = clusters["var_north_km2"]
    covariance = clusters["cov_km2"]
    mean_eigenvalue = (east_variance + north_variance) / 2
    eigenvalue_offset = np.hypot((east_variance - north_variance) / 2, covariance)
    return pd.DataFrame(
        {
            "major_km": np.sqrt(mean_eigenvalue + eigenvalue_offset),
            "minor_km": np.sqrt(mean_eigenvalue - eigenvalue_offset),
            "angle": np.arctan2(2 * covariance, east_variance - north_variance) / 2,
        }
    )


def build_display_ellipses(clusters: pd.DataFrame, disclosure: Disclosure) -> pd.DataFrame:
    """Return the ellipses of `clusters`, snapped to the grid of `disclosure` and at least one cell wide."""
    lat, lon = disclosure.snap_to_grid(clusters["lat"].to_numpy(), clusters["lon"].to_numpy())
    lon = wrap_longitude(lon, find_central_longitude(lon))
    axes = compute_ellipse_axes(clusters).round(2)
    widened_axes = axes[["major_km", "minor_km"]].clip(lower=disclosure.grid_km / 2)
    return pd.DataFrame({"lat": lat, "lon": lon, **widened_axes, "angle": axes["angle"]})


def assign_grid_cells(entries: pd.DataFrame, disclosure: Disclosure, across: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Aggregate the case `entries` on a square grid with at most `across` cells over the central 96% of them.

    Return the cells that `disclosure` allows to be drawn, with `lat`, `lon`, `cases` and `cell_km`, and the row index
    of each entry's cell, which is −1 for an entry in no such cell.
    """
    is_located = entries[["lat", "lon", "count"]].notna().all(axis="columns").to_numpy()
    lat, lon = entries[["lat", "lon"]].to_numpy()[is_located].T
    lon = wrap_longitude(lon, find_central_longitude(lon))
    span_km = max(np.ptp(np.quantile(degrees, [0.02, 0.98])) for degrees in (lat, lon)) * KM_PER_DEGREE
    cell_km = PRIVATE_GRID_KM * 2 ** np.ceil(np.log2(max(span_km / across / PRIVATE_GRID_KM, 1)))
    counts_by_cell = entries["count"][is_located].groupby(list(disclosure.snap_to_grid(lat, lon, cell_km)))
    cell_cases = counts_by_cell.sum()
    is_drawable = disclosure.is_drawable(cell_cases.to_numpy())
    cell_indices = np.full(len(entries), -1)
    cell_indices[is_located] = np.where(is_drawable, is_drawable.cumsum() - 1, -1)[counts_by_cell.ngroup()]
    cells = cell_cases[is_drawable].rename_axis(["lat", "lon"]).reset_index(name="cases")
    return cells.assign(cell_km=cell_km), cell_indices


def build_case_grid(entries: pd.DataFrame, disclosure: Disclosure) -> pd.DataFrame:
    """Return a circle, with its `cases`, for each grid cell of `entries` that `disclosure` allows to be drawn."""
    cells, _ = assign_grid_cells(entries, disclosure, MAX_CELLS_ACROSS)
    radius_km = cells.pop("cell_km") / 2
    return cells.assign(major_km=radius_km, minor_km=radius_km, angle=0.0)


def build_cluster_polygons(clusters: pd.DataFrame) -> gpd.GeoSeries:
    """Return the exact one-standard-deviation ellipses of `clusters` as polygons, without disclosure control."""
    ellipses = pd.concat([clusters[["lat", "lon"]], compute_ellipse_axes(clusters)], axis="columns")
    return build_ellipse_polygons(ellipses)


def build_ellipse_polygons(ellipses: pd.DataFrame) -> gpd.GeoSeries:
    """Return the table `ellipses` as WGS 84 polygons, with the same index."""
    lat, lon, major_km, minor_km, angle = ellipses.to_numpy(float).T[:, :, None].repeat(ELLIPSE_VERTEX_COUNT, axis=2)
    phase = np.linspace(0, 2 * np.pi, ELLIPSE_VERTEX_COUNT, endpoint=False)
    offset_m = 1000 * (major_km * np.cos(phase) + 1j * minor_km * np.sin(phase)) * np.exp(1j * angle)
    vertex_lon, vertex_lat, _ = WGS84.fwd(lon, lat, 90 - np.angle(offset_m, deg=True), np.abs(offset_m))
    vertex_lon = lon + wrap_longitude(vertex_lon - lon)  # keeps a polygon contiguous across the antimeridian
    vertices = np.stack([vertex_lon, vertex_lat], axis=2).round(6)
    return gpd.GeoSeries(shapely.polygons(vertices), ellipses.index, crs=4326)
