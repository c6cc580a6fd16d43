"""The tab with the detected waves, and the distributions from which the thresholds were estimated."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_shaded_range,
    add_vertical_line,
    build_bar_trace,
    build_empty_figure,
    build_figure,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.models.disclosure import mask_suppressed
from epicarta.models.hotspots.risk import MIN_RISK_CASE_COUNT
from epicarta.models.hotspots.waves import sum_complete_weeks
from epicarta.pages.common.content import Content
from epicarta.pages.hotspots.formatting import format_threshold_unit
from epicarta.pages.hotspots.sliders import select_threshold_sample
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

CLASS_NAME = "charts calibration"
RECENT_CHART_TITLES = {"ratio": "Ratio", "incidence": "Incidence", "growth": "Growth", "peak_share": "Decline"}
HISTOGRAM_BIN_COUNT = 30
WEEKS_BEFORE_CALIBRATION = 26  # in the initial range of the wave chart


def build_calibration_tab(view_model: HotSpotsViewModel) -> Content:
    """Return the wave chart of `view_model` and, except in the shared view, a histogram for each threshold."""
    result = view_model.result
    wave_chart = _build_wave_chart(result)
    if isinstance(result, hotspots.Fit):
        if result.rule is hotspots.Rule.PAPER:
            return Content.from_charts([wave_chart, *_build_paper_charts(result, view_model.thresholds)], CLASS_NAME)
        return Content.from_charts([wave_chart, *_build_recent_charts(view_model)], CLASS_NAME)
    notice = html.P("The histograms use exact counts, so the shared view withholds them.", className="help")
    return Content(html.Div([render_chart(wave_chart), notice], className=CLASS_NAME), [wave_chart])


def _build_wave_chart(result: hotspots.BaseFit) -> Chart:
    weekly_cases = mask_suppressed(result.epidemic_curve)
    if result.period is Period.DAY:
        weekly_cases = sum_complete_weeks(weekly_cases)
    unit = f"Cases a {result.period.analysis_period.noun}"
    figure = build_figure([build_bar_trace(weekly_cases, "Cases", theme.NEUTRAL)], unit, bargap=0)
    add_shaded_range(figure, *result.wave, "this wave", theme.HOT)
    if result.rule is hotspots.Rule.PAPER and result.calibration_wave:
        add_shaded_range(figure, *result.calibration_wave, "calibration", theme.BACKGROUND)
        range_start = pd.Timestamp(result.calibration_wave.start) - pd.Timedelta(weeks=WEEKS_BEFORE_CALIBRATION)
        figure.update_xaxes(range=[max(weekly_cases.index[0], range_start), weekly_cases.index[-1]])
    return Chart("waves", "Waves", "Proposed from this curve. Move their dates under Advanced.", figure, height=220)


def _build_recent_charts(view_model: HotSpotsViewModel) -> list[Chart]:
    note = "Clusters to which the threshold applies, with outliers in the end bars. The line is the threshold now set."
    charts = []
    for name, threshold in view_model.slider_values.items():
        sample = select_threshold_sample(view_model, name).replace(np.inf, np.nan).dropna()
        figure = _build_histogram(sample, threshold, format_threshold_unit(view_model.result, name).capitalize())
        charts.append(Chart(name, RECENT_CHART_TITLES[name], note, figure, height=200))
    return charts


def _build_paper_charts(result: hotspots.Fit, thresholds: hotspots.Thresholds) -> list[Chart]:
    resolved_thresholds = result.resolve_paper_thresholds(thresholds)
    metrics = result.calibration.metrics if result.calibration else result.get_metrics()
    eligible = metrics[metrics["cases"] >= MIN_RISK_CASE_COUNT]
    is_hot_spot = eligible["density"] > resolved_thresholds.density
    source = "at the end of the calibration wave" if result.calibration else "in this wave"
    note = f"Clusters {source}, with outliers in the end bars. The line is the threshold now set."

    def build_chart(threshold_name: str, title: str, sample: pd.Series, axis_title: str) -> Chart:
        figure = _build_histogram(sample.dropna(), getattr(resolved_thresholds, threshold_name), axis_title)
        return Chart(threshold_name, title, note, figure, height=200)

    return [
        build_chart("density", "Density", metrics["density"], result.density_unit.capitalize()),
        build_chart("activity", "Activity", eligible["activity"], "Share of the plateau"),
        build_chart("risk_hot", "Risk index of hot spots", eligible["risk_index"][is_hot_spot], "Risk index"),
        build_chart("risk_other", "Risk index of the others", eligible["risk_index"][~is_hot_spot], "Risk index"),
    ]


def _build_histogram(sample: pd.Series, threshold: float, axis_title: str) -> go.Figure:
    """Return a histogram of `sample`, winsorized to a range that includes `threshold`, with a line at `threshold`."""
    if sample.empty:
        return build_empty_figure("There is no such cluster.")
    low, high = sample.quantile([0.01, 0.97])
    counts, edges = np.histogram(sample.clip(min(low, threshold), max(high, threshold)), HISTOGRAM_BIN_COUNT)
    bars = build_bar_trace(pd.Series(counts, (edges[:-1] + edges[1:]) / 2), "Clusters", theme.NEUTRAL)
    return add_vertical_line(build_figure([bars], "Clusters", axis_title), threshold)
