"""The only path from a cached fit to a page. It enforces the publishing policy and redacts private results."""

from dataclasses import replace
from typing import Any

from epicarta.data.errors import InputError, ShareableError
from epicarta.models import runner
from epicarta.models.disclosure.redaction import redact_fit
from epicarta.server.auth.accounts import Account
from epicarta.server.datasets import is_private_dataset, load_request_dataset
from epicarta.server.fit_request import FitRequest
from epicarta.server.jobs.backend import call_queue, get_job_queue
from epicarta.server.jobs.queue import FitTask
from epicarta.server.jobs.status import JobOutcome
from epicarta.server.publishing.policy import check_published

REDACTED_MESSAGE = "There is no result to show for these data. An analyst can see why."


def get_result(request: FitRequest, user: Account) -> Any:
    """Return the result of `request` as `user` may see it, or None if its fit is not in the cache.

    On a private dataset, every user but an analyst gets the analysis's `SharedFit`, as does an analyst whose request
    `is_shared`. Raise `InputError` if the request is refused, or is not published and `user` is no analyst.
    """
    if not user.is_analyst:
        check_published(request)
    is_shared = is_private_dataset(request.dataset) and (request.is_shared or not user.is_analyst)
    try:
        return _load_result(replace(request, is_shared=is_shared), user)
    except InputError as error:
        raise _redact_error(error, request.dataset, user) from None


def create_task(request: FitRequest) -> FitTask:
    """Return the task whose cached result answers `request`."""
    return FitTask(request.spec.load_module().fit, load_request_dataset(request.dataset), request.settings)


def redact_outcome(outcome: JobOutcome, dataset_name: str, *, is_shared: bool) -> JobOutcome:
    """Return `outcome`, without a sensitive message if it `is_shared` and `dataset_name` is private."""
    if is_shared and outcome.is_sensitive and is_private_dataset(dataset_name):
        return JobOutcome(outcome.status, REDACTED_MESSAGE)
    return outcome


def redact_error_message(error: InputError, dataset_name: str, user: Account) -> str:
    """Return the message of `error`, an error about `dataset_name`, as `user` may read it."""
    return redact_outcome(JobOutcome.from_error(error), dataset_name, is_shared=not user.is_analyst).message


def _redact_error(error: InputError, dataset_name: str, user: Account) -> InputError:
    message = redact_error_message(error, dataset_name, user)
    return error if message == str(error) else ShareableError(message)


def _load_result(request: FitRequest, user: Account) -> Any:
    task = create_task(request)
    key = task.key
    result = runner.run(*task) if request.spec.is_instant else runner.get_cached_result(key)
    if result is None:
        if not user.is_analyst:  # a viewer can start only a fit that passed the checks above
            call_queue(lambda: get_job_queue().grant_permit(key))
        return None
    module = request.spec.load_module()
    if request.refinement is not None:
        result = module.refine_result(result, task.dataset, request.refinement, is_shared=request.is_shared)
    if request.is_shared:
        return redact_fit(request.spec, result, task.dataset, request.thresholds)
    return result
