from contextlib import ExitStack

import psutil
import pytest

from tests.support.client import Client, wait_until
from tests.support.jobs import BLOCKED_STEP, VIEW, create_hotspot_lock
from tests.support.servers import run_preloaded_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(private_dataset_file, isolated_home):
    with run_preloaded_server(private_dataset_file, home=isolated_home) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    return Client(server.url)


def test_identical_requests_share_job_that_stops_when_last_is_cancelled(server, client, private_dataset_file):
    with create_hotspot_lock(private_dataset_file, 3):
        first_handle = client.start_job(**VIEW, clusters=3)
        second_handle = client.start_job(**VIEW, clusters=3)
        client.wait_for_step(second_handle, BLOCKED_STEP)
        client.cancel_job(first_handle)
        assert "cancelled" in client.wait_for_outcome(first_handle)
        assert len(server.list_job_processes()) == 1
        assert client.poll_job(second_handle) == (None, BLOCKED_STEP)
        client.cancel_job(second_handle)
        assert server.list_job_processes() == []


def test_two_jobs_run_ten_wait_and_thirteenth_is_rejected(client, private_dataset_file):
    cluster_counts = range(4, 16)
    with ExitStack() as locks:
        for cluster_count in cluster_counts:
            locks.enter_context(create_hotspot_lock(private_dataset_file, cluster_count))
        handles = [client.start_job(**VIEW, clusters=cluster_count) for cluster_count in cluster_counts]
        assert "Too many fits" in client.wait_for_outcome(client.start_job(**VIEW, clusters=16))
        expected_steps = ["Waiting for other fits to finish"] * 10 + [BLOCKED_STEP] * 2
        wait_until(lambda: sorted(str(client.poll_job(handle).step) for handle in handles) == expected_steps)
        waiting_handle = next(handle for handle in handles if client.poll_job(handle).step != BLOCKED_STEP)
        handles.remove(waiting_handle)
        for handle in handles:
            client.cancel_job(handle)
    assert client.wait_for_outcome(waiting_handle) == ""


def test_killed_fork_server_is_replaced_by_spawned_one(server, client):
    """A spawned fork server is also what macOS and gunicorn always use."""
    (fork_server_process,) = server.process.children()
    fork_server_process.kill()
    wait_until(lambda: fork_server_process.status() == psutil.STATUS_ZOMBIE)
    assert client.wait_for_outcome(client.start_job(**VIEW, clusters=2)) == ""
