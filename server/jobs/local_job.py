"""The entry point of a local job's process. It imports no web library, which a spawned process would have to load."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import diskcache
from filelock import BaseFileLock, Timeout

from epicarta.data.config import get_max_concurrency
from epicarta.data.storage.cache import open_disk_cache
from epicarta.data.storage.catalog import load_served_dataset
from epicarta.data.storage.paths import create_lock, get_data_directory
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.common.settings import FitSettings
from epicarta.server.jobs.queue import INITIAL_PROGRESS, FitTask, run_job
from epicarta.server.logs import configure_logging

JOB_STORE_BYTES = 2**26
SLOT_POLL_SECONDS = 0.1


def open_job_store() -> diskcache.Cache:
    """Return the job store that the web processes and the jobs of this machine share."""
    return open_disk_cache(get_data_directory("jobs"), JOB_STORE_BYTES)


def run_local_job(job_id: str, function: Callable[..., Any], dataset_name: str, settings: FitSettings) -> None:
    """Wait for a concurrency slot, then run `function` with `settings` on `dataset_name` as the job `job_id`."""
    configure_logging()
    slot_locks = [create_lock(f"slot-{index}") for index in range(get_max_concurrency())]

    def prepare_task(progress: ProgressCallback) -> FitTask:
        while not _acquire_any_lock(slot_locks):  # the operating system releases it when this process exits
            progress(INITIAL_PROGRESS, "Waiting for other fits to finish")
            time.sleep(SLOT_POLL_SECONDS)
        return FitTask(function, load_served_dataset(dataset_name), settings)

    run_job(open_job_store(), job_id, prepare_task)


def _acquire_any_lock(locks: Sequence[BaseFileLock]) -> bool:
    for lock in locks:
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return True
    return False
