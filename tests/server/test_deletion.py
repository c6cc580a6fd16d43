"""After a deletion, no byte of the data directory has the marker that was planted in the dataset's rows."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.load import load_dataset
from epicarta.data.storage import exchange
from epicarta.data.storage.cache import open_cache
from epicarta.data.storage.results import store_result
from epicarta.data.storage.versions import list_stored_datasets, list_versions
from epicarta.models.common.settings import FitSettings
from epicarta.server.deletion import delete_dataset, finish_deletions
from epicarta.server.jobs import prefetch
from epicarta.server.jobs.backend import get_job_queue
from epicarta.server.jobs.queue import FitTask, run_job
from epicarta.server.publishing.playlist import publish_entry, read_entries
from tests.support.deletion import MAPPING, MARKED_EXPORT, MARKER, find_marked_files
from tests.support.drafts import FIRST_EXPORT, create_draft, load_case_total
from tests.support.factories import COUNTS


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    get_job_queue.cache_clear()
    yield tmp_path
    get_job_queue.cache_clear()


@pytest.fixture
def name(data_directory):
    return create_draft({"cases.csv": MARKED_EXPORT}, MAPPING).save_version()


def refuse_with_marker(_progress):
    raise InputError(f"{MARKER} has too few cases.")


def start_idle_job(monkeypatch, dataset_name):
    """Submit a job on `dataset_name` whose process only waits, and return the process and the job's id."""
    process = subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE)
    queue = get_job_queue()
    monkeypatch.setattr(queue._fork_server, "launch_process", lambda _target: process.pid)
    task = FitTask(refuse_with_marker, load_dataset(dataset_name), FitSettings())
    assert queue.submit_job(dataset_name, dataset_name, task, is_analyst=True) is None
    return process, queue.store.get(f"ticket:{dataset_name}")


def test_no_file_keeps_marker(data_directory, name, monkeypatch):
    edited_draft = Draft.start_import().copy_version(list_versions(name)[-1])
    edited_draft.get_file("cases.csv").write_text(MARKED_EXPORT + f"2021-03-29,{MARKER},1\n")
    create_draft({"first attempt.csv": MARKED_EXPORT})
    publish_entry(name, "/overview", {"selected": MARKER})
    exchange.store_value("dataset", load_dataset(name))
    store_result("large", MARKER * 10_000)
    store_result("replaced", MARKER * 100)
    store_result("replaced", "")
    (data_directory / "cache/killed-writer.val").write_text(MARKER)
    process, job_id = start_idle_job(monkeypatch, name)
    process.communicate(b"\n")
    run_job(get_job_queue().store, job_id, refuse_with_marker)
    marked_files = find_marked_files(data_directory)
    assert {"cache/cache.db-wal", "jobs/cache.db-wal"} <= set(marked_files)
    assert {path.split("/")[0] for path in marked_files} == {
        "cache",
        "datasets",
        "drafts",
        "jobs",
        "playlists",
        "shared",
    }

    with closing(sqlite3.connect(data_directory / "cache/cache.db")) as other_connection:
        other_connection.execute("SELECT COUNT(*) FROM Cache").fetchall()
        delete_dataset(name)
        assert find_marked_files(data_directory) == []
    assert list_stored_datasets() == []
    with pytest.raises(InputError, match="already saved or deleted"):
        edited_draft.save_version()


def test_other_datasets_keep_versions_drafts_playlists_and_jobs(name, monkeypatch):
    other_name = create_draft({"cases.csv": MARKED_EXPORT}, MAPPING | {"name": "Other"}).save_version()
    publish_entry(other_name, "/overview", {})
    other_draft = Draft.start_import().copy_version(list_versions(other_name)[-1])
    new_draft = create_draft({"cases.csv": FIRST_EXPORT}, {"name": "New", "cases": COUNTS})
    deleted_process, deleted_job_id = start_idle_job(monkeypatch, name)
    other_process, other_job_id = start_idle_job(monkeypatch, other_name)
    with deleted_process, other_process:
        delete_dataset(name)
        assert deleted_process.poll() is not None
        assert [get_job_queue().is_job_alive(job_id) for job_id in (deleted_job_id, other_job_id)] == [False, True]
        other_process.communicate(b"\n")
    assert load_case_total(other_name) == load_case_total(other_draft.dataset_file) == 4 * sum(range(7))
    assert len(read_entries(other_name)) == 1
    assert load_case_total(new_draft.save_version()) == 5


def test_blocked_deletion_is_reported_and_resumed(data_directory, name, monkeypatch):
    monkeypatch.setattr("epicarta.data.storage.erasure.BUSY_TIMEOUT_SECONDS", 0)
    with closing(sqlite3.connect(data_directory / "cache/cache.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT COUNT(*) FROM Cache").fetchall()
        with pytest.raises(InputError, match="still has data on the disk"):
            delete_dataset(name)
    assert list_stored_datasets() == []
    finish_deletions()
    assert find_marked_files(data_directory) == []


def test_pending_prefetch_of_deleted_dataset_stores_nothing(name):
    task = FitTask(refuse_with_marker, load_dataset(name), FitSettings())
    delete_dataset(name)
    prefetch._prefetch_fit(task.key, prefetch.PendingFit(name, task))
    assert len(open_cache()) == 0
    assert list(get_job_queue().store) == []


@pytest.mark.parametrize("unknown_name", ["demo", "..", ""])
def test_name_of_no_stored_dataset_is_refused(name, unknown_name):
    with pytest.raises(InputError, match="no stored dataset"):
        delete_dataset(unknown_name)
    assert list_stored_datasets() == [name]
