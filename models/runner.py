"""Run a fit at most once: return its cached result, or compute it under a file lock and publish its progress."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from datetime import date
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from filelock import Timeout

from epicarta.data.dataset import Dataset
from epicarta.data.storage.cache import STORAGE_ERRORS, compute_code_digest, get_cached_value, open_cache
from epicarta.data.storage.paths import create_lock, get_data_directory
from epicarta.data.storage.results import load_result, store_result
from epicarta.models.common.kernels import map_in_threads
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.settings import FitSettings

SettingsT = TypeVar("SettingsT", bound=FitSettings)
ResultT = TypeVar("ResultT")
FitFunction = Callable[[Dataset, SettingsT, ProgressCallback], ResultT]

LOCK_POLL_SECONDS = 0.1
PROGRESS_TTL_SECONDS = 3600
MAX_DATE_THREADS = 4


class DateExecutor(Protocol):
    """Runs the per-date fits of `run_over_dates` in other processes, which store their results in the shared cache."""

    def submit_dates(
        self, fit: Callable[..., Any], dataset: Dataset, settings: FitSettings, dates: Sequence[date]
    ) -> None:
        """Schedule `run_at_date(fit, dataset, settings, as_of)` for each of `dates`, and return without waiting."""


# A fit has no `executor` parameter, so `run` passes the executor to `run_over_dates` through this variable.
_active_executor: ContextVar[DateExecutor | None] = ContextVar("active_executor", default=None)


def compute_result_key(fit: Callable[..., Any], dataset: Dataset, settings: FitSettings) -> str:
    """Return the cache key: a hash of the name of `fit`, the digest of `dataset`, `settings` and the code version."""
    code_digest = compute_code_digest("data", "models")
    key_fields = (fit.__module__, fit.__name__, dataset.digest, settings.model_dump_json(), code_digest)
    return hashlib.sha256(repr(key_fields).encode()).hexdigest()[:32]


def get_cached_result(key: str) -> Any:
    """Return the result cached under `key`, or None. Never run a fit."""
    try:
        return _load_memoized_result(get_data_directory("cache"), key)
    except KeyError:
        return None


def persist_result(key: str, result: object) -> bool:
    """Store `result` under `key` if it exists only in memory. Return whether other processes can read it."""
    if load_result(key) is not None:
        return True
    store_result(key, result)
    return load_result(key) is not None


def run(
    fit: FitFunction[SettingsT, ResultT],
    dataset: Dataset,
    settings: SettingsT,
    progress: ProgressCallback = ignore_progress,
    *,
    executor: DateExecutor | None = None,
) -> ResultT:
    """Return `fit(dataset, settings, progress)`, from the cache if possible.

    A concurrent caller with the same key waits, relays the first caller's progress to `progress`, and runs the fit
    itself if the first caller is killed. Calls of `run_over_dates` inside `fit` use `executor`, which defaults to
    that of an enclosing `run`.
    """
    key = compute_result_key(fit, dataset, settings)
    lock = create_lock(key)

    def publish_progress(fraction: float, step: str) -> None:
        with suppress(*STORAGE_ERRORS):
            open_cache().set(f"progress-{key}", (fraction, step), expire=PROGRESS_TTL_SECONDS)
        progress(fraction, step)

    result = get_cached_result(key)
    while result is None:
        try:
            lock.acquire(LOCK_POLL_SECONDS)
        except Timeout:
            fraction, step = get_cached_value(f"progress-{key}") or (0.0, "Waiting for the same fit")
            progress(fraction, step)
            result = get_cached_result(key)
            continue
        context_token = _active_executor.set(executor or _active_executor.get())
        try:
            result = get_cached_result(key)
            if result is None:
                result = fit(dataset, settings, publish_progress)
                store_result(key, result)
            break
        finally:
            _active_executor.reset(context_token)
            lock.release()
    return cast(ResultT, result)


def run_over_dates(
    fit: FitFunction[SettingsT, ResultT],
    dataset: Dataset,
    settings: SettingsT,
    dates: Sequence[date],
    progress: ProgressCallback = ignore_progress,
    step: str = "Working through the dates",
) -> list[ResultT]:
    """Return `run_at_date(fit, dataset, settings, as_of)` for each of `dates`, reporting `step` to `progress`.

    The executor of the enclosing `run`, if any, starts at the first date, and this process at the last. This process
    never waits for a queued date, so neither a lost worker nor a full queue can block it.
    """
    executor = _active_executor.get()
    if executor:
        executor.submit_dates(fit, dataset, settings, dates[:-1])
    started_counter = count()

    def fit_date(as_of: date) -> ResultT:
        progress(next(started_counter) / len(dates), step)
        return run_at_date(fit, dataset, settings, as_of)

    thread_count = 1 if executor else MAX_DATE_THREADS
    return map_in_threads(fit_date, dates[::-1], thread_count)[::-1]


def run_at_date(fit: FitFunction[SettingsT, ResultT], dataset: Dataset, settings: SettingsT, as_of: date) -> ResultT:
    """Return `run(fit, dataset, settings)` with the setting `as_of` replaced."""
    return run(fit, dataset, settings.model_copy(update={"as_of": as_of}))


@lru_cache(maxsize=16)
def _load_memoized_result(_cache_directory: Path, key: str) -> Any:
    """Keep recent results in memory, since a slider requests one many times a second.

    A miss raises `KeyError`, which `lru_cache` does not memoize.
    """
    result = load_result(key)
    if result is None:
        raise KeyError(key)
    return result
