"""The part of the data report on late reports: the delay distribution, and which periods are incomplete and why."""

from enum import StrEnum
from typing import TypedDict

from epicarta.data.dataset import Dataset
from epicarta.data.delays import COMPLETE_SHARE, MIN_EVENT_COUNT, MIN_HISTORY_DAYS
from epicarta.data.events import MIN_EXPORT_COUNT, Events
from epicarta.data.spec import DateType
from epicarta.data.validation.report import FileRole

QUANTILES = (0.5, COMPLETE_SHARE, 0.99)


class DelaySource(StrEnum):
    """Where the report dates of a table come from."""

    REPORT_DATE = "report_date"
    VERSIONS = "versions"


class IncompleteReason(StrEnum):
    """The rule that determines the incomplete periods."""

    INCOMPLETE_DAYS = "incomplete_days"
    DELAYS = "delays"
    FEW_REPORTS = "few_reports"
    UNKNOWN_DELAYS = "unknown_delays"
    REPORT_DATES = "date_type"
    COUNT_TABLE = "count_table"
    DATA_THROUGH = "data_through"


_REASON_TEXTS = {
    IncompleteReason.INCOMPLETE_DAYS: "The dataset file sets incomplete_days.",
    IncompleteReason.DELAYS: f"A period is incomplete while it is under {COMPLETE_SHARE:.0%} reported.",
    IncompleteReason.FEW_REPORTS: "This is the default until the delays can be estimated.",
    IncompleteReason.UNKNOWN_DELAYS: (
        "This is the default where delays are unknown. Name a report_date column, or set incomplete_days, or set "
        'date_type = "report" if the dates are those of the reports.'
    ),
    IncompleteReason.DATA_THROUGH: "data_through is before the end of the month.",
    IncompleteReason.REPORT_DATES: "The dates are those of the reports.",
    IncompleteReason.COUNT_TABLE: (
        'The dates of a count table are taken as those of the reports. If they are not, set date_type = "onset".'
    ),
}


class Timeliness(TypedDict):
    """The late reports of the cases or the deaths, as JSON values. Dates are in ISO format."""

    role: str
    known_through: str
    period: str
    delay_source: str | None  # a `DelaySource`
    version_count: int  # the stored versions behind the delays
    delay_sample_size: int
    delay_quantile_days: dict[str, int]  # by share; empty if the delays are unknown
    reported_shares: list[float]  # by delay in days, up to the last of `QUANTILES`
    incomplete_periods: int
    first_incomplete_date: str | None
    incomplete_reason: str  # an `IncompleteReason`


def summarize_timeliness(dataset: Dataset, role: FileRole, events: Events) -> Timeliness:
    """Return the delays and the incomplete periods of `events`, the table of `dataset` with `role`."""
    delays = events.delays
    quantile_days = {str(share): delays.compute_quantile_days(share) for share in QUANTILES} if delays else {}
    shares = delays.reported_shares[: max(quantile_days.values()) + 1].round(4).tolist() if delays else []
    first_incomplete_index = max(len(events.dates) - dataset.count_incomplete_periods(events), 0)
    incomplete_dates = events.dates[first_incomplete_index : events.known_period_count]
    source = DelaySource.VERSIONS if events.has_version_history else DelaySource.REPORT_DATE
    return Timeliness(
        role=role.value,
        known_through=events.known_through.isoformat(),
        period=events.period.noun,
        delay_source=None if events.report_history is None else source.value,
        version_count=len(events.export_dates),
        delay_sample_size=delays.event_count if delays else 0,
        delay_quantile_days=quantile_days,
        reported_shares=shares,
        incomplete_periods=len(incomplete_dates),
        first_incomplete_date=str(incomplete_dates[0].date()) if len(incomplete_dates) else None,
        incomplete_reason=_get_incomplete_reason(dataset, events).value,
    )


def format_delays(timeliness: Timeliness) -> str:
    """Return the quantiles and the source of the delays in `timeliness`, or why they are unknown."""
    if timeliness["incomplete_reason"] == IncompleteReason.REPORT_DATES:
        return "None."
    if timeliness["delay_source"] is None:
        return f"Unknown. They need a report_date column, or {MIN_EXPORT_COUNT} stored versions with different dates."
    is_from_versions = timeliness["delay_source"] == DelaySource.VERSIONS
    source = f"{timeliness['version_count']} stored versions" if is_from_versions else "the report_date column"
    if not timeliness["delay_quantile_days"]:
        return (
            f"Not yet known from {source}. They need {MIN_EVENT_COUNT} {timeliness['role']} and "
            f"{MIN_HISTORY_DAYS} days of reports."
        )
    quantiles = [
        f"{float(share):.0%} within {_format_periods(days, 'day')}"
        for share, days in timeliness["delay_quantile_days"].items()
    ]
    sample = f"{timeliness['delay_sample_size']:,} recent {timeliness['role']}"
    return f"Reported: {', '.join(quantiles)}. Estimated from {source}, on {sample}."


def format_incomplete_periods(timeliness: Timeliness) -> str:
    """Return which periods of `timeliness` are incomplete, and why."""
    reason = _REASON_TEXTS[IncompleteReason(timeliness["incomplete_reason"])]
    if not timeliness["incomplete_periods"]:
        return f"No {timeliness['period']}. {reason}"
    periods = _format_periods(timeliness["incomplete_periods"], timeliness["period"])
    return f"The last {periods}, from {timeliness['first_incomplete_date']}. {reason}"


def _get_incomplete_reason(dataset: Dataset, events: Events) -> IncompleteReason:
    if dataset.spec.incomplete_days is not None:
        return IncompleteReason.INCOMPLETE_DAYS
    if events.delays is not None:
        return IncompleteReason.DELAYS
    if events.estimate_incomplete_days():
        return IncompleteReason.UNKNOWN_DELAYS if events.report_history is None else IncompleteReason.FEW_REPORTS
    if dataset.ends_within_month(events):
        return IncompleteReason.DATA_THROUGH
    return IncompleteReason.REPORT_DATES if events.date_type is DateType.REPORT else IncompleteReason.COUNT_TABLE


def _format_periods(period_count: int, unit: str) -> str:
    return f"{period_count:,} {unit}" if period_count == 1 else f"{period_count:,} {unit}s"
