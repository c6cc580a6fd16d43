"""New datasets and versions: from a dataset file, from newer files, from an edited draft or from an earlier version."""

import re
import shutil
from pathlib import Path

from epicarta.data.errors import InputError, format_list
from epicarta.data.importing.appending import append_table
from epicarta.data.importing.drafts import Draft, sanitize_file_name
from epicarta.data.importing.profile import exclude_sidecar_files
from epicarta.data.importing.rebase import read_version_mapping, rebase_draft
from epicarta.data.importing.replacement import find_replaced_file, rename_files
from epicarta.data.importing.saving import (
    FaultConfirmation,
    SavedVersion,
    create_update_lock,
    find_stored_name,
    make_title_unique,
    read_source_path,
    read_title,
    reject_faults,
    save_version,
    summarize_version,
)
from epicarta.data.importing.sources import add_dataset_file, add_source, matches_checksum
from epicarta.data.load import load_version
from epicarta.data.spec import read_spec
from epicarta.data.storage.comparison import compare_datasets
from epicarta.data.storage.summaries import load_readable_version
from epicarta.data.storage.versions import (
    DATASET_FILE,
    DEMO_NAME,
    MAX_NAME_CHARACTERS,
    VersionDetails,
    derive_stored_name,
    list_stored_datasets,
    list_versions,
)
from epicarta.data.validation.report import FileRole


def import_dataset(spec_path: Path, name: str, confirm_faults: FaultConfirmation = reject_faults) -> SavedVersion:
    """Store a copy of the dataset file `spec_path` and its files as the new dataset `name`.

    Raises `InputError` if the name is taken, a file is invalid, or `confirm_faults` does not accept a fault.
    """
    is_valid_name = re.fullmatch(rf"\w[\w-]{{,{MAX_NAME_CHARACTERS - 1}}}", name) and sanitize_file_name(name) == name
    stored_name = name if is_valid_name else sanitize_file_name(derive_stored_name(name))
    draft = Draft.start_import()
    try:
        add_dataset_file(draft, spec_path)
        with create_update_lock():
            if stored_name.casefold() in map(str.casefold, [DEMO_NAME, *list_stored_datasets()]):
                raise InputError(
                    f"A dataset named '{stored_name}' already exists. Choose another name, "
                    f"or store a new version with: epicarta update {stored_name} {spec_path}"
                )
            make_title_unique(draft, stored_name, name)
            return save_version(
                draft, stored_name, confirm_faults, VersionDetails(source_path=str(spec_path.resolve()))
            )
    finally:
        draft.delete_files()


def add_dataset_sources(uploads: Draft, name: str) -> Path | None:
    """Add the files from the `[[sources]]` of the stored dataset `name` to `uploads`.

    Without any, add the dataset file that it was imported from, and return its path. Raises `InputError` if there is
    neither, or a file is unavailable.
    """
    version = list_versions(name)[-1]
    if sources := read_spec(version / DATASET_FILE).sources:
        for source in sources:
            stored_file = version / sanitize_file_name(source.file)
            if stored_file.is_file() and matches_checksum(source, stored_file.read_bytes()):
                shutil.copyfile(stored_file, uploads.directory / stored_file.name)
            else:
                add_source(uploads, source)
        return None
    source_path = read_source_path(version)
    if source_path is None:
        raise InputError(
            f"'{name}' has no [[sources]], and its mapping does not come from a dataset file on this machine. "
            f"Name the newer files: epicarta update {name} FILE..."
        )
    add_dataset_file(uploads, Path(source_path))
    return Path(source_path)


def update_dataset(
    name: str,
    uploads: Draft,
    confirm_faults: FaultConfirmation = reject_faults,
    *,
    should_append: bool = False,
    source_path: Path | None = None,
) -> SavedVersion:
    """Store a new version of the dataset `name` with the files in `uploads`, which is not changed.

    A dataset file among them, copied from `source_path`, replaces the mapping. With `should_append`, a table continues
    the stored one. Raises `InputError`, and stores nothing, if a file is invalid or replaces no single file, or if
    `confirm_faults` does not accept a fault.
    """
    draft = Draft.start_import()
    try:
        with create_update_lock():
            version = list_versions(find_stored_name(name))[-1]
            draft.copy_version(version)
            for path in uploads.directory.glob("[!.]*"):
                shutil.copyfile(path, draft.directory / path.name)
            new_files = exclude_sidecar_files(uploads.list_files())
            details = VersionDetails(source_path=read_source_path(version))
            if uploads.dataset_file.exists():
                details.source_path = str(source_path.resolve()) if source_path else None
                make_title_unique(draft, name, read_title(version))
            else:
                details.note = _replace_files(draft, version, new_files)
            faults = []
            if should_append:
                faults = _append_tables(draft, version, new_files)
                details.note = f"Appended {format_list(path.name for path in new_files)}. {details.note}".strip()
            return save_version(draft, name, confirm_faults, details, faults, should_skip_unchanged=True)
    finally:
        draft.delete_files()


def save_edited_draft(draft: Draft, name: str | None, confirm_faults: FaultConfirmation) -> SavedVersion:
    """Store `draft` as a new dataset, or as the next version of `name` with every update made since it was opened.

    Raises `InputError` if it is invalid or conflicts with an update, or if `confirm_faults` does not accept a fault.
    """
    with create_update_lock():
        if name is None:
            return save_version(draft, None, confirm_faults)
        version = list_versions(find_stored_name(name))[-1]
        rebased_draft = rebase_draft(draft, version)
        try:
            details = VersionDetails(note="Changed files or columns.")
            if rebased_draft.read_mapping() == read_version_mapping(version):  # else the source would undo the change
                details.source_path = read_source_path(version)
            saved = save_version(rebased_draft, name, confirm_faults, details)
        finally:
            if rebased_draft != draft:
                rebased_draft.delete_files()
    draft.delete_files()
    return saved


def restore_version(name: str, version_name: str) -> None:
    """Store a copy of version `version_name` of the dataset `name` as its newest version. No version is removed.

    It was accepted once, so no fault or ambiguity refuses it.
    """
    draft = Draft.start_import()
    try:
        with create_update_lock():
            versions = list_versions(name)
            version = next((path for path in versions if path.name == version_name), None)
            if version is None:
                raise InputError(f"'{name}' has no such version. Reload the page.")
            dataset = load_version(version)
            details = VersionDetails(
                summary=summarize_version(dataset, compare_datasets(load_readable_version(versions[-1]), dataset)),
                note=f"Restored version {int(version_name)}.",
                source_path=read_source_path(version),
            )
            make_title_unique(draft.copy_version(version), name)
            draft.commit_files(name, details)
    finally:
        draft.delete_files()


def _replace_files(draft: Draft, version: Path, new_files: list[Path]) -> str:
    """Make the mapping of `draft` name `new_files` in place of those of `version`. Return a note on other changes."""
    mapping = read_version_mapping(version)
    new_names = {find_replaced_file(path, mapping, version): path.name for path in new_files}
    if not new_files or len(new_names) < len(new_files):
        raise InputError("Give one newer file for each of the dataset's files that has changed.")
    note = ""
    if mapping[FileRole.CASES]["file"] in new_names and "data_through" in mapping:  # it described the old export
        note = f"data_through was {mapping.pop('data_through')}, and is now the latest date in the files."
    rename_files(mapping, new_names)
    if mapping != read_version_mapping(version):
        draft.write_mapping(mapping)
    return note


def _append_tables(draft: Draft, version: Path, new_files: list[Path]) -> list[str]:
    """Replace each dated table of `draft` that is among `new_files` with its union with that of `version`.

    Return the faults of the unions.
    """
    spec = read_spec(draft.dataset_file)
    stored_spec = read_spec(version / DATASET_FILE)
    paths = {path.name: path for path in new_files}
    new_names: dict[str, str] = {}
    faults = []
    for role in (FileRole.CASES, FileRole.DEATHS, FileRole.FLOWS):
        source = getattr(spec, role)
        stored_source = getattr(stored_spec, role)
        if source and stored_source and source.file in paths.keys() - new_names.keys():
            table = append_table(version / stored_source.file, paths[source.file], source)
            file_name = stored_source.file if stored_source.file.endswith(".csv") else f"{stored_source.file}.csv"
            (draft.directory / file_name).write_bytes(table.content)
            new_names[source.file] = file_name
            faults += table.faults
    if not new_names:
        raise InputError("Only a table of cases, deaths or flows can be appended.")
    mapping = draft.read_mapping()
    rename_files(mapping, new_names)
    draft.write_mapping(mapping)
    return faults
