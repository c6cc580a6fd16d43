"""The adapter between Dash's background callbacks and the job queue. It extends a class that Dash does not document."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

from dash.background_callback.managers import BaseBackgroundCallbackManager

from epicarta.data.storage.cache import STORAGE_ERRORS
from epicarta.server.auth.access import allow_role, is_analyst
from epicarta.server.auth.accounts import Role
from epicarta.server.fit_request import FitRequest, JsonObject
from epicarta.server.jobs.backend import call_queue, get_job_queue
from epicarta.server.jobs.status import JobOutcome, JobStatus
from epicarta.server.results import create_task, redact_outcome


class JobData(TypedDict):
    """The contents of a job store. Writing it starts the job."""

    request: JsonObject  # from `FitRequest.to_json`
    key: str  # of the result
    attempt: str  # a random id, since Dash ignores a write of equal data


class OutcomeData(TypedDict):
    """The contents of an outcome store."""

    status: str  # a `JobStatus`
    message: str
    attempt: str | None


class _JobHandle(NamedTuple):
    """The state of one background callback. Dash signs it, and the browser returns it with each poll."""

    ticket: str
    dataset_name: str
    attempt: str | None
    refusal: Sequence[Any] | None  # the fields of a `JobOutcome`, if the queue did not accept the job


class QueueCallbackManager(BaseBackgroundCallbackManager):
    """Runs background callbacks on the job queue, with Dash's cache key as the ticket.

    Dash's own managers start an unbounded number of jobs, and report nothing when one is killed.
    """

    def __init__(self) -> None:
        super().__init__(cache_by=None)

    def make_job_fn(self, fn: Any, progress: bool, key: Any = None) -> Any:
        """Return `fn` unchanged: it only submits the job, so it runs inside the request."""
        return fn

    def call_job_fn(self, key: str, job_fn: Callable[..., JobOutcome | None], args: Any, context: Any) -> str:
        """Submit the `JobData` in `args` under the ticket `key`, and return the serialised handle."""
        job: JobData = args[0]
        return json.dumps(_JobHandle(key, str(job["request"].get("dataset")), job.get("attempt"), job_fn(key, job)))

    def get_progress(self, key: str) -> tuple[float, str] | None:
        """Return the percentage and the step of the job with the ticket `key`."""
        with suppress(*STORAGE_ERRORS):
            if progress := get_job_queue().get_progress(key):
                fraction, step = progress
                return 100 * fraction, step
        return None

    def get_result(self, key: str, job: Any) -> Any:
        """Return the `OutcomeData` of the ticket `key` and the handle `job`, or `UNDEFINED` while it runs."""
        handle = _JobHandle(*json.loads(job))
        if handle.refusal:
            status, message, is_sensitive = handle.refusal
            outcome: JobOutcome | None = JobOutcome(JobStatus(status), message, is_sensitive)
        else:
            outcome = call_queue(lambda: get_job_queue().pop_outcome(key))
        if outcome is None:
            return self.UNDEFINED
        outcome = redact_outcome(outcome, handle.dataset_name, is_shared=not is_analyst())
        return OutcomeData(status=outcome.status, message=outcome.message, attempt=handle.attempt)

    def job_running(self, job: Any) -> bool:
        """Return True, since `get_result` reports every way in which `job` can end."""
        return True

    def terminate_job(self, job: Any) -> None:
        """Cancel the ticket in the handle `job`."""
        call_queue(lambda: get_job_queue().cancel_job(_JobHandle(*json.loads(job)).ticket))

    def get_updated_props(self, key: str) -> dict[str, Any]:
        """Return nothing for `key`, since a job never calls `set_props`."""
        return {}


@allow_role(Role.VIEWER)
def submit_job(ticket: str, job: JobData) -> JobOutcome | None:
    """Submit `job` under `ticket`, and return an outcome only if it is refused. A viewer needs a permit for its key."""
    dataset_name = str(job["request"].get("dataset"))

    def submit_task() -> JobOutcome | None:
        task = create_task(FitRequest.from_json(job["request"]))
        return get_job_queue().submit_job(ticket, dataset_name, task, is_analyst=is_analyst())

    refusal = call_queue(submit_task)
    # The browser can read the handle that carries the refusal.
    return refusal and redact_outcome(refusal, dataset_name, is_shared=not is_analyst())
