"""The callbacks that follow the view of every analysis page: its legend, panel, links and open tab."""

from typing import Any

import dash
from dash import ALL, ClientsideFunction, Input, Output, State, ctx, html, set_props
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id, Kind
from epicarta.components.maps.legend import render_legend
from epicarta.components.shell import build_page_url, get_link_path
from epicarta.data.errors import InputError
from epicarta.pages.common.fit_jobs import (
    TAB_JOB_PREFIX,
    build_status_outputs,
    ensure_job_started,
    format_status_outputs,
    register_job_callbacks,
)
from epicarta.pages.common.query import omit_keys
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.views import build_carried_query, get_page, load_callback_view_model
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject
from epicarta.server.jobs.dash_manager import JobData, OutcomeData
from epicarta.server.jobs.status import DONE, JobOutcome, JobStatus


def register_view_callbacks(app: dash.Dash) -> None:
    """Add the callbacks of this module to `app`."""
    register_job_callbacks(app, TAB_JOB_PREFIX)
    app.callback(
        Output(Id.LEGEND, "children"),
        Output(Id.PANEL, "children"),
        Output(Kind.LINK.build_id(ALL), "href"),
        Input(Id.VIEW_STATE, "data"),
        prevent_initial_call=True,
    )(render_view)
    app.callback(
        Output(Id.TAB, "children"),
        Output(Id.TAB_VERSION, "data"),
        *build_status_outputs(TAB_JOB_PREFIX),
        Input(Id.TABS, "value"),
        Input(Id.VIEW_STATE, "data"),
        Input(TAB_JOB_PREFIX + Id.OUTCOME_RELAY, "data"),
        Input(TAB_JOB_PREFIX + Id.RETRY, "n_clicks"),
        State(TAB_JOB_PREFIX + Id.JOB, "data"),
        State(Id.TAB_VERSION, "data"),
        prevent_initial_call=True,
    )(render_tab)
    app.callback(Input(Id.TABLE, "cellClicked"), prevent_initial_call=True)(select_row)


def register_clientside_callbacks(app: dash.Dash) -> None:
    """Connect the scripts in assets/js to the components that all pages of `app` have in common."""

    def connect_script(namespace: str, function: str, *dependencies: object, runs_on_load: bool = False) -> None:
        app.clientside_callback(
            ClientsideFunction(namespace, function), *dependencies, prevent_initial_call=not runs_on_load
        )

    connect_script(
        "liveControls",
        "collectValues",
        Input(Kind.LIVE.build_id(ALL), "value"),
        Input(Id.DEFAULTS, "data"),
        State(Kind.STOPS.build_id(ALL), "data"),
        State(Id.SELECTION, "data"),
        State(Id.SHAPES, "data"),
        runs_on_load=True,
    )
    connect_script("liveControls", "selectFeature", Input(Id.SELECTION, "data"))
    connect_script(
        "liveControls",
        "advancePlayback",
        Input(Id.PLAY, "n_clicks"),
        Input(Id.PLAY_INTERVAL, "n_intervals"),
        State(Id.PLAY_INTERVAL, "disabled"),
        State(Kind.SLIDER.build_id("week"), "value"),
        State(Kind.SLIDER.build_id("week"), "max"),
    )
    connect_script("liveControls", "repaintMap", Input(Id.REPAINT, "data"), State(Id.FIT_REQUEST, "data"))
    connect_script(
        "urlState", "setTab", Input(Id.TABS, "value"), Input(Id.DEFAULTS, "data"), State(Id.FIRST_TAB, "data")
    )
    connect_script(
        "urlState",
        "appendIgnored",
        Output(Id.IGNORED_LIST, "children"),
        Input(Id.IGNORED_QUERY, "data"),
        State(Id.IGNORED_LIST, "children"),
        runs_on_load=True,
    )
    connect_script("map", "findArea", Input(Id.SEARCH, "value"))
    connect_script("map", "toggleStreets", Input(Id.STREETS, "checked"))


@allow_role(Role.VIEWER)
def render_view(values: JsonObject | None) -> tuple[Any, ...]:
    """Return the legend, the panel and the URL of each link to another page, for the view in `values`."""
    view_model = load_callback_view_model(values, BaseViewModel)
    page = get_page(view_model.state)
    panel = page.build_panel(view_model) if view_model.state.selected else None
    query = build_carried_query(view_model)
    paths = [get_link_path(link["id"]) for link in ctx.outputs_list[-1]]
    urls = [build_page_url(path, view_model.request.dataset, **query) for path in paths]
    return render_legend(page.build_legend(view_model)), panel and panel.children, urls


@allow_role(Role.VIEWER)
def render_tab(
    tab_key: str,
    values: JsonObject | None,
    outcome: OutcomeData | None,
    _retry_clicks: object,
    job: JobData | None,
    rendered_version: list[object] | None,
) -> tuple[Any, ...]:
    """Return the content, version and job status of the tab `tab_key` for the view in `values`.

    `job` and `outcome` are the stores of the tab's status card. A tab without a fit is not built again if it equals
    `rendered_version`, or while it is scrolled out of view.
    """
    view_model = load_callback_view_model(values, BaseViewModel)
    view = view_model.state
    tab = get_page(view).tabs.get(tab_key)
    if tab is None or (view.is_dragging and not tab.is_live):
        raise PreventUpdate
    ignored_names = ["is_tab_hidden", "selected"] if tab.is_live else ["is_tab_hidden"]
    version = [tab_key, omit_keys(values or {}, ignored_names)]
    is_rendered_and_hidden = view.is_tab_hidden and rendered_version is not None and rendered_version[0] == tab_key
    try:
        request = tab.build_request(view_model)
        if request is None and (version == rendered_version or is_rendered_and_hidden):
            raise PreventUpdate
        job_outcome = DONE if request is None else ensure_job_started(TAB_JOB_PREFIX, request, job, outcome)
        if job_outcome.status is JobStatus.DONE:
            content = html.Div(tab.build_content(view_model).children, key=tab_key)
            return content, version, *format_status_outputs(DONE)
    except InputError as error:
        job_outcome = JobOutcome.from_error(error)
    return None, version, *format_status_outputs(job_outcome)


@allow_role(Role.VIEWER)
def select_row(cell: JsonObject | None) -> None:
    """Select the feature of the table row that contains the clicked `cell`."""
    if cell:
        set_props(Id.SELECTION, {"data": str(cell["rowId"])})
