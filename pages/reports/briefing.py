"""The briefing: one HTML file that opens offline and prints."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

import flask

from epicarta import __version__
from epicarta.components.formatting import format_date
from epicarta.components.theme import build_stylesheet
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.data.storage.catalog import get_held_update
from epicarta.data.storage.served_files import HELD_UPDATE_NOTICE
from epicarta.models.common.progress import ProgressCallback
from epicarta.pages.common.period_labels import format_data_end
from epicarta.pages.common.prefetching import PrefetchTarget, compute_targets
from epicarta.pages.common.summaries import omit_remedy
from epicarta.pages.reports.slides import Slide, encode_image, format_credit, list_slides
from epicarta.server.datasets import get_dataset_metadata
from epicarta.server.jobs.status import JobOutcome, JobStatus
from epicarta.server.results import REDACTED_MESSAGE

MAP_SIZE_INCHES = (9, 7.6)
MAP_DPI = 170
CURVE_PERIOD_COUNT = 52  # weeks, fortnights or months
PRIORITY_COUNT = 5

FitRunner = Callable[[Sequence[PrefetchTarget]], list[JobOutcome]]


def generate_briefing(dataset_name: str, as_of: date | None, progress: ProgressCallback) -> str:
    """Run every fit of the briefing of `dataset_name` as of `as_of`, reporting to `progress`, and return its HTML."""
    return str(render_briefing(dataset_name, as_of, partial(compute_targets, progress=progress)))


def render_briefing(dataset_name: str, as_of: date | None, run_fits: FitRunner) -> str | None:
    """Return the briefing of `dataset_name` as of `as_of`, or None while `run_fits` reports a running fit."""
    dataset = get_dataset_metadata(dataset_name)
    slides = list_slides(dataset_name, as_of)
    outcomes = run_fits([PrefetchTarget(slide.view) for slide in slides])
    if any(outcome.status is JobStatus.RUNNING for outcome in outcomes):
        return None

    drawn_slides, omitted_reasons = _draw_slides(slides, outcomes)
    current_slides = [slide for slide, _ in drawn_slides if not slide.is_look_back]
    lead_slide = next((slide for slide in current_slides if slide.page.home), None)
    return flask.render_template(
        "briefing.html",
        dataset=dataset,
        last_date=format_data_end(min(as_of or dataset.last_date, dataset.last_date), Period(dataset.period_days)),
        creation_date=format_date(date.today()),
        notice=HELD_UPDATE_NOTICE if get_held_update(dataset_name) else "",
        lead_slide=lead_slide,
        curve_image=lead_slide and _draw_epidemic_curve(lead_slide),
        priority_slide=next((slide for slide in current_slides if slide.page.priorities), None),
        priority_count=PRIORITY_COUNT,
        drawn_slides=drawn_slides,
        omitted_reasons=omitted_reasons,
        credit=format_credit(dataset),
        theme_css=build_stylesheet(),
        version=__version__,
    )


def _draw_slides(
    slides: Sequence[Slide], outcomes: Sequence[JobOutcome]
) -> tuple[list[tuple[Slide, str]], dict[str, str]]:
    """Return each slide that has a finding with its image, and the reason for omitting each other one, by title."""
    from epicarta.components.maps.static_renderer import draw_map  # matplotlib would slow every start

    drawn_slides = []
    omitted_reasons = {}
    for slide, outcome in zip(slides, outcomes, strict=True):
        if outcome.status is not JobStatus.DONE:
            omitted_reasons[slide.title] = omit_remedy(outcome.message)
            continue
        try:
            drawn_slides.append((slide, encode_image(draw_map(slide.scene, MAP_SIZE_INCHES, MAP_DPI))))
        except InputError:
            omitted_reasons[slide.title] = REDACTED_MESSAGE
    return drawn_slides, omitted_reasons


def _draw_epidemic_curve(slide: Slide) -> str:
    from epicarta.components.maps.static_renderer import draw_curve

    assert slide.page.home
    cases, period_days, incomplete_period_count, estimates = slide.page.home.get_epidemic_curve(slide.view_model)
    recent_cases = cases.tail(CURVE_PERIOD_COUNT * Period(period_days).periods_per_analysis_period)
    return encode_image(
        draw_curve(recent_cases, f"Cases a {Period(period_days).noun}", period_days, incomplete_period_count, estimates)
    )
