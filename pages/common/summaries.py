"""What the analysis pages contribute to the home page and the area card: headlines and the priority list."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from dash import dcc, html

from epicarta.data.errors import InputError
from epicarta.data.storage.records import RecordError
from epicarta.pages.common.content import Priority
from epicarta.pages.common.definition import AnalysisPage, Query
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.prefetching import PrefetchTarget, prefetch_targets
from epicarta.pages.common.query import omit_keys
from epicarta.pages.common.view_state import ViewState
from epicarta.pages.common.views import (
    ViewModel,
    build_related_url,
    build_related_view,
    find_view_model,
    get_page,
    load_view_model,
    parse_link,
)
from epicarta.server.auth.access import is_analyst
from epicarta.server.fit_request import SHARED_KEY
from epicarta.server.jobs.status import JobOutcome
from epicarta.server.publishing import policy

PENDING_MESSAGE = "Working it out…"


class RelatedView(NamedTuple):
    """Another `page`, its `view` for the same dataset and date, and the `outcome` of its fits so far."""

    page: AnalysisPage[Any]
    view: ViewState | None
    outcome: JobOutcome


def get_priority_page() -> AnalysisPage[Any]:
    """Return the page that declares the priority list."""
    return next(page for page in get_page_registry().analysis_pages.values() if page.priorities)


def prefetch_related_views(view: ViewState) -> list[RelatedView]:
    """Enqueue the fits of the summarised pages for the dataset and date of `view`, and return their states in order."""
    pages = get_page_registry().summarized_pages
    views = [build_summary_view(view, page) for page in pages]
    return list(map(RelatedView, pages, views, prefetch_targets([PrefetchTarget(view) for view in views])))


def build_summary_view(view: ViewState, page: AnalysisPage[Any]) -> ViewState | None:
    """Return the view of `page` that is summarised beside `view`: `view` itself, or else `build_related_view`.

    The priority list has its published settings for an analyst too, so that all pages and reports show the same one.
    """
    if get_page(view) is page:
        return view
    if query := _get_published_priority_query(view, page):
        request = view.request
        values = {**query, "as_of": request.settings.as_of, SHARED_KEY: request.is_shared}
        return parse_link(page.analysis, request.dataset, values)
    return build_related_view(view, page)


def build_summary_url(view_model: ViewModel, page: AnalysisPage[Any]) -> str:
    """Return the URL of `build_summary_view` from `view_model` to `page`."""
    return build_related_url(view_model, page, **_get_published_priority_query(view_model.state, page))


def find_priority_view_model(view: ViewState) -> ViewModel | None:
    """Return the view model of the priority list beside `view`, or None if it is not fitted yet or is refused."""
    with suppress(InputError):
        priority_view = build_summary_view(view, get_priority_page())
        return find_view_model(priority_view) if priority_view else None
    return None


def list_priorities(view_model: ViewModel, max_count: int) -> Sequence[Priority]:
    """Return the first `max_count` priorities of `view_model`, which is from `find_priority_view_model`."""
    source = get_page(view_model.state).priorities
    assert source
    return source.list_priorities(view_model)[:max_count]


def format_priority_unit(view_model: ViewModel) -> str:
    """Return the sentence that explains the figures of `list_priorities` for `view_model`."""
    source = get_page(view_model.state).priorities
    assert source
    return f"By the expected {source.format_unit(view_model)}."


def build_summary(view: ViewState) -> str:
    """Return the headline and detail of `view`, whose fits are done. Raise `InputError` if it cannot be built."""
    payload = get_page(view).build_payload(load_view_model(view))
    return f"{payload.headline} {payload.detail}".strip()


def omit_remedy(message: str) -> str:
    """Return the first sentence of the error `message`. The others tell an analyst what to do."""
    return re.split(r"(?<=\.) ", message)[0]


def build_summary_link(page: AnalysisPage[Any], text: str, url: str, class_name: str) -> dcc.Link:
    """Return `text` under the title of `page`, as a link to `url`. `class_name` is ready, pending or absent."""
    return dcc.Link([html.H3(page.title), html.P(text)], href=url, className=class_name)


def _get_published_priority_query(view: ViewState, page: AnalysisPage[Any]) -> Query:
    """Return the published query of `page` without its dates and selection, if an analyst's `view` needs it."""
    if not (page.priorities and is_analyst()):
        return {}
    request = view.request
    try:
        entries = policy.list_viewer_entries(page.analysis, request.dataset)
    except RecordError:  # the page's banner names the damaged playlist
        return {}
    queries = (entry.query for entry in entries)
    query = next(query for query in queries if not policy.is_look_back(query, request.dataset, request.settings.as_of))
    return omit_keys(query, [*policy.DATE_KEYS, "dataset", "selected", "area", SHARED_KEY])
