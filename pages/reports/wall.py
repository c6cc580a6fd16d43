"""The display for a briefing room. Its slides are plain HTML and images, so it keeps rotating without a server."""

import hashlib
from typing import NamedTuple, Self

import flask
from dash import get_asset_url, get_relative_path
from pydantic import Field

from epicarta.components.shell import WALL_PATH
from epicarta.components.theme import build_stylesheet
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.data.storage.cache import compute_code_digest, get_cached_value, set_cached_value
from epicarta.data.storage.catalog import get_held_update, get_served_datasets
from epicarta.data.storage.paths import create_lock
from epicarta.data.storage.records import RecordError
from epicarta.models.common.settings import Options
from epicarta.pages.common.period_labels import format_data_end
from epicarta.pages.common.prefetching import PrefetchTarget, prefetch_targets
from epicarta.pages.reports.slides import Slide, encode_image, format_credit, list_slides
from epicarta.server.auth.access import allow_role
from epicarta.server.auth.accounts import Role
from epicarta.server.datasets import get_dataset_metadata
from epicarta.server.jobs.status import JobStatus

MAP_SIZE_INCHES = (10.34, 8)  # the aspect ratio of the image in wall.css
MAP_DPI = 240  # sharp on a 4K screen

routes = flask.Blueprint("wall", __name__, template_folder="templates")


class DisplayOptions(Options):
    """The query parameters of the wall's URL."""

    seconds: float = Field(20, ge=0.01, le=3600)
    stale_days: int = Field(7, ge=1, le=100_000)
    light: bool = False


class DeckVersion(NamedTuple):
    """Identifies the slides that a screen has. Its text form is the three fields, separated by spaces."""

    data_digest: str
    slide_count: int
    content_digest: str

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        """Parse `text`, or return None if it is no version."""
        match text.split():
            case [data_digest, slide_count, content_digest] if slide_count.isdecimal():
                return cls(data_digest, int(slide_count), content_digest)
        return None

    def is_extension_of(self, other: Self) -> bool:
        """Return whether this deck has the same data as `other`, and more slides."""
        return self.data_digest == other.data_digest and self.slide_count > other.slide_count


@routes.get(WALL_PATH)
@allow_role(Role.SCREEN)
def render_wall() -> str:
    """Return the page that polls `render_deck` and rotates its slides."""
    return flask.render_template(
        "wall.html",
        display=DisplayOptions.parse_leniently(flask.request.args),
        deck_url=get_relative_path(f"{WALL_PATH}/slides"),
        get_asset_url=get_asset_url,
        theme_css=build_stylesheet(),
    )


@routes.get(f"{WALL_PATH}/slides")
@allow_role(Role.SCREEN)
def render_deck() -> flask.Response | str:
    """Return the slides of the dataset in the query, or status 204 if the screen should keep its `version`."""
    display = DisplayOptions.parse_leniently(flask.request.args)
    served_names = list(get_served_datasets())
    dataset_name = flask.request.args.get("dataset") or served_names[0]
    if dataset_name not in served_names:
        return flask.render_template("deck.html", version="")
    try:
        dataset = get_dataset_metadata(dataset_name)
        slides = list_slides(dataset_name)
    except (InputError, OSError) as error:  # a file is being written, or is invalid
        reason = str(error) if isinstance(error, RecordError) else "The data cannot be read."
        return flask.Response(reason, 503, mimetype="text/plain")

    statuses = [outcome.status for outcome in prefetch_targets([PrefetchTarget(slide.view) for slide in slides])]
    ready_slides = [slide for slide, status in zip(slides, statuses, strict=True) if status is JobStatus.DONE]
    slide_keys = [_compute_digest(dataset.source_digest, slide, display.light) for slide in ready_slides]
    is_held = get_held_update(dataset_name) is not None
    version = DeckVersion(dataset.source_digest, len(ready_slides), _compute_digest(slide_keys, is_held))
    screen_version = DeckVersion.from_text(flask.request.args.get("version", ""))
    # While fits are running, a screen takes only additional slides of the data that it already shows.
    is_premature = JobStatus.RUNNING in statuses and screen_version and not version.is_extension_of(screen_version)
    if version == screen_version or is_premature:
        return flask.Response(status=204)

    period = Period(dataset.period_days)
    data_end = format_data_end(dataset.last_date, period)
    return flask.render_template(
        "deck.html",
        version=" ".join(map(str, version)),
        slides=[_render_slide(slide, key, display) for slide, key in zip(ready_slides, slide_keys, strict=True)],
        dataset=dataset,
        is_held=is_held,
        last_period=f"the week of {data_end}" if period is Period.WEEK else data_end,
        stale_days=display.stale_days + _count_grace_days(period),
        credit=format_credit(dataset),
    )


def _count_grace_days(period: Period) -> int:
    """Return the days from the date of a `period`, which is its start, to the end of the next one. A day has none."""
    return 0 if period is Period.DAY else 2 * period.days - 1


def _render_slide(slide: Slide, key: str, display: DisplayOptions) -> str:
    """Return the HTML of `slide`, which is cached under `key` for all screens. It is empty if there is no finding."""
    from epicarta.components.maps.static_renderer import draw_map  # matplotlib would slow every start

    with create_lock("slides"):
        slide_html: str | None = get_cached_value(f"slide-{key}")
        if slide_html is None:
            try:
                image = encode_image(draw_map(slide.scene, MAP_SIZE_INCHES, MAP_DPI, is_dark=not display.light))
            except InputError:
                return ""
            slide_html = flask.render_template("slide.html", slide=slide, image=image)
            set_cached_value(f"slide-{key}", slide_html)
        return slide_html


def _compute_digest(*values: object) -> str:
    code_digest = compute_code_digest("data", "models", "components", "pages")
    return hashlib.sha256(repr((values, code_digest)).encode()).hexdigest()[:16]
