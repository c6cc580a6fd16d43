"""The callbacks that take a page from its settings to a result, and build the parts that depend on that result."""

from dataclasses import replace
from typing import Any

import dash
from dash import ALL, Input, Output, State, ctx, get_relative_path, html, no_update, set_props
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id, Kind
from epicarta.components.status import format_status_class
from epicarta.data.errors import InputError
from epicarta.pages.common.content import FitLayout
from epicarta.pages.common.fit_jobs import ensure_job_started, is_job_for_request, register_job_callbacks
from epicarta.pages.common.payload_route import PAYLOAD_PATH
from epicarta.pages.common.query import find_unused_parameters, omit_keys, quote_ignored_parameters
from epicarta.pages.common.secondary_fits import compute_secondary_version
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.views import (
    ViewModel,
    authorize_request,
    get_page,
    load_callback_view_model,
    merge_into_request,
    merge_preserved_controls,
)
from epicarta.server.auth.access import allow_role, get_current_user, is_analyst
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import FitRequest, JsonObject
from epicarta.server.jobs.dash_manager import JobData, OutcomeData
from epicarta.server.jobs.status import JobOutcome, JobStatus
from epicarta.server.results import redact_error_message


def register_primary_fit_callbacks(app: dash.Dash) -> None:
    """Add `request_fit`, its job and `render_fit_layout` to `app`."""
    register_job_callbacks(app)
    app.callback(
        Output(Id.FIT_REQUEST, "data"),
        Input(Kind.SETTING.build_id(ALL), "value"),
        Input(Kind.SWITCH.build_id(ALL), "checked"),
        Input(Id.RETRY, "n_clicks"),
        Input(Id.PAGE, "data"),
        Input(Id.OUTCOME_RELAY, "data"),
        State(Id.JOB, "data"),
        State(Id.DEFAULTS, "data"),
        State(Id.VIEW_STATE, "data"),
        State(Id.QUERY, "data"),
    )(request_fit)
    app.callback(
        Output(Id.FIT_CONTROLS, "children"),
        Output(Id.TIME_CONTROLS, "children"),
        Output(Id.CAVEATS, "children"),
        Output(Id.SHAPES, "data"),
        Output(Id.DEFAULTS, "data"),
        Output(Id.SECONDARY_VERSION, "data"),
        Output(Kind.SETTING.build_id(ALL), "placeholder"),
        Input(Id.FIT_REQUEST, "data"),
        State(Id.VIEW_STATE, "data"),
        State(Id.QUERY, "data"),
        prevent_initial_call=True,
    )(render_fit_layout)


@allow_role(Role.VIEWER)
def request_fit(
    _settings: object,
    _switches: object,
    _retry_clicks: object,
    page_names: JsonObject,
    outcome: OutcomeData | None,
    job: JobData | None,
    rendered_defaults: JsonObject | None,
    previous_view: JsonObject | None,
    query: JsonObject | None,
) -> Any:
    """Return the request that the setting fields describe once its result is in the cache, and until then run its job.

    `page_names` has the analysis and dataset. `job` and `outcome` are the stores of the status card. The shared view
    has no slider for a locked threshold, so it keeps that of `previous_view`, or on a new page that of `query`.
    """
    try:
        request = _parse_setting_fields(page_names, previous_view or query or {})
        job_outcome = ensure_job_started("", request, job, outcome)
    except InputError as error:
        _show_refusal(error, str(page_names["dataset"]))
        return no_update
    _show_outcome(job_outcome)
    if job_outcome.status is not JobStatus.DONE:
        return no_update
    values = {**page_names, **request.to_json()}
    has_abandoned_job_ended = ctx.triggered_id == Id.OUTCOME_RELAY and not is_job_for_request(job, request)
    is_rendered = rendered_defaults is not None and rendered_defaults["request"] == values
    return no_update if has_abandoned_job_ended and is_rendered else values


@allow_role(Role.VIEWER)
def render_fit_layout(request: JsonObject, previous_view: JsonObject | None, query: JsonObject) -> tuple[Any, ...]:
    """Return the controls, caveats and shapes for the result of `request`.

    The live controls start from those of `previous_view` that the page preserves, or on a new page from `query`.
    """
    try:
        if previous_view:
            view_model = load_callback_view_model(merge_preserved_controls(request, previous_view), BaseViewModel)
            layout = get_page(view_model.state).build_fit_layout(view_model)
        else:
            view_model, layout = _build_initial_layout(request, query)
    except InputError as error:
        _show_refusal(error, str(request["dataset"]))
        raise PreventUpdate from None
    defaults = {
        "request": request,
        "values": layout.defaults,
        "url": get_relative_path(PAYLOAD_PATH),
        "is_analyst": is_analyst(),
    }
    placeholders = [str(layout.resolved_settings.get(field["id"]["name"], "")) for field in ctx.outputs_list[-1]]
    return (
        layout.controls,
        layout.time_controls,
        [html.P(caveat) for caveat in layout.caveats],
        layout.shapes.to_json(),
        defaults,
        compute_secondary_version(view_model),
        placeholders,
    )


def _parse_setting_fields(page_names: JsonObject, previous_values: JsonObject) -> FitRequest:
    fields = [*ctx.inputs_list[0], *ctx.inputs_list[1]]
    values = {field["id"]["name"]: field["value"] for field in fields if field.get("value")} | dict(page_names)
    request = FitRequest.from_view(values)
    if authorize_request(request).is_shared:
        field_names = {field["id"]["name"] for field in fields}
        locked_values = {name: previous_values.get(name) for name in request.spec.locked_thresholds}
        request = FitRequest.from_view(omit_keys(locked_values, field_names) | values)
    return authorize_request(request)


def _build_initial_layout(request: JsonObject, query: JsonObject) -> tuple[ViewModel, FitLayout]:
    """Return the first layout of a page, with the parameters of `query` that it can use. Report the others."""
    view_model, layout = _build_linked_layout(request, query)
    analysis = view_model.request.analysis
    unused_names = find_unused_parameters(query, analysis, view_model.dataset, layout)
    if unused_names:
        view_model, layout = _build_linked_layout(request, omit_keys(query, unused_names))
        ignored_parameters = quote_ignored_parameters(analysis, view_model.request.dataset, query, unused_names)
        set_props(Id.IGNORED_QUERY, {"data": ignored_parameters})
    if "selected" in unused_names:
        set_props(Id.SELECTION, {"data": None})
    return view_model, replace(layout, shapes=replace(layout.shapes, initial_bounds=view_model.state.extent))


def _build_linked_layout(request: JsonObject, query: JsonObject) -> tuple[ViewModel, FitLayout]:
    spec = FitRequest.from_view(request).spec
    fixed_names = {*spec.load_module().Settings.model_fields, "shared", "selected"} - set(spec.live_settings)
    view_model = load_callback_view_model(merge_into_request(request, omit_keys(query, fixed_names)), BaseViewModel)
    view_model = replace(view_model, state=replace(view_model.state, is_initial=True))
    return view_model, get_page(view_model.state).build_fit_layout(view_model)


def _show_refusal(error: InputError, dataset_name: str) -> None:
    _show_outcome(JobOutcome(JobStatus.REFUSED, redact_error_message(error, dataset_name, get_current_user())))


def _show_outcome(outcome: JobOutcome) -> None:
    set_props(Id.STATUS, {"className": format_status_class(outcome.status)})
    set_props(Id.MAIN, {"data-fit": outcome.status})
    set_props(Id.MESSAGE, {"children": outcome.message})
