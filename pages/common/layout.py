"""The layout of an analysis page before it has a result. The callbacks fill it."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, get_relative_path, html
from dash.development.base_component import Component

from epicarta.components.controls import build_aria_attributes, build_setting_field
from epicarta.components.header import build_export_menu
from epicarta.components.ids import Id, Kind
from epicarta.components.maps.canvas import build_map_canvas
from epicarta.components.shell import NavigationLink, build_collapsible, build_links, build_ranking, build_summary_band
from epicarta.components.status import build_status_card, build_warning_banner
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.registry import get_analysis
from epicarta.pages.common.definition import AnalysisPage, Query
from epicarta.pages.common.fit_jobs import TAB_JOB_PREFIX
from epicarta.pages.common.frame import build_frame, list_section_pages
from epicarta.pages.common.maps import list_searchable_areas
from epicarta.pages.common.playlist_menu import build_playlist_menu
from epicarta.pages.common.published_views import build_entry_note, build_link_banners, resolve_link
from epicarta.pages.common.query import (
    PUBLISHED_KEY,
    find_invalid_parameters,
    find_published_entries,
    omit_keys,
    quote_ignored_parameters,
    select_carried_parameters,
    select_home_settings,
)
from epicarta.pages.common.secondary_fits import build_secondary_status_cards
from epicarta.server.auth.access import is_analyst
from epicarta.server.datasets import get_dataset_metadata
from epicarta.server.fit_request import SHARED_KEY, JsonObject
from epicarta.server.publishing.playlist import list_playlist_faults

EMPTY_STORES = (
    Id.FIT_REQUEST,
    Id.DEFAULTS,
    Id.VIEW_STATE,
    Id.TAB_VERSION,
    Id.CARD_VERSION,
    Id.SECONDARY_VERSION,
    Id.REPAINT,
    Id.PREFETCH_STATUSES,
)


def build_analysis_layout(page: AnalysisPage[Any], query: Query) -> html.Div:
    """Return the whole of `page` for the URL's `query`."""
    file_titles = {file_name: file.title for file_name, file in page.export_files.items()}
    tools = [build_export_menu(get_relative_path(f"/export/{page.analysis}/"), file_titles), build_playlist_menu()]
    return build_frame(page, query, lambda dataset_name: _build_body(page, dataset_name, query), tools)


def _build_body(page: AnalysisPage[Any], dataset_name: str, query: Query) -> list[Component]:
    dataset = get_dataset_metadata(dataset_name)
    invalid_names = find_invalid_parameters(query, page, dataset)
    link = omit_keys(query, invalid_names)
    spec = get_analysis(page.analysis)
    page_names = {"analysis": page.analysis, "dataset": dataset_name}
    banners: list[Component] = [build_warning_banner(fault) for fault in list_playlist_faults(dataset_name)]
    if is_analyst():
        page_names |= omit_keys(select_home_settings(link), spec.option_fields)
    else:
        resolved = resolve_link(page, dataset_name, link)
        link = omit_keys(resolved.query, [SHARED_KEY])
        page_names[PUBLISHED_KEY] = resolved.entry.id
        banners += build_link_banners(resolved, dataset_name)
    # One option can imply a setting, which its field must then show.
    values: JsonObject = spec.load_module().Settings.parse_leniently(link).to_json() | link
    entries = find_published_entries(page.analysis, dataset_name)
    notes = [build_entry_note(entry) for entry in entries if entry.note and entry.id == link.get(PUBLISHED_KEY)]

    selected = values.get("selected")
    if not selected and "area" in values:
        selected = page.get_feature_key(dataset, str(values["area"]))
    columns = [
        _build_control_column(page, dataset_name, dataset, values),
        _build_map_column(dataset),
        _build_sidebar(page),
    ]
    ignored_parameters = quote_ignored_parameters(page.analysis, dataset_name, query, invalid_names)
    return [
        *banners,
        build_summary_band(page.question, page.key_figures),
        *notes,
        html.Div(columns, className=f"workspace {page.analysis}"),
        _build_tab_section(page, values),
        dcc.Store(id=Id.PAGE, data=page_names),
        dcc.Store(id=Id.FIRST_TAB, data=next(iter(page.tabs))),
        dcc.Store(id=Id.IGNORED_QUERY, data=ignored_parameters),
        dcc.Store(id=Id.QUERY, data=dict(values)),
        dcc.Store(id=Id.SELECTION, data=str(selected) if selected else None),
        *(dcc.Store(id=store_id) for store_id in EMPTY_STORES),
    ]


def _build_control_column(
    page: AnalysisPage[Any], dataset_name: str, dataset: DatasetMetadata, values: JsonObject
) -> html.Aside:
    setting_names = page.get_setting_fields(dataset)
    children = _build_section_links(page, dataset_name, values)
    children += _build_setting_fields(page, setting_names.visible, dataset, values)
    children.append(html.Div(id=Id.FIT_CONTROLS))
    if is_analyst() and not dataset.spec.public:
        switch_id = Kind.SWITCH.build_id(SHARED_KEY)
        is_checked = bool(values.get(SHARED_KEY))
        children.append(dmc.Switch(id=switch_id, label="Preview the shared view", size="xs", checked=is_checked))
    if setting_names.advanced:
        children.append(build_collapsible(_build_setting_fields(page, setting_names.advanced, dataset, values)))
    return html.Aside(children, className="controls", **build_aria_attributes(label="Controls"))


def _build_section_links(page: AnalysisPage[Any], dataset_name: str, values: JsonObject) -> list[Component]:
    if page.section is None:
        return []
    links = [
        NavigationLink(member.path, member.section_title or member.title, is_current=member is page)
        for member in list_section_pages(page.section)
    ]
    query = select_carried_parameters({name: str(value) for name, value in values.items()})
    attributes = build_aria_attributes(label=page.section.label)
    return [html.Nav(build_links("section", links, dataset_name, query), className="views", **attributes)]


def _build_setting_fields(
    page: AnalysisPage[Any], names: Sequence[str], dataset: DatasetMetadata, values: JsonObject
) -> list[Component]:
    """Return the fields of the settings `names`. They are disabled for a viewer."""
    module = get_analysis(page.analysis).load_module()
    schemas = module.Settings.get_field_schemas() | module.Thresholds.get_field_schemas()
    parsed = module.Settings.parse_valid_fields(values) | module.Thresholds.parse_valid_fields(values)
    fields: list[Component] = [
        build_setting_field(name, schemas[name], parsed.get(name), dataset.covariate_names) for name in names
    ]
    if is_analyst():
        return fields
    return [html.Fieldset([*fields, html.P("Set by an analyst.", className="help")], disabled=True, hidden=not fields)]


def _build_map_column(dataset: DatasetMetadata) -> html.Div:
    canvas = build_map_canvas(list_searchable_areas(dataset), build_status_card())
    return html.Div([canvas, html.Div(id=Id.TIME_CONTROLS, className="time")], className="stage")


def _build_sidebar(page: AnalysisPage[Any]) -> html.Aside:
    children = [
        html.Div(id=Id.PANEL, className="panel"),
        html.Div(id=Id.CARD, className="panel area-card"),
        *page.build_sidebar(build_ranking(page.ranking)),
        *build_secondary_status_cards(page),
        html.Div(id=Id.LIVE_CAVEATS, className="caveats"),
        html.Div(id=Id.CAVEATS, className="caveats"),
    ]
    return html.Aside(children, className="side", tabIndex=0, **build_aria_attributes(label="Results"))


def _build_tab_section(page: AnalysisPage[Any], values: JsonObject) -> html.Section:
    tab_list = dmc.TabsList([dmc.TabsTab(tab.title, value=key) for key, tab in page.tabs.items()])
    open_tab = str(values["tab"]) if values.get("tab") in page.tabs else next(iter(page.tabs))
    children = [dmc.Tabs(tab_list, id=Id.TABS, value=open_tab), html.Div(id=Id.TAB), build_status_card(TAB_JOB_PREFIX)]
    return html.Section(children, className="tabs")
