"""The tab with the epidemic curve, split into hot spots and background, and the weekly numbers of hot spots."""

from collections.abc import Hashable
from datetime import date
from functools import lru_cache

import pandas as pd
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import (
    build_bar_trace,
    build_empty_figure,
    build_figure,
    build_line_trace,
    shade_incomplete_periods,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_count
from epicarta.models import hotspots
from epicarta.models.disclosure import mask_suppressed
from epicarta.models.hotspots.sird import INFECTIOUS_DAYS, SirdFit
from epicarta.pages.common.content import Content
from epicarta.pages.hotspots.formatting import format_suppression_note
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

CHART_HEIGHT_PX = 320
MODEL_LABELS = {"all": "Model of all cases", "background": "Model of the background"}
MODEL_COLOURS = {"all": theme.MODEL, "background": theme.BACKGROUND}


def build_curves_tab(view_model: HotSpotsViewModel) -> Content:
    """Return the two charts of the tab for `view_model`, with the parameters of the SIRD models under the first.

    The shared view has only the total: its split would be a second sum of the suppressed counts.
    """
    result = view_model.result
    if not isinstance(result, hotspots.Fit):
        return Content.from_charts([_build_shared_chart(result)])
    statuses = view_model.table["status"]
    hot_spots = frozenset(statuses.index[statuses.isin(hotspots.HOT_SPOT_STATUSES)].tolist())
    split_chart, model_notes = _build_split_chart(result, hot_spots, view_model.week, view_model.state.is_dragging)
    count_chart = _build_count_chart(result, view_model.thresholds, view_model.week)
    notes = html.Div([html.P(note) for note in model_notes], className="models")
    columns = [html.Div([render_chart(split_chart), notes]), render_chart(count_chart)]
    return Content(html.Div(columns, className="charts"), [split_chart, count_chart])


def _build_shared_chart(result: hotspots.SharedFit) -> Chart:
    cases = mask_suppressed(result.epidemic_curve[pd.Timestamp(result.wave.start) :])
    figure = build_figure([build_bar_trace(cases, "Cases", theme.BACKGROUND)], f"New cases a {result.period.noun}")
    shade_incomplete_periods(figure, cases.index, result.incomplete_period_count, result.period_days)
    return Chart("split", "Cases in this wave", format_suppression_note(result), figure, height=CHART_HEIGHT_PX)


@lru_cache(maxsize=256)
def _build_split_chart(
    result: hotspots.Fit, hot_spots: frozenset[Hashable], week: date, is_dragging: bool
) -> tuple[Chart, list[str]]:
    """Return the split of the cases up to `week` between the clusters `hot_spots` and the rest, and its models' notes.

    The models are too slow to follow a slider, so they are omitted while it `is_dragging`.
    """
    is_hot_spot = result.clusters.index.to_series().isin(hot_spots)
    series = hotspots.split_cases(result, is_hot_spot)[: pd.Timestamp(week)]
    models = {} if is_dragging else hotspots.fit_epidemics(result, series)
    traces = [
        build_bar_trace(series["background"], "Background", theme.BACKGROUND + "99"),
        build_bar_trace(series["hot_spots"], "Hot spots", theme.HOT + "b3"),
        *(build_line_trace(model.cases, MODEL_LABELS[name], MODEL_COLOURS[name]) for name, model in models.items()),
    ]
    figure = build_figure(traces, f"New cases a {result.period.noun}")
    if week == result.weeks[-1]:
        shade_incomplete_periods(
            figure, series.index, min(result.incomplete_period_count, len(series)), result.period_days
        )
    chart = Chart(
        key="split",
        title="Cases in hot spots, and in the background",
        note="The hot spots are those on the map. Lines are single-wave epidemic models (SIRD): "
        "cases that rise above a line are more than steady spread explains.",
        figure=figure,
        height=CHART_HEIGHT_PX,
    )
    return chart, [] if is_dragging else _format_model_notes(result, models)


def _build_count_chart(result: hotspots.Fit, thresholds: hotspots.Thresholds, week: date) -> Chart:
    counts = hotspots.count_hot_spots(result, thresholds)[: pd.Timestamp(week)]
    active_line = build_line_trace(counts["active"], "Active", theme.HOT)
    if result.rule is hotspots.Rule.PAPER:
        traces = [
            build_bar_trace(counts["new"], "New", theme.NEUTRAL + "99"),
            build_line_trace(counts["cumulative"], "All so far", theme.BACKGROUND),
            active_line,
        ]
        note = "A cluster is a hot spot once its density passes the threshold, and active until it levels off."
    else:
        traces = [build_line_trace(counts["cumulative"], "Active or spent", theme.BACKGROUND), active_line]
        note = "A cluster is an active hot spot while its incidence passes the thresholds, and spent once it declines."
    figure = build_figure(traces, "Hot spots")
    if not counts["cumulative"].any():
        figure = build_empty_figure("No cluster has been a hot spot.")
    noun = result.period.analysis_period.noun
    return Chart("weekly-counts", f"Hot spots, {noun} by {noun}", note, figure, height=CHART_HEIGHT_PX)


def _format_model_notes(result: hotspots.Fit, models: dict[str, SirdFit]) -> list[str]:
    if result.period_days > INFECTIOUS_DAYS:
        return [f"The epidemic models need daily or weekly counts, and these are {result.period.adjective}."]
    if not models:
        return ["Too few dates with cases for a model."]
    notes = [_format_model_parameters(MODEL_LABELS[name], model) for name, model in models.items()]
    return [*notes, f"Both assume {INFECTIOUS_DAYS} infectious days."]


def _format_model_parameters(label: str, model: SirdFit) -> str:
    model_type = "SIRD" if model.fatality_ratio else "SIR"
    parameters = f"R₀ {model.reproduction_number:.2f}, pool of {format_count(model.susceptible_pool)}"
    if model.fatality_ratio:
        parameters += f", fatality {model.fatality_ratio:.1%}"
    return f"{label} ({model_type}): {parameters}, R² {model.r_squared:.2f}."
