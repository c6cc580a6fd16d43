"""Maximization of the scan statistic, the Poisson log likelihood ratio, over all cylinders.

A permutation changes no expected count, so the count that a cylinder needs to exceed a given statistic is known in
advance. A batch of replications is therefore summed and compared as small integers, and few logarithms are evaluated.
"""

import math

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray, compile_kernel
from epicarta.models.signals.permutation import CountArray, allocate_aligned_zeros

MIN_CLUSTER_CASES = 2
PILOT_CIRCLE_SIZE = 6  # circles of up to this many locations are evaluated first, for a cheap and tight lower bound
TABLE_RESOLUTION = 32  # entries of the count limit table per unit of the square root of the expected count
TIE_TOLERANCE = 1e-9


def compute_null_maxima(
    permuted: CountArray, expected: FloatArray, offsets: IntArray, members: IntArray, total_cases: int
) -> FloatArray:
    """Return the largest statistic of each replication, shape (batch,).

    `permuted` has shape (windows, locations, batch) and `expected` (windows, locations). `offsets` and `members` are
    the fields of `Circles`. `total_cases` is the number of cases in the study period.
    """
    _, location_count, batch_size = permuted.shape
    maxima = np.zeros(batch_size)
    net_counts = allocate_aligned_zeros((batch_size,), permuted.dtype)
    for max_circle_size in (1, PILOT_CIRCLE_SIZE, location_count):
        _update_maxima(permuted, expected, offsets, members, max_circle_size, total_cases, net_counts, maxima)
    return maxima


@compile_kernel
def find_best_cylinders(
    observed: IntArray, expected: FloatArray, offsets: IntArray, members: IntArray, total_cases: int
) -> FloatArray:
    """Return the cylinder with the largest statistic around each centre, shape (locations, 5).

    The columns are the statistic, location count, period count, observed cases and expected cases. `observed` and
    `expected` have shape (locations, windows). `offsets`, `members` and `total_cases` are as in `compute_null_maxima`.
    """
    location_count, window_count = observed.shape
    cylinders = np.zeros((location_count, 5))
    for centre in range(location_count):
        observed_sums = np.zeros(window_count)
        expected_sums = np.zeros(window_count)
        for member_index, location in enumerate(members[offsets[centre] : offsets[centre + 1]]):
            for window in range(window_count):
                cases = observed_sums[window] + observed[location, window]
                mean = expected_sums[window] + expected[location, window]
                observed_sums[window] = cases
                expected_sums[window] = mean
                # In a circle with at most half of the cases, the normal approximation bounds the statistic from above.
                if (cases - mean) * abs(cases - mean) > 2 * cylinders[centre, 0] * mean * (1 - mean / total_cases):
                    statistic = _compute_statistic(cases, mean, total_cases)
                    if statistic > cylinders[centre, 0] + TIE_TOLERANCE:
                        for column, value in enumerate((statistic, member_index + 1.0, window + 1.0, cases, mean)):
                            cylinders[centre, column] = value
    return cylinders


@compile_kernel
def _compute_statistic(observed: float, expected: float, total_cases: float) -> float:
    """Return the log likelihood ratio of a cylinder, or 0 if it has no excess or under `MIN_CLUSTER_CASES` cases."""
    if observed < MIN_CLUSTER_CASES or observed <= expected:
        return 0.0
    outside_term = (total_cases - observed) * math.log1p((expected - observed) / (total_cases - expected))
    return observed * math.log(observed / expected) + outside_term


@compile_kernel
def _update_maxima(
    permuted: CountArray,
    expected: FloatArray,
    offsets: IntArray,
    members: IntArray,
    max_circle_size: int,
    total_cases: int,
    net_counts: CountArray,
    maxima: FloatArray,
) -> None:
    """Raise `maxima` in place to each replication's largest statistic in circles of up to `max_circle_size` locations.

    All replications share one count limit, derived from the smallest of `maxima`. A replication with a larger maximum
    needs `z_margins` more standard deviations to exceed it. That number of cases, `count_margins`, is subtracted from
    its count in `net_counts`, a work array of shape (batch,).
    """
    batch_size = len(net_counts)
    count_type = net_counts.dtype.type
    count_margins = np.zeros_like(net_counts)
    z_margins = np.zeros(batch_size, np.float32)
    for window in range(len(permuted)):
        lower_bound = maxima.min()
        count_limits = _tabulate_count_limits(lower_bound, min(expected[window].sum(), total_cases / 2), total_cases)
        for replication in range(batch_size):
            z_margins[replication] = math.sqrt(2 * maxima[replication]) - math.sqrt(2 * lower_bound)
        for centre in range(len(offsets) - 1):
            net_counts[:] = 0
            count_margins[:] = 0
            mean = 0.0
            for member_index in range(offsets[centre], min(offsets[centre + 1], offsets[centre] + max_circle_size)):
                location = members[member_index]
                max_net_count = count_type(0)
                for replication in range(batch_size):
                    net_counts[replication] += permuted[window, location, replication]
                    max_net_count = max(max_net_count, net_counts[replication])
                mean += expected[window, location]
                count_limit = count_limits[int(math.sqrt(mean) * TABLE_RESOLUTION)]
                if max_net_count <= count_limit:
                    continue

                # The margins date from a smaller circle. Update them, and test again.
                standard_deviation = np.float32(0.999 * math.sqrt(mean * (1 - mean / total_cases)))
                max_net_count = count_type(0)
                for replication in range(batch_size):
                    count_margin = count_type(np.int32(z_margins[replication] * standard_deviation))
                    net_counts[replication] += count_margins[replication] - count_margin
                    count_margins[replication] = count_margin
                    max_net_count = max(max_net_count, net_counts[replication])
                if max_net_count <= count_limit:
                    continue

                for replication in range(batch_size):
                    if net_counts[replication] > count_limit:
                        cases = net_counts[replication] + count_margins[replication]
                        maxima[replication] = max(maxima[replication], _compute_statistic(cases, mean, total_cases))
                        z_margins[replication] = math.sqrt(2 * maxima[replication]) - math.sqrt(2 * lower_bound)


@compile_kernel
def _tabulate_count_limits(max_statistic: float, max_expected: float, total_cases: int) -> IntArray:
    """Return the largest counts whose statistic cannot exceed `max_statistic`, for means up to `max_expected`.

    Entry `i` is for the expected count `(i / TABLE_RESOLUTION) ** 2`.
    """
    count_limits = np.empty(int(math.sqrt(max_expected) * TABLE_RESOLUTION) + 2, np.int64)
    cases = MIN_CLUSTER_CASES - 1
    for index in range(len(count_limits)):
        mean = (index / TABLE_RESOLUTION) ** 2
        while index and 2 * cases < total_cases and _compute_statistic(cases + 1, mean, total_cases) <= max_statistic:
            cases += 1
        count_limits[index] = cases
    return count_limits
