"""The list of the versions of a stored dataset, with what each holds and revised."""

from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.load import load_version
from epicarta.data.storage.cache import compute_code_digest, get_cached_value, set_cached_value
from epicarta.data.storage.comparison import Coverage, compute_revisions
from epicarta.data.storage.versions import VersionSummary, list_versions, read_version_record


class VersionEntry(NamedTuple):
    """One version in the list. If it cannot be read, `description` is the error message."""

    directory_name: str
    save_time: datetime | None
    description: str


def list_version_entries(name: str) -> list[VersionEntry]:
    """Return every version of the stored dataset `name`, newest first."""
    versions = list_versions(name)
    entries = [_describe_version(version, None) for version in versions[:1]]
    entries += [_describe_version(version, previous) for previous, version in pairwise(versions)]
    return entries[::-1]


def load_readable_version(directory: Path) -> Dataset | None:
    """Return the stored version in `directory`, or None if its files are damaged."""
    try:
        return load_version(directory)
    except (InputError, FileNotFoundError):
        return None


def _describe_version(version: Path, previous_version: Path | None) -> VersionEntry:
    try:
        record = read_version_record(version)
        summary = record.summary or _compute_summary(version, previous_version)
    except (InputError, OSError) as error:
        return VersionEntry(version.name, None, str(error))
    revisions = summary.revisions.format_text() if summary.revisions else ""
    sentences = [f"{summary.file_name}: {summary.coverage.format_text()}.", record.note, revisions]
    return VersionEntry(version.name, record.saved, " ".join(filter(None, sentences)))


def _compute_summary(version: Path, previous_version: Path | None) -> VersionSummary:
    """Return the summary of a `version` whose record has none. It is cached, since it takes parsing two versions."""
    cache_key = f"summary-{version}-{version.stat().st_ctime_ns}-{compute_code_digest('data')}"
    summary: VersionSummary | None = get_cached_value(cache_key)
    if summary is None:
        dataset = load_version(version)
        previous = load_readable_version(previous_version) if previous_version else None
        summary = VersionSummary(
            file_name=dataset.spec.cases.file,
            coverage=Coverage.from_dataset(dataset),
            revisions=compute_revisions(previous.cases, dataset.cases) if previous else None,
        )
        set_cached_value(cache_key, summary)
    return summary
