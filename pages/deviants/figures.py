"""The figures that compare areas with their peer group: indexed curves, and observed against expected outcomes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_shaded_range,
    build_band_traces,
    build_empty_figure,
    build_figure,
    build_line_trace,
    downsample_points,
    escape_labels,
)
from epicarta.data.period import Period
from epicarta.models.deviants import Measure
from epicarta.pages.deviants.view_model import DeviantsViewModel

HIGHLIGHT_COLOURS = [theme.HOT, theme.BACKGROUND, theme.MODEL, theme.AMBER]
TRANSLUCENT_NEUTRAL = theme.NEUTRAL + "88"
BAND_QUANTILES = [0.1, 0.5, 0.9]
MAX_LEGEND_LENGTH = 18
RATIO_TICKS = [0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30]


def build_curve_figure(view_model: DeviantsViewModel, area_keys: Sequence[str], group: int) -> go.Figure:
    """Return the weekly cases of the first `area_keys` over the band of their `group` in `view_model`.

    Each curve is indexed to 100 in the week before the window. There is one for each of `HIGHLIGHT_COLOURS` at most.
    """
    ranking = view_model.window_result.ranking
    table = view_model.table
    indexed_cases = 100 * ranking.weekly_cases / table["cases_before"].where(table["cases_before"] > 0)
    peer_keys = table.index[table["peer_group"].isin([group]) & (table["reason"] == "")]
    peer_curves = indexed_cases[peer_keys].dropna(axis="columns", how="all").fillna(0)
    quantiles = peer_curves.T.quantile(BAND_QUANTILES)
    lower, median, upper = (quantiles.loc[level] for level in BAND_QUANTILES)
    traces = [
        *build_band_traces(lower, upper, "Peers", theme.NEUTRAL),
        build_line_trace(median.where(median > 0), "Peers", theme.NEUTRAL, "dot"),
    ]
    names = escape_labels(table.loc[area_keys, "name"], MAX_LEGEND_LENGTH)
    for key, name, colour in zip(area_keys, names, HIGHLIGHT_COLOURS, strict=False):
        traces.append(build_line_trace(indexed_cases[key], name, colour))
    period = ranking.period.analysis_period
    tick_format = "%b %Y" if period is Period.MONTH else "%-d %b"
    figure = build_figure(traces, f"{period.adjective.capitalize()} cases, indexed", xaxis_tickformat=tick_format)
    baseline_end = pd.Timestamp(ranking.baseline_date)
    add_shaded_range(figure, period.shift(baseline_end, -1), baseline_end, f"{period.noun} before", theme.AMBER)
    return add_shaded_range(figure, baseline_end, pd.Timestamp(ranking.final_date), "window", theme.BACKGROUND)


def build_expectation_figure(view_model: DeviantsViewModel, areas: pd.DataFrame, top_keys: pd.Index) -> go.Figure:
    """Return the observed against the expected outcome of `areas` in `view_model`, with `top_keys` highlighted."""
    if view_model.is_shared:
        return build_empty_figure("The shared view withholds the expectations.")
    is_ratio = view_model.window_result.ranking.measure is Measure.CHANGE
    outcomes = areas[["expected", "observed"]]
    if is_ratio:
        outcomes = np.exp(outcomes)
    points = outcomes.round(4).assign(name=areas["name"])
    other_keys = downsample_points(points, "expected", "observed").index.difference(top_keys)
    top_colours = HIGHLIGHT_COLOURS[: len(top_keys)]
    top_colours += [theme.NEUTRAL] * (len(top_keys) - len(top_colours))
    expected_range = points["expected"].agg(["min", "max"]).to_numpy()
    traces = [
        _build_marker_trace(points.loc[other_keys], TRANSLUCENT_NEUTRAL, size=5),
        build_line_trace(pd.Series(expected_range, expected_range), "As expected", theme.NEUTRAL, "dot"),
        _build_marker_trace(points.loc[top_keys], top_colours, size=11),
    ]
    noun = view_model.period_noun
    unit = f"last {noun} ÷ {noun} before" if is_ratio else "inhibition"
    figure = build_figure(traces, f"Observed {unit}", "Expected", hovermode="closest", showlegend=False)
    axis = {"type": "log" if is_ratio else "linear", "hoverformat": ".3f", "tickformat": ".3~f", "rangemode": "normal"}
    figure.update_xaxes(axis, nticks=6)
    figure.update_yaxes(axis)
    if is_ratio:
        figure.update_yaxes(tickvals=RATIO_TICKS, ticktext=[str(tick) for tick in RATIO_TICKS])
    return figure


def _build_marker_trace(points: pd.DataFrame, colour: str | list[str], size: int) -> go.Scatter:
    return go.Scatter(
        x=points["expected"].to_numpy(),
        y=points["observed"].to_numpy(),
        hovertext=np.array(escape_labels(points["name"]), object),
        mode="markers",
        marker={"color": colour, "size": size},
        name="",
    )
