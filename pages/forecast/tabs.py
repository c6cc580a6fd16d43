"""The backtest tab and the tables of the forecast page."""

from functools import partial

import pandas as pd
from dash import html
from dash.development.base_component import Component

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.table import Column, Columns, FeatureTable, build_static_table
from epicarta.models import forecast
from epicarta.models.common.outputs import format_csv
from epicarta.models.common.rates import is_rate_unit
from epicarta.models.disclosure import format_class
from epicarta.models.disclosure.files import annotate_table
from epicarta.models.forecast.redaction import BACKTEST_BREAKS
from epicarta.models.nowcast.series import NowcastLevel
from epicarta.models.prediction import ALL_AREAS
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.common.score_columns import ACCURACY_COLUMNS, GROUP_COLUMN, METHOD_COLUMN
from epicarta.pages.forecast.view_model import ForecastViewModel, format_total_forecasts

BACKTEST_COLUMNS = {
    "relative_wis": Column("Score against the baseline", ".2f"),
    "wis": Column("Interval score", ",.2f"),
    "baseline_wis": Column("Baseline’s", ",.2f"),
    "coverage_50": Column("In the 50% band", ".0%"),
    "coverage_80": Column("80%", ".0%"),
    "coverage_95": Column("95%", ".0%"),
}
TOTAL_LABELS = {NowcastLevel.GROUP: "Groups", NowcastLevel.TOTAL: "The whole"}
NOWCAST_NOTE = (
    "Each past {noun} was forecast from the reports and the nowcast of that day, and is scored once it is complete. "
    "The baseline repeats the estimate of the last {noun}"
)
REPORTED_NOTE = (
    "Each past {noun} was forecast from the {noun}s before it, as the file has them now, with any reports that "
    "came later. The baseline repeats the last {noun}"
)


def build_table(view_model: ForecastViewModel) -> FeatureTable:
    """Return the areas of `view_model` by descending rate."""
    result = view_model.result
    areas = view_model.table.sort_values("rate", ascending=False)
    last_week = f"Last {view_model.noun}"
    columns = {
        "name": Column("Area"),
        "last_week": Column(f"{last_week}, estimated" if result.has_nowcast else last_week, ",.0f"),
        "median": Column("Expected", ",.0f"),
        "lower": Column("80% from", ",.0f"),
        "upper": Column("80% to", ",.0f"),
        "rate": Column("Expected per 100,000", ",.1f"),
        "probability": Column("Chance of passing", ".0%"),
    }
    if result.has_nowcast:
        columns["last_week_reported"] = Column(f"{last_week}, reported so far", ",.0f")
    if not is_rate_unit(result.unit):
        areas = areas.assign(rate=None)
    if isinstance(result, forecast.Fit):
        return FeatureTable(areas, columns)
    areas = areas.assign(probability=areas["probability"].map(view_model.format_probability))
    return FeatureTable(areas, columns | {"probability": Column("Chance of passing")}, result.disclosure)


def format_hubverse_csv(view_model: ForecastViewModel) -> str:
    """Return the forecast of `view_model` as CSV text in the hubverse format. A suppressed count is blank."""
    result = view_model.result
    table = forecast.build_hub_table(result).reset_index()
    return format_csv(annotate_table(table, result.disclosure) if isinstance(result, forecast.SharedFit) else table)


def _build_backtest_tab(view_model: ForecastViewModel) -> Content:
    result = view_model.result
    horizon = view_model.thresholds.horizon
    if horizon not in forecast.get_horizon_scores(result).index:
        return Content.from_message(f"There are too few {view_model.noun}s to test this forecast on.")
    if isinstance(result, forecast.SharedFit):
        return Content(html.Div(_build_shared_score_table(result), className="record"))
    weekly_scores = forecast.summarize_backtest(result, "horizon", "reference_date").loc[horizon]
    charts = [_build_score_chart(weekly_scores, horizon, view_model.noun), _build_coverage_chart(weekly_scores)]
    columns = [
        html.Div(_build_score_tables(result, horizon), className="record"),
        html.Div([render_chart(chart) for chart in charts]),
    ]
    return Content(html.Div(columns, className="charts"), charts)


def _build_backtest_section(result: forecast.BaseFit, scores: pd.DataFrame, columns: Columns) -> list[Component]:
    noun = result.period.noun
    note = (NOWCAST_NOTE if result.has_nowcast else REPORTED_NOTE).format(noun=noun)
    return [
        html.H3("Rolling backtest"),
        html.P(f"{note}, with the spread of the area’s past changes. A score under 1 beats it.", className="help"),
        build_static_table(scores.reset_index(), {"horizon": Column(f"{noun.capitalize()}s ahead"), **columns}),
    ]


def _build_shared_score_table(result: forecast.SharedFit) -> list[Component]:
    number_formats = {"relative_wis": "g", "coverage_80": ".0%"}
    labels = {
        name: result.backtest_classes[name].map(
            partial(format_class, breaks=breaks, number_format=number_formats[name])
        )
        for name, breaks in BACKTEST_BREAKS.items()
    }
    columns = {"relative_wis": Column("Score against the baseline"), "coverage_80": Column("In the 80% band")}
    return _build_backtest_section(result, pd.DataFrame(labels), columns)


def _build_score_tables(result: forecast.Fit, horizon: int) -> list[Component]:
    children = _build_backtest_section(result, forecast.get_horizon_scores(result), BACKTEST_COLUMNS)
    children.append(html.H3(f"By size, {_format_lead_time(horizon, result.period.noun)}"))
    children.append(_build_size_table(result, horizon))
    if ALL_AREAS in result.scores.index:
        children.append(html.H3(f"Medians, a {result.period.noun} ahead"))
        children.append(
            build_static_table(result.scores.loc[ALL_AREAS].reset_index(), METHOD_COLUMN | ACCURACY_COLUMNS)
        )
    group_scores = forecast.summarize_backtest(result, "horizon", "group").loc[horizon].drop("", errors="ignore")
    if len(group_scores) > 1:
        children.append(html.H3("Each group"))
        children.append(build_static_table(group_scores.reset_index(), GROUP_COLUMN | BACKTEST_COLUMNS))
    if not result.weights.empty:
        weights = result.weights.loc[horizon].rename(str.capitalize).rename_axis("model").reset_index(name="weight")
        children.append(html.H3("The models’ weights now"))
        children.append(build_static_table(weights, {"model": Column("Model"), "weight": Column("Weight", ".0%")}))
    return children


def _build_size_table(result: forecast.Fit, horizon: int) -> html.Div:
    """Return the scores of the areas by their count before the forecast, then those of the groups and the whole."""
    area_scores = forecast.summarize_backtest(result, "horizon", "size").loc[horizon]
    total_scores = forecast.summarize_backtest(result, "horizon", "level").loc[horizon].drop(NowcastLevel.AREA)
    scores = pd.concat([area_scores.rename("Areas with {}".format), total_scores.rename(TOTAL_LABELS)])
    columns = {"size": Column(f"In the {result.period.noun} before"), "forecasts": Column("Forecasts", ",.0f")}
    return build_static_table(scores.rename_axis("size").reset_index(), columns | BACKTEST_COLUMNS)


def _build_totals_tab(view_model: ForecastViewModel) -> Content:
    result = view_model.result
    expectations = {str(horizon): format_total_forecasts(result, horizon) for horizon in forecast.HORIZONS}
    rows = pd.DataFrame(expectations).rename_axis("name").reset_index()
    if rows.empty:
        return Content.from_message(f"There is no forecast for the whole: its last {view_model.noun} cannot be shown.")
    columns = {str(horizon): Column(result.format_target_week(horizon)) for horizon in forecast.HORIZONS}
    note = "The median and the 80% interval. Each is forecast as a series of its own, so the parts need not add up."
    return Content(
        [html.P(note, className="help"), build_static_table(rows, {"name": Column("Expected in"), **columns})]
    )


def _format_lead_time(horizon: int, noun: str) -> str:
    return f"a {noun} ahead" if horizon == 1 else f"{horizon} {noun}s ahead"


def _build_score_chart(weekly_scores: pd.DataFrame, horizon: int, noun: str) -> Chart:
    traces = [
        build_line_trace(weekly_scores["wis"], "Model", theme.MODEL),
        build_line_trace(weekly_scores["baseline_wis"], "Baseline", theme.NEUTRAL),
    ]
    note = "By the date of the forecast, as a mean over areas. Lower is better."
    figure = build_figure(traces, "Score", yaxis_hoverformat=",.2f")
    return Chart("interval-score", f"Interval score, {_format_lead_time(horizon, noun)}", note, figure, height=230)


def _build_coverage_chart(weekly_scores: pd.DataFrame) -> Chart:
    traces = [
        build_line_trace(weekly_scores["coverage_80"], "Inside", theme.MODEL),
        build_line_trace(pd.Series(0.8, weekly_scores.index), "Aim", theme.NEUTRAL, "dot"),
    ]
    note = "Small counts fall inside more often, since they are whole numbers."
    figure = build_figure(traces, "Share", showlegend=False, yaxis_tickformat=".0%", yaxis_hoverformat=".0%")
    return Chart("coverage", "Outcomes inside the 80% band", note, figure, height=160)


TABS = {
    "record": Tab("The record", _build_backtest_tab),
    "totals": Tab("Groups and the whole", _build_totals_tab),
    "table": Tab.from_table(build_table),
}
