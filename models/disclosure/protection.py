"""Round a table with its totals so that no suppressed count follows from the others.

Rounding alone can determine one: 4 + 4 = 8 is shown as two suppressed counts and 10. The table is then shared as its
nearest neighbour that determines none, here with a total of 5. That neighbour is shared as itself, and so is every
table with its shared values, so knowledge of this algorithm reveals nothing more.
"""

from dataclasses import dataclass

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.disclosure.network import BlockNetwork
from epicarta.models.disclosure.rules import ROUND_TO, SUPPRESSED, Disclosure

MAX_ERROR = ROUND_TO - 1  # the greatest difference between a shared count and the truth

# The cost of changing a flow by 1. Each exceeds any sum of the smaller ones along a cycle.
UNSEEN_CHANGE_COST = 1.0  # the shared value stays
BLOCK_CHANGE_COST = 1e2
BLOCK_SUPPRESSION_COST = 1e3  # a block's count crosses `min_count`
PERIOD_CHANGE_COST = 1e5  # the highest, since a period may have been published before its block ended
PERIOD_SUPPRESSION_COST = 1e6


def round_and_protect(
    network: BlockNetwork, cells: FloatArray, is_block_known: np.ndarray, disclosure: Disclosure
) -> FloatArray:
    """Return the shared values of `cells` and their totals, shape (blocks, *network.shape).

    `cells` has shape (blocks, periods, areas), with NaN for an unknown count. The sums over a block's periods are NaN
    unless it `is_block_known`. The periods are protected first, so that their values do not depend on later ones.
    """
    counts = network.add_totals(np.nan_to_num(cells))
    is_known = network.add_totals(~np.isnan(cells)) > 0
    is_shared = is_known.copy()
    is_shared[:, :, -2] = False  # the sum of the areas without a group
    is_shared[~is_block_known, -1] = False
    tables = _Tables(network, disclosure, counts, counts.copy(), is_known, is_shared)
    for row_count in (network.period_count, network.period_count + 1):
        for index in np.flatnonzero(tables.find_exposed_arcs(row_count).any(axis=(1, 2))):
            tables.select_block(int(index)).remove_exposures(row_count)
    return np.where(is_shared, disclosure.round_counts(tables.flows), np.nan)


@dataclass(frozen=True, eq=False)
class _Tables:
    """Blocks of true `counts`, and the `flows` that are shared in their place. Arrays are (blocks, *network.shape)."""

    network: BlockNetwork
    disclosure: Disclosure
    counts: FloatArray
    flows: FloatArray
    is_known: np.ndarray
    is_shared: np.ndarray

    def select_block(self, index: int) -> "_Tables":
        """Return a view of the block at `index`."""
        arrays = (self.counts, self.flows, self.is_known, self.is_shared)
        return _Tables(self.network, self.disclosure, *(array[index : index + 1] for array in arrays))

    def find_exposed_arcs(self, row_count: int) -> np.ndarray:
        """Return the counts that contain a suppressed cell, and that the first `row_count` rows fix at a bound.

        If there is none, every suppressed count lies on a cycle with its own totals, and so is not determined.
        """
        is_visible = self.is_shared.copy()
        is_visible[:, row_count:] = False
        values = self.disclosure.round_counts(self.flows)
        can_increase, can_decrease = (
            self._is_possible(self.flows + change)
            & (~is_visible | (self.disclosure.round_counts(self.flows + change) == values))
            for change in (1, -1)
        )
        is_suppressed = (values == SUPPRESSED) & (can_increase | can_decrease)
        has_suppressed_cell = self.network.add_totals(is_suppressed[:, :-1, : self.network.area_count]) > 0
        return np.asarray(self.network.find_fixed_arcs(can_increase, can_decrease) & has_suppressed_cell)

    def remove_exposures(self, row_count: int) -> None:
        """Change the `flows` of this single block along cheapest cycles, until no exposed count can be changed.

        It terminates, because each cycle changes a shared value, and a value changes at most once.
        """
        is_repairable = np.ones(self.network.shape, bool)
        while len(arcs := np.argwhere(self.find_exposed_arcs(row_count)[0] & is_repairable)):
            row, column = arcs[0]
            costs = np.concatenate([self._compute_costs(1), self._compute_costs(-1)])
            changes = self.network.find_cheapest_cycle(row, column, costs)
            if changes is None:
                is_repairable[row, column] = False
            else:
                self.flows[0] += changes

    def _is_possible(self, flows: FloatArray) -> np.ndarray:
        return np.asarray(self.is_known & (flows >= 0))

    def _compute_costs(self, change: int) -> FloatArray:
        """Return the cost of adding `change` to each flow. It is infinite if the result must not be shared."""
        flows = self.flows + change
        values = self.disclosure.round_counts(self.flows)
        new_values = self.disclosure.round_counts(flows)
        is_suppression_changed = (values == SUPPRESSED) | (new_values == SUPPRESSED)
        costs = np.where(is_suppression_changed, PERIOD_SUPPRESSION_COST, PERIOD_CHANGE_COST)
        costs[:, -1] = np.where(is_suppression_changed[:, -1], BLOCK_SUPPRESSION_COST, BLOCK_CHANGE_COST)
        costs *= np.linspace(1.5, 1, costs.shape[2])  # prefer a total to a group, and a group to an area

        errors = np.abs(np.where(new_values == SUPPRESSED, flows, new_values) - self.counts)
        costs[(errors > MAX_ERROR) | (values != self.disclosure.round_counts(self.counts))] = np.inf
        costs[(new_values == values) | ~self.is_shared] = UNSEEN_CHANGE_COST
        costs[~self._is_possible(flows)] = np.inf
        return costs
