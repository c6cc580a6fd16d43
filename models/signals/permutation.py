"""Monte Carlo replications of the scan: random permutations of the case dates, drawn in batches."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike, NDArray

from epicarta.models.common.kernels import IntArray, compile_kernel

CountArray = NDArray[np.signedinteger[Any]]  # int16 where the counts fit, otherwise int32

BINOMIAL_DRAW_COST = 10  # one binomial draw takes as long as sampling this many cases individually
CACHE_LINE_BYTES = 64


def draw_permutations(stratum_counts: IntArray, period_totals: IntArray, batch_size: int, rng: Generator) -> CountArray:
    """Return the case counts of `batch_size` permutations drawn with `rng`, shape (windows, locations, batch_size).

    `stratum_counts` holds all cases, shape (strata, locations). `period_totals` holds the cases of each period of the
    longest window, newest first. Only the cases assigned to those periods are drawn. Window `i` is the sum of the
    newest `i + 1` periods.
    """
    stratum_count, location_count = stratum_counts.shape
    window_count = len(period_totals)
    dtype = np.int16 if period_totals.sum() < 2**15 else np.int32
    permuted = allocate_aligned_zeros((window_count, location_count, batch_size), dtype)
    for stratum, location_totals in enumerate(stratum_counts):
        offsets = np.r_[0, location_totals.cumsum()]
        removed = np.zeros_like(permuted[0])
        for period in range(stratum, window_count, stratum_count):
            sample_sizes = np.full(batch_size, period_totals[period], np.int64)
            if period_totals[period] > BINOMIAL_DRAW_COST * location_count:
                permuted[period] = _sample_by_thinning(location_totals[:, None] - removed, period_totals[period], rng)
                removed += permuted[period]
                sample_sizes -= permuted[period].sum(axis=0)
            _sample_without_replacement(offsets, sample_sizes, removed, permuted[period], rng)
    for period in range(1, window_count):
        permuted[period] += permuted[period - 1]
    return permuted


def allocate_aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> CountArray:
    """Return zeros of `shape` and `dtype` that start on a cache line boundary.

    SIMD instructions run at half speed when an operand crosses such a boundary.
    """
    size = math.prod(shape)
    buffer = np.zeros(size + CACHE_LINE_BYTES, dtype)
    offset = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + size].reshape(shape)


def _sample_by_thinning(remaining: IntArray, max_sample_size: int, rng: Generator) -> IntArray:
    """Sample almost `max_sample_size` cases, and never more, from each column of `remaining` (locations, batch).

    Under binomial thinning, all subsets of the same size are equally likely, so the sample is unbiased.
    """
    probability = max(max_sample_size - 2.5 * math.sqrt(max_sample_size), 0) / remaining[:, 0].sum()
    sample = rng.binomial(remaining, probability)
    while True:
        is_oversized = sample.sum(axis=0) > max_sample_size
        if not is_oversized.any():
            return sample
        sample[:, is_oversized] = rng.binomial(remaining[:, is_oversized], probability)


@compile_kernel
def _sample_without_replacement(
    offsets: IntArray, sample_sizes: IntArray, removed: CountArray, sample: CountArray, rng: Generator
) -> None:
    """Draw `sample_sizes[r]` cases for each replication `r`, and add them to `sample` and `removed` in place.

    Both have shape (locations, batch). Location `i` has the case indices `offsets[i]:offsets[i + 1]`. Its cases are
    exchangeable, so rejection sampling can treat the first `removed[i, r]` of them as already drawn.
    """
    case_count = offsets[-1]
    shift = 0
    while case_count >> shift > 16 * len(offsets):
        shift += 1
    guide_table = np.searchsorted(offsets, np.arange(0, case_count, 1 << shift), "right") - 1
    for draw_index in range(sample_sizes.max()):
        for replication in range(len(sample_sizes)):
            if draw_index >= sample_sizes[replication]:
                continue
            while True:
                case_index = int(rng.random() * case_count)
                location = guide_table[case_index >> shift]
                while offsets[location + 1] <= case_index:
                    location += 1
                if case_index - offsets[location] >= removed[location, replication]:
                    break
            removed[location, replication] += 1
            sample[location, replication] += 1
