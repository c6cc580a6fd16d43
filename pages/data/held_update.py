"""The card of a served dataset file whose changed files are held back, on which an analyst can accept them."""

import dash
from dash import ALL, Input, Output, State, dcc, html
from dash.exceptions import PreventUpdate

from epicarta.components.shell import build_page_url
from epicarta.data.storage.catalog import get_served_path
from epicarta.data.storage.served_files import HeldUpdate, accept_files
from epicarta.pages.data.comparison import build_question
from epicarta.pages.data.ids import DataId, DataKind, Decision
from epicarta.pages.data.state import HeldFiles


def build_card(dataset_name: str, held_update: HeldUpdate) -> html.Div:
    """Return the card for `held_update` of the served dataset `dataset_name`."""
    choices = {Decision.CONFIRM: "Use the changed files anyway"} if held_update.source_digest else {}
    title = "The files have changed and look incomplete. The previous data are still shown."
    held_files = HeldFiles(dataset=dataset_name, source_digest=held_update.source_digest or "")
    children = [
        html.H2("Changed files"),
        build_question(title, held_update.faults, held_update.comparison, DataKind.HELD_DECISION, choices),
        dcc.Store(id=DataId.HELD_FILES, data=held_files.model_dump()),
        dcc.Location(id=DataId.HELD_REDIRECT, refresh="callback-nav"),
    ]
    return html.Div(children, className="card padded stack")


def register_callbacks(app: dash.Dash) -> None:
    """Add the card's callbacks to `app`."""
    app.callback(
        Output(DataId.HELD_REDIRECT, "href"),
        Input(DataKind.HELD_DECISION.build_id(ALL), "n_clicks"),
        State(DataId.HELD_FILES, "data"),
        prevent_initial_call=True,
    )(accept_held_files)


def accept_held_files(click_counts: list[int | None], held_data: object) -> str:
    """Serve the files in `held_data` if one of `click_counts` is set, and return the URL of their overview.

    Files that have changed again since the card was built are compared anew.
    """
    held_files = HeldFiles.from_store(held_data)
    spec_path = get_served_path(held_files.dataset)
    if not any(click_counts) or spec_path is None:
        raise PreventUpdate
    accept_files(spec_path, held_files.source_digest)
    return build_page_url("/", held_files.dataset)
