"""Stored datasets, and the resolution of a dataset name to its dataset file.

A stored dataset is a directory of numbered versions, of which the highest is current. A version is an ordinary
dataset directory that is committed by one rename and never modified, so a failure cannot leave a partial version.
"""

import os
import re
import tempfile
import unicodedata
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.errors import InputError, format_suggestion
from epicarta.data.storage.cache import compute_code_digest
from epicarta.data.storage.comparison import Coverage, Revisions
from epicarta.data.storage.paths import create_lock, get_data_directory, rename_with_retry
from epicarta.data.storage.records import FORMAT_VERSION, Record, read_record, write_record

DEMO_NAME = "demo"
DATASET_FILE = "dataset.toml"
METADATA_FILE = ".stored.json"
VERSION_DIGITS = 6
MAX_NAME_CHARACTERS = 50


class VersionSummary(BaseModel):
    """What a version holds, and how it revised the version before it."""

    file_name: str  # of the cases
    coverage: Coverage
    revisions: Revisions | None = None


class VersionDetails(BaseModel):
    """The optional metadata of a version. Earlier releases wrote none."""

    summary: VersionSummary | None = None
    note: str = ""  # how the version was made, as a sentence
    source_path: str | None = None  # of the imported dataset file, from which an update without files reads


class VersionRecord(VersionDetails, Record):
    """The schema of `METADATA_FILE`."""

    saved: datetime


def resolve_dataset_file(dataset: str | Path) -> Path:
    """Return the dataset file of `dataset`: `demo`, a file or directory path, or a stored name.

    Raises `InputError` if there is none, or if its record is damaged or in a newer format.
    """
    if dataset == DEMO_NAME:
        return _ensure_demo_directory() / DATASET_FILE
    for path in (Path(dataset), Path(dataset, DATASET_FILE)):
        if path.is_file():
            return path.resolve()
    stored_names = list_stored_datasets()
    if dataset not in stored_names:
        suggestion = format_suggestion(str(dataset), [DEMO_NAME, *stored_names])
        raise InputError(f"'{dataset}' is neither a dataset file nor a stored dataset. {suggestion}")
    current_version = list_versions(str(dataset))[-1]
    read_version_record(current_version)  # validates the record and its format version
    return current_version / DATASET_FILE


def list_stored_datasets() -> list[str]:
    """Return the sorted names of the datasets that have at least one version."""
    return sorted(path.name for path in get_data_directory("datasets").iterdir() if list_versions(path.name))


def list_versions(name: str) -> list[Path]:
    """Return the version directories of the dataset `name`, oldest first."""
    return sorted((get_data_directory("datasets") / name).glob("[0-9]" * VERSION_DIGITS))


def is_stored_version(directory: Path) -> bool:
    """Return whether `directory` is a committed version of a dataset."""
    return directory.name.isdigit() and len(directory.name) == VERSION_DIGITS and (directory / METADATA_FILE).is_file()


def list_earlier_versions(directory: Path) -> list[Path]:
    """Return the versions that precede `directory`, oldest first. There is none unless it is a stored version."""
    if not is_stored_version(directory):
        return []
    return sorted(path for path in directory.parent.glob("[0-9]" * VERSION_DIGITS) if path.name < directory.name)


def read_version_record(version_directory: Path) -> VersionRecord:
    """Return the metadata of `version_directory`. Raises `RecordError` if it is damaged or in a newer format."""
    return read_record(version_directory / METADATA_FILE, VersionRecord)


def commit_version(
    directory: Path, name: str, details: VersionDetails | None = None, *, is_new_dataset: bool = False
) -> str:
    """Move `directory` into the store as the next version of `name`, with `details`, and return the stored name.

    With `is_new_dataset`, `name` is a title from which an unused name is derived.
    """
    save_time = datetime.now().astimezone().replace(microsecond=0)
    record = VersionRecord(format=FORMAT_VERSION, saved=save_time, **dict(details or {}))
    write_record(directory / METADATA_FILE, record)
    for path in directory.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    with create_lock("store"):
        if is_new_dataset:
            name = _find_unused_name(name)
        dataset_directory = get_data_directory("datasets") / name
        dataset_directory.mkdir(exist_ok=True)
        latest_number = max((int(version.name) for version in list_versions(name)), default=0)
        rename_with_retry(directory, dataset_directory / f"{latest_number + 1:0{VERSION_DIGITS}}")
    return name


def derive_stored_name(title: str) -> str:
    """Return `title` in lower case, with a hyphen for each run of other characters than letters and digits."""
    slug = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", title).lower())
    return slug[:MAX_NAME_CHARACTERS].strip("-") or "dataset"


def _find_unused_name(title: str) -> str:
    slug = derive_stored_name(title)
    candidates = (slug if number == 1 else f"{slug}-{number}" for number in count(1))
    return next(name for name in candidates if name != DEMO_NAME and not list_versions(name))


def _ensure_demo_directory() -> Path:
    """Return the directory of the demo's files, and write them first if this code version has not."""
    directory = get_data_directory(DEMO_NAME) / compute_code_digest("data")
    if not directory.exists():
        with tempfile.TemporaryDirectory(dir=directory.parent) as temporary_directory:
            staging_directory = Path(temporary_directory, DEMO_NAME)
            simulate_demo().write_dataset(staging_directory)
            with suppress(OSError):  # another process has committed the same files
                rename_with_retry(staging_directory, directory)
    return directory
