"""The route of the files that a page offers. Each is built from the shared view of the page's URL."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

import flask

from epicarta.components.charts.exports import build_chart_slide, build_chart_table
from epicarta.components.charts.frame import Chart
from epicarta.components.ids import Id
from epicarta.data.errors import InputError, ShareableError
from epicarta.models.common.outputs import format_excel_csv
from epicarta.models.disclosure.files import annotate_table
from epicarta.pages.common.area_card import build_area_card
from epicarta.pages.common.definition import Query
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.prefetching import PrefetchTarget, prefetch_targets
from epicarta.pages.common.published_views import resolve_link
from epicarta.pages.common.query import parse_query
from epicarta.pages.reports.briefing import render_briefing
from epicarta.pages.reports.map_exports import build_map_geojson, build_map_image, build_map_table
from epicarta.pages.reports.slides import Slide, format_credit
from epicarta.server.auth.access import allow_role, get_current_user, is_analyst
from epicarta.server.auth.accounts import Role
from epicarta.server.datasets import get_dataset_metadata
from epicarta.server.jobs.status import JobStatus
from epicarta.server.results import redact_error_message

BRIEFING_FILE = "briefing.html"

routes = flask.Blueprint("exports", __name__)


class FitPendingError(Exception):
    """A fit that the export needs is still running."""


@routes.post("/export/<analysis>/<file>")
@allow_role(Role.VIEWER)
def serve_export(analysis: str, file: str) -> flask.Response:
    """Return `file` for the view of `analysis` in the query, or status 202 while its fits are running."""
    page = get_page_registry().analysis_pages.get(analysis)
    if page is None or file not in {*FILE_BUILDERS, *page.export_files}:
        flask.abort(404)
    dataset_name = flask.request.args.get("dataset", "")
    try:
        query: Query = parse_query(flask.request.args.to_dict())
        if not is_analyst():
            query = resolve_link(page, dataset_name, query).query
        slide = Slide.from_query(analysis, dataset_name, query)
        if file != BRIEFING_FILE:
            _require_fits(PrefetchTarget(slide.view))
        content = (
            FILE_BUILDERS[file](slide)
            if file in FILE_BUILDERS
            else page.export_files[file].build_text(slide.view_model)
        )
    except FitPendingError:
        return flask.Response("Working out what the export needs…", 202, mimetype="text/plain")
    except InputError as error:
        return flask.Response(redact_error_message(error, dataset_name, get_current_user()), 422, mimetype="text/plain")
    headers = {"X-File-Name": quote(_format_download_name(slide, file)), "Cache-Control": "no-store"}
    return flask.Response(content, mimetype="application/octet-stream", headers=headers)


def _require_fits(target: PrefetchTarget) -> None:
    [outcome] = prefetch_targets([target])
    if outcome.status is JobStatus.RUNNING:
        raise FitPendingError
    if outcome.status is not JobStatus.DONE:
        raise ShareableError(outcome.message)  # the outcome of a shared view is already redacted


def _format_download_name(slide: Slide, file: str) -> str:
    request = slide.view.request
    as_of = request.settings.as_of or get_dataset_metadata(request.dataset).last_date
    is_self_describing = file == BRIEFING_FILE or file.startswith(request.analysis)
    prefix = request.dataset if is_self_describing else f"{request.dataset}-{request.analysis}"
    return f"{prefix}-{as_of}-{file}"


def _list_charts(slide: Slide, container_id: str | None) -> Sequence[Chart]:
    """Return the charts of the shared view in the tab, the panel or the card `container_id`, or else in the sidebar."""
    page = slide.page
    if container_id == Id.TAB:
        tab = page.tabs[slide.view.tab or next(iter(page.tabs))]
        _require_fits(PrefetchTarget(slide.view, tab.build_request))
        return tab.build_content(slide.view_model).charts
    if container_id in (Id.PANEL, Id.CARD) and slide.view.selected:
        build_content = page.build_panel if container_id == Id.PANEL else build_area_card
        content = build_content(slide.view_model)
        return content.charts if content else []
    chart = page.build_sidebar_chart(slide.view_model)
    return [chart] if chart else []


def _find_requested_chart(slide: Slide) -> Chart:
    form = flask.request.form
    for chart in _list_charts(slide, form.get("part")):
        if chart.key == form.get("chart") and chart.figure and chart.figure["data"]:
            return chart
    raise ShareableError("This chart cannot be exported, since it is no part of the shared view.")


def _build_chart_figure(slide: Slide) -> str:
    """Return the requested chart as a Plotly figure, which the browser converts to an image."""
    dataset = slide.view_model.dataset
    subtitle = f"{dataset.name} · {slide.payload.date_label}"
    return str(
        build_chart_slide(_find_requested_chart(slide), subtitle, format_credit(dataset, has_map=False)).to_json()
    )


def _build_chart_csv(slide: Slide) -> str:
    table = build_chart_table(_find_requested_chart(slide))
    view_model = slide.view_model
    return format_excel_csv(annotate_table(table, view_model.dataset.disclosure) if view_model.is_shared else table)


def _build_briefing(slide: Slide) -> str:
    request = slide.view.request
    document = render_briefing(request.dataset, request.settings.as_of if is_analyst() else None, prefetch_targets)
    if document is None:
        raise FitPendingError
    return document


FILE_BUILDERS: dict[str, Callable[[Slide], str | bytes]] = {
    "map.png": build_map_image,
    "map.csv": lambda slide: format_excel_csv(build_map_table(slide)),
    "map.geojson": build_map_geojson,
    "chart.png": _build_chart_figure,
    "chart.csv": _build_chart_csv,
    BRIEFING_FILE: _build_briefing,
}
