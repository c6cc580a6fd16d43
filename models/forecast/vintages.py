"""Data vintages: the counts as they were known at each forecast origin, with the nowcast that was possible then."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from epicarta.data.dataset import Dataset, Events
from epicarta.data.events import MIN_EXPORT_COUNT
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import Outcome, Rates
from epicarta.models.forecast.settings import Settings
from epicarta.models.nowcast.estimator import MIN_HISTORY_DAYS
from epicarta.models.nowcast.uncertainty import PRIOR_DISPERSION

MIN_VINTAGE_WEEKS = 2
MIN_VINTAGE_COUNT = 16
MAX_VINTAGE_COUNT = 56
VINTAGE_AREA_BUDGET = 40_000  # vintages times areas, which bounds the time spent on nowcasts


@dataclass(frozen=True, eq=False)
class Vintage:
    """The counts that a forecast from one origin may use."""

    rates: Rates
    origin: int  # the period index of the as-of date
    complete_period_count: int  # the periods that were complete then. Later usable periods are nowcast estimates

    @property
    def usable_period_count(self) -> int:
        """The number of periods that are complete or have an estimate."""
        return self.origin + 1 - self.rates.incomplete_period_count

    def compute_week_counts(self, end_index: int) -> FloatArray:
        """Return the counts (areas,) of the week whose last period is `end_index`."""
        skipped_periods = self.usable_period_count - 1 - end_index
        return np.asarray(self.rates.compute_weekly_counts(self.origin, 1, skipped_periods)[0])

    def compute_nowcast_sds(self) -> FloatArray:
        """Return the negative binomial standard deviation (areas,) of the late reports of the last usable week."""
        if self.rates.pending_counts is None:
            return np.zeros(len(self.rates.population))
        pending_counts = self.rates.pending_counts[: self.usable_period_count][-self.rates.periods_per_week :]
        means = np.abs(pending_counts.sum(axis=0))
        return np.asarray(np.sqrt(means + PRIOR_DISPERSION * means**2))


@dataclass(frozen=True, eq=False)
class Vintages:
    """The vintages of one outcome, at origins that are whole weeks before the as-of date.

    With a report history, the recent origins each have their own selection and nowcast. Earlier origins take their
    counts from the oldest of those, so they can train a model but cannot test it. Without a report history, every
    origin takes its counts from `latest`.
    """

    dataset: Dataset
    settings: Settings
    latest: Rates  # as of the last origin, with the nowcast if there is one

    @classmethod
    def from_dataset(cls, dataset: Dataset, settings: Settings) -> Self:
        """Return the vintages of the selection `dataset`, for the outcome of `settings`."""
        return cls(dataset, settings, _build_rates(dataset, settings))

    @property
    def last_origin(self) -> int:
        """The period index of the as-of date."""
        return len(self.latest.events.dates) - 1

    @cached_property
    def first_testable_origin(self) -> int:
        """The first origin whose vintage is free of later reports, as far as the data tell."""
        history = self._events.report_history
        if history is None:
            return 0
        first_report_date = history["report_date"].min().date()
        first_date = max(
            [first_report_date + timedelta(MIN_HISTORY_DAYS), *self._events.export_dates[:MIN_EXPORT_COUNT]]
        )
        vintage_count = min(
            max(VINTAGE_AREA_BUDGET // len(self.latest.population), MIN_VINTAGE_COUNT), MAX_VINTAGE_COUNT
        )
        elapsed_days = max((self._as_of - first_date).days, 0)
        week_count = min(elapsed_days // self._events.period.analysis_period.days, vintage_count - 1)
        return max(self.last_origin - week_count * self.latest.periods_per_week, 0)

    def get_as_of(self, origin: int) -> date:
        """Return the last day whose reports the vintage of `origin` includes."""
        return date.fromordinal(self._events.period.shift(self._as_of, origin - self.last_origin).toordinal())

    def select_vintage(self, origin: int) -> Vintage | None:
        """Return the vintage of `origin`, or None if it has under `MIN_VINTAGE_WEEKS` usable weeks.

        It omits at least as many periods as `latest`, so that past forecasts span the same gap as the latest one.
        """
        source = self._oldest_vintage if origin <= self._oldest_origin else self._build_vintage(origin)
        if source is None:
            return None
        usable_period_count = min(origin + 1 - self.latest.incomplete_period_count, source.usable_period_count)
        if usable_period_count < MIN_VINTAGE_WEEKS * self.latest.periods_per_week:
            return None
        rates = source.rates
        if rates.incomplete_period_count != origin + 1 - usable_period_count:
            rates = replace(rates, incomplete_period_count=origin + 1 - usable_period_count)
        return Vintage(rates, origin, min(source.complete_period_count, usable_period_count))

    @property
    def _events(self) -> Events:
        events: Events = getattr(self.dataset, self.settings.outcome)
        return events

    @property
    def _as_of(self) -> date:
        return max(self._events.known_through, date.fromordinal(self._events.dates[-1].toordinal()))

    @property
    def _oldest_origin(self) -> int:
        return self.last_origin if self._events.report_history is None else self.first_testable_origin

    @cached_property
    def _oldest_vintage(self) -> Vintage | None:
        return self._build_vintage(self._oldest_origin)

    def _build_vintage(self, origin: int) -> Vintage | None:
        events = self._events
        rates = self.latest
        if origin < self.last_origin:
            events = events.select_known(self.get_as_of(origin))
            is_cases = self.settings.outcome is Outcome.CASES
            dataset = replace(self.dataset, cases=events) if is_cases else replace(self.dataset, deaths=events)
            if events.dates.empty:
                return None
            rates = _build_rates(dataset, self.settings)
        complete_dates = events.dates[: max(len(events.dates) - self.dataset.count_incomplete_periods(events), 0)]
        return Vintage(rates, len(rates.events.dates) - 1, int(rates.events.dates.isin(complete_dates).sum()))


def _build_rates(dataset: Dataset, settings: Settings) -> Rates:
    return Rates.from_dataset(dataset, settings.outcome, use_nowcast=True)
