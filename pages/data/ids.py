"""The path and the component ids of the data page."""

from enum import StrEnum

PATH = "/data"


class DataId(StrEnum):
    """Ids of components that occur once on the page."""

    # Stores, each with the type that it holds
    IMPORT_TARGET = "data-draft"  # DraftTarget
    IMPORT_UPLOAD = "data-added"  # Upload
    FORM_STATE = "data-form-state"  # FormState
    UPDATE_TARGET = "data-exports"  # DraftTarget
    UPDATE_UPLOAD = "data-newer"  # Upload
    UPDATE_QUESTION_STATE = "data-update-faults"  # OpenQuestion
    SAVE_QUESTION_STATE = "data-save-faults"  # OpenQuestion
    HELD_FILES = "data-held"  # HeldFiles
    PREVIEW_SOURCE = "data-source"  # PreviewSource
    PREVIEW_MAP = "data-map"  # the argument of map.showPreview

    # Elements
    FORM = "data-form"
    TOML_EDITOR = "data-text"
    APPLY_BUTTON = "data-apply"
    SAVE_BUTTON = "data-save"
    IMPORT_MESSAGE = "data-note"
    UPDATE_MESSAGE = "data-outcome"
    UPDATE_QUESTION = "data-update-question"
    SAVE_QUESTION = "data-save-question"
    APPEND_CHECKBOX = "data-append"
    VERSION_LIST = "data-versions"
    DELETE_DIALOG = "data-delete"
    CURVE = "data-curve"
    REPORT = "data-report"
    REDIRECT = "data-go"
    HELD_REDIRECT = "data-held-go"


class Decision(StrEnum):
    """An answer to the question about suspect data."""

    APPEND = "append"
    CONFIRM = "confirm"
    DISCARD = "discard"


class DataKind(StrEnum):
    """Families of components with pattern-matching ids."""

    FORM_FIELD = "mapping"  # named by section address and key, as in `cases/date`
    RESTORE_BUTTON = "restore"  # named by version directory
    UPDATE_DECISION = "update-decision"  # named by a `Decision`, as are the next two
    SAVE_DECISION = "save-decision"
    HELD_DECISION = "held-decision"

    def build_id(self, name: object) -> dict[str, object]:
        """Return the id of the member `name`, which may be a Dash wildcard."""
        return {"kind": self.value, "name": name}
