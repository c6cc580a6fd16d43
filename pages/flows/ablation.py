"""The charts of the factor ablation."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import build_colour_bar, build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.shell import build_fact_list
from epicarta.models import flow_scenarios
from epicarta.models.disclosure import format_class
from epicarta.models.flow_scenarios import SHARE_BREAKS, Fit, SharedFit
from epicarta.models.flows import FACTORS
from epicarta.pages.common.content import Content

MAX_GROUP_COUNT = 6
PROFILE_ROW_COUNT = 3
PROFILE_COLUMN_COUNT = 5


def build_ablation_content(result: Fit | SharedFit, period_unit: str) -> Content:
    """Return the headline and charts of `result`, whose periods are called `period_unit`."""
    if isinstance(result, SharedFit):
        return _build_shared_content(result)
    ranked_factors = result.factors["shapley_brier"].sort_values(ascending=False).index.tolist()
    narrow_charts = [
        _build_loss_chart(result, ranked_factors, "brier", "Brier score"),
        _build_loss_chart(result, ranked_factors, "f1", "F1"),
        _build_subset_chart(result),
    ]
    interaction_chart = _build_interaction_chart(result, ranked_factors)
    profile_chart = _build_profile_chart(result, ranked_factors, period_unit)
    cells = [
        *map(render_chart, narrow_charts),
        html.Div(render_chart(interaction_chart), className="double"),
        _build_group_list(result),
        html.Div(render_chart(profile_chart), className="across"),
    ]
    children = [html.H2(flow_scenarios.headline(result)), html.Div(cells, className="charts thirds")]
    return Content(children, [*narrow_charts, interaction_chart, profile_chart])


def _build_shared_content(result: SharedFit) -> Content:
    share_classes = result.factors["share_class"].sort_values(ascending=False, kind="stable")
    facts = {FACTORS[name]: format_class(value, SHARE_BREAKS, ".0%") for name, value in share_classes.items()}
    note = html.P(
        "Each factor’s share of the network’s skill. A factor that helps need not be a cause.", className="help"
    )
    return Content([html.H2(flow_scenarios.headline(result)), note, build_fact_list(facts)])


def _build_loss_chart(result: Fit, ranked_factors: list[str], score: str, score_label: str) -> Chart:
    factors = result.factors.loc[ranked_factors]
    labels = [FACTORS[name] for name in ranked_factors]
    traces = [
        go.Bar(x=factors[f"shapley_{score}"], y=labels, name="Shapley value", marker_color=theme.HOT),
        go.Bar(x=factors[f"{score}_loss"], y=labels, name="Removed alone", marker_color=theme.BACKGROUND),
    ]
    figure = build_figure(traces, "", f"Loss in {score_label}", barmode="group", hovermode="y unified")
    figure.update_traces(orientation="h")
    figure.update_xaxes(tickformat=".4~f", hoverformat=".4f")
    figure.update_yaxes(autorange="reversed", showgrid=False)
    note = "A factor that others can stand in for loses little alone. Its Shapley value is its fair share of the whole."
    return Chart(f"{score}-losses", f"Each factor, by {score_label}", note, figure, height=400)


def _build_subset_chart(result: Fit) -> Chart:
    jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(result.subsets))
    jittered_sizes = (result.subsets["size"] + jitter).round(2)

    def build_scatter_trace(brier_scores: pd.Series, name: str, colour: str, marker_size: int) -> go.Scatter:
        return go.Scatter(
            x=jittered_sizes[brier_scores.index],
            y=brier_scores.astype(np.float32),
            name=name,
            mode="markers",
            marker={"color": colour, "size": marker_size},
            hoverinfo="y+text",
            hovertext=["<br>".join(["Without", *result.get_removed_factors(subset)]) for subset in brier_scores.index],
        )

    traces = [
        build_scatter_trace(result.subsets["brier"], "Masked", theme.BACKGROUND + "60", 3),
        build_scatter_trace(result.refit_scores["brier"], "Trained anew", theme.HOT, 7),
    ]
    figure = build_figure(traces, "Brier score", "Factors removed", hovermode="closest")
    figure.update_yaxes(rangemode="normal", hoverformat=".4f")
    note = (
        f"Lower is better. Rank correlation with {len(result.refit_scores)} networks trained anew: "
        f"{result.refit_correlation:.2f}."
    )
    return Chart("subsets", f"All {len(result.subsets):,} subsets", note, figure, height=400)


def _build_interaction_chart(result: Fit, ranked_factors: list[str]) -> Chart:
    labels = [FACTORS[name] for name in ranked_factors]
    trace = go.Heatmap(
        z=result.interactions.loc[ranked_factors, ranked_factors].to_numpy(),
        x=labels,
        y=labels,
        zmid=0,
        xgap=1,
        ygap=1,
        hoverongaps=False,
        colorscale=theme.DIVERGING,
        colorbar=build_colour_bar("Brier loss") | {"tickformat": ".3~f"},
        hovertemplate="%{x} and %{y}: %{z:.4f}<extra></extra>",
    )
    figure = build_figure([trace], "", hovermode="closest", xaxis_tickangle=-30)
    figure.update_yaxes(autorange="reversed", showgrid=False)
    note = "Red pairs stand in for each other: removing both loses more than the sum of the two."
    return Chart("interactions", "Interactions", note, figure, height=420)


def _build_group_list(result: Fit) -> html.Div:
    """List the groups of two or three factors whose joint loss most exceeds the sum of their single losses."""
    groups = result.subsets.query("2 <= size <= 3 and beyond_parts > 0").nlargest(MAX_GROUP_COUNT, "beyond_parts")
    facts = {}
    for subset, joint_loss, excess_loss in groups[["brier_loss", "beyond_parts"]].itertuples():
        label = " + ".join(FACTORS[name] for name in result.get_removed_factors(subset))
        facts[label] = f"{joint_loss:.4f} against {joint_loss - excess_loss:.4f}"
    note = "Brier loss without two or three factors, against the sum of their own." if facts else "There is none."
    return html.Div([html.H3("Groups that exceed their parts"), html.P(note, className="help"), build_fact_list(facts)])


def _build_profile_chart(result: Fit, ranked_factors: list[str], period_unit: str) -> Chart:
    figure = build_figure([], "", hovermode="closest", margin={"t": 50, "b": 24}, legend_y=1.07)
    titles = [FACTORS[name] for name in ranked_factors]
    figure.set_subplots(PROFILE_ROW_COUNT, PROFILE_COLUMN_COUNT, subplot_titles=titles, vertical_spacing=0.15)
    outcome_styles = [("flow", "Before a flow", theme.HOT), ("no flow", "Before no flow", theme.NEUTRAL)]
    for index, name in enumerate(ranked_factors):
        row, column = divmod(index, PROFILE_COLUMN_COUNT)
        for outcome, label, colour in outcome_styles:
            means = result.lag_profiles.loc[outcome, name]
            trace = build_line_trace(means.set_axis(-means.index), label, colour)
            figure.add_trace(trace.update(showlegend=index == 0, legendgroup=outcome), row + 1, column + 1)
    figure.update_annotations(font_size=11)
    figure.update_xaxes(dtick=1, showgrid=False, zeroline=False)
    figure.update_yaxes(rangemode="normal", zeroline=False, nticks=4, hoverformat=",.3~r")
    note = (
        f"Each factor’s mean on the pairs at risk, by {period_unit}s before. "
        "What helps to forecast a flow need not cause it."
    )
    return Chart("lag-profiles", f"The five {period_unit}s before", note, figure, height=440)
