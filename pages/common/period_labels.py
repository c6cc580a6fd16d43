"""Dates as text, at the precision of the data's period."""

from datetime import date

from epicarta.components.formatting import format_date
from epicarta.data.period import Period


def format_period_date(value: date, period: Period) -> str:
    """Return `value`, the date of a `period`, as `format_date` does, but a month in the form "May 2021"."""
    return f"{value:%b %Y}" if period is Period.MONTH else format_date(value)


def format_data_end(value: date, period: Period) -> str:
    """Return the end of data whose last `period` has the date `value`. A fortnight or a month is named as such."""
    return format_date(value) if period.analysis_period is Period.WEEK else period.format_date(value)
