"""Small persistent JSON files. Each has a format version and a schema, and is rewritten atomically under a lock."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from epicarta.data.config import get_home_directory
from epicarta.data.errors import ShareableError
from epicarta.data.storage.paths import create_lock, open_atomic

FORMAT_VERSION = 1


class Record(BaseModel):
    """The base class of the schemas. Unknown keys are preserved when a record is rewritten."""

    model_config = ConfigDict(extra="allow")

    format: Annotated[int, Field(ge=1, strict=True)]


RecordT = TypeVar("RecordT", bound=Record)


class RecordError(ShareableError):
    """The record at `path` cannot be used. The message is its path in the data directory, followed by `problem`."""

    def __init__(self, path: Path, problem: str = "is damaged. Restore it from a backup.") -> None:
        super().__init__(f"{format_record_path(path)} {problem}")


def format_record_path(path: Path) -> str:
    """Return `path` relative to the data directory, or its last two parts if it is outside."""
    home_directory = get_home_directory().resolve()
    if path.is_relative_to(home_directory):
        return path.relative_to(home_directory).as_posix()
    return f"{path.parent.name}/{path.name}"


def read_record(path: Path, schema: type[RecordT]) -> RecordT:
    """Return the record at `path`. A missing file gives the defaults of `schema`, if every field has one.

    Raises `RecordError` if the file is unreadable, invalid or in a newer format, so that it is never overwritten.
    """
    try:
        values = json.loads(path.read_bytes())
    except FileNotFoundError:
        values = {"format": FORMAT_VERSION}
    except OSError as error:
        raise RecordError(path, f"cannot be read: {error.strerror}.") from None
    except ValueError:
        raise RecordError(path) from None
    try:
        if Record.model_validate(values).format > FORMAT_VERSION:
            raise RecordError(path, "was stored by a newer Epicarta. Upgrade to open it.")
        return schema.model_validate(values)
    except ValidationError:
        raise RecordError(path) from None


def write_record(path: Path, record: Record) -> None:
    """Atomically replace the file at `path` with `record`."""
    with open_atomic(path) as file:
        file.write(json.dumps(record.model_dump(mode="json"), indent=1).encode())


@contextmanager
def edit_record(path: Path, schema: type[RecordT]) -> Iterator[RecordT]:
    """Yield `read_record(path, schema)` under a lock, and write it back if the block succeeds."""
    with create_lock("records"):
        record = read_record(path, schema)
        yield record
        write_record(path, record)
