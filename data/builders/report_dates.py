"""Report dates and `data_through`: on which day each row became known."""

from datetime import date

import pandas as pd

from epicarta.data.builders.date_columns import parse_date_column
from epicarta.data.errors import InputError
from epicarta.data.parsing.periods import MIN_FLAGGED_GAP_DAYS, MIN_REJECTED_GAP_DAYS, get_latest_valid_date
from epicarta.data.readers.tables import Table
from epicarta.data.spec import DatedSource
from epicarta.data.validation.report import FileReport, RejectionReason, format_rows

MAX_OUTLIER_SHARE = 0.01
MAX_OUTLIER_COUNT = 2
_UNKNOWN_DELAY_NOTE = "They count from their own date, and are left out of the delays."


def add_report_dates(entries: pd.DataFrame, table: Table, source: DatedSource, report: FileReport) -> pd.DataFrame:
    """Return `entries` with the `report_date` that `source` names in `table`, which is NaT if blank or unreadable.

    Rows whose report date is in the future, or years after all other dates, are rejected in `report`. Raises
    `InputError` if the column does not hold dates.
    """
    if not source.report_date:
        return entries
    text = table.get_text(source.report_date)
    error_context = f"{table.file_name}, column '{text.name}'"
    report_dates, unreadable_rows = parse_date_column(text, source, error_context, report, noun="report date")
    blank_rows = text.index[report_dates.isna()].difference(unreadable_rows)
    for problem, rows in (("blank", blank_rows), ("unreadable", unreadable_rows)):
        if len(used_rows := rows.intersection(entries.index)):
            report.warnings.append(f"The report date is {problem} in {format_rows(used_rows)}. {_UNKNOWN_DELAY_NOTE}")
    entries = entries.assign(report_date=report_dates.reindex(entries.index).to_numpy())

    is_future = entries["report_date"] > get_latest_valid_date()
    if is_future.all():
        raise InputError(f"{error_context}: every report date is in the future. Check the order of day and month.")
    report.has_future_dates |= bool(is_future.any())
    entries = _reject_entries(entries, is_future, RejectionReason.FUTURE_REPORT_DATE, report)
    is_outlier = _find_isolated_reports(entries, MIN_REJECTED_GAP_DAYS)
    entries = _reject_entries(entries, is_outlier, RejectionReason.OUTLIER_REPORT_DATE, report)
    is_suspect = _find_isolated_reports(entries, MIN_FLAGGED_GAP_DAYS)
    if is_suspect.any():
        rows = format_rows(entries.index[is_suspect])
        report.warnings.append(f"The report date in {rows} is months after all other dates: check the year.")
    return entries


def resolve_early_reports(entries: pd.DataFrame, period_days: int, report: FileReport) -> pd.DataFrame:
    """Return `entries` without a `report_date` before `date`, and record the changes in `report`.

    A week may be dated by its last day, so a report less than `period_days` early has delay 0. Any other is NaT.
    """
    if "report_date" not in entries:
        return entries
    lead_days = (entries["date"] - entries["report_date"]).dt.days
    is_invalid = lead_days >= period_days
    is_within_period = (lead_days > 0) & ~is_invalid
    if is_invalid.any():
        rows = format_rows(entries.index[is_invalid])
        report.warnings.append(f"The report date is before the date in {rows}. {_UNKNOWN_DELAY_NOTE}")
    if is_within_period.any():
        rows = format_rows(entries.index[is_within_period])
        report.repairs.append(f"Moved the report date in {rows} forward to the date of its period.")
    return entries.assign(report_date=entries["report_date"].mask(is_within_period, entries["date"]).mask(is_invalid))


def drop_rows_after(
    entries: pd.DataFrame, data_through: date | None, report: FileReport, *, has_date_per_row: bool = True
) -> pd.DataFrame:
    """Return the `entries` that were known on `data_through`, and record the others in `report`.

    Unless `has_date_per_row`, the dates are columns, and no row is rejected.
    """
    if data_through is None:
        return entries
    is_later = ~find_known_rows(entries, data_through)
    if has_date_per_row:
        return _reject_entries(entries, is_later, RejectionReason.AFTER_DATA_THROUGH, report)
    if is_later.any():
        report.warnings.append(f"Left out the columns after data_through, {data_through}.")
    return entries[~is_later]


def find_known_rows(rows: pd.DataFrame, as_of: date, report_cutoff: date | None = None) -> pd.Series:
    """Return a mask of the `rows` dated up to `as_of`, and not reported after `report_cutoff`, by default `as_of`."""
    is_known = rows["date"] <= pd.Timestamp(as_of)
    if "report_date" in rows:
        is_known &= ~(rows["report_date"] > pd.Timestamp(report_cutoff or as_of))
    return is_known


def _find_isolated_reports(entries: pd.DataFrame, min_gap_days: int) -> pd.Series:
    """Return a mask of the few `entries` whose report follows every date by a gap of over `min_gap_days`."""
    last_date = entries["date"].max()
    later_dates = entries["report_date"][entries["report_date"] > last_date].drop_duplicates().sort_values()
    gaps = later_dates - later_dates.shift(fill_value=last_date)
    is_isolated = entries["report_date"] >= later_dates[gaps.dt.days > min_gap_days].min()
    max_count = min(max(MAX_OUTLIER_COUNT, MAX_OUTLIER_SHARE * len(entries)), len(entries) / 4)
    return is_isolated & (is_isolated.sum() <= max_count)


def _reject_entries(
    entries: pd.DataFrame, is_rejected: pd.Series, reason: RejectionReason, report: FileReport
) -> pd.DataFrame:
    if not is_rejected.any():
        return entries
    report.reject_rows(entries.index[is_rejected], reason)
    return entries[~is_rejected]
