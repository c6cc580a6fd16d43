"""Every EPICARTA_* environment variable. Each is read on use, so that a child process inherits the configuration."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from epicarta.data.errors import InputError

DEFAULT_CACHE_MB = 2048
DEFAULT_JOB_COUNT = 2


def get_home_directory() -> Path:
    """Return EPICARTA_HOME, or the platform's data directory for this user."""
    return Path(_read_variable("HOME") or platformdirs.user_data_dir("epicarta", appauthor=False))


def get_cache_size_bytes() -> int:
    """Return EPICARTA_CACHE_MB in bytes."""
    return int(_read_number("CACHE_MB", DEFAULT_CACHE_MB) * 2**20)


def get_max_concurrency() -> int:
    """Return EPICARTA_JOBS: the number of fits that one machine runs concurrently, at least 1."""
    return max(int(_read_number("JOBS", DEFAULT_JOB_COUNT)), 1)


def get_broker_url() -> str:
    """Return EPICARTA_BROKER. A non-empty URL moves fits to workers, and their results to the exchange directory."""
    return _read_variable("BROKER")


def get_shared_directory() -> Path | None:
    """Return EPICARTA_SHARED: a directory that the web processes and the workers can all open."""
    directory = _read_variable("SHARED")
    return Path(directory) if directory else None


def get_public_url() -> str:
    """Return EPICARTA_URL: the address at which users reach the server."""
    return _read_variable("URL")


def get_proxy_addresses() -> list[str]:
    """Return the addresses and networks in EPICARTA_PROXY."""
    return _read_variable("PROXY").split()


def get_user_header() -> str:
    """Return EPICARTA_USER_HEADER: the request header in which a proxy names the signed-in user."""
    return _read_variable("USER_HEADER")


def get_dataset_sources() -> dict[str, str]:
    """Return EPICARTA_DATASETS: the path or stored name of each served dataset, by its served name."""
    return dict(json.loads(_read_variable("DATASETS") or "{}"))


def set_dataset_sources(sources: Mapping[str, str]) -> None:
    """Store `sources` in EPICARTA_DATASETS, from which the job processes read them."""
    os.environ["EPICARTA_DATASETS"] = json.dumps(sources)


def _read_variable(name: str) -> str:
    return os.environ.get(f"EPICARTA_{name}", "")


def _read_number(name: str, default: float) -> float:
    text = _read_variable(name)
    try:
        return float(text or default)
    except ValueError:
        raise InputError(f"EPICARTA_{name} must be a number, but is '{text}'.") from None
