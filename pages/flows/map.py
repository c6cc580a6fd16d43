"""The map payload and the legend of the flows page."""

from dataclasses import dataclass
from typing import Any

from epicarta.components.controls import compute_histogram_style
from epicarta.components.ids import Id
from epicarta.components.maps.layers import Emphasis
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, NetworkLayer
from epicarta.models.flows import Level
from epicarta.pages.flows.arcs import build_arc_scale, build_arcs, build_routes
from epicarta.pages.flows.controls import PROBABILITY_STOPS
from epicarta.pages.flows.nodes import build_drawn_nodes, build_node_layer, compute_node_positions
from epicarta.pages.flows.summary import build_ranking_items, format_date_label, format_headline, format_key_figures
from epicarta.pages.flows.view_model import MEASURE_LABELS, FlowsViewModel, Layout, Mode


@dataclass(frozen=True)
class FlowsPayload(MapPayload):
    """A payload that can also hide the time slider."""

    is_time_slider_hidden: bool = False

    def to_json(self) -> dict[str, Any]:
        """Return the message for the browser, with the visibility of the time controls."""
        message = super().to_json()
        message["styles"][Id.TIME_CONTROLS] = {"visibility": "hidden" if self.is_time_slider_hidden else ""}
        return message


def build_payload(view_model: FlowsViewModel) -> MapPayload:
    """Return the nodes, arcs and text of the map of `view_model`."""
    routes = build_routes(view_model)
    positions, frame = compute_node_positions(view_model)
    arcs = build_arcs(view_model, routes, positions)
    ranking = build_ranking_items(view_model, routes)
    nodes = build_drawn_nodes(view_model, positions, arcs, [item.feature for item in ranking])
    focus = view_model.selected_node if view_model.level is Level.PLACES and frame is None else None
    probabilities = view_model.forecast_pairs["probability"]
    histogram = compute_histogram_style(probabilities, PROBABILITY_STOPS, view_model.threshold)
    return FlowsPayload(
        layer=build_node_layer(view_model, positions, nodes),
        headline=format_headline(view_model, routes),
        date_label=format_date_label(view_model),
        figures=format_key_figures(view_model),
        ranking=ranking,
        histograms={} if view_model.is_shared else {"probability": histogram},
        network=NetworkLayer(nodes, arcs[::-1], frame, focus),  # reversed, to draw the strongest arc on top
        is_time_slider_hidden=view_model.mode is Mode.FORECAST,  # a forecast has one date
    )


def build_legend(view_model: FlowsViewModel) -> Legend:
    """Return the colour scale of the arcs of `view_model`, and the meaning of its nodes."""
    node_type = "area" if view_model.level is Level.AREAS else "place"
    node_label = f"{node_type}, sized by {MEASURE_LABELS[view_model.measure].lower()}"
    if view_model.layout is Layout.NETWORK:
        node_label += ", coloured by community"
    marks = {Emphasis.PLAIN: node_label}
    if view_model.level is Level.PLACES:
        marks[Emphasis.DASHED] = "the rest of an area"
    return Legend(build_arc_scale(view_model), marks)
