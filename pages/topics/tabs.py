"""The tabs of the topics page: the composition of the communities and the topics, and their incidence."""

import pandas as pd
import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_vertical_line,
    build_bar_trace,
    build_colour_bar,
    build_figure,
    build_line_trace,
    escape_labels,
    set_row_labels,
)
from epicarta.components.charts.frame import Chart
from epicarta.components.table import Column, FeatureTable
from epicarta.models import topics
from epicarta.pages.common.content import Content
from epicarta.pages.common.definition import Tab
from epicarta.pages.topics.view_model import TopicsViewModel

AREA_COLUMNS = {
    "name": Column("Area"),
    "community": Column("Community", "d"),
    "agreement": Column("Runs that agree", ".0%"),
}
MEASURE_TITLES = {
    "cases": "Cases",
    "deaths": "Deaths",
    "initial_cases": "Cases in the first 30 days",
    "initial_deaths": "Deaths in the first 30 days",
}
QUINTILE_LABELS = {1: "Lowest", 2: "2nd", 3: "3rd", 4: "4th", 5: "Highest"}
QUINTILE_COLOURS = {1: "#2f74ad", 2: "#8fb8d9", 3: "#b9bec6", 4: theme.AMBER, 5: "#d8432f"}
TOP_WORD_COUNT = 6
MAX_TOPIC_LABEL_LENGTH = 52
TILE_HEIGHT_PX = 180


def build_table(view_model: TopicsViewModel) -> FeatureTable:
    """Return the areas of `view_model` by community, with their topic shares."""
    share_columns = {topic: Column(label, ".0%") for topic, label in view_model.topic_labels.items()}
    return FeatureTable(view_model.table.sort_values(["community", "name"]), AREA_COLUMNS | share_columns)


def _build_communities_tab(view_model: TopicsViewModel) -> Content:
    result = view_model.result
    z_scores = view_model.profiles[result.shares.columns].rename("Community {}".format)
    note = "How far each community’s mean share of a topic is from that of all areas, in standard deviations."
    figure = _build_heatmap(view_model, z_scores)
    charts = [Chart("community-topics", "Topics of each community", note, figure, _compute_chart_height(result))]
    charts += [_build_community_quintile_chart(view_model, measure) for measure in _list_measures(result)]
    return Content.from_charts(charts, "charts profiles")


def _build_topics_tab(view_model: TopicsViewModel) -> Content:
    result = view_model.result
    charts = [_build_word_chart(result, topic) for topic in result.shares]
    return Content.from_charts([*charts, _build_perplexity_chart(result)], "charts tiles")


def _build_incidence_tab(view_model: TopicsViewModel) -> Content:
    charts = [_build_quintile_topic_chart(view_model, measure) for measure in _list_measures(view_model.result)]
    if not charts:
        return Content.from_message("No area has enough cases to compare its incidence.")
    return Content.from_charts(charts, "charts halves")


def _list_measures(result: topics.BaseFit) -> list[str]:
    """Return the keys of `MEASURE_TITLES` for which `result` has any incidence."""
    quintiles = result.quintiles
    return [measure for measure in MEASURE_TITLES if measure in quintiles and quintiles[measure].notna().any()]


def _build_word_chart(result: topics.BaseFit, topic: str) -> Chart:
    probabilities = result.word_probabilities[topic].nlargest(TOP_WORD_COUNT)
    words = probabilities.index
    trace = go.Bar(
        x=probabilities,
        marker_color=[theme.HOT if word.startswith("high") else theme.BACKGROUND for word in words],
        orientation="h",
        hovertext=escape_labels(words),
        hoverinfo="x+text",
    )
    figure = build_figure([trace], "", hovermode="closest", xaxis_tickformat=".0%")
    set_row_labels(figure, words, max_length=32)
    note = f"{result.shares[topic].mean():.0%} of all. Its likeliest features, as shares of the topic."
    return Chart(topic, topic.replace("_", " ").capitalize(), note, figure, TILE_HEIGHT_PX)


def _build_perplexity_chart(result: topics.BaseFit) -> Chart:
    trace = build_line_trace(result.perplexity, "Perplexity", theme.MODEL)
    figure = build_figure([trace], "Perplexity", "Topics", yaxis_rangemode="normal", yaxis_hoverformat=".1f")
    add_vertical_line(figure, result.shares.shape[1])
    note = "More always fit better. The line is where they stop paying."
    return Chart("perplexity", "How many topics", note, figure, TILE_HEIGHT_PX)


def _build_quintile_topic_chart(view_model: TopicsViewModel, measure: str) -> Chart:
    result = view_model.result
    z_scores = result.z_scores.groupby(result.quintiles[measure]).mean().rename(QUINTILE_LABELS)
    note = "Each fifth of the areas by incidence, and its mean share of each topic in standard deviations."
    figure = _build_heatmap(view_model, z_scores)
    return Chart(f"topics-by-{measure}", MEASURE_TITLES[measure], note, figure, _compute_chart_height(result))


def _build_community_quintile_chart(view_model: TopicsViewModel, measure: str) -> Chart:
    area_counts = pd.crosstab(view_model.table["community"], view_model.result.quintiles[measure]).rename(str)
    traces = [
        build_bar_trace(area_counts[quintile], label, QUINTILE_COLOURS[quintile])
        for quintile, label in QUINTILE_LABELS.items()
        if quintile in area_counts
    ]
    return Chart(
        key=f"communities-by-{measure}",
        title=f"{MEASURE_TITLES[measure]} in each community",
        note="Its areas, by the fifth of all areas that their incidence puts them in.",
        figure=build_figure(traces, "Areas", "Community", xaxis_type="category"),
        height=_compute_chart_height(view_model.result),
    )


def _build_heatmap(view_model: TopicsViewModel, z_scores: pd.DataFrame) -> go.Figure:
    """Plot `z_scores`, a table of sets of areas by topics, with one row for each topic."""
    topic_labels = view_model.topic_labels.values()
    hover_labels = escape_labels(topic_labels, MAX_TOPIC_LABEL_LENGTH)
    colour_limit = max(z_scores.abs().to_numpy().max(), 0.5)
    trace = go.Heatmap(
        z=z_scores.T.to_numpy().round(2),
        x=[name.removeprefix("Community ") for name in z_scores.index],
        text=[[f"{name}, {topic_label}" for name in z_scores.index] for topic_label in hover_labels],
        zmin=-colour_limit,
        zmax=colour_limit,
        xgap=1,
        ygap=1,
        colorscale=theme.DIVERGING,
        colorbar=build_colour_bar("Standard deviations"),
        hovertemplate="%{text}: %{z}<extra></extra>",
    )
    figure = build_figure([trace], "", hovermode="closest", xaxis_type="category")
    return set_row_labels(figure, topic_labels, MAX_TOPIC_LABEL_LENGTH)


def _compute_chart_height(result: topics.BaseFit) -> int:
    topic_count = len(result.shares.columns)
    return max(26 * topic_count + 50, 260)


TABS = {
    "communities": Tab("Community profiles", _build_communities_tab),
    "topics": Tab("Topics", _build_topics_tab),
    "incidence": Tab("Topics and incidence", _build_incidence_tab),
    "table": Tab.from_table(build_table),
}
