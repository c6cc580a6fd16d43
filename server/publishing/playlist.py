"""The stored list of a dataset's published views, in display order. A damaged entry is skipped, never dropped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from epicarta.data import limits
from epicarta.data.storage.paths import get_playlist_path
from epicarta.data.storage.records import Record, RecordError, edit_record, format_record_path, read_record
from epicarta.models.registry import ANALYSES


class PlaylistEntry(BaseModel):
    """One published view. The field names are those of playlist format 1."""

    model_config = ConfigDict(frozen=True, extra="allow")

    id: str
    path: str  # "/" and the name of the analysis
    dataset: str
    query: dict[str, str]  # the other query parameters of the page's URL
    note: str
    by: str  # the account that published it
    saved: str  # an ISO timestamp

    @property
    def analysis(self) -> str:
        """The name of the analysis whose page shows this view."""
        return self.path.removeprefix("/")

    @field_validator("path")
    @classmethod
    def _check_path(cls, path: str) -> str:
        if path not in {f"/{spec.name}" for spec in ANALYSES}:
            raise ValueError(f"The path {path!r} names no analysis.")
        return path

    @field_validator("saved")
    @classmethod
    def _check_timestamp(cls, saved: str) -> str:
        datetime.fromisoformat(saved)
        return saved


class _PlaylistRecord(Record):
    entries: list[Any] = Field(default_factory=list)  # validated one by one, to confine a fault to its entry


class _ParsedEntries(NamedTuple):
    valid: list[PlaylistEntry]
    damaged: dict[int, object]  # by their numbers in the file, from 1


def read_entries(dataset_name: str) -> list[PlaylistEntry]:
    """Return the valid entries of the playlist of `dataset_name`. Raise `RecordError` if the whole file is unusable."""
    return _read_playlist(dataset_name).valid


def list_playlist_faults(dataset_name: str) -> list[str]:
    """Return a message for each damaged entry of the playlist of `dataset_name`, or one for an unusable file."""
    try:
        damaged_numbers = _read_playlist(dataset_name).damaged
    except RecordError as error:
        return [str(error)]
    file_name = format_record_path(get_playlist_path(dataset_name))
    return [f"Entry {number} of {file_name} is damaged, and is not shown." for number in damaged_numbers]


def publish_entry(dataset_name: str, path: str, query: Mapping[str, str], note: str = "", author: str = "") -> None:
    """Append the view at `path` and `query` with its `note` and `author`. An equal view is updated at its index."""
    entry = PlaylistEntry(
        id=uuid4().hex[:8],
        path=path,
        dataset=dataset_name,
        query=dict(query),
        note=note.strip(),
        by=author,
        saved=datetime.now().astimezone().isoformat(timespec="seconds"),
    )
    with _edit_entries(dataset_name) as entries:
        views = [(other.path, other.query) for other in entries]
        if (path, query) in views:
            index = views.index((path, entry.query))
            entries[index] = entry.model_copy(update={"id": entries[index].id})
        else:
            entries.append(entry)
        limits.check_playlist(len(entries), note)


def move_entry(dataset_name: str, entry_id: str, offset: int) -> None:
    """Move the entry `entry_id` by `offset`. An id, unlike an index, stays valid when another user edits the list."""
    with _edit_entries(dataset_name) as entries:
        entry_ids = [entry.id for entry in entries]
        if entry_id in entry_ids:
            index = entry_ids.index(entry_id)
            entries.insert(max(index + offset, 0), entries.pop(index))


def remove_entry(dataset_name: str, entry_id: str) -> None:
    """Remove the entry `entry_id` from the playlist of `dataset_name`, if it is there."""
    with _edit_entries(dataset_name) as entries:
        entries[:] = [entry for entry in entries if entry.id != entry_id]


def _read_playlist(dataset_name: str) -> _ParsedEntries:
    return _parse_entries(read_record(get_playlist_path(dataset_name), _PlaylistRecord))


def _parse_entries(record: _PlaylistRecord) -> _ParsedEntries:
    parsed = _ParsedEntries([], {})
    for number, values in enumerate(record.entries, 1):
        try:
            parsed.valid.append(PlaylistEntry.model_validate(values))
        except ValidationError:
            parsed.damaged[number] = values
    return parsed


@contextmanager
def _edit_entries(dataset_name: str) -> Iterator[list[PlaylistEntry]]:
    """Yield the valid entries of `dataset_name`, and write them back with the damaged ones unchanged."""
    with edit_record(get_playlist_path(dataset_name), _PlaylistRecord) as record:
        parsed = _parse_entries(record)
        yield parsed.valid
        record.entries = [entry.model_dump() for entry in parsed.valid]
        for number, values in parsed.damaged.items():
            record.entries.insert(number - 1, values)
