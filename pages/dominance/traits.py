"""The traits tab. Its forests are a secondary fit, whose settings include the thresholds of the page."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_vertical_line,
    build_figure,
    build_line_trace,
    escape_labels,
    set_row_labels,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.shell import build_fact_list
from epicarta.models import driver_traits
from epicarta.pages.common.content import Content
from epicarta.pages.dominance.view_model import DominanceViewModel
from epicarta.server.fit_request import FitRequest

MAX_LABEL_LENGTH = 33
ROW_HEIGHT_PX = 26
AXIS_HEIGHT_PX = 60
MIN_HEIGHT_PX = 480


class BarSeries(NamedTuple):
    """One `column` of the importance table, with its legend `name`, and one `colour` or one for each bar."""

    column: str
    name: str
    colour: str | list[str]


def build_traits_request(view_model: DominanceViewModel) -> FitRequest:
    """Return the request for the traits of the areas that are dominant in `view_model`."""
    request = view_model.request
    settings = driver_traits.Settings.parse(request.settings.to_json() | request.thresholds.to_json())
    return request.derive_request("driver-traits", settings)


def build_traits_tab(view_model: DominanceViewModel) -> Content:
    """Return the importances and the validation of the traits of `view_model`, whose fit is done."""
    result: driver_traits.BaseFit = view_model.require_secondary_result(build_traits_request(view_model))
    top_covariates = result.importance.head(driver_traits.TOP_COVARIATE_COUNT)
    height = max(ROW_HEIGHT_PX * len(top_covariates) + AXIS_HEIGHT_PX, MIN_HEIGHT_PX)
    covariate_charts = [
        _build_importance_chart(top_covariates, height),
        _build_difference_chart(top_covariates, height),
    ]
    validation_charts = [_build_roc_chart(result), _build_permutation_test_chart(result)]
    confusion_caption = f"At the best cut-off, {result.cutoff:.0%} of the votes of {result.tree_count:,} trees:"
    validation = [
        *map(render_chart, validation_charts),
        html.P(confusion_caption, className="help"),
        _build_confusion_list(result),
    ]
    columns = html.Div([*map(render_chart, covariate_charts), html.Div(validation)], className="charts thirds")
    return Content([html.H2(driver_traits.format_headline(result)), columns], covariate_charts + validation_charts)


def _build_importance_chart(covariates: pd.DataFrame, height: int) -> Chart:
    series = [BarSeries("importance", "Impurity", theme.HOT), BarSeries("permutation", "Permutation", theme.BACKGROUND)]
    note = "How much each trait helps to tell drivers and candidates from followers."
    return Chart("importance", "Importance", note, _build_bar_figure(covariates, series, "Importance"), height)


def _build_difference_chart(covariates: pd.DataFrame, height: int) -> Chart:
    colours = [theme.HOT if difference > 0 else theme.BACKGROUND for difference in covariates["difference_sd"]]
    figure = _build_bar_figure(covariates, [BarSeries("difference_sd", "Difference", colours)], "Standard deviations")
    note = "Dominant areas minus followers. A trait that goes with dominance need not cause it."
    return Chart("differences", "Difference in means", note, figure, height)


def _build_bar_figure(covariates: pd.DataFrame, series: Sequence[BarSeries], x_title: str) -> go.Figure:
    hover_texts = [
        f"{label}<br>among the first 30 in {fraction:.0%} of forests"
        for label, fraction in zip(escape_labels(covariates.index), covariates["top_30_share"], strict=True)
    ]
    bar_style = {"orientation": "h", "hovertext": hover_texts, "hoverinfo": "x+text"}
    traces = [
        go.Bar(x=covariates[column], name=name, marker_color=colour, **bar_style) for column, name, colour in series
    ]
    figure = build_figure(
        traces, "", x_title, barmode="group", hovermode="closest", showlegend=len(traces) > 1, margin_t=30
    )
    return set_row_labels(figure, covariates.index, MAX_LABEL_LENGTH)


def _build_roc_chart(result: driver_traits.BaseFit) -> Chart:
    roc_curve = result.roc.set_index("false_positive_rate")["true_positive_rate"]
    traces = [
        build_line_trace(roc_curve, f"AUC {result.auc:.2f}", theme.HOT),
        build_line_trace(pd.Series([0, 1]), "Chance", theme.NEUTRAL, "dot"),
    ]
    figure = build_figure(traces, "Dominant areas found", "Followers mistaken for them", yaxis_hoverformat=".2f")
    note = f"Each area is judged by trees that never saw it. The AUC varies by {result.auc_sd:.3f} between forests."
    return Chart("roc", "How well they tell", note, figure, height=220)


def _build_permutation_test_chart(result: driver_traits.BaseFit) -> Chart:
    bins = {"start": 0, "end": 1.05, "size": 0.05}
    histogram = go.Histogram(x=result.null_aucs, name="Shuffled labels", marker_color=theme.NEUTRAL, xbins=bins)
    figure = build_figure([histogram], "Shuffles", "AUC", xaxis_range=[0, 1.02])
    add_vertical_line(figure, result.auc)
    note = "The line is the real AUC. Within the grey, it could be chance."
    return Chart("permutation-test", "Against shuffled labels", note, figure, height=140)


def _build_confusion_list(result: driver_traits.BaseFit) -> html.Dl:
    (true_positives, false_negatives), (false_positives, true_negatives) = result.confusion.to_numpy()
    facts = {
        "Dominant, called dominant": f"{true_positives:,}",
        "Dominant, called follower": f"{false_negatives:,}",
        "Follower, called dominant": f"{false_positives:,}",
        "Follower, called follower": f"{true_negatives:,}",
    }
    return build_fact_list(facts)
