"""The Celery worker and its tasks.

The tasks are defined at module level because a spawned pool process, as on macOS, finds them by importing this module.
"""

import logging
import socket
from contextlib import suppress
from datetime import date
from functools import cache
from uuid import uuid4

from celery import shared_task

from epicarta.data.config import get_broker_url, get_max_concurrency
from epicarta.data.errors import InputError
from epicarta.data.storage import exchange
from epicarta.models import runner
from epicarta.server.garbage_collection import tune_garbage_collector
from epicarta.server.jobs import broker
from epicarta.server.jobs.celery_queue import CeleryDateExecutor, CeleryQueue
from epicarta.server.jobs.queue import run_job
from epicarta.server.jobs.task_exchange import load_task
from epicarta.server.logs import configure_logging


@shared_task(name=broker.FIT_TASK)  # type: ignore[untyped-decorator]
def run_fit_task(job_id: str, key: str) -> None:
    """Run the task stored under `key` as the job `job_id`, unless all its tickets were cancelled."""
    queue = _initialize_process()
    if queue.has_tickets(job_id):
        run_job(queue.store, job_id, lambda _progress: load_task(key), CeleryDateExecutor())


@shared_task(name=broker.DATE_TASK)  # type: ignore[untyped-decorator]
def run_date_task(key: str, iso_date: str) -> None:
    """Run the task stored under `key` as of `iso_date`.

    A failure is not reported to the submitter, which then fits that date itself and gets the same error.
    """
    _initialize_process()
    try:
        with suppress(InputError):
            task = load_task(key)
            runner.run_at_date(task.function, task.dataset, task.settings, date.fromisoformat(iso_date))
    except Exception:  # Celery would log the exception's message, which can quote case data
        logging.getLogger(__name__).exception("A per-date fit failed")


def run_worker() -> None:
    """Consume both queues until interrupted. Raise `InputError` if EPICARTA_BROKER is missing or malformed."""
    if not get_broker_url():
        raise InputError("A worker needs a Redis URL in EPICARTA_BROKER, such as redis://localhost:6379/0.")
    # Report a wrong EPICARTA_BROKER or EPICARTA_SHARED at start-up, not at the first task.
    _initialize_process()
    exchange.get_exchange_directory()
    concurrency = get_max_concurrency()
    print(f"The worker runs up to {concurrency} fits at once (Ctrl+C stops it)", flush=True)
    worker_options = [
        f"--concurrency={concurrency}",
        f"--hostname={uuid4().hex[:8]}@{socket.gethostname()}",
        f"--queues={broker.FIT_TASK},{broker.DATE_TASK}",
        "--without-gossip",
        "--without-heartbeat",
        "--without-mingle",
    ]
    broker.get_celery_app(get_broker_url()).worker_main(["--quiet", "worker", *worker_options])


@cache
def _initialize_process() -> CeleryQueue:
    """Configure this process and return its queue. A spawned pool process inherits neither from the worker."""
    tune_garbage_collector()
    configure_logging()
    return CeleryQueue()
