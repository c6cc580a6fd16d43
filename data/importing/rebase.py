"""A draft that edits a stored version, brought up to date with the versions that were stored meanwhile."""

import filecmp
import shutil
from pathlib import Path
from typing import Any

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.replacement import list_file_sections
from epicarta.data.spec import RawSection, parse_toml
from epicarta.data.storage.versions import DATASET_FILE


def rebase_draft(draft: Draft, current_version: Path) -> Draft:
    """Return a new draft of `current_version` with the changes of `draft`, or `draft` if it started from that version.

    It is a three-way merge of the keys and of the files. Raises `InputError` if both `draft` and a later version
    changed the same key or file.
    """
    base_version = current_version.with_name(draft.read_base_version() or current_version.name)
    if base_version == current_version:
        return draft
    current_mapping = read_version_mapping(current_version)
    mapping = _merge_values(read_version_mapping(base_version), draft.read_mapping(), current_mapping, "mapping")
    edited_files = _list_changed_files(base_version, draft.directory)
    updated_files = _list_changed_files(base_version, current_version)
    unused_files = _list_mapped_files(current_mapping) - _list_mapped_files(mapping)
    if conflicting_files := sorted(updated_files & (edited_files | unused_files)):
        raise _build_conflict_error(f"file {conflicting_files[0]}")
    rebased_draft = Draft.start_import().copy_version(current_version)
    for path in draft.list_files():
        if path.name in edited_files:
            shutil.copyfile(path, rebased_draft.directory / path.name)
    rebased_draft.write_mapping(mapping)
    return rebased_draft


def read_version_mapping(version: Path) -> RawSection:
    """Return the unvalidated dataset file of the stored `version`."""
    return parse_toml((version / DATASET_FILE).read_text("utf-8-sig"), DATASET_FILE)


def _merge_values(base: Any, edited: Any, current: Any, key: str) -> Any:
    """Return the three-way merge of the TOML values of `key`. None is an absent key."""
    if edited == base:
        return current
    if current in (base, edited):
        return edited
    values = (base, edited, current)
    if all(isinstance(value, dict) for value in values):
        merged = {
            name: _merge_values(base.get(name), edited.get(name), current.get(name), name) for name in current | edited
        }
        return {name: value for name, value in merged.items() if value is not None}
    if all(isinstance(value, list) for value in values) and len(base) == len(current) <= len(edited):
        items = [_merge_values(base[index], edited[index], current[index], key) for index in range(len(base))]
        return items + edited[len(base) :]
    raise _build_conflict_error(f"key '{key}'")


def _list_mapped_files(mapping: RawSection) -> set[str]:
    return {section["file"] for section in list_file_sections(mapping)}


def _list_changed_files(old_directory: Path, new_directory: Path) -> set[str]:
    names = {path.name for directory in (old_directory, new_directory) for path in directory.glob("[!.]*")}
    return {name for name in names - {DATASET_FILE} if _has_changed(old_directory / name, new_directory / name)}


def _has_changed(old_file: Path, new_file: Path) -> bool:
    return not (old_file.exists() and new_file.exists() and filecmp.cmp(old_file, new_file, shallow=False))


def _build_conflict_error(subject: str) -> InputError:
    return InputError(
        f"The dataset was updated while this page was open, and that update also changed the {subject}. "
        "Cancel, and make your change again on the new version."
    )
