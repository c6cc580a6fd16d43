"""Report dates inferred from the differences between the stored versions of a dataset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from epicarta.data.events import MIN_EXPORT_COUNT, Events
from epicarta.data.parsing.periods import compute_day_numbers
from epicarta.data.spec import DateType, EventSource, Spec

SNAPSHOT_DAYS = 365  # a revision of an older period is not dated
MATURE_DAYS = 28
MAX_LOST_SHARE = 0.1  # of a version's events, which a later one may lack
MAX_LATE_SHARE = 0.25  # of the events older than MATURE_DAYS, which a version may lack
TOLERANCE_COUNT = 5
_DAY_STRIDE = 2**24  # exceeds any number of areas
_DATE_KEYS = {"layout", "date", "year", "month", "week", "weeks", "period", "date_origin"}
_MEANING_KEYS = _DATE_KEYS | {"count", "cumulative", "blank", "strata", "where", "area", "lat", "case_id"}
_FINGERPRINT_COLUMNS = ["date", "lat", "lon", "home", "visit"]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The recent counts of one table in one version. A cell is a period and an area."""

    mapping: str  # the keys that determine what a cell means
    known_through: date
    first_day: int  # days since 1970: the snapshot says nothing about earlier periods
    area_keys: pd.Index
    cell_keys: np.ndarray  # from `_encode_cells`, sorted; only cells with a known count
    counts: np.ndarray
    row_fingerprints: np.ndarray  # of a line list: tells which rows of a cell it had

    @classmethod
    def from_events(cls, events: Events, source: EventSource, spec: Spec) -> Self:
        """Return the snapshot of `events`, which were read from `source`, a section of `spec`."""
        day_numbers = compute_day_numbers(events.entries["date"])
        first_day = max(int(day_numbers.min()), int(day_numbers.max()) - SNAPSHOT_DAYS)
        entries = events.entries[(day_numbers >= first_day) & events.entries["count"].notna()]
        cell_keys, cell_indices = np.unique(_encode_cells(entries), return_inverse=True)
        return cls(
            mapping=repr((source.model_dump(include=_MEANING_KEYS), spec.merge, events.period_days)),
            known_through=events.known_through,
            first_day=first_day,
            area_keys=events.area_keys,
            cell_keys=cell_keys,
            counts=np.bincount(cell_indices, entries["count"]),
            row_fingerprints=np.unique(_hash_rows(entries)) if events.is_line_list else np.empty(0, np.uint64),
        )


class _Export(NamedTuple):
    """A snapshot aligned with the cells of the current version."""

    snapshot: Snapshot
    cell_indices: np.ndarray
    counts: np.ndarray


class _Cells(NamedTuple):
    """The cells of the current version that have a known count."""

    keys: np.ndarray
    days: np.ndarray
    counts: np.ndarray
    first_entry_indices: np.ndarray
    entry_cell_indices: np.ndarray


def can_infer_report_dates(source: EventSource) -> bool:
    """Return whether `source` is a table whose reports may be late, and that has no report date of its own."""
    return not source.report_date and source.date_type is not DateType.REPORT


def infer_report_dates(events: Events, current: Snapshot, earlier: Iterable[Snapshot]) -> Events:
    """Return `events` with a `report_date` for each entry, or unchanged if too few versions are usable.

    `current` is the snapshot of `events`, and `earlier` has those of the earlier versions, oldest first. The final
    counts do not change. A line list cannot show a row that has since been deleted.
    """
    has_count = events.entries["count"].notna()
    entries = events.entries[has_count]
    keys, first_entry_indices, cell_indices = np.unique(_encode_cells(entries), return_index=True, return_inverse=True)
    days = compute_day_numbers(entries["date"])[first_entry_indices]
    cells = _Cells(keys, days, np.bincount(cell_indices, entries["count"]), first_entry_indices, cell_indices)
    exports = _select_exports(cells, current, earlier)
    if len(exports) + 1 < MIN_EXPORT_COUNT:
        return events
    export_dates = (*(export.snapshot.known_through for export in exports), current.known_through)
    date_entries = _date_rows if events.is_line_list else _split_into_increments
    dated_entries, export_indices = date_entries(entries, cells, exports)
    dated_entries = dated_entries.assign(report_date=np.array(export_dates, "datetime64[s]")[export_indices])
    all_entries = pd.concat([dated_entries, events.entries[~has_count]]).sort_index(kind="stable")
    return replace(events, entries=all_entries.reset_index(drop=True), export_dates=export_dates)


def _select_exports(cells: _Cells, current: Snapshot, earlier: Iterable[Snapshot]) -> list[_Export]:
    """Return the versions that lead up to `current`, with increasing dates. Of two with one date, the later stays."""
    exports: list[_Export] = []
    for snapshot in earlier:
        if snapshot.mapping != current.mapping or snapshot.known_through >= current.known_through:
            continue
        if exports and snapshot.known_through < exports[-1].snapshot.known_through:  # restored, or cut short
            continue
        export = _align_snapshot(snapshot, cells, current.area_keys)
        if not _agrees_with_current(export, cells) or (exports and _has_shrunk(exports[-1], export, cells)):
            continue
        if exports and snapshot.known_through == exports[-1].snapshot.known_through:
            exports.pop()
        exports.append(export)
    return exports


def _align_snapshot(snapshot: Snapshot, cells: _Cells, area_keys: pd.Index) -> _Export:
    """Return the counts of `snapshot` in those of `cells` that it has. The areas of `cells` are `area_keys`."""
    days, area_columns = np.divmod(snapshot.cell_keys, _DAY_STRIDE)
    area_indices = area_keys.get_indexer(snapshot.area_keys)
    new_columns = np.append(0, np.where(area_indices < 0, _DAY_STRIDE - 1, area_indices + 1))  # no cell has the last
    keys = days * _DAY_STRIDE + new_columns[area_columns]
    cell_indices = np.searchsorted(cells.keys, keys).clip(max=len(cells.keys) - 1)
    is_matched = cells.keys[cell_indices] == keys
    return _Export(snapshot, cell_indices[is_matched], snapshot.counts[is_matched])


def _agrees_with_current(export: _Export, cells: _Cells) -> bool:
    """Return whether `export` has few events that the current `cells` lack, and lacks few of their mature events."""
    snapshot = export.snapshot
    total = snapshot.counts[snapshot.cell_keys // _DAY_STRIDE >= cells.days[0]].clip(0).sum()
    retained = np.minimum(export.counts, cells.counts[export.cell_indices]).clip(0)
    if total - retained.sum() > MAX_LOST_SHARE * total + TOLERANCE_COUNT:
        return False
    last_mature_day = (snapshot.known_through - date(1970, 1, 1)).days - MATURE_DAYS
    is_mature = (cells.days >= snapshot.first_day) & (cells.days <= last_mature_day)
    mature_total = cells.counts[is_mature].clip(0).sum()
    late_total = mature_total - retained[is_mature[export.cell_indices]].sum()
    return bool(late_total <= MAX_LATE_SHARE * mature_total + TOLERANCE_COUNT)


def _has_shrunk(previous: _Export, export: _Export, cells: _Cells) -> bool:
    """Return whether `export` lacks many events that both `previous` and the current `cells` have."""
    counts = np.zeros(len(cells.keys))
    counts[export.cell_indices] = export.counts
    is_covered = cells.days[previous.cell_indices] >= export.snapshot.first_day
    cell_indices = previous.cell_indices[is_covered]
    confirmed = np.minimum(previous.counts[is_covered], cells.counts[cell_indices]).clip(0)
    lost_total = (confirmed - counts[cell_indices].clip(0)).clip(0).sum()
    return bool(lost_total > MAX_LOST_SHARE * confirmed.sum() + TOLERANCE_COUNT)


def _iterate_known_counts(cells: _Cells, exports: list[_Export]) -> Iterator[np.ndarray]:
    """Yield the count of each of `cells` at each of `exports` and at the current version, or NaN before its first.

    A cell that an export omits keeps its previous count. One that precedes the export's first period keeps it too,
    unless it has none or is older than `SNAPSHOT_DAYS`: then it has its current count.
    """
    counts = np.full(len(cells.keys), np.nan)
    for export in exports:
        snapshot = export.snapshot
        is_expired = cells.days < (snapshot.known_through - date(1970, 1, 1)).days - SNAPSHOT_DAYS
        is_uncovered = cells.days < snapshot.first_day
        counts = np.where(is_uncovered & (is_expired | np.isnan(counts)), cells.counts, counts)
        counts[export.cell_indices] = export.counts
        yield counts
    yield cells.counts


def _split_into_increments(
    entries: pd.DataFrame, cells: _Cells, exports: list[_Export]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return an entry for the first count of each cell and for each change, and the index of the export of each."""
    parts = []
    previous_counts = np.full(len(cells.keys), np.nan)
    for counts in _iterate_known_counts(cells, exports):
        is_changed = ~np.isnan(counts) & (counts != previous_counts)
        increments = counts[is_changed] - np.nan_to_num(previous_counts[is_changed])
        parts.append(entries.iloc[cells.first_entry_indices[is_changed]].assign(count=increments))
        previous_counts = counts
    return pd.concat(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _date_rows(entries: pd.DataFrame, cells: _Cells, exports: list[_Export]) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the line list `entries`, and for each row the index of the first export whose cell count includes it.

    Within a cell, the rows are ranked by the first export that has their date and locations.
    """
    fingerprints = pd.Index(_hash_rows(entries))
    first_seen = np.full(len(entries), len(exports))
    for index, export in reversed(list(enumerate(exports))):
        first_seen[fingerprints.isin(export.snapshot.row_fingerprints)] = index
    order = np.argsort(first_seen, kind="stable")
    row_counts = entries["count"].to_numpy()
    ranks = np.empty(len(entries))
    ranks[order] = pd.Series(row_counts[order]).groupby(cells.entry_cell_indices[order]).cumsum()

    export_indices = np.full(len(entries), len(exports))
    for index, counts in enumerate(_iterate_known_counts(cells, exports)):
        export_indices[(export_indices > index) & (ranks <= counts[cells.entry_cell_indices])] = index
    return entries, np.where(row_counts > 0, export_indices, first_seen)  # a further row of a case has count 0


def _encode_cells(entries: pd.DataFrame) -> np.ndarray:
    """Return one integer for the date and area of each of `entries`, which sorts by date."""
    return np.asarray(compute_day_numbers(entries["date"]) * _DAY_STRIDE + entries["area"].cat.codes.to_numpy() + 1)


def _hash_rows(entries: pd.DataFrame) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(entries.filter(_FINGERPRINT_COLUMNS), index=False))
