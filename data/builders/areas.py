"""The join of the boundaries and the area tables into one table of areas and one of covariates."""

from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from epicarta.data.builders.area_sources import read_area_table, read_boundaries
from epicarta.data.builders.geometry import compute_area_km2, find_central_longitude, wrap_longitude
from epicarta.data.errors import format_list
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileReport, FileRole

AREA_DTYPES = {"label": "str", "group": "str", "population": float, "lat": float, "lon": float, "geometry": object}


class AreaData(NamedTuple):
    """The areas and covariates of a dataset, and the report of each file that they came from."""

    areas: gpd.GeoDataFrame
    covariates: pd.DataFrame
    reports: list[FileReport]
    aliases: pd.DataFrame  # other names and codes of the areas, by key; a merged area has several rows


def read_areas(spec: Spec, directory: Path) -> AreaData:
    """Return the joined area sources of `spec`, whose paths are relative to `directory`.

    The first source defines the areas. A later one adds only areas for which it has coordinates.
    """
    areas = pd.DataFrame(index=pd.Index([], dtype="str"))
    covariates = pd.DataFrame(index=areas.index)
    reports = []
    aliases = pd.DataFrame(index=areas.index)
    if spec.boundaries:
        path = directory / spec.boundaries.file
        report = FileReport(FileRole.BOUNDARIES, path.name)
        areas, aliases = read_boundaries(path, spec.boundaries, spec, report)
        reports.append(report)
    for source in spec.areas:
        path = directory / source.file
        report = FileReport(FileRole.AREAS, path.name)
        attributes, new_covariates = read_area_table(path, source, spec, complete_areas(areas), aliases, report)
        if "label" in attributes:
            aliases = pd.concat([aliases, attributes["label"].to_frame(f"label {len(reports)}")])
        areas = _mask_distant_points(areas.combine_first(attributes), report)
        qualified_names = {name: f"{name} ({path.name})" for name in covariates}
        covariates = covariates.join(new_covariates.rename(columns=qualified_names), how="outer")
        reports.append(report)
    areas = complete_areas(areas)
    return AreaData(areas, covariates.reindex(areas.index), reports, aliases)


def complete_areas(attributes: pd.DataFrame) -> gpd.GeoDataFrame:
    """Return `attributes` sorted by key, with every column of `Dataset.areas`. Absent values are derived or NaN."""
    areas = attributes.reindex(columns=list(AREA_DTYPES)).astype(AREA_DTYPES).sort_index().rename_axis("area")
    geometries = areas.pop("geometry")
    shapes = np.where(geometries.isna(), np.array(None), geometries)
    interior_points = gpd.GeoSeries(shapely.point_on_surface(shapes), areas.index)
    defaults = {"label": areas.index.to_series(), "group": "", "lat": interior_points.y, "lon": interior_points.x}
    areas = areas.fillna(defaults)
    if interior_points.notna().any():  # the points must be in the same longitude range as the outlines
        central_lon = float(interior_points.x.min() + interior_points.x.max()) / 2
    else:
        central_lon = find_central_longitude(areas["lon"].dropna().to_numpy())
    areas["lon"] = wrap_longitude(areas["lon"].to_numpy(), central_lon)
    return gpd.GeoDataFrame(areas.assign(area_km2=compute_area_km2(shapes)), geometry=shapes, crs=4326)


def _mask_distant_points(areas: pd.DataFrame, report: FileReport) -> pd.DataFrame:
    """Set `lat` and `lon` to NaN where they are farther from the area's bounding box than its diagonal is long."""
    if not {"geometry", "lat"} <= set(areas):
        return areas
    west, south, east, north = gpd.GeoSeries(areas["geometry"]).bounds.to_numpy().T
    lat = areas["lat"].to_numpy()
    lon = wrap_longitude(areas["lon"].to_numpy(), (west + east) / 2)
    distance_degrees = np.hypot(lon - lon.clip(west, east), lat - lat.clip(south, north))
    is_distant = distance_degrees > np.hypot(east - west, north - south)
    if is_distant.any():
        report.repairs.append(f"Ignored points far from their areas' outlines: {format_list(areas.index[is_distant])}.")
    return areas.assign(lat=areas["lat"].mask(is_distant), lon=areas["lon"].mask(is_distant))
