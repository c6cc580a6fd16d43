"""The live controls of the flows page, and the network, period and selection that they resolve to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
import pandas as pd

from epicarta.components.maps.shapes import Bounds
from epicarta.models import flows
from epicarta.models.common.settings import Options
from epicarta.models.disclosure import Disclosure, format_class
from epicarta.models.flows import Fit, Level, Network, SharedFit, Thresholds
from epicarta.pages.common.maps import compute_home_bounds
from epicarta.pages.common.view_model import BaseViewModel

OptionT = TypeVar("OptionT", bound=StrEnum)

MAX_UNZOOMED_PLACE_COUNT = 150  # up to this count, places are drawn at every zoom
ZOOMED_EXTENT_FRACTION = 0.75  # places are drawn once less of the region's width or height is in view


class Mode(StrEnum):
    """What the arcs represent."""

    FLOWS = "flows"
    FORECAST = "next"
    VERIFICATION = "check"  # the outcomes of a past forecast


class Layout(StrEnum):
    """Whether nodes are positioned geographically or by community."""

    MAP = auto()
    NETWORK = auto()


class Detail(StrEnum):
    """The level of the network, which by default follows the zoom."""

    ZOOM = auto()
    AREAS = auto()
    PLACES = auto()


class ArcLimit(StrEnum):
    """The maximum number of arcs on the map."""

    SMALL = "30"
    MEDIUM = "120"
    LARGE = "400"
    EXTRA_LARGE = "1200"


class NodeMeasure(StrEnum):
    """The column of the node table that sets a node's radius."""

    INFLOW = auto()
    OUTFLOW = auto()
    DEGREE = auto()
    CLOSENESS = auto()
    ECCENTRICITY = auto()
    RADIALITY = auto()
    CLUSTERING = auto()
    TOPOLOGICAL = auto()
    BETWEENNESS = auto()
    BRIDGING = auto()
    EIGENVECTOR = auto()


FLOW_MEASURE_LABELS = {NodeMeasure.INFLOW: "Flows in", NodeMeasure.OUTFLOW: "Flows out"}
MEASURE_LABELS = FLOW_MEASURE_LABELS | {NodeMeasure(name): label for name, label in flows.METRICS.items()}


class Controls(Options):
    """The live controls, by their names in the URL."""

    show: Mode = Mode.FLOWS
    layout: Layout = Layout.MAP
    level: Detail = Detail.ZOOM
    arcs: ArcLimit = ArcLimit.MEDIUM
    size: NodeMeasure = NodeMeasure.INFLOW


@dataclass(frozen=True)
class FlowsViewModel(BaseViewModel[Fit | SharedFit, Thresholds, Controls]):
    """The flows page. A control whose value is not among the options for this result takes the first option."""

    @property
    def mode_options(self) -> dict[Mode, str]:
        """The label of each available mode."""
        options = {Mode.FLOWS: "Flows"}
        if self.result.forecast:
            options[Mode.FORECAST] = f"Next {self.period_unit}"
            if isinstance(self.result, Fit):
                options[Mode.VERIFICATION] = "Check"
        return options

    @property
    def layout_options(self) -> dict[Layout, str]:
        """The label of each available layout. The map needs a node with a position."""
        if self.home_bounds is None:
            return {Layout.NETWORK: "Network"}
        return {Layout.MAP: "Map", Layout.NETWORK: "Network"}

    @property
    def detail_options(self) -> dict[Detail, str]:
        """The label of each available level of detail."""
        if isinstance(self.result, Fit) and Level.PLACES in self.result.networks:
            return {Detail.ZOOM: "By zoom", Detail.AREAS: "Areas", Detail.PLACES: "Places"}
        return {Detail.ZOOM: "By zoom"}

    @property
    def measure_options(self) -> dict[NodeMeasure, str]:
        """The label of each available node size."""
        return MEASURE_LABELS if self.network.has_metrics else FLOW_MEASURE_LABELS

    @cached_property
    def measure(self) -> NodeMeasure:
        """The node size in effect."""
        return _resolve_option(self.controls.size, self.measure_options)

    @cached_property
    def mode(self) -> Mode:
        """The mode in effect."""
        return _resolve_option(self.controls.show, self.mode_options)

    @cached_property
    def layout(self) -> Layout:
        """The layout in effect."""
        return _resolve_option(self.controls.layout, self.layout_options)

    @cached_property
    def detail(self) -> Detail:
        """The level of detail in effect."""
        return _resolve_option(self.controls.level, self.detail_options)

    @property
    def threshold(self) -> float:
        """The probability from which a flow is predicted."""
        return self.result.resolve_threshold(self.thresholds)

    @property
    def period_unit(self) -> str:
        """The name of a period of the dataset."""
        return "day" if self.result.period_days == 1 else "week"

    @property
    def nodes(self) -> pd.DataFrame:
        """The features of the map. The nodes of every network are a prefix of these rows."""
        return self.result.node_mapping.nodes if isinstance(self.result, Fit) else self.result.network.nodes

    @cached_property
    def home_bounds(self) -> Bounds | None:
        """The default extent of the map, or None if no node has a position."""
        if isinstance(self.result, SharedFit):
            return _compute_network_bounds(self.result.network, self.result.network)
        return _compute_network_bounds(flows.overview(self.result), self.result.networks[Level.AREAS])

    @cached_property
    def selected_node(self) -> int | None:
        """The index in `nodes` of the selected feature."""
        key = self.state.selected
        return int(self.nodes.index.get_loc(key)) if key in self.nodes.index else None

    @property
    def selected_area(self) -> str | None:
        """The key of the area that contains the selected node."""
        node = self.selected_node
        if node is None:
            return None
        if isinstance(self.result, Fit) and self.level is Level.PLACES:
            mapping = self.result.node_mapping
            node = mapping.area_indices[mapping.node_indices == node][0]
        return str(self.nodes.index[node])

    @cached_property
    def level(self) -> Level:
        """The level of the selected node, or else the chosen level, or else the level that suits the zoom."""
        result = self.result
        if isinstance(result, SharedFit) or Level.PLACES not in result.networks:
            return Level.AREAS
        if self.selected_node is not None:
            return Level.AREAS if self.selected_node < result.node_mapping.area_count else Level.PLACES
        if self.detail is not Detail.ZOOM:
            return Level(self.detail)
        has_few_places = len(result.places) <= MAX_UNZOOMED_PLACE_COUNT
        has_few_areas = flows.overview(result) is result.networks[Level.PLACES]
        return Level.PLACES if has_few_places or has_few_areas or self._is_zoomed_in else Level.AREAS

    @property
    def network(self) -> Network:
        """The network at `level`."""
        return self.result.networks[self.level] if isinstance(self.result, Fit) else self.result.network

    @cached_property
    def period(self) -> int:
        """The period of `network` that the time slider selects. A forecast is drawn over the last period."""
        if self.mode is Mode.FORECAST:
            return self.network.last_period
        return self.state.find_week_index(self.network.dates.strftime("%Y-%m-%d"))

    @cached_property
    def node_table(self) -> pd.DataFrame:
        """The linking cases and metrics of each node in `period`."""
        return self.network.build_node_table(self.period)

    @cached_property
    def forecast_pairs(self) -> pd.DataFrame:
        """The `probability` and `outcome` of each pair of places in the forecast period. Empty in the shared view."""
        if isinstance(self.result, Fit):
            return flows.classify(self.result, self.thresholds)
        return pd.DataFrame({"probability": [], "outcome": []})

    @cached_property
    def forecast_routes(self) -> pd.DataFrame:
        """The routes with predicted flows: `source`, `target`, `flows` and `probability`. Requires a forecast."""
        if isinstance(self.result, Fit):
            return flows.aggregate_routes(self.result, self.thresholds, self.level)
        assert self.result.forecast is not None
        return self.result.forecast.routes

    def format_count(self, count: float) -> str:
        """Return the observed `count`, which may be suppressed."""
        return Disclosure(self.dataset.spec.public, self.dataset.spec.min_count).format_count(count)

    def format_flow_count(self, count: float) -> str:
        """Return a `count` of flows. In the shared view it is the lower bound of a class."""
        return format_class(count, flows.FLOW_COUNT_BREAKS, ",") if self.is_shared else self.format_count(count)

    def format_score(self, score: float) -> str:
        """Return `score`, a fraction, as a percentage. In the shared view it is the lower bound of a class."""
        return format_class(score, flows.SCORE_BREAKS, ".0%") if self.is_shared else f"{score:.0%}"

    def find_chains(self, *, is_outgoing: bool) -> list[pd.DataFrame]:
        """Return the chains that end at the selected node or, if `is_outgoing`, start there."""
        if self.selected_node is None:
            return []
        max_delay = self.result.infectious_periods if isinstance(self.result, Fit) else 1
        return self.network.find_chains(self.selected_node, self.period, max_delay, is_outgoing=is_outgoing)

    @property
    def _is_zoomed_in(self) -> bool:
        if self.layout is not Layout.MAP or self.state.extent is None or self.home_bounds is None:
            return False
        visible_fractions = np.ptp(self.state.extent, axis=0) / np.ptp(self.home_bounds, axis=0)
        return bool(visible_fractions.min() < ZOOMED_EXTENT_FRACTION)


def _resolve_option(value: OptionT, options: Mapping[OptionT, str]) -> OptionT:
    return value if value in options else next(iter(options))


@lru_cache(maxsize=8)
def _compute_network_bounds(network: Network, area_network: Network) -> Bounds | None:
    """Return the bounds of the nodes of `network` that receive a flow, or else of all nodes of `area_network`."""
    inflows = np.bincount(network.flows["target"], network.flows["cases"], len(network.nodes))
    has_inflow = inflows > 0
    bounds = compute_home_bounds(network.nodes[has_inflow], inflows[has_inflow] ** 0.25)
    return bounds or compute_home_bounds(area_network.nodes, np.ones(len(area_network.nodes)))
