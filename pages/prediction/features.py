"""The tab of feature importance. Selection across groups needs the paper's model, which is a secondary fit."""

from typing import NamedTuple

import plotly.graph_objects as go
from scipy.cluster.hierarchy import leaves_list, linkage

from epicarta.components import theme
from epicarta.components.charts.builders import (
    build_colour_bar,
    build_empty_figure,
    build_figure,
    escape_labels,
    set_row_labels,
)
from epicarta.components.charts.frame import Chart
from epicarta.models import prediction
from epicarta.pages.common.content import Content
from epicarta.pages.prediction.view_model import PredictionViewModel
from epicarta.server.fit_request import FitRequest

MAX_BAR_FEATURES = 20
MAX_HEATMAP_FEATURES = 40
CHART_HEIGHT_PX = 540


class BarSeries(NamedTuple):
    """One `column` of the table of features, with its legend `label` and `colour`."""

    column: str
    label: str
    colour: str


SELECTION_SERIES = [BarSeries("positive", "Higher", theme.HOT), BarSeries("negative", "Lower", theme.BACKGROUND)]
WEIGHT_SERIES = [BarSeries("weight", "Weight", theme.MODEL)]


def build_paper_request(view_model: PredictionViewModel) -> FitRequest:
    """Return the request for the paper's model with the other settings of `view_model`."""
    settings = view_model.request.settings.model_copy(update={"model": prediction.Model.PAPER})
    return view_model.request.derive_request("prediction", settings)


def build_features_tab(view_model: PredictionViewModel) -> Content:
    """Return the charts of feature selection, weight and correlation for the settings of `view_model`."""
    paper_result = view_model.require_secondary_result(build_paper_request(view_model))
    if paper_result.features.empty:
        return Content.from_message("There is no feature to weigh. Add an [[areas]] table with numeric columns.")
    rounding_note = " Shares are rounded down to 10, 25, 50 or 75%." if view_model.is_shared else ""
    note = "The share of groups whose model took it, by the rates that it goes with. Like features compete for a place."
    figure = _build_bar_figure(paper_result, SELECTION_SERIES)
    charts = [Chart("feature-selection", "Selected across groups", note + rounding_note, figure, CHART_HEIGHT_PX)]
    if view_model.result.settings.model is prediction.Model.POOLED:
        note = "Its share of what makes two areas alike in the model on the map."
        figure = _build_bar_figure(view_model.result, WEIGHT_SERIES)
        charts.append(
            Chart("feature-weights", "Weight in the pooled model", note + rounding_note, figure, CHART_HEIGHT_PX)
        )
    return Content.from_charts([*charts, _build_correlation_chart(paper_result)], f"charts features-{len(charts)}")


def _build_bar_figure(result: prediction.BaseFit, bar_series: list[BarSeries]) -> go.Figure:
    features = result.features.head(MAX_BAR_FEATURES)
    if not any(features[series.column].any() for series in bar_series):
        if isinstance(result, prediction.SharedFit):
            return build_empty_figure("No feature reaches 10%.")
        return build_empty_figure("No feature did better than position alone.")
    traces = [
        go.Bar(
            x=features[series.column],
            name=series.label,
            marker_color=series.colour,
            orientation="h",
            hovertext=escape_labels(features.index),
            hoverinfo="x+text",
        )
        for series in bar_series
    ]
    figure = build_figure(traces, "", hovermode="closest", xaxis_tickformat=".0%", margin_t=30)
    return set_row_labels(figure, features.index, max_length=28)


def _build_correlation_chart(result: prediction.BaseFit) -> Chart:
    names = result.features.index[:MAX_HEATMAP_FEATURES]
    correlations = result.correlations.loc[names, names].fillna(0)
    order = leaves_list(linkage(correlations.abs(), "average")) if len(names) > 1 else [0]
    correlations = correlations.iloc[order, order]
    labels = escape_labels(correlations.index, max_length=24)
    trace = go.Heatmap(
        z=correlations.to_numpy().round(2),
        text=[[f"{row} and {column}" for column in labels] for row in labels],
        zmin=-1,
        zmax=1,
        colorscale=theme.DIVERGING,
        colorbar=build_colour_bar("Rank correlation"),
        hovertemplate="%{text}: %{z}<extra></extra>",
    )
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "tickfont_size": 9, "showgrid": False}
    figure = build_figure([trace], "", hovermode="closest")
    figure.update_xaxes(ticks, tickangle=-90)
    figure.update_yaxes(ticks, autorange="reversed")
    note = "Features in one strong block say much the same, so any of them can stand in for the others."
    return Chart("feature-correlations", "Correlation between features", note, figure, CHART_HEIGHT_PX)
