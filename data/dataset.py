"""The validated data that every analysis starts from."""

import math
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import pandas as pd

from epicarta.data import selection
from epicarta.data.digests import compute_content_digest, derive_digest
from epicarta.data.errors import InputError
from epicarta.data.events import Events
from epicarta.data.period import Period
from epicarta.data.selection import DatasetTables, Filters, Level
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileReport

__all__ = ["Dataset", "Events", "Filters", "Level", "Period", "disambiguate_names"]


def disambiguate_names(labels: pd.Series, groups: pd.Series) -> pd.Series:
    """Return `labels`, with the value of `groups` appended to each label that several areas share."""
    is_ambiguous = labels.duplicated(keep=False) & (groups != "")
    return labels.mask(is_ambiguous, labels + " (" + groups + ")")


@dataclass(frozen=True, eq=False)
class Dataset(DatasetTables):
    """Cases, deaths, flows, areas and covariates, with the spec and the reports of the files they were read from.

    `areas` has `label`, `group`, `population`, `lat`, `lon`, `area_km2` and `geometry`, indexed by area key.
    The tables must not be modified in place, because `digest` is computed once.
    """

    name: str
    spec: Spec
    source_digest: str  # of the dataset file and every file that it names; a selection keeps it
    reports: list[FileReport]  # of the whole files, also in a selection

    @cached_property
    def digest(self) -> str:
        """The identity of the contents, on which cached results are keyed.

        It is not a field, so a copy made by `dataclasses.replace` does not inherit it and hashes its own tables.
        `load_dataset` and `select` avoid that cost with `preset_digest`.
        """
        return compute_content_digest(self)

    @property
    def period(self) -> Period:
        """The reporting period of the cases."""
        return self.cases.period

    @property
    def analysis_period(self) -> Period:
        """The period in which results are counted: the week for daily cases, and otherwise `period`."""
        return self.period.analysis_period

    @property
    def first_date(self) -> date:
        """The date of the first period of cases."""
        return date.fromordinal(self.cases.dates[0].toordinal())

    @property
    def last_date(self) -> date:
        """The date of the last period of cases."""
        return date.fromordinal(self.cases.dates[-1].toordinal())

    @property
    def known_through(self) -> date:
        """The last day whose case reports are included, and the default as-of date.

        It is later than `last_date` if a weekly table has reports from after the date of its last week.
        """
        return self.cases.known_through

    @property
    def data_through(self) -> date:
        """The last day that the cases or the deaths cover."""
        return max(events.known_through for events in (self.cases, self.deaths) if events)

    @property
    def incomplete_period_count(self) -> int:
        """The number of trailing periods of cases that are still being reported."""
        return self.count_incomplete_periods(self.cases)

    @property
    def complete_period_count(self) -> int:
        """The number of periods of cases before the incomplete ones."""
        return max(len(self.cases.dates) - self.incomplete_period_count, 0)

    @cached_property
    def area_names(self) -> pd.Series:
        """The display name of each area, by area key."""
        return disambiguate_names(self.areas["label"], self.areas["group"])

    @cached_property
    def has_points(self) -> bool:
        """Whether the cases are a line list in which at least one row has coordinates."""
        entries = self.cases.entries
        return self.cases.is_line_list and "lat" in entries and bool(entries["lat"].notna().any())

    def count_incomplete_periods(self, events: Events) -> int:
        """Return the number of trailing periods of `events`, the cases or the deaths, that are still being reported.

        They are those of the spec's `incomplete_days`, or else of `events.estimate_incomplete_days`. Both count back
        from the table's own end, and then include the unknown periods after it.
        """
        incomplete_days = self.spec.incomplete_days
        if incomplete_days is None and events.delays is not None:
            last_complete_date = events.known_through - timedelta(events.estimate_incomplete_days())
            period_count = int((events.dates[: events.known_period_count] > pd.Timestamp(last_complete_date)).sum())
        else:
            incomplete_days = events.estimate_incomplete_days() if incomplete_days is None else incomplete_days
            max_period_days = 31 if events.period is Period.MONTH else events.period_days
            period_count = math.ceil(incomplete_days / max_period_days)
        period_count = max(period_count, int(self.ends_within_month(events)))
        return period_count + len(events.dates) - events.known_period_count if period_count else 0

    def ends_within_month(self, events: Events) -> bool:
        """Return whether `events` are monthly, and the spec's `data_through` is before the end of their last month."""
        if events.period is not Period.MONTH or self.spec.data_through is None:
            return False
        last_day = events.period.get_last_day(events.known_through.replace(day=1))
        return bool(pd.Timestamp(self.spec.data_through) < last_day)

    def select(self, as_of: date | None = None, filters: Filters | None = None, level: Level = Level.AREA) -> Self:
        """Return what was known on `as_of`, by default `known_through`. A later date than `data_through` means that.

        With a history from stored versions, it is the last version up to `as_of`.

        `filters` maps `area` or `group` to the values to keep, and an area must match all of them. With `level`
        `Level.GROUP`, the remaining areas are summed into their groups. The result has its own `digest`.

        Raises `InputError` if no case was known on `as_of`, a filter name or value is unknown, no area matches, or
        `level` needs groups that the dataset does not have.
        """
        as_of = self.cases.find_last_export(min(as_of or self.known_through, self.data_through))
        normalized_filters = selection.normalize_filters(filters or {})
        level = _parse_level(level)

        tables = DatasetTables(self.cases, self.deaths, self.flows, self.areas, self.covariates)
        tables = selection.select_known(tables, as_of)
        if tables.cases.dates.empty:
            raise InputError(
                f"The data run from {self.first_date} to {self.data_through}, and no case was known yet, so the "
                f"as-of date {as_of} is out of range. Choose a later date."
            )
        if normalized_filters:
            tables = selection.apply_filters(tables, normalized_filters)
        if not self.spec.boundaries and not self.spec.areas:  # an area then exists only once a row refers to it
            tables = selection.drop_areas_without_entries(tables)
        if level is Level.GROUP:
            tables = selection.aggregate_groups(tables)

        selected = replace(self, **vars(tables))
        if level is Level.AREA and _measure_tables(selected) == _measure_tables(self):
            selected.preset_digest(self.digest)  # nothing was removed, so both share their cached results
        else:
            selected.preset_digest(derive_digest(self.digest, as_of, normalized_filters, level))
        return selected

    def until(self, as_of: date | None) -> Self:
        """Return `select(as_of)`."""
        return self.select(as_of)

    def preset_digest(self, digest: str) -> None:
        """Set `digest` without hashing the tables. The caller guarantees that it identifies the contents."""
        vars(self)["digest"] = digest


def _parse_level(level: str) -> Level:
    try:
        return Level(level)
    except ValueError:
        raise InputError(f"Unknown level '{level}'. Choose {' or '.join(Level)}.") from None


def _measure_tables(tables: DatasetTables) -> list[int]:
    """Return the row counts, period counts and end dates of `tables`."""
    sizes = [len(table) for table in (tables.areas, tables.covariates, tables.flows) if table is not None]
    for events in filter(None, (tables.cases, tables.deaths)):
        sizes += [len(events.entries), len(events.dates), events.known_through.toordinal()]
    return sizes
