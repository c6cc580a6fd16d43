"""The charts of norms and stability, which the shared view withholds.

`areas` always has rows of `dominance.classify` in rank order, without excluded areas, and an escaped `label`.
"""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import (
    build_colour_bar,
    build_empty_figure,
    build_figure,
    build_line_trace,
    downsample_points,
    set_row_labels,
)
from epicarta.components.charts.frame import Chart
from epicarta.components.formatting import format_number
from epicarta.models.dominance import Fit, Status, Thresholds

STATUS_COLOURS = {Status.DRIVER: theme.HOT, Status.CANDIDATE: theme.AMBER, Status.FOLLOWER: theme.NEUTRAL}
LABELLED_AREA_COUNT = 30
MAX_LABEL_LENGTH = 24
WINDOW_ROWS_BY_RANK = 20
WINDOW_ROWS_BY_MEDIAN = 10


def build_norm_chart(areas: pd.DataFrame, result: Fit, thresholds: Thresholds) -> Chart:
    """Return bars of the norms of `areas`, with lines at the cut of `thresholds` and at the levels of `result`."""
    levels = [
        ("Cut", result.resolve_cut(thresholds), theme.HOT, "solid"),
        ("Level of chance", result.null_level, theme.BACKGROUND, "dash"),
        ("The paper’s cut", result.published_cut, theme.MODEL, "dot"),
    ]
    lines = [
        build_line_trace(_build_horizontal_line(areas, level), f"{name}: {format_number(level)}", colour, dash)
        for name, level, colour, dash in levels
    ]
    figure = build_figure([*_build_rank_bars(areas, "norm", ".2f"), *lines], "Dominance", hovermode="closest")
    figure.update_xaxes(
        tickvals=areas["rank"].tolist()[:LABELLED_AREA_COUNT],
        ticktext=areas["label"].tolist()[:LABELLED_AREA_COUNT],
        tickfont_size=10,
    )
    note = (
        "The level of chance is the highest dominance in 19 copies of the data with the areas shifted in time. "
        f"The paper’s rule has no such guard, and would name {result.published_driver_count:,}."
    )
    return Chart("norms", "Areas by dominance", note, figure, height=390)


def build_growth_ratio_chart(areas: pd.DataFrame) -> Chart:
    """Return bars of the ratio of each norm in `areas` to the next smaller one."""
    if areas["growth_ratio"].notna().any():
        bars = _build_rank_bars(areas, "growth_ratio", ".2f")
        figure = build_figure(bars, "Ratio", showlegend=False, hovermode="closest")
    else:
        figure = build_empty_figure("Under two areas have any dominance.")
    note = "Each area’s dominance over the next one’s. The tallest bar is the widest gap."
    return Chart("growth-ratio", "Growth ratio", note, figure, height=160)


def build_stability_chart(areas: pd.DataFrame, thresholds: Thresholds) -> Chart:
    """Return bars of the stability of `areas`, with a line at that of `thresholds`."""
    line = build_line_trace(_build_horizontal_line(areas, thresholds.stability), "Threshold", theme.HOT)
    traces = [*_build_rank_bars(areas, "stability", ".0%"), line]
    figure = build_figure(traces, "Stability", "Rank", showlegend=False, hovermode="closest")
    figure.update_yaxes(range=[0, 1.02], tickformat=".0%")
    note = "The share of 20 resamples in which the area stays ahead of every follower."
    return Chart("stability", "Stability", note, figure, height=190)


def build_window_chart(areas: pd.DataFrame, result: Fit, selected_area: str | None) -> Chart:
    """Return a heatmap of the rolling-window norms in `result`, for the top `areas` and for `selected_area`."""
    window_norms = result.window_norms
    top_median_keys = window_norms.median(axis="columns").nlargest(WINDOW_ROWS_BY_MEDIAN).index
    is_top_area = areas.index.isin(top_median_keys) | (areas["rank"] <= WINDOW_ROWS_BY_RANK)
    rows = areas[is_top_area | (areas.index == selected_area)]
    trace = go.Heatmap(
        z=window_norms.loc[rows.index].to_numpy(),
        x=[f"{end.day} {end:%b %y}" for end in window_norms.columns],
        text=np.array(rows["label"])[:, None].repeat(window_norms.shape[1], axis=1),
        xgap=1,
        ygap=1,
        zmin=0,
        zmax=1.5 * max(areas["norm"].max(), 0.1),  # a short, sparse window can have an arbitrarily large norm
        hoverongaps=False,
        colorscale=theme.SEQUENTIAL,
        colorbar=build_colour_bar("Dominance"),
        hovertemplate="%{text}, to %{x}: %{z:.2f}<extra></extra>",
    )
    figure = build_figure(
        [trace], "", "Last day of the window", hovermode="closest", xaxis_type="category", xaxis_tickangle=-45
    )
    set_row_labels(figure, rows["name"], MAX_LABEL_LENGTH)
    note = f"Refitted on windows of {result.window_days} days, unguarded. Trust only a row that stays strong."
    return Chart("windows", "Dominance through time", note, figure, height=460)


def build_incidence_chart(areas: pd.DataFrame) -> Chart:
    """Return a scatter plot of the norms of `areas` against incidence, or against cases without populations."""
    has_population = areas["cases_per_100k"].notna().any()
    x_column = "cases_per_100k" if has_population else "cases"
    x_title = "Cases per 100,000" if has_population else "Cases"
    traces = []
    for status, colour in reversed(STATUS_COLOURS.items()):
        points = downsample_points(areas[areas["status"] == status], x_column, "norm")
        if points.empty:
            continue
        trace = go.Scatter(
            x=points[x_column],
            y=points["norm"],
            hovertext=points["label"],
            name=status.capitalize(),
            mode="markers",
            marker={"color": colour, "size": 6 if status is Status.FOLLOWER else 11},
        )
        traces.append(trace)
    figure = build_figure(traces, "Dominance", f"{x_title} in the window", hovermode="closest", yaxis_hoverformat=".2f")
    note = "An area with many cases need not be dominant, and a dominant one need not have many."
    return Chart("incidence", "Dominance against incidence", note, figure, height=460)


def _build_horizontal_line(areas: pd.DataFrame, level: float) -> pd.Series:
    return pd.Series(level, [0.5, len(areas) + 0.5])


def _build_rank_bars(areas: pd.DataFrame, column: str, number_format: str) -> list[go.Bar]:
    """Return `column` of `areas` against the rank, in one trace for each status that occurs."""
    ranks = areas["rank"].to_numpy(int)
    values = areas[column].to_numpy(float)
    labels = areas["label"].to_numpy(object)
    traces = []
    for status, colour in STATUS_COLOURS.items():
        has_status = areas["status"].array == status
        if not has_status.any():
            continue
        trace = go.Bar(
            x=ranks[has_status],
            y=values[has_status],
            name=status.capitalize(),
            marker={"color": colour},
            hovertext=labels[has_status],
            hovertemplate=f"%{{hovertext}}: %{{y:{number_format}}}<extra></extra>",
        )
        traces.append(trace)
    return traces
