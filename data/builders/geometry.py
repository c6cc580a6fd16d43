"""Geometry in geographic coordinates: longitude wrapping, surface area and point-in-polygon search."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from epicarta.data.errors import InputError

FloatArray = NDArray[np.float64]
ShapeArray = NDArray[Any]  # shapely geometries, or None

_STRIP_COUNT = 65_000  # fits in 16 bits, which NumPy sorts in linear time
_BATCH_COUNT = 16  # a task per shape would cost more than the search


def parse_crs(crs: object, error_context: str) -> pyproj.CRS:
    """Return `crs` as a pyproj CRS. Raises `InputError`, prefixed with `error_context`, if it is unknown."""
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f'{error_context}: the CRS is unknown. Give its code, as in crs = "EPSG:3826".') from None


def find_central_longitude(lon: FloatArray) -> float:
    """Return the circular mean, in degrees, of a sample of `lon`."""
    angles = np.radians(lon[:: len(lon) // 10_000 + 1])
    return float(np.degrees(np.arctan2(np.sin(angles).sum(), np.cos(angles).sum())))


def wrap_longitude(lon: FloatArray, central_lon: float | FloatArray = 0.0) -> FloatArray:
    """Return `lon` wrapped to within 180° of `central_lon`, so that a region across the antimeridian is contiguous."""
    return lon - 360 * np.round((lon - central_lon) / 360)


def compute_area_km2(shapes: ShapeArray) -> FloatArray:
    """Return the ellipsoidal surface area of each of `shapes`, which are in degrees. None gives NaN."""
    equal_area_projection = pyproj.Proj("+proj=cea +ellps=WGS84 +units=km +over")
    return np.asarray(shapely.area(shapely.transform(shapes, equal_area_projection, interleaved=False)))


def find_containing_shapes(shapes: ShapeArray, lon: FloatArray, lat: FloatArray) -> NDArray[np.int64]:
    """Return, for each point in `lon` and `lat`, the index of the first of `shapes` that contains it, or -1.

    Points are sorted into narrow longitude strips, so that each shape tests only those in its bounding box, and no
    point objects are created.
    """
    shape_indices = np.full(len(lon), -1)
    bounds = shapely.bounds(shapes)
    if np.isnan(bounds).all():
        return shape_indices
    west, south = np.nanmin(bounds[:, :2], axis=0)
    east, north = np.nanmax(bounds[:, 2:], axis=0)
    lon = wrap_longitude(lon, (west + east) / 2)
    candidate_points = np.flatnonzero((lon >= west) & (lon <= east) & (lat >= south) & (lat <= north))

    def assign_strips(longitudes: FloatArray) -> NDArray[np.uint16]:
        return np.asarray((np.nan_to_num(longitudes, nan=west) - west) / (east - west) * _STRIP_COUNT, np.uint16)

    strips = assign_strips(lon[candidate_points])
    sorted_points = candidate_points[np.argsort(strips, kind="stable")]
    strip_offsets = np.r_[0, np.bincount(strips, minlength=2**16).cumsum()]
    starts = strip_offsets[assign_strips(bounds[:, 0])]
    stops = strip_offsets[assign_strips(bounds[:, 2]) + 1]
    sorted_lon = lon[sorted_points]
    sorted_lat = lat[sorted_points]

    def find_points_in_shape(index: int) -> NDArray[np.int64]:
        strip_lat = sorted_lat[starts[index] : stops[index]]
        box_points = starts[index] + np.flatnonzero((strip_lat >= bounds[index, 1]) & (strip_lat <= bounds[index, 3]))
        is_inside = shapely.intersects_xy(shapes[index], sorted_lon[box_points], sorted_lat[box_points])
        return np.asarray(sorted_points[box_points[is_inside]])

    # In reverse order, so that the first shape overwrites later ones where they overlap.
    candidate_shapes = np.flatnonzero((stops > starts) & ~np.isnan(bounds[:, 0]))[::-1]
    batches = np.array_split(candidate_shapes, _BATCH_COUNT)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for batch_results in pool.map(lambda batch: [(index, find_points_in_shape(index)) for index in batch], batches):
            for shape_index, point_indices in batch_results:
                shape_indices[point_indices] = shape_index
    return shape_indices
