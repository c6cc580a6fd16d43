"""A full disk, concurrent updates and a killed server lose no stored data."""

import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest

from epicarta.data.importing.drafts import Draft
from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import create_lock
from epicarta.data.storage.versions import METADATA_FILE, list_versions
from epicarta.server.deletion import delete_dataset
from epicarta.server.publishing.playlist import publish_entry, read_entries
from tests.support.client import Client, wait_until
from tests.support.jobs import BLOCKED_STEP, VIEW, create_hotspot_lock
from tests.support.servers import run_preloaded_server

pytestmark = pytest.mark.slow


@pytest.fixture
def stored_name(private_dataset_file):
    return Draft.start_import().copy_version(private_dataset_file.parent).save_version()


@pytest.fixture
def server(stored_name, isolated_home):
    with run_preloaded_server(stored_name, home=isolated_home) as server:
        yield server


def count_rows(source):
    return load_dataset(source).reports[0].total


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_full_disk_is_reported_and_leaves_stored_data_unchanged(server, stored_name, private_dataset_file):
    """A file size limit of 0 makes writes fail, as a full disk does."""
    publish_entry(stored_name, "/hotspots", {}, "existing note")
    view = VIEW | {"dataset": stored_name}
    draft_token = Draft.start_import().token
    client = Client(server.url)
    assert client.wait_for_outcome(client.start_job(**view)) == ""
    client.fetch_map_payload(view).raise_for_status()

    with create_hotspot_lock(stored_name, 2):
        running_handle = client.start_job(**view, clusters=2)
        client.wait_for_step(running_handle, BLOCKED_STEP)
        for process in (server.process, *server.list_job_processes()):
            process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    for handle in (running_handle, client.start_job(**view, clusters=2)):
        assert "disk may be full" in client.wait_for_outcome(handle)
    assert "could not be saved" in client.put(f"/drafts/{draft_token}?name=cases.csv", data="date\n").text
    assert "Nothing was changed" in client.publish_view(view, "?selected=1")
    assert client.fetch_map_payload(view | {"ratio": 9}).json()["layer"]

    server.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert client.wait_for_outcome(client.start_job(**view, clusters=2)) == ""
    assert [entry.note for entry in read_entries(stored_name)] == ["existing note"]
    assert count_rows(stored_name) == count_rows(private_dataset_file)
    delete_dataset(stored_name)
    assert read_entries(stored_name) == []


def test_concurrent_updates_each_store_a_version(server, stored_name, private_dataset_file):
    header, *rows = private_dataset_file.with_name("cases.csv").read_text().splitlines(keepends=True)

    def upload_version(index):
        new_row = rows[index].replace("PATIENT", "NEW")
        client = Client(server.url)
        draft_token = Draft.start_import().token
        client.put(f"/drafts/{draft_token}?name=cases.csv", data="".join([header, new_row, *rows]))
        values = {
            "data-newer": {"names": ["cases.csv"]},
            "data-exports": {"token": draft_token, "dataset": stored_name},
        }
        return client.fetch_updates("data-versions", values)["data-outcome"]["children"]

    with ThreadPoolExecutor(2) as pool:
        first_message, second_message = pool.map(upload_version, (500, 600))
    assert "Updated to" in first_message
    assert "Updated to" in second_message
    assert list(map(count_rows, list_versions(stored_name))) == [len(rows), len(rows) + 1, len(rows) + 1]


def test_server_killed_during_import_and_fit_ends_its_jobs_and_keeps_data(server, stored_name, private_dataset_file):
    draft = Draft.start_import().copy_version(private_dataset_file.parent)
    client = Client(server.url)
    server_address = ("127.0.0.1", urlsplit(server.url).port)
    with create_hotspot_lock(stored_name, 17), socket.create_connection(server_address) as upload_connection:
        client.wait_for_step(client.start_job(**VIEW | {"dataset": stored_name}, clusters=17), BLOCKED_STEP)
        request_line = f"PUT /drafts/{draft.token}?name=cases.csv HTTP/1.1"
        upload_connection.sendall(f"{request_line}\r\nHost: 127.0.0.1\r\nContent-Length: 999\r\n\r\ndate,lat".encode())
        with create_lock("store"), ThreadPoolExecutor(1) as pool:  # the lock blocks the save before its final rename
            values = {"data-save": 1, "data-draft": {"token": draft.token, "dataset": stored_name}}
            save_future = pool.submit(client.call_callback, "..data-go.href", values)
            wait_until((draft.directory / METADATA_FILE).exists)
            descendants = server.process.children(recursive=True)
            server.process.kill()
            assert save_future.exception()
        assert len(descendants) >= 2  # the fork server and the job
        wait_until(lambda: all(map(has_exited, descendants)))
    assert len(list_versions(stored_name)) == 1
    assert count_rows(draft.save_version(stored_name)) == count_rows(private_dataset_file)
