"""The key-value store that web processes and workers share: one atomically written pickle per key."""

import os
import pickle
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from epicarta.data.config import get_cache_size_bytes, get_shared_directory
from epicarta.data.storage.paths import get_data_directory, open_atomic


def get_exchange_directory() -> Path:
    """Return the store's directory. It is a subdirectory of the shared one, so that only this user can open it."""
    directory = (get_shared_directory() or get_data_directory("shared")) / "exchange"
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def has_value(key: str) -> bool:
    """Return whether a value is stored under `key`."""
    return _get_value_path(key).exists()


def store_value(key: str, value: object) -> None:
    """Store `value` under `key`, after evicting the values that exceed the cache size."""
    _evict_values(get_cache_size_bytes())
    with open_atomic(_get_value_path(key)) as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def load_value(key: str) -> Any:
    """Return the value stored under `key`, or None. A corrupt file is deleted, so that it is written again."""
    path = _get_value_path(key)
    try:
        with path.open("rb") as file:
            os.utime(path)
            return pickle.load(file)
    except FileNotFoundError:
        return None
    except (OSError, MemoryError):
        raise
    except Exception:  # unpickling corrupt bytes can raise any exception
        path.unlink(missing_ok=True)
        return None


def clear_values() -> None:
    """Delete every stored value."""
    for path in get_exchange_directory().iterdir():
        path.unlink(missing_ok=True)


def _get_value_path(key: str) -> Path:
    if not re.fullmatch(r"[\w-]+", key):
        raise ValueError(f"The key {key!r} may contain only word characters and hyphens.")
    return get_exchange_directory() / f"{key}.pickle"


def _evict_values(max_total_bytes: int) -> None:
    """Delete the least recently used files until the rest take at most `max_total_bytes`."""
    total_bytes = 0
    with suppress(FileNotFoundError):  # another process is evicting concurrently
        for path in sorted(get_exchange_directory().iterdir(), key=lambda path: -path.stat().st_mtime):
            total_bytes += path.stat().st_size
            if total_bytes > max_total_bytes:
                path.unlink()
