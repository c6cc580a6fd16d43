"""Fits that no progress bar waits for: those behind the home page, the wall, exports and a new dataset.

One thread submits them to the job queue, one at a time, the most recently requested first. Failures are cached.
"""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from uuid import uuid4

from epicarta.data.errors import InputError
from epicarta.data.storage.cache import get_cached_value, set_cached_value
from epicarta.data.storage.catalog import get_served_datasets
from epicarta.models import runner
from epicarta.models.common.progress import ProgressCallback
from epicarta.server.jobs.backend import call_queue, create_date_executor, get_job_queue
from epicarta.server.jobs.queue import FitTask, execute_task
from epicarta.server.jobs.status import JobOutcome, JobStatus

MAX_PENDING_COUNT = 24
POLL_SECONDS = 0.1
FAILURE_EXPIRY_SECONDS = {JobStatus.REFUSED: 24 * 3600, JobStatus.STOPPED: 60}


class PendingFit(NamedTuple):
    """A `task` on the served dataset `dataset_name`."""

    dataset_name: str
    task: FitTask


class _Prefetcher:
    """A bounded list of pending fits, and the daemon thread that submits them."""

    def __init__(self) -> None:
        self._pending: dict[str, PendingFit] = {}
        self._condition = threading.Condition()
        threading.Thread(target=self._run_forever, daemon=True).start()

    def enqueue_fits(self, fits: Sequence[PendingFit]) -> None:
        """Put `fits` at the front of the list."""
        with self._condition:
            merged = {fit.task.key: fit for fit in fits} | self._pending
            self._pending = dict(list(merged.items())[:MAX_PENDING_COUNT])
            self._condition.notify()

    def _run_forever(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._pending)
                key = next(iter(self._pending))
                fit = self._pending.pop(key)
            try:
                _prefetch_fit(key, fit)
            except Exception:  # the thread must survive any error
                logging.getLogger(__name__).exception("A prefetched fit failed")


def enqueue_fits(fits: Sequence[PendingFit]) -> None:
    """Schedule `fits` ahead of earlier ones, and return at once."""
    if fits:
        _get_prefetcher().enqueue_fits(fits)


def run_fit(fit: PendingFit, progress: ProgressCallback) -> None:
    """Run `fit` in this process, reporting to `progress`. Cache a refusal; raise `InputError` for other failures."""
    outcome = execute_task(lambda _: fit.task, progress, create_date_executor())
    _cache_failure(fit.task.key, outcome)
    is_recorded_refusal = outcome.status is JobStatus.REFUSED and get_cached_failure(fit.task.key) is not None
    if outcome.status is not JobStatus.DONE and not is_recorded_refusal:
        raise InputError(outcome.message)


def get_cached_failure(key: str) -> JobOutcome | None:
    """Return the outcome of the prefetched fit with result `key`, if it failed recently."""
    outcome: JobOutcome | None = get_cached_value(f"failure-{key}")
    return outcome


@cache
def _get_prefetcher() -> _Prefetcher:
    return _Prefetcher()


def _prefetch_fit(key: str, fit: PendingFit) -> None:
    """Run `fit` unless `key` has a result or a failure. Nothing is stored for a dataset that was deleted meanwhile."""
    is_missing = runner.get_cached_result(key) is None and get_cached_failure(key) is None
    if is_missing and fit.dataset_name in get_served_datasets():
        outcome = _run_job(fit)
        if fit.dataset_name in get_served_datasets():
            _cache_failure(key, outcome)


def _run_job(fit: PendingFit) -> JobOutcome:
    ticket = uuid4().hex
    outcome = call_queue(lambda: get_job_queue().submit_job(ticket, fit.dataset_name, fit.task, is_analyst=True))
    while outcome is None:
        time.sleep(POLL_SECONDS)
        outcome = call_queue(lambda: get_job_queue().pop_outcome(ticket))
    return outcome


def _cache_failure(key: str, outcome: JobOutcome) -> None:
    if outcome.status is not JobStatus.DONE:
        set_cached_value(f"failure-{key}", outcome, FAILURE_EXPIRY_SECONDS[outcome.status])
