"""The "Linear and forest" tab. A job fits the forests for the window at which the sliders were released."""

import pandas as pd
import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import build_colour_bar, build_figure, set_row_labels
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.table import Column, build_static_table
from epicarta.data.errors import InputError
from epicarta.models import deviants
from epicarta.models.deviants.comparison import POOLED_GROUP
from epicarta.models.deviants.reporting import get_comparison
from epicarta.pages.common.content import Content
from epicarta.pages.deviants.view_model import DeviantsViewModel
from epicarta.server.fit_request import FitRequest

MODEL_COLUMNS = {
    "peer_group": Column("Group"),
    "areas": Column("Areas", ",d"),
    "r2_linear_in": Column("Linear R², in sample", ".2f"),
    "r2_linear_out": Column("Linear R², out of sample", ".2f"),
    "r2_forest_in": Column("Forest R², in sample", ".2f"),
    "r2_forest_out": Column("Forest R², out of sample", ".2f"),
    "rank_correlation": Column("Rank correlation", ".2f"),
    "linear_picks": Column("The linear model’s first"),
    "forest_picks": Column("The forest’s first"),
}
MODEL_TABLE_NOTE = (
    "Trust R² out of sample: in sample, a forest fits noise too. At or under 0, the predictors tell no more than "
    "the group’s mean. In the last row, the correlation is between one model for all and the groups’ models."
)
# The title and note of each heatmap, by the column of `ModelComparison.predictors` that it shows.
HEATMAP_CAPTIONS = {
    "coefficient": ("Coefficients", "Linear, for one standard deviation. Negative is better."),
    "linear_importance": ("Importance, linear", "The out-of-sample R² that is lost when the column is dropped."),
    "forest_importance": ("Importance, forest", "The same for the forest. Under 0.05 it may be the trees’ noise."),
}
MAX_CHARTED_PREDICTORS = 20
MAX_PREDICTOR_LABEL_LENGTH = 28
HEATMAP_ROW_HEIGHT_PX = 22
HEATMAP_MARGIN_PX = 70


def build_comparison_request(view_model: DeviantsViewModel) -> FitRequest | None:
    """Return the request for a full fit of the window of `view_model`, or None in the shared view.

    Raise `InputError` if that window has no ranking.
    """
    result = view_model.window_result
    if not isinstance(result, deviants.Fit):
        return None
    if view_model.error_message:
        raise InputError(view_model.error_message)
    return view_model.request.derive_request("deviants", result.settings)


def build_comparison_content(view_model: DeviantsViewModel) -> Content:
    """Return the table of models and the heatmaps of predictors for `view_model`, whose forests are fitted."""
    request = build_comparison_request(view_model)
    if request is None:
        return Content.from_message("These models are fitted to exact counts, so the shared view withholds them.")
    result = view_model.require_secondary_result(request)
    models = deviants.build_model_table(result, view_model.thresholds)
    group_models = models.drop(POOLED_GROUP)
    title = (
        f"The forests share {group_models['shared_picks'].sum()} of the linear models’ {group_models['picks'].sum()} "
        f"first areas, and one model for all areas shares {models.at[POOLED_GROUP, 'shared_picks']}."
    )
    charts = _build_heatmaps(get_comparison(result).predictors, group_models.index)
    children = [
        html.H2(title),
        html.P(MODEL_TABLE_NOTE, className="help"),
        build_static_table(models.reset_index(), MODEL_COLUMNS),
        html.Div([render_chart(chart) for chart in charts], className="charts thirds"),
    ]
    return Content(children, charts)


def _build_heatmaps(predictors: pd.DataFrame, groups: pd.Index) -> list[Chart]:
    """Return the heatmaps over `groups` of the `predictors` with the largest mean absolute coefficients."""
    coefficients = predictors["coefficient"].drop(POOLED_GROUP, level="peer_group")
    predictor_names = coefficients.abs().groupby("predictor").mean().nlargest(MAX_CHARTED_PREDICTORS).index
    return [
        Chart(
            key=column.replace("_", "-"),
            title=title,
            note=note,
            figure=_build_heatmap_figure(predictors[column], predictor_names, groups),
            height=HEATMAP_ROW_HEIGHT_PX * len(predictor_names) + HEATMAP_MARGIN_PX,
        )
        for column, (title, note) in HEATMAP_CAPTIONS.items()
    ]


def _build_heatmap_figure(values: pd.Series, predictor_names: pd.Index, groups: pd.Index) -> go.Figure:
    matrix = values.groupby(["predictor", "peer_group"]).first().unstack()
    trace = go.Heatmap(
        z=matrix.reindex(index=predictor_names, columns=groups).to_numpy().round(4),
        x=groups,
        zmid=0,
        xgap=1,
        ygap=1,
        colorscale=theme.DIVERGING,
        colorbar=build_colour_bar(""),
        texttemplate="%{z:.2f}",
        hoverongaps=False,
        hovertemplate="%{y}, group %{x}: %{z}<extra></extra>",
    )
    figure = build_figure([trace], "", "Group", hovermode="closest", xaxis_type="category")
    return set_row_labels(figure, predictor_names, MAX_PREDICTOR_LABEL_LENGTH)
