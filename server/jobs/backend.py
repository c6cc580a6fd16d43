"""Select the job backend: local processes, or Celery workers when EPICARTA_BROKER is set.

Each backend is imported on use: Celery is optional, and `epicarta run` must not load the web libraries.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from epicarta.data.config import get_broker_url
from epicarta.data.errors import InputError
from epicarta.data.storage.cache import STORAGE_ERRORS
from epicarta.models.runner import DateExecutor
from epicarta.server.jobs.queue import JobQueue
from epicarta.server.jobs.status import BROKER_UNREACHABLE, STORAGE_FAILED, JobOutcome

WORKER_PACKAGES = ("celery", "redis")


@cache
def get_job_queue() -> JobQueue:
    """Return the queue of this process. Raise `InputError` if EPICARTA_BROKER is set but cannot be used."""
    if not get_broker_url():
        from epicarta.server.jobs.local_queue import LocalProcessQueue

        return LocalProcessQueue()
    check_worker_packages()
    from epicarta.server.jobs.celery_queue import CeleryQueue

    return CeleryQueue()


def create_date_executor() -> DateExecutor | None:
    """Return the executor that sends per-date fits to the workers, or None if EPICARTA_BROKER is not set."""
    if not get_broker_url():
        return None
    check_worker_packages()
    from epicarta.server.jobs.celery_queue import CeleryDateExecutor

    return CeleryDateExecutor()


def call_queue(operation: Callable[[], JobOutcome | None]) -> JobOutcome | None:
    """Return `operation()`, or the outcome that describes its input, broker or storage error."""
    try:
        return operation()
    except InputError as error:
        return JobOutcome.from_error(error)
    except ConnectionError:
        return BROKER_UNREACHABLE
    except STORAGE_ERRORS:
        return STORAGE_FAILED


def check_worker_packages() -> None:
    """Raise `InputError` if the `workers` extra is not installed."""
    try:
        for package in WORKER_PACKAGES:
            import_module(package)
    except ModuleNotFoundError as error:
        raise InputError(
            f"EPICARTA_BROKER and `epicarta worker` need the extra 'workers' (missing: {error.name}). "
            "In Epicarta's source directory, run: pip install --constraint constraints.txt --editable '.[workers]'"
        ) from None
