"""Renames are retried on `PermissionError`, which Windows raises while another process has the target open."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from epicarta.data.storage import paths
from epicarta.data.storage.versions import commit_version, list_versions


@pytest.fixture
def rename_mock(monkeypatch):
    """`Path.replace` raises each of `errors` in turn before it succeeds. Sleeps are recorded in `delays`."""
    mock = SimpleNamespace(errors=[], delays=[])
    original_replace = Path.replace

    def replace_path(source, target):
        if mock.errors:
            raise mock.errors.pop()
        return original_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_path)
    monkeypatch.setattr(paths, "time", SimpleNamespace(sleep=mock.delays.append))
    return mock


def test_open_atomic_retries_permission_error(tmp_path, rename_mock):
    rename_mock.errors = [PermissionError] * 3
    with paths.open_atomic(tmp_path / "record") as file:
        file.write(b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"record": b"new"}
    assert len(rename_mock.delays) == 3


@pytest.mark.parametrize(("error", "max_wait_seconds"), [(PermissionError, 2), (OSError, 0)])
def test_open_atomic_keeps_target_after_persistent_error(tmp_path, rename_mock, error, max_wait_seconds):
    (tmp_path / "record").write_bytes(b"old")
    rename_mock.errors = [error] * 100
    with pytest.raises(error), paths.open_atomic(tmp_path / "record") as file:
        file.write(b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"record": b"old"}
    assert sum(rename_mock.delays) <= max_wait_seconds


def test_commit_version_retries_permission_error(tmp_path, empty_home, rename_mock):
    directory = tmp_path / "draft"
    directory.mkdir()
    rename_mock.errors = [PermissionError] * 2
    commit_version(directory, "flu")
    assert [version.name for version in list_versions("flu")] == ["000001"]
    assert len(rename_mock.delays) == 2
