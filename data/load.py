"""Load a dataset by path or name. Its files are parsed once, and later loads come from memory or the disk cache."""

import tempfile
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from epicarta.data.builders.dataset import parse_dataset
from epicarta.data.dataset import Dataset
from epicarta.data.digests import compute_content_digest, derive_digest
from epicarta.data.errors import InputError
from epicarta.data.events import MIN_EXPORT_COUNT
from epicarta.data.spec import EventSource, Spec, read_spec
from epicarta.data.storage.cache import compute_code_digest, get_cached_value, set_cached_value
from epicarta.data.storage.contents import DatasetContents, list_input_paths
from epicarta.data.storage.history import Snapshot, can_infer_report_dates, infer_report_dates
from epicarta.data.storage.paths import get_data_directory
from epicarta.data.storage.versions import DATASET_FILE, is_stored_version, list_earlier_versions, resolve_dataset_file
from epicarta.data.validation.report import FileRole, check_questions

MAX_HISTORY_VERSIONS = 100  # bounds the work after the cache was cleared


class FileSignature(NamedTuple):
    """The metadata that invalidates the in-memory cache."""

    path: Path
    size_bytes: int
    modified_ns: int
    changed_ns: int


def load_dataset(dataset: str | Path) -> Dataset:
    """Return the validated `dataset`: the path of a dataset file, the name of a stored dataset, or `demo`.

    Raises `InputError` if a file is missing or invalid. An ambiguous file is invalid too, unless it is already stored.
    """
    spec_path = resolve_dataset_file(dataset)
    loaded_dataset = _load_files(read_signatures(spec_path), date.today())
    if not is_stored_version(spec_path.parent):
        check_questions(loaded_dataset.reports)
    return loaded_dataset


def clear_memory_cache() -> None:
    """Forget the datasets that this process has loaded. The disk cache is not affected."""
    _load_files.cache_clear()


def read_signatures(spec_path: Path) -> tuple[FileSignature, ...]:
    """Return the signature of `spec_path` and of each file that it names. Raises `InputError` if one is missing."""
    paths = [spec_path]
    for file_name in read_spec(spec_path).files:
        paths += list_input_paths(spec_path, file_name)
    return tuple(map(_read_signature, paths))


def load_version(directory: Path) -> Dataset:
    """Return the stored version in `directory`, without a history from other versions and without caching it."""
    return _load_contents(DatasetContents.read_files(directory / DATASET_FILE), should_cache=False)


def get_cached_dataset(source_digest: str) -> Dataset | None:
    """Return the dataset whose files have `source_digest`, or None if the disk cache does not have it."""
    dataset: Dataset | None = get_cached_value(get_dataset_key(source_digest))
    return dataset


def cache_dataset(dataset: Dataset, cache_key: str | None = None) -> None:
    """Store `dataset` in the disk cache under `cache_key`, by default the key that `get_cached_dataset` reads."""
    has_future_dates = any(report.has_future_dates for report in dataset.reports)
    midnight = datetime.combine(date.today() + timedelta(days=1), time())  # when a future date can become valid
    expiry_seconds = (midnight - datetime.now()).total_seconds() if has_future_dates else None
    set_cached_value(cache_key or get_dataset_key(dataset.source_digest), dataset, expiry_seconds)


def get_dataset_key(source_digest: str) -> str:
    """Return the cache key of the dataset whose files have `source_digest`."""
    return f"dataset-{source_digest}-{compute_code_digest('data')}"


def _read_signature(path: Path) -> FileSignature:
    status = path.stat()
    return FileSignature(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4)
def _load_files(signatures: tuple[FileSignature, ...], _today: date) -> Dataset:
    """Load the dataset whose dataset file is the first of `signatures`, with the history of its earlier versions.

    The date is part of the cache key, because it decides which dates are in the future.
    """
    spec_path = signatures[0].path
    contents = DatasetContents.read_files(spec_path)
    versions = list_earlier_versions(spec_path.parent)[-MAX_HISTORY_VERSIONS:]
    if len(versions) + 1 < MIN_EXPORT_COUNT or not _get_undated_sources(contents.spec):
        return _load_contents(contents)
    version_keys = {version: _get_snapshot_key(version) for version in versions}
    cache_key = f"history-{derive_digest(contents.source_digest, *version_keys.values())}"
    dataset: Dataset | None = get_cached_value(cache_key)
    if dataset is None:
        dataset = _add_version_history(_load_contents(contents), version_keys)
        if spec_path.exists():  # else the dataset was deleted meanwhile, and its rows must not return
            cache_dataset(dataset, cache_key)
    return dataset


def _load_contents(contents: DatasetContents, *, should_cache: bool = True) -> Dataset:
    """Return the dataset of `contents`. The readers take paths, so they get private copies of the hashed bytes."""
    if dataset := get_cached_dataset(contents.source_digest):
        return dataset
    with tempfile.TemporaryDirectory(dir=get_data_directory("drafts")) as directory:
        copy_spec = contents.move_files(Path(directory))
        dataset = parse_dataset(copy_spec, Path(directory), contents.name, contents.source_digest)
    dataset = replace(dataset, spec=contents.spec)
    dataset.preset_digest(_derive_loaded_digest(dataset))
    if should_cache and contents.spec_path.exists():
        cache_dataset(dataset)
    return dataset


def _get_undated_sources(spec: Spec) -> dict[FileRole, EventSource]:
    """Return the tables of `spec` whose report dates can be inferred from stored versions."""
    sources = {FileRole.CASES: spec.cases, FileRole.DEATHS: spec.deaths}
    return {role: source for role, source in sources.items() if source and can_infer_report_dates(source)}


def _get_snapshot_key(version: Path) -> str:
    """Return the cache key of the snapshots of `version`. It is never modified, so its files need not be hashed."""
    return f"snapshots-{version}-{version.stat().st_ctime_ns}-{compute_code_digest('data')}"


def _build_snapshots(dataset: Dataset) -> dict[FileRole, Snapshot]:
    tables = {
        FileRole.CASES: (dataset.cases, dataset.spec.cases),
        FileRole.DEATHS: (dataset.deaths, dataset.spec.deaths),
    }
    return {
        role: Snapshot.from_events(events, source, dataset.spec)
        for role, (events, source) in tables.items()
        if events and source
    }


def _load_snapshots(version: Path, cache_key: str) -> dict[FileRole, Snapshot]:
    """Return the snapshots of `version`, cached under `cache_key`. A version that cannot be read has none."""
    snapshots: dict[FileRole, Snapshot] | None = get_cached_value(cache_key)
    if snapshots is None:
        try:
            snapshots = _build_snapshots(load_version(version))
        except (InputError, FileNotFoundError):
            snapshots = {}
        if version.exists():
            set_cached_value(cache_key, snapshots)
    return snapshots


def _add_version_history(dataset: Dataset, version_keys: dict[Path, str]) -> Dataset:
    """Return `dataset` with report dates from the earlier versions in `version_keys`, which has their cache keys."""
    current = _build_snapshots(dataset)
    earlier = [_load_snapshots(version, cache_key) for version, cache_key in version_keys.items()]
    tables = {}
    for role in _get_undated_sources(dataset.spec):
        role_snapshots = [snapshots[role] for snapshots in earlier if role in snapshots]
        events = infer_report_dates(getattr(dataset, role), current[role], role_snapshots)
        if events.has_version_history:
            tables[role.value] = events
    if not tables:
        return dataset
    dated = replace(dataset, cases=tables.get("cases", dataset.cases), deaths=tables.get("deaths", dataset.deaths))
    histories = [(events.export_dates, events.entries[["report_date", "count"]]) for events in tables.values()]
    dated.preset_digest(derive_digest(dataset.digest, list(tables), compute_content_digest(histories)))
    return dated


def _derive_loaded_digest(dataset: Dataset) -> str:
    """Return a digest of the files and the accepted row counts, which grow as future dates become valid."""
    tables = [dataset.cases.entries, dataset.deaths.entries if dataset.deaths else None, dataset.flows]
    return derive_digest(dataset.source_digest, [len(table) for table in tables if table is not None])
