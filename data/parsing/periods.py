"""Detection of implausible dates."""

from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.validation.report import FileReport, RejectionReason, format_rows

FUTURE_TOLERANCE_DAYS = 7  # a week may be dated by its last day
MIN_REJECTED_GAP_DAYS = 2 * 365
MIN_FLAGGED_GAP_DAYS = 120


def compute_day_numbers(dates: pd.Series) -> NDArray[np.int64]:
    """Return `dates` as days since 1970-01-01."""
    return np.asarray(dates.to_numpy("datetime64[s]").view(np.int64) // 86_400)


def get_latest_valid_date() -> pd.Timestamp:
    """Return the last date that is not rejected as future."""
    return pd.Timestamp(date.today()) + pd.Timedelta(days=FUTURE_TOLERANCE_DAYS)


def find_invalid_dates(dates: pd.Series, report: FileReport) -> dict[RejectionReason, pd.Series]:
    """Return masks of the future and outlier `dates`, so that one mistyped year does not set the date range.

    Milder outliers get a warning in `report`. Raises `InputError` if all dates are in the future, or if the valid
    ones span more than `limits.MAX_SPAN_DAYS`.
    """
    is_future = dates > get_latest_valid_date()
    if is_future.all():
        raise InputError(f"{report.file_name}: every date is in the future. Check the order of day, month and year.")
    date_counts = dates[~is_future].value_counts().sort_index()
    day_numbers = compute_day_numbers(date_counts.index.to_series())
    low_index, high_index = _find_central_range(date_counts.cumsum().to_numpy())
    central_span_days = day_numbers[high_index] - day_numbers[low_index]

    def find_connected_dates(max_gap_days: float) -> pd.Series:
        """Return a mask of the dates that no gap over `max_gap_days` separates from the central range."""
        gap_indices = np.flatnonzero(np.diff(day_numbers) > max_gap_days)
        first_index = gap_indices[gap_indices < low_index].max(initial=-1) + 1
        last_index = gap_indices[gap_indices >= high_index].min(initial=len(day_numbers) - 1)
        return dates.between(date_counts.index[first_index], date_counts.index[last_index])

    is_valid = find_connected_dates(max(MIN_REJECTED_GAP_DAYS, central_span_days))
    is_suspect = is_valid & ~find_connected_dates(max(MIN_FLAGGED_GAP_DAYS, central_span_days / 2))
    if is_suspect.any():
        rows = format_rows(dates.index[is_suspect])
        report.warnings.append(f"The date in {rows} is months from the others: check the year.")
    first_date = dates[is_valid].min()
    last_date = dates[is_valid].max()
    if (last_date - first_date).days > limits.MAX_SPAN_DAYS:
        raise InputError(
            f"{report.file_name} runs from {first_date.date()} to {last_date.date()}, and the limit is "
            f"{limits.MAX_SPAN_DAYS // 366} years. Correct the dates, or export a shorter period."
        )
    return {RejectionReason.FUTURE_DATE: is_future, RejectionReason.OUTLIER_DATE: ~is_valid & ~is_future}


def _find_central_range(cumulative_counts: NDArray[np.int64]) -> tuple[int, int]:
    """Return the first and last index of the distinct dates that remain after a few entries are trimmed at each end."""
    entry_count = cumulative_counts[-1]
    mean_entries_per_date = entry_count / len(cumulative_counts) if len(cumulative_counts) > 9 else 0
    trimmed_count = max(entry_count / 100, min(2, entry_count / 4), mean_entries_per_date)
    high_index = int(np.searchsorted(cumulative_counts, entry_count - trimmed_count))
    low_index = int(np.searchsorted(cumulative_counts, trimmed_count, "right"))
    return min(low_index, high_index), high_index
