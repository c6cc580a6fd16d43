"""The dominance fit: one network of the window, and one of each shifted copy, resample and rolling window."""

import itertools
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, format_list
from epicarta.data.weeks import fill_weekday_gaps
from epicarta.models.common.kernels import FloatArray, IntArray, map_in_threads
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.common.requirements import MIN_AREA_COUNT
from epicarta.models.dominance.network import NetworkEstimator, draw_block_bootstrap
from epicarta.models.dominance.panel import MIN_CASES, Panel, build_panel
from epicarta.models.dominance.results import Fit
from epicarta.models.dominance.settings import Settings
from epicarta.models.registry import check_requirements

SHIFT_COUNT = 19
RESAMPLE_COUNT = 20
MAX_ROLLING_WINDOW_COUNT = 10
MIN_ROLLING_WINDOW_PERIODS = 56
MAX_PREDICTOR_COUNT = 9500  # their Gram matrix takes 0.7 GB
GRAM_MEMORY_BYTES = 2**30  # for all threads together
BYTES_PER_GRAM_ENTRY = 10  # a float64, and the temporary arrays

NormTask = Callable[[], FloatArray]


class TimeScale(NamedTuple):
    """The constants that depend on the length of a period."""

    unit: str
    default_window_days: int
    min_difference_count: int
    periods_per_week: int
    bootstrap_block_length: int


TIME_SCALES = {
    1: TimeScale(
        "days", default_window_days=365, min_difference_count=42, periods_per_week=7, bootstrap_block_length=7
    ),
    7: TimeScale(
        "weeks", default_window_days=3 * 364, min_difference_count=30, periods_per_week=1, bootstrap_block_length=4
    ),
}  # by the days in a period


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the dominance network of `dataset` under `settings`, reporting to `progress`.

    Raise `InputError` if the window is too short, or has too few or too many areas.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "dominance")
    period_days = dataset.cases.period_days
    time_scale = TIME_SCALES[period_days]
    lag_count = -(-settings.lag_days // period_days)
    start = settings.start or dataset.last_date - timedelta(time_scale.default_window_days - 1)
    counts = fill_weekday_gaps(dataset.cases.counts(), period_days).iloc[: dataset.complete_period_count]
    counts = counts[pd.Timestamp(start) :]
    _check_window_length(len(counts), time_scale, lag_count)
    panel = build_panel(counts, period_days)
    _check_panel_size(panel, lag_count)
    series = panel.series.to_numpy()
    area_keys = panel.series.index

    progress(0.02, "Fitting the network")
    estimator = NetworkEstimator(lag_count, settings.measure, settings.bandwidth)
    network = estimator.fit_network(series)

    period_indices = np.arange(lag_count, series.shape[1])
    rngs = np.random.default_rng(settings.seed).spawn(SHIFT_COUNT + RESAMPLE_COUNT)
    tasks: list[NormTask] = []
    for rng in rngs[:SHIFT_COUNT]:
        tasks.append(
            partial(estimator.compute_null_norms, series, network.coefficients, time_scale.periods_per_week, rng)
        )
    for rng in rngs[SHIFT_COUNT:]:
        resample = draw_block_bootstrap(period_indices, time_scale.bootstrap_block_length, rng)
        tasks.append(partial(estimator.compute_norms, series, resample))
    windows = _build_rolling_windows(period_indices, time_scale.periods_per_week)
    for window in windows:
        # Areas with a few cases predict each other perfectly, so each window applies MIN_CASES again.
        has_enough_cases = (counts[area_keys].iloc[window + 1].sum() >= MIN_CASES).to_numpy()
        tasks.append(partial(_compute_window_norms, estimator, series, window, has_enough_cases))
    task_norms = _run_tasks(tasks, _count_predictors(panel, lag_count), progress)
    null_norms, bootstrap_norms, window_norms = np.split(task_norms, [SHIFT_COUNT, SHIFT_COUNT + RESAMPLE_COUNT])

    window_end_dates = panel.series.columns[[window[-1] for window in windows]]
    return Fit(
        as_of=dataset.known_through,
        start=counts.index[0].date(),
        end=counts.index[-1].date(),
        lag_days=lag_count * period_days,
        areas=_build_area_table(dataset, counts, panel.exclusion_reasons),
        norms=pd.Series(network.norms, area_keys),
        coefficients=network.coefficients,
        null_level=float(null_norms.max()),
        bootstrap_norms=bootstrap_norms,
        window_norms=pd.DataFrame(window_norms.T, area_keys, window_end_dates),
        window_days=len(windows[0]) * period_days,
        seed=settings.seed,
    )


def _check_window_length(period_count: int, time_scale: TimeScale, lag_count: int) -> None:
    min_period_count = time_scale.min_difference_count + lag_count + 1
    if period_count < min_period_count:
        raise InputError(
            f"The window is too short: it has {period_count} complete {time_scale.unit}, and dominance needs "
            f"{min_period_count}. Choose an earlier start date or a later as-of date."
        )


def _check_panel_size(panel: Panel, lag_count: int) -> None:
    area_count = len(panel.series)
    if area_count < MIN_AREA_COUNT:
        reason_counts = panel.exclusion_reasons.value_counts()
        reasons = format_list(f"{excluded_count:,} × {reason}" for reason, excluded_count in reason_counts.items())
        raise InputError(
            f"Fewer than {MIN_AREA_COUNT} areas can be compared. Excluded: {reasons}. Choose a window with more cases."
        )
    if _count_predictors(panel, lag_count) > MAX_PREDICTOR_COUNT:
        raise InputError(
            f"{area_count:,} areas times {max(lag_count, 1)} lags exceeds the limit of {MAX_PREDICTOR_COUNT:,} "
            "predictors. Use a shorter lead, or larger areas."
        )


def _count_predictors(panel: Panel, lag_count: int) -> int:
    return len(panel.series) * max(lag_count, 1)


def _build_rolling_windows(period_indices: IntArray, periods_per_week: int) -> list[IntArray]:
    """Return evenly spaced slices of a quarter of `period_indices`, at least a week apart. The last ends with them."""
    period_count = len(period_indices)
    window_length = min(max(MIN_ROLLING_WINDOW_PERIODS, period_count // 4), period_count)
    window_count = min(MAX_ROLLING_WINDOW_COUNT, (period_count - window_length) // periods_per_week + 1)
    stops = np.unique(np.linspace(window_length, period_count, window_count).astype(int))
    stops += period_count - stops[-1]
    return [period_indices[stop - window_length : stop] for stop in stops]


def _compute_window_norms(
    estimator: NetworkEstimator, series: FloatArray, window: IntArray, is_included: np.ndarray
) -> FloatArray:
    """Return the norms in `window`, with NaN for each area that `is_included` omits."""
    norms = estimator.compute_norms(series * is_included[:, None], window)
    return np.where(is_included, norms, np.nan)


def _run_tasks(tasks: Sequence[NormTask], predictor_count: int, progress: ProgressCallback) -> FloatArray:
    """Return the norms (tasks, areas), computed on as many threads as `GRAM_MEMORY_BYTES` allows."""
    completion_counter = itertools.count(1)

    def run_task(task: NormTask) -> FloatArray:
        norms = task()
        completed_count = next(completion_counter)
        message = f"Checking against chance: {5 * (completed_count // 5)} of {len(tasks)} fits"
        progress(0.05 + 0.95 * completed_count / len(tasks), message)
        return norms

    max_workers = max(GRAM_MEMORY_BYTES // (BYTES_PER_GRAM_ENTRY * predictor_count**2), 1)
    with threadpool_limits(1):
        return np.array(map_in_threads(run_task, tasks, max_workers))


def _build_area_table(dataset: Dataset, counts: pd.DataFrame, exclusion_reasons: pd.Series) -> pd.DataFrame:
    cases = counts.sum(min_count=1)
    columns = {
        "name": dataset.area_names,
        "cases": cases,
        "cases_per_100k": cases / dataset.areas["population"] * RATE_DENOMINATOR,
        "reason": exclusion_reasons.reindex(dataset.areas.index, fill_value=""),
    }
    return pd.DataFrame(columns).rename_axis("area")
