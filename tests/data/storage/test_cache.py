"""The code digest covers the versions of the numerical libraries."""

import sys
from importlib import metadata

import pytest

from epicarta.data.storage import cache

LIBRARIES = [
    *("numpy", "scipy", "pandas", "geopandas", "shapely", "pyproj", "pyarrow", "numba"),
    *("scikit_learn", "torch", "gpytorch", "linear_operator", "networkx", "esda", "libpysal"),
]


@pytest.fixture(autouse=True)
def uncached_versions(monkeypatch):
    """Versions are read on every call, and the process-wide cache is left unchanged."""
    monkeypatch.setattr(cache, "read_library_versions", cache.read_library_versions.__wrapped__)


@pytest.mark.parametrize("library", LIBRARIES)
def test_code_digest_changes_with_library_version(tmp_path, monkeypatch, library):
    compute_digest = cache.compute_code_digest.__wrapped__
    installed_digest = compute_digest()
    (tmp_path / f"{library}-999.0.dist-info").mkdir()
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    assert compute_digest() != installed_digest


def test_versions_match_metadata_without_parsing_it_or_importing(monkeypatch):
    expected = {library: metadata.version(library) for library in LIBRARIES}
    with monkeypatch.context() as patch:
        patch.setattr(cache, "metadata", None)
        patch.setattr(sys, "meta_path", [])  # importing a module that is not loaded yet fails
        versions = cache.read_library_versions()
    assert versions == expected


def test_versions_fall_back_to_egg_info_or_none(tmp_path, monkeypatch):
    (tmp_path / "numpy.egg-info").write_text("Name: numpy\nVersion: 9.9\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path / "absent"), str(tmp_path)])
        versions = cache.read_library_versions()
    assert versions == dict.fromkeys(LIBRARIES) | {"numpy": "9.9"}
