"""Prediction intervals for the nowcast of the clusters' counts."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import nbdtrik

from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.completion import CompletedCounts
from epicarta.models.nowcast import NowcastLevel
from epicarta.models.rt.series import CaseSeries

RECENT_DAYS = 14
MIN_ESTIMATED_CASE_COUNT = 0.5  # a smaller estimate counts as no case
MAX_DISPERSION = 2.0
INTERVAL_QUANTILES = {"lower": 0.025, "upper": 0.975}
ESTIMATE_COLUMNS = {
    "estimated": "estimated_last_14_days",
    "lower": "estimated_last_14_days_lower",
    "upper": "estimated_last_14_days_upper",
}


def count_recent_periods(period_days: int) -> int:
    """Return the number of periods of `period_days` in the last 14 days, which is 1 for monthly data."""
    return Period(period_days).count_periods(RECENT_DAYS)


@dataclass(frozen=True, eq=False)
class ClusterNowcast:
    """The cases of each cluster that are not reported yet, and their uncertainty."""

    unreported: pd.DataFrame  # the expected change of each count, (periods, clusters); negative for net corrections
    dispersions: FloatArray  # (clusters,): the squared coefficient of variation of a large expected change

    @classmethod
    def from_series(cls, series: CaseSeries, counts: CompletedCounts, *, is_area_level: bool) -> Self:
        """Return the changes in `counts`, with the dispersion of the last 14 days in the nowcast draws of `series`.

        If `is_area_level`, each cluster has its area's dispersion, and otherwise the total's.
        """
        draws = series.sample_changes(NowcastLevel.AREA if is_area_level else NowcastLevel.TOTAL)
        if draws is None:
            draws = np.zeros((1, 1, 1))
        changes = draws[:, -count_recent_periods(counts.period_days) :].sum(axis=1)
        mean_changes = np.abs(changes.mean(axis=0))
        dispersions = ((changes.var(axis=0) - mean_changes) / (mean_changes**2 + 1)).clip(0, MAX_DISPERSION)
        return cls(
            (counts.expected - counts.reported).fillna(0), np.broadcast_to(dispersions, counts.reported.shape[1])
        )

    def select_cluster(self, cluster: Hashable) -> Self:
        """Return the nowcast of `cluster` alone."""
        index = self.unreported.columns.get_loc(cluster)
        return replace(self, unreported=self.unreported[[cluster]], dispersions=self.dispersions[[index]])

    def estimate_cumulative_cases(self, counts: pd.DataFrame, period_days: int) -> pd.DataFrame:
        """Return `compute_intervals` of the cumulative `counts` of a single cluster, in periods of `period_days`.

        Periods whose cumulative count is expected to change by less than half a case are omitted.
        """
        cumulative = counts.fillna(0).cumsum().to_numpy()
        recent_cases = counts.fillna(0).rolling(count_recent_periods(period_days), min_periods=1).sum().to_numpy()
        unreported = self.unreported.cumsum().to_numpy()
        intervals = self.compute_intervals(recent_cases, unreported)
        columns = {name: (cumulative - recent_cases + values)[:, 0] for name, values in intervals.items()}
        return pd.DataFrame(columns, counts.index)[np.abs(unreported[:, 0]) >= MIN_ESTIMATED_CASE_COUNT]

    def compute_quantile(self, reported: FloatArray, unreported: FloatArray, quantile: float) -> FloatArray:
        """Return the `quantile` of final counts, given their `reported` and `unreported` parts, shape (..., clusters).

        The change is negative binomial. Its dispersion includes the sampling error of a rate that is estimated from
        `reported` cases.
        """
        sizes = 1 / (self.dispersions + 1 / (np.nan_to_num(reported) + 1))
        levels = np.where(unreported < 0, 1 - quantile, quantile)
        is_changing = np.abs(unreported) > 1e-6
        changes = np.zeros(unreported.shape)
        probabilities = sizes / (sizes + np.abs(unreported))
        changes[is_changing] = np.ceil(nbdtrik(levels[is_changing], sizes[is_changing], probabilities[is_changing]))
        return np.asarray((reported + np.sign(unreported) * changes).clip(0))

    def compute_intervals(self, reported: FloatArray, unreported: FloatArray) -> dict[str, FloatArray]:
        """Return the `estimated` sum of `reported` and `unreported`, and its 95% limits `lower` and `upper`."""
        estimated = reported + unreported
        return {
            "estimated": estimated,
            "lower": np.minimum(self.compute_quantile(reported, unreported, INTERVAL_QUANTILES["lower"]), estimated),
            "upper": np.maximum(self.compute_quantile(reported, unreported, INTERVAL_QUANTILES["upper"]), estimated),
        }

    def sum_recent_unreported(self, end_indices: IntArray, period_days: int) -> FloatArray:
        """Return `unreported` in the 14 days up to each of `end_indices`, given periods of `period_days`."""
        values = self.unreported.to_numpy()
        start_indices = (end_indices + 1 - count_recent_periods(period_days)).clip(0)
        return np.array(
            [values[start : end + 1].sum(axis=0) for start, end in zip(start_indices, end_indices, strict=True)]
        )
