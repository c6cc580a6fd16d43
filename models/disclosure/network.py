"""One block of counts with all its totals as a circulation, in which each count is the flow of one arc.

The tables that agree with the shared values are the feasible circulations (Gusfield 1988, "A graph theoretic approach
to statistical data security"). A count can therefore change only along a cycle of the residual graph.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from epicarta.models.common.kernels import FloatArray


@dataclass(frozen=True, eq=False)
class BlockNetwork:
    """The arcs of a block, in an array of `shape`.

    Its rows are the periods, then their sum. Its columns are the areas, the groups, the sum of the areas without a
    group, and the total.
    """

    period_count: int
    group_indices: np.ndarray  # (areas,): -1 for an area without a group
    group_count: int

    @property
    def area_count(self) -> int:
        """The number of leading columns that are areas."""
        return len(self.group_indices)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one block's arcs."""
        return self.period_count + 1, self.area_count + self.group_count + 2

    def add_totals(self, cells: np.ndarray) -> FloatArray:
        """Return `cells`, shape (blocks, periods, areas), with their totals: (blocks, *shape)."""
        areas = np.concatenate([cells, cells.sum(axis=1, keepdims=True)], axis=1).astype(float)
        membership = sparse.eye_array(self.group_count + 1, format="csr")[self._parent_indices]
        groups = (areas.reshape(-1, self.area_count) @ membership).reshape(*areas.shape[:2], self.group_count + 1)
        return np.concatenate([areas, groups, groups.sum(axis=2, keepdims=True)], axis=2)

    def find_fixed_arcs(self, can_increase: np.ndarray, can_decrease: np.ndarray) -> np.ndarray:
        """Return whether each arc joins two strong components of the residual graph, so that its flow cannot change.

        The arguments and the result have shape (blocks, *shape).
        """
        node_offsets = np.arange(len(can_increase))[:, None, None] * self._node_count
        tails, heads = self._endpoints[:, None] + node_offsets
        sources = np.concatenate([tails[can_increase], heads[can_decrease]])
        targets = np.concatenate([heads[can_increase], tails[can_decrease]])
        graph = _build_graph(np.ones(len(sources)), sources, targets, len(can_increase) * self._node_count)
        _, components = csgraph.connected_components(graph, connection="strong")
        return np.asarray(components[tails] != components[heads])

    def find_cheapest_cycle(self, row: int, column: int, costs: FloatArray) -> FloatArray | None:
        """Return the change, 1, -1 or 0, of each flow along the cheapest cycle through one arc, or None.

        The arc is at `row` and `column`. `costs`, shape (2, *shape), are those of a unit increase and of a unit
        decrease. They are positive or infinite.
        """
        sources = self._endpoints
        targets = sources[::-1]
        is_edge = np.isfinite(costs)
        is_edge[:, row, column] = False
        graph = _build_graph(costs[is_edge], sources[is_edge], targets[is_edge], self._node_count)
        distances, predecessors = csgraph.dijkstra(graph, indices=targets[:, row, column], return_predecessors=True)
        cycle_costs = costs[:, row, column] + distances[[0, 1], sources[:, row, column]]
        direction = int(cycle_costs.argmin())
        if np.isinf(cycle_costs[direction]):
            return None
        successors = np.full(self._node_count, -1)
        node = sources[direction, row, column]
        successors[node] = targets[direction, row, column]
        while (predecessor := predecessors[direction, node]) >= 0:
            successors[predecessor] = node
            node = predecessor
        is_increased, is_decreased = successors[sources] == targets
        return np.asarray(is_increased.astype(float) - is_decreased)

    @cached_property
    def _parent_indices(self) -> np.ndarray:
        return np.where(self.group_indices < 0, self.group_count, self.group_indices)

    @property
    def _node_count(self) -> int:
        return self.shape[0] * self.shape[1] + 1

    @cached_property
    def _endpoints(self) -> np.ndarray:
        """The tail and the head of each arc, shape (2, *shape).

        Each total has a node that equates it with its parts. Flow runs from the block's total through its groups and
        areas to the cells, and returns through each period's groups and total.
        """
        nodes = np.arange(self._node_count - 1).reshape(self.shape)
        total_column = self.shape[1] - 1
        parent_columns = np.append(self.area_count + self._parent_indices, [total_column] * (self.group_count + 2))
        tails = nodes.copy()
        heads = nodes[:, parent_columns]
        tails[:-1, : self.area_count] = nodes[-1, : self.area_count]
        heads[:, -1] = self._node_count - 1  # the node that equates the periods' totals with the block's
        tails[-1], heads[-1] = heads[-1].copy(), nodes[-1]
        return np.stack([tails, heads])


def _build_graph(weights: FloatArray, sources: np.ndarray, targets: np.ndarray, node_count: int) -> sparse.csr_array:
    return sparse.csr_array((weights, (sources.astype(np.int32), targets.astype(np.int32))), (node_count, node_count))
