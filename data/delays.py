"""The distribution of reporting delays, estimated by the chain ladder, which corrects for right truncation."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.parsing.periods import compute_day_numbers

COMPLETE_SHARE = 0.9
DEFAULT_INCOMPLETE_DAYS = 7
MIN_EVENT_COUNT = 20
MIN_HISTORY_DAYS = 14
WINDOW_EVENT_COUNT = 200  # the window is extended until it holds this many events
WINDOW_DAYS = {1: 120, 7: 364, 14: 364, 30: 730}  # by period length; also the longest delay that is estimated


@dataclass(frozen=True, eq=False)
class DelayDistribution:
    """The expected share of a period's final count that is reported within each number of days after its date."""

    reported_shares: np.ndarray  # by delay in days; 1 for any longer delay
    event_count: int  # the sample size

    def compute_quantile_days(self, share: float) -> int:
        """Return the delay in days from which at least `share` stays reported."""
        return int(np.flatnonzero(self.reported_shares < share - 1e-9).max(initial=-1)) + 1


def estimate_delays(
    history: pd.DataFrame, known_through: date, period_days: int, *, is_from_versions: bool = False
) -> DelayDistribution | None:
    """Return the recent delays in `history`, a report history of periods of `period_days`, as of `known_through`.

    Periods before the first report date are ignored, since they may be an initial backlog. With `is_from_versions`,
    a share refers to the export dates, on which alone counts were observed. Returns None if `history` is too short.
    """
    last_day = (known_through - date(1970, 1, 1)).days
    ages = last_day - compute_day_numbers(history["date"])
    report_ages = last_day - compute_day_numbers(history["report_date"])
    counts = history["count"].to_numpy()
    max_delay = WINDOW_DAYS[period_days]
    is_observed = ages <= report_ages.max()
    trailing_totals = np.bincount(ages[is_observed], counts[is_observed]).cumsum()
    window_days = max(max_delay, int((trailing_totals < WINDOW_EVENT_COUNT).sum()))
    is_used = is_observed & (ages <= window_days) & (ages - report_ages <= max_delay)
    event_count = int(counts[is_used].sum())
    if event_count < MIN_EVENT_COUNT or report_ages.max() < MIN_HISTORY_DAYS:
        return None

    ages = ages[is_used]
    cell_indices = ages * (max_delay + 1) + ages - report_ages[is_used]
    increments = np.bincount(cell_indices, counts[is_used], (ages.max() + 1) * (max_delay + 1))
    triangle = increments.reshape(-1, max_delay + 1).cumsum(axis=1)
    shares = _apply_chain_ladder(triangle)
    if is_from_versions:
        shares = _condition_on_exports(triangle, shares, np.unique(report_ages))
    return DelayDistribution(shares, event_count)


def _apply_chain_ladder(triangle: np.ndarray) -> np.ndarray:
    """Return the reported share by delay. `triangle` holds cumulative counts by age and delay, both in days."""
    is_observed = np.tri(*triangle.shape, dtype=np.bool_)[:, 1:]
    totals_before = triangle[:, :-1].sum(axis=0, where=is_observed)
    totals_after = triangle[:, 1:].sum(axis=0, where=is_observed)
    ratios = np.divide(totals_before, totals_after, out=np.ones(len(totals_after)), where=totals_after > 0)
    return np.append(ratios.clip(0)[::-1].cumprod()[::-1], 1.0)


def _condition_on_exports(triangle: np.ndarray, shares: np.ndarray, export_ages: np.ndarray) -> np.ndarray:
    """Return the share by delay that was reported on the exports made `export_ages` days ago.

    The unconditional `shares` include the wait for the next export. They only select the mature rows of `triangle`.
    """
    row_ages = np.arange(len(triangle))
    current_shares = shares[row_ages.clip(max=len(shares) - 1)]
    ages = export_ages[export_ages > 0, None] + np.arange(len(shares))
    is_observed = ages < len(triangle)
    ages = ages.clip(max=len(triangle) - 1)
    is_mature = is_observed & (current_shares[ages] >= min(COMPLETE_SHARE, current_shares.max()))
    reported = triangle[ages, np.arange(len(shares))].sum(axis=0, where=is_mature)
    final = triangle[ages, -1].sum(axis=0, where=is_mature)
    return np.asarray(np.divide(reported, final, out=shares.copy(), where=final > 0))
