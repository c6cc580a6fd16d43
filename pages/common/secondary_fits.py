"""Fits that start after the map is painted, and make the browser repaint it when they are done."""

from typing import Any
from uuid import uuid4

import dash
from dash import Input, State, ctx, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id
from epicarta.components.status import build_status_card
from epicarta.data.errors import InputError
from epicarta.pages.common.definition import AnalysisPage, SecondaryFit
from epicarta.pages.common.fit_jobs import (
    build_status_outputs,
    ensure_job_started,
    format_status_outputs,
    is_job_for_request,
    register_job_callbacks,
)
from epicarta.pages.common.views import ViewModel, get_page, load_callback_view_model, merge_preserved_controls
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject
from epicarta.server.jobs.dash_manager import JobData, OutcomeData
from epicarta.server.jobs.status import DONE, JobOutcome, JobStatus
from epicarta.server.results import create_task


def build_secondary_status_cards(page: AnalysisPage[Any]) -> list[Component]:
    """Return the container of the status cards of the secondary fits of `page`, or nothing if it has none."""
    cards = [
        html.Div([html.P(fit.title, className="help"), build_status_card(_get_id_prefix(page, fit))])
        for fit in page.secondary_fits
    ]
    return [html.Div(cards, className="secondary-fits")] if cards else []


def compute_secondary_version(view_model: ViewModel) -> list[str | None]:
    """Return the result key of each secondary fit of `view_model`, or None for one that is not available."""
    return [_find_result_key(view_model, fit) for fit in get_page(view_model.state).secondary_fits]


def register_secondary_fit_callbacks(app: dash.Dash, page: AnalysisPage[Any], fit: SecondaryFit[Any]) -> None:
    """Make `app` start `fit` when `page` needs it, and repaint the map with its result."""
    prefix = _get_id_prefix(page, fit)
    register_job_callbacks(app, prefix)

    @allow_role(Role.VIEWER)
    def update_secondary_fit(
        view: JsonObject | None,
        tab_key: str,
        outcome: OutcomeData | None,
        _retry_clicks: object,
        job: JobData | None,
        primary_request: JsonObject,
        painted_version: list[str | None] | None,
    ) -> tuple[str, str]:
        has_job_ended = prefix + Id.OUTCOME_RELAY in ctx.triggered_prop_ids.values()
        if not view or (view.get("is_dragging") and not has_job_ended):
            raise PreventUpdate
        # The view can still be that of the previous result.
        values = {**merge_preserved_controls(primary_request, view), "selected": view.get("selected")}
        view_model = load_callback_view_model(values, page.view_model)
        job_outcome = DONE
        try:
            request = fit.build_request(view_model)
            if fit.is_needed(view_model, tab_key) or is_job_for_request(job, request):
                job_outcome = ensure_job_started(prefix, request, job, outcome)
        except InputError as error:
            job_outcome = JobOutcome.from_error(error)
        if job_outcome.status is JobStatus.DONE:
            _repaint_if_changed(view_model, primary_request, painted_version)
        return format_status_outputs(job_outcome)

    app.callback(
        *build_status_outputs(prefix),
        Input(Id.VIEW_STATE, "data"),
        Input(Id.TABS, "value"),
        Input(prefix + Id.OUTCOME_RELAY, "data"),
        Input(prefix + Id.RETRY, "n_clicks"),
        State(prefix + Id.JOB, "data"),
        State(Id.FIT_REQUEST, "data"),
        State(Id.SECONDARY_VERSION, "data"),
        prevent_initial_call=True,
    )(update_secondary_fit)


def _get_id_prefix(page: AnalysisPage[Any], fit: SecondaryFit[Any]) -> str:
    return f"{page.analysis}-{fit.key}-"


def _find_result_key(view_model: ViewModel, fit: SecondaryFit[Any]) -> str | None:
    try:
        request = fit.build_request(view_model)
        return None if view_model.get_secondary_result(request) is None else create_task(request).key
    except InputError:
        return None


def _repaint_if_changed(view_model: ViewModel, request: JsonObject, painted_version: list[str | None] | None) -> None:
    version = compute_secondary_version(view_model)
    if version == painted_version:
        return
    shapes = get_page(view_model.state).rebuild_shapes(view_model)
    set_props(Id.SECONDARY_VERSION, {"data": version})
    set_props(Id.REPAINT, {"data": {"request": request, "shapes": shapes and shapes.to_json(), "stamp": uuid4().hex}})
