"""The tabs under the map."""

import pandas as pd
from dash import html

from epicarta.components.charts.builders import escape_labels
from epicarta.components.charts.frame import render_chart
from epicarta.components.table import Column, FeatureTable
from epicarta.models.dominance import Fit, Status
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.dominance import charts
from epicarta.pages.dominance.traits import build_traits_request, build_traits_tab
from epicarta.pages.dominance.view_model import DominanceViewModel

COLUMNS = {
    "name": Column("Area"),
    "status": Column("Status"),
    "norm": Column("Dominance", ".2f"),
    "stability": Column("Stability", ".0%"),
    "moves": Column("Areas that it moves", ",.0f"),
    "moved_by": Column("Areas that move it", ",.0f"),
    "cases": Column("Cases in the window", ",.0f"),
    "cases_per_100k": Column("Per 100,000", ",.0f"),
    "reason": Column("Left out because"),
}
MAX_BAR_COUNT = 100
MIN_FOLLOWER_BAR_COUNT = 5
WITHHELD_MESSAGE = "These charts use exact counts, so the shared view withholds them. The table has the statuses."


def build_table(view_model: DominanceViewModel) -> FeatureTable:
    """Return the areas of `view_model` in rank order."""
    return FeatureTable(view_model.table.sort_values("rank"), COLUMNS)


def _build_ranking_tab(view_model: DominanceViewModel) -> Content:
    result = view_model.result
    if not isinstance(result, Fit):
        return Content.from_message(WITHHELD_MESSAGE)
    areas = _select_top_areas(view_model.table, min(len(result.norms), MAX_BAR_COUNT))
    dominant_count = (areas["status"] != Status.FOLLOWER).sum()
    areas = areas.head(max(charts.LABELLED_AREA_COUNT, dominant_count + MIN_FOLLOWER_BAR_COUNT))
    norm_chart = charts.build_norm_chart(areas, result, view_model.thresholds)
    small_charts = [charts.build_growth_ratio_chart(areas), charts.build_stability_chart(areas, view_model.thresholds)]
    columns = [render_chart(norm_chart), html.Div([render_chart(chart) for chart in small_charts])]
    return Content(html.Div(columns, className="charts"), [norm_chart, *small_charts])


def _build_time_tab(view_model: DominanceViewModel) -> Content:
    result = view_model.result
    if not isinstance(result, Fit):
        return Content.from_message(WITHHELD_MESSAGE)
    areas = _select_top_areas(view_model.table, len(result.norms))
    window_chart = charts.build_window_chart(areas, result, view_model.selected_area)
    return Content.from_charts([window_chart, charts.build_incidence_chart(areas)])


def _select_top_areas(table: pd.DataFrame, area_count: int) -> pd.DataFrame:
    """Return the first `area_count` rows of `table` by rank, with each name escaped in the column `label`."""
    areas = table.take(table["rank"].array.argsort()[:area_count])
    return areas.assign(label=escape_labels(areas["name"], charts.MAX_LABEL_LENGTH))


TABS = {
    "ranking": Tab("Ranking", _build_ranking_tab, is_live=True),
    "time": Tab("Time and incidence", _build_time_tab),
    "traits": Tab("Traits", build_traits_tab, build_traits_request),
    "table": Tab.from_table(build_table),
}
