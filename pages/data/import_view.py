"""The import view: upload files, correct the proposed mapping beside its preview, and save."""

from pathlib import Path
from typing import Any, NamedTuple

import dash
import dash_mantine_components as dmc
import tomli_w
from dash import ALL, Input, NoUpdate, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from epicarta.components.controls import build_aria_attributes
from epicarta.components.shell import build_collapsible, build_page_url, build_summary_band
from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.profile import exclude_sidecar_files, profile_file
from epicarta.data.importing.propose import propose_dataset
from epicarta.data.importing.replacement import list_file_sections
from epicarta.data.importing.saving import SuspectDataError
from epicarta.data.importing.update import save_edited_draft
from epicarta.data.spec import RawSection, parse_toml
from epicarta.data.storage.catalog import find_unused_title, list_other_titles
from epicarta.data.storage.paths import create_lock
from epicarta.data.storage.versions import DATASET_FILE, list_stored_datasets, list_versions
from epicarta.pages.common.prefetching import prefetch_dataset
from epicarta.pages.data.comparison import build_question
from epicarta.pages.data.form import build_form
from epicarta.pages.data.ids import PATH, DataId, DataKind, Decision
from epicarta.pages.data.mapping import (
    apply_form_values,
    check_questions_answered,
    get_form_structure,
    merge_proposal,
    propose_for_changed_files,
    use_dropped_files,
)
from epicarta.pages.data.preview import build_preview, refresh_preview
from epicarta.pages.data.routes import build_upload_zone
from epicarta.pages.data.state import DraftTarget, FormState, OpenQuestion, PreviewSource, Upload

DRAFTS_LOCK = "drafts"


class EditOutputs(NamedTuple):
    """The outputs of `edit_mapping`, in order."""

    form: list[Component] | NoUpdate = no_update
    toml_text: str | NoUpdate = no_update
    form_state: object = no_update
    message: str = ""


class SaveOutputs(NamedTuple):
    """The outputs of `save_draft`, in order."""

    url: str | NoUpdate = no_update
    message: str = ""
    question: html.Div | None = None
    question_state: object = None


def build_body(dataset_name: str, draft_token: str, *, is_edit_requested: bool) -> list[Component]:
    """Return the view of the draft `draft_token`.

    With `is_edit_requested`, it starts from the current version of `dataset_name`, if that is a stored dataset.
    """
    draft = Draft(draft_token)
    is_editing = is_edit_requested and dataset_name in list_stored_datasets()
    if is_editing and not draft.list_files():
        draft.copy_version(list_versions(dataset_name)[-1])
    target = DraftTarget(token=draft.token, dataset=dataset_name if is_editing else None)

    file_formats = (
        "CSV, Excel, Parquet, dBase, Stata, SPSS or SAS. GeoJSON, TopoJSON, GeoPackage or a zipped shapefile."
    )
    save_button = dmc.Button("Save and show the map", id=DataId.SAVE_BUTTON, size="xs")
    cancel_link = dcc.Link(
        "Cancel", href=build_page_url(PATH, dataset_name, cancelled=draft.token), className="button default"
    )
    toml_editor = dmc.Textarea(
        id=DataId.TOML_EDITOR, autosize=True, minRows=6, spellCheck=False, **build_aria_attributes(label="Dataset file")
    )
    apply_button = dmc.Button("Apply", id=DataId.APPLY_BUTTON, variant="default", size="xs")
    sidebar = [
        build_upload_zone(DataId.IMPORT_UPLOAD, draft, "Drop files here, or click to choose", file_formats),
        html.Div([save_button, cancel_link], className="actions"),
        html.P(id=DataId.IMPORT_MESSAGE, className="note", role="status"),
        html.Div(id=DataId.SAVE_QUESTION),
        html.Div(id=DataId.FORM, className="mapping"),
        build_collapsible([toml_editor, apply_button], "Edit as a dataset file"),
        dcc.Store(id=DataId.IMPORT_TARGET, data=target.model_dump()),
        dcc.Store(id=DataId.FORM_STATE, data=FormState().model_dump()),
        dcc.Store(id=DataId.SAVE_QUESTION_STATE),
        dcc.Location(id=DataId.REDIRECT, refresh="callback-nav"),
    ]
    title = "Change files or columns" if is_editing else "Import a dataset"
    return [
        build_summary_band(title, {}, "Nothing is stored until you save"),
        html.Div([html.Div(sidebar, className="card padded stack"), build_preview(None)], className="data"),
    ]


def register_callbacks(app: dash.Dash) -> None:
    """Add the import view's callbacks to `app`."""
    all_fields = DataKind.FORM_FIELD.build_id(ALL)
    app.callback(
        Output(DataId.FORM, "children"),
        Output(DataId.TOML_EDITOR, "value"),
        Output(DataId.FORM_STATE, "data"),
        Output(DataId.IMPORT_MESSAGE, "children"),
        Input(DataId.IMPORT_UPLOAD, "data"),
        Input(DataId.APPLY_BUTTON, "n_clicks"),
        Input(all_fields, "value"),
        Input(DataId.IMPORT_TARGET, "data"),
        State(DataId.TOML_EDITOR, "value"),
        State(DataId.FORM_STATE, "data"),
    )(edit_mapping)
    app.callback(
        Output(DataId.REDIRECT, "href"),
        Output(DataId.IMPORT_MESSAGE, "children", allow_duplicate=True),
        Output(DataId.SAVE_QUESTION, "children"),
        Output(DataId.SAVE_QUESTION_STATE, "data"),
        Input(DataId.SAVE_BUTTON, "n_clicks"),
        Input(DataKind.SAVE_DECISION.build_id(ALL), "n_clicks"),
        State(all_fields, "value"),
        State(DataId.IMPORT_TARGET, "data"),
        State(DataId.SAVE_QUESTION_STATE, "data"),
        running=[(Output(DataId.SAVE_BUTTON, "loading"), True, False)],
        prevent_initial_call=True,
    )(save_draft)


def edit_mapping(
    upload_data: object,
    _apply_clicks: object,
    _field_values: object,
    target_data: object,
    toml_text: str | None,
    form_state_data: object,
) -> EditOutputs:
    """Apply an upload, a form edit or `toml_text` to the draft's dataset file, the only copy of the mapping.

    `upload_data`, `target_data` and `form_state_data` are store values. Dash discards a response when a later request
    supersedes it, so changes are detected by comparison with the form state, not from the trigger.
    """
    target = DraftTarget.from_store(target_data)
    draft = target.draft
    upload = Upload.from_store(upload_data or {})
    form_state = FormState.from_store(form_state_data or {})
    new_file_names = upload.names if upload != form_state.upload else []
    has_new_dataset_file = DATASET_FILE in new_file_names
    try:
        if ctx.triggered_id == DataId.APPLY_BUTTON and toml_text is not None:
            old_mapping = parse_toml(toml_text, DATASET_FILE)
        else:
            old_mapping = draft.read_mapping()
    except InputError as error:
        return EditOutputs(message=str(error))

    mapping = old_mapping
    is_form_outdated = True
    is_form_edit = isinstance(ctx.triggered_id, dict)
    if is_form_edit and not has_new_dataset_file:
        mapping = apply_form_values(old_mapping, _get_field_values(ctx.inputs_list[2]))
        is_form_outdated = bool(new_file_names) or get_form_structure(mapping) != form_state.structure
        if mapping == old_mapping and not is_form_outdated:
            raise PreventUpdate
        mapping = propose_for_changed_files(draft, mapping, form_state.structure)
    if new_file_names and not has_new_dataset_file:
        mapping, form_state = _use_new_files(target, mapping, form_state, new_file_names)

    with create_lock(DRAFTS_LOCK):
        if not mapping or not (draft.list_files() or old_mapping):  # nothing is uploaded yet, or it was just saved
            raise PreventUpdate
        try:
            draft.write_mapping(mapping)
        except OSError as error:
            return EditOutputs(message=f"The change could not be saved: {error.strerror}.")
    refresh_preview(PreviewSource(draft_token=draft.token))
    return EditOutputs(
        form=build_form(draft, mapping) if is_form_outdated else no_update,
        toml_text=tomli_w.dumps(mapping),
        form_state=form_state.model_dump() | {"upload": upload.model_dump(), "structure": get_form_structure(mapping)},
        message="\n".join(
            [*(form_state.notices if new_file_names else []), *_describe_unused_files(draft, mapping, form_state)]
        ),
    )


def save_draft(
    _save_clicks: object, _decision_clicks: object, _field_values: object, target_data: object, question_data: object
) -> SaveOutputs:
    """Store the draft in `target_data`. Suspect data need a confirmation of the faults in `question_data`."""
    target = DraftTarget.from_store(target_data)
    if not ctx.triggered[0]["value"] or target.dataset not in [None, *list_stored_datasets()]:
        raise PreventUpdate
    question = OpenQuestion() if ctx.triggered_id == DataId.SAVE_BUTTON else OpenQuestion.from_store(question_data)
    try:
        with create_lock(DRAFTS_LOCK):  # the request with the last edit may not have arrived, so apply the form again
            draft = target.draft
            draft.write_mapping(apply_form_values(draft.read_mapping(), _get_field_values(ctx.states_list[0])))
            check_questions_answered(draft.read_mapping())
            dataset_name = save_edited_draft(draft, target.dataset, question.covers_faults).name
    except SuspectDataError as error:
        faults = error.comparison.faults
        title = "These data look incomplete. Nothing has been saved yet."
        choices = {Decision.CONFIRM: "Save anyway"}
        return SaveOutputs(
            question=build_question(title, faults, error.comparison, DataKind.SAVE_DECISION, choices),
            question_state=OpenQuestion(faults=faults).model_dump(),
        )
    except (InputError, OSError) as error:
        return SaveOutputs(message=f"Nothing was saved. {error}")
    prefetch_dataset(dataset_name)
    return SaveOutputs(build_page_url("/", dataset_name))


def _get_field_values(dash_arguments: list[dict[str, Any]]) -> dict[str, object]:
    return {argument["id"]["name"]: argument.get("value") for argument in dash_arguments}


def _use_new_files(
    target: DraftTarget, mapping: RawSection, form_state: FormState, file_names: list[str]
) -> tuple[RawSection, FormState]:
    """Return `mapping` with the dropped `file_names`, and `form_state` with the proposal that placed them."""
    draft = target.draft
    if target.dataset:
        reasons = {}
        for path in exclude_sidecar_files(draft.list_files()):
            if path.name in file_names and (error := _find_read_error(path)):
                reasons[path.name] = error
        return use_dropped_files(draft, mapping, file_names), FormState(unused_files=reasons)
    proposal = propose_dataset(draft.list_files())
    proposal.keys["name"] = find_unused_title(proposal.keys["name"], list_other_titles())
    proposed_mapping = proposal.build_mapping()
    new_state = FormState(proposal=proposed_mapping, notices=proposal.notes, unused_files=proposal.unused_files)
    return merge_proposal(mapping, form_state.proposal, proposed_mapping), new_state


def _find_read_error(path: Path) -> str | None:
    try:
        profile_file(path)
    except InputError as error:
        return str(error)
    return None


def _describe_unused_files(draft: Draft, mapping: RawSection, form_state: FormState) -> list[str]:
    """Return a sentence for each file of `draft` that `mapping` does not name, with the reason in `form_state`."""
    used_names = [section["file"] for section in list_file_sections(mapping)]
    return [
        form_state.unused_files.get(path.name, f"{path.name} is not used, and will not be stored.")
        for path in exclude_sidecar_files(draft.list_files())
        if path.name not in used_names
    ]
