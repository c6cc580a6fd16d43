"""Drafts: datasets that are being imported. A draft's dataset file can refer only to files uploaded to it."""

import re
import shutil
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self
from uuid import uuid4

import tomli_w

from epicarta.data import limits
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, format_list
from epicarta.data.load import load_dataset
from epicarta.data.readers.boundaries import list_component_files
from epicarta.data.spec import RawSection, parse_toml, read_spec
from epicarta.data.storage.paths import PARTIAL_FILE_PREFIX, get_data_directory, open_atomic
from epicarta.data.storage.versions import DATASET_FILE, VersionDetails, commit_version, is_stored_version

DRAFT_TTL_SECONDS = 24 * 3600
MAX_FILE_NAME_CHARACTERS = 80
ORIGIN_FILE = ".origin"  # holds the name of the stored dataset that a draft belongs to
BASE_VERSION_FILE = ".base"  # holds the name of the version that a draft was copied from
_RESERVED_NAME_PATTERN = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d|)(\.|$)")  # Windows devices, or an empty name


@dataclass(frozen=True)
class Draft:
    """A directory of uploaded files and their dataset file. A malformed `token` raises `InputError`."""

    token: str

    def __post_init__(self) -> None:
        if not re.fullmatch("[0-9a-f]{32}", self.token):
            raise InputError("The token of this import is invalid. Reload the page.")

    @classmethod
    def start_import(cls) -> Self:
        """Return an empty draft. Drafts unmodified for `DRAFT_TTL_SECONDS` are deleted, since they hold case rows."""
        for directory in get_data_directory("drafts").iterdir():
            with suppress(FileNotFoundError):  # it was saved concurrently
                if time.time() - directory.stat().st_mtime > DRAFT_TTL_SECONDS:
                    shutil.rmtree(directory, ignore_errors=True)
        return cls(uuid4().hex)

    @property
    def directory(self) -> Path:
        """The draft's directory, which is created on access."""
        directory = get_data_directory("drafts") / self.token
        directory.mkdir(exist_ok=True)
        return directory

    @property
    def dataset_file(self) -> Path:
        """The path of the draft's dataset file, which may not exist yet."""
        return self.directory / DATASET_FILE

    def list_files(self) -> list[Path]:
        """Return the uploaded files in order of name, without the dataset file."""
        return sorted(path for path in self.directory.glob("[!.]*") if path != self.dataset_file)

    def get_file(self, name: object) -> Path:
        """Return the uploaded file `name`, an unvalidated value. Raises `InputError` if there is none."""
        paths = {path.name: path for path in self.list_files()}
        if not isinstance(name, str) or name not in paths:
            raise InputError(
                f"'{name}' is not one of the uploaded files ({format_list(paths)}). "
                "Upload it, and name it without a directory."
            )
        return paths[name]

    def copy_version(self, version_directory: Path) -> Self:
        """Copy the files of `version_directory` into this draft, and return the draft."""
        self.set_origin(version_directory.parent.name)
        for path in version_directory.glob("[!.]*"):
            shutil.copyfile(path, self.directory / path.name)
        if is_stored_version(version_directory):
            (self.directory / BASE_VERSION_FILE).write_text(version_directory.name, "utf-8")
        return self

    def read_base_version(self) -> str | None:
        """Return the name of the version that the draft started from, or None."""
        path = self.directory / BASE_VERSION_FILE
        return path.read_text("utf-8") if path.exists() else None

    def set_origin(self, name: str) -> None:
        """Record that the draft belongs to the stored dataset `name`, so that it is deleted with that dataset."""
        (self.directory / ORIGIN_FILE).write_text(name, "utf-8")

    def add_file(self, name: str, stream: IO[bytes]) -> str:
        """Store `stream` under the sanitized `name`, and return that name. A TOML file becomes the dataset file.

        Raises `InputError` if it exceeds the upload limit.
        """
        name = DATASET_FILE if name.lower().endswith(".toml") else sanitize_file_name(name)
        with open_atomic(self.directory / name) as file:
            while block := stream.read(2**20):
                limits.check_upload_size(name, file.tell() + len(block))
                file.write(block)
        return name

    def read_mapping(self) -> RawSection:
        """Return the unvalidated dataset file, empty if there is none. Raises `InputError` if it is not TOML."""
        if not self.dataset_file.exists():
            return {}
        return parse_toml(self.dataset_file.read_text("utf-8-sig", errors="replace"), DATASET_FILE)

    def write_mapping(self, mapping: RawSection) -> None:
        """Replace the dataset file with `mapping`."""
        with open_atomic(self.dataset_file) as file:
            tomli_w.dump(mapping, file)

    def load_dataset(self) -> Dataset:
        """Return the draft's dataset. Raises `InputError` if it is invalid or refers to a file outside the draft."""
        self._resolve_referenced_files()
        return load_dataset(self.dataset_file)

    def save_version(self, name: str | None = None, details: VersionDetails | None = None) -> str:
        """Commit the draft with `details` as the next version of `name`, or as a new dataset. Return the stored name.

        Raises `InputError` if the draft is invalid. It is not compared with the current version: see `saving`.
        """
        dataset = self.load_dataset()
        return self.commit_files(name or dataset.name, details, is_new_dataset=not name)

    def commit_files(self, name: str, details: VersionDetails | None, *, is_new_dataset: bool = False) -> str:
        """Pass the dataset file and the files that it refers to, unparsed, to `commit_version`. The rest is deleted."""
        partial_files = self.directory.glob(f"{PARTIAL_FILE_PREFIX}*")
        for path in {*self.list_files(), *partial_files} - self._resolve_referenced_files():
            path.unlink()
        for file_name in (ORIGIN_FILE, BASE_VERSION_FILE):
            (self.directory / file_name).unlink(missing_ok=True)
        return commit_version(self.directory, name, details, is_new_dataset=is_new_dataset)

    def delete_files(self) -> None:
        """Delete the draft's directory."""
        shutil.rmtree(self.directory, ignore_errors=True)

    def _resolve_referenced_files(self) -> set[Path]:
        """Return the files that the dataset file refers to. Raises `InputError` for one that was not uploaded."""
        if not self.dataset_file.is_file():
            raise InputError("This import has no files, or was already saved or deleted. Drop the files again.")
        spec = read_spec(self.dataset_file)
        return {path for name in spec.files for path in list_component_files(self.get_file(name))}


def read_origin(draft_directory: Path) -> str | None:
    """Return the name of the stored dataset that the draft in `draft_directory` belongs to, or None."""
    path = draft_directory / ORIGIN_FILE
    return path.read_text("utf-8", errors="replace") if path.exists() else None


def sanitize_file_name(name: str) -> str:
    """Return `name` as a base name that cannot refer to another directory or a device. Any script is allowed."""
    base_name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])
    sanitized = re.sub(r"[^\w.()+ -]", "_", base_name)[-MAX_FILE_NAME_CHARACTERS:].strip(". ")
    return f"_{sanitized}" if _RESERVED_NAME_PATTERN.match(sanitized) else sanitized
