"""The one writer of GeoJSON. Its output follows RFC 7946."""

import json
from collections.abc import Mapping
from typing import Literal

import geopandas as gpd
import numpy as np
import shapely
from shapely.affinity import translate

MAX_LONGITUDE = 180
MULTIPART_TYPES = (shapely.MultiPoint, shapely.MultiLineString, shapely.MultiPolygon)  # by dimension


def format_geojson(
    features: gpd.GeoDataFrame, members: Mapping[str, object] | None = None, na: Literal["null", "drop"] = "null"
) -> str:
    """Return `features`, whose geometry is in degrees, as a feature collection with the foreign `members`.

    Exterior rings are anticlockwise, longitudes are within ±180°, and a shape is cut where it crosses the
    antimeridian. `na` sets whether a missing or infinite property is null or omitted.
    """
    shapes = shapely.orient_polygons(np.array([_cut_at_antimeridian(shape) for shape in features.geometry], object))
    properties = features.drop(columns=features.geometry.name).replace([np.inf, -np.inf], np.nan)
    collection = gpd.GeoDataFrame(properties, geometry=shapes).to_geo_dict(na=na, drop_id=True)
    return json.dumps(collection | dict(members or {}), allow_nan=False, default=str)


def _cut_at_antimeridian(shape: shapely.Geometry | None) -> shapely.Geometry | None:
    """Return `shape` with longitudes within ±180°. A polygon must be contiguous, and a line takes the shorter way."""
    if shape is None or shape.is_empty:
        return None
    if isinstance(shape, shapely.LineString):
        lon, lat = shapely.get_coordinates(shape).T
        shape = shapely.linestrings(np.unwrap(lon, period=360), lat)
    west, _, east, _ = shape.bounds
    if west >= -MAX_LONGITUDE and east <= MAX_LONGITUDE:
        return shape
    valid_shape = shapely.make_valid(shape, method="structure")
    dimension = shapely.get_dimensions(valid_shape)
    parts = []
    for offset in range(360 * round(west / 360), 360 * round(east / 360) + 1, 360):
        world = shapely.box(offset - MAX_LONGITUDE, -90, offset + MAX_LONGITUDE, 90)
        parts.extend(shapely.get_parts(translate(valid_shape.intersection(world), -offset)))
    parts = [part for part in parts if not part.is_empty and shapely.get_dimensions(part) == dimension]
    return parts[0] if len(parts) == 1 else MULTIPART_TYPES[dimension](parts)
