"""The published view that a viewer's link opens, and the notices about it."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from dash import html
from dash.development.base_component import Component

from epicarta.components.formatting import format_date
from epicarta.components.shell import build_page_url
from epicarta.components.status import build_parameter_notice
from epicarta.data.errors import InputError
from epicarta.models.registry import get_analysis
from epicarta.pages.common.definition import AnalysisPage, Query
from epicarta.pages.common.query import PUBLISHED_KEY, omit_keys, quote_parameters
from epicarta.server.fit_request import SHARED_KEY, FitRequest
from epicarta.server.publishing import policy
from epicarta.server.publishing.playlist import PlaylistEntry

ANY_ENTRY_ID = "true"  # the links of release 0.2.0 are complete, but name no entry
FOCUS_KEYS = frozenset({"area", "selected", "extent"})
UNPUBLISHED_MESSAGE = "This link has settings that are not published, so the published view is shown instead:"
LOOK_BACK_MESSAGE = "This is a look back at an earlier date."


class ResolvedLink(NamedTuple):
    """The `entry` that a link opens, the complete `query` of the page, and the link's `unpublished` parameters."""

    entry: PlaylistEntry
    query: Query
    unpublished: list[str]


def resolve_link(page: AnalysisPage[Any], dataset_name: str, link: Query) -> ResolvedLink:
    """Return what a viewer gets from the query `link` of `page` on `dataset_name`.

    The parameters of `link` are applied over the entry that agrees with most of its options, or else the first. A
    link that has `PUBLISHED_KEY` is complete, and takes no value from its entry. If the result is not published, or
    its entry was removed, the entry's own options are used.
    """
    spec = get_analysis(page.analysis)
    option_names = spec.option_fields.keys() - {SHARED_KEY}
    options = {name: value for name, value in link.items() if name in option_names}
    entry_id = link.get(PUBLISHED_KEY)

    def build_query(entry: PlaylistEntry) -> Query:
        return link if entry_id else merge_entry_query(entry, link)

    def is_published(entry: PlaylistEntry) -> bool:
        with suppress(InputError):
            values = {**build_query(entry), "analysis": page.analysis, "dataset": dataset_name}
            spec.load_module().Thresholds.parse(values)  # raises if the link's thresholds conflict with the entry's
            request = FitRequest.from_view(values)
            policy.check_published(request)
            return entry_id in (None, ANY_ENTRY_ID, entry.id) and policy.matches_entry(request, entry)
        return False

    def rank_entry(entry: PlaylistEntry) -> tuple[bool, int]:
        return is_published(entry), len(options.items() & entry.query.items())

    entry = max(_list_candidate_entries(page, dataset_name, options, entry_id), key=rank_entry)
    if is_published(entry):
        return ResolvedLink(entry, {**build_query(entry), PUBLISHED_KEY: entry.id}, [])
    unpublished_names = [name for name, value in options.items() if entry.query.get(name) != value]
    query = merge_entry_query(entry, omit_keys(link, options))
    return ResolvedLink(entry, query, quote_parameters(link, unpublished_names))


def merge_entry_query(entry: PlaylistEntry, link: Query) -> dict[str, str]:
    """Return the complete query of `entry` with the parameters of `link`, whose selection or extent replaces both."""
    replaced_names = FOCUS_KEYS if FOCUS_KEYS & link.keys() else ()
    return {**omit_keys(entry.query, replaced_names), **link, PUBLISHED_KEY: entry.id}


def build_entry_url(entry: PlaylistEntry, dataset_name: str) -> str:
    """Return the URL that opens `entry` of the playlist of `dataset_name`."""
    return build_page_url(entry.path, dataset_name, **merge_entry_query(entry, {}))


def build_link_banners(resolved: ResolvedLink, dataset_name: str) -> list[Component]:
    """Return the unpublished parameters of `resolved` and, for a look back, a link to the latest of `dataset_name`."""
    banners: list[Component] = []
    if resolved.unpublished:
        banners.append(build_parameter_notice(UNPUBLISHED_MESSAGE, resolved.unpublished, "unpublished"))
    if policy.is_look_back(resolved.entry.query, dataset_name):
        latest_entry = policy.list_current_entries(resolved.entry.analysis, dataset_name)[0]
        latest_link = html.A("Show the latest data", href=build_entry_url(latest_entry, dataset_name))
        banners.append(html.P([LOOK_BACK_MESSAGE, " ", latest_link], className="banner look-back"))
    return banners


def build_entry_note(entry: PlaylistEntry) -> html.P:
    """Return the analyst's note of `entry`, with its author and date."""
    byline = html.Span(f"Analyst’s note · {format_byline(entry)}", className="help")
    return html.P([entry.note, " ", byline], className="published-note")


def format_byline(entry: PlaylistEntry) -> str:
    """Return the author of `entry`, if it has one, and the date of its publication."""
    return ", ".join(filter(None, [entry.by, format_date(datetime.fromisoformat(entry.saved))]))


def _list_candidate_entries(
    page: AnalysisPage[Any], dataset_name: str, options: Query, entry_id: str | None
) -> list[PlaylistEntry]:
    """Return the entry `entry_id`, or else those that a link with `options` can open.

    On the home page, and for a link that has options, a look back is a candidate only if the link names its date.
    """
    entries = policy.list_viewer_entries(page.analysis, dataset_name)
    if named_entries := [entry for entry in entries if entry.id == entry_id]:
        return named_entries
    if not (page.home or options):
        return entries
    dated_entries = [entry for entry in entries if "as_of" in options and entry.query.get("as_of") == options["as_of"]]
    return dated_entries or policy.list_current_entries(page.analysis, dataset_name)
