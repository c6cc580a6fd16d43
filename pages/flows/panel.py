"""The panel of the selected node, and the sentence on an area's flows for the area card."""

import pandas as pd
import plotly.graph_objects as go
from dash import html
from dash.development.base_component import Component

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_vertical_line,
    build_figure,
    build_line_trace,
    shade_incomplete_periods,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_date
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.data.errors import format_list
from epicarta.models import flows
from epicarta.models.disclosure import mask_suppressed
from epicarta.pages.common.content import Content
from epicarta.pages.flows.view_model import FlowsViewModel, NodeMeasure

MAX_LISTED_NEIGHBOURS = 4
MAX_SUMMARIZED_NEIGHBOURS = 2


def build_panel(view_model: FlowsViewModel) -> Content | None:
    """Return the flows, history, chains and metrics of the node that `view_model` selects, or None."""
    node = view_model.selected_node
    if node is None:
        return None
    row = view_model.node_table.iloc[node]
    date = format_date(view_model.network.dates[view_model.period])
    subtitle = f"The week to {date}" if view_model.is_shared else f"On {date}"
    charts = _build_history_charts(view_model, node)
    children = [
        *build_panel_header(row["name"], "accent", subtitle),
        _build_neighbour_list(view_model, "In from", is_outgoing=False),
        _build_neighbour_list(view_model, "Out to", is_outgoing=True),
        *map(render_chart, charts),
        *_build_chain_list(view_model, "Chains that lead here", is_outgoing=False),
        *_build_chain_list(view_model, "Chains that lead on", is_outgoing=True),
    ]
    if view_model.network.has_metrics:
        metrics = {label: f"{float(f'{row[name]:.4g}'):,g}" for name, label in flows.METRICS.items()}
        children += [html.H3("In this date’s network"), build_fact_list(metrics)]
    return Content(children, charts)


def summarize_area(view_model: FlowsViewModel, _area: str) -> str:
    """Return a sentence on the main sources and targets, in the last week, of the area that `view_model` selects."""
    network = view_model.network
    periods_per_week = 1 if view_model.is_shared else 7 // view_model.result.period_days
    last_week_flows = network.get_flows(network.last_period - periods_per_week + 1, network.last_period)
    clauses = []
    for verb, is_outgoing in (("came from", False), ("went to", True)):
        neighbour_cases = _get_neighbour_cases(last_week_flows, view_model.selected_node, is_outgoing=is_outgoing)
        neighbours = neighbour_cases.groupby(level=0).sum().nlargest(MAX_SUMMARIZED_NEIGHBOURS).index
        if len(neighbours):
            clauses.append(f"{verb} {' and '.join(view_model.nodes['name'].iloc[neighbours])}")
    if not clauses:
        return "No flow to show in the last week."
    return f"In the last week, the disease mostly {', and '.join(clauses)}."


def _get_neighbour_cases(flow_table: pd.DataFrame, node: int | None, *, is_outgoing: bool) -> pd.Series:
    """Return the cases of the flows that enter `node` or, if `is_outgoing`, leave it, indexed by the other node."""
    node_endpoint, neighbour_endpoint = ("source", "target") if is_outgoing else ("target", "source")
    node_flows = flows.drop_self_loops(flow_table[flow_table[node_endpoint] == node])
    return node_flows.set_index(neighbour_endpoint)["cases"]


def _build_neighbour_list(view_model: FlowsViewModel, title: str, *, is_outgoing: bool) -> html.P:
    period_flows = view_model.network.get_flows(view_model.period)
    neighbour_cases = _get_neighbour_cases(period_flows, view_model.selected_node, is_outgoing=is_outgoing)
    names = _get_short_names(view_model, neighbour_cases.index)
    items = [f"{name} ({case_count:,.0f})" for name, case_count in zip(names, neighbour_cases, strict=True)]
    text = format_list(items, MAX_LISTED_NEIGHBOURS) or "none shown"
    return html.P([html.Strong(f"{title}: "), text], className="links")


def _build_history_charts(view_model: FlowsViewModel, node: int) -> list[Chart]:
    history = mask_suppressed(view_model.network.build_node_history(node))
    name = view_model.nodes["name"].iloc[node]
    flow_traces = [
        build_line_trace(history["inflow"], "In", theme.BACKGROUND),
        build_line_trace(history["outflow"], "Out", theme.AMBER),
    ]
    flow_figure = _mark_dates(build_figure(flow_traces, "Cases"), view_model)
    flow_note = "The line marks the date on the map."
    flow_chart = Chart("flow-history", "Flows over time", flow_note, flow_figure, height=150, subject=name)
    if not view_model.network.has_metrics:
        return [flow_chart]
    metric = view_model.measure if view_model.measure in flows.METRICS else NodeMeasure.DEGREE
    metric_label = flows.METRICS[metric]
    metric_trace = build_line_trace(history[metric], metric_label, theme.MODEL)
    metric_figure = _mark_dates(build_figure([metric_trace], "", yaxis_hoverformat=",.4~r"), view_model)
    metric_note = "“Size by” chooses the metric."
    return [flow_chart, Chart("metric-history", metric_label, metric_note, metric_figure, height=120, subject=name)]


def _mark_dates(figure: go.Figure, view_model: FlowsViewModel) -> go.Figure:
    """Mark the selected date and the incomplete periods of `view_model` in `figure`, and return it."""
    dates = view_model.network.dates
    add_vertical_line(figure, dates[view_model.period])
    if not view_model.is_shared:
        result = view_model.result
        shade_incomplete_periods(figure, dates, result.incomplete_period_count, result.period_days)
    return figure


def _build_chain_list(view_model: FlowsViewModel, title: str, *, is_outgoing: bool) -> list[Component]:
    lines = [_format_chain(view_model, chain) for chain in view_model.find_chains(is_outgoing=is_outgoing)]
    return [html.H3(title), *(html.P(line, className="links") for line in lines or ["None."])]


def _format_chain(view_model: FlowsViewModel, chain: pd.DataFrame) -> str:
    origin_name = _get_short_names(view_model, chain["source"])[0]
    target_names = _get_short_names(view_model, chain["target"])
    dates = view_model.network.dates[chain["period"]]
    steps = [f"{name} ({date.day} {date:%b})" for name, date in zip(target_names, dates, strict=True)]
    return " → ".join([origin_name, *steps])


def _get_short_names(view_model: FlowsViewModel, nodes: pd.Series | pd.Index) -> list[str]:
    """Return the names of the indices `nodes`, without the suffix of the selected node's area."""
    names = view_model.nodes["name"]
    area_name = names.iloc[view_model.selected_node].rpartition(" in ")[2]
    return [name.removesuffix(f" in {area_name}") for name in names.iloc[nodes]]
