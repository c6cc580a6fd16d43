"""The `Chart` record, and the frame that gives every chart a title, a note and export buttons."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import plotly.graph_objects as go
from dash import dcc, html

from epicarta.components.charts.builders import build_empty_figure

GRAPH_CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}


@dataclass(frozen=True)
class Chart:
    """A chart as pages render it and exports read it."""

    key: str  # a short identifier, by which an export request selects the chart
    title: str
    note: str  # how to read the chart
    figure: go.Figure | dict[str, Any] | None  # None where a callback sends it to `graph_id`
    height: int = 280  # pixels
    subject: str = ""  # the area or group that the chart describes
    graph_id: str | None = None

    @property
    def export_title(self) -> str:
        """The title, prefixed with the subject if there is one."""
        return f"{self.subject}: {self.title}" if self.subject else self.title


def render_chart(chart: Chart) -> html.Figure:
    """Return the graph of `chart` under its caption, with `chart.key` in the attribute `data-chart`."""
    graph_props: dict[str, Any] = {"figure": chart.figure or _get_blank_figure(), "style": {"height": chart.height}}
    if chart.graph_id is not None:
        graph_props["id"] = chart.graph_id
    graph = dcc.Graph(config=GRAPH_CONFIG, **graph_props)
    buttons = [build_export_button("PNG", "chart.png"), build_export_button("CSV", "chart.csv")]
    caption = html.Figcaption([html.H3(chart.title), html.P(chart.note), *buttons])
    attributes: dict[str, Any] = {"data-chart": chart.key}
    return html.Figure([caption, graph], className="chart", **attributes)


def build_export_button(label: str, file_name: str) -> html.Button:
    """Return a button with the text `label`, on whose click assets/js/export.js downloads `file_name`."""
    attributes: dict[str, Any] = {"data-export": file_name}
    return html.Button(label, **attributes)


@cache
def _get_blank_figure() -> dict[str, Any]:
    return dict(build_empty_figure("").to_plotly_json())
