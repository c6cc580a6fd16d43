"""The only way from a draft to a live version: its menu name must be unique, and its data pass the comparison."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, format_suggestion
from epicarta.data.importing.drafts import Draft
from epicarta.data.spec import read_spec
from epicarta.data.storage.catalog import find_unused_title, list_other_titles
from epicarta.data.storage.comparison import Comparison, compare_datasets
from epicarta.data.storage.paths import create_lock
from epicarta.data.storage.summaries import load_readable_version
from epicarta.data.storage.versions import (
    DATASET_FILE,
    VersionDetails,
    VersionSummary,
    derive_stored_name,
    list_stored_datasets,
    list_versions,
    read_version_record,
)

FaultConfirmation = Callable[[list[str]], bool]  # returns whether the user accepts data that have these faults


class SuspectDataError(InputError):
    """The new data have the faults in `comparison`, and the user has not confirmed them."""

    def __init__(self, comparison: Comparison) -> None:
        lines = [f"The new data have {comparison.new.format_text()}."]
        if comparison.old:
            lines.append(f"The current version has {comparison.old.format_text()}.")
        super().__init__("\n".join([*lines, *comparison.faults]))
        self.comparison = comparison


class SavedVersion(NamedTuple):
    """The outcome of a save. `is_stored` is False if the files equal those of the current version."""

    name: str
    comparison: Comparison
    note: str = ""
    is_stored: bool = True

    def format_text(self) -> str:
        """Return the change as sentences."""
        old, new, revisions, _ = self.comparison
        if not self.is_stored:
            return f"These files are already current, with {new.format_text()}."
        if old is None or revisions is None:
            return f"Stored {new.format_text()}."
        text = f"Updated to {new.format_text()}. It was {old.format_text()}. {revisions.format_text()} {self.note}"
        return text.rstrip()


def reject_faults(_faults: list[str]) -> bool:
    """Confirm no fault. It is the default `FaultConfirmation`."""
    return False


def create_update_lock() -> BaseFileLock:
    """Return the lock to hold from reading the current version until the next one is stored."""
    return create_lock("update")


def find_stored_name(name: str) -> str:
    """Return the stored name that `name` is or was stored under. Raises `InputError` if there is none."""
    stored_names = list_stored_datasets()
    for candidate in (name, derive_stored_name(name)):
        if candidate in stored_names:
            return candidate
    raise InputError(f"There is no stored dataset '{name}'. {format_suggestion(name, stored_names)}")


def save_version(
    draft: Draft,
    name: str | None,
    confirm_faults: FaultConfirmation = reject_faults,
    details: VersionDetails | None = None,
    known_faults: Sequence[str] = (),
    *,
    should_skip_unchanged: bool = False,
) -> SavedVersion:
    """Store `draft` with `details` as the next version of `name`, or as a new dataset. Hold the update lock.

    Raises `SuspectDataError` if there are faults, `known_faults` included, that `confirm_faults` does not accept, and
    `InputError` if the draft is invalid or another dataset has its menu name. The draft is then unchanged. With
    `should_skip_unchanged`, files that equal those of the current version are not stored again.
    """
    dataset = draft.load_dataset()
    current_version = next(reversed(list_versions(name)), None) if name else None
    title = dataset.spec.name
    if title and title != read_title(current_version) and find_unused_title(title, list_other_titles(name)) != title:
        raise InputError(f"Another dataset is already named '{title}'. Choose another name.")
    current = load_readable_version(current_version) if current_version else None
    comparison = compare_datasets(current, dataset)
    if should_skip_unchanged and current and current.source_digest == dataset.source_digest:
        return SavedVersion(str(name), comparison, is_stored=False)
    comparison = comparison._replace(faults=[*known_faults, *comparison.faults])
    if comparison.faults and not confirm_faults(comparison.faults):
        raise SuspectDataError(comparison)
    summary = summarize_version(dataset, comparison)
    details = (details or VersionDetails()).model_copy(update={"summary": summary})
    return SavedVersion(draft.save_version(name, details), comparison, details.note)


def summarize_version(dataset: Dataset, comparison: Comparison) -> VersionSummary:
    """Return the summary of `dataset`, from its `comparison` with the version before it."""
    return VersionSummary(file_name=dataset.spec.cases.file, coverage=comparison.new, revisions=comparison.revisions)


def make_title_unique(draft: Draft, name: str, default_title: str | None = None) -> None:
    """Give `draft`, a version of the dataset `name`, a menu name that no other has: its own, or `default_title`."""
    mapping = draft.read_mapping()
    title = find_unused_title(str(mapping.get("name") or default_title or name), list_other_titles(name), name)
    if title != mapping.get("name"):
        draft.write_mapping(mapping | {"name": title})


def read_title(version: Path | None) -> str | None:
    """Return the menu name of the stored `version`, or None if there is no version or it is damaged."""
    with suppress(InputError, FileNotFoundError):
        if version:
            return read_spec(version / DATASET_FILE).name
    return None


def read_source_path(version: Path) -> str | None:
    """Return the dataset file that `version` was imported from, or None if there is none or its record is damaged."""
    with suppress(InputError):
        return read_version_record(version).source_path
    return None
