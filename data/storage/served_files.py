"""Dataset files that are served by path. Changed files go live only if they pass the comparison of an update."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import NamedTuple

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.load import (
    FileSignature,
    cache_dataset,
    get_cached_dataset,
    get_dataset_key,
    load_dataset,
    read_signatures,
)
from epicarta.data.spec import read_spec
from epicarta.data.storage.cache import get_cached_value, open_cache, set_cached_value
from epicarta.data.storage.comparison import Comparison, compare_datasets

HELD_UPDATE_NOTICE = "The data files have changed and look incomplete, so these are the previous data."


class HeldUpdate(NamedTuple):
    """A change of the files that has not gone live. Unreadable files have only `faults`."""

    faults: list[str]
    comparison: Comparison | None = None
    source_digest: str | None = None


class ServedFile(NamedTuple):
    """The last accepted `dataset` of a dataset file, and the change that is held back, if any."""

    dataset: Dataset
    held_update: HeldUpdate | None = None


class _CheckedState(NamedTuple):
    """The inputs of the last check. The date decides which dates are in the future."""

    signatures: tuple[FileSignature, ...]
    today: date


_checked_states: dict[Path, _CheckedState] = {}
_served_files: dict[Path, ServedFile] = {}


def load_served_file(spec_path: Path) -> ServedFile:
    """Return the state of the dataset file `spec_path`.

    The accepted data are recorded in the cache, so that all processes serve the same, also after a restart. Raises
    `InputError` if the files are invalid and there are no accepted data under the same dataset file.
    """
    state = _CheckedState(read_signatures(spec_path), date.today())
    served_file = _served_files.get(spec_path)
    if served_file is None or _checked_states.get(spec_path) != state or _is_hold_outdated(spec_path, served_file):
        served_file = _check_files(spec_path)
        _served_files[spec_path] = served_file
        _checked_states[spec_path] = state
        accept_files(spec_path, served_file.dataset.source_digest)
    return served_file


def accept_files(spec_path: Path, source_digest: str) -> None:
    """Record that the files of `spec_path` may be served while they have `source_digest`."""
    set_cached_value(_get_acceptance_key(spec_path), source_digest)


def clear_cache_except_accepted(spec_paths: Iterable[Path]) -> None:
    """Empty the cache, except for the last accepted data of `spec_paths`, which cannot be recomputed."""
    retained_keys = set()
    for spec_path in spec_paths:
        if digest := _get_accepted_digest(spec_path):
            retained_keys |= {_get_acceptance_key(spec_path), get_dataset_key(digest)}
    cache = open_cache()
    for key in set(cache) - retained_keys:
        cache.delete(key, retry=True)


def _get_acceptance_key(spec_path: Path) -> str:
    return f"served-{spec_path}"


def _get_accepted_digest(spec_path: Path) -> str | None:
    digest: str | None = get_cached_value(_get_acceptance_key(spec_path))
    return digest


def _is_hold_outdated(spec_path: Path, served_file: ServedFile) -> bool:
    return bool(served_file.held_update) and _get_accepted_digest(spec_path) != served_file.dataset.source_digest


def _check_files(spec_path: Path) -> ServedFile:
    accepted_digest = _get_accepted_digest(spec_path)
    try:
        dataset = load_dataset(spec_path)
    except InputError as error:
        if accepted := _load_accepted_dataset(spec_path, accepted_digest):
            return ServedFile(accepted, HeldUpdate([str(error)]))
        raise
    if dataset.source_digest != accepted_digest and (accepted := _load_accepted_dataset(spec_path, accepted_digest)):
        comparison = compare_datasets(accepted, dataset)
        if comparison.faults:
            return ServedFile(accepted, HeldUpdate(comparison.faults, comparison, dataset.source_digest))
    return ServedFile(dataset)


def _load_accepted_dataset(spec_path: Path, accepted_digest: str | None) -> Dataset | None:
    """Return the last accepted data, or None if the dataset file has changed in more than `data_through`.

    Such a change is deliberate, and may have made the dataset private.
    """
    dataset = get_cached_dataset(accepted_digest) if accepted_digest else None
    if dataset is None and spec_path in _served_files:
        dataset = _served_files[spec_path].dataset
        cache_dataset(dataset)  # it was evicted, and the job processes read it from there
    if dataset is None:
        return None
    spec = read_spec(spec_path)
    return dataset if spec.model_copy(update={"data_through": dataset.spec.data_through}) == dataset.spec else None
