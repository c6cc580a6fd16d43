"""The reporting triangle: the changes of each area's counts, by period and reporting delay."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from epicarta.data.events import Events
from epicarta.models.common.kernels import FloatArray

MAX_PERIOD_COUNTS = {1: 240, 7: 104}  # the length of the triangle, by `period_days`
MAX_DELAYS = {1: 120, 7: 40}  # in periods, by `period_days`. Later reports are counted, but not predicted
TAIL_LENGTH_FACTOR = 4  # delays are modelled up to this multiple of the longest observed one


@dataclass(frozen=True, eq=False)
class Triangle:
    """Increments by area, period and delay. A cell's report period is its period plus its delay.

    An origin is a report period at which a nowcast is made. The last delay holds all reports later than the longest
    modelled delay, and is never predicted.
    """

    cells: sparse.csr_array  # (areas, periods * delays)
    totals: FloatArray  # (periods, delays): the sum over areas
    removals: FloatArray  # (periods, delays): the magnitude of the negative increments, summed over areas
    is_known: np.ndarray  # (periods, areas): False where the count is missing
    first_report_period: int  # its reports may be a backlog, so their delays are not used
    period_days: int
    start: int  # the index of period 0 in `Events.dates`

    @property
    def last_origin(self) -> int:
        """The last period, which is also the last report period."""
        return len(self.totals) - 1

    @property
    def periods_per_week(self) -> int:
        """7 for daily data, and 1 for weekly data."""
        return 7 // self.period_days

    @cached_property
    def report_periods(self) -> np.ndarray:
        """The report period of each cell, shape (periods, delays)."""
        period_count, delay_count = self.totals.shape
        return np.add.outer(np.arange(period_count), np.arange(delay_count))

    @cached_property
    def report_sizes(self) -> FloatArray:
        """The number of cases added or removed in each report period."""
        sizes = np.bincount(self.report_periods.ravel(), (self.totals + 2 * self.removals).ravel())
        return np.asarray(sizes[: len(self.totals)], float)

    def count_observed_reports(self, origin: int) -> float:
        """Return the number of cases added or removed after the first report period and up to `origin`."""
        return float(self.report_sizes[max(self.first_report_period + 1, 0) : origin + 1].sum())

    def pool_areas(self) -> "Triangle":
        """Return the triangle of the sum of all areas."""
        return replace(self, cells=sparse.csr_array(self.totals.reshape(1, -1)), is_known=self.is_known[:, :1])

    def get_reported_counts(self, origin: int, start: int, stop: int) -> FloatArray:
        """Return the counts of periods `start:stop` as reported at `origin`, shape (periods, areas)."""
        delay_count = self.totals.shape[1]
        periods, delays = np.nonzero(self.report_periods[start:stop] <= origin)
        row_starts = np.searchsorted(periods, np.arange(stop - start + 1))
        shape = (stop - start, self.totals.size)
        selector = sparse.csr_array(
            (np.ones(len(periods)), (periods + start) * delay_count + delays, row_starts), shape
        )
        return np.asarray((selector @ self.cells_by_delay).toarray())

    @cached_property
    def cells_by_delay(self) -> sparse.csr_array:
        """The transpose of `cells`, for fast selection of periods and delays."""
        return self.cells.T.tocsr()


def build_triangle(events: Events) -> Triangle | None:
    """Return the triangle of the recent periods of `events`, or None without a report history by day or week.

    Area 0 holds the unlocated counts. Report periods end on the weekday of `events.known_through`, so that in weekly
    data the last one is as long as the others. The triangle ends on that date, wherever `events.dates` end.
    """
    history = events.report_history
    if history is None or history.empty or events.period_days not in MAX_PERIOD_COUNTS:
        return None
    period_days = events.period_days
    first_day = events.dates[0].to_datetime64()
    known_days = (pd.Timestamp(events.known_through) - events.dates[0]).days
    stop = known_days // period_days + 1
    start = max(stop - MAX_PERIOD_COUNTS[period_days], 0)
    period_count = stop - start

    periods = _count_days(history["date"], first_day) // period_days - start
    report_ages = (known_days - _count_days(history["report_date"], first_day)) // period_days
    report_periods = period_count - 1 - report_ages
    counts = history["count"].to_numpy(float)
    is_used = (periods >= 0) & (periods < period_count) & (report_ages >= 0) & (np.abs(counts) > 0)
    if not is_used.any():
        return None
    first_report_period = int(report_periods.min())
    areas = history["area"].cat.codes.to_numpy()[is_used].astype(np.int32) + 1
    delays = (report_periods - periods)[is_used].clip(0)
    periods = periods[is_used]
    counts = counts[is_used]

    max_delay = min(MAX_DELAYS[period_days], TAIL_LENGTH_FACTOR * int(delays.max()) + 1)
    shape = (period_count, max_delay + 2)
    cell_count = shape[0] * shape[1]
    cell_indices = (periods * shape[1] + delays.clip(max=max_delay + 1)).astype(np.int32)
    is_known = _get_known_mask(events, start, stop)
    return Triangle(
        cells=sparse.csr_array((counts, (areas, cell_indices)), (is_known.shape[1], cell_count)),
        totals=np.bincount(cell_indices, counts, cell_count).reshape(shape),
        removals=np.bincount(cell_indices, (-counts).clip(0), cell_count).reshape(shape),
        is_known=is_known,
        first_report_period=first_report_period,
        period_days=period_days,
        start=start,
    )


def _count_days(dates: pd.Series, first_day: np.datetime64) -> np.ndarray:
    """Return the number of days from `first_day` to each of `dates`."""
    return np.asarray((dates.to_numpy() - first_day) // np.timedelta64(1, "D"))


def _get_known_mask(events: Events, start: int, stop: int) -> np.ndarray:
    """Return whether each count of periods `start:stop` is known, shape (periods, areas + 1)."""
    counts = np.column_stack([events.curve().to_numpy(), events.counts().to_numpy()])[start:stop]
    return np.pad(~np.isnan(counts), ((0, stop - start - len(counts)), (0, 0)))
