"""Conversion of a chart to a slide that the browser rasterizes, or to a table."""

from html import unescape
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from epicarta.components.charts.builders import escape_labels
from epicarta.components.charts.frame import Chart
from epicarta.components.theme import get_colour


def build_chart_slide(chart: Chart, date_label: str, credit: str) -> go.Figure:
    """Return a copy of the figure of `chart` with its title, `date_label`, its note and `credit`.

    The layout is for 960 by 540 pixels, which assets/js/export.js rasterizes at twice the size.
    """
    muted_colour = get_colour("muted")
    note_lines = escape_labels(wrap(chart.note, 150, max_lines=2), 200)
    credit_lines = escape_labels(wrap(credit, 180, max_lines=2), 200)
    subtitle_lines = escape_labels([date_label], 150) + note_lines
    title = {
        "text": escape_labels([chart.export_title])[0],
        "subtitle": {"text": "<br>".join(subtitle_lines), "font": {"size": 12, "color": muted_colour}},
        "font": {"size": 20, "weight": 650, "color": get_colour("text")},
        "x": 0.02,
        "xref": "container",
        "y": 0.965,
        "yanchor": "top",
    }
    margin = {"t": 105 + 15 * len(note_lines), "b": 120, "l": 70, "r": 30}
    slide = go.Figure(chart.figure)
    slide.update_layout(title=title, margin=margin, paper_bgcolor="white", font_color=muted_colour)
    slide.update_xaxes(gridcolor=get_colour("line"))
    slide.update_yaxes(gridcolor=get_colour("line"))
    return slide.add_annotation(
        text="<br>".join(credit_lines),
        x=1,
        y=0,
        xref="paper",
        yref="paper",
        xanchor="right",
        yanchor="bottom",
        yshift=-115,
        align="right",
        font_size=10,
        showarrow=False,
    )


def build_chart_table(chart: Chart) -> pd.DataFrame:
    """Return one row per point or cell of `chart`: its `series`, `x` and `y`, a cell's `value`, and any `label`."""
    # Copying a Figure would encode its arrays as base64.
    figure = chart.figure if isinstance(chart.figure, go.Figure) else go.Figure(chart.figure)
    trace_tables = [_build_trace_table(trace, figure.layout) for trace in figure.data]
    table = pd.concat(trace_tables or [pd.DataFrame()], ignore_index=True)
    table = table.filter(["series", "x", "y", "value", "label"]).map(_unescape_cell)
    axis_titles = {axis: unescape(figure.layout[f"{axis}axis"].title.text or "") for axis in "xy"}
    return table.rename(columns={axis: f"{axis}: {title}" for axis, title in axis_titles.items() if title})


def _build_trace_table(trace: Any, layout: go.Layout) -> pd.DataFrame:
    label = getattr(trace, "hovertext", None)
    if label is None:
        label = getattr(trace, "text", None)
    columns: dict[str, Any] = {"x": getattr(trace, "x", None), "y": getattr(trace, "y", None), "label": label}
    if getattr(trace, "z", None) is not None:
        row_indices, column_indices = np.indices(np.shape(trace.z))
        columns["x"] = _get_axis_values(trace, layout, "x", column_indices)
        columns["y"] = _get_axis_values(trace, layout, "y", row_indices)
        columns["value"] = trace.z
    elif columns["y"] is None and trace.type == "bar":
        columns["y"] = _get_axis_values(trace, layout, "y", np.arange(len(trace.x)))
    table = pd.DataFrame({name: np.ravel(cells) for name, cells in columns.items() if cells is not None})
    if "value" in table:
        table = table.dropna(subset="value")
    return table.assign(series=_format_series_name(trace, layout))


def _format_series_name(trace: Any, layout: go.Layout) -> str:
    """Return the name of `trace`, prefixed with the title of its subplot if it has one."""
    subplot_title = None
    if trace.xaxis:
        subplot_index = int(trace.xaxis.removeprefix("x") or 1) - 1
        if subplot_index < len(layout.annotations):
            subplot_title = layout.annotations[subplot_index].text
    return ": ".join(filter(None, [subplot_title, trace.name]))


def _get_axis_values(trace: Any, layout: go.Layout, axis: str, indices: np.ndarray) -> np.ndarray:
    """Look up `indices` in the trace's values along `axis`, else in its tick labels, else number them from 1."""
    for values in (trace[axis], layout[f"{axis}axis"].ticktext):
        if values is not None and len(values) == indices.max(initial=-1) + 1:
            return np.asarray(np.asarray(values)[indices])
    return np.asarray(indices + 1)


def _unescape_cell(cell: object) -> object:
    return unescape(cell.replace("<br>", "; ")) if isinstance(cell, str) else cell
