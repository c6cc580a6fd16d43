"""Cases or deaths as a long table of entries, and the count matrices derived from it."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from epicarta.data.builders.report_dates import find_known_rows
from epicarta.data.coverage import MIN_CAUSAL_DAYS, find_unknown_periods
from epicarta.data.delays import COMPLETE_SHARE, DEFAULT_INCOMPLETE_DAYS, DelayDistribution, estimate_delays
from epicarta.data.period import Period
from epicarta.data.spec import DateType

MIN_EXPORT_COUNT = 3  # the stored versions that are needed for a report history


class _CumulativeCounts(NamedTuple):
    """Counts before corrections are applied. Column 0 holds the entries without an area."""

    totals: np.ndarray  # (periods + 1, areas + 1): cumulative sums after a leading row of zeros
    is_missing: np.ndarray  # (periods, areas + 1)
    first_known_periods: np.ndarray  # (areas + 1,): infinite for an area without any known count


@dataclass(frozen=True, eq=False)
class Events:
    """Cases or deaths, from a line list or a count table, in one long table.

    `entries` has `date`, `area` (categorical; NaN when unknown), `count` (NaN when missing or suppressed,
    negative for a correction) and `suppressed`. A line list may add `lat`, `lon`, `case`, `home`, `visit`,
    `visit_lat` and `visit_lon`. Where delays are known, `report_date` is the day on which an entry became known, or
    NaT. After `group_areas`, `area` holds the group and `member_area` the original area.
    """

    entries: pd.DataFrame
    dates: pd.DatetimeIndex  # every period from the first to the last
    period_days: int  # a value of `Period`
    is_line_list: bool
    member_groups: pd.Series | None = None  # after `group_areas`: the group of each category of `member_area`
    end_date: date | None = None  # the last day that the table covers; by default the last of `dates`
    date_type: DateType | None = None
    suppression_limit: int | None = None  # every suppressed count is below it; None if the file does not say
    has_revised_totals: bool = False  # whether the source has totals by report date, which supersede each other
    unknown_dates: pd.DatetimeIndex | None = None  # the periods that the whole table omits, and that are not zero
    is_filtered: bool = False  # whether `entries` lacks some areas of the table
    export_dates: tuple[date, ...] = ()  # if `report_date` comes from stored versions: the `known_through` of each

    @property
    def period(self) -> Period:
        """The reporting period."""
        return Period(self.period_days)

    @property
    def has_version_history(self) -> bool:
        """Whether `report_date` comes from stored versions, and not from a column."""
        return bool(self.export_dates)

    @property
    def known_through(self) -> date:
        """The last day whose reports are included. Any period dated after it is unknown."""
        return self.end_date or date.fromordinal(self.dates[-1].toordinal())

    @property
    def known_period_count(self) -> int:
        """The number of periods up to `known_through`. It is below `len(dates)` if the table ends early."""
        if self.end_date is None:
            return len(self.dates)
        return int(self.dates.searchsorted(pd.Timestamp(self.end_date), "right"))

    @property
    def area_keys(self) -> pd.Index:
        """The columns of `counts`."""
        return self.entries["area"].cat.categories

    @cached_property
    def unknown_period_mask(self) -> np.ndarray:
        """Whether each period is unknown in every area: omitted from a high-count table, or after its end."""
        is_unknown = np.arange(len(self.dates)) >= self.known_period_count
        return is_unknown if self.unknown_dates is None else is_unknown | self.dates.isin(self.unknown_dates)

    @cached_property
    def report_history(self) -> pd.DataFrame | None:
        """The `date`, `report_date`, `area` and `count` of the entries with a known delay, or None if there is none.

        `count` is an increment, and negative for a correction. Several rows may share the other three values.
        """
        if "report_date" not in self.entries or 0 < len(self.export_dates) < MIN_EXPORT_COUNT:
            return None
        history = self.entries[["date", "report_date", "area", "count"]].dropna(subset=["report_date", "count"])
        return None if history.empty else history.reset_index(drop=True)

    @cached_property
    def delays(self) -> DelayDistribution | None:
        """The recent reporting delays as known on `known_through`, or None if too few are known."""
        if self.report_history is None:
            return None
        return estimate_delays(
            self.report_history, self.known_through, self.period_days, is_from_versions=self.has_version_history
        )

    @cached_property
    def periods(self) -> np.ndarray:
        """The index in `dates` of each entry."""
        if self.dates.empty:
            return np.empty(0, np.int64)
        return self.period.count_between(self.dates[0], self.entries["date"])

    def counts(self) -> pd.DataFrame:
        """Return the incident counts, periods by areas. Missing and suppressed counts are NaN."""
        return pd.DataFrame(self._get_area_columns(self._count_matrix), self.dates, self.area_keys)

    def curve(self) -> pd.Series:
        """Return the sum of the known counts in each period, including those without an area.

        It is NaN for an unknown period, and for one in which every entry is missing or suppressed.
        """
        is_unknown = self.unknown_period_mask
        if not self.is_line_list:
            has_entries = np.bincount(self.periods, minlength=len(self.dates)) > 0
            is_unknown = is_unknown | (has_entries & (self._sum_by_period(self.entries["count"].notna()) == 0))
        return pd.Series(np.where(is_unknown, np.nan, np.nansum(self._count_matrix, axis=1)), self.dates)

    def sum_periods(self) -> np.ndarray:
        """Return the sum of the entries of each period, before corrections. It is NaN without a known count."""
        counts = self.entries["count"]
        return np.where(self._sum_by_period(counts.notna()) > 0, self._sum_by_period(counts.fillna(0)), np.nan)

    def get_counts_as_reported(self, start: int, stop: int) -> np.ndarray:
        """Return rows `start:stop` of `counts`, shape (periods, areas), without the corrections dated after them."""
        return self._get_area_columns(self._compute_incident_counts(start, stop))

    def get_suppressed_mask(self) -> pd.DataFrame:
        """Return whether the source suppressed each cell of `counts`.

        The sum of a group is never marked: it can exceed the suppression limit, so it is only missing.
        """
        if self.member_groups is not None:
            return pd.DataFrame(False, self.dates, self.area_keys)
        is_suppressed = self._sum_by_cell(self.entries["suppressed"].to_numpy())[:, 1:] > 0
        if self.has_revised_totals:
            is_suppressed &= self._cumulative_counts.is_missing[:, 1:]
        return pd.DataFrame(is_suppressed, self.dates, self.area_keys)

    def select_known(self, as_of: date) -> Self:
        """Return the entries that were known on `as_of`, with `dates` shortened or extended to that day.

        The first period, the period length and the areas are kept, so that period indices stay comparable. Periods
        after `known_through` are unknown.
        """
        if self.dates.empty:
            return self
        end_date = min(self.find_last_export(as_of), self.known_through)
        # The first version does not tell when its rows were reported, so they count from their dates.
        report_cutoff = max([end_date, *self.export_dates[:1]])
        is_known = find_known_rows(self.entries, end_date, report_cutoff)
        entries = self.entries if is_known.all() else self.entries[is_known]
        export_dates = tuple(export_date for export_date in self.export_dates if export_date <= end_date)
        if self.export_dates and not export_dates:
            entries = entries.drop(columns="report_date")
        selected = replace(
            self,
            entries=entries,
            dates=self.period.build_dates(self.dates[0], as_of),
            end_date=end_date,
            export_dates=export_dates,
            suppression_limit=self.suppression_limit if entries["suppressed"].any() else None,
        )
        if "report_date" in self.entries or len(selected.dates) < MIN_CAUSAL_DAYS:
            return selected.detect_unknown_periods()
        return selected

    def find_last_export(self, as_of: date) -> date:
        """Return the last of `export_dates` up to `as_of`, or `as_of` itself if there is none."""
        return max((export_date for export_date in self.export_dates if export_date <= as_of), default=as_of)

    def detect_unknown_periods(self) -> Self:
        """Return the events with `unknown_dates` derived from their entries. A line list has none.

        A period that is still being reported is not unknown: it has no report yet. Filtered events are returned
        unchanged, since only the whole table shows what it omits.
        """
        if self.is_line_list or self.is_filtered:
            return self
        totals = self.sum_periods()[: self.known_period_count]
        unknown_dates = self.dates[: len(totals)][find_unknown_periods(totals, self.period_days)]
        if len(unknown_dates) and "report_date" in self.entries and not self.has_version_history:
            ages = pd.Timestamp(self.known_through) - unknown_dates
            unknown_dates = unknown_dates[ages.days >= self.estimate_incomplete_days()]
        return replace(self, unknown_dates=unknown_dates)

    def estimate_incomplete_days(self) -> int:
        """Return the age in days below which a period is under `COMPLETE_SHARE` reported.

        Without known delays it is `DEFAULT_INCOMPLETE_DAYS`, or 0 if the dates are report dates. The dates of a count
        table are taken as report dates unless `date_type` or a report date column says otherwise.
        """
        if self.delays is not None:
            return self.delays.compute_quantile_days(COMPLETE_SHARE)
        if "report_date" in self.entries and not self.has_version_history:
            return DEFAULT_INCOMPLETE_DAYS
        default_type = DateType.ONSET if self.is_line_list else DateType.REPORT
        return DEFAULT_INCOMPLETE_DAYS if (self.date_type or default_type) is DateType.ONSET else 0

    def reindex_areas(self, area_keys: pd.Index) -> Self:
        """Return the events with `area_keys` as their areas. Entries of any other area become unlocated."""
        return replace(self, entries=self.entries.assign(area=self.entries["area"].cat.set_categories(area_keys)))

    def filter_areas(self, area_keys: pd.Index) -> Self:
        """Return only the entries in `area_keys`. Unlocated entries are dropped."""
        entries = self.entries[self.entries["area"].isin(area_keys)]
        return replace(self, entries=entries, is_filtered=True).reindex_areas(area_keys)

    def group_areas(self, area_groups: pd.Series, group_keys: pd.Index) -> Self:
        """Return the events with `group_keys` as their areas. `area_groups` maps an area key to its group key.

        Entries keep their original area, so that corrections and missing counts are resolved per area before the
        sum. Entries of an area without a group become unlocated.
        """
        member_areas = self.entries["area"]
        member_groups = area_groups.reindex(self.area_keys)
        group_codes = np.append(group_keys.get_indexer(member_groups), -1)  # the last is for the NaN code, -1
        groups = pd.Categorical.from_codes(group_codes[member_areas.cat.codes], group_keys)
        entries = self.entries.assign(area=groups, member_area=member_areas)
        return replace(self, entries=entries, member_groups=member_groups)

    @cached_property
    def _count_matrix(self) -> np.ndarray:
        return self._compute_incident_counts(0, len(self.dates))

    @cached_property
    def _cumulative_counts(self) -> _CumulativeCounts:
        counts = self.entries["count"].to_numpy()
        totals = np.pad(self._sum_by_cell(np.nan_to_num(counts)).cumsum(axis=0), ((1, 0), (0, 0)))
        if self.is_line_list:
            return _CumulativeCounts(totals, np.zeros(totals[1:].shape, bool), np.zeros(totals.shape[1]))
        has_known_count = self._sum_by_cell(~np.isnan(counts)) > 0
        has_unknown_count = self._sum_by_cell(np.isnan(counts)) > 0
        first_known_periods = np.where(has_known_count.any(axis=0), has_known_count.argmax(axis=0), np.inf)
        return _CumulativeCounts(totals, has_unknown_count & ~has_known_count, first_known_periods)

    def _compute_incident_counts(self, start: int, stop: int) -> np.ndarray:
        """Return the counts of periods `start:stop`. Negative corrections are subtracted from earlier periods."""
        totals, is_missing, first_known_periods = self._cumulative_counts
        monotone_totals = np.minimum.accumulate(totals[start : stop + 1][::-1])[::-1].clip(0)
        counts = np.diff(monotone_totals, axis=0)
        counts[is_missing[start:stop] | (first_known_periods >= stop)] = np.nan
        counts[self.unknown_period_mask[start:stop]] = np.nan
        return np.asarray(counts)

    def _sum_by_period(self, values: pd.Series) -> np.ndarray:
        return np.bincount(self.periods, values.to_numpy(), len(self.dates))

    def _sum_by_cell(self, values: np.ndarray) -> np.ndarray:
        """Sum one value per entry into shape (periods, ungrouped areas + 1). Column 0 is for unlocated entries."""
        areas = self.entries["area" if self.member_groups is None else "member_area"].cat
        column_count = len(areas.categories) + 1
        cell_indices = self.periods * column_count + areas.codes.to_numpy() + 1
        sums = np.bincount(cell_indices, values, len(self.dates) * column_count)
        return sums.reshape(-1, column_count).astype(float, copy=False)

    def _get_area_columns(self, counts: np.ndarray) -> np.ndarray:
        """Drop the unlocated column of `counts` and sum any groups. A sum that includes a NaN is NaN."""
        area_counts = counts[:, 1:]
        if self.member_groups is None:
            return area_counts
        group_codes = self.area_keys.get_indexer(self.member_groups)
        group_counts = [area_counts[:, group_codes == code].sum(axis=1) for code in range(len(self.area_keys))]
        return np.column_stack(group_counts)
