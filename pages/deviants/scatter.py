"""The sidebar's scatter plot of all areas by their two indices. It has the same colours and selection as the map."""

from typing import Any

import dash
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import Input, Output, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, downsample_points, escape_labels
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.ids import Id
from epicarta.models import deviants
from epicarta.models.deviants import Status
from epicarta.pages.common.views import load_callback_view_model
from epicarta.pages.deviants.colours import get_group_colour
from epicarta.pages.deviants.view_model import DeviantsViewModel
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject

CONTAINER_ID = "deviants-side"
GRAPH_ID = "deviants-scatter"
GRAPH_HEIGHT_PX = 270
CAPTION_HEIGHT_PX = 70
MAX_AXIS_LABEL_LENGTH = 28
HIGHLIGHT_OUTLINE = {"color": theme.get_colour("muted"), "width": 2}


def build_sidebar(ranking: Component) -> list[Component]:
    """Return the plot's container above `ranking`. It starts empty, so that the map does not wait for Plotly."""
    return [html.Div(id=CONTAINER_ID, style={"minHeight": GRAPH_HEIGHT_PX + CAPTION_HEIGHT_PX}), ranking]


def build_scatter_chart(view_model: DeviantsViewModel) -> Chart:
    """Return the areas of `view_model` by index, with the top areas or the selection's better peers highlighted."""
    return Chart(
        key="scatter",
        title="Which areas are alike",
        note="Close dots are like areas. Large ones did better than their group. Click for whom it can learn from.",
        figure=_build_scatter_figure(view_model),
        height=GRAPH_HEIGHT_PX,
        graph_id=GRAPH_ID,
    )


def register_scatter_callbacks(app: dash.Dash) -> None:
    """Add `render_scatter` and `select_point` to `app`."""
    app.callback(Output(CONTAINER_ID, "children"), Input(Id.VIEW_STATE, "data"), prevent_initial_call=True)(
        render_scatter
    )
    app.callback(Input(GRAPH_ID, "clickData"), prevent_initial_call=True)(select_point)


@allow_role(Role.VIEWER)
def render_scatter(values: JsonObject | None) -> html.Figure:
    """Return the scatter plot for the view in `values`. It is not updated while a slider is dragged."""
    view_model = load_callback_view_model(values, DeviantsViewModel)
    if view_model.state.is_dragging:
        raise PreventUpdate
    return render_chart(build_scatter_chart(view_model))


@allow_role(Role.VIEWER)
def select_point(click_data: Any) -> None:
    """Select the area of the point in Plotly's `click_data`."""
    if click_data:
        set_props(Id.SELECTION, {"data": click_data["points"][0]["customdata"]})


def _build_scatter_figure(view_model: DeviantsViewModel) -> go.Figure:
    peers = view_model.result.peers
    areas = peers.areas.round(2).assign(name=view_model.result.names)
    groups = downsample_points(areas, "first_index", "second_index").groupby("peer_group")
    group_traces = [
        _build_marker_trace(members, color=get_group_colour(group), size=6, opacity=0.6) for group, members in groups
    ]
    highlighted_areas = view_model.better_peers if view_model.selected_key else deviants.named(view_model.table)
    highlight_trace = _build_marker_trace(
        areas.loc[highlighted_areas.index],
        color=[get_group_colour(group) for group in highlighted_areas["peer_group"]],
        size=[15 if status == Status.DEVIANT else 11 for status in highlighted_areas["status"]],
        opacity=1,
        line=HIGHLIGHT_OUTLINE,
    )
    selection_trace = _build_marker_trace(
        areas[areas.index == view_model.selected_key], symbol="circle-open", size=18, color=theme.HOT, line_width=3
    )
    x_title, y_title = (f"More {anchor} →" for anchor in escape_labels(peers.anchors, MAX_AXIS_LABEL_LENGTH))
    traces = [*group_traces, highlight_trace, selection_trace]
    return build_figure(traces, y_title, x_title, hovermode="closest", showlegend=False, uirevision=x_title + y_title)


def _build_marker_trace(areas: pd.DataFrame, **marker: object) -> go.Scatter:
    return go.Scatter(
        x=areas["first_index"].to_numpy(),
        y=areas["second_index"].to_numpy(),
        customdata=areas.index.to_numpy(object),
        hovertext=np.array(escape_labels(areas["name"]), object),
        hoverinfo="text",
        mode="markers",
        marker=marker,
    )
