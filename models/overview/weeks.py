"""The weekly counts of several series, with what is unknown or only estimated about them.

In this package, a week stands for the analysis period: with fortnightly or monthly data it is the data's own period.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.rt.classes import classify_growth, classify_rt
from epicarta.models.rt.cori import MIN_INFORMATIVE_CASES, Posterior
from epicarta.models.rt.growth import compute_doubling_days, estimate_growth

GROWTH_FIGURES = ["growth_rate", "growth_lower", "growth_upper", "doubling_days", "rt", "rt_lower", "rt_upper"]
GROWTH_CLASSES = ["growth_class", "rt_class"]


class Estimates(NamedTuple):
    """The final counts of the last weeks, which still receive reports. Arrays have shape (weeks, series)."""

    expected: FloatArray
    lower: FloatArray  # of the 95% interval
    upper: FloatArray
    log_ratio_variances: FloatArray  # of the ratio to the previous week, over the nowcast draws. NaN if shared


@dataclass(frozen=True, eq=False)
class WeeklySeries:
    """Arrays of shape (weeks, series), oldest week first."""

    reported: FloatArray  # NaN if unknown or suppressed
    suppression_limits: FloatArray  # a suppressed count is below this; infinite if that is unknown, and otherwise NaN
    is_lower_bound: np.ndarray  # a part of `reported` is suppressed, or is missing and was not in the previous week
    previous_offsets: FloatArray  # added to the previous week, so that cells unknown in either week count as unchanged
    trends: FloatArray  # 1 for a clear rise, -1 for a clear fall, 0 for neither, and NaN if it cannot be told
    estimates: Estimates
    rt: Posterior | None  # None without a serial interval

    @property
    def first_pending_index(self) -> int:
        """The index of the first week that has `estimates`."""
        return len(self.reported) - len(self.estimates.expected)

    def get_best_counts(self, start: int, stop: int) -> FloatArray:
        """Return the weeks `start:stop`, with the estimate in place of the reported count where there is one."""
        indices = np.arange(max(start, 0), stop)
        counts = self.reported[indices]
        is_pending = indices >= self.first_pending_index
        counts[is_pending] = self.estimates.expected[indices[is_pending] - self.first_pending_index]
        return counts

    def get_week(self, week_index: int) -> dict[str, FloatArray]:
        """Return the columns of the week at the non-negative `week_index`. A complete count is its own estimate."""
        cases = self.reported[week_index]
        estimate_index = week_index - self.first_pending_index
        is_pending = estimate_index >= 0
        unknown = np.full(len(cases), np.nan)
        previous_estimate = self.get_best_counts(week_index - 1, week_index)[0] if week_index else unknown
        return {
            "cases": cases,
            "before": self.reported[week_index - 1] if week_index else unknown,
            "trend": self.trends[week_index],
            "estimated_cases": self.estimates.expected[estimate_index] if is_pending else cases,
            "estimated_lower": self.estimates.lower[estimate_index] if is_pending else cases,
            "estimated_upper": self.estimates.upper[estimate_index] if is_pending else cases,
            "estimated_before": previous_estimate,
            "comparable_before": (previous_estimate + self.previous_offsets[week_index]).clip(0),
            "suppressed_under": self.suppression_limits[week_index],
            "is_lower_bound": self.is_lower_bound[week_index],
        }

    def get_log_ratio_variances(self, week_index: int) -> FloatArray:
        """Return the nowcast's variance of the log change in the week at `week_index`: 0 if that is complete."""
        estimate_index = week_index - self.first_pending_index
        if estimate_index < 0:
            return np.zeros(self.reported.shape[1])
        return np.asarray(self.estimates.log_ratio_variances[estimate_index])

    def summarize_growth(self, week_index: int, period_days: int) -> dict[str, np.ndarray]:
        """Return `GROWTH_FIGURES` and `GROWTH_CLASSES` of the week at `week_index`, which has `period_days`.

        The growth rate is per day, and all limits are of 95% intervals.
        """
        week = self.get_week(week_index)
        history = self.get_best_counts(0, week_index + 1)
        variances = self.get_log_ratio_variances(week_index)
        growth = estimate_growth(week["estimated_cases"], week["comparable_before"], history, variances, period_days)
        posterior = self._get_rt_posterior(week_index)
        rt_lower, rt_upper = posterior.compute_interval()
        return {
            "growth_rate": growth.rate,
            "growth_lower": growth.lower,
            "growth_upper": growth.upper,
            "doubling_days": compute_doubling_days(growth.rate),
            "rt": posterior.mean,
            "rt_lower": rt_lower,
            "rt_upper": rt_upper,
            "growth_class": classify_growth(growth, period_days),
            "rt_class": classify_rt(posterior.mean, rt_lower, rt_upper),
        }

    def _get_rt_posterior(self, week_index: int) -> Posterior:
        """Return Rt in the week at `week_index`. It is NaN where the prior would dominate it."""
        if self.rt is None:
            unknown = np.full(self.reported.shape[1], np.nan)
            return Posterior(unknown, unknown)
        shape = np.where(self.reported[week_index] >= MIN_INFORMATIVE_CASES, self.rt.shape[week_index], np.nan)
        return Posterior(shape, self.rt.rate[week_index])


@dataclass(frozen=True, eq=False)
class SharedWeeklySeries(WeeklySeries):
    """Shared counts and rounded estimates. Growth and Rt are only classes, of the last week alone."""

    latest_classes: dict[str, np.ndarray]  # by the names in `GROWTH_CLASSES`

    def summarize_growth(self, week_index: int, period_days: int) -> dict[str, np.ndarray]:
        """Return NaN for each of `GROWTH_FIGURES`, and `GROWTH_CLASSES` if `week_index` is that of the last week."""
        series_count = self.reported.shape[1]
        classes = self.latest_classes
        if week_index < len(self.reported) - 1:
            classes = dict.fromkeys(GROWTH_CLASSES, np.full(series_count, None))
        return dict.fromkeys(GROWTH_FIGURES, np.full(series_count, np.nan)) | classes

    def select_series(self, mask: np.ndarray) -> Self:
        """Return the series for which `mask` is true."""
        return type(self)(
            reported=self.reported[:, mask],
            suppression_limits=self.suppression_limits[:, mask],
            is_lower_bound=self.is_lower_bound[:, mask],
            previous_offsets=self.previous_offsets[:, mask],
            trends=self.trends[:, mask],
            estimates=Estimates(*(values[:, mask] for values in self.estimates)),
            rt=None,
            latest_classes={name: classes[mask] for name, classes in self.latest_classes.items()},
        )
