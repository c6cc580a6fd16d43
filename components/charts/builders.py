"""Plotly figures and traces in one style. The stylesheet colours axes and text, so a theme change needs no redraw."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from epicarta.components.theme import FONT, HOT, MODEL, NEUTRAL

DOWNSAMPLING_THRESHOLD = 250  # scatter plots with at most this many points are drawn in full
DOWNSAMPLING_GRID_SIZE = 60  # cells along each axis
MAX_ERROR_BAR_COUNT = 6  # a band over so few points is too narrow to see
BAND_ALPHA_HEX = "34"
SHADING_ALPHA_HEX = "26"


def build_figure(traces: Sequence[Any], y_title: str, x_title: str | None = None, **layout: Any) -> go.Figure:
    """Return a figure of `traces` with the axis titles `y_title` and `x_title`. `layout` overrides the defaults."""
    default_layout = {
        "template": {},
        "font": {"family": FONT, "size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "x unified",
        "barmode": "stack",
        "bargap": 0.12,
        "xaxis": _build_axis(x_title) | {"showgrid": False},
        "yaxis": _build_axis(y_title) | {"rangemode": "tozero", "fixedrange": True, "hoverformat": ",.0f"},
    }
    return go.Figure(traces, default_layout).update_layout(layout)


def _build_axis(title: str | None) -> dict[str, Any]:
    return {"automargin": True, "zeroline": False, "title": {"standoff": 8, "font": {"size": 12}, "text": title}}


def build_empty_figure(reason: str) -> go.Figure:
    """Return a figure without axes that shows the text `reason` at its centre."""
    annotation = {"text": reason, "showarrow": False, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    return build_figure([], "", xaxis_visible=False, yaxis_visible=False, annotations=[annotation])


def build_bar_trace(series: pd.Series, name: str, colour: str) -> go.Bar:
    """Return bars of `series` over its index, in `colour`, with the legend entry `name`."""
    marker = {"color": colour, "line": {"width": 0}}
    return go.Bar(x=series.index.to_numpy(), y=series.to_numpy(), name=name, marker=marker)


def build_suppression_traces(limits: pd.Series) -> list[go.Bar]:
    """Return outlined bars up to the finite `limits` of suppressed counts, or no trace if there is no such limit."""
    limits = limits.where(limits < math.inf)
    if limits.isna().all():
        return []
    bars = build_bar_trace(limits, f"Under {limits.max():,.0f}", "rgba(0,0,0,0)")
    return [bars.update(marker_line={"color": NEUTRAL, "width": 0.6})]


def build_line_trace(series: pd.Series, name: str, colour: str, dash: str = "solid") -> go.Scatter:
    """Return a line of `series` over its index, in `colour` and the Plotly style `dash`, with the legend `name`."""
    style = {"color": colour, "width": 2.2, "dash": dash}
    return go.Scatter(x=series.index.to_numpy(), y=series.to_numpy(), name=name, mode="lines", line=style)


def build_band_traces(lower: pd.Series, upper: pd.Series, name: str, colour: str) -> list[go.Scatter]:
    """Return two traces, labelled after `name`, that fill from `lower` to `upper` with the translucent hex `colour`."""
    edge_style = {"mode": "lines", "line_width": 0, "showlegend": False}
    fill_style = {"fill": "tonexty", "fillcolor": colour + BAND_ALPHA_HEX}
    return [
        go.Scatter(x=lower.index, y=lower.to_numpy(), name=f"{name} from", **edge_style),
        go.Scatter(x=upper.index, y=upper.to_numpy(), name=f"{name} to", **fill_style, **edge_style),
    ]


def build_estimate_traces(estimates: pd.DataFrame) -> list[go.Scatter]:
    """Return a band from `lower` to `upper` of `estimates` and a line of `estimated`, or none if it has no values."""
    if estimates["estimated"].isna().all():
        return []
    line = build_line_trace(estimates["estimated"], "Estimated", MODEL)
    if len(estimates) <= MAX_ERROR_BAR_COUNT:
        offsets = estimates[["lower", "upper"]].sub(estimates["estimated"], axis="index").abs()
        error_bars = {"array": offsets["upper"], "arrayminus": offsets["lower"], "thickness": 1.2, "width": 2}
        line.update(mode="lines+markers", marker_size=5, error_y=error_bars)
    return [*build_band_traces(estimates["lower"], estimates["upper"], "95%", MODEL), line]


def downsample_points(points: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Return the first row of `points` in each cell of a grid over the columns `x` and `y`.

    A small table is returned whole. Plotly takes a second to draw 3,000 points.
    """
    if len(points) <= DOWNSAMPLING_THRESHOLD:
        return points
    xy = points[[x, y]]
    cells = ((xy - xy.min()) / (xy.max() - xy.min()) * DOWNSAMPLING_GRID_SIZE).round()
    return points[~cells.duplicated()]


def escape_labels(names: Iterable[str], max_length: int = 80) -> list[str]:
    """Return `names` truncated to `max_length`, and escaped so that Plotly reads no markup or template in them."""
    return [_escape_label(name, max_length) for name in names]


@lru_cache(maxsize=2**15)
def _escape_label(name: str, max_length: int) -> str:
    truncated = name if len(name) <= max_length else f"{name[: max_length - 1]}…"
    return escape(truncated, quote=False).replace("%{", "%&#123;")


def build_colour_bar(title: str) -> dict[str, Any]:
    """Return the Plotly `colorbar` properties of a narrow bar labelled `title`."""
    return {"title": {"text": title, "side": "right"}, "thickness": 8, "len": 0.6, "outlinewidth": 0, "xpad": 4}


def set_row_labels(figure: go.Figure, names: Iterable[str], max_length: int) -> go.Figure:
    """Label the rows of `figure` from the top with `names`, truncated to `max_length`, and return `figure`.

    Bars and heatmaps are drawn by row index, since two truncated names may be equal.
    """
    labels = escape_labels(names, max_length)
    return figure.update_yaxes(tickvals=list(range(len(labels))), ticktext=labels, autorange="reversed", showgrid=False)


def add_vertical_line(figure: go.Figure, x: float) -> go.Figure:
    """Draw a full-height line at `x` on `figure`, and return `figure`."""
    return figure.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line_color=HOT)


def add_shaded_range(
    figure: go.Figure, start: object, end: object, label: str, colour: str = NEUTRAL, label_position: str = "top center"
) -> go.Figure:
    """Shade x from `start` to `end` in the hex `colour`, with `label` at `label_position`, and return `figure`."""
    return figure.add_shape(
        type="rect",
        x0=start,
        x1=end,
        y0=0,
        y1=1,
        yref="paper",
        fillcolor=colour + SHADING_ALPHA_HEX,
        line_width=0,
        layer="below",
        label={"text": label, "textposition": label_position, "font": {"size": 11}},
    )


def shade_incomplete_periods(
    figure: go.Figure, dates: pd.Index, incomplete_period_count: int, period_days: int
) -> go.Figure:
    """Shade the last `incomplete_period_count` of `dates`, each `period_days` wide, and return `figure`."""
    if not incomplete_period_count:
        return figure
    half_period = pd.Timedelta(days=period_days / 2)
    incomplete_dates = dates[-incomplete_period_count:]
    start = incomplete_dates[0] - half_period
    # The range ends at the right edge of the plot, which would clip a centred label.
    return add_shaded_range(figure, start, dates[-1] + half_period, "incomplete", label_position="top right")
