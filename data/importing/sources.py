"""The transfer of a dataset's files into a draft, from the disk or from the URLs of its `[[sources]]`."""

import hashlib
import io
from collections.abc import Iterable, Sequence
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft, sanitize_file_name
from epicarta.data.importing.profile import check_distinct_names
from epicarta.data.importing.replacement import rename_files
from epicarta.data.readers.archives import read_decompressed
from epicarta.data.readers.boundaries import list_component_files
from epicarta.data.spec import Download, read_spec
from epicarta.data.storage.contents import list_input_paths

DOWNLOAD_TIMEOUT_SECONDS = 60


def add_local_files(draft: Draft, paths: Sequence[Path]) -> Path | None:
    """Copy the files at `paths` into `draft`, and return the dataset file among them, which brings the files it names.

    Raises `InputError` if two files have the same base name, or a dataset file is invalid.
    """
    check_distinct_names(paths)
    spec_path = next((path for path in paths if path.suffix.lower() == ".toml"), None)
    if spec_path:
        add_dataset_file(draft, spec_path)
    for path in paths:
        if path != spec_path:
            _add_components(draft, list_component_files(path))
    return spec_path


def add_dataset_file(draft: Draft, spec_path: Path) -> None:
    """Copy the dataset file `spec_path` and the files that it names into `draft`, which has no subdirectories."""
    with spec_path.open("rb") as stream:
        draft.add_file(draft.dataset_file.name, stream)
    new_names: dict[str, str] = {}
    for index, file_name in enumerate(read_spec(spec_path).files, 1):
        base_name = Path(file_name).name
        prefix = f"{index}-" if sanitize_file_name(base_name) in new_names.values() else ""
        _add_components(draft, list_input_paths(spec_path, file_name), prefix)
        new_names[file_name] = sanitize_file_name(prefix + base_name)
    if any(old_name != new_name for old_name, new_name in new_names.items()):
        mapping = draft.read_mapping()
        rename_files(mapping, new_names)
        draft.write_mapping(mapping)


def add_source(draft: Draft, source: Download, local_directory: Path | None = None) -> None:
    """Add the file of `source` to `draft`, downloaded or found under `local_directory`.

    Raises `InputError` if it is unavailable or does not match its checksum.
    """
    content = _read_local_file(source, local_directory) if local_directory else _download_file(source)
    if source.sha256 and not matches_checksum(source, content):
        raise InputError(f"{source.file} does not match its checksum. Download it again from {source.url}")
    draft.add_file(source.file, io.BytesIO(content))


def matches_checksum(source: Download, content: bytes) -> bool:
    """Return whether `source` has a checksum, and it is that of `content`."""
    return hashlib.sha256(content).hexdigest() == source.sha256


def _add_components(draft: Draft, paths: Iterable[Path], prefix: str = "") -> None:
    for path in paths:
        with path.open("rb") as stream:
            draft.add_file(prefix + path.name, stream)


def _download_file(source: Download) -> bytes:
    if urlsplit(source.url).scheme not in ("http", "https"):
        raise InputError(f"The url of {source.file} under [[sources]] must start with https:// or http://.")
    try:
        with urlopen(source.url, timeout=DOWNLOAD_TIMEOUT_SECONDS) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"{source.url} cannot be downloaded ({error}). Download the files on another machine, "
            "and pass them to `epicarta update`, or their directory to `epicarta fetch --from`."
        ) from None


def _read_local_file(source: Download, directory: Path) -> bytes:
    """Search `directory` recursively for the source's file name or its URL's base name, with or without `.gz`."""
    for name in (source.file, source.url.rpartition("/")[2]):
        if matches := sorted([*directory.rglob(name), *directory.rglob(f"{name}.gz")]):
            return read_decompressed(matches[0])
    raise InputError(f"There is no {source.file} under {directory}. Download it from {source.url}")
