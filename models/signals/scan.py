"""Kulldorff's prospective space-time permutation scan on a table of counts by period and location."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial import KDTree

from epicarta.data.errors import InputError
from epicarta.models.common.kernels import FloatArray, IntArray, map_in_threads
from epicarta.models.signals.likelihood import TIE_TOLERANCE, compute_null_maxima, find_best_cylinders
from epicarta.models.signals.permutation import draw_permutations

MAX_CIRCLE_COUNT = 10_000_000
MAX_CYLINDER_COUNT = 200_000_000
MAX_CELL_COUNT = 400_000  # locations times windows
BATCH_SIZE = 512  # replications evaluated together; constant, so that the result is the same on every machine
BATCH_ALIGNMENT = 128  # a smaller batch is rounded up to a multiple of this
MAX_THREAD_COUNT = 2
MIN_GUMBEL_P_VALUE = 1e-17


class Circles(NamedTuple):
    """The candidate circles in compressed sparse row layout.

    `members[offsets[i]:offsets[i + 1]]` are the locations around centre `i`, nearest first. Each prefix is a circle.
    """

    offsets: IntArray
    members: IntArray


@dataclass(frozen=True, eq=False)
class ScanResult:
    """The clusters of a scan, and the null distribution that their p-values come from.

    `clusters` has, by rank: `locations` (indices, the centre first), the number of `periods`, `observed`, `expected`,
    `statistic`, `p_value` and `gumbel_p_value`.
    """

    clusters: pd.DataFrame
    null_maxima: FloatArray  # the largest statistic of each replication
    circle_count: int


def run_scan(
    counts: IntArray,
    positions_km: FloatArray,
    radius_km: float,
    window_count: int,
    *,
    stratum_count: int = 1,
    replications: int = 999,
    seed: int = 0,
    reporting_factors: FloatArray | None = None,
) -> ScanResult:
    """Return the non-overlapping clusters with p < 1 that end in the last period.

    `counts` has shape (periods, locations), and every location must have a case. `positions_km` has one row per
    location. Cylinders have a radius of up to `radius_km` and span up to `window_count` periods. Dates are permuted
    among periods that are a multiple of `stratum_count` apart, `replications` times, with the random `seed`.
    `reporting_factors`, of at least 1 and in the shape of `counts`, multiply the expected cases of the data but not
    of the permutations, so they can only raise a p-value. Raise `InputError` if the scan exceeds the size limits.
    """
    newest_first = counts[::-1]
    total_cases = int(counts.sum())
    circles = find_circles(positions_km, counts.sum(axis=0), radius_km, window_count)
    stratum_counts = np.array([newest_first[stratum::stratum_count].sum(axis=0) for stratum in range(stratum_count)])
    location_shares = stratum_counts / stratum_counts.sum(axis=1, keepdims=True).clip(1)
    period_totals = newest_first[:window_count].sum(axis=1)
    period_expected = location_shares[np.arange(window_count) % stratum_count] * period_totals[:, None]
    expected = period_expected.cumsum(axis=0)
    batch_size = min(BATCH_SIZE, math.ceil(replications / BATCH_ALIGNMENT) * BATCH_ALIGNMENT)

    def simulate_batch(rng: Generator) -> FloatArray:
        permuted = draw_permutations(stratum_counts, period_totals, batch_size, rng)
        return compute_null_maxima(permuted, expected, *circles, total_cases)

    batch_rngs = np.random.default_rng(seed).spawn(math.ceil(replications / BATCH_SIZE))
    null_maxima = np.concatenate(map_in_threads(simulate_batch, batch_rngs, MAX_THREAD_COUNT))[:replications]
    observed = newest_first[:window_count].cumsum(axis=0)
    if reporting_factors is not None:
        expected = (period_expected * reporting_factors[::-1][:window_count]).cumsum(axis=0)
    cylinders = find_best_cylinders(observed.T.copy(), expected.T.copy(), *circles, total_cases)
    clusters = _select_disjoint_clusters(cylinders, circles)
    statistics = clusters["statistic"].to_numpy()
    exceedance_counts = (null_maxima >= statistics[:, None] - TIE_TOLERANCE).sum(axis=1)
    clusters["p_value"] = (1 + exceedance_counts) / (replications + 1)
    clusters["gumbel_p_value"] = compute_gumbel_p_values(statistics, null_maxima)
    return ScanResult(clusters[clusters["p_value"] < 1], null_maxima, len(circles.members))


def find_circles(positions_km: FloatArray, location_totals: IntArray, radius_km: float, window_count: int) -> Circles:
    """Return the circles of up to `radius_km` around each of `positions_km` that hold at most half of all cases.

    `location_totals` has the cases of each location. Raise `InputError` if the circles and `window_count` exceed the
    size limits.
    """
    tree = KDTree(positions_km)
    location_count = len(location_totals)
    circle_count = tree.count_neighbors(tree, radius_km)
    if (
        circle_count > MAX_CIRCLE_COUNT
        or circle_count * window_count > MAX_CYLINDER_COUNT
        or location_count * window_count > MAX_CELL_COUNT
    ):
        raise InputError(
            f"{location_count:,} locations, {circle_count:,} circles and {window_count} windows exceed the size limit "
            "of the scan. Use a smaller radius (max_radius_km) or a shorter window (max_days)."
        )
    max_cases = location_totals.sum() / 2
    neighbour_lists = tree.query_ball_point(positions_km, radius_km, return_sorted=True)
    members = []
    for centre, neighbours in enumerate(map(np.array, neighbour_lists)):
        squared_distances = ((positions_km[neighbours] - positions_km[centre]) ** 2).sum(axis=1)
        nearest_first = neighbours[np.argsort(squared_distances, kind="stable")]
        member_count = np.searchsorted(location_totals[nearest_first].cumsum(), max_cases, "right")
        members.append(nearest_first[:member_count])
    return Circles(np.cumsum([0, *map(len, members)]), np.concatenate(members))


def compute_gumbel_p_values(statistics: FloatArray, null_maxima: FloatArray) -> FloatArray:
    """Return the upper tail probabilities of `statistics` under a Gumbel fit to `null_maxima` (method of moments)."""
    scale = max(null_maxima.std(ddof=1) * math.sqrt(6) / math.pi, TIE_TOLERANCE)
    standardized = (statistics - null_maxima.mean()) / scale + np.euler_gamma
    return np.asarray(-np.expm1(-np.exp(-standardized.clip(-50)))).clip(MIN_GUMBEL_P_VALUE)


def _select_disjoint_clusters(cylinders: FloatArray, circles: Circles) -> pd.DataFrame:
    """Select `cylinders` greedily by descending statistic, skipping any that shares a location with a selected one."""
    statistics, member_counts, period_counts, observed, expected = cylinders.T
    is_covered = np.zeros(len(cylinders), bool)
    members_by_centre = {}
    for centre in np.lexsort((member_counts, -statistics.round(9))):
        members = circles.members[circles.offsets[centre] :][: int(member_counts[centre])]
        if len(members) and not is_covered[members].any():
            is_covered[members] = True
            members_by_centre[centre] = members
    centres = list(members_by_centre)
    columns = {
        "locations": np.fromiter(members_by_centre.values(), object),
        "periods": period_counts[centres].astype(int),
        "observed": observed[centres].astype(int),
        "expected": expected[centres],
        "statistic": statistics[centres],
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(centres) + 1, name="rank"))
