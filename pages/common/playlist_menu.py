"""The playlist in the header of every analysis page. An analyst publishes, moves and removes its entries."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, TypedDict
from urllib.parse import parse_qsl

import dash
import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.controls import build_aria_attributes
from epicarta.components.header import build_popover, get_button_props
from epicarta.components.ids import Id
from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.storage.catalog import get_served_datasets
from epicarta.models.registry import get_analysis
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.published_views import build_entry_url, format_byline
from epicarta.pages.common.query import PUBLISHED_KEY, omit_keys
from epicarta.pages.common.views import find_view_model, parse_link
from epicarta.server.auth.access import allow_role, get_current_user, is_analyst
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import SHARED_KEY
from epicarta.server.publishing.playlist import PlaylistEntry, move_entry, publish_entry, read_entries, remove_entry

PUBLISH_HINT = "Viewers and wall screens see only what is published. With no date set, a view follows the newest data."


class PlaylistId(StrEnum):
    """The ids of the menu's components."""

    MENU = "playlist"
    ENTRIES = "playlist-entries"
    NOTE = "playlist-note"
    PUBLISH = "playlist-publish"
    CLICK = "playlist-click"
    MESSAGE = "playlist-message"


class EntryAction(StrEnum):
    """The buttons beside an entry."""

    UP = "up"
    DOWN = "down"
    REMOVE = "remove"


class PlaylistClick(TypedDict):
    """The id of the clicked button, and the query string of the URL at that moment."""

    button: str | dict[str, str]
    search: str


ACTION_LABELS = {
    EntryAction.UP: ("↑", "Move up"),
    EntryAction.DOWN: ("↓", "Move down"),
    EntryAction.REMOVE: ("×", "Remove"),
}


def build_playlist_menu() -> dmc.Popover:
    """Return the menu with an empty list. An analyst's has the form that publishes the current view."""
    children: list[Component] = [html.H2("Published views"), html.Ol(id=PlaylistId.ENTRIES)]
    if is_analyst():
        children += _build_publish_form()
    return build_popover(
        dmc.PopoverTarget("Playlist", boxWrapperProps=get_button_props("opener")),
        dmc.PopoverDropdown(html.Div(children, className="stack playlist")),
        id=PlaylistId.MENU,
        keepMounted=True,
    )


def register_playlist_callbacks(app: dash.Dash) -> None:
    """Add the callbacks of the menu to `app`."""
    app.callback(
        Output(PlaylistId.ENTRIES, "children"),
        Input(PlaylistId.MENU, "opened"),
        Input(PlaylistId.MESSAGE, "children", allow_optional=True),  # every edit writes the message
        State(Id.PAGE, "data"),
        prevent_initial_call=True,
    )(render_entries)
    app.clientside_callback(
        ClientsideFunction("urlState", "readPlaylistClick"),
        Output(PlaylistId.CLICK, "data"),
        Input(PlaylistId.PUBLISH, "n_clicks"),
        Input(_build_action_id(ALL, ALL), "n_clicks"),
        prevent_initial_call=True,
    )
    app.callback(
        Output(PlaylistId.MESSAGE, "children"),
        Output(PlaylistId.NOTE, "value"),
        Input(PlaylistId.CLICK, "data"),
        State(PlaylistId.NOTE, "value"),
        State(Id.PAGE, "data"),
        prevent_initial_call=True,
    )(edit_playlist)


@allow_role(Role.VIEWER)
def render_entries(is_open: bool, _message: object, page_names: Mapping[str, str]) -> list[html.Li]:
    """Return the entries of the dataset in `page_names`, if the menu `is_open`."""
    if not is_open:
        raise PreventUpdate
    dataset_name = page_names["dataset"]
    try:
        entries = read_entries(dataset_name) if dataset_name in get_served_datasets() else []
        items = [_render_entry(entry, dataset_name) for entry in entries]
    except InputError as error:
        return [html.Li(str(error), className="remark")]
    return items or [html.Li("Nothing is published yet.", className="help")]


def edit_playlist(click: PlaylistClick | None, note: str | None, page_names: Mapping[str, str]) -> tuple[Any, ...]:
    """Apply `click` to the playlist of the dataset in `page_names`, and return any error and the next `note`."""
    dataset_name = page_names["dataset"]
    if not click or dataset_name not in get_served_datasets():
        raise PreventUpdate
    button = click["button"]
    try:
        if isinstance(button, str):
            _publish_view(page_names["analysis"], dataset_name, click["search"], note or "")
            return "", ""
        if button["action"] == EntryAction.REMOVE:
            remove_entry(dataset_name, button["name"])
        else:
            move_entry(dataset_name, button["name"], -1 if button["action"] == EntryAction.UP else 1)
    except (InputError, OSError) as error:
        return f"Nothing was changed. {getattr(error, 'strerror', error)}", no_update
    return "", no_update


def _build_publish_form() -> list[Component]:
    note_field = dmc.TextInput(
        id=PlaylistId.NOTE,
        placeholder="Note (optional)",
        size="xs",
        inputProps={"maxLength": limits.MAX_NOTE_CHARACTERS},
        **build_aria_attributes(label="Note"),
    )
    return [
        html.Div([note_field, dmc.Button("Publish this view", id=PlaylistId.PUBLISH, size="xs")], className="publish"),
        html.P(id=PlaylistId.MESSAGE, className="remark", role="status"),
        html.P(PUBLISH_HINT, className="help"),
        dcc.Store(id=PlaylistId.CLICK),
    ]


def _build_action_id(action: object, entry_id: object) -> dict[str, object]:
    return {"kind": "playlist", "action": action, "name": entry_id}


def _publish_view(analysis: str, dataset_name: str, query_string: str, note: str) -> None:
    parameters = dict(parse_qsl(query_string.lstrip("?")))
    query = omit_keys(parameters, ["analysis", "dataset", PUBLISHED_KEY])
    if find_view_model(parse_link(analysis, dataset_name, query)) is None:
        raise InputError("Wait for the map, and then publish.")
    publish_entry(dataset_name, f"/{analysis}", omit_keys(query, [SHARED_KEY]), note, get_current_user().name)


def _render_entry(entry: PlaylistEntry, dataset_name: str) -> html.Li:
    title = get_page_registry().get_analysis_page(entry.analysis).title
    lines = [
        html.Strong(" · ".join(filter(None, [title, entry.note]))),
        html.Span(f"{_describe_options(entry)} · {format_byline(entry)}", className="help"),
    ]
    url = build_entry_url(entry, dataset_name)
    buttons = [
        html.Button(symbol, id=_build_action_id(action, entry.id), title=label, **build_aria_attributes(label=label))
        for action, (symbol, label) in ACTION_LABELS.items()
    ]
    # A plain link, since Dash ignores a navigation to the URL that it last opened.
    return html.Li([html.A(lines, href=url), *(buttons if is_analyst() else [])])


def _describe_options(entry: PlaylistEntry) -> str:
    fields = get_analysis(entry.analysis).option_fields
    descriptions = [
        f"{fields[name].title} {value}"
        for name, value in entry.query.items()
        if name in fields and value != str(fields[name].default)
    ]
    return ", ".join(descriptions) or "Default settings"
