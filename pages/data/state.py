"""The types of the data page's stores. A callback parses each store value once, on entry."""

from typing import Self
from uuid import uuid4

from dash.exceptions import PreventUpdate
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from epicarta.data.importing.drafts import Draft
from epicarta.data.spec import RawSection


class StoreModel(BaseModel):
    """The value of a `dcc.Store`."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def from_store(cls, value: object) -> Self:
        """Return the browser's `value` as this type. Raises `PreventUpdate` if it is empty or malformed."""
        try:
            return cls.model_validate(value)
        except ValidationError:
            raise PreventUpdate from None


class DraftTarget(StoreModel):
    """The draft that receives uploads, and the stored dataset of which it becomes a version."""

    token: str
    dataset: str | None = None  # None for a new dataset

    @property
    def draft(self) -> Draft:
        """The draft with this token."""
        return Draft(self.token)


class Upload(StoreModel):
    """The files of the latest drop, as assets/js/upload.js reports them."""

    names: list[str] = []
    timestamp: float = 0  # distinguishes two drops of the same files


class FormState(StoreModel):
    """The inputs from which the form in the browser was rendered."""

    upload: Upload = Upload()
    proposal: RawSection = {}
    structure: dict[str, RawSection] = {}  # the result of `get_form_structure`
    notices: list[str] = []  # what the proposal assumed
    unused_files: dict[str, str] = {}  # the proposal's reason for each


class OpenQuestion(StoreModel):
    """The faults that the user was shown. A confirmation covers only these."""

    faults: list[str] = []
    is_appending: bool = False

    def covers_faults(self, faults: list[str]) -> bool:
        """Return whether the user was shown each of `faults`."""
        return set(faults) <= set(self.faults)


class HeldFiles(StoreModel):
    """The served dataset whose changed files are held back, and their digest."""

    dataset: str
    source_digest: str


class PreviewSource(StoreModel):
    """The draft or else the served dataset that the preview shows."""

    draft_token: str = ""
    dataset: str = ""
    nonce: str = Field(default_factory=lambda: uuid4().hex)  # triggers the callback when only the files changed
