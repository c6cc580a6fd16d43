"""The comparison of a new export with the current data: its revisions, and the faults that keep it from going live."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from epicarta.data.dataset import Dataset
from epicarta.data.errors import format_list
from epicarta.data.events import Events
from epicarta.data.validation.report import FileEnding, FileReport, FileRole

MAX_LOST_SHARE = 0.1  # of the events on the dates that both cover
TOLERANCE_COUNT = 2
MIN_JUDGED_COUNT = 20  # events in one period, below which a fall by half can be a revision
MIN_AREA_COUNT = 5  # events of one area in a line list, below which all of them can be reassigned
MAX_SHARE_CHANGE = 0.1  # of the located and of the rejected share
MAX_RECENT_SHARE_CHANGE = 0.3
RECENT_DAYS = 7
COMPARED_BLOCK_COUNT = 4


class Coverage(BaseModel):
    """The extent of the cases of a dataset."""

    case_count: int
    first_date: date
    last_date: date
    located_share: float

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        """Return the coverage of `dataset`."""
        report = dataset.reports[0]
        case_count = report.total or 0
        return cls(
            case_count=case_count,
            first_date=dataset.first_date,
            last_date=dataset.last_date,
            located_share=1 - report.unlocated_total / max(case_count, 1),
        )

    def format_text(self) -> str:
        """Return the count and the dates, as in `25 cases from 2021-03-01 to 2021-03-08`."""
        return f"{self.case_count:,} cases from {self.first_date} to {self.last_date}"


class Revisions(BaseModel):
    """The changes to the cases of the dates that the previous data covered, summed over each date and area."""

    added_count: int
    removed_count: int
    first_date: date | None
    last_date: date | None

    def format_text(self) -> str:
        """Return the changes as a sentence."""
        if self.first_date is None:
            return "No earlier count was revised."
        dates = f"from {self.first_date} to {self.last_date}"
        if self.first_date == self.last_date:
            dates = f"on {self.first_date}"
        return f"Revised {dates}: {self.added_count:,} added, {self.removed_count:,} removed."


class Comparison(NamedTuple):
    """How new data differ from the current data. Each of `faults` is a sentence for an analyst."""

    old: Coverage | None  # None if there are no current data
    new: Coverage
    revisions: Revisions | None
    faults: list[str]

    @property
    def starts_later(self) -> bool:
        """Whether the new cases start after the current ones, as an export of only the newest dates does."""
        return self.old is not None and self.new.first_date > self.old.first_date


def compare_datasets(old: Dataset | None, new: Dataset) -> Comparison:
    """Return the comparison of `new` with `old`. Without `old`, only a cut last row is a fault."""
    faults = list(_find_file_faults(old.reports if old else [], new.reports))
    if old is None:
        return Comparison(None, Coverage.from_dataset(new), None, faults)
    faults += _find_event_faults(old.cases, new.cases, FileRole.CASES)
    if old.deaths and new.deaths:
        faults += _find_event_faults(old.deaths, new.deaths, FileRole.DEATHS)
    if old.flows is not None and new.flows is not None and _has_collapsed(len(old.flows), len(new.flows)):
        faults.append(f"The flows fall from {len(old.flows):,} rows to {len(new.flows):,}.")
    faults += _find_area_faults(old, new)
    revisions = compute_revisions(old.cases, new.cases)
    return Comparison(Coverage.from_dataset(old), Coverage.from_dataset(new), revisions, list(dict.fromkeys(faults)))


def compute_revisions(old: Events, new: Events) -> Revisions:
    """Return the changes from `old` to `new`, up to the last date of `old`."""
    new_entries = new.entries[new.entries["date"] <= old.entries["date"].max()]
    changes = _sum_cells(new_entries).sub(_sum_cells(old.entries), fill_value=0)
    revised_dates = changes.index[changes != 0].get_level_values("date")
    return Revisions(
        added_count=int(changes.clip(lower=0).sum()),
        removed_count=int(-changes.clip(upper=0).sum()),
        first_date=revised_dates.min().date() if len(revised_dates) else None,
        last_date=revised_dates.max().date() if len(revised_dates) else None,
    )


def find_ending_faults(file_name: str, old: FileEnding, new: FileEnding) -> Iterator[str]:
    """Yield a fault if the `new` ending of `file_name` shows a cut row that the `old` ending did not."""
    if new is FileEnding.CUT and old is not FileEnding.CUT:
        yield f"The last row of {file_name} is cut: it has fewer cells than the others."
    if new is FileEnding.NO_LINE_BREAK and old in (FileEnding.LINE_BREAK, FileEnding.CUT):
        yield f"The last row of {file_name} may be cut: unlike the previous file, it does not end with a line break."


def _sum_cells(entries: pd.DataFrame) -> pd.Series:
    """Return the total of each date and area. The area of an unlocated entry is empty."""
    areas = entries["area"].astype("str").fillna("")
    return entries["count"].groupby([entries["date"], areas]).sum()


def _has_collapsed(old_count: float, new_count: float) -> bool:
    return old_count - new_count > max(MAX_LOST_SHARE * old_count, TOLERANCE_COUNT)


def _find_file_faults(old_reports: list[FileReport], new_reports: list[FileReport]) -> Iterator[str]:
    """Compare each file with the one at the same index among the files of its role."""
    for role in FileRole:
        earlier_reports = (report for report in old_reports if report.role is role)
        for new in (report for report in new_reports if report.role is role):
            old = next(earlier_reports, None)
            yield from find_ending_faults(new.file_name, old.ending if old else FileEnding.UNKNOWN, new.ending)
            if old is None:
                continue
            expected_count = old.rejected_row_count * new.row_count / max(old.row_count, 1)
            if new.rejected_row_count - expected_count > max(MAX_SHARE_CHANGE * new.row_count, TOLERANCE_COUNT):
                yield f"{new.rejected_row_count:,} of the {new.row_count:,} rows of {new.file_name} are rejected."


def _find_area_faults(old: Dataset, new: Dataset) -> Iterator[str]:
    for column, noun in (("population", "a population"), ("lat", "a position")):
        old_count = old.areas[column].count()
        new_count = new.areas[column].count()
        if new_count < old_count:
            yield f"The areas with {noun} fall from {old_count:,} to {new_count:,}."


def _find_event_faults(old: Events, new: Events, role: FileRole) -> Iterator[str]:
    date_faults = list(_find_date_faults(old, new, role))
    yield from date_faults
    total_faults = list(_find_total_faults(old, new, role, has_same_dates=not date_faults))
    yield from total_faults
    yield from _find_location_faults(old.entries, new.entries, role)
    if date_faults or total_faults:  # they imply the remaining faults
        return
    if len(absent_areas := _find_absent_areas(old, new)):
        yield f"These areas no longer have a row of {role}: {format_list(absent_areas)}."
    elif _has_short_last_block(new) and not _has_short_last_block(old):
        yield f"The {role} end partway through the rows of their last date or area."
    elif lost_count := _count_lost_last_rows(old.entries, new.entries):
        yield f"The {role} end {lost_count:,} rows before the current ones do."


def _find_date_faults(old: Events, new: Events, role: FileRole) -> Iterator[str]:
    old_dates = old.entries["date"]
    new_dates = new.entries["date"]
    if new.period is not old.period:
        yield f"The {role} are {new.period.adjective}, and were {old.period.adjective}."
    if new_dates.min() > old_dates.min():
        yield f"The {role} start on {new_dates.min().date()}, and started on {old_dates.min().date()}."
    if new_dates.max() < old_dates.max():
        yield f"The latest {role} are dated {new_dates.max().date()}, and were dated {old_dates.max().date()}."


def _find_total_faults(old: Events, new: Events, role: FileRole, *, has_same_dates: bool) -> Iterator[str]:
    """Compare the totals up to the last date of `old`, and with `has_same_dates` those of each analysis period."""
    last_date = old.entries["date"].max()
    new_entries = new.entries[new.entries["date"] <= last_date]
    old_total = old.entries["count"].sum()
    new_total = new_entries["count"].sum()
    if _has_collapsed(old_total, new_total):
        yield f"The {role} up to {last_date.date()} fall from {old_total:,.0f} to {new_total:,.0f}."
    elif has_same_dates:
        period = old.period.analysis_period
        old_totals, new_totals = (
            entries["count"].groupby(period.count_between(old.dates[0], entries["date"])).sum()
            for entries in (old.entries, new_entries)
        )
        new_totals = new_totals.reindex(old_totals.index, fill_value=0)
        for index in old_totals.index[(old_totals >= MIN_JUDGED_COUNT) & (2 * new_totals < old_totals)][-3:]:
            period_text = period.format_date(period.shift(old.dates[0], index))
            yield f"The {role} in {period_text} fall from {old_totals[index]:,.0f} to {new_totals[index]:,.0f}."


def _find_location_faults(old: pd.DataFrame, new: pd.DataFrame, role: FileRole) -> Iterator[str]:
    """Compare the share of the entries with an area and with coordinates, overall and in the last `RECENT_DAYS`."""
    old_recent = old[old["date"] > old["date"].max() - pd.Timedelta(days=RECENT_DAYS)]
    new_recent = new[new["date"] > new["date"].max() - pd.Timedelta(days=RECENT_DAYS)]
    has_recent_events = min(old_recent["count"].sum(), new_recent["count"].sum()) >= MIN_JUDGED_COUNT
    scopes = [(old, new, f"the {role}", MAX_SHARE_CHANGE)]
    if has_recent_events:
        scopes.append((old_recent, new_recent, f"the latest {role}", MAX_RECENT_SHARE_CHANGE))
    for column, noun in (("area", "located in an area"), ("lat", "located by coordinates")):
        for old_entries, new_entries, scope, max_change in scopes:
            old_share = _compute_known_share(old_entries, column)
            new_share = _compute_known_share(new_entries, column)
            lost_share = old_share - new_share
            if lost_share > max_change and lost_share * new_entries["count"].sum() > TOLERANCE_COUNT:
                yield f"The share of {scope} that are {noun} falls from {old_share:.0%} to {new_share:.0%}."
                break


def _compute_known_share(entries: pd.DataFrame, column: str) -> float:
    if column not in entries:
        return 0.0
    return float(entries["count"][entries[column].notna()].sum() / max(entries["count"].sum(), 1))


def _find_absent_areas(old: Events, new: Events) -> pd.Index:
    row_counts = old.entries["area"].value_counts()
    min_row_count = MIN_AREA_COUNT if old.is_line_list else 1
    return row_counts.index[row_counts >= min_row_count].astype("str").difference(new.entries["area"].unique().dropna())


def _has_short_last_block(events: Events) -> bool:
    """Return whether a count table lists the same areas for each date, or the reverse, but stops within the last."""
    if events.is_line_list:
        return False
    dates = events.entries["date"].to_numpy()
    areas = events.entries["area"].cat.codes.to_numpy()
    for block_keys, row_keys in ((dates, areas), (areas, dates)):
        block_starts = np.flatnonzero(block_keys[1:] != block_keys[:-1]) + 1
        _, *blocks = np.split(row_keys, np.append(0, block_starts)[-COMPARED_BLOCK_COUNT:])
        if len(blocks) < 3 or len(blocks[-1]) >= len(blocks[0]):
            continue
        is_regular = all(np.array_equal(block, blocks[0]) for block in blocks[1:-1])
        if is_regular and np.array_equal(blocks[-1], blocks[0][: len(blocks[-1])]):
            return True
    return False


def _count_lost_last_rows(old: pd.DataFrame, new: pd.DataFrame) -> int:
    """Return the number of rows that follow the last row of `new` in `old`, if `new` has none of them, or else 0."""
    columns = old.columns.intersection(new.columns).intersection(["date", "area", "lat", "lon"])
    old_hashes = pd.util.hash_pandas_object(old[columns], index=False)
    new_hashes = pd.util.hash_pandas_object(new[columns], index=False)
    old_indices = np.flatnonzero(old_hashes == new_hashes.iloc[-1])
    occurrence_count = (new_hashes == new_hashes.iloc[-1]).sum()
    if occurrence_count > len(old_indices):
        return 0
    retained_count = old_indices[occurrence_count - 1] + 1
    last_rows = old_hashes.iloc[retained_count:]
    is_lost = new_hashes.isin(last_rows).sum() == old_hashes.iloc[:retained_count].isin(last_rows).sum()
    return len(last_rows) if is_lost else 0
