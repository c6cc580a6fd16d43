"""A slide's map as an image, a table or GeoJSON."""

from dataclasses import replace

import geopandas as gpd
import pandas as pd
import shapely

from epicarta.components.maps.layers import MISSING_TOKEN, Emphasis
from epicarta.components.maps.payload import NetworkLayer
from epicarta.models.common.geojson import format_geojson
from epicarta.models.common.outputs import get_area_geometry
from epicarta.models.common.shapes import build_ellipse_polygons
from epicarta.models.disclosure.files import annotate_table
from epicarta.pages.reports.slides import Slide, format_credit
from epicarta.server.datasets import load_request_dataset

IMAGE_SIZE_INCHES = (16, 9)
IMAGE_DPI = 120


def build_map_image(slide: Slide) -> bytes:
    """Return the map of `slide` as a PNG of 1920 by 1080 pixels, with its headline, legend, date and credit."""
    from epicarta.components.maps.static_renderer import draw_map  # matplotlib would slow every start

    dataset = slide.view_model.dataset
    return draw_map(
        slide.scene,
        IMAGE_SIZE_INCHES,
        IMAGE_DPI,
        image_format="png",
        title=slide.payload.headline,
        subtitle=f"{dataset.name} · {slide.payload.date_label}",
        credit=format_credit(dataset),
    )


def build_map_table(slide: Slide) -> pd.DataFrame:
    """Return the table of `slide` and any other visible feature, with each one's legend class in `on_map`.

    On a private dataset, the last columns state the rounding and name the suppressed values.
    """
    layer = slide.payload.layer
    shapes = slide.layout.shapes
    scale = slide.legend.scale
    class_names = dict(zip(scale.colours, scale.names, strict=True)) | {MISSING_TOKEN: slide.legend.missing_label}
    features = pd.DataFrame(
        {"feature": shapes.keys, "name": shapes.names, "on_map": [class_names.get(token) for token in layer["colour"]]}
    )
    features = features[layer["emphasis"].to_numpy() > Emphasis.HIDDEN]

    table = slide.page.build_table(slide.view_model).to_frame()
    table = table.merge(features[["feature", "on_map"]], "left")
    table = pd.concat([table, features[~features["feature"].isin(table["feature"])]], ignore_index=True)
    if slide.view_model.is_shared:
        table = annotate_table(table, slide.view_model.dataset.disclosure)
    table = table.convert_dtypes()
    return table.drop(columns="on_map") if shapes.has_arcs else table  # the legend of a network describes its arcs


def build_map_geojson(slide: Slide) -> str:
    """Return the table of `slide` with the shapes as the map draws them, which reveal no address."""
    controls = slide.view.controls
    slide = Slide(replace(slide.view, controls=type(controls).parse(controls.model_dump(exclude={"layout"}))))
    shapes = slide.layout.shapes
    keys = pd.Index(shapes.keys)
    arcs = pd.DataFrame()
    if slide.payload.network:
        geometry, arcs = _build_network_geometry(slide.payload.network, keys)
    elif shapes.ellipses is not None:
        geometry = build_ellipse_polygons(pd.DataFrame(shapes.ellipses, keys, range(5)))
    else:
        geometry = get_area_geometry(load_request_dataset(slide.view.request.dataset))

    table = build_map_table(slide)
    features = pd.concat([table.assign(geometry=geometry.reindex(table["feature"]).to_numpy()), arcs])
    dataset = slide.view_model.dataset
    metadata = {"name": dataset.name, "dated": slide.payload.date_label, "credit": format_credit(dataset)}
    return format_geojson(gpd.GeoDataFrame(features), metadata, na="drop")


def _build_network_geometry(network: NetworkLayer, keys: pd.Index) -> tuple[gpd.GeoSeries, pd.DataFrame]:
    """Return the point of each node by its key, and the table of arcs. A layout with a frame has no geography."""
    nodes = network.nodes.iloc[:0] if network.frame else network.nodes.round(5)
    points = {index: shapely.Point(lon, lat) for index, lat, lon in nodes[["lat", "lon"]].itertuples()}
    arcs = network.arcs if points else network.arcs.iloc[:0]
    rows = [
        (keys[source], keys[target], label, shapely.LineString([points[source], points[target]]))
        for source, target, label in arcs[["source", "target", "label"]].itertuples(index=False)
    ]
    geometry = gpd.GeoSeries({keys[index]: point for index, point in points.items()})
    return geometry, pd.DataFrame(rows, columns=["source", "target", "label", "geometry"])
