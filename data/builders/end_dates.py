"""The end of each table of events, given `data_through` and the other table, and the periods that it lacks."""

from dataclasses import replace
from datetime import date

import numpy as np

from epicarta.data import limits
from epicarta.data.coverage import is_plausible_gap
from epicarta.data.errors import InputError, format_list
from epicarta.data.events import Events
from epicarta.data.parsing.periods import get_latest_valid_date
from epicarta.data.validation.report import FileReport


def extend_events(events: Events, data_through: date, report: FileReport, *, is_declared: bool) -> Events:
    """Return `events` with zero counts up to `data_through`, or unchanged if those periods are unknown.

    `is_declared` says that the dataset file gives `data_through`, and not merely the other table. A table that ends
    early gets a warning in `report`. Raises `InputError` if `data_through` is in the future or exceeds a limit.
    """
    end_date = events.known_through
    gap_days = (data_through - end_date).days
    if gap_days <= 0:
        return events
    if data_through > get_latest_valid_date().date():
        raise InputError(f"data_through = {data_through} is in the future. Give the last day that the export covers.")
    span_days = (data_through - events.dates[0].date()).days
    if span_days > limits.MAX_SPAN_DAYS:
        raise InputError(f"data_through = {data_through} is over {limits.MAX_SPAN_DAYS // 366} years after the data.")
    limits.check_cell_count(report.file_name, len(events.area_keys), span_days // events.period_days)

    totals = events.sum_periods()
    has_report_dates = "report_date" in events.entries
    omits_zeros = events.is_line_list or has_report_dates or np.isnan(totals[~events.unknown_period_mask]).any()
    is_plausible = is_plausible_gap(totals, events.period_days, gap_days)
    is_same_period = data_through <= events.period.get_last_day(end_date).date()
    extended = replace(events, end_date=data_through).select_known(data_through).detect_unknown_periods()
    has_unknown_gap = extended.unknown_period_mask[len(events.dates) :].any()
    if not is_same_period and (has_unknown_gap or not (omits_zeros and (is_declared or is_plausible))):
        report.warnings.append(
            f"The table ends on {end_date}, and the data run to {data_through}. The {report.role} in between are "
            "missing, not zero."
        )
        return events
    if not is_same_period and not is_plausible:
        report.warnings.append(
            f"No row follows {end_date}, although there were many before. The {gap_days:,} days to data_through "
            "count as zero: check that the export covers them."
        )
    return extended


def report_unknown_periods(events: Events, report: FileReport) -> None:
    """Warn in `report` of the periods of `events`, up to the table's own end, that have no count in any area."""
    if events.is_line_list:
        return
    has_no_count = np.isnan(events.sum_periods())
    is_blank = np.zeros(len(events.dates), bool)
    is_blank[events.periods] = True
    is_blank[events.periods[events.entries["suppressed"]]] = False
    is_unknown = (events.unknown_period_mask | (has_no_count & is_blank))[: events.known_period_count]
    if not is_unknown.any():
        return
    dates = events.dates[: len(is_unknown)][is_unknown]
    warning = f"Every area is absent or blank in {events.period.format_count(len(dates))}"
    warning += f" ({format_list(dates.date, 5)}). Those counts are missing, not zero."
    if events.period_days == 1:
        warning += " A week's count is the sum of the days that were reported."
    report.warnings.append(warning)
