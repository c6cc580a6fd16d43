"""The nodes of the map: their positions in either layout, their sizes and their labels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.shapes import Bounds
from epicarta.models import flows
from epicarta.models.flows import Network
from epicarta.models.flows.shared_network import DIRECTIONS
from epicarta.pages.flows.view_model import MEASURE_LABELS, FlowsViewModel, Layout, NodeMeasure

COMMUNITY_TOKENS = ["accent", "violet", "warm", "cool", "urgent", "muted"]
TOKEN_SCALE = Scale.from_categories("", {token: token for token in COMMUNITY_TOKENS})
LARGEST_NODE_COUNT = 200  # at least this many of the largest nodes are drawn, with or without an arc
REMAINDER_RADIUS = 3  # of an area that only aggregates undrawable places
WORLD_BOUNDS: Bounds = [[-90, -720], [90, 720]]
FALLBACK_LAYOUT_BOUNDS: Bounds = [[-0.5, -0.5], [0.5, 0.5]]


class NodePositions(NamedTuple):
    """The positions of all nodes of a network."""

    table: pd.DataFrame  # by node index: lat, lon, colour, is_in_view
    frame: Bounds | None  # the extent of the network layout; None for the map layout


def compute_node_positions(view_model: FlowsViewModel) -> NodePositions:
    """Return the position of each node in the layout of `view_model`."""
    if view_model.layout is Layout.NETWORK:
        table, frame = _project_layout(view_model.network.layout, view_model.home_bounds or FALLBACK_LAYOUT_BOUNDS)
    else:
        table = view_model.network.nodes[["lat", "lon"]].assign(colour="accent")
        frame = None
    (south, west), (north, east) = view_model.state.extent or WORLD_BOUNDS
    table["is_in_view"] = table["lat"].between(south, north) & table["lon"].between(west, east)
    return NodePositions(table.reset_index(drop=True), frame)


def build_drawn_nodes(
    view_model: FlowsViewModel, positions: pd.DataFrame, arcs: pd.DataFrame, ranked_keys: Sequence[str]
) -> pd.DataFrame:
    """Return the rows of `positions` that `view_model` draws, largest first, with their `radius` and `emphasis`.

    They are the largest active nodes in view, the endpoints of `arcs`, the selected node and the `ranked_keys`.
    """
    measure = view_model.measure
    table = view_model.node_table.reset_index(drop=True)
    is_candidate = (table[DIRECTIONS] > 0).any(axis="columns") & positions["is_in_view"]
    largest_nodes = table[measure][is_candidate].nlargest(max(LARGEST_NODE_COUNT, int(view_model.controls.arcs))).index
    linked_nodes = [*arcs["source"], *arcs["target"]]
    if view_model.selected_node is not None:
        linked_nodes.append(view_model.selected_node)
    ranked_nodes = view_model.nodes.index.get_indexer(ranked_keys)
    nodes = positions.loc[largest_nodes.union([*linked_nodes, *ranked_nodes]).unique()].dropna()

    is_remainder = table.filter(["degree"]).isna().any(axis="columns")[nodes.index]
    is_unrelated = ~nodes.index.isin(linked_nodes) & (view_model.selected_node is not None)
    relative_sizes = table[measure][nodes.index] / _compute_reference_size(view_model.network, measure)
    # Floating-point error can make a betweenness of zero slightly negative.
    radii = 1.8 + 6 * np.sqrt(relative_sizes.clip(lower=0)).clip(upper=1.2)
    nodes = nodes.assign(
        radius=radii.mask(is_remainder, REMAINDER_RADIUS),
        emphasis=np.select([is_unrelated, is_remainder], [Emphasis.FAINT, Emphasis.DASHED], Emphasis.PLAIN),
    )
    return nodes.sort_values("radius", ascending=False)


def build_node_layer(view_model: FlowsViewModel, positions: pd.DataFrame, drawn_nodes: pd.DataFrame) -> pd.DataFrame:
    """Return the layer table of all features of `view_model`, coloured by `positions`. Only `drawn_nodes` show."""
    feature_count = len(view_model.nodes)
    emphasis = np.full(feature_count, Emphasis.HIDDEN.value)
    emphasis[drawn_nodes.index] = drawn_nodes["emphasis"]
    rows = view_model.node_table[[*DIRECTIONS, view_model.measure]].to_numpy()[drawn_nodes.index].tolist()
    labels = np.full(feature_count, "", object)
    labels[drawn_nodes.index] = [_format_node_label(view_model, *row) for row in rows]
    tokens = positions["colour"].reindex(range(feature_count)).set_axis(view_model.nodes.index)
    return build_layer_table(tokens, TOKEN_SCALE, emphasis, labels.tolist())


def _project_layout(layout: pd.DataFrame, bounds: Bounds) -> NodePositions:
    """Convert `layout` to coordinates at the centre of `bounds`. A node with no link has no position."""
    centre_lat, centre_lon = np.mean(bounds, axis=0)
    height, width = np.ptp(bounds, axis=0)
    longitude_scale = np.cos(np.radians(centre_lat))
    radius = max(height, width * longitude_scale) / 3
    has_link = layout["community"] > 0
    offsets = radius * layout[["x", "y"]].where(has_link)
    table = pd.DataFrame({"lat": centre_lat + offsets["y"], "lon": centre_lon + offsets["x"] / longitude_scale})
    margin = radius / 8
    frame = [(table.min() - margin).tolist(), (table.max() + margin).tolist()] if has_link.any() else bounds
    table["colour"] = np.array(COMMUNITY_TOKENS)[(layout["community"] - 1) % len(COMMUNITY_TOKENS)]
    return NodePositions(table, frame)


def _format_node_label(view_model: FlowsViewModel, inflow: float, outflow: float, within: float, value: float) -> str:
    measure = view_model.measure
    label = f"cases behind flows: {view_model.format_count(inflow)} in, {view_model.format_count(outflow)} out"
    if within > 0:
        label += f", {within:,.0f} within"
    if measure in flows.METRICS and not np.isnan(value):
        label += f"\n{MEASURE_LABELS[measure]} {value:,.4g}"
    return label


@lru_cache(maxsize=32)
def _compute_reference_size(network: Network, measure: NodeMeasure) -> float:
    """Return the `measure` of a full-size node. It uses all periods, so that the scale is fixed during playback."""
    if measure in flows.METRICS:
        values = network.metrics[:, :, list(flows.METRICS).index(measure)]
    else:
        endpoint = "target" if measure is NodeMeasure.INFLOW else "source"
        values = flows.drop_self_loops(network.flows).groupby(["period", endpoint])["cases"].sum().to_numpy()
    positive_values = values[values > 0]
    return float(np.quantile(positive_values, 0.995)) if len(positive_values) else 1
