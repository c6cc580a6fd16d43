"""The offline background of a map: land, borders and the dataset's areas."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from epicarta.components.maps.shapes import Bounds

LAND_PATH = Path(__file__).parents[2] / "assets" / "land.parquet"
MARGIN_FACTOR = 3  # the land extends this many region widths on each side
MAX_LATITUDE = 85  # the limit of the Web Mercator projection

Box = tuple[float, float, float, float]  # west, south, east, north


class BaseMap(NamedTuple):
    """Simplified geometries of the land and the areas."""

    max_bounds: Bounds  # the extent that `land` covers
    land: np.ndarray
    areas: pd.DataFrame  # `label`, `lat`, `lon` and `outline` by key, in descending order of population

    def to_json(self) -> str:
        """Return the JSON text that assets/js/map.js fetches."""
        points = self.areas[["lat", "lon"]].round(4).astype(object).where(self.areas["lat"].notna(), None)
        members = {
            "land": _serialize_geometries(self.land),
            "outlines": _serialize_geometries(self.areas["outline"].to_numpy()),
            "max_bounds": json.dumps(self.max_bounds),
            "keys": json.dumps(self.areas.index.tolist()),
            "names": json.dumps(self.areas["label"].tolist()),
            "points": json.dumps(points.to_numpy().tolist()),
        }
        return "{" + ",".join(f'"{name}":{text}' for name, text in members.items()) + "}"


def build_base_map(areas: gpd.GeoDataFrame, region: Box) -> BaseMap:
    """Return the land around `region` and the outlines of `areas`, simplified to screen resolution."""
    west, south, east, north = region
    size_degrees = max(east - west, north - south, 0.5)
    margin = MARGIN_FACTOR * size_degrees
    max_bounds = [
        [max(south - margin, -MAX_LATITUDE), west - margin],
        [min(north + margin, MAX_LATITUDE), east + margin],
    ]
    land = np.concatenate([_clip_land(max_bounds, lon_offset) for lon_offset in (-360, 0, 360)])
    is_visible = shapely.area(land) > (size_degrees / 300) ** 2
    land = shapely.simplify(land[is_visible], size_degrees / 1500)
    areas = areas.sort_values(["population", "area_km2"], ascending=False)
    outlines = shapely.simplify(areas.geometry.to_numpy(), size_degrees / 8000)
    return BaseMap(max_bounds, land, pd.DataFrame(areas[["label", "lat", "lon"]]).assign(outline=outlines))


def _clip_land(bounds: Bounds, lon_offset: float) -> np.ndarray:
    """Return the land within `bounds` of a copy of the world that is shifted east by `lon_offset` degrees."""
    (south, west), (north, east) = bounds
    clipped = shapely.clip_by_rect(_load_land(), west - lon_offset, south, east - lon_offset, north)
    return np.asarray(shapely.transform(clipped[~shapely.is_empty(clipped)], lambda xy: np.add(xy, [lon_offset, 0])))


@cache
def _load_land() -> np.ndarray:
    return np.asarray(gpd.read_parquet(LAND_PATH).geometry)


def _serialize_geometries(geometries: np.ndarray) -> str:
    rounded = shapely.transform(geometries, lambda xy: xy.round(4))
    return "[" + ",".join(text or "null" for text in shapely.to_geojson(rounded)) + "]"
