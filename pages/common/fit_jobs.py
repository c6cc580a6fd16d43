"""How a page runs a fit that is not in the cache. Its primary fit, its tabs and its secondary fits all use this."""

from uuid import uuid4

import dash
from dash import Input, Output, ctx, set_props

from epicarta.components.ids import Id
from epicarta.components.status import INITIAL_PERCENTAGE, INITIAL_STEP, format_status_class
from epicarta.server.auth.access import get_current_user
from epicarta.server.fit_request import FitRequest
from epicarta.server.jobs.dash_manager import JobData, OutcomeData, QueueCallbackManager, submit_job
from epicarta.server.jobs.status import DONE, RUNNING, JobOutcome, JobStatus
from epicarta.server.results import create_task, get_result

POLL_INTERVAL_MS = 200
TAB_JOB_PREFIX = "tab-"


def register_job_callbacks(app: dash.Dash, prefix: str = "") -> None:
    """Make `app` run each job that is written to the store of the status card with `prefix`.

    Dash blocks every callback that depends on a running one, so the outcome is relayed through `set_props`.
    """
    app.clientside_callback(
        f"(data) => dash_clientside.set_props('{prefix}{Id.OUTCOME_RELAY}', {{ data }})",
        Input(prefix + Id.OUTCOME, "data"),
        prevent_initial_call=True,
    )
    app.callback(
        Output(prefix + Id.OUTCOME, "data"),
        Input(prefix + Id.JOB, "data"),
        background=True,
        manager=QueueCallbackManager(),
        interval=POLL_INTERVAL_MS,
        progress=[Output(prefix + Id.PROGRESS, "value"), Output(prefix + Id.STEP, "children")],
        progress_default=[INITIAL_PERCENTAGE, INITIAL_STEP],
        cancel=[Input(prefix + Id.CANCEL, "n_clicks")],
        prevent_initial_call=True,
    )(submit_job)


def is_job_for_request(job: JobData | None, request: FitRequest) -> bool:
    """Return whether `job` fits the result of `request` on the current data."""
    return job is not None and job.get("key") == create_task(request).key


def ensure_job_started(
    prefix: str, request: FitRequest, job: JobData | None, outcome: OutcomeData | None
) -> JobOutcome:
    """Return the state of the fit for `request`, and start it unless it is done, running or has failed.

    `job` and `outcome` are the stores of the status card with `prefix`. A click on its retry button starts a failed
    fit again. Raise `InputError` if `request` is refused.
    """
    if get_result(request, get_current_user()) is not None:
        return DONE
    if job and is_job_for_request(job, request) and ctx.triggered_id != prefix + Id.RETRY:
        if not outcome or outcome["attempt"] != job["attempt"]:
            return RUNNING
        if outcome["status"] != JobStatus.DONE:
            return JobOutcome(JobStatus(outcome["status"]), outcome["message"])
    new_job = JobData(request=request.to_json(), key=create_task(request).key, attempt=uuid4().hex)
    set_props(prefix + Id.JOB, {"data": new_job})
    return RUNNING


def build_status_outputs(prefix: str) -> list[Output]:
    """Return the callback outputs of the status card with `prefix`, which `format_status_outputs` fills."""
    return [Output(prefix + Id.STATUS, "className"), Output(prefix + Id.MESSAGE, "children")]


def format_status_outputs(outcome: JobOutcome) -> tuple[str, str]:
    """Return the class and the message with which a status card shows `outcome`."""
    return format_status_class(outcome.status), outcome.message
