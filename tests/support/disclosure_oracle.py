"""The bounds that shared counts imply for the true ones, by integer programming."""

import itertools
from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

MIN_COUNT = 5


def compute_bounds(value):
    """Return the lowest and highest true count that a reader infers from the shared `value`.

    A value under `MIN_COUNT` means "under 5". One that is no multiple of 5 was not rounded, and so is exact.
    """
    if value == -np.inf:
        return 0, MIN_COUNT - 1
    if value % 5 or value < MIN_COUNT:
        return value, value
    return max(value - 2, MIN_COUNT), value + 2


class Audit:
    """Linear constraints on a table of non-negative integers with `shape`."""

    def __init__(self, shape):
        self.cell_indices = np.arange(np.prod(shape)).reshape(shape)
        self.bounds = defaultdict(lambda: (0, np.inf))

    def add_figure(self, cells, value):
        """Record that the sum of the table at the index `cells` is shared as `value`. NaN says nothing."""
        if not np.isnan(value):
            key = tuple(np.sort(self.cell_indices[cells], axis=None))
            lower, upper = compute_bounds(value)
            self.bounds[key] = (max(self.bounds[key][0], lower), min(self.bounds[key][1], upper))

    def find_determined_counts(self):
        """Return the value, by its flat cell indices, of each sum that the constraints fix at 1 to 4.

        Raise `AssertionError` if no table meets the constraints, as when two pages disagree about a count.
        """
        keys = list(self.bounds)
        lower, upper = np.array(list(self.bounds.values())).T
        rows = np.repeat(np.arange(len(keys)), [len(key) for key in keys])
        columns = list(itertools.chain.from_iterable(keys))
        matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(keys), self.cell_indices.size))

        def solve_sums(weights):
            result = milp(weights @ matrix, integrality=1, constraints=LinearConstraint(matrix, lower, upper))
            assert result.success, result.message
            return np.rint(matrix @ result.x)

        first_sums = solve_sums(np.zeros(len(keys)))
        is_constant = (first_sums > 0) & (first_sums < MIN_COUNT)
        generator = np.random.default_rng(0)
        for _ in range(8):  # random objectives vary most sums at once
            is_constant &= solve_sums(generator.normal(size=len(keys)) * is_constant) == first_sums
        for index, sign in itertools.product(np.flatnonzero(is_constant), (1, -1)):
            if is_constant[index]:
                is_constant &= solve_sums(sign * (np.arange(len(keys)) == index)) == first_sums
        return {keys[index]: first_sums[index] for index in np.flatnonzero(is_constant)}


def audit_shared_events(shared, groups):
    """Return the `Audit` of the periods by areas of the `SharedEvents` `shared`, whose areas are in `groups`."""
    dates = shared.periods.areas.index
    areas = shared.periods.areas.columns
    audit = Audit((len(dates), len(areas)))
    for table, period_count in ((shared.periods, 1), (shared.blocks, shared.block_length)):
        for date in table.total.index:
            stop = dates.get_loc(date) + 1
            rows = slice(max(stop - period_count, 0), stop)
            audit.add_figure(rows, table.total[date])
            for column, value in enumerate(table.areas.loc[date]):
                audit.add_figure((rows, column), value)
            for group, value in table.groups.loc[date].items():
                audit.add_figure((rows, (groups[areas] == group).to_numpy()), value)
    return audit
