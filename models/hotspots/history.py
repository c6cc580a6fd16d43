"""The weekly metrics of every cluster, each computed from the cases up to that week."""

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.completion import CompletedCounts
from epicarta.models.hotspots.curve_metrics import compute_curve_metrics
from epicarta.models.hotspots.estimates import MIN_ESTIMATED_CASE_COUNT, count_recent_periods
from epicarta.models.hotspots.outlook import Neighbourhoods, forecast_cases

SUNDAY = 6


def find_week_end_indices(dates: pd.Index, period_days: int) -> IntArray:
    """Return the indices in `dates` of each Sunday and of the last date, or all if `period_days` exceeds 1."""
    is_week_end = (pd.DatetimeIndex(dates).day_of_week == SUNDAY) | (period_days > 1)
    return np.union1d(np.flatnonzero(is_week_end), [len(dates) - 1])


def compute_count_metrics(
    counts: pd.DataFrame, exposure: pd.Series, end_indices: IntArray, period_days: int
) -> dict[str, FloatArray]:
    """Return `cases`, `cases_last_14_days` and `density` by column name, each of shape (end indices, clusters).

    `counts` (periods, clusters) has one row per `period_days`, and is summed up to and including each of
    `end_indices`. `exposure` is the denominator of the density. A sum over only missing counts is NaN.
    """
    values = counts.to_numpy()
    leading_zero_row = ((1, 0), (0, 0))
    cumulative_reports = np.pad((~np.isnan(values)).cumsum(axis=0), leading_zero_row)
    cumulative_cases = np.pad(np.nan_to_num(values).cumsum(axis=0), leading_zero_row)
    stop_indices = end_indices + 1

    def sum_windows(start_indices: IntArray) -> FloatArray:
        has_report = cumulative_reports[stop_indices] > cumulative_reports[start_indices]
        return np.where(has_report, cumulative_cases[stop_indices] - cumulative_cases[start_indices], np.nan)

    cases = sum_windows(np.zeros_like(end_indices))
    recent_cases = sum_windows(np.maximum(stop_indices - count_recent_periods(period_days), 0))
    return {"cases": cases, "cases_last_14_days": recent_cases, "density": cases / exposure.to_numpy()}


def compute_history(
    clusters: pd.DataFrame,
    counts: CompletedCounts,
    end_indices: IntArray,
    population_exposure: FloatArray | None = None,
) -> pd.DataFrame:
    """Return the metrics of `clusters` at each of `end_indices` in `counts`, indexed by date and cluster.

    Cases and density are as reported. The growth curves and the outlook use the completed counts. The column
    `has_no_recent_case` is an input of the status only. `population_exposure` selects the regional outlook.
    """
    reported = counts.reported
    usable_lengths = np.minimum(end_indices + 1, max(len(reported) - counts.excluded_period_count, 0))
    count_metrics = compute_count_metrics(reported, clusters["exposure"], end_indices, counts.period_days)
    curve_metrics = compute_curve_metrics(counts, end_indices, usable_lengths, count_metrics["cases_last_14_days"])
    neighbourhoods = Neighbourhoods.from_clusters(clusters, population_exposure)
    periods = list(zip(usable_lengths, end_indices + 1, strict=True))
    metrics = count_metrics | {
        "activity": curve_metrics.pop("activity"),
        "risk_index": curve_metrics.pop("risk_index"),
        "expected_next_14_days": np.array([_compute_outlook(counts, neighbourhoods, *lengths) for lengths in periods]),
        **curve_metrics,
        "has_no_recent_case": np.array([_has_no_recent_case(counts, *lengths) for lengths in periods]),
    }
    return build_history_table(metrics, reported.index[end_indices], reported.columns)


def compute_final_metrics(clusters: pd.DataFrame, counts: CompletedCounts) -> pd.DataFrame:
    """Return the rows of `compute_history` for `clusters` in the last period of `counts` only."""
    return compute_history(clusters, counts, np.array([len(counts.reported) - 1])).droplevel("date")


def build_history_table(metrics: dict[str, FloatArray], dates: pd.Index, cluster_ids: pd.Index) -> pd.DataFrame:
    """Return a table indexed by `dates` and `cluster_ids`, with one column per 2-D array in `metrics`."""
    index = pd.MultiIndex.from_product([dates, cluster_ids], names=["date", "cluster"])
    return pd.DataFrame({name: values.ravel() for name, values in metrics.items()}, index)


def _compute_outlook(
    counts: CompletedCounts, neighbourhoods: Neighbourhoods, usable_length: int, length: int
) -> FloatArray:
    """Return the cases expected in the 14 days after the first `length` periods, of which `usable_length` are usable.

    The forecast starts before any excluded or wholly unknown periods. Excluded periods are lower bounds, so they can
    only raise it.
    """
    period_days = counts.period_days
    recent_counts = counts.expected[:usable_length][-count_recent_periods(period_days) :]
    unknown_period_count = np.isnan(recent_counts[::-1]).all(axis=1).argmin() if usable_length else 0
    origin = usable_length - int(unknown_period_count)
    forecast = forecast_cases(counts.expected[:origin], neighbourhoods, period_days, (length - origin) * period_days)
    if usable_length == length:
        return forecast
    return np.asarray(np.fmax(forecast, forecast_cases(counts.expected[:length], neighbourhoods, period_days)))


def _has_no_recent_case(counts: CompletedCounts, usable_length: int, length: int) -> np.ndarray:
    """Return whether each cluster has no case, reported or estimated, from 14 days before `usable_length` to `length`.

    An unknown count is not zero, so it gives False.
    """
    start = max(usable_length - count_recent_periods(counts.period_days), 0)
    return np.asarray(counts.expected[start:length].sum(axis=0) < MIN_ESTIMATED_CASE_COUNT)
