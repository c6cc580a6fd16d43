"""The text around the map: the headline, the date label, the key figures and the ranking."""

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_count, format_date
from epicarta.components.maps.payload import RankingItem
from epicarta.components.shell import MISSING_FIGURE, KeyFigure
from epicarta.models import flows
from epicarta.models.flows import Outcome
from epicarta.models.flows.forecast import PrecisionRecall
from epicarta.pages.flows.arcs import get_weight_unit
from epicarta.pages.flows.view_model import FlowsViewModel, Mode

KEY_FIGURES = {
    "flows": KeyFigure("Flows"),
    "expected": KeyFigure("Likely next"),
    "precision": KeyFigure("Came true in tests"),
    "recall": KeyFigure("Foreseen in tests"),
}
RANKING_LENGTH = 8


def format_headline(view_model: FlowsViewModel, routes: pd.DataFrame) -> str:
    """Return one sentence on the `routes` of `view_model`."""
    if view_model.mode is Mode.FLOWS:
        return flows.headline(view_model.network, view_model.period)
    if view_model.mode is Mode.VERIFICATION:
        if _is_period_incomplete(view_model):
            return "This date is still filling up, so its forecast cannot be judged yet."
        hit_count, miss_count, false_alarm_count = (
            routes["flows"][routes["outcome"] == outcome].sum()
            for outcome in (Outcome.HIT, Outcome.MISS, Outcome.FALSE_ALARM)
        )
        return (
            f"The forecast foresaw {hit_count:,} of {hit_count + miss_count:,} flows, "
            f"and expected {false_alarm_count:,} that did not come."
        )
    routes = flows.drop_self_loops(routes)
    if routes.empty:
        return "No flow from one area to another can be shown as likely next."
    source_name, target_name = view_model.nodes["name"].iloc[routes[["source", "target"]].iloc[0]]
    return f"Next, the disease is most expected to move from {source_name} to {target_name}."


def format_date_label(view_model: FlowsViewModel) -> str:
    """Return the date that `view_model` shows, any qualification of it, and the last date of its network."""
    forecast = view_model.result.forecast
    segments = [_format_period(view_model)]
    if view_model.mode is not Mode.FORECAST and _is_period_incomplete(view_model):
        segments.append("still filling up")
    elif view_model.mode is Mode.VERIFICATION and forecast:
        is_test_period = view_model.period in forecast.test_periods
        segments.append("a test date" if is_test_period else "the model learnt from this date")
    segments.append(f"data through {format_date(view_model.network.dates[-1])}")
    return " · ".join(segments)


def format_key_figures(view_model: FlowsViewModel) -> dict[str, str]:
    """Return the text of each of `KEY_FIGURES` for `view_model`."""
    result = view_model.result
    figures = dict.fromkeys(KEY_FIGURES, MISSING_FIGURE)
    if isinstance(result, flows.SharedFit):
        return figures | _format_shared_figures(view_model, result)
    figures["flows"] = format_count((result.flows["period"] == view_model.period).sum())
    if not result.forecast:
        return figures
    figures["expected"] = format_count((view_model.forecast_pairs["outcome"] == Outcome.EXPECTED).sum())
    return figures | _format_scores(view_model, result.forecast.compute_precision_recall(view_model.threshold))


def build_ranking_items(view_model: FlowsViewModel, routes: pd.DataFrame) -> list[RankingItem]:
    """Return the nodes of `view_model` with the largest total weight of incoming `routes`, without false alarms."""
    routes = flows.drop_self_loops(routes)
    if view_model.mode is Mode.VERIFICATION:
        routes = routes[routes["outcome"] != Outcome.FALSE_ALARM]
    nodes = view_model.nodes
    inflows = _sum_inflows(view_model, routes)
    route_counts = np.bincount(routes["target"], minlength=len(nodes))
    format_inflow = view_model.format_flow_count if view_model.mode is Mode.FORECAST else format_count
    items = []
    for node in np.argsort(-inflows, kind="stable")[:RANKING_LENGTH]:
        if inflows[node] > 0:
            note = get_weight_unit(view_model)
            if not view_model.is_shared:  # a shared total includes routes that are not drawn
                noun = "routes" if route_counts[node] > 1 else "route"
                note += f" on {route_counts[node]:,} {noun}"
            name = nodes["name"].iloc[node]
            items.append(RankingItem(nodes.index[node], name, note, format_inflow(inflows[node]), "accent"))
    return items


def _format_shared_figures(view_model: FlowsViewModel, result: flows.SharedFit) -> dict[str, str]:
    """Return the key figures of `result`. Both counts of flows are classes, for one period of the data."""
    unit = f" a {view_model.period_unit}"
    figures = {"flows": view_model.format_flow_count(result.flow_counts[view_model.period]) + unit}
    if not result.forecast:
        return figures
    figures["expected"] = view_model.format_flow_count(result.forecast.flow_count) + unit
    return figures | _format_scores(view_model, result.forecast.precision_recall)


def _format_scores(view_model: FlowsViewModel, scores: PrecisionRecall) -> dict[str, str]:
    return {name: view_model.format_score(value) for name, value in scores._asdict().items() if not np.isnan(value)}


def _sum_inflows(view_model: FlowsViewModel, routes: pd.DataFrame) -> np.ndarray:
    """Return each node's incoming weight of `routes`, or in the shared view its own shared total."""
    result = view_model.result
    node_count = len(view_model.nodes)
    if isinstance(result, flows.Fit):
        return np.bincount(routes["target"], routes["weight"], node_count)
    if result.forecast and view_model.mode is Mode.FORECAST:
        return np.bincount(result.forecast.arrivals.index, result.forecast.arrivals, node_count)
    return np.asarray(view_model.node_table["inflow"])


def _format_period(view_model: FlowsViewModel) -> str:
    is_weekly_data = view_model.result.period_days > 1
    if view_model.mode is Mode.FORECAST:
        date = format_date(view_model.result.forecast_date)
        return f"Forecast for the week of {date}" if is_weekly_data else f"Forecast for {date}"
    date = format_date(view_model.network.dates[view_model.period])
    if is_weekly_data:
        return f"Flows in the week of {date}"
    return f"Flows in the week to {date}" if view_model.is_shared else f"Flows on {date}"


def _is_period_incomplete(view_model: FlowsViewModel) -> bool:
    result = view_model.result
    last_complete_date = result.get_date(len(result.dates) - 1 - result.incomplete_period_count)
    return bool(view_model.network.dates[view_model.period] > last_complete_date)
