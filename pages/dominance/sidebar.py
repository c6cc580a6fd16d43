"""The sidebar, and the callbacks that update its heatmap."""

from typing import Any, TypedDict

import dash
from dash import Input, Output, Patch, State, dcc, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.ids import Id
from epicarta.models.dominance import Status
from epicarta.pages.common.views import load_callback_view_model
from epicarta.pages.dominance.heatmap import PlotlyJson, Zoom, build_heatmap
from epicarta.pages.dominance.view_model import DominanceViewModel
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject

HEATMAP_ID = "dominance-heatmap"
HEATMAP_VERSION_ID = "dominance-heatmap-version"
HEIGHT_PX = 440
WITHHELD_HEIGHT_PX = 60


class HeatmapVersion(TypedDict):
    """The values on which the `cells` and the `layout` of the rendered heatmap depend."""

    cells: list[object]
    layout: list[object]


def build_sidebar(ranking: Component) -> list[Component]:
    """Return the empty heatmap, which `update_heatmap` fills, above `ranking`."""
    return [render_chart(_build_chart(None)), ranking, dcc.Store(id=HEATMAP_VERSION_ID)]


def build_sidebar_chart(view_model: DominanceViewModel) -> Chart:
    """Return the whole heatmap of `view_model`, for exports."""
    return _build_chart(build_heatmap(view_model, zoom={}))


def register_handlers(app: dash.Dash) -> None:
    """Add the callbacks of the heatmap to `app`."""
    app.callback(
        Output(HEATMAP_ID, "figure"),
        Output(HEATMAP_VERSION_ID, "data"),
        Input(Id.VIEW_STATE, "data"),
        Input(HEATMAP_ID, "relayoutData"),
        State(HEATMAP_VERSION_ID, "data"),
        prevent_initial_call=True,
    )(update_heatmap)
    app.callback(Input(HEATMAP_ID, "clickData"), prevent_initial_call=True)(select_source_area)


@allow_role(Role.VIEWER)
def update_heatmap(
    values: JsonObject | None, zoom: Zoom | None, rendered_version: HeatmapVersion | None
) -> tuple[PlotlyJson | Patch, HeatmapVersion]:
    """Return the heatmap of the view in `values` at `zoom` and its version, unless that equals `rendered_version`.

    The cells are sent once for each fit and zoom. A change of the selection or the statuses patches only the layout.
    """
    view_model = load_callback_view_model(values, DominanceViewModel)
    if view_model.state.is_dragging:
        raise PreventUpdate
    follower_count = int((view_model.table["status"] == Status.FOLLOWER).sum())
    version = HeatmapVersion(
        cells=[view_model.request.settings.to_json(), view_model.dataset.source_digest, view_model.is_shared, zoom],
        layout=[view_model.selected_area, follower_count],
    )
    if version == rendered_version:
        raise PreventUpdate
    if rendered_version and version["cells"] == rendered_version["cells"]:
        patch = Patch()
        patch["layout"] = build_heatmap(view_model, zoom or {}, has_cells=False)["layout"]
        return patch, version
    set_props(HEATMAP_ID, {"style": {"height": WITHHELD_HEIGHT_PX if view_model.is_shared else HEIGHT_PX}})
    return build_heatmap(view_model, zoom or {}), version


@allow_role(Role.VIEWER)
def select_source_area(click_data: dict[str, Any] | None) -> None:
    """Select the source area of the heatmap cell in `click_data`."""
    source_key = click_data and click_data["points"][0].get("customdata")
    if source_key:
        set_props(Id.SELECTION, {"data": source_key})


def _build_chart(figure: PlotlyJson | None) -> Chart:
    note = "Each row’s changes, explained by each column’s: a driver is a long stripe. Drag to zoom; click to choose."
    return Chart("heatmap", "Who moves whom", note, figure, height=HEIGHT_PX, graph_id=HEATMAP_ID)
