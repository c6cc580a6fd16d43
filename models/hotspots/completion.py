"""The counts that the models are fitted to: the reported ones, with gaps interpolated and late reports nowcast."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.period import Period
from epicarta.data.weeks import fill_habitual_blanks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.hotspots.clusters import Clustering
from epicarta.models.nowcast import Nowcast


class CompletedCounts(NamedTuple):
    """The incident cases of the clusters. The arrays have the shape of `reported`, (periods, clusters)."""

    reported: pd.DataFrame
    expected: FloatArray  # `reported` plus any nowcast of the unreported cases; NaN where unknown
    interpolated: FloatArray  # the stand-in for each count of a gap whose cases are never reported; 0 elsewhere
    period_days: int
    excluded_period_count: int  # trailing periods that are incomplete and have no usable nowcast


def complete_cluster_counts(dataset: Dataset, clustering: Clustering, nowcast: Nowcast | None) -> CompletedCounts:
    """Return the counts of `clustering`, which end with the last period of `dataset`, completed by any `nowcast`."""
    completed = fill_missing_counts(dataset, clustering.counts)
    if nowcast is None:
        return completed._replace(excluded_period_count=dataset.incomplete_period_count)
    reported = clustering.counts.to_numpy()
    unreported = nowcast.complete_counts(reported, clustering.clusters["area"].tolist()) - reported
    return completed._replace(
        expected=completed.expected + np.nan_to_num(unreported),
        excluded_period_count=len(dataset.cases.dates) - nowcast.usable_period_count,
    )


def fill_missing_counts(dataset: Dataset, counts: pd.DataFrame) -> CompletedCounts:
    """Return the cluster `counts` of `dataset` as complete periods, with 0 on a weekday that never has a report.

    A gap between two reports is interpolated linearly, unless it is suppressed, or the source is cumulative so that
    the next report includes its cases.
    """
    period_days = dataset.cases.period_days
    values = counts.to_numpy()
    interpolated = np.zeros(values.shape)
    if dataset.has_points or not np.isnan(values).any():
        return CompletedCounts(counts, values, interpolated, period_days, 0)
    if period_days == 1:
        values = fill_habitual_blanks(values)
    if not dataset.spec.cases.cumulative:
        is_gap = np.isnan(values) & ~dataset.cases.get_suppressed_mask().loc[counts.index].to_numpy()
        for column in np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)):
            gap_indices = np.flatnonzero(is_gap[:, column])
            other_indices = np.flatnonzero(~is_gap[:, column])
            other_counts = np.nan_to_num(values[other_indices, column])
            interpolated[gap_indices, column] = np.interp(gap_indices, other_indices, other_counts, left=0, right=0)
    return CompletedCounts(counts, values, interpolated, period_days, 0)


def has_gap_in_last_week(counts: pd.DataFrame, period_days: int) -> np.ndarray:
    """Return whether the last week of each column of `counts`, in periods of `period_days`, lacks a usual report."""
    values = fill_habitual_blanks(counts.to_numpy()[-14:]) if period_days == 1 else counts.to_numpy()
    return np.asarray(np.isnan(values[-Period(period_days).periods_per_analysis_period :]).any(axis=0))
