"""The card of the selected area, on every analysis page: its curve and rate, and a sentence from each analysis."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dash
from dash import Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id
from epicarta.data.errors import InputError
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import AnalysisPage
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.secondary_fits import compute_secondary_version
from epicarta.pages.common.summaries import PENDING_MESSAGE, build_summary_link, build_summary_url, build_summary_view
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.views import (
    ViewModel,
    build_carried_query,
    find_view_model,
    get_page,
    load_callback_view_model,
)
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject
from epicarta.server.jobs.status import JobStatus


def register_area_card_callback(app: dash.Dash) -> None:
    """Add `render_area_card` to `app`."""
    app.callback(
        Output(Id.CARD, "children"),
        Output(Id.CARD_VERSION, "data"),
        Input(Id.VIEW_STATE, "data"),
        Input(Id.PREFETCH_STATUSES, "data"),
        State(Id.CARD_VERSION, "data"),
        prevent_initial_call=True,
    )(render_area_card)


@allow_role(Role.VIEWER)
def render_area_card(
    values: JsonObject | None, statuses: Mapping[str, str] | None, rendered_version: object
) -> tuple[object, object]:
    """Return the card for the view in `values` and its version, unless that equals `rendered_version`.

    `statuses` has the `JobStatus` of each analysis that the page prefetches.
    """
    if values and values.get("is_dragging"):
        raise PreventUpdate
    view_model = load_callback_view_model(values, BaseViewModel)
    version: list[object] = [build_carried_query(view_model), statuses]
    if get_page(view_model.state).priorities and view_model.state.selected:  # its sentence follows the live view
        version += [view_model.request.to_json(), compute_secondary_version(view_model)]
    if version == rendered_version:
        raise PreventUpdate
    running_analyses = [analysis for analysis, status in (statuses or {}).items() if status == JobStatus.RUNNING]
    card = build_area_card(view_model, running_analyses)
    return card and card.children, version


def build_area_card(view_model: ViewModel, running_analyses: Collection[str] = ()) -> Content | None:
    """Return the card of the area that `view_model` selects, or None. The fits of `running_analyses` are under way."""
    area = view_model.selected_area if view_model.state.selected else None
    header = _build_header(view_model, area) if area else None
    if area is None or header is None:
        return None
    pages = _list_summarizing_pages(view_model) if area in view_model.dataset.areas.index else []
    links = [
        _build_area_summary(view_model, page, area, is_running=page.analysis in running_analyses) for page in pages
    ]
    header_children = [header.children] if isinstance(header.children, Component) else header.children
    return Content([*header_children, html.Div(links, className="sentences")], header.charts)


def _build_header(view_model: ViewModel, area: str) -> Content | None:
    home_page = get_page_registry().home_page
    view = view_model.state
    with suppress(InputError):
        home_view = build_summary_view(view, home_page)
        home_view_model = home_view and find_view_model(replace(home_view, week=view.week))
        if home_page.home and home_view_model:
            return home_page.home.build_area_header(home_view_model, area)
    return None


def _list_summarizing_pages(view_model: ViewModel) -> list[AnalysisPage[Any]]:
    current_page = get_page(view_model.state)
    return [
        page
        for page in get_page_registry().analysis_pages.values()
        if page.summarize_area
        and not view_model.dataset.missing_inputs.get(page.analysis)
        and not (page is current_page and page.has_area_panel)
    ]


def _build_area_summary(view_model: ViewModel, page: AnalysisPage[Any], area: str, *, is_running: bool) -> dcc.Link:
    """Return the sentence of `page` about `area`. Without a result it is only a link: the card starts no fit."""
    url = build_summary_url(view_model, page)
    with suppress(InputError):
        view = build_summary_view(view_model.state, page)
        selected = page.get_feature_key(view_model.dataset, area)
        page_view_model = view and find_view_model(replace(view, selected=selected))
        if page.summarize_area and page_view_model:
            return build_summary_link(page, page.summarize_area(page_view_model, area), url, "ready")
    if is_running:
        return build_summary_link(page, PENDING_MESSAGE, url, "pending")
    return build_summary_link(page, "Open the page to work it out.", url, "absent")
