"""Draws a map's background, features and labels on a static canvas, from the same layer as the browser receives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib import collections, patches, patheffects
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from shapely.plotting import patch_from_polygon

from epicarta.components.maps.base_map import MAX_LATITUDE, BaseMap
from epicarta.components.maps.layers import Emphasis
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.location_keys import KM_PER_DEGREE
from epicarta.components.maps.payload import ARC_COLUMNS, MapPayload
from epicarta.components.maps.shapes import Bounds, MapShapes
from epicarta.components.maps.static_canvas import FONT_SIZE_PT, StaticCanvas, build_ellipse_path, convert_to_xy

PIXELS_PER_INCH = 70  # converts the sizes of nodes and arrowheads, which are given for the browser
MAX_AREA_LABEL_COUNT = 14
MIN_AREA_LABEL_DISTANCE_INCHES = 1.7
MAX_PIN_NAME_LENGTH = 27
# Candidate positions of a pin's label relative to its feature, in order of preference.
PIN_LABEL_OFFSETS = np.outer([0.4, 0.8, 1.3], np.exp(1j * np.radians([45, 135, -45, -135, 5, 175]))).ravel()
ARROWHEAD_VERTICES = np.array([1.2, -0.8 + 0.9j, -0.4, -0.8 - 0.9j])


@dataclass(frozen=True)
class Scene:
    """Everything that a static map shows."""

    base_map: BaseMap
    shapes: MapShapes
    payload: MapPayload
    legend: Legend
    selected: str | None = None  # the key of the outlined feature

    def compute_bounds(self) -> Bounds:
        """Return the requested extent, or else the default one, extended to every feature of the ranking."""
        network = self.payload.network
        fixed_bounds = self.shapes.initial_bounds or (network and network.frame)
        if fixed_bounds:
            return fixed_bounds
        ranked_boxes = self._compute_feature_boxes().reindex([item.feature for item in self.payload.ranking])
        corners = np.vstack([self.shapes.bounds or self.base_map.max_bounds, ranked_boxes.to_numpy().reshape(-1, 2)])
        return [np.nanmin(corners, axis=0).tolist(), np.nanmax(corners, axis=0).tolist()]

    def _compute_feature_boxes(self) -> pd.DataFrame:
        """Return the south, west, north and east limits of each feature that has a position, by key."""
        keys = pd.Index(self.shapes.keys)
        if self.payload.network:
            nodes = self.payload.network.nodes
            return nodes[["lat", "lon", "lat", "lon"]].set_axis(keys[nodes.index])
        if self.shapes.ellipses is not None:
            lat, lon, major_km, _, _ = np.reshape(self.shapes.ellipses, (-1, 5)).T
            half_height = major_km / KM_PER_DEGREE
            half_width = half_height / np.cos(np.radians(lat))
            return pd.DataFrame(np.c_[lat - half_height, lon - half_width, lat + half_height, lon + half_width], keys)
        areas = self.base_map.areas
        outline_boxes = shapely.bounds(areas["outline"].to_numpy())[:, [1, 0, 3, 2]]
        point_boxes = areas[["lat", "lon", "lat", "lon"]]
        return pd.DataFrame(np.where(np.isnan(outline_boxes), point_boxes, outline_boxes), areas.index)


class SceneRenderer:
    """Draws `scene` in the Mercator projection, within the `viewport` of `canvas`."""

    def __init__(self, canvas: StaticCanvas, scene: Scene, viewport: Bbox) -> None:
        self.canvas = canvas
        self.scene = scene
        self.viewport = viewport
        self.layer = scene.payload.to_json()["layer"]
        self.label_boxes: list[Bbox] = []  # the regions that further labels must avoid
        self.background = patches.Rectangle(
            (viewport.x0, viewport.y0), viewport.width, viewport.height, linewidth=0, zorder=0
        )
        south_west, north_east = _project_mercator(*np.transpose(scene.compute_bounds()))
        fill_fraction = 1 if scene.shapes.initial_bounds else 0.9  # default bounds may contain only the shapes' centres
        self.centre = (south_west + north_east) / 2
        self.inches_per_degree = fill_fraction * min(viewport.size / convert_to_xy(north_east - south_west))

    def draw_scene(self) -> None:
        """Draw the background, the features, the selection, the pins and the area names, in that order."""
        is_geographic = not self.layer.get("frame")
        self.canvas.axes.add_patch(self.background)
        self.background.set_facecolor(self.canvas.get_colour("water" if is_geographic else "surface"))
        if is_geographic:
            self._draw_base_map()
        if self.scene.shapes.has_arcs:
            self._draw_arcs()
        features = self._build_features().query("emphasis > 0")
        line_width = 0.6 if len(features) < 1000 else 0.15
        style = self.canvas.build_feature_style(features["colour"], features["emphasis"].to_numpy(), line_width)
        style["facecolors"][:, 3] *= features.get("opacity", 1)
        self._draw_paths(features["path"].tolist(), **style)
        selected_key = self.layer["aliases"].get(self.scene.selected, self.scene.selected)
        selected_paths = features["path"][features.index == selected_key].tolist()
        self._draw_paths(selected_paths, facecolors="none", edgecolors=self.canvas.get_colour("accent"), linewidths=3)
        self._draw_pins(features.reindex(self.layer["pins"]))
        if is_geographic:
            self._draw_area_labels()

    def _project_points(self, lat: Any, lon: Any) -> Any:
        """Return the canvas positions of the coordinates `lat` and `lon`."""
        viewport_centre = complex(*self.viewport.get_points().mean(axis=0))
        return (_project_mercator(lat, lon) - self.centre) * self.inches_per_degree + viewport_centre

    def _project_polygons(self, polygons: Any) -> list[Path]:
        projected = shapely.transform(polygons, lambda xy: convert_to_xy(self._project_points(xy[:, 1], xy[:, 0])))
        return [patch_from_polygon(polygon).get_path() for polygon in projected]

    def _draw_paths(self, paths: Sequence[Path], **style: Any) -> None:
        collection = self.canvas.axes.add_collection(collections.PathCollection(paths, **style))
        collection.set_clip_path(self.background)

    def _draw_base_map(self) -> None:
        """Draw the land, and the areas unless they are the features."""
        base_map = self.scene.base_map
        polygons_by_token = {"land": base_map.land}
        if self.scene.shapes.has_arcs or self.scene.shapes.ellipses is not None:
            polygons_by_token["region"] = base_map.areas["outline"].dropna()
        border_colour = self.canvas.get_colour("border")
        for token, polygons in polygons_by_token.items():
            paths = self._project_polygons([polygon for polygon in polygons if polygon.area])
            self._draw_paths(paths, facecolors=self.canvas.get_colour(token), edgecolors=border_colour, linewidths=0.6)

    def _build_features(self) -> pd.DataFrame:
        """Return the `name`, `colour`, `emphasis`, `position` and `path` of each feature, in drawing order."""
        shapes = self.scene.shapes
        columns = {"colour": self.layer["colour"], "emphasis": self.layer["emphasis"], "name": shapes.names}
        features = pd.DataFrame(columns).set_axis(shapes.keys)
        if shapes.has_arcs:
            return self._add_node_paths(features)
        if shapes.ellipses is not None:
            return self._add_ellipse_paths(features, shapes.ellipses)
        return self._add_area_paths(features)

    def _add_area_paths(self, features: pd.DataFrame) -> pd.DataFrame:
        """Give each located area its outline, or a circle if it has none."""
        features = features.join(self.scene.base_map.areas).dropna(subset="lat")
        features = features.assign(position=self._project_points(features["lat"], features["lon"]))
        has_outlines = shapely.area(features["outline"].to_numpy()) > 0
        outline_paths = iter(self._project_polygons(features["outline"][has_outlines].to_numpy()))
        paths = [
            next(outline_paths) if has_outline else build_ellipse_path(position, 0.09, 0.09)
            for has_outline, position in zip(has_outlines, features["position"], strict=True)
        ]
        is_ringed = features["emphasis"].isin([Emphasis.RINGED, Emphasis.DASHED])  # a neighbour would cover the ring
        return features.assign(path=paths).iloc[np.argsort(is_ringed.to_numpy(), kind="stable")]

    def _add_ellipse_paths(self, features: pd.DataFrame, ellipses: Sequence[Sequence[float]]) -> pd.DataFrame:
        """Enforce a minimum size, since the densest clusters are the smallest, and lower the `opacity` of wide ones."""
        lat, lon, major_km, minor_km, angle = np.reshape(ellipses, (-1, 5)).T
        major, minor = np.array([major_km, minor_km]) * self.inches_per_degree / KM_PER_DEGREE / np.cos(np.radians(lat))
        min_radius = np.where(features["emphasis"] == Emphasis.FAINT, 0.035, 0.08)
        magnification = np.maximum(min_radius / np.sqrt(major * minor), 1)
        major = np.minimum(major * magnification, np.maximum(major, 0.11))
        minor = np.maximum(minor * magnification, 0.025)
        positions = self._project_points(lat, lon)
        opacity = np.clip((0.014 / (major * minor)) ** 0.6, 0.4, 1)
        paths = list(map(build_ellipse_path, positions, major, minor, angle))
        return features.assign(position=positions, opacity=opacity, path=paths).iloc[np.argsort(-major * minor)]

    def _project_nodes(self) -> pd.DataFrame:
        """Return the `position` and `radius` of each node in inches, by node index."""
        indices, lat, lon, radius_px = np.reshape(self.layer["nodes"], (-1, 4)).T
        columns = {"position": self._project_points(lat, lon), "radius": radius_px / PIXELS_PER_INCH}
        return pd.DataFrame(columns, indices.astype(int))

    def _add_node_paths(self, features: pd.DataFrame) -> pd.DataFrame:
        nodes = self._project_nodes()
        paths = list(map(build_ellipse_path, nodes["position"], nodes["radius"], nodes["radius"]))
        return features.iloc[nodes.index].assign(position=nodes["position"].to_numpy(), path=paths)

    def _draw_arcs(self) -> None:
        """Draw each arc as a parabola that bends to the right of its direction, with an arrowhead past its middle."""
        node_positions = self._project_nodes()["position"]
        arcs = pd.DataFrame(self.layer["arcs"], columns=ARC_COLUMNS)
        start = node_positions[arcs["source"]].to_numpy()[:, None]
        end = node_positions[arcs["target"]].to_numpy()[:, None]
        width, bend = arcs[["width", "bend"]].to_numpy(float).T[:, :, None]
        fractions = np.linspace(0, 1, 17)
        curves = start + (end - start) * (fractions - 2j * bend * fractions * (1 - fractions))
        head_position = curves[:, [10]]
        tangent = head_position - curves[:, [9]]
        head_size = np.minimum((2.6 + 0.9 * width) / PIXELS_PER_INCH, 2.5 * abs(tangent))
        heads = head_position + head_size * np.exp(1j * np.angle(tangent)) * ARROWHEAD_VERTICES
        colours = [self.canvas.get_colour(token) for token in arcs["colour"]]
        curve_paths = list(map(Path, convert_to_xy(curves)))
        self._draw_paths(curve_paths, facecolors="none", edgecolors=colours, linewidths=width[:, 0])
        self._draw_paths(list(map(Path, convert_to_xy(heads))), facecolors=colours, linewidths=0)

    def _draw_pins(self, pinned_features: pd.DataFrame) -> None:
        """Label each of `pinned_features` that is in the viewport with its rank and name."""
        positions = pinned_features["position"]
        for position in positions.dropna():
            self.label_boxes.append(Bbox.from_bounds(position.real - 0.1, position.imag - 0.1, 0.2, 0.2))
        for rank, (name, position) in enumerate(zip(pinned_features["name"], positions, strict=True), 1):
            if pd.isna(position) or not self.viewport.contains(position.real, position.imag):
                continue
            ellipsis = "…" if len(name) > MAX_PIN_NAME_LENGTH else ""
            self._draw_pin_label(position, rank, f"{name[:MAX_PIN_NAME_LENGTH]}{ellipsis}")

    def _draw_pin_label(self, position: complex, rank: int, name: str) -> None:
        """Draw `rank` and `name` at the first free offset from `position`, or `rank` alone at it if none is free."""
        colour = self.canvas.get_colour("text")
        box_style = {"boxstyle": "round,pad=0.25,rounding_size=0.4", "facecolor": colour, "linewidth": 0}
        text = self.canvas.draw_text(0, f"{rank}. {name}", "surface", weight="bold", bbox=box_style, va="center")
        for offset in PIN_LABEL_OFFSETS:
            anchor = position + offset
            text.set(position=(anchor.real, anchor.imag), ha="left" if offset.real > 0 else "right")
            if self._reserve_label_box(self.canvas.measure_text(text).padded(0.09)):
                self.canvas.axes.plot(*convert_to_xy([position, anchor]).T, color=colour, linewidth=1.2)
                return
        text.set(text=str(rank), position=(position.real, position.imag), ha="center")

    def _draw_area_labels(self) -> None:
        """Name the most populous areas in the viewport, skipping those near an earlier one."""
        areas = self.scene.base_map.areas.dropna(subset="lat")
        halo = patheffects.withStroke(linewidth=3, foreground=self.canvas.get_colour("region") + "cc")
        style: dict[str, Any] = {"size": FONT_SIZE_PT - 3, "ha": "center", "va": "center", "path_effects": [halo]}
        offset = -0.2j if self.scene.shapes.has_arcs else 0  # below the node
        label_positions: list[complex] = []
        for label, position in zip(areas["label"], self._project_points(areas["lat"], areas["lon"]), strict=True):
            if len(label_positions) == MAX_AREA_LABEL_COUNT:
                break
            if not self.viewport.contains(position.real, position.imag):
                continue
            if all(abs(position - other) > MIN_AREA_LABEL_DISTANCE_INCHES for other in label_positions):
                text = self.canvas.draw_text(position + offset, label[:24], "text", **style)
                text.set_visible(self._reserve_label_box(self.canvas.measure_text(text)))
                label_positions.append(position)

    def _reserve_label_box(self, box: Bbox) -> bool:
        """Reserve `box` and return True, unless it leaves the viewport or overlaps a reserved box."""
        is_inside = all(self.viewport.contains(*corner) for corner in box.corners())
        if not is_inside or box.count_overlaps(self.label_boxes):
            return False
        self.label_boxes.append(box)
        return True


def _project_mercator(lat: Any, lon: Any) -> Any:
    """Return the Mercator coordinates of `lat` and `lon` as complex numbers, in degrees of longitude."""
    lat_radians = np.radians(np.clip(np.asarray(lat), -MAX_LATITUDE, MAX_LATITUDE))
    return np.asarray(lon) + 1j * np.degrees(np.arcsinh(np.tan(lat_radians)))
