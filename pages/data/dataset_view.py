"""The view of a served dataset: its preview and, for a stored one, updates, versions and deletion."""

from typing import NamedTuple

import dash
import dash_mantine_components as dmc
from dash import ALL, Input, NoUpdate, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.formatting import format_date
from epicarta.components.shell import build_page_url, build_summary_band
from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.saving import SuspectDataError
from epicarta.data.importing.update import restore_version, update_dataset
from epicarta.data.storage.catalog import get_dataset_titles, get_held_update, get_served_datasets, read_served_specs
from epicarta.data.storage.summaries import list_version_entries
from epicarta.data.storage.versions import list_stored_datasets
from epicarta.pages.common.prefetching import prefetch_dataset
from epicarta.pages.data import held_update
from epicarta.pages.data.comparison import build_question
from epicarta.pages.data.ids import PATH, DataId, DataKind, Decision
from epicarta.pages.data.preview import build_preview, refresh_preview
from epicarta.pages.data.routes import build_upload_zone
from epicarta.pages.data.state import DraftTarget, OpenQuestion, PreviewSource, Upload
from epicarta.server.deletion import delete_dataset


class UpdateOutputs(NamedTuple):
    """The outputs of `add_version`, in order."""

    version_items: list[html.Li] | NoUpdate = no_update
    message: str = ""
    question: html.Div | None = None
    question_state: object = None


def build_body(dataset_name: str) -> list[Component]:
    """Return the view of the served dataset `dataset_name`."""
    cards = [_build_import_card(dataset_name)]
    if dataset_name in list_stored_datasets():
        cards.insert(0, _build_update_card(dataset_name))
    elif held := get_held_update(dataset_name):
        cards.insert(0, held_update.build_card(dataset_name, held))
    title = get_dataset_titles(read_served_specs()).get(dataset_name, "No such dataset")
    preview = build_preview(PreviewSource(dataset=dataset_name))
    return [
        build_summary_band(title, {}, "What was read, what was repaired, and what was left out"),
        html.Div([html.Div(cards, className="stack"), preview], className="data"),
    ]


def register_callbacks(app: dash.Dash) -> None:
    """Add the dataset view's callbacks to `app`."""
    app.callback(
        Output(DataId.VERSION_LIST, "children"),
        Output(DataId.UPDATE_MESSAGE, "children"),
        Output(DataId.UPDATE_QUESTION, "children"),
        Output(DataId.UPDATE_QUESTION_STATE, "data"),
        Input(DataId.UPDATE_UPLOAD, "data"),
        Input(DataKind.RESTORE_BUTTON.build_id(ALL), "n_clicks"),
        Input(DataKind.UPDATE_DECISION.build_id(ALL), "n_clicks"),
        State(DataId.UPDATE_TARGET, "data"),
        State(DataId.UPDATE_QUESTION_STATE, "data"),
        State(DataId.APPEND_CHECKBOX, "checked"),
        prevent_initial_call=True,
    )(add_version)
    app.callback(
        Output(DataId.REDIRECT, "href", allow_duplicate=True),
        Output(DataId.UPDATE_MESSAGE, "children", allow_duplicate=True),
        Input(DataId.DELETE_DIALOG, "submit_n_clicks"),
        State(DataId.UPDATE_TARGET, "data"),
        prevent_initial_call=True,
    )(delete_stored_dataset)


def add_version(
    upload_data: object,
    _restore_clicks: object,
    _decision_clicks: object,
    target_data: object,
    question_data: object,
    is_append_checked: object,
) -> UpdateOutputs:
    """Handle a drop, a decision on it, or a restore, for the dataset in `target_data`.

    `upload_data` and `question_data` are store values. With `is_append_checked`, a dropped file is appended.
    """
    target = DraftTarget.from_store(target_data)
    dataset_name = _require_stored_name(target)
    if not ctx.triggered[0]["value"]:  # a button was rendered, not clicked
        raise PreventUpdate
    question = OpenQuestion(is_appending=bool(is_append_checked))
    try:
        if ctx.triggered_id == DataId.UPDATE_UPLOAD:
            _delete_earlier_uploads(target.draft, Upload.from_store(upload_data))
        elif ctx.triggered_id["kind"] == DataKind.RESTORE_BUTTON:
            restore_version(dataset_name, ctx.triggered_id["name"])
            return _show_new_version(target, f"Version {int(ctx.triggered_id['name'])} is restored.")
        elif ctx.triggered_id["name"] == Decision.APPEND:
            question = OpenQuestion(is_appending=True)
        elif ctx.triggered_id["name"] == Decision.CONFIRM:
            question = OpenQuestion.from_store(question_data)
        else:
            target.draft.delete_files()
            return UpdateOutputs(message="Nothing was changed.")
        target.draft.set_origin(dataset_name)
        saved = update_dataset(dataset_name, target.draft, question.covers_faults, should_append=question.is_appending)
    except SuspectDataError as error:
        return _ask_about_update(error, is_appending=question.is_appending)
    except (InputError, OSError) as error:
        target.draft.delete_files()
        return UpdateOutputs(message=f"Nothing was changed. {error}")
    return _show_new_version(target, saved.format_text())


def delete_stored_dataset(confirmation_count: int | None, target_data: object) -> tuple[str | NoUpdate, str]:
    """Delete the dataset in `target_data` if `confirmation_count` is set. Return the URL to open, or an error."""
    if not confirmation_count:
        raise PreventUpdate
    try:
        delete_dataset(_require_stored_name(DraftTarget.from_store(target_data)))
    except (InputError, OSError) as error:
        return no_update, str(error)
    return build_page_url(PATH, next(iter(get_served_datasets()))), ""


def _delete_earlier_uploads(uploads: Draft, upload: Upload) -> None:
    """Delete the files of an earlier drop, whose question was not answered."""
    for path in [*uploads.list_files(), uploads.dataset_file]:
        if path.name not in upload.names:
            path.unlink(missing_ok=True)


def _ask_about_update(error: SuspectDataError, *, is_appending: bool) -> UpdateOutputs:
    comparison = error.comparison
    choices = {}
    if comparison.starts_later and not is_appending:
        choices[Decision.APPEND] = "Append to the current data"
    choices[Decision.CONFIRM] = "Append anyway" if is_appending else "Replace anyway"
    choices[Decision.DISCARD] = "Discard"
    title = "This export looks incomplete. Nothing has changed yet."
    return UpdateOutputs(
        question=build_question(title, comparison.faults, comparison, DataKind.UPDATE_DECISION, choices),
        question_state=OpenQuestion(faults=comparison.faults, is_appending=is_appending).model_dump(),
    )


def _show_new_version(target: DraftTarget, message: str) -> UpdateOutputs:
    dataset_name = _require_stored_name(target)
    target.draft.delete_files()
    refresh_preview(PreviewSource(dataset=dataset_name))
    prefetch_dataset(dataset_name)
    return UpdateOutputs(_build_version_items(dataset_name), message)


def _require_stored_name(target: DraftTarget) -> str:
    """Return the dataset name of `target`. Raises `PreventUpdate` unless it is stored, since it becomes a path."""
    if target.dataset is None or target.dataset not in list_stored_datasets():
        raise PreventUpdate
    return target.dataset


def _build_import_card(dataset_name: str) -> html.Div:
    hint = html.P("Bring an export of cases and a boundary file. The columns are proposed for you.", className="help")
    import_url = build_page_url(PATH, dataset_name, draft=Draft.start_import().token)
    import_link = _build_link_button("Import a new dataset", import_url, variant="filled")
    return html.Div([html.H2("Your own data"), hint, import_link], className="card padded stack")


def _build_update_card(dataset_name: str) -> html.Div:
    target = DraftTarget(token=Draft.start_import().token, dataset=dataset_name)
    edit_url = build_page_url(PATH, dataset_name, draft=Draft.start_import().token, edit="1")
    delete_dialog = dcc.ConfirmDialogProvider(
        dmc.Button("Delete", variant="subtle", color="red", size="xs"),
        id=DataId.DELETE_DIALOG,
        message=f"Delete every stored version of “{dataset_name}”? Your own files are not touched.",
    )
    upload_hint = "It is compared with the current version before it goes live."
    children = [
        html.H2("Keep it up to date"),
        build_upload_zone(DataId.UPDATE_UPLOAD, target.draft, "Drop a newer export", upload_hint),
        dmc.Checkbox(id=DataId.APPEND_CHECKBOX, label="It has only the newest dates: append it", size="xs"),
        html.P(id=DataId.UPDATE_MESSAGE, className="note", role="status"),
        html.Div(id=DataId.UPDATE_QUESTION),
        html.Ol(_build_version_items(dataset_name), id=DataId.VERSION_LIST, className="versions"),
        html.Div([_build_link_button("Change files or columns", edit_url), delete_dialog], className="actions"),
        dcc.Store(id=DataId.UPDATE_TARGET, data=target.model_dump()),
        dcc.Store(id=DataId.UPDATE_QUESTION_STATE),
        dcc.Location(id=DataId.REDIRECT, refresh="callback-nav"),
    ]
    return html.Div(children, className="card padded stack")


def _build_link_button(text: str, url: str, variant: str = "default") -> html.Div:
    return html.Div(dcc.Link(text, href=url, className=f"button {variant}"), className="actions")


def _build_version_items(dataset_name: str) -> list[html.Li]:
    """Return every version, newest first."""
    items = []
    for index, entry in enumerate(list_version_entries(dataset_name)):
        save_time = f", {format_date(entry.save_time)} {entry.save_time:%H:%M}" if entry.save_time else ""
        label = html.Span(f"Version {int(entry.directory_name)}{save_time}")
        button_id = DataKind.RESTORE_BUTTON.build_id(entry.directory_name)
        restore_button = dmc.Button("Restore", id=button_id, variant="default", size="compact-xs")
        action = restore_button if index else html.Span("current", className="help")
        items.append(html.Li([label, action, html.P(entry.description, className="help")]))
    return items
