"""The base map of each dataset, and the shapes and initial bounds of a map of areas."""

from functools import lru_cache

import dash
import flask
import numpy as np
import pandas as pd
import shapely
from dash import Input, Output, get_relative_path
from dash.development.base_component import Component

from epicarta import __version__
from epicarta.components.ids import Id
from epicarta.components.maps.base_map import BaseMap, build_base_map
from epicarta.components.maps.canvas import build_street_tiles
from epicarta.components.maps.shapes import Bounds, MapShapes
from epicarta.data.builders.geometry import find_central_longitude, wrap_longitude
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.pages.common.views import ViewModel
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.datasets import load_request_dataset

routes = flask.Blueprint("maps", __name__)


def register_map_handlers(app: dash.Dash) -> None:
    """Add the route of the base maps, and the callback of the street tiles, to `app`."""
    app.server.register_blueprint(routes)
    app.callback(Output(Id.TILES, "children"), Input(Id.STREETS, "checked"), prevent_initial_call=True)(toggle_streets)


def list_searchable_areas(dataset: DatasetMetadata) -> dict[str, str]:
    """Return the name of each area of `dataset` that has a position, by key, sorted by name."""
    names = dataset.area_names[dataset.areas["lat"].notna()].sort_values()
    return dict(zip(names.index.tolist(), names.tolist(), strict=True))


def format_unlocated_caveats(areas: pd.DataFrame) -> list[str]:
    """Return a caveat if any of `areas` has no position."""
    area_count = areas["lat"].isna().sum()
    if not area_count:
        return []
    return [f"{area_count:,} areas have no boundary or point to draw. Add [boundaries] to the dataset."]


def build_base_map_url(dataset_name: str, dataset: Dataset | DatasetMetadata) -> str:
    """Return the URL of the base map of `dataset`, which is served as `dataset_name`. It changes with the data."""
    return str(get_relative_path(f"/map/{dataset_name}.json?v={dataset.source_digest[:12]}-{__version__}"))


def build_area_shapes(view_model: ViewModel, names: pd.Series, locations: pd.DataFrame | None = None) -> MapShapes:
    """Return the shapes of the index of `names`: areas of the dataset of `view_model`, or else `locations`."""
    if locations is None:
        locations = view_model.dataset.areas.loc[names.index]
    return MapShapes(
        base_url=build_base_map_url(view_model.request.dataset, view_model.dataset),
        keys=names.index.tolist(),
        names=names.tolist(),
        bounds=compute_home_bounds(locations, np.ones(len(names))),
    )


def compute_home_bounds(locations: pd.DataFrame, weights: np.ndarray) -> Bounds | None:
    """Return the bounds of `locations`, without distant outliers of low `weights`, or None if none has a position."""
    has_position = locations["lat"].notna().to_numpy()
    if not has_position.any():
        return None
    points = locations.loc[has_position, ["lat", "lon"]].to_numpy()
    geometries = np.asarray(locations.get("geometry", [None] * len(locations)))
    boxes = shapely.bounds(geometries[has_position])[:, [1, 0, 3, 2]]
    offsets = (points - np.median(points, axis=0)) * [1, np.cos(np.radians(points[:, 0].mean()))]
    distances = np.hypot(*offsets.T)
    is_inlier = distances <= 1.25 * np.quantile(distances, 0.97, weights=weights[has_position], method="inverted_cdf")
    corners = np.vstack([points[is_inlier], boxes[is_inlier].reshape(-1, 2)])
    south_west = np.nanmin(corners, axis=0)
    north_east = np.nanmax(corners, axis=0)
    margin = np.maximum(north_east - south_west, 0.2) / (25 if np.isnan(boxes).any() else 100)
    return [list(south_west - margin), list(north_east + margin)]


@routes.get("/map/<name>.json")
@allow_role(Role.SCREEN)
def serve_base_map(name: str) -> flask.Response:
    """Return the base map of the served dataset `name`."""
    try:
        return build_base_map_response(load_request_dataset(name))
    except InputError:
        flask.abort(404)


def build_base_map_response(dataset: Dataset) -> flask.Response:
    """Return the base map of `dataset` as JSON that the browser may cache."""
    headers = {"Cache-Control": "private, max-age=3600"}
    return flask.Response(_serialize_base_map(dataset), mimetype="application/json", headers=headers)


@lru_cache(maxsize=4)
def get_base_map(dataset: Dataset) -> BaseMap:
    """Return the outlines of the areas of `dataset`, and the land around its areas or its cases."""
    points = dataset.areas[["lon", "lat"]].dropna()
    if points.empty and dataset.has_points:
        points = dataset.cases.entries[["lon", "lat"]].dropna()
        points["lon"] = wrap_longitude(points["lon"], find_central_longitude(points["lon"].to_numpy()))
    south_west, north_east = points.quantile([0.005, 0.995]).fillna(0).to_numpy()
    # Whole degrees, since the exact extent of the cases would be the coordinates of some of them.
    return build_base_map(dataset.areas, (*np.floor(south_west), *np.ceil(north_east)))


@allow_role(Role.VIEWER)
def toggle_streets(is_checked: bool) -> list[Component]:
    """Return the street tiles if their switch `is_checked`."""
    return [build_street_tiles()] if is_checked else []


@lru_cache(maxsize=4)
def _serialize_base_map(dataset: Dataset) -> str:
    return get_base_map(dataset).to_json()
