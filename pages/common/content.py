"""The values that a page's builders return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import pandas as pd
from dash import html
from dash.development.base_component import Component

from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.maps.shapes import MapShapes

ControlValue = str | float

LOCKED_THRESHOLDS_NOTE = "The shared view fixes the thresholds on the figures that it withholds."


@dataclass(frozen=True)
class Content:
    """The `children` of a tab or a panel, and the `charts` rendered among them. Exports read `charts`."""

    children: Component | Sequence[Component]
    charts: Sequence[Chart] = ()

    @classmethod
    def from_charts(cls, charts: Sequence[Chart], class_name: str = "charts") -> "Content":
        """Return `charts` side by side in a container with `class_name`."""
        return cls(html.Div([render_chart(chart) for chart in charts], className=class_name), charts)

    @classmethod
    def from_message(cls, message: str) -> "Content":
        """Return `message` in place of content that is withheld or not computed."""
        return cls(html.P(message, className="waiting"))


@dataclass(frozen=True, kw_only=True)
class FitLayout:
    """The parts of a page that are built once for each result.

    `defaults` and `values` have the default and the rendered value of each live control in `controls` and
    `time_controls`, by name. `resolved_settings` has the value that the fit used for each setting that was left blank.
    """

    shapes: MapShapes
    controls: Sequence[Component] = ()
    time_controls: Sequence[Component] = ()
    defaults: Mapping[str, ControlValue] = field(default_factory=dict)
    values: Mapping[str, ControlValue] = field(default_factory=dict)
    resolved_settings: Mapping[str, ControlValue | date] = field(default_factory=dict)
    caveats: Sequence[str] = ()


class SettingFields(NamedTuple):
    """The names of the settings that a page offers: the `visible` ones, and those collapsed under "Advanced"."""

    visible: Sequence[str]
    advanced: Sequence[str] = ()


class Priority(NamedTuple):
    """One entry of the priority list, formatted once for every page that names it."""

    name: str
    status: str
    token: str  # the colour of the status
    figure: str  # the expected incidence, by which the list is ranked
    expected_cases: str  # the count behind `figure`, such as "about 130"
    reason: str  # one sentence
    evidence: Sequence[str]  # one short phrase for each method that supports the entry
    area: str | None  # the key of the area that contains the place


class EpidemicCurve(NamedTuple):
    """The reported `cases` in each period of `period_days`.

    The last `incomplete_period_count` periods are incomplete and have no estimate. `estimates` has the `estimated`
    final count of each earlier period that still receives reports, and its 95% limits `lower` and `upper`.
    """

    cases: pd.Series
    period_days: int
    incomplete_period_count: int
    estimates: pd.DataFrame
