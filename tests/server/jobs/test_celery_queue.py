"""Celery on a real Redis, with a server and two workers that each have their own data directory."""

import json
import os
import re
import socket
from base64 import b64decode
from contextlib import ExitStack, contextmanager

import pandas as pd
import psutil
import pytest
import redis
from filelock import FileLock

from epicarta.data.config import get_broker_url
from epicarta.data.load import load_dataset
from epicarta.data.storage import exchange
from epicarta.models import hotspots, runner
from epicarta.models.common.settings import FitSettings
from epicarta.server.jobs import broker
from epicarta.server.jobs.backend import create_date_executor
from epicarta.server.jobs.celery_queue import CeleryQueue
from epicarta.server.jobs.queue import FitTask
from epicarta.server.jobs.status import DONE
from tests.support import servers
from tests.support.client import Client, wait_until
from tests.support.fit_probes import DATES, count_cases, count_cases_by_date
from tests.support.jobs import BLOCKED_STEP, VIEW, compute_hotspot_key

pytestmark = pytest.mark.slow


class Deployment:
    """Redis, the workers and a server of `dataset_file`. All of them stop when `exit_stack` closes."""

    def __init__(self, exit_stack, dataset_file, redis_port, server_home, worker_homes):
        self.exit_stack = exit_stack
        self.dataset_file = dataset_file
        self.redis_port = redis_port
        self.server_home = server_home
        self.worker_homes = worker_homes
        self.start_redis()
        self.workers = [
            exit_stack.enter_context(servers.run_preloaded_command("worker", EPICARTA_HOME=home, EPICARTA_JOBS=1))
            for home in worker_homes
        ]
        server = exit_stack.enter_context(servers.run_preloaded_server(dataset_file, home=server_home))
        self.client = Client(server.url)

    def start_redis(self):
        self.redis_process = self.exit_stack.enter_context(servers.run_redis(self.redis_port, self.server_home))

    def compute_key(self, cluster_count):
        return compute_hotspot_key(self.dataset_file, cluster_count)

    def run_job(self, cluster_count):
        """Run a hot-spot job to its end, and return the message of its outcome."""
        return self.client.wait_for_outcome(self.client.start_job(**VIEW, clusters=cluster_count))

    @contextmanager
    def start_blocked_job(self, cluster_count):
        """Yield the handle of a job that has reached a worker, and waits there for a lock."""
        with ExitStack() as locks:
            for home in self.worker_homes:
                locks.enter_context(FileLock(home / "locks" / self.compute_key(cluster_count)))
            handle = self.client.start_job(**VIEW, clusters=cluster_count)
            self.client.wait_for_step(handle, BLOCKED_STEP)
            yield handle


@pytest.fixture(scope="module")
def deployment(private_dataset_file, isolated_home, tmp_path_factory):
    redis_port = servers.find_free_port()
    worker_homes = [tmp_path_factory.mktemp("worker") for _ in range(2)]
    with pytest.MonkeyPatch.context() as patch, ExitStack() as exit_stack:
        patch.setenv("EPICARTA_BROKER", f"redis://127.0.0.1:{redis_port}/0")
        patch.setenv("EPICARTA_SHARED", str(tmp_path_factory.mktemp("shared")))
        yield Deployment(exit_stack, private_dataset_file, redis_port, isolated_home, worker_homes)


@pytest.fixture(scope="module")
def dataset(private_dataset_file):
    return load_dataset(private_dataset_file)


def test_worker_results_equal_local_fit_and_broker_carries_only_keys(deployment, dataset):
    with socket.create_connection(("127.0.0.1", deployment.redis_port)) as monitor_connection:
        monitor_connection.sendall(b"MONITOR\r\n")
        with deployment.start_blocked_job(11) as blocked_handle:
            assert deployment.run_job(12) == ""  # only the other worker is idle
        assert deployment.client.wait_for_outcome(blocked_handle) == ""
        monitor_connection.sendall(b"QUIT\r\n")
        redis_traffic = monitor_connection.makefile().read()
    for cluster_count in (11, 12):
        local_result = hotspots.fit(dataset, hotspots.Settings(clusters=cluster_count))
        worker_result = runner.get_cached_result(deployment.compute_key(cluster_count))
        pd.testing.assert_frame_equal(
            hotspots.classify(local_result, hotspots.Thresholds()),
            hotspots.classify(worker_result, hotspots.Thresholds()),
            check_exact=True,
        )
    assert deployment.client.fetch_map_payload(VIEW | {"clusters": 12}).json()["layer"]

    message_bodies = re.findall(r'"LPUSH" "epicarta.*?\\"body\\": \\"(.*?)\\"', redis_traffic)
    task_arguments = [argument for body in message_bodies for argument in json.loads(b64decode(body))[0]]
    assert len(task_arguments) >= 4
    assert all(re.fullmatch("[0-9a-f-]+", argument) for argument in task_arguments)
    assert "PATIENT" not in redis_traffic
    assert {path.suffix for path in exchange.get_exchange_directory().iterdir()} == {".pickle"}


def test_date_executor_sends_all_but_last_date_to_workers(deployment, dataset):
    worker_keys = [runner.compute_result_key(count_cases, dataset, FitSettings(as_of=as_of)) for as_of in DATES[:-1]]

    def wait_for_workers(fraction, step):
        wait_until(lambda: all(exchange.has_value(f"result-{key}") for key in worker_keys))

    results = runner.run(count_cases_by_date, dataset, FitSettings(), wait_for_workers, executor=create_date_executor())
    onset_dates = pd.read_csv(deployment.dataset_file.with_name("cases.csv"))["date"]
    assert [case_count for case_count, _ in results] == [(onset_dates <= str(as_of)).sum() for as_of in DATES]
    assert [process_id == os.getpid() for _, process_id in results] == [False] * 7 + [True]


def test_corrupt_result_in_exchange_is_refitted(deployment):
    key = deployment.compute_key(5)
    (exchange.get_exchange_directory() / f"result-{key}.pickle").write_bytes(b"corrupt")
    client = deployment.client
    updates = client.fetch_updates("fit-request.data", {"page": VIEW, "setting": {"clusters": 5}})
    assert client.wait_for_outcome(client.start_job(**updates["job"]["data"]["request"])) == ""
    assert len(runner.get_cached_result(key).clusters) == 5


def test_cancel_kills_job_on_its_worker(deployment):
    with deployment.start_blocked_job(6) as handle:
        pool_processes = [child for worker in deployment.workers for child in worker.children()]
        deployment.client.cancel_job(handle)
        assert "cancelled" in deployment.client.wait_for_outcome(handle)
        wait_until(lambda: not all(process.is_running() for process in pool_processes))


def test_spawned_pool_process_runs_task(deployment, dataset, monkeypatch):
    monkeypatch.setenv("EPICARTA_BROKER", f"redis://127.0.0.1:{deployment.redis_port}/1")  # no other worker reads it
    queue = CeleryQueue()
    task = FitTask(count_cases, dataset, FitSettings(as_of="2021-05-05"))
    with servers.run_preloaded_function(servers.run_spawning_worker, EPICARTA_JOBS=1):
        queue.submit_job("ticket", "town", task, is_analyst=True)
        assert wait_until(lambda: queue.pop_outcome("ticket")) == DONE
        _, process_id = runner.get_cached_result(task.key)
        assert "spawn_main" in " ".join(psutil.Process(process_id).cmdline())


def test_jobs_resume_after_redis_restart(deployment, dataset):
    with deployment.start_blocked_job(7) as handle:
        servers.kill_process_tree(deployment.redis_process)
        deployment.redis_process.wait()
        assert "cannot be reached" in deployment.client.wait_for_outcome(handle)
        assert "cannot be reached" in deployment.run_job(8)
        uncached_dataset = dataset.select(DATES[-1])
        results = runner.run(count_cases_by_date, uncached_dataset, FitSettings(), executor=create_date_executor())
        assert {process_id for _, process_id in results} == {os.getpid()}
    wait_until(lambda: runner.get_cached_result(deployment.compute_key(7)))  # a running fit finishes without Redis
    deployment.start_redis()
    assert deployment.run_job(8) == ""


def test_job_of_killed_worker_is_reported_and_other_worker_reruns_it(deployment):
    with deployment.start_blocked_job(9) as handle, redis.Redis("127.0.0.1", deployment.redis_port) as redis_client:
        active_tasks = broker.get_celery_app(get_broker_url()).control.inspect(limit=2, timeout=30).active()
        (process_id,) = [task["worker_pid"] for tasks in active_tasks.values() for task in tasks]
        busy_worker = psutil.Process(process_id).parent()
        assert busy_worker in deployment.workers
        servers.kill_process_tree(busy_worker)
        (heartbeat_key,) = redis_client.keys(f"epicarta:job:{deployment.compute_key(9)}*")
        assert 0 < redis_client.ttl(heartbeat_key) <= 15
        redis_client.pexpire(heartbeat_key, 500)  # a live job would renew the key, so this only shortens the wait
        assert "before it finished" in deployment.client.wait_for_outcome(handle)
    assert deployment.run_job(9) == ""
