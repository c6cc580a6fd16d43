"""From a browser's values to a `ViewState`, and from that to a view model. Untyped values go no further than this."""

from dataclasses import replace
from typing import Any
from uuid import uuid4

from dash import set_props
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id
from epicarta.components.shell import build_page_url
from epicarta.data.errors import InputError
from epicarta.models.registry import get_analysis
from epicarta.pages.common.definition import AnalysisPage, ViewModelT
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.published_views import merge_entry_query
from epicarta.pages.common.query import omit_keys, parse_iso_date, select_home_settings
from epicarta.pages.common.view_model import BaseViewModel, StaleResultError
from epicarta.pages.common.view_state import ViewState
from epicarta.server.auth.access import get_current_user, is_analyst
from epicarta.server.datasets import get_dataset_metadata, is_private_dataset
from epicarta.server.fit_request import SHARED_KEY, FitRequest, JsonObject
from epicarta.server.publishing import policy
from epicarta.server.publishing.playlist import PlaylistEntry
from epicarta.server.results import get_result

ViewModel = BaseViewModel[Any, Any, Any]


def get_page(view: ViewState) -> AnalysisPage[Any]:
    """Return the page that shows `view`."""
    return get_page_registry().get_analysis_page(view.request.analysis)


def parse_view(values: JsonObject) -> ViewState:
    """Parse the `values` of an open page. Raise `InputError` if they name no page, or have invalid settings.

    A viewer's settings are kept even if they are not published: `get_result` then refuses them, and the page reloads
    its result.
    """
    page = get_page_registry().get_analysis_page(values.get("analysis"))
    request = FitRequest.from_view(values)
    allowed_request = authorize_request(request)
    if allowed_request.settings != request.settings:
        allowed_request = replace(request, is_shared=allowed_request.is_shared)
    view = ViewState.from_json(values, allowed_request, page.controls_type)
    return replace(view, home_settings=tuple(select_home_settings(values).items()))


def parse_link(analysis: str, dataset_name: str, query: JsonObject) -> ViewState:
    """Return the view of `analysis` on `dataset_name` that `query` describes, restricted to what the user may see."""
    page = get_page_registry().get_analysis_page(analysis)
    request = FitRequest.from_view({**query, "analysis": analysis, "dataset": dataset_name})
    return replace(ViewState.from_json(query, authorize_request(request), page.controls_type), is_initial=True)


def authorize_request(request: FitRequest) -> FitRequest:
    """Return `request` for an analyst, and the closest published request for any other user."""
    if is_analyst():
        return replace(request, is_shared=request.is_shared and is_private_dataset(request.dataset))
    return policy.restrict_request(request)


def build_related_view(view: ViewState, page: AnalysisPage[Any]) -> ViewState | None:
    """Return `page` for the dataset and date of `view`. A viewer gets its first published view of that date, if any."""
    request = view.request
    if is_analyst():
        query = {**dict(view.home_settings), "as_of": request.settings.as_of, SHARED_KEY: request.is_shared}
        return parse_link(page.analysis, request.dataset, query)
    entry = _find_related_entry(request, page)
    return parse_link(page.analysis, request.dataset, omit_keys(entry.query, ["selected"])) if entry else None


def build_related_url(view_model: ViewModel, page: AnalysisPage[Any], **parameters: str) -> str:
    """Return the URL of `build_related_view` from `view_model` to `page`, with the other query `parameters`."""
    request = view_model.request
    query = build_carried_query(view_model) | parameters
    entry = None if is_analyst() else _find_related_entry(request, page)
    if entry:
        query = merge_entry_query(entry, query)
    return build_page_url(page.path, request.dataset, **query)


def merge_preserved_controls(request: JsonObject, previous_view: JsonObject) -> JsonObject:
    """Return the values of a new `request`, with the live controls of `previous_view` that its page preserves.

    A threshold that is offered as a setting field is a preset: changing it resets the other thresholds.
    """
    page = get_page_registry().get_analysis_page(request.get("analysis"))
    threshold_names = get_analysis(page.analysis).load_module().Thresholds.model_fields.keys()
    setting_names = page.get_setting_fields(get_dataset_metadata(str(request.get("dataset"))))
    preset_names = threshold_names & {*setting_names.visible, *setting_names.advanced}
    preserved = {name: previous_view[name] for name in page.preserved_controls if name in previous_view}
    if any(previous_view.get(name) != request.get(name) for name in preset_names):
        preserved = omit_keys(preserved, threshold_names)
    return merge_into_request(request, preserved)


def merge_into_request(request: JsonObject, values: JsonObject) -> JsonObject:
    """Return `request` with the other `values`, without their thresholds if those would imply different settings."""
    fit_request = FitRequest.from_view(request)
    if FitRequest.from_view({**values, **request}).settings != fit_request.settings:
        values = omit_keys(values, type(fit_request.thresholds).model_fields)
    return {**values, **request}


def find_view_model(view: ViewState) -> ViewModel | None:
    """Return the view model of `view`, or None if its fit is not in the cache. Raise `InputError` if it is refused."""
    result = get_result(view.request, get_current_user())
    if result is None:
        return None
    view_model: ViewModel = get_page(view).view_model(view, get_dataset_metadata(view.request.dataset), result)
    return view_model


def load_view_model(view: ViewState) -> ViewModel:
    """Return the view model of `view`, whose fit was done. Raise `StaleResultError` if that no longer holds."""
    try:
        view_model = find_view_model(view)
    except InputError:
        view_model = None
    if view_model is None:
        raise StaleResultError
    return view_model


def load_callback_view_model(values: JsonObject | None, view_model_type: type[ViewModelT]) -> ViewModelT:
    """Return the view model for the `values` that a callback received, or else raise `PreventUpdate`.

    The update is prevented if there are no `values`, if they are for another `view_model_type`, or if the result is
    stale. In the last case the page requests its fit again.
    """
    if not values:
        raise PreventUpdate
    try:
        view_model = load_view_model(parse_view(values))
    except InputError:
        set_props(Id.RETRY, {"n_clicks": uuid4().int % 10**9})
        raise PreventUpdate from None
    if not isinstance(view_model, view_model_type):
        raise PreventUpdate
    return view_model


def build_carried_query(view_model: ViewModel) -> dict[str, str]:
    """Return the query parameters that links to other pages carry over from `view_model`.

    A viewer's links carry no published date, so a look back does not spread to other pages.
    """
    view = view_model.state
    request = view.request
    values = {
        "as_of": request.settings.as_of,
        "week": parse_iso_date(view.week),
        "area": view.selected and view_model.selected_area,
        SHARED_KEY: request.is_shared and "true",
    }
    if not is_analyst():
        entries = policy.list_viewer_entries(request.analysis, request.dataset)
        has_published_week = any(entry.query.get("week") == view.week for entry in entries)
        values = omit_keys(values, policy.DATE_KEYS if request.settings.as_of or has_published_week else [])
    return {name: str(value) for name, value in values.items() if value} | dict(view.home_settings)


def _find_related_entry(request: FitRequest, page: AnalysisPage[Any]) -> PlaylistEntry | None:
    """Return the first view of `page` that a viewer may open for the dataset and as-of date of `request`."""
    as_of = str(request.settings.as_of or "")
    if not (as_of and policy.is_look_back({"as_of": as_of}, request.dataset)):
        return policy.list_current_entries(page.analysis, request.dataset)[0]
    entries = policy.list_viewer_entries(page.analysis, request.dataset)
    return next((entry for entry in entries if entry.query.get("as_of") == as_of), None)
