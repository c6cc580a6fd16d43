"""The tabs of the spatial prediction page: the held-out scores, the features and the table."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, build_line_trace, downsample_points, escape_labels
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.table import Column, FeatureTable, build_static_table
from epicarta.models import prediction
from epicarta.models.disclosure import format_class, mask_suppressed
from epicarta.models.prediction import ALL_AREAS, Method, Role
from epicarta.models.prediction.redaction import SCORE_BREAKS
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.common.score_columns import ACCURACY_COLUMNS, GROUP_COLUMN, METHOD_COLUMN
from epicarta.pages.prediction.features import build_features_tab, build_paper_request
from epicarta.pages.prediction.view_model import PredictionViewModel

AREA_COLUMNS = {
    "name": Column("Area"),
    "role": Column("Role"),
    "observed": Column("Observed", ",.1f"),
    "predicted": Column("Predicted", ",.1f"),
    "lower": Column("90% from", ",.1f"),
    "upper": Column("90% to", ",.1f"),
    "error": Column("Error", ",.1f"),
}
SCORE_COLUMNS = ACCURACY_COLUMNS | {"coverage": Column("In the 90% interval", ".0%")}
GROUP_SCORE_COLUMNS = GROUP_COLUMN | {"baseline_mae": Column("Five nearest: mean error", ".2f")} | SCORE_COLUMNS
SCORES_NOTE = (
    "A third of the areas, held out from every choice that the model made. Count scores mostly measure population, "
    "so judge by rates. R² and the correlation (PCC) are best at 1, and the relative error (NRMSE) at 0."
)


def build_table(view_model: PredictionViewModel) -> FeatureTable:
    """Return the areas in the period of `view_model`: the unreported ones first, then by their estimates."""
    rows = view_model.table.sort_values(["is_unreported", "predicted"], ascending=False)
    if not view_model.is_shared:
        return FeatureTable(rows, AREA_COLUMNS)
    # The grid's "under 5" would read as a rate, so a suppressed rate is blank.
    rates = mask_suppressed(rows[["observed", "predicted", "upper"]])
    return FeatureTable(
        rows.assign(**rates, lower=rows["lower"].clip(lower=0).where(rates["upper"].notna())), AREA_COLUMNS
    )


def _build_scores_tab(view_model: PredictionViewModel) -> Content:
    if isinstance(view_model.result, prediction.SharedFit):
        return _build_shared_scores_tab(view_model.result)
    scores = view_model.result.scores
    children = [
        html.H3("On held-out areas"),
        html.P(SCORES_NOTE, className="help"),
        build_static_table(scores.loc[ALL_AREAS].reset_index(), METHOD_COLUMN | SCORE_COLUMNS),
    ]
    group_scores = scores.drop(ALL_AREAS, level="group")
    if len(group_scores):
        baseline_mae = group_scores["rate_mae"].xs(Method.FIVE_NEAREST, level="method")
        rows = group_scores.xs(Method.MODEL, level="method").assign(baseline_mae=baseline_mae)
        children += [html.H3("The model in each group"), build_static_table(rows.reset_index(), GROUP_SCORE_COLUMNS)]
    chart = _build_scatter_chart(view_model.result)
    return Content(html.Div([html.Div(children, className="record"), render_chart(chart)], className="charts"), [chart])


def _build_shared_scores_tab(result: prediction.SharedFit) -> Content:
    scores = result.scores.loc[ALL_AREAS]
    labels = {
        name: scores[name].map(partial(format_class, breaks=breaks, number_format=".0%" if name == "coverage" else "g"))
        for name, breaks in SCORE_BREAKS.items()
    }
    columns = METHOD_COLUMN | {name: SCORE_COLUMNS[name] for name in labels}
    children = [
        html.H3("On held-out areas"),
        html.P(
            "A third of the areas, held out from every choice that the model made. R² is best at 1.", className="help"
        ),
        build_static_table(pd.DataFrame(labels).reset_index(), columns),
    ]
    return Content(html.Div(children, className="record"))


def _build_scatter_chart(result: prediction.Fit) -> Chart:
    areas = prediction.build_area_table(result)
    areas = downsample_points(areas[areas["role"] == Role.HELD_OUT], "observed", "predicted")
    max_rate = np.nan_to_num(areas[["observed", "predicted"]].max().max())
    points = go.Scatter(
        x=areas["observed"],
        y=areas["predicted"],
        hovertext=escape_labels(areas["name"]),
        mode="markers",
        name="",
        marker={"color": theme.MODEL, "size": 5 if len(areas) > 300 else 8, "opacity": 0.7},
    )
    diagonal = build_line_trace(pd.Series([0, max_rate], [0, max_rate]), "Equal", theme.NEUTRAL, "dot")
    figure = build_figure([diagonal, points], "Predicted", "Observed", hovermode="closest", showlegend=False)
    figure.update_layout(xaxis_hoverformat=".1f", yaxis_hoverformat=".1f")
    note = f"Each held-out area’s mean over the range, in {result.unit}. On the line, the estimate was right."
    return Chart("held-out-scatter", "Predicted against observed", note, figure, height=400)


TABS = {
    "record": Tab("The record", _build_scores_tab),
    "features": Tab("Which features matter", build_features_tab, build_paper_request),
    "table": Tab.from_table(build_table),
}
