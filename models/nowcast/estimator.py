"""Point nowcasts of one triangle at any origin, and their errors as far as they are known at a later origin."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.batches import find_batch_periods
from epicarta.models.nowcast.delays import DelayModel, compute_min_completeness, fit_delay_model
from epicarta.models.nowcast.incidence import (
    estimate_series_incidence,
    estimate_total_incidence,
    share_with_empty_areas,
)
from epicarta.models.nowcast.series import RECENT_PERIOD_COUNTS
from epicarta.models.nowcast.triangle import Triangle

SMOOTHING_MARGINS = {1: 21, 7: 6}  # in periods, by `period_days`
ORIGIN_STEPS = {1: 3, 7: 1}  # between retrospective nowcasts, by `period_days`. A step of 3 days visits every weekday
RETROSPECTIVE_ORIGIN_COUNT = 20
MIN_REPORT_COUNT = 20
MIN_HISTORY_DAYS = 7


class Changes(NamedTuple):
    """Expected changes of counts, in arrays of one shape."""

    net: FloatArray
    removed: FloatArray  # the negative corrections within `net`, as a magnitude


@dataclass(frozen=True, eq=False)
class PointEstimate:
    """The nowcast at one origin for the periods from `start`. Arrays have shape (periods, areas)."""

    start: int
    delay_model: DelayModel
    reported: FloatArray
    completeness: FloatArray
    incidence: FloatArray  # the expected final counts
    total_incidence: FloatArray  # (periods, 1)

    def predict_changes(self, report_period: int | None = None) -> Changes:
        """Return the changes that are expected up to `report_period`, by default up to the final counts."""
        model = self.delay_model
        removal_shares = model.compute_removal_shares(self.start, model.last_report_period)
        later_completeness: FloatArray | float = 1.0
        if report_period is not None:
            later_completeness = model.compute_completeness(self.start, report_period)
            removal_shares = removal_shares - model.compute_removal_shares(self.start, report_period)
        net = compute_net_changes(self.reported, self.incidence, self.completeness, later_completeness)
        return Changes(net, np.maximum(self.incidence * removal_shares[:, None], -net))


def compute_net_changes(
    reported: FloatArray, incidence: FloatArray, completeness: FloatArray, later_completeness: FloatArray | float = 1.0
) -> FloatArray:
    """Return the expected change of `reported` while its `completeness` moves to `later_completeness`.

    Additions are proportional to `incidence`, the expected final count, and net removals to `reported`.
    """
    gains = later_completeness - completeness
    return np.asarray(gains * np.where(gains >= 0, incidence, reported / completeness.clip(1)))


def has_enough_reports(triangle: Triangle, origin: int) -> bool:
    """Return whether the reports after the first report period and up to `origin` suffice for a nowcast."""
    if origin < 0 or (origin - triangle.first_report_period) * triangle.period_days < MIN_HISTORY_DAYS:
        return False
    return triangle.count_observed_reports(origin) >= MIN_REPORT_COUNT


def estimate_point(triangle: Triangle, origin: int, period_count: int) -> PointEstimate:
    """Return the nowcast at `origin` of at least its last `period_count` periods, or of all if there are fewer."""
    period_days = triangle.period_days
    start = max(origin + 1 - period_count - SMOOTHING_MARGINS[period_days], 0)
    delay_model = fit_delay_model(triangle, origin)
    completeness = delay_model.compute_completeness(start, delay_model.last_report_period)
    reported = triangle.get_reported_counts(origin, start, origin + 1).clip(0)
    is_known = triangle.is_known[start : origin + 1]
    counts = reported * is_known
    total_incidence = estimate_total_incidence(counts, completeness * is_known, period_days)
    incidence = estimate_series_incidence(counts, completeness * is_known, total_incidence, period_days)
    is_eligible = is_known.copy()
    is_eligible[:, 0] = False  # unlocated cases are expected only where there were some
    incidence = share_with_empty_areas(incidence * is_known, is_eligible, period_days)
    return PointEstimate(start, delay_model, reported, completeness, incidence, total_incidence)


class PastErrors(NamedTuple):
    """Retrospective nowcasts and their outcomes so far. Arrays have shape (origins, recent periods, areas)."""

    predicted: Changes
    observed: FloatArray
    min_completeness: float  # at the origin at which the errors are known

    def aggregate_areas(self, sum_areas: Callable[[FloatArray], FloatArray]) -> "PastErrors":
        """Return the errors of the series into which `sum_areas` sums the last axis of an array."""
        return PastErrors(Changes(*map(sum_areas, self.predicted)), sum_areas(self.observed), self.min_completeness)


@dataclass(frozen=True, eq=False)
class Estimator:
    """Retrospective nowcasts of `triangle`, each computed once."""

    triangle: Triangle
    _estimates: dict[int, PointEstimate] = field(default_factory=dict, init=False)

    @property
    def recent_period_count(self) -> int:
        """The number of periods before an origin that have an error model."""
        return RECENT_PERIOD_COUNTS[self.triangle.period_days]

    def get_estimate(self, origin: int) -> PointEstimate:
        """Return the nowcast of the recent periods at `origin`."""
        if origin not in self._estimates:
            self._estimates[origin] = estimate_point(self.triangle, origin, self.recent_period_count)
        return self._estimates[origin]

    def list_past_origins(self, origin: int, max_count: int) -> list[int]:
        """Return up to `max_count` origins before `origin` that have enough reports, newest first."""
        batch_periods = find_batch_periods(self.triangle, origin)
        step = ORIGIN_STEPS[self.triangle.period_days]
        candidates = range(origin - step, -1, -step) if batch_periods is None else batch_periods[-2::-1].tolist()
        return [candidate for candidate in candidates[:max_count] if has_enough_reports(self.triangle, candidate)]

    def compute_past_errors(self, origin: int) -> PastErrors:
        """Return what the nowcasts before `origin` predicted to be reported by `origin`, and what was."""
        past_origins = self.list_past_origins(origin, RETROSPECTIVE_ORIGIN_COUNT)
        triangle = self.triangle
        net, removed, observed = np.zeros((3, len(past_origins), self.recent_period_count, triangle.cells.shape[0]))
        latest_counts = triangle.get_reported_counts(origin, 0, origin + 1).clip(0)
        batch_periods = find_batch_periods(triangle, origin)
        report_period = origin if batch_periods is None else int(batch_periods[-1])
        for index, past_origin in enumerate(past_origins):
            estimate = self.get_estimate(past_origin)
            changes = estimate.predict_changes(report_period)
            net[index] = self.select_recent(changes.net)
            removed[index] = self.select_recent(changes.removed)
            observed[index] = self.select_recent(latest_counts[estimate.start : past_origin + 1] - estimate.reported)
        return PastErrors(Changes(net, removed), observed, compute_min_completeness(triangle, origin))

    def select_recent(self, values: FloatArray) -> FloatArray:
        """Return the last `recent_period_count` rows of `values`, after rows of zeros if it has fewer."""
        recent_values = np.zeros((self.recent_period_count, values.shape[1]))
        recent_values[-len(values) :] = values[-self.recent_period_count :]
        return recent_values
