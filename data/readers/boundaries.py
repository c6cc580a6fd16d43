"""Reading of GeoJSON, TopoJSON, GeoPackage and shapefiles as valid polygons in degrees.

GDAL picks its driver from a file's content, and some formats can refer to other files or to URLs. GDAL therefore
only receives content whose format this module has verified.
"""

import json
import sqlite3
import tempfile
import warnings
from contextlib import closing, suppress
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from epicarta.data import limits
from epicarta.data.builders.geometry import FloatArray, ShapeArray, find_central_longitude, parse_crs, wrap_longitude
from epicarta.data.errors import InputError, format_list
from epicarta.data.readers.archives import READ_ERRORS, list_zip_members, read_decompressed
from epicarta.data.spec import Boundaries
from epicarta.data.validation.report import FileReport

BOUNDARY_SUFFIXES = {".json", ".geojson", ".topojson", ".gpkg", ".shp"}
SHAPEFILE_SUFFIXES = {".shp", ".shx", ".dbf", ".prj", ".cpg"}
_SHAPEFILE_MAGIC = b"\x00\x00\x27\x0a"
_SPATIAL_INDEX_SQL_SUFFIX = "usingrtree(id,minx,maxx,miny,maxy)"
_FORMAT_ERRORS = (ValueError, TypeError, LookupError, AttributeError, sqlite3.Error, shapely.errors.ShapelyError)

_Layers = dict[str, gpd.GeoDataFrame]


def is_boundary_file(path: Path) -> bool:
    """Return whether `path` has the suffix of a boundary format, or is a zip archive with a shapefile."""
    if path.suffix.lower() == ".zip":
        with suppress(*READ_ERRORS, InputError):
            return any(member.suffix.lower() == ".shp" for member in list_zip_members(path))
    return bool(BOUNDARY_SUFFIXES & set(map(str.lower, path.suffixes[-2:])))


def list_component_files(path: Path) -> list[Path]:
    """Return `path` and, if it is a shapefile, its sidecar files."""
    if path.suffix.lower() != ".shp":
        return [path]
    siblings = path.parent.iterdir()
    return sorted(file for file in siblings if file.stem == path.stem and file.suffix.lower() in SHAPEFILE_SUFFIXES)


def read_features(
    path: Path, layer_name: str | None = None, key: str | None = None, encoding: str | None = None
) -> gpd.GeoDataFrame:
    """Return the unmodified features at `path`, from `layer_name` or else the largest polygon layer with `key`.

    `encoding` is that of a shapefile or of JSON. Raises `InputError` if the file is unreadable, or has no such layer
    or no polygons.
    """
    layers = _read_layers(path, encoding)
    if layer_name and layer_name not in layers:
        raise InputError(f"{path.name} has no layer '{layer_name}'. It has: {format_list(layers)}.")
    polygon_layers = [
        layer
        for name, layer in layers.items()
        if layer_name in (None, name) and "geometry" in layer and _is_polygonal(layer.geometry.to_numpy()).any()
    ]
    if not polygon_layers:
        raise InputError(f"{path.name} holds no polygons. Areas that are points belong under [[areas]].")
    features = max(polygon_layers, key=lambda layer: (key in layer, len(layer)))
    limits.check_area_count(path.name, len(features))
    return features


def format_attributes(features: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return the non-geometry columns of `features` as text, with missing values empty."""
    attributes = pd.DataFrame(features.drop(columns="geometry")).convert_dtypes()
    return attributes.astype("str").fillna("")


def clean_shapes(features: gpd.GeoDataFrame, source: Boundaries, report: FileReport) -> ShapeArray:
    """Return a valid 2D polygon in degrees, or None, for each of `features`, contiguous across the antimeridian.

    `source.crs` overrides the file's CRS, and repairs go to `report`. Raises `InputError` if the result is not degrees.
    """
    geometries = features.geometry.force_2d()
    if crs := source.crs or features.crs:
        source_crs = parse_crs(crs, report.file_name)
        if not source_crs.equals(4326, ignore_axis_order=True):
            geometries = geometries.set_crs(source_crs, allow_override=True).to_crs(4326)
            report.repairs.append(f"Converted from {source_crs.name} to degrees.")
    shapes = _mask_non_polygons(geometries.to_numpy())
    lon, lat = shapely.get_coordinates(shapes).T
    if not ((np.abs(lon) <= 361).all() and (np.abs(lat) <= 90.001).all()):
        raise InputError(
            f"{report.file_name}: the coordinates are not longitude and latitude, and may be metres. "
            'Name their projection under [boundaries], as in crs = "EPSG:3826".'
        )
    if np.ptp(lon) > 180:
        shapes = _join_at_antimeridian(shapes, lon)
    is_invalid = ~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)
    if is_invalid.any():
        shapes[is_invalid] = shapely.make_valid(shapes[is_invalid], method="structure", keep_collapsed=False)
        report.repairs.append(f"Mended {is_invalid.sum():,} invalid polygons.")
    return _mask_non_polygons(shapes)


def _mask_non_polygons(shapes: ShapeArray) -> ShapeArray:
    return np.where(_is_polygonal(shapes), shapes, np.array(None))


def _is_polygonal(shapes: ShapeArray) -> NDArray[np.bool_]:
    return np.asarray((shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes))


def _join_at_antimeridian(shapes: ShapeArray, lon: FloatArray) -> ShapeArray:
    central_lon = find_central_longitude(lon)
    if np.ptp(wrap_longitude(lon, central_lon)) > 300:  # global coverage: every other cut also splits shapes
        return shapes
    wrapped = shapely.transform(shapes, lambda xy: np.column_stack([wrap_longitude(xy[:, 0], central_lon), xy[:, 1]]))
    return np.asarray(wrapped)


def _read_layers(path: Path, encoding: str | None) -> _Layers:
    readers = {".gpkg": _read_geopackage, ".zip": _read_shapefiles, ".shp": _read_shapefiles}
    read_format = readers.get(path.suffix.lower(), _read_json)
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_format(path, encoding)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path.name} is not valid JSON at line {error.lineno}: {error.msg}. Export it again."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in {encoding or 'the expected encoding'}. "
            'Name its encoding under [boundaries], as in encoding = "gbk".'
        ) from None
    except (*READ_ERRORS, *_FORMAT_ERRORS):
        raise InputError(
            f"{path.name} cannot be read as boundaries. Use GeoJSON, TopoJSON, a GeoPackage, "
            "or a zip with a shapefile's .shp, .shx, .dbf and .prj."
        ) from None


def _read_json(path: Path, encoding: str | None) -> _Layers:
    """Read GeoJSON or TopoJSON. The `crs` member is removed before GDAL reads it, since it can be a link."""
    content = read_decompressed(path)
    document = json.loads(content.decode(encoding) if encoding else content)
    crs_name = (document.pop("crs", None) or {}).get("properties", {}).get("name")
    crs = parse_crs(crs_name, path.name) if crs_name else None
    if document["type"] == "Topology":
        with tempfile.TemporaryDirectory() as directory:
            topology_path = Path(directory, "plain.topojson")
            topology_path.write_text(json.dumps({"type": "Topology"} | document))
            layers = _read_gdal_layers(f"TopoJSON:{topology_path}")
        return {name: layer.set_crs(crs) if crs else layer for name, layer in layers.items()}
    features = document["features"] if document["type"] == "FeatureCollection" else [document]
    attributes = []
    for feature in features:
        feature_id = {"id": feature["id"]} if "id" in feature else {}
        attributes.append(feature_id | (feature.get("properties") or {}))
    shapes = [feature["geometry"] and shapely.geometry.shape(feature["geometry"]) for feature in features]
    return {"": gpd.GeoDataFrame(pd.DataFrame(attributes, dtype=object), geometry=shapes, crs=crs)}


def _read_geopackage(path: Path, _encoding: str | None) -> _Layers:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("select * from gpkg_contents")  # raises unless the file is a GeoPackage
        virtual_tables = database.execute("select sql from sqlite_master where type = 'table' and not rootpage")
        if any(not sql.lower().replace(" ", "").endswith(_SPATIAL_INDEX_SQL_SUFFIX) for (sql,) in virtual_tables):
            raise InputError(f"{path.name} has tables that refer to other files. Export it as plain layers.")
    return _read_gdal_layers(str(path))


def _read_shapefiles(path: Path, encoding: str | None) -> _Layers:
    """Copy the verified components under generated names, and read each shapefile as a layer."""
    files = list_zip_members(path) if path.suffix.lower() == ".zip" else list_component_files(path)
    stems = sorted({file.stem for file in files if file.suffix.lower() == ".shp"})
    if not stems:
        raise ValueError(f"{path.name} contains no .shp file.")
    with tempfile.TemporaryDirectory() as directory:
        for file in files:
            suffix = file.suffix.lower()
            if file.stem in stems and suffix in SHAPEFILE_SUFFIXES:
                content = file.read_bytes()
                if suffix == ".shp" and not content.startswith(_SHAPEFILE_MAGIC):
                    raise ValueError(f"{file.name} does not start with the shapefile magic number.")
                Path(directory, f"{stems.index(file.stem)}{suffix}").write_bytes(content)
        return {
            stem: gpd.read_file(Path(directory, f"{index}.shp"), encoding=encoding) for index, stem in enumerate(stems)
        }


def _read_gdal_layers(data_source: str) -> _Layers:
    return {name: gpd.read_file(data_source, layer=name) for name in gpd.list_layers(data_source)["name"]}
