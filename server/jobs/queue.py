"""The bounded queue of fits. Requests for the same fit share one job, which stops when the last request is cancelled.

A job store that every web process can read holds these keys. A job id is the result key of its task, a digest of
its dataset's name and a random part.

    ticket:TICKET    the id of the job that the request TICKET waits for
    job:JOB_ID       the job's progress, which expires unless its heartbeat rewrites it
    outcome:JOB_ID   the job's `JobOutcome`
    permit:KEY       permission for a non-analyst to start the fit with this result key
"""

import hashlib
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.storage.cache import STORAGE_ERRORS
from epicarta.models import runner
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.common.settings import FitSettings
from epicarta.server.jobs.status import (
    DONE,
    FAILED,
    KILLED,
    NOT_PERMITTED,
    QUEUE_FULL,
    STORAGE_FAILED,
    JobOutcome,
    JobStatus,
)

MAX_JOB_COUNT = 12  # running and waiting
MAX_VIEWER_JOB_COUNT = MAX_JOB_COUNT // 2
INITIAL_PROGRESS = 0.03
HEARTBEAT_INTERVAL_SECONDS = 0.2
HEARTBEAT_TTL_SECONDS = 15
TICKET_TTL_SECONDS = 24 * 3600
PERMIT_TTL_SECONDS = 3600
OUTCOME_TTL_SECONDS = 3600


class FitTask(NamedTuple):
    """The arguments of `runner.run`."""

    function: Callable[..., Any]
    dataset: Dataset
    settings: FitSettings

    @property
    def key(self) -> str:
        """The cache key of the result."""
        return runner.compute_result_key(self.function, self.dataset, self.settings)


TaskFactory = Callable[[ProgressCallback], FitTask]


class JobStore(Protocol):
    """A key-value store with expiry: the subset of `diskcache.Cache` that the queue uses."""

    def get(self, key: str) -> Any:
        """Return the value of `key`, or None."""

    def set(self, key: str, value: object, expire: int) -> object:
        """Store the JSON-serializable `value` under `key` for `expire` seconds."""

    def delete(self, key: str) -> object:
        """Remove `key` if it exists."""

    def __iter__(self) -> Iterator[str]: ...


class JobQueue(ABC):
    """The bookkeeping that both backends share. A subclass starts and stops the jobs."""

    job_key_prefix = "job:"  # the store has a key with this prefix for every job that may be alive

    def __init__(self, store: JobStore) -> None:
        self.store = store
        self._ticket_lock = threading.Lock()

    @abstractmethod
    def start_job(self, job_id: str, dataset_name: str, task: FitTask) -> None:
        """Start `task`, whose dataset is served as `dataset_name`, as the job `job_id`."""

    @abstractmethod
    def stop_job(self, job_id: str) -> None:
        """Kill the job `job_id`."""

    def is_job_alive(self, job_id: str) -> bool:
        """Return whether the job `job_id` is waiting or running."""
        return self.store.get(f"job:{job_id}") is not None

    def has_tickets(self, job_id: str) -> bool:
        """Return whether any request still waits for the job `job_id`."""
        return any(self._get_job_id(ticket) == job_id for ticket in self._list_ids("ticket:"))

    def grant_permit(self, key: str) -> None:
        """Allow non-analysts to submit the task whose result key is `key`."""
        self.store.set(f"permit:{key}", True, PERMIT_TTL_SECONDS)

    def submit_job(self, ticket: str, dataset_name: str, task: FitTask, *, is_analyst: bool) -> JobOutcome | None:
        """Attach `ticket` to the job that runs `task` on the served dataset `dataset_name`, starting one if needed.

        Return None on success, or the outcome that explains a rejection. Unless `is_analyst`, the task needs a
        permit, and the queue must hold fewer than `MAX_VIEWER_JOB_COUNT` jobs.
        """
        key = task.key
        if not (is_analyst or self.store.get(f"permit:{key}")):
            return NOT_PERMITTED
        max_job_count = MAX_JOB_COUNT if is_analyst else MAX_VIEWER_JOB_COUNT
        with self._ticket_lock:
            live_job_ids = list(filter(self.is_job_alive, self._list_ids(self.job_key_prefix)))
            for job_id in live_job_ids:
                if job_id.startswith(key):
                    self.store.set(f"ticket:{ticket}", job_id, TICKET_TTL_SECONDS)
                    return None
            if len(live_job_ids) >= max_job_count:
                return QUEUE_FULL
            job_id = f"{key}-{_compute_name_digest(dataset_name)}-{uuid4().hex}"
            self.store.set(f"ticket:{ticket}", job_id, TICKET_TTL_SECONDS)
            self.start_job(job_id, dataset_name, task)
        return None

    def get_progress(self, ticket: str) -> tuple[float, str] | None:
        """Return the completed fraction and the current step of the job of `ticket`, or None if it reports none."""
        progress: tuple[float, str] | None = self.store.get(f"job:{self._get_job_id(ticket)}")
        return progress

    def pop_outcome(self, ticket: str) -> JobOutcome | None:
        """Return the outcome of the job of `ticket` and delete the ticket, or return None while the job is alive."""
        job_id = self._get_job_id(ticket)
        # Read liveness first: a job that finishes between the two reads must not be reported as killed.
        is_alive = job_id is not None and self.is_job_alive(job_id)
        stored_outcome = self.store.get(f"outcome:{job_id}")
        if is_alive and not stored_outcome:
            return None
        self.store.delete(f"ticket:{ticket}")
        if not stored_outcome:
            return KILLED
        status, message, is_sensitive = stored_outcome
        return JobOutcome(JobStatus(status), message, is_sensitive)

    def cancel_job(self, ticket: str) -> None:
        """Delete `ticket`, and stop its job if no other ticket waits for it."""
        with self._ticket_lock:
            job_id = self._get_job_id(ticket)
            self.store.delete(f"ticket:{ticket}")
            if job_id and self.is_job_alive(job_id) and not self.has_tickets(job_id):
                self.stop_job(job_id)
                self.store.delete(f"job:{job_id}")

    def delete_jobs(self, dataset_name: str) -> None:
        """Stop the jobs on `dataset_name`, and delete their progress and outcomes, whose messages can quote it."""
        name_digest = _compute_name_digest(dataset_name)
        with self._ticket_lock:
            for job_id in self._list_ids(self.job_key_prefix):
                if name_digest in job_id and self.is_job_alive(job_id):
                    self.stop_job(job_id)
            for key in [key for key in self.store if name_digest in key]:
                self.store.delete(key)

    def _get_job_id(self, ticket: str) -> str | None:
        job_id: str | None = self.store.get(f"ticket:{ticket}")
        return job_id

    def _list_ids(self, prefix: str) -> list[str]:
        return [key.removeprefix(prefix) for key in self.store if key.startswith(prefix)]


def _compute_name_digest(dataset_name: str) -> str:
    return hashlib.sha256(dataset_name.encode()).hexdigest()[:16]


def run_job(store: JobStore, job_id: str, prepare: TaskFactory, executor: runner.DateExecutor | None = None) -> None:
    """Call `execute_task` with `prepare` and `executor`, writing the heartbeat and outcome of `job_id` to `store`."""
    latest_progress = (INITIAL_PROGRESS, "Starting")
    finished_event = threading.Event()

    def record_progress(fraction: float, step: str) -> None:
        nonlocal latest_progress
        latest_progress = (float(fraction), step)

    def send_heartbeats() -> None:
        while not finished_event.wait(HEARTBEAT_INTERVAL_SECONDS):
            with suppress(*STORAGE_ERRORS):
                store.set(f"job:{job_id}", latest_progress, HEARTBEAT_TTL_SECONDS)

    heartbeat_thread = threading.Thread(target=send_heartbeats, daemon=True)
    heartbeat_thread.start()
    outcome = execute_task(prepare, record_progress, executor)
    finished_event.set()
    heartbeat_thread.join()
    with suppress(*STORAGE_ERRORS):
        stored_outcome = (outcome.status.value, outcome.message, outcome.is_sensitive)
        store.set(f"outcome:{job_id}", stored_outcome, OUTCOME_TTL_SECONDS)
        store.delete(f"job:{job_id}")


def execute_task(
    prepare: TaskFactory, progress: ProgressCallback, executor: runner.DateExecutor | None = None
) -> JobOutcome:
    """Run the task that `prepare(progress)` returns, with `executor`, store its result, and return the outcome.

    Every exception becomes an outcome. Only that of an `InputError` carries the exception's message, because any
    other message could quote case data.
    """
    try:
        task = prepare(progress)
        result = runner.run(task.function, task.dataset, task.settings, progress, executor=executor)
        return DONE if runner.persist_result(task.key, result) else STORAGE_FAILED
    except InputError as error:
        return JobOutcome.from_error(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A fit failed")
        return STORAGE_FAILED if isinstance(error, STORAGE_ERRORS) else FAILED
