"""Runs the fits of views that are not open in a browser, and reports which of those views can be built."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from epicarta.data.errors import InputError, ShareableError
from epicarta.models.common.progress import ProgressCallback
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.view_state import ViewState
from epicarta.pages.common.views import get_page, load_view_model, parse_link
from epicarta.server.auth.access import get_current_user
from epicarta.server.datasets import get_dataset_metadata
from epicarta.server.fit_request import FitRequest
from epicarta.server.jobs.prefetch import PendingFit, enqueue_fits, get_cached_failure, run_fit
from epicarta.server.jobs.status import DONE, RUNNING, JobOutcome, JobStatus
from epicarta.server.results import create_task, get_result, redact_outcome

NOT_PUBLISHED = JobOutcome(JobStatus.REFUSED, "Not published for this date.")


class PrefetchTarget(NamedTuple):
    """A `view` to build, or None if it is not published. `build_request` names one more fit that it must have."""

    view: ViewState | None
    build_request: Callable[[Any], FitRequest | None] = lambda _: None


def prefetch_targets(targets: Sequence[PrefetchTarget]) -> list[JobOutcome]:
    """Return the current state of each of `targets`, and enqueue the fits that they lack."""
    outcomes, missing_fits = _check_targets(targets)
    enqueue_fits(missing_fits)
    return outcomes


def compute_targets(targets: Sequence[PrefetchTarget], progress: ProgressCallback) -> list[JobOutcome]:
    """Run every missing fit of `targets` synchronously, reporting to `progress`, and return the state of each."""
    outcomes, missing_fits = _check_targets(targets)
    while missing_fits:
        run_fit(missing_fits[0], progress)
        outcomes, missing_fits = _check_targets(targets)
    return outcomes


def prefetch_dataset(dataset_name: str) -> None:
    """Enqueue the default fit of each page that the home page summarises, on the served dataset `dataset_name`."""
    with suppress(InputError):
        pages = get_page_registry().summarized_pages
        prefetch_targets([PrefetchTarget(parse_link(page.analysis, dataset_name, {})) for page in pages])


def _check_targets(targets: Sequence[PrefetchTarget]) -> tuple[list[JobOutcome], list[PendingFit]]:
    """Return the state of each of `targets`, and their missing fits with the fastest first."""
    outcomes = []
    prioritized_fits: list[tuple[int, PendingFit]] = []
    for view, build_request in targets:
        if view is None:
            outcomes.append(NOT_PUBLISHED)
            continue
        missing_fits: list[PendingFit] = []
        try:
            outcome = _check_view(view, build_request, missing_fits)
        except InputError as error:
            outcome = JobOutcome.from_error(error)
        outcomes.append(redact_outcome(outcome, view.request.dataset, is_shared=view.request.is_shared))
        prioritized_fits += [(get_page(view).prefetch_order, fit) for fit in missing_fits]
    return outcomes, [fit for _, fit in sorted(prioritized_fits, key=lambda pair: pair[0])]


def _check_view(
    view: ViewState, build_request: Callable[[Any], FitRequest | None], missing_fits: list[PendingFit]
) -> JobOutcome:
    """Return the state of `view`, and append the fits that it lacks to `missing_fits`."""
    outcome = _check_request(view.request, missing_fits)
    if outcome.status is not JobStatus.DONE:
        return outcome
    view_model = load_view_model(view)
    for fit in get_page(view).secondary_fits:
        with suppress(InputError):  # a map can do without a secondary fit that failed
            if fit.is_needed(view_model, None):
                _check_request(fit.build_request(view_model), missing_fits)
    request = build_request(view_model)
    if request is not None:
        outcome = _check_request(request, missing_fits)
    return RUNNING if missing_fits else outcome


def _check_request(request: FitRequest, missing_fits: list[PendingFit]) -> JobOutcome:
    if message := get_dataset_metadata(request.dataset).missing_inputs.get(request.analysis):
        raise ShareableError(message)
    if get_result(request, get_current_user()) is not None:
        return DONE
    task = create_task(request)
    if failure := get_cached_failure(task.key):
        return failure
    missing_fits.append(PendingFit(request.dataset, task))
    return RUNNING
