"""The arcs of the map: which routes each mode has, which of them are drawn, and their style."""

from enum import StrEnum
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.maps.layers import HEAT_TOKENS, Scale
from epicarta.models import flows
from epicarta.models.flows import Network, Outcome
from epicarta.pages.flows.view_model import FlowsViewModel, Mode


class ArcRole(StrEnum):
    """An arc's relation to the selected node. Each value is its label in the legend."""

    INCOMING = "In"
    OUTGOING = "Out"
    CHAIN = "Further along a chain"


ROLE_TOKENS = {ArcRole.INCOMING.value: "cool", ArcRole.OUTGOING.value: "warm", ArcRole.CHAIN.value: "violet"}
OUTCOME_TOKENS = {Outcome.HIT.value: "cool", Outcome.MISS.value: "urgent", Outcome.FALSE_ALARM.value: "warm"}
# The outcomes of one route have different curvatures, so that they do not overlap.
OUTCOME_BENDS = {Outcome.MISS.value: 0.3, Outcome.FALSE_ALARM.value: 0.45}
DEFAULT_BEND = 0.18


def build_routes(view_model: FlowsViewModel) -> pd.DataFrame:
    """Return all routes in the mode of `view_model`, strongest first, including self-loops.

    Each has `source`, `target`, the `weight` that sets its width, and the `value` that sets its colour.
    """
    if view_model.mode is Mode.FORECAST:
        routes = view_model.forecast_routes
        return routes.assign(weight=routes["flows"], value=100 * routes["probability"])
    if view_model.mode is Mode.VERIFICATION and isinstance(view_model.result, flows.Fit):
        routes = flows.aggregate_routes(view_model.result, view_model.thresholds, view_model.level, view_model.period)
        routes = routes[routes["outcome"].isin(OUTCOME_TOKENS)]
        return routes.assign(weight=routes["flows"], value=routes["outcome"].astype("str"))
    routes = view_model.network.get_flows(view_model.period)
    return routes.assign(weight=routes["cases"], value=routes["cases"])


def build_arcs(view_model: FlowsViewModel, routes: pd.DataFrame, positions: pd.DataFrame) -> pd.DataFrame:
    """Return the strongest `routes` that `view_model` draws, with their `width`, `bend`, `colour` and `label`.

    They are those of the selected node, or else those with an endpoint that `is_in_view` in the node `positions`.
    """
    has_selection = view_model.selected_node is not None
    arcs = flows.drop_self_loops(_filter_by_selection(view_model, routes) if has_selection else routes)
    has_position = positions["lat"].notna().to_numpy()
    is_drawable = has_position[arcs["source"]] & has_position[arcs["target"]]
    if not has_selection:
        is_in_view = positions["is_in_view"].to_numpy()
        is_drawable &= is_in_view[arcs["source"]] | is_in_view[arcs["target"]]
    arcs = arcs[is_drawable]
    if view_model.mode is Mode.VERIFICATION:  # interleave the outcomes, so that the limit keeps their proportions
        by_outcome = arcs.groupby("value")
        relative_ranks = by_outcome.cumcount() / by_outcome["weight"].transform("size")
        arcs = arcs.iloc[np.argsort(relative_ranks, kind="stable")]
    arcs = arcs.head(int(view_model.controls.arcs))

    if view_model.mode is Mode.FLOWS and not has_selection:
        reference_weight = _compute_reference_weight(view_model.network)
    else:
        reference_weight = arcs["weight"].max()
    return arcs.assign(
        width=0.9 + 4.5 * (arcs["weight"] / np.fmax(reference_weight, 5)).clip(upper=1.3),
        bend=[OUTCOME_BENDS.get(value, DEFAULT_BEND) for value in arcs["value"].tolist()],
        colour=build_arc_scale(view_model).assign_colours(arcs["value"]),
        label=_format_arc_labels(view_model, arcs),
    )


def build_arc_scale(view_model: FlowsViewModel) -> Scale:
    """Return the scale that colours the `value` of the arcs of `view_model`."""
    if view_model.mode is Mode.FORECAST:
        return Scale.from_breaks("Chance of a flow, %", [50, 70, 85, 95], HEAT_TOKENS[1:])
    if view_model.mode is Mode.VERIFICATION:
        return Scale.from_categories("The forecast for this date", OUTCOME_TOKENS)
    if view_model.selected_node is not None:
        return Scale.from_categories(view_model.nodes["name"].iloc[view_model.selected_node], ROLE_TOKENS)
    reference_weight = _compute_reference_weight(view_model.network)
    exact_breaks = np.geomspace(reference_weight / 8, reference_weight, 5)[:-1]
    breaks = sorted({max(float(f"{value:.1g}"), 2) // 1 for value in exact_breaks})
    title = f"{get_weight_unit(view_model).capitalize()} on a route"
    return Scale.from_breaks(title, breaks, HEAT_TOKENS[-1 - len(breaks) :])


def get_weight_unit(view_model: FlowsViewModel) -> str:
    """Return the plural noun for what the `weight` of a route of `view_model` counts."""
    if view_model.mode is not Mode.FLOWS:
        return "flows"
    return "linking cases" if view_model.result.is_inferred else "cases"


def _filter_by_selection(view_model: FlowsViewModel, routes: pd.DataFrame) -> pd.DataFrame:
    """Return the `routes` of the selected node. Observed flows also include its chains, and are coloured by role."""
    node = view_model.selected_node
    routes = routes[(routes["source"] == node) | (routes["target"] == node)]
    if view_model.mode is not Mode.FLOWS:
        return routes
    chains = [*view_model.find_chains(is_outgoing=False), *view_model.find_chains(is_outgoing=True)]
    routes = pd.concat([routes, *chains]).drop_duplicates(["source", "target"])
    conditions = [routes["target"] == node, routes["source"] == node]
    roles = np.select(conditions, [ArcRole.INCOMING.value, ArcRole.OUTGOING.value], ArcRole.CHAIN.value)
    return routes.assign(weight=routes["cases"], value=roles)


@lru_cache(maxsize=8)
def _compute_reference_weight(network: Network) -> float:
    """Return the weight of a full-width arc. It uses all periods, so that the scale is fixed during playback."""
    largest_weights = flows.drop_self_loops(network.flows)["cases"].nlargest(len(network.dates) // 6 + 1)
    return float(np.nan_to_num(largest_weights.min(), nan=1))


def _format_arc_labels(view_model: FlowsViewModel, arcs: pd.DataFrame) -> list[str]:
    weights = arcs["weight"].tolist()
    if view_model.mode is Mode.FORECAST:
        counts = map(view_model.format_flow_count, weights)
        chances = map(view_model.format_score, arcs["probability"])
        return [f"flows expected: {count}\nmean chance {chance}" for count, chance in zip(counts, chances, strict=True)]
    if view_model.mode is Mode.VERIFICATION:
        return [f"{outcome}: {weight:,.0f}" for weight, outcome in zip(weights, arcs["value"], strict=True)]
    unit = get_weight_unit(view_model)
    dates = view_model.network.dates[arcs["period"]].strftime("%d %b")
    return [f"{unit}: {weight:,.0f} ({date.lstrip('0')})" for weight, date in zip(weights, dates, strict=True)]
