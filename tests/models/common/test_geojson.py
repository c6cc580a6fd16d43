import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

from epicarta.models.common.geojson import format_geojson

CLOCKWISE_SHELL = [(0, 0), (0, 4), (4, 4), (4, 0)]
ANTICLOCKWISE_HOLE = [(1, 1), (2, 1), (2, 2), (1, 2)]


def format_geometry(shape):
    return json.loads(format_geojson(gpd.GeoDataFrame(geometry=[shape])))["features"][0]["geometry"]


def compute_signed_area(ring):
    """Return the shoelace area of `ring`, which is positive if it is anticlockwise."""
    x, y = np.array(ring).T
    return (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2


def test_exterior_ring_is_anticlockwise_and_hole_is_clockwise():
    rings = format_geometry(shapely.Polygon(CLOCKWISE_SHELL, [ANTICLOCKWISE_HOLE]))["coordinates"]
    assert list(map(compute_signed_area, rings)) == [16, -1]


@pytest.mark.parametrize("west", [177, -183])
def test_polygon_is_cut_at_antimeridian(west):
    polygon = shapely.Polygon(np.add(CLOCKWISE_SHELL, (west, 0)), [np.add(ANTICLOCKWISE_HOLE, (west, 0))])
    geometry = format_geometry(polygon)
    assert [list(map(compute_signed_area, rings)) for rings in geometry["coordinates"]] == [[12, -1], [4]]
    assert [part.bounds for part in shapely.geometry.shape(geometry).geoms] == [(177, 0, 180, 4), (-180, 0, -179, 4)]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("POINT (181 5)", "POINT (-179 5)"),
        ("POINT (-180 5)", "POINT (-180 5)"),
        ("LINESTRING (179 0, 181 2)", "MULTILINESTRING ((179 0, 180 1), (-180 1, -179 2))"),
        ("LINESTRING (179 0, -179 2)", "MULTILINESTRING ((179 0, 180 1), (-180 1, -179 2))"),
        ("LINESTRING (181 0, 181 0)", "POINT (-179 0)"),
        ("POLYGON ((180 0, 181 0, 181 1, 180 0))", "POLYGON ((-180 0, -179 0, -179 1, -180 0))"),
        ("POLYGON ((-180 -90, 180 -90, 180 -80, -180 -90))", "POLYGON ((-180 -90, 180 -90, 180 -80, -180 -90))"),
    ],
)
def test_longitudes_are_within_range(shape, expected):
    assert shapely.geometry.shape(format_geometry(shapely.from_wkt(shape))).equals(shapely.from_wkt(expected))


def test_missing_geometry_and_infinite_property_are_null():
    features = gpd.GeoDataFrame({"risk": [np.inf, np.nan]}, index=[7, 7], geometry=[None, shapely.Polygon()], crs=4326)
    feature = {"type": "Feature", "properties": {"risk": None}, "geometry": None}
    expected = {"type": "FeatureCollection", "features": [feature, feature], "name": "Köln"}
    assert json.loads(format_geojson(features, {"name": "Köln"})) == expected


def test_table_without_rows_is_empty_collection():
    assert json.loads(format_geojson(gpd.GeoDataFrame({"risk": []}, geometry=[])))["features"] == []
