"""Which file of a dataset a newer file replaces."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from epicarta.data.errors import InputError
from epicarta.data.importing.profile import profile_file
from epicarta.data.importing.propose import is_deaths_table
from epicarta.data.spec import RawSection
from epicarta.data.validation.report import FileRole

MIN_COLUMN_SIMILARITY = 0.3


class _Similarity(NamedTuple):
    column_jaccard_index: float
    has_same_role: bool  # both or neither hold deaths


def list_file_sections(mapping: RawSection) -> list[RawSection]:
    """Return the sections of `mapping` that name an input file, without copying them."""
    values = []
    for role in FileRole:
        value = mapping.get(role, [])
        values += value if isinstance(value, list) else [value]
    return [value for value in values if isinstance(value, dict) and "file" in value]


def rename_files(mapping: RawSection, new_names: Mapping[str, str]) -> None:
    """Replace the file names in `mapping` that are keys of `new_names`."""
    for section in list_file_sections(mapping):
        section["file"] = new_names.get(section["file"], section["file"])


def compute_column_similarity(old_file: Path, new_file: Path, section: RawSection) -> float:
    """Return the Jaccard index of the column names of two files, read with `section`, or 0 if one is unreadable."""
    try:
        old_columns = set(map(str.casefold, profile_file(old_file, section).column_types))
        new_columns = set(map(str.casefold, profile_file(new_file, section).column_types))
    except InputError:
        return 0
    return len(old_columns & new_columns) / len(old_columns | new_columns)


def find_replaced_file(new_file: Path, mapping: RawSection, directory: Path) -> str:
    """Return the file of `mapping` in `directory` with the name of `new_file`, or else the most similar columns.

    Raises `InputError` if no file is similar, or two are equally so.
    """
    sections = {section["file"]: section for section in reversed(list_file_sections(mapping))}
    if new_file.name in sections:
        return new_file.name
    deaths_file = mapping.get(FileRole.DEATHS, {}).get("file")

    def compute_similarity(file_name: str) -> _Similarity:
        jaccard_index = compute_column_similarity(directory / file_name, new_file, sections[file_name])
        is_deaths = bool(jaccard_index) and is_deaths_table(profile_file(new_file, sections[file_name]))
        return _Similarity(jaccard_index, has_same_role=is_deaths == (file_name == deaths_file))

    similarities = {file_name: compute_similarity(file_name) for file_name in sorted(sections)}
    best_file, *other_files = sorted(similarities, key=similarities.__getitem__, reverse=True)
    if similarities[best_file].column_jaccard_index < MIN_COLUMN_SIMILARITY:
        profile_file(new_file)  # raises the more specific error if the file is unreadable
        raise InputError(
            f"{new_file.name} has other columns than any file of this dataset. Change the mapping instead."
        )
    if other_files and similarities[other_files[0]] == similarities[best_file]:
        raise InputError(
            f"{new_file.name} could replace {best_file} or {other_files[0]}. Give it the name of one of them."
        )
    return str(best_file)
