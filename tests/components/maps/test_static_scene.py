from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from epicarta.components.maps.base_map import build_base_map
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.location_keys import KM_PER_DEGREE
from epicarta.components.maps.payload import ARC_COLUMNS, MapPayload, NetworkLayer, RankingItem
from epicarta.components.maps.shapes import MapShapes
from epicarta.components.maps.static_scene import Scene

KEYS = ["near", "ranked", "unranked"]
CENTRES = pd.DataFrame({"lat": 0.0, "lon": [0.0, 10, -20]})
DEFAULT_BOUNDS = [[-2.0, -2.0], [2.0, 2.0]]


@pytest.fixture(scope="module")
def scene():
    """Three areas of 2 by 2 degrees, of which the default bounds have only the first."""
    boxes = shapely.box(CENTRES["lon"] - 1, -1, CENTRES["lon"] + 1, 1)
    areas = gpd.GeoDataFrame(CENTRES.assign(label=KEYS, population=1, area_km2=1), geometry=boxes.tolist()).set_axis(
        KEYS
    )
    scale = Scale.from_breaks("", [1])
    layer = build_layer_table(pd.Series(1.0, KEYS), scale, np.full(3, Emphasis.PLAIN), KEYS)
    payload = MapPayload(layer, "", "", {}, [RankingItem("ranked", "", "", "", "urgent")])
    shapes = MapShapes("", KEYS, KEYS, DEFAULT_BOUNDS)
    return Scene(build_base_map(areas, (-21, -1, 11, 1)), shapes, payload, Legend(scale, {}))


def test_bounds_include_outline_of_ranked_area(scene):
    assert scene.compute_bounds() == [[-2, -2], [2, 11]]


def test_bounds_include_ranked_ellipse(scene):
    ellipses = CENTRES.assign(major_km=3 * KM_PER_DEGREE, minor_km=1, angle=0).to_numpy().tolist()
    scene = replace(scene, shapes=replace(scene.shapes, ellipses=ellipses))
    np.testing.assert_allclose(scene.compute_bounds(), [[-3, -2], [3, 13]])


def test_bounds_include_ranked_node(scene):
    network = NetworkLayer(CENTRES.assign(radius=1)[::-1], pd.DataFrame(columns=ARC_COLUMNS))
    assert replace(scene, payload=replace(scene.payload, network=network)).compute_bounds() == [[-2, -2], [2, 10]]


def test_requested_extent_is_kept(scene):
    scene = replace(scene, shapes=replace(scene.shapes, initial_bounds=DEFAULT_BOUNDS))
    assert scene.compute_bounds() == DEFAULT_BOUNDS
