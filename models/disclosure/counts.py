"""The shared counts of a dataset: every observed count that a viewer can get, by fixed period and block."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset, Events
from epicarta.data.period import Period
from epicarta.data.weeks import sum_weeks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.disclosure.network import BlockNetwork
from epicarta.models.disclosure.protection import round_and_protect
from epicarta.models.disclosure.rules import Disclosure

CALENDAR_ORIGIN = date(2001, 1, 1)  # a Monday, on which the first block starts
BLOCK_LENGTHS = {Period.WEEK: 4, Period.FORTNIGHT: 2, Period.MONTH: 3}
SUNDAY = 6


@dataclass(frozen=True, eq=False)
class SharedTable:
    """Counts by date. Each is a multiple of 5, `SUPPRESSED`, or NaN if it is unknown. They must not be summed."""

    areas: pd.DataFrame  # dates by area keys
    groups: pd.DataFrame  # dates by group keys
    total: pd.Series  # includes the unlocated events
    unlocated: pd.Series  # NaN throughout if every event has an area


@dataclass(frozen=True, eq=False)
class SharedEvents:
    """The shared counts of cases or of deaths. Rows that have not ended are omitted, and the first may be partial."""

    period: Period  # the week, or the data's longer period
    periods: SharedTable  # a week of daily data is dated by its Sunday, and any other period keeps its date
    blocks: SharedTable  # a block has the date of its last period

    @property
    def block_length(self) -> int:
        """The number of periods in a block: 4 weeks, 2 fortnights or 3 months."""
        return BLOCK_LENGTHS[self.period]


@dataclass(frozen=True, eq=False)
class SharedCounts:
    """The shared counts of a selection."""

    cases: SharedEvents
    deaths: SharedEvents | None


@lru_cache(maxsize=8)
def get_shared_counts(dataset: Dataset, as_of: date | None = None) -> SharedCounts:
    """Return the shared counts of `dataset` as known on `as_of`. The tables are cached, and must not be modified."""
    selection = dataset.select(as_of)
    deaths = selection.deaths
    has_deaths = deaths is not None and not deaths.dates.empty
    return SharedCounts(
        cases=_share_events(selection.cases, selection),
        deaths=_share_events(deaths, selection) if deaths and has_deaths else None,
    )


def build_shared_events(
    counts: pd.DataFrame,
    period: Period,
    disclosure: Disclosure,
    *,
    groups: pd.Series | None = None,
    unlocated: pd.Series | None = None,
    known_period_count: int | None = None,
) -> SharedEvents:
    """Return the shared form of `counts`, consecutive periods of `period` by areas, clusters or routes.

    `groups` maps a column to its group, or to "". `unlocated` has the events of no column. A sum is that of its known
    counts, and is unknown if it has none or extends past the first `known_period_count` periods.
    """
    column_groups = (pd.Series(dtype="str") if groups is None else groups).reindex(counts.columns).fillna("")
    group_keys = pd.Index(sorted(set(column_groups) - {""}), dtype="str")
    unlocated_counts = np.full(len(counts), np.nan) if unlocated is None else unlocated.to_numpy()
    cells = sum_weeks(np.column_stack([counts.to_numpy(float), unlocated_counts]), period.days, known_period_count)
    dates = pd.DatetimeIndex(counts.index)
    is_period_end = (dates.day_of_week == SUNDAY) | (period is not Period.DAY)
    known_period_count = int(is_period_end[:known_period_count].sum())
    cells = cells[is_period_end]
    dates = dates[is_period_end]

    block_length = BLOCK_LENGTHS[period.analysis_period]
    block_indices, offsets = np.divmod(period.analysis_period.count_between(CALENDAR_ORIGIN, dates), block_length)
    block_keys, block_indices = np.unique(block_indices, return_inverse=True)
    network = BlockNetwork(block_length, np.append(group_keys.get_indexer(column_groups), -1), len(group_keys))
    block_cells = np.full((len(block_keys), block_length, cells.shape[1]), np.nan)
    block_cells[block_indices, offsets] = np.rint(cells)
    is_block_end = offsets == block_length - 1
    is_block_known = np.isin(
        np.arange(len(block_keys)), block_indices[:known_period_count][is_block_end[:known_period_count]]
    )
    shared = round_and_protect(network, block_cells, is_block_known, disclosure)

    def build_table(rows: FloatArray, row_dates: pd.DatetimeIndex) -> SharedTable:
        area_count = counts.shape[1]
        return SharedTable(
            areas=pd.DataFrame(rows[:, :area_count], row_dates, counts.columns),
            groups=pd.DataFrame(rows[:, area_count + 1 : -2], row_dates, group_keys),
            total=pd.Series(rows[:, -1], row_dates),
            unlocated=pd.Series(rows[:, area_count], row_dates),
        )

    return SharedEvents(
        period=period.analysis_period,
        periods=build_table(shared[block_indices, offsets], dates),
        blocks=build_table(shared[block_indices[is_block_end], -1], dates[is_block_end]),
    )


def _share_events(events: Events, selection: Dataset) -> SharedEvents:
    counts = events.counts()
    unlocated = events.curve() - counts.sum(axis="columns")
    return build_shared_events(
        counts,
        events.period,
        Disclosure.from_dataset(selection),
        groups=selection.areas["group"],
        unlocated=unlocated if unlocated.max() > 0 else None,
        known_period_count=events.known_period_count,
    )
