"""Removal of deleted values from the files of a disk cache."""

import sqlite3
from contextlib import closing
from pathlib import Path

import diskcache

from epicarta.data.errors import InputError

BUSY_TIMEOUT_SECONDS = 30


def erase_deleted_values(cache: diskcache.Cache) -> None:
    """Rewrite `cache` so that no file holds a deleted or expired value. Other processes can keep it open.

    SQLite leaves deleted rows in unused space and in its write-ahead log, and a killed writer leaves a value file
    without a row. Raises `InputError` if a reader blocks the truncation of the log.
    """
    cache.expire(retry=True)
    cache.check(fix=True, retry=True)  # runs VACUUM, and deletes the files without a row
    with closing(sqlite3.connect(Path(cache.directory, diskcache.core.DBNAME), BUSY_TIMEOUT_SECONDS)) as connection:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise InputError(f"Another process kept the database in {cache.directory} busy for {BUSY_TIMEOUT_SECONDS} s.")
