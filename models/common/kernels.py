"""Compilation of numba kernels, and their execution in threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
Float32Array = NDArray[np.float32]
IntArray = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Busy-waiting OpenMP threads make torch 15 times slower whenever another process competes for a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def compile_kernel(function: Function) -> Function:
    """Return `function` compiled by numba on first call. With fastmath, it must not receive NaN or infinity.

    The machine code is cached on disk and invalidated only when the file that defines `function` changes, so kernels
    that call each other belong in one file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item], max_workers: int = 256) -> list[Result]:
    """Return `function` applied to each of `items`, in order, on up to `max_workers` threads and one per core.

    These are Python threads, because numba's thread pool is not fork-safe and triples the compilation time.
    """
    with ThreadPoolExecutor(min(os.cpu_count() or 1, max_workers)) as pool:
        return list(pool.map(function, items))


@compile_kernel
def approximate_exp(x: float) -> float:
    """Return exp(`x`) for `x` <= 0, to 12 digits, by a Taylor series with scaling and squaring.

    A loop that calls the C library's exp cannot be vectorized.
    """
    z = max(x, -64.0) / 1024
    value = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120 + z * (1 / 720 + z / 5040))))))
    for _ in range(10):
        value *= value
    return value
