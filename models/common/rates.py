"""Counts by area as weekly sums and mean rates, for the analyses that model rates.

In monthly and fortnightly data, the data's own period takes the place of the week.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset, Events
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.data.validation.anomalies import SILENT_EXPECTED_CASES
from epicarta.data.weeks import DAYS_PER_WEEK, fill_habitual_blanks, sum_weeks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast import estimate_nowcast

RATE_DENOMINATOR = 100_000
INITIAL_PHASE_DAYS = 30
MIN_MEAN_DAYS = 4  # a 7-day mean needs this many known days
MAX_MISSING_DAYS = 2  # a week with more unknown days has no count
LOW_RATE_QUANTILE = 0.05
# The classes in which a viewer gets a rate that a model or a long window gives.
RATE_BREAKS = (0.0, *(float(f"{digit}e{exponent}") for exponent in range(-2, 5) for digit in (1, 1.5, 2, 3, 5, 7)))


def is_rate_unit(unit: str) -> bool:
    """Return whether `unit`, from `Rates.format_unit`, is a rate per 100,000 and not a count."""
    return unit.endswith(f"{RATE_DENOMINATOR:,}")


def get_rate_period(period: Period) -> Period:
    """Return the time unit of the mean rates of data by `period`: a day, or the data's fortnight or month."""
    return Period.DAY if period.analysis_period is Period.WEEK else period


def compute_count_factors(population: pd.Series, period: Period) -> FloatArray:
    """Return each area's count in one analysis period of `period` at a mean rate of 1, given its `population`."""
    rate_period_count = period.analysis_period.days / get_rate_period(period).days
    return np.asarray(population.to_numpy() / RATE_DENOMINATOR * rate_period_count)


class Outcome(StrEnum):
    """The kind of event that is counted. Each value names an attribute of `Dataset` and of its spec."""

    CASES = "cases"
    DEATHS = "deaths"


@dataclass(frozen=True, eq=False)
class Rates:
    """The counts of one outcome by period and area, with the populations that convert them to rates."""

    events: Events
    population: pd.Series  # 100,000 in every area if the dataset has no populations, so that a rate equals a count
    has_population: bool
    is_cumulative: bool  # whether the source reports running totals
    incomplete_period_count: int  # the latest periods, which still receive late reports or are unknown in every area
    pending_counts: FloatArray | None = None  # (periods, areas): the nowcast's expected changes, added to the counts

    @classmethod
    def from_dataset(cls, dataset: Dataset, outcome: Outcome = Outcome.CASES, *, use_nowcast: bool = False) -> Self:
        """Return the rates of `outcome` in `dataset`. Raise `InputError` if there are no events of `outcome`.

        With `use_nowcast` and known delays, the counts are nowcast estimates, and only the periods without an estimate
        are incomplete.
        """
        events = getattr(dataset, outcome)
        if events is None or events.dates.empty:
            raise InputError("The dataset has no deaths by this date. Add them as a [deaths] table, or choose cases.")
        population = dataset.areas["population"].where(dataset.areas["population"] > 0)
        has_population = bool(population.notna().any())
        if not has_population:
            population = population.fillna(RATE_DENOMINATOR)
        pending_counts = None
        if use_nowcast and (nowcast := estimate_nowcast(events)):
            pending_counts = np.nan_to_num(nowcast.expected_counts.to_numpy() - events.counts().to_numpy())
            incomplete_period_count = len(events.dates) - nowcast.usable_period_count
        else:
            incomplete_period_count = dataset.count_incomplete_periods(events)
        return cls(
            events=events,
            population=population,
            has_population=has_population,
            is_cumulative=bool(getattr(dataset.spec, outcome).cumulative),
            incomplete_period_count=max(incomplete_period_count, _count_trailing_unknown_periods(events)),
            pending_counts=pending_counts,
        )

    @property
    def periods_per_week(self) -> int:
        """7 for daily data, and otherwise 1."""
        return self.events.period.periods_per_analysis_period

    @cached_property
    def complete_counts(self) -> pd.DataFrame:
        """The counts of the complete periods, as periods by areas. An area that does not report is NaN throughout."""
        dates = self.events.dates
        counts = self.get_counts(len(dates) - 1, len(dates))
        population = self.population.to_numpy()
        # An area with only zeros, where nearly all others have many cases, is reported under another area.
        totals = np.where(np.isnan(counts).all(axis=0), np.nan, np.nansum(counts, axis=0))
        low_rate = pd.Series(totals / population).quantile(LOW_RATE_QUANTILE, interpolation="lower")
        is_unreported = (totals == 0) & (low_rate * population >= SILENT_EXPECTED_CASES)
        counts[:, is_unreported] = np.nan
        return pd.DataFrame(counts, dates[: len(counts)], self.population.index)

    @cached_property
    def mean_rates(self) -> pd.DataFrame:
        """`compute_mean_rates` of `complete_counts`, as periods by areas."""
        counts = self.complete_counts
        return pd.DataFrame(self.compute_mean_rates(counts.to_numpy()), counts.index, counts.columns)

    def get_lead_weeks(self, horizon: int) -> float:
        """Return the weeks from the last usable week to the one that is `horizon` weeks after the as-of date."""
        return horizon + self.incomplete_period_count / self.periods_per_week

    def format_unit(self, outcome: str) -> str:
        """Return the unit of a rate of `outcome`: "cases per 100,000", or "cases" without populations."""
        return f"{outcome} per {RATE_DENOMINATOR:,}" if self.has_population else outcome

    def format_mean_unit(self, outcome: str) -> str:
        """Return the unit of `mean_rates` of `outcome`, such as "daily cases per 100,000"."""
        return f"{get_rate_period(self.events.period).adjective} {self.format_unit(outcome)}"

    def get_counts(self, as_of_index: int, max_periods: int) -> FloatArray:
        """Return the last `max_periods` complete periods as reported on period `as_of_index`: (periods, areas).

        An unknown count is NaN. A weekday on which an area never reports is 0, since the next report has its cases.
        """
        stop = max(as_of_index + 1 - self.incomplete_period_count, 0)
        start = max(stop - max_periods, 0)
        context_start = max(start - DAYS_PER_WEEK, 0)  # the previous week shows which blanks are habitual
        counts = self._get_filled_counts(slice(context_start, stop), as_of_index)[start - context_start :]
        return counts if self.pending_counts is None else (counts + self.pending_counts[start:stop]).clip(0)

    def compute_weekly_counts(self, as_of_index: int, max_weeks: int, skipped_periods: int = 0) -> FloatArray:
        """Return up to `max_weeks` weekly sums as reported on period `as_of_index`: (weeks, areas), newest first.

        The newest week ends `skipped_periods` before the last complete period. A week is the `sum_weeks` of its days,
        or NaN if more than `MAX_MISSING_DAYS` are unknown.
        """
        week_length = self.periods_per_week
        counts = self.get_counts(as_of_index, max_weeks * week_length + skipped_periods)[::-1][skipped_periods:]
        week_count = len(counts) // week_length
        counts_by_week = counts[: week_count * week_length].reshape(-1, week_length, counts.shape[1])
        sums = counts_by_week.sum(axis=1)
        has_gap = np.isnan(sums)
        gap_weeks = counts_by_week.transpose(1, 0, 2)[:, has_gap]
        has_enough_days = np.isnan(gap_weeks).sum(axis=0) <= MAX_MISSING_DAYS
        sums[has_gap] = np.where(has_enough_days, sum_weeks(gap_weeks, self.events.period_days)[-1], np.nan)
        return np.asarray(sums)

    def compute_mean_rates(self, counts: FloatArray) -> FloatArray:
        """Return the mean of the known days of `counts` in each trailing week, per 100,000: (periods, areas).

        The rate of a fortnight or a month is that of its whole count.
        """
        means = counts
        if get_rate_period(self.events.period) is Period.DAY:
            period_days = self.events.period_days
            known_days = sum_weeks(~np.isnan(counts), period_days) * period_days
            means = sum_weeks(counts, period_days) / np.where(known_days >= MIN_MEAN_DAYS, known_days, np.nan)
        return np.asarray(means / self.population.to_numpy() * RATE_DENOMINATOR)

    def compute_initial_phase(self) -> tuple[pd.DataFrame, pd.Series]:
        """Return `mean_rates` indexed by the days since each area's first count, and the date of that count."""
        period_days = self.events.period_days
        areas = self.complete_counts.columns
        has_count = self.complete_counts.to_numpy() > 0
        first_indices = has_count.argmax(axis=0)
        first_dates = pd.Series(self.complete_counts.index[first_indices], areas).where(has_count.any(axis=0))
        offsets = np.arange(math.ceil(INITIAL_PHASE_DAYS / period_days))
        padded_rates = np.pad(self.mean_rates.to_numpy(), ((0, len(offsets)), (0, 0)), constant_values=np.nan)
        aligned_rates = np.take_along_axis(padded_rates, first_indices + offsets[:, None], axis=0)
        days = pd.Index(offsets * period_days + 1, name="day")
        return pd.DataFrame(np.where(first_dates.notna(), aligned_rates, np.nan), days, areas), first_dates

    @cached_property
    def _suppressed_mask(self) -> np.ndarray | None:
        return self.events.get_suppressed_mask().to_numpy() if self.events.entries["suppressed"].any() else None

    @cached_property
    def _member_rates(self) -> Self:
        """The rates of the areas that grouped `events` sum. Only their counts are meaningful."""
        entries = self.events.entries
        member_events = replace(self.events, entries=entries.assign(area=entries["member_area"]), member_groups=None)
        return replace(self, events=member_events)

    def _get_filled_counts(self, periods: slice, as_of_index: int) -> FloatArray:
        """Return the counts of `periods` as reported on period `as_of_index`, after `_fill_gaps` in each area."""
        if self.events.member_groups is not None:
            member_counts = self._member_rates._get_filled_counts(periods, as_of_index)
            members_by_group = (self.events.member_groups == key for key in self.events.area_keys)
            return np.column_stack([member_counts[:, is_member].sum(axis=1) for is_member in members_by_group])
        counts = self.events.get_counts_as_reported(periods.start, as_of_index + 1)[: periods.stop - periods.start]
        gap_columns = np.flatnonzero(np.isnan(counts).any(axis=0))
        if len(gap_columns):
            counts[:, gap_columns] = self._fill_gaps(counts[:, gap_columns], periods, gap_columns)
        return counts

    def _fill_gaps(self, counts: FloatArray, periods: slice, columns: np.ndarray) -> FloatArray:
        """Return `counts`, the cells at `periods` and `columns`, with the NaN filled that a later report covers."""
        if self.events.period_days == 1:
            counts = fill_habitual_blanks(counts)
            if self._suppressed_mask is not None:
                counts[self._suppressed_mask[periods, columns]] = np.nan
            counts[max(self.events.known_period_count - periods.start, 0) :] = np.nan
        if self.is_cumulative:
            # The count after a gap includes the gap's cases, so it is spread over the gap.
            counts[1:] = pd.DataFrame(counts).cumsum().interpolate(limit_area="inside").diff().iloc[1:]
        return counts


def _count_trailing_unknown_periods(events: Events) -> int:
    """Return the number of periods of `events` after the last known one that ends a week with a count in some area."""
    if events.is_line_list:
        return len(events.dates) - events.known_period_count
    totals = events.curve().to_numpy()
    is_known = ~np.isnan(fill_habitual_blanks(totals) if events.period_days == 1 else totals)
    is_known[events.periods[events.entries["suppressed"].to_numpy()]] = True
    ends_known_week = is_known & (sum_weeks(~is_known, events.period_days) <= MAX_MISSING_DAYS)
    last_index = np.flatnonzero(ends_known_week[: events.known_period_count]).max(initial=-1)
    return len(events.dates) - 1 - int(last_index)
