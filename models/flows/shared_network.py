"""The weekly network of areas, and its shared form, in which every count is its own true value, rounded."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models.common.kernels import Float32Array
from epicarta.models.disclosure import SUPPRESSED, Disclosure
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.movement import Movement, drop_self_loops
from epicarta.models.flows.network import Network
from epicarta.models.flows.node_mapping import Level, NodeMapping

DIRECTIONS = ["inflow", "outflow", "within"]


@dataclass(frozen=True, eq=False)
class SharedNetwork(Network):
    """The routes that reach the limit, by week. A node's totals include its suppressed routes. It has no metrics."""

    node_totals: pd.DataFrame  # by period and node: DIRECTIONS. An absent row is suppressed

    @classmethod
    def from_weekly_network(cls, network: Network, disclosure: Disclosure) -> Self:
        """Return the shared form under `disclosure` of `network`, a result of `build_weekly_network`."""
        exact_flows = network.flows[["period", *ENDPOINTS, "cases"]]
        flows = exact_flows.assign(cases=disclosure.round_counts(exact_flows["cases"]))
        flows = flows[flows["cases"] > 0].sort_values(
            ["period", "cases", *ENDPOINTS], ascending=[True, False, True, True], ignore_index=True
        )
        external_flows = drop_self_loops(exact_flows)
        totals = [
            _sum_routes(external_flows, "target", disclosure),
            _sum_routes(external_flows, "source", disclosure),
            _sum_routes(exact_flows.drop(external_flows.index), "source", disclosure),
        ]
        node_totals = pd.concat(totals, axis="columns", keys=DIRECTIONS).sort_index().fillna(SUPPRESSED)
        nodes = network.nodes[["name", "lat", "lon"]]
        return cls(nodes, network.dates, flows, _build_empty_metrics(network.dates, nodes), node_totals)

    def build_node_table(self, period: int) -> pd.DataFrame:
        """Return each node's `name` and shared linking cases (`inflow`, `outflow`, `within`) in `period`."""
        return self.nodes[["name"]].join(self._select_totals([period], range(len(self.nodes)), self.nodes.index))

    def build_node_history(self, node: int) -> pd.DataFrame:
        """Return the shared linking cases (`inflow`, `outflow`, `within`) of the node index `node`, by date."""
        return self._select_totals(range(len(self.dates)), [node], self.dates)

    def _list_edges(self) -> pd.DataFrame:
        """Return one edge for each route and week, since a sum over the weeks would lack the suppressed ones."""
        flows = drop_self_loops(self.flows)
        return flows.assign(date=self.dates[flows["period"]].strftime("%Y-%m-%d")).drop(columns="period")

    def _select_totals(self, periods: range | list[int], nodes: range | list[int], index: pd.Index) -> pd.DataFrame:
        keys = pd.MultiIndex.from_product([periods, nodes])
        return self.node_totals.reindex(keys, fill_value=SUPPRESSED).set_axis(index)


def build_weekly_network(mapping: NodeMapping, movement: Movement, first_period: int, period: Period) -> Network:
    """Return the exact network of the areas of `mapping` in the whole weeks of `movement` from `first_period`.

    `period` is that of the dataset. A case counts once for a pair of areas, in the week of its first flow, so that
    every count is a count of people.
    """
    dates = movement.dates[first_period:]
    week_dates = dates[6:][dates[6:].day_of_week == 6] if period is Period.DAY else dates
    first_flows = mapping.map_endpoints(movement.first_flows, Level.AREAS)
    first_flows = first_flows.sort_values("period").drop_duplicates(["case", *ENDPOINTS])
    weekly_flows = assign_weeks(first_flows.assign(period=first_flows["period"] - first_period), dates, week_dates)
    nodes = mapping.area_nodes
    return Network.from_flows(nodes, week_dates, weekly_flows, _build_empty_metrics(week_dates, nodes))


def assign_weeks(flows: pd.DataFrame, dates: pd.DatetimeIndex, week_dates: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the `flows` in the weeks that end on `week_dates`, with `period` as an index of those, not of `dates`."""
    flows = flows[flows["period"] >= 0]
    period_weeks = week_dates.get_indexer(dates, "backfill", tolerance=pd.Timedelta(days=6))
    week_indices = period_weeks[flows["period"]]
    return flows.assign(period=week_indices)[week_indices >= 0]


def _sum_routes(flows: pd.DataFrame, endpoint: str, disclosure: Disclosure) -> pd.Series:
    """Return the shared total of `flows` by period and `endpoint`, where it reaches the limit.

    If every route is at the top of its rounding interval, their sum could determine a suppressed one, as 4 + 4 does
    when it is rounded to 10. Such a sum is reduced by 1 before rounding.
    """
    shared_cases = disclosure.round_counts(flows["cases"])
    flows = flows.assign(
        is_at_maximum=disclosure.round_counts(flows["cases"] + 1) != shared_cases,
        is_suppressed=shared_cases == SUPPRESSED,
    )
    by_node = flows.groupby(["period", flows[endpoint].rename("node")])
    is_revealing = by_node["is_at_maximum"].all() & by_node["is_suppressed"].any()
    totals = disclosure.round_counts(by_node["cases"].sum() - is_revealing)
    return totals[totals > 0]


def _build_empty_metrics(dates: pd.DatetimeIndex, nodes: pd.DataFrame) -> Float32Array:
    return np.empty((len(dates), len(nodes), 0), np.float32)
