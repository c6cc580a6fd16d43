"""The priority list and the headlines of the other analyses, which are rendered as their prefetched fits finish."""

from enum import StrEnum

import dash
from dash import Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.ids import Id
from epicarta.components.shell import RankingText
from epicarta.data.errors import InputError
from epicarta.pages.common.priorities import build_priority_list
from epicarta.pages.common.secondary_fits import compute_secondary_version
from epicarta.pages.common.summaries import (
    PENDING_MESSAGE,
    RelatedView,
    build_summary,
    build_summary_link,
    build_summary_url,
    find_priority_view_model,
    format_priority_unit,
    list_priorities,
    omit_remedy,
    prefetch_related_views,
)
from epicarta.pages.common.views import ViewModel, build_carried_query, get_page, load_callback_view_model
from epicarta.pages.overview.view_model import OverviewViewModel
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import JsonObject
from epicarta.server.jobs.status import JobStatus

POLL_INTERVAL_MS = 1000
PRIORITY_COUNT = 10
RANKING_TEXT = RankingText("Where to act", "The priority list of the hot spots.", "No place is listed for this date.")


class DigestId(StrEnum):
    """The ids of the digest's components."""

    HEADLINES = "overview-sentences"
    PRIORITIES = "overview-priorities"
    POLL = "overview-poll"
    VERSION = "overview-digest-version"  # identifies the rendered digest, so that it is not rendered twice


def build_sidebar(ranking: Component) -> list[Component]:
    """Return the pending priority list and its polling timer. `ranking` repeats its first rows, and so is hidden."""
    return [
        html.H2(RANKING_TEXT.title),
        html.Div(_build_message(PENDING_MESSAGE), id=DigestId.PRIORITIES, className="priorities"),
        dcc.Interval(id=DigestId.POLL, interval=POLL_INTERVAL_MS, disabled=True),
        dcc.Store(id=DigestId.VERSION),
        html.Div(ranking, hidden=True),
    ]


def build_headline_container() -> html.Div:
    """Return the empty container of the other analyses' headlines."""
    return html.Div(id=DigestId.HEADLINES, className="sentences")


def register_digest_callback(app: dash.Dash) -> None:
    """Add `render_digest` to `app`."""
    app.callback(
        Output(DigestId.PRIORITIES, "children"),
        Output(DigestId.POLL, "disabled"),
        Output(DigestId.VERSION, "data"),
        Input(Id.VIEW_STATE, "data"),
        Input(DigestId.POLL, "n_intervals"),
        State(DigestId.VERSION, "data"),
        State(DigestId.HEADLINES, "children", allow_optional=True),  # each new fit recreates it, empty
        prevent_initial_call=True,
    )(render_digest)


@allow_role(Role.VIEWER)
def render_digest(
    values: JsonObject | None, _poll_count: object, rendered_version: object, rendered_headlines: object
) -> tuple[list[Component], bool, object]:
    """Enqueue the fits related to the view in `values`, and set the headlines and the prefetch statuses.

    Return the priority list, whether polling can stop, and the digest's version. The update is prevented if the version
    equals `rendered_version` and there are `rendered_headlines`.
    """
    if values and values.get("is_dragging"):
        raise PreventUpdate
    view_model = load_callback_view_model(values, OverviewViewModel)
    related_views = prefetch_related_views(view_model.state)
    priority_view_model = find_priority_view_model(view_model.state)
    outcomes = [related.outcome for related in related_views]
    version = [
        [[outcome.status, outcome.message] for outcome in outcomes],
        build_carried_query(view_model),
        priority_view_model and compute_secondary_version(priority_view_model),
    ]
    if version == rendered_version and rendered_headlines:
        raise PreventUpdate
    links = [_build_headline_link(related, view_model) for related in related_views if not related.page.priorities]
    statuses = {related.page.analysis: related.outcome.status for related in related_views}
    set_props(DigestId.HEADLINES, {"children": links})
    set_props(Id.PREFETCH_STATUSES, {"data": statuses})
    is_finished = all(outcome.status is not JobStatus.RUNNING for outcome in outcomes)
    if priority_view_model:
        return _build_priority_section(view_model, priority_view_model), is_finished, version
    priority_outcome = next(related.outcome for related in related_views if related.page.priorities)
    return [_build_message(omit_remedy(priority_outcome.message) or PENDING_MESSAGE)], is_finished, version


def _build_headline_link(related: RelatedView, view_model: OverviewViewModel) -> dcc.Link:
    """Return the headline of `related`, or the first sentence of its error. The linked page also shows the remedy."""
    page, view, outcome = related
    url = build_summary_url(view_model, page)
    if outcome.status is JobStatus.RUNNING:
        return build_summary_link(page, PENDING_MESSAGE, url, "pending")
    if view is None or outcome.status is not JobStatus.DONE:
        return build_summary_link(page, omit_remedy(outcome.message), url, "absent")
    try:
        return build_summary_link(page, build_summary(view), url, "ready")
    except InputError as error:
        return build_summary_link(page, str(error), url, "absent")


def _build_priority_section(view_model: OverviewViewModel, priority_view_model: ViewModel) -> list[Component]:
    """Return the verdict of `priority_view_model` as a link from `view_model`, followed by its priorities."""
    page = get_page(priority_view_model.state)
    verdict = page.build_payload(priority_view_model).headline
    children: list[Component] = [dcc.Link(verdict, href=build_summary_url(view_model, page), className="verdict")]
    if priorities := list_priorities(priority_view_model, PRIORITY_COUNT):
        children.append(_build_message(format_priority_unit(priority_view_model)))
        children.append(build_priority_list(priorities))
    return children


def _build_message(text: str) -> html.P:
    return html.P(text, className="help")
