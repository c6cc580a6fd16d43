"""A temporal network of flows between the nodes of a map: its tables, chains and exports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import Float32Array
from epicarta.models.flows.layout import compute_layout
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.metrics import METRICS, compute_network_metrics
from epicarta.models.flows.movement import drop_self_loops

MAX_CHAIN_COUNT = 3
MAX_CHAIN_LENGTH = 3


@dataclass(frozen=True, eq=False)
class Network:
    """Flows and node metrics by period. Periods are indices of `dates`, and endpoints are indices of `nodes`."""

    nodes: pd.DataFrame  # by key: name, lat, lon
    dates: pd.DatetimeIndex
    flows: pd.DataFrame  # period, source, target, cases; sorted by period, then by descending cases
    metrics: Float32Array  # (periods, nodes, METRICS); NaN for an area that only aggregates undrawable places

    @classmethod
    def from_flows(
        cls, nodes: pd.DataFrame, dates: pd.DatetimeIndex, flows: pd.DataFrame, metrics: Float32Array | None = None
    ) -> Self:
        """Return the network of `nodes` over `dates`, summing the `flows` that share a period and both endpoints.

        `metrics` defaults to the metrics of the summed flows.
        """
        totals = flows.groupby(["period", *ENDPOINTS], as_index=False)["cases"].sum()
        totals = totals.iloc[np.lexsort((-totals["cases"], totals["period"]))].reset_index(drop=True)
        if metrics is None:
            metrics = compute_network_metrics(totals, len(dates), len(nodes)).node_metrics
        return cls(nodes, dates, totals, metrics)

    @property
    def last_period(self) -> int:
        """The index of the last date."""
        return len(self.dates) - 1

    @property
    def has_metrics(self) -> bool:
        """Whether `metrics` has any."""
        return bool(self.metrics.shape[2])

    @cached_property
    def links(self) -> pd.DataFrame:
        """`source`, `target` and `cases` summed over all periods, without self-loops, strongest first."""
        totals = drop_self_loops(self.flows).groupby(ENDPOINTS, as_index=False)["cases"].sum()
        return totals.sort_values("cases", ascending=False, kind="stable")

    @cached_property
    def layout(self) -> pd.DataFrame:
        """Each node's `community`, `x` and `y`. It uses all periods, so that nodes do not move during playback."""
        return compute_layout(self.links, self.nodes.index)

    def get_flows(self, first_period: int, last_period: int | None = None) -> pd.DataFrame:
        """Return the flows from `first_period` to `last_period` inclusive, by default those of `first_period`."""
        if last_period is None:
            last_period = first_period
        start, stop = np.searchsorted(self.flows["period"], [first_period, last_period + 1])
        return self.flows.iloc[start:stop]

    def build_node_table(self, period: int) -> pd.DataFrame:
        """Return each node's `name`, linking cases (`inflow`, `outflow`, `within`) and metrics in `period`."""
        flows = self.get_flows(period)
        totals = _sum_by_direction(flows, flows["source"], flows["target"], len(self.nodes))
        metrics = dict(zip(METRICS, self.metrics[period].T, strict=True))
        return self.nodes[["name"]].assign(**totals, **metrics)

    def build_node_history(self, node: int) -> pd.DataFrame:
        """Return the linking cases (`inflow`, `outflow`, `within`) and metrics of the node index `node`, by date."""
        flows = self.flows[(self.flows["source"] == node) | (self.flows["target"] == node)]
        overflow_bin = len(self.dates)  # receives the other endpoint of each flow, and is dropped
        source_bins = flows["period"].where(flows["source"] == node, overflow_bin)
        target_bins = flows["period"].where(flows["target"] == node, overflow_bin)
        totals = pd.DataFrame(_sum_by_direction(flows, source_bins, target_bins, overflow_bin + 1))
        metrics = dict(zip(METRICS, self.metrics[:, node].T, strict=True))
        return totals[:overflow_bin].set_axis(self.dates).assign(**metrics)

    def find_chains(self, node: int, period: int, max_delay: int, *, is_outgoing: bool) -> list[pd.DataFrame]:
        """Return the strongest time-respecting paths through `node`, each as rows of `flows` in order of time.

        They end at `node` by `period` or, if `is_outgoing`, start there from `period` on. Each flow follows the
        previous one by 1 to `max_delay` periods, and no node repeats. The search is greedy.
        """
        current_endpoint, next_endpoint = ENDPOINTS if is_outgoing else reversed(ENDPOINTS)
        time_step = 1 if is_outgoing else -1

        def find_next_flows(visited_nodes: list[int], start_period: int) -> pd.DataFrame:
            end_period = start_period + time_step * (max_delay - 1)
            flows = self.get_flows(min(start_period, end_period), max(start_period, end_period))
            flows = flows[flows[current_endpoint] == visited_nodes[-1]]
            flows = flows[~flows[next_endpoint].isin(visited_nodes)]
            return flows.sort_values("cases", ascending=False, kind="stable")

        chains = []
        first_flows = find_next_flows([node], period).drop_duplicates(next_endpoint)
        for first_index in first_flows.index[:MAX_CHAIN_COUNT]:
            flow_indices = [first_index]
            while len(flow_indices) < MAX_CHAIN_LENGTH:
                visited_nodes = [node, *self.flows[next_endpoint][flow_indices]]
                next_flows = find_next_flows(visited_nodes, self.flows.at[flow_indices[-1], "period"] + time_step)
                if next_flows.empty:
                    break
                flow_indices.append(next_flows.index[0])
            chains.append(self.flows.loc[flow_indices[::time_step]])
        return chains

    def to_edge_list(self) -> pd.DataFrame:
        """Return every flow with its date, its cases, and the keys and names of its endpoints."""
        flows = self.flows
        names = self.nodes["name"].array
        columns = {
            "date": self.dates[flows["period"]],
            "source": self.nodes.index[flows["source"]],
            "target": self.nodes.index[flows["target"]],
            "cases": flows["cases"].astype(int),
            "source_name": names[flows["source"]],
            "target_name": names[flows["target"]],
        }
        return pd.DataFrame(columns)

    def to_graphml(self) -> str:
        """Return the directed network of all periods as GraphML. An edge's weight is its number of cases."""
        import networkx as nx

        edges = self._list_edges().rename(columns={"cases": "weight"})
        graph = nx.MultiDiGraph() if "date" in edges else nx.DiGraph()
        for key, attributes in self.nodes.join(self.layout["community"]).to_dict("index").items():
            graph.add_node(key, **{name: value for name, value in attributes.items() if pd.notna(value)})
        for attributes in edges.to_dict("records"):
            source, target = (self.nodes.index[attributes.pop(endpoint)] for endpoint in ENDPOINTS)
            graph.add_edge(source, target, **attributes)
        return "\n".join(nx.generate_graphml(graph, named_key_ids=True))

    def _list_edges(self) -> pd.DataFrame:
        return self.links


def _sum_by_direction(
    flows: pd.DataFrame, source_bins: pd.Series, target_bins: pd.Series, bin_count: int
) -> dict[str, np.ndarray]:
    """Sum the cases of `flows` as `inflow` by `target_bins`, `outflow` by `source_bins`, and self-loops as `within`."""
    internal_cases = flows["cases"] * (flows["source"] == flows["target"])
    external_cases = flows["cases"] - internal_cases
    return {
        "inflow": np.bincount(target_bins, external_cases, bin_count),
        "outflow": np.bincount(source_bins, external_cases, bin_count),
        "within": np.bincount(target_bins, internal_cases, bin_count),
    }
