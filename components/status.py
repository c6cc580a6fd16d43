"""The card that reports a running or failed fit, and the banners above the body of a page."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from epicarta.components.controls import build_aria_attributes
from epicarta.components.ids import Id

INITIAL_PERCENTAGE = 3
INITIAL_STEP = "Starting"


def format_status_class(status: str) -> str:
    """Return the class attribute of a status card whose job has `status`."""
    return f"status {status}"


def build_status_card(prefix: str = "") -> html.Div:
    """Return a hidden status card with its stores. `prefix` distinguishes the ids of several cards on one page."""
    progress_bar = dmc.Progress(
        id=prefix + Id.PROGRESS,
        value=INITIAL_PERCENTAGE,
        transitionDuration=250,
        **build_aria_attributes(label="Progress"),
    )
    while_running = [
        html.P(INITIAL_STEP, id=prefix + Id.STEP),
        progress_bar,
        dmc.Button("Cancel", id=prefix + Id.CANCEL, variant="default", size="xs"),
    ]
    after_failure = [html.P(id=prefix + Id.MESSAGE), dmc.Button("Try again", id=prefix + Id.RETRY, size="xs")]
    children = [
        html.Div(while_running, className="when-running"),
        html.Div(after_failure, className="when-ended"),
        *(dcc.Store(id=prefix + store_id) for store_id in (Id.JOB, Id.OUTCOME, Id.OUTCOME_RELAY)),
    ]
    return html.Div(children, id=prefix + Id.STATUS, className=format_status_class("done"), role="status")


def build_ignored_notice(parameters: Sequence[str]) -> html.Div:
    """Return the notice that lists `parameters`. It is hidden while empty, and the browser can append to it."""
    introduction = "Part of this link could not be used, and was ignored:"
    return build_parameter_notice(introduction, parameters, "ignored", html.Span(id=Id.IGNORED_LIST))


def build_parameter_notice(
    introduction: str, parameters: Sequence[str], class_name: str, *trailing_children: Component
) -> html.Div:
    """Return a dismissible notice of `class_name` with `introduction`, `parameters` and `trailing_children`."""
    text = html.P([introduction, *map(html.Code, parameters), *trailing_children])
    close_button = html.Button("×", className="close", **build_aria_attributes(label="Dismiss"))
    return html.Div([text, close_button], className=f"banner {class_name}", role="status")


def build_warning_banner(message: str) -> html.P:
    """Return `message` as a warning above the body of a page."""
    return html.P(message, className="banner", role="alert")
