import json

import geopandas as gpd
import shapely

from epicarta.components.maps.base_map import build_base_map


def test_base_map_has_land_on_both_sides_of_antimeridian():
    areas = gpd.GeoDataFrame(columns=["label", "lat", "lon", "population", "area_km2"], geometry=[])
    geometries = json.loads(build_base_map(areas, (178, -19, 181, -16)).to_json())["land"]
    fiji = shapely.union_all([shapely.make_valid(shapely.geometry.shape(geometry)) for geometry in geometries])
    assert shapely.contains_xy(fiji, 178, -17.8)  # Viti Levu
    assert shapely.contains_xy(fiji, 180.05, -16.8)  # Taveuni, east of 180°
    assert not shapely.contains_xy(fiji, 179.5, -20)  # open sea
