"""The disk cache of parsed datasets and results, and the code digest that invalidates its entries."""

import hashlib
import os
import re
import shutil
import sqlite3
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import diskcache

from epicarta.data.config import get_cache_size_bytes
from epicarta.data.storage.paths import get_data_directory

PACKAGE_DIRECTORY = Path(__file__).parents[2]
STORAGE_ERRORS = (OSError, sqlite3.Error)
NUMERICAL_LIBRARIES = (  # distribution names, normalized as in `.dist-info` directories
    "esda",
    "geopandas",
    "gpytorch",
    "libpysal",
    "linear_operator",
    "networkx",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pyproj",
    "scikit_learn",
    "scipy",
    "shapely",
    "torch",
)
_DIST_INFO_PATTERN = re.compile(r"(?P<name>[^-]+)-(?P<version>[^-]+)\.dist-info")


def open_cache() -> diskcache.Cache:
    """Return the cache of parsed datasets and results."""
    # Automatic culling is off: `set_cached_value` culls before it writes, so the newest entry is never evicted.
    return open_disk_cache(
        get_data_directory("cache"), get_cache_size_bytes(), eviction_policy="least-recently-used", cull_limit=0
    )


@cache
def open_disk_cache(directory: Path, size_limit: int, **options: object) -> diskcache.Cache:
    """Return the cache in `directory` with `size_limit` bytes and diskcache's `options`. A corrupt one is emptied."""
    try:
        return diskcache.Cache(directory, size_limit=size_limit, **options)
    except sqlite3.OperationalError:  # locked or out of space, but not corrupt
        raise
    except sqlite3.DatabaseError:
        shutil.rmtree(directory)
        return diskcache.Cache(get_data_directory(directory.name), size_limit=size_limit, **options)


def set_cached_value(key: str, value: object, expire: float | None = None) -> None:
    """Cache `value` under `key`, for `expire` seconds if given. Storage errors, such as a full disk, are ignored."""
    with suppress(*STORAGE_ERRORS):
        open_cache().cull()
        open_cache().set(key, value, expire)


def get_cached_value(key: str) -> Any:
    """Return the value cached under `key`, or None. A corrupt entry counts as a miss, since it can be recomputed."""
    try:
        return open_cache().get(key)
    except diskcache.Timeout:
        raise
    except Exception:  # unpickling corrupt bytes can raise any exception
        return None


@cache
def compute_code_digest(*subpackages: str) -> str:
    """Return a digest of the source files in `subpackages` and the versions of the numerical libraries."""
    digest = hashlib.sha256(repr(read_library_versions()).encode())
    for subpackage in subpackages:
        for path in sorted((PACKAGE_DIRECTORY / subpackage).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def read_library_versions() -> dict[str, str | None]:
    """Return the version of each of `NUMERICAL_LIBRARIES`, or None if it is not installed. None is imported.

    Versions come from the names of `.dist-info` directories, because `importlib.metadata` parses each library's
    whole description and takes many times longer. It is the fallback for other kinds of installation.
    """
    versions: dict[str, str] = {}
    for directory in sys.path:
        with suppress(OSError):  # an entry can be absent, or a zip file
            for match in filter(None, map(_DIST_INFO_PATTERN.fullmatch, os.listdir(directory or "."))):  # noqa: PTH208
                versions.setdefault(match["name"].lower(), match["version"])
    return {name: versions.get(name) or _read_metadata_version(name) for name in NUMERICAL_LIBRARIES}


def _read_metadata_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
