"""The bar above every page: navigation, the dataset switcher, the export and account menus, and the theme switch."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from epicarta.components.charts.frame import build_export_button
from epicarta.components.controls import build_aria_attributes
from epicarta.components.ids import Id
from epicarta.components.shell import build_page_url

OUTAGE_MESSAGE = "The server did not answer, so this page may be out of date. Nothing stored is lost. Try again."


def build_header(
    path: str,
    dataset: str,
    dataset_titles: Mapping[str, str],
    *,
    links: Sequence[Component],
    is_simulated: bool,
    tools: Sequence[Component],
) -> html.Header:
    """Return the header of the page at `path` for `dataset`, one of `dataset_titles`.

    `links` are the navigation, and `tools` follow the dataset switcher. A dataset that `is_simulated` gets a badge.
    """
    children = [
        html.A("Skip to the content", href=f"#{Id.MAIN}", className="skip"),
        dcc.Link("Epicarta", href=build_page_url("/", dataset), className="brand"),
        html.Nav(links, **build_aria_attributes(label="Pages")),
        html.Span("Simulated data", className="badge") if is_simulated else None,
        _build_dataset_switcher(path, dataset, dataset_titles),
        *tools,
        _build_theme_switch(),
        html.P(OUTAGE_MESSAGE, className="remark toast outage", role="alert"),
        html.P(className="remark toast exporting", role="status"),
    ]
    return html.Header(children)


def build_popover(button: Component, dropdown: Component, **options: Any) -> dmc.Popover:
    """Return a header menu in which `button` opens `dropdown`. `options` go to Mantine's popover."""
    return dmc.Popover(
        [button, dropdown], position="bottom-end", shadow="md", trapFocus=True, returnFocus=True, **options
    )


def get_button_props(class_name: str, **attributes: str) -> dict[str, Any]:
    """Return the props that make a menu target's wrapper a button with `class_name` and `attributes`.

    Mantine puts the menu's ARIA state on the wrapper, so the wrapper itself must be the button.
    """
    return {"component": "button", "className": class_name, **attributes}


def build_account_menu(name: str, role: str, sign_out_url: str | None) -> dmc.Popover:
    """Return the menu of the account `name` with `role`. `sign_out_url` is None if there is no session to end."""
    button_props = get_button_props("initial", title=name, **build_aria_attributes(label="Account"))
    children: list[Component] = [html.Div([html.H2(name), html.P(role, className="help")])]
    if sign_out_url:
        children.append(html.Form(html.Button("Sign out", className="button"), action=sign_out_url, method="post"))
    return build_popover(
        dmc.PopoverTarget(name[0].upper(), boxWrapperProps=button_props),
        dmc.PopoverDropdown(html.Div(children, className="stack")),
    )


def build_export_menu(base_url: str, page_files: Mapping[str, str]) -> dmc.Popover:
    """Return the menu of the files under `base_url`: the common ones, and the titles in `page_files` by file name."""
    titles = {
        "map.png": "Map as a slide (PNG)",
        "map.csv": "Map as a table (CSV)",
        "map.geojson": "Map as GeoJSON",
        **page_files,
        "briefing.html": "Briefing of all pages (HTML)",
    }
    buttons = [build_export_button(title, file_name) for file_name, title in titles.items()]
    note = html.P("From a private dataset, every export holds the shared view.", className="help")
    return build_popover(
        dmc.PopoverTarget("Export", boxWrapperProps=get_button_props("opener", **{"data-exports": base_url})),
        dmc.PopoverDropdown([*buttons, note], className="exports"),
    )


def _build_dataset_switcher(path: str, dataset: str, dataset_titles: Mapping[str, str]) -> dmc.Menu:
    label = html.Span(dataset_titles.get(dataset, "Choose a dataset"))
    button = dmc.MenuTarget(label, boxWrapperProps=get_button_props("switcher", title="Change dataset"))
    items = [dmc.MenuItem(title, href=build_page_url(path, name)) for name, title in dataset_titles.items()]
    return dmc.Menu([button, dmc.MenuDropdown([dmc.MenuLabel("Datasets"), *items])], position="bottom-end")


def _build_theme_switch() -> dmc.ColorSchemeToggle:
    return dmc.ColorSchemeToggle(
        lightIcon=html.Span(className="theme-icon"),
        darkIcon=html.Span(className="theme-icon"),
        variant="default",
        size=32,
        **build_aria_attributes(label="Switch between light and dark"),
    )
