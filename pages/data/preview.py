"""The preview of a dataset or a draft: a map of its cases, its epidemic curve and its report."""

from typing import NamedTuple

import dash
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import ClientsideFunction, Input, NoUpdate, Output, dcc, html, no_update, set_props
from dash.development.base_component import Component

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, build_line_trace, shade_incomplete_periods
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_count
from epicarta.components.ids import Id
from epicarta.components.maps.canvas import build_map_canvas
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table, compute_breaks
from epicarta.components.maps.legend import Legend, render_legend
from epicarta.components.maps.payload import serialize_layer
from epicarta.components.maps.shapes import MapShapes
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.storage.catalog import load_served_dataset
from epicarta.models.common.shapes import build_case_grid
from epicarta.models.disclosure import Disclosure
from epicarta.pages.common.maps import build_base_map_url, compute_home_bounds
from epicarta.pages.data.ids import DataId
from epicarta.pages.data.mapping import check_questions_answered
from epicarta.pages.data.report import build_report_card
from epicarta.pages.data.routes import build_draft_url
from epicarta.pages.data.state import PreviewSource

EMPTY_DRAFT_TEXT = (
    "Drop an export of cases, with a boundary file if you have one.\n"
    "A map and a curve appear here before anything is saved."
)
CURVE_CHART = Chart(
    "curve", "Cases over time", "Every accepted case, located or not.", None, height=330, graph_id=DataId.CURVE
)


class PreviewOutputs(NamedTuple):
    """The outputs of `render_preview`, in order."""

    report: Component
    curve: go.Figure | NoUpdate = no_update
    map_data: object = no_update


class _PreviewMap(NamedTuple):
    shapes: MapShapes
    layer: pd.DataFrame
    legend: Legend


def build_preview(source: PreviewSource | None) -> html.Div:
    """Return the containers that `render_preview` fills for `source`, which is None for a draft without files."""
    stage = html.Div(build_map_canvas({}), className="stage")
    placeholder = html.P("Reading the data" if source else EMPTY_DRAFT_TEXT, className="card waiting")
    children = [
        html.Div([stage, render_chart(CURVE_CHART)], className="card glance"),
        html.Div(placeholder, id=DataId.REPORT),
        dcc.Store(id=DataId.PREVIEW_SOURCE, data=source.model_dump() if source else None),
        dcc.Store(id=DataId.PREVIEW_MAP),
        dcc.Store(id=Id.SELECTION),
    ]
    return html.Div(children, className="stack preview")


def register_callbacks(app: dash.Dash) -> None:
    """Add the preview's callbacks to `app`."""
    app.callback(
        Output(DataId.REPORT, "children"),
        Output(DataId.CURVE, "figure"),
        Output(DataId.PREVIEW_MAP, "data"),
        Input(DataId.PREVIEW_SOURCE, "data"),
    )(render_preview)
    app.clientside_callback(
        ClientsideFunction("map", "showPreview"), Input(DataId.PREVIEW_MAP, "data"), prevent_initial_call=True
    )


def refresh_preview(source: PreviewSource) -> None:
    """Make the preview show the current state of `source`. It must be called from a callback."""
    set_props(DataId.PREVIEW_SOURCE, {"data": source.model_dump()})


def render_preview(source_data: object) -> PreviewOutputs:
    """Return the report, curve and map of the source in `source_data`, or only an error message if it is invalid."""
    source = PreviewSource.from_store(source_data)
    try:
        dataset, base_map_url = _load_source(source)
    except InputError as error:
        return PreviewOutputs(html.P(str(error), className="card waiting fault", role="alert"))
    preview_map = _build_map(dataset, base_map_url)
    set_props(Id.LEGEND, {"children": render_legend(preview_map.legend)})
    map_data = {"shapes": preview_map.shapes.to_json(), "layer": serialize_layer(preview_map.layer)}
    return PreviewOutputs(build_report_card(dataset), _build_curve(dataset), map_data)


def _load_source(source: PreviewSource) -> tuple[Dataset, str]:
    """Return the dataset of `source` and the URL of its base map."""
    if source.draft_token:
        draft = Draft(source.draft_token)
        check_questions_answered(draft.read_mapping())
        dataset = draft.load_dataset()
        return dataset, f"{build_draft_url(draft)}/map.json?v={dataset.source_digest[:12]}"
    dataset = load_served_dataset(source.dataset)
    return dataset, build_base_map_url(source.dataset, dataset)


def _build_curve(dataset: Dataset) -> go.Figure:
    cases = dataset.cases
    trace = build_line_trace(cases.curve(), "Cases", theme.BACKGROUND).update(fill="tozeroy", line_width=1)
    figure = build_figure([trace], f"Cases a {cases.period.noun}")
    return shade_incomplete_periods(figure, cases.dates, dataset.incomplete_period_count, cases.period_days)


def _build_map(dataset: Dataset, base_map_url: str) -> _PreviewMap:
    """Return the total cases in each grid cell if the cases have coordinates, or else in each area."""
    if dataset.has_points:
        locations = build_case_grid(dataset.cases.entries, Disclosure.from_dataset(dataset))
        totals = locations.pop("cases")
        names = ["Cases near here"] * len(locations)
        ellipses = locations.to_numpy().tolist()
    else:
        locations = dataset.areas
        totals = dataset.cases.counts().sum(min_count=1)
        names = locations["label"].tolist()
        ellipses = None
    legend_title = "Cases in all" if locations["lat"].notna().any() else "Nothing can be drawn: add boundaries"
    scale = Scale.from_breaks(legend_title, compute_breaks(totals))
    labels = [f"{format_count(total)} cases" if pd.notna(total) else "no data" for total in totals]
    bounds = compute_home_bounds(locations, totals.fillna(0).to_numpy() + 1)
    return _PreviewMap(
        shapes=MapShapes(base_map_url, totals.index.astype("str").tolist(), names, bounds, ellipses),
        layer=build_layer_table(totals, scale, np.full(len(totals), Emphasis.PLAIN), labels),
        legend=Legend(scale, {}, "no data" if totals.isna().any() else None),
    )
