"""Registers a list of pages, and the callbacks and routes that they have in common, with an app."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import dash
from dash import html

from epicarta.components.shell import build_notice
from epicarta.pages.common import payload_route
from epicarta.pages.common.area_card import register_area_card_callback
from epicarta.pages.common.callbacks import register_clientside_callbacks, register_view_callbacks
from epicarta.pages.common.definition import AnalysisPage, AnalystPage, PageDefinition, Query
from epicarta.pages.common.frame import build_frame, get_page_role
from epicarta.pages.common.layout import build_analysis_layout
from epicarta.pages.common.maps import register_map_handlers
from epicarta.pages.common.page_registry import EXTENSION_KEY, PageRegistry, get_page_registry
from epicarta.pages.common.playlist_menu import register_playlist_callbacks
from epicarta.pages.common.primary_fit import register_primary_fit_callbacks
from epicarta.pages.common.query import parse_query
from epicarta.pages.common.secondary_fits import register_secondary_fit_callbacks
from epicarta.server.auth.access import get_current_user


def register_pages(app: dash.Dash, pages: Iterable[PageDefinition]) -> None:
    """Make `app` serve `pages`."""
    registry = PageRegistry(pages)
    app.server.extensions[EXTENSION_KEY] = registry
    app.server.register_blueprint(payload_route.routes)
    register_map_handlers(app)
    register_primary_fit_callbacks(app)
    register_view_callbacks(app)
    register_clientside_callbacks(app)
    register_area_card_callback(app)
    register_playlist_callbacks(app)
    for page in registry.pages:
        page.register_handlers(app)
        if isinstance(page, AnalysisPage):
            _register_analysis_page(app, page)
        elif isinstance(page, AnalystPage):
            _register_path(page.path, page, partial(_build_analyst_layout, page))
    dash.register_page("not_found_404", title="Epicarta", layout=_build_not_found_layout)


def _register_analysis_page(app: dash.Dash, page: AnalysisPage[Any]) -> None:
    for path in sorted({page.path, f"/{page.analysis}"}):  # a playlist entry links to the second
        _register_path(path, page, partial(build_analysis_layout, page))
    for fit in page.secondary_fits:
        register_secondary_fit_callbacks(app, page, fit)


def _register_path(path: str, page: PageDefinition, build_layout: Callable[[Query], html.Div]) -> None:
    def build_authorized_layout(**parameters: Any) -> html.Div:
        """Check the role here, since Dash opens every page through one callback."""
        query = parse_query(parameters)
        role = get_page_role(page)
        if role <= get_current_user().role:
            return build_layout(query)
        return _build_notice_layout(query, f"This page is for {role.name.lower()}s", "Your account cannot open it.")

    name = path.strip("/") or "home"
    dash.register_page(name, path=path, title=f"{page.title} · Epicarta", layout=build_authorized_layout)


def _build_analyst_layout(page: AnalystPage, query: Query) -> html.Div:
    return build_frame(page, query, lambda dataset_name: page.build_body(dataset_name, query))


def _build_not_found_layout(**parameters: Any) -> html.Div:
    return _build_notice_layout(parse_query(parameters), "There is no such page", "Choose one from the bar above.")


def _build_notice_layout(query: Query, title: str, text: str) -> html.Div:
    return build_frame(get_page_registry().home_page, query, lambda _: [build_notice(title, text)])
