"""The tabs under the map, with the tables of areas and the charts of the indices."""

import pandas as pd
import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_vertical_line,
    build_figure,
    build_line_trace,
    escape_labels,
    set_row_labels,
)
from epicarta.components.charts.frame import Chart
from epicarta.components.table import Column, FeatureTable
from epicarta.models import deviants
from epicarta.models.deviants.peers import PeerGroups
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.deviants.cards import build_group_cards
from epicarta.pages.deviants.comparison import (
    MAX_PREDICTOR_LABEL_LENGTH,
    build_comparison_content,
    build_comparison_request,
)
from epicarta.pages.deviants.view_model import DeviantsViewModel

NAME_COLUMN = Column("Area")
GROUP_COLUMN = Column("Group", "d")
FIGURE_COLUMNS = {
    "change": Column("Change", "+.0%"),
    "peers_change": Column("Peers’ change", "+.0%"),
    "score": Column("Score; lower is better", ".1f"),
    "stability": Column("Stability", ".0%"),
    "inhibition": Column("Inhibition", "+.3f"),
}
MAX_CHARTED_LOADINGS = 20
INDEX_CHART_HEIGHT_PX = 420


def build_table(view_model: DeviantsViewModel) -> FeatureTable:
    """Return all areas of `view_model`, by status and score. The shared table lacks the last three columns."""
    columns = {"name": NAME_COLUMN, "status": Column("Status"), "peer_group": GROUP_COLUMN}
    columns |= _build_count_columns(view_model) | FIGURE_COLUMNS
    return FeatureTable(
        deviants.sort_areas(view_model.table).round({"score": 1}), columns, view_model.dataset.disclosure
    )


def _build_count_columns(view_model: DeviantsViewModel) -> dict[str, Column]:
    noun = view_model.period_noun
    return {
        "cases_before": Column(f"Cases, {noun} before", ",.0f"),
        "cases_after": Column(f"Cases, last {noun}", ",.0f"),
    }


def _build_exclusion_table(view_model: DeviantsViewModel) -> FeatureTable:
    table = view_model.table
    columns = {"name": NAME_COLUMN, "reason": Column("Left out because"), "peer_group": GROUP_COLUMN}
    columns |= _build_count_columns(view_model)
    return FeatureTable(
        table[table["reason"] != ""].sort_values(["reason", "name"]), columns, view_model.dataset.disclosure
    )


def _build_index_content(view_model: DeviantsViewModel) -> Content:
    peers = view_model.result.peers
    first_anchor, second_anchor = peers.anchors
    charts = [
        _build_elbow_chart(peers),
        _build_loading_chart("first-index", "First index", peers.loadings["first_index"], first_anchor),
        _build_loading_chart("second-index", "Second index", peers.loadings["second_index"], second_anchor),
    ]
    return Content.from_charts(charts, "charts thirds")


def _build_elbow_chart(peers: PeerGroups) -> Chart:
    trace = build_line_trace(peers.inertias, "Sum of squares", theme.BACKGROUND).update(mode="lines+markers")
    figure = build_figure([trace], "Sum of squares within groups", "Groups")
    return Chart(
        key="elbow",
        title="How many groups",
        note="Past the bend, more groups add little. The line marks the number in use.",
        figure=add_vertical_line(figure, len(peers.descriptions)),
        height=INDEX_CHART_HEIGHT_PX,
    )


def _build_loading_chart(key: str, title: str, loadings: pd.Series, anchor: str) -> Chart:
    """Return bars of the largest absolute `loadings` of the index whose sign `anchor` sets."""
    largest_names = loadings.dropna().abs().nlargest(MAX_CHARTED_LOADINGS).index
    largest_loadings = loadings[largest_names].sort_values(ascending=False)
    trace = go.Bar(
        x=largest_loadings,
        orientation="h",
        marker_color=[theme.HOT if loading > 0 else theme.BACKGROUND for loading in largest_loadings],
        hovertext=escape_labels(largest_loadings.index),
        hoverinfo="x+text",
    )
    figure = build_figure([trace], "", "Loading", hovermode="closest")
    return Chart(
        key=key,
        title=title,
        note=f"It rises with {anchor}. These covariates weigh most.",
        figure=set_row_labels(figure, largest_loadings.index, MAX_PREDICTOR_LABEL_LENGTH),
        height=INDEX_CHART_HEIGHT_PX,
    )


TABS: dict[str, Tab[DeviantsViewModel]] = {
    "groups": Tab("Groups", build_group_cards),
    "models": Tab("Linear and forest", build_comparison_content, build_comparison_request),
    "indices": Tab("Indices", _build_index_content),
    "table": Tab.from_table(build_table),
    "excluded": Tab.from_table(_build_exclusion_table, "Left out"),
}
