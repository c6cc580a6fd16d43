"""The data directory, file locks and atomic writes."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import BaseFileLock, FileLock

from epicarta.data.config import get_home_directory

PARTIAL_FILE_PREFIX = ".partial-"
RENAME_RETRY_DELAYS_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def get_data_directory(name: str) -> Path:
    """Return the subdirectory `name` of the data directory, creating it if necessary.

    Only the current user can open it, because it holds case rows and pickles that are loaded without validation.
    """
    directory = get_home_directory() / name
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory.resolve()


def get_playlist_path(dataset_name: str) -> Path:
    """Return the path of the JSON record that holds the published views of `dataset_name`."""
    return get_data_directory("playlists") / f"{dataset_name}.json"


def create_lock(name: str) -> BaseFileLock:
    """Return the lock `name`, shared by threads and processes. The OS releases it when its holder is killed."""
    return FileLock(get_data_directory("locks") / name)


def rename_with_retry(source: Path, target: Path) -> None:
    """Atomically rename the file or directory `source` to `target`, replacing an existing file.

    Windows raises `PermissionError` while another process has either one open. The rename is then retried after
    each of `RENAME_RETRY_DELAYS_SECONDS`, and the error of the last attempt propagates.
    """
    for delay_seconds in RENAME_RETRY_DELAYS_SECONDS:
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(delay_seconds)
        else:
            return
    source.replace(target)


@contextmanager
def open_atomic(path: Path) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `path` when the block succeeds. On failure, `path` is unchanged."""
    descriptor, partial_name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL_FILE_PREFIX)
    partial_path = Path(partial_name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        rename_with_retry(partial_path, path)
    finally:
        partial_path.unlink(missing_ok=True)
