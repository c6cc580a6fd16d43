"""Boundary formats, reprojection, polygon repair, and rejection of files that refer to other files."""

import gzip
import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely

from epicarta.data.errors import InputError
from tests.support.factories import build_square_boundaries
from tests.support.input_files import INTERIOR_POINTS, build_zip, create_point_dataset


@pytest.fixture(scope="module")
def projected_files(tmp_path_factory):
    """The content, by file name, of two squares in a projected CRS."""
    directory = tmp_path_factory.mktemp("projected")
    features = json.loads(build_square_boundaries(["01", "02"], names=["Köln", "鹽埕"]))
    squares = gpd.GeoDataFrame.from_features(features, crs=4326).to_crs(25832)
    for name in ("a.geojson", "a.gpkg", "a.shp"):
        squares.to_file(directory / name)
    files = {path.name: path.read_bytes() for path in directory.iterdir()}
    members = {f"export/a.{suffix.upper()}": files[f"a.{suffix}"] for suffix in ("shp", "shx", "dbf", "cpg")}
    return files | {"a.zip": build_zip(members | {"export/a.PRJ": files["a.prj"]}), "no-prj.zip": build_zip(members)}


@pytest.mark.parametrize("file_name", ["a.geojson", "a.gpkg", "a.zip"])
def test_projected_formats_give_identical_areas(tmp_path, projected_files, file_name):
    dataset = create_point_dataset(tmp_path, INTERIOR_POINTS, projected_files[file_name], file=file_name)
    assert dataset.areas["label"].to_dict() == {"01": "Köln", "02": "鹽埕"}
    assert dataset.cases.counts().sum().tolist() == [1, 2]
    np.testing.assert_allclose(dataset.areas.total_bounds, [10, 50, 10.2, 50.1])


def test_shapefile_without_prj_requires_crs(tmp_path, projected_files):
    content = projected_files["no-prj.zip"]
    with pytest.raises(InputError, match="may be metres"):
        create_point_dataset(tmp_path, INTERIOR_POINTS, content, file="a.zip")
    dataset = create_point_dataset(tmp_path, INTERIOR_POINTS, content, file="a.zip", crs="EPSG:25832")
    assert dataset.cases.counts().sum().tolist() == [1, 2]


def test_topojson_feature_id_is_usable_as_key(tmp_path):
    polygon = {"type": "Polygon", "arcs": [[0]], "id": "01", "properties": {"name": "One"}}
    topology = {
        "arcs": [[[10, 50], [10.2, 50], [10.2, 50.1], [10, 50.1], [10, 50]]],
        "objects": {"all": {"type": "GeometryCollection", "geometries": [polygon]}},
        "type": "Topology",
    }
    content = gzip.compress(json.dumps(topology).encode())
    dataset = create_point_dataset(tmp_path, INTERIOR_POINTS, content, file="a.topojson.gz", key="id")
    assert dataset.cases.counts().sum().to_dict() == {"01": 3}


def test_invalid_and_antimeridian_polygons_have_correct_area_and_containment(tmp_path):
    shapes = {
        "antimeridian": shapely.Polygon([(179.5, -17), (-179.5, -17), (-179.5, -16), (179.5, -16)]),
        "bow tie": shapely.Polygon([(176, -17), (177, -16), (177, -17), (176, -16)]),
        "clockwise": shapely.box(175, -17, 176, -16, ccw=False),
        "islands": shapely.MultiPolygon([shapely.box(178, -17, 178.5, -16), shapely.box(-179, -17, -178.5, -16)]),
    }
    geojson = gpd.GeoDataFrame({"code": list(shapes), "name": ""}, geometry=list(shapes.values())).to_json()
    dataset = create_point_dataset(tmp_path, [(-16.5, lon) for lon in (-179.9, 179.9, 176.1, 175.5, -178.7)], geojson)
    square_km2 = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.box(0, -17, 1, -16))[0] / 1e6
    np.testing.assert_allclose(dataset.areas["area_km2"] / square_km2, [1, 0.5, 1, 1], rtol=1e-3)
    assert dataset.cases.counts().sum().tolist() == [2, 1, 1, 1]
    assert np.ptp(dataset.areas.total_bounds[::2]) == 6.5


@pytest.mark.parametrize("file_name", ["a.geojson", "a.gpkg", "a.shp", "a.zip"])
def test_vrt_reference_to_another_file_is_rejected(tmp_path, file_name):
    other_path = tmp_path / "other.geojson"
    other_path.write_text(build_square_boundaries("AB"))
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other_path}</SrcDataSource></OGRVRTLayer>'
    vrt = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    content = build_zip({"a.shp": vrt}) if file_name == "a.zip" else vrt
    with pytest.raises(InputError, match=r"cannot be read as boundaries|not valid JSON"):
        create_point_dataset(tmp_path, INTERIOR_POINTS, content, file=file_name)


def test_geopackage_with_virtual_table_is_rejected(tmp_path, projected_files):
    path = tmp_path / "modified.gpkg"
    path.write_bytes(projected_files["a.gpkg"])
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "pragma writable_schema = on; insert into sqlite_master values "
            "('table', 'x', 'x', 0, 'CREATE VIRTUAL TABLE x USING VirtualOGR(''other.geojson'')')"
        )
    with pytest.raises(InputError, match="refer to other files"):
        create_point_dataset(tmp_path, INTERIOR_POINTS, path.read_bytes(), file="a.gpkg")
