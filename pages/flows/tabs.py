"""The tabs of the flows page: the test scores, the grid of lags and splits, the factor ablation and the node table."""

import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import build_bar_trace, build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_date
from epicarta.components.table import Column, FeatureTable, build_static_table
from epicarta.models import flow_grid, flow_scenarios, flows
from epicarta.models.disclosure import format_class
from epicarta.models.flows import Model
from epicarta.models.flows.forecast import Forecast
from epicarta.models.flows.predictors import BASELINE_RULES, NEURAL_MODELS
from epicarta.models.flows.redaction import SharedForecast
from epicarta.models.flows.shared_network import DIRECTIONS
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.flows.ablation import build_ablation_content
from epicarta.pages.flows.view_model import FlowsViewModel
from epicarta.server.fit_request import FitRequest

METRIC_FORMATS = {"closeness": ".2e", "betweenness": ",.0f"}
NODE_COLUMNS = {
    "name": Column("Place or area"),
    "inflow": Column("In", ",.0f"),
    "outflow": Column("Out", ",.0f"),
    "within": Column("Within", ",.0f"),
    **{name: Column(label, METRIC_FORMATS.get(name, ",.4~r")) for name, label in flows.METRICS.items()},
}
SCORE_COLUMNS = {
    "name": Column("Model or rule"),
    "precision": Column("Precision", ".3f"),
    "recall": Column("Recall", ".3f"),
    "f1": Column("F1", ".3f"),
    "average_precision": Column("Average precision", ".3f"),
    "brier": Column("Brier", ".3f"),
}
SHARED_GRID_COLUMNS = {
    "model": Column("Network"),
    "split": Column("Share to learn from", ".0%"),
    "f1_class": Column("Median F1 over the lags"),
}
MODEL_COLOURS = {
    Model.CNN: theme.HOT,
    Model.PERCEPTRON: theme.AMBER,
    Model.PERSISTENCE: theme.BACKGROUND,
    Model.ALL_AT_RISK: theme.NEUTRAL,
    Model.TARGET_CASE: "#3aa17e",
}
GRID_COLOUR_SCALE = [(0, "rgba(74,144,194,0.08)"), (1, "rgba(74,144,194,0.8)")]


def build_table(view_model: FlowsViewModel) -> FeatureTable:
    """Return the nodes that have a flow in the period of `view_model`, sorted by descending inflow."""
    nodes = view_model.node_table
    active_nodes = nodes[(nodes[DIRECTIONS] > 0).any(axis="columns")]
    return FeatureTable(active_nodes.sort_values("inflow", ascending=False), NODE_COLUMNS)


def _build_scores_tab(view_model: FlowsViewModel) -> Content:
    result = view_model.result
    if not result.forecast:
        return Content.from_message(result.no_forecast_reason)
    charts = []
    if isinstance(result, flows.Fit):
        charts.append(_build_f1_chart(result, result.forecast, view_model.period_unit))
    children = [*map(render_chart, charts), _build_score_table(view_model, result.forecast)]
    return Content(html.Div(children, className="charts halves"), charts)


def _build_f1_chart(result: flows.Fit, forecast: Forecast, period_unit: str) -> Chart:
    f1_scores = forecast.f1_by_period.set_axis(result.dates[forecast.test_periods])
    case_bars = build_bar_trace(result.epidemic_curve[f1_scores.index], "Cases", theme.NEUTRAL + "40")
    traces = [case_bars.update(hovertemplate="%{y:,.0f}")]
    for model, colour in ({forecast.model: theme.MODEL} | MODEL_COLOURS).items():
        dash = "dot" if model in BASELINE_RULES else "solid"
        traces.append(build_line_trace(f1_scores[model], model.capitalize(), colour, dash).update(yaxis="y2"))
    f1_axis = {"title_text": "F1", "overlaying": "y", "hoverformat": ".3f", "automargin": True, "tickmode": "auto"}
    figure = build_figure(
        traces, "Cases", yaxis2=f1_axis, yaxis_side="right", yaxis_showgrid=False, legend_font_size=11
    )
    note = "F1 is 1 when every flow is foreseen with no false alarm. A model is useful only above the dotted rules."
    return Chart("f1-by-period", f"F1 per test {period_unit}", note, figure, height=380)


def _build_score_table(view_model: FlowsViewModel, forecast: Forecast | SharedForecast) -> html.Div:
    test_dates = view_model.result.dates[forecast.test_periods]
    note = f"From {format_date(test_dates[0])} to {format_date(test_dates[-1])}, which no model had seen."
    scores = forecast.scores
    names = scores.index.str.capitalize()
    if isinstance(forecast, SharedForecast):
        scores = scores.map(_format_score_class)
    else:
        names = names.where(scores.index != forecast.model, names + " (in use)")
        note += (
            " F1 flatters, so look at the Brier score too: "
            "the mean squared error of the chances on the pairs at risk, where lower is better."
        )
    rows = scores.assign(name=names)
    table = build_static_table(rows, {name: column for name, column in SCORE_COLUMNS.items() if name in rows})
    return html.Div([html.H3("Against the simple rules"), html.P(note, className="help"), table])


def _format_score_class(lower_bound: float) -> str:
    return format_class(lower_bound, flows.SCORE_BREAKS)


def _build_grid_request(view_model: FlowsViewModel) -> FitRequest | None:
    if not view_model.result.forecast:
        return None
    return view_model.request.derive_request("flow-grid", view_model.request.settings)


def _build_grid_tab(view_model: FlowsViewModel) -> Content:
    request = _build_grid_request(view_model)
    if request is None:
        return Content.from_message(view_model.result.no_forecast_reason)
    grid = view_model.require_secondary_result(request)
    if isinstance(grid, flow_grid.SharedFit):
        rows = grid.scores.map(_format_score_class).reset_index()
        return Content(build_static_table(rows.assign(model=rows["model"].str.capitalize()), SHARED_GRID_COLUMNS))
    charts = [_build_grid_chart(grid, model, view_model.period_unit) for model in NEURAL_MODELS]
    return Content.from_charts(charts, "charts halves")


def _build_grid_chart(grid: flow_grid.Fit, model: Model, period_unit: str) -> Chart:
    f1_scores = grid.scores["f1"]
    cells = f1_scores[model].unstack("lag")
    trace = go.Heatmap(
        z=cells.to_numpy(),
        x=cells.columns.tolist(),
        y=[f"{training_fraction:.0%}" for training_fraction in cells.index],
        zmin=f1_scores.min(),
        zmax=f1_scores.max() + 0.01,
        colorscale=GRID_COLOUR_SCALE,
        showscale=False,
        xgap=2,
        ygap=2,
        texttemplate="%{z:.3f}",
        hoverinfo="skip",
    )
    figure = build_figure([trace], "Share to learn from", f"{period_unit.capitalize()}s looked back", xaxis_dtick=1)
    figure.update_yaxes(type="category", showgrid=False)
    note = "F1 on the test days. Compare within a row: each row is tested on other days."
    return Chart(f"grid-{model.name.lower()}", model.capitalize(), note, figure)


def _build_ablation_request(view_model: FlowsViewModel) -> FitRequest | None:
    if not view_model.result.forecast:
        return None
    settings = flow_scenarios.Settings.parse(dict(view_model.request.settings))
    return view_model.request.derive_request("flow-scenarios", settings)


def _build_ablation_tab(view_model: FlowsViewModel) -> Content:
    request = _build_ablation_request(view_model)
    if request is None:
        return Content.from_message(view_model.result.no_forecast_reason)
    return build_ablation_content(view_model.require_secondary_result(request), view_model.period_unit)


TABS: dict[str, Tab[FlowsViewModel]] = {
    "record": Tab("The record", _build_scores_tab),
    "grid": Tab("Lags and splits", _build_grid_tab, _build_grid_request),
    "factors": Tab("What drives flows", _build_ablation_tab, _build_ablation_request),
    "table": Tab.from_table(build_table),
}
