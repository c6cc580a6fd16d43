"""Parsing of dates. A column has one date order, and a timestamp keeps its local date."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
from dateutil import parser

from epicarta.data.errors import InputError
from epicarta.data.parsing.month_names import translate_month_names
from epicarta.data.parsing.period_labels import parse_period_labels
from epicarta.data.spec import DatedSource, DateOrder, WeekSystem
from epicarta.data.validation.report import FileReport

MIN_SERIAL_YEAR = 1990  # earlier serial dates are more likely day numbers from another origin
MIN_SWAPPED_DATES = 3

_FULL_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_RANGE_PATTERN = rf"^(?:\w*W\w* ?\d\d? )?({_FULL_DATE})\s*(?:/|-|–|_|~|to|bis|al?|au)\s*{_FULL_DATE}$"
_TIME_SUFFIX_PATTERN = r"(?:T|,?\s+)\d{1,2}:\d\d.*$"
_DELIMITED_DATE_PATTERN = re.compile(
    r"(?P<first>\d{1,4})\s*(?P<separator>[-/.年])\s*(?P<second>\d{1,2})\s*[-/.月]\s*(?P<third>\d{1,4})[.日]?"
)
_COMPACT_DATE_PATTERN = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?")
_SIX_DIGIT_PATTERN = re.compile(r"(?P<first>\d\d)(?P<second>\d\d)(?P<third>\d\d)(?:\.0)?")
_SERIAL_DATE_PATTERN = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MAX_TEXTUAL_DATE_LENGTH = 40


def parse_dates(
    text: pd.Series, source: DatedSource, error_context: str, report: FileReport | None = None
) -> pd.Series:
    """Return `text` as dates, with NaT for a cell that is not one. A week, month or range gives its first day.

    `source` supplies `date_order`, `date_origin`, `weeks` and `period`, and the name of `text` is a further hint.
    Repairs and questions go to `report`. Raises `InputError`, prefixed with `error_context`, if the format is
    neither given nor evident from the column.
    """
    timestamp_indices, timestamps = pd.factorize(text)
    date_indices, date_strings = pd.factorize(timestamps.str.replace(_TIME_SUFFIX_PATTERN, "", regex=True))
    date_strings = date_strings.str.replace(_RANGE_PATTERN, r"\1", regex=True)
    values = translate_month_names([unicodedata.normalize("NFKC", value).lstrip("'") for value in date_strings])
    order = source.date_order or _infer_date_order(values, error_context)
    dates = {value: parsed for value in values if (parsed := _parse_date(value, order, source))}
    if not source.date_order:
        _check_year_position(dates, error_context)
    other_values = [value for value in values if value not in dates]
    labels = parse_period_labels(other_values, len(dates), source, str(text.name or ""), error_context)
    if not dates and not labels.dates and any(map(_SIX_DIGIT_PATTERN.fullmatch, values)) and not source.date_order:
        raise InputError(f'{error_context}: no date can be read. For six digits, set date_order, as in "ymd".')
    if report:
        if labels.note and labels.note not in report.repairs:
            report.repairs.append(labels.note)
        _report_serial_dates(dates, source, report)
        dates |= _restore_swapped_dates(dates, source, report)
    dates |= labels.dates
    parsed_dates = np.array([dates.get(value) for value in values], "datetime64[s]")
    return pd.Series(parsed_dates[date_indices][timestamp_indices], text.index)


def find_date_cells(text: pd.Series, *, allow_numbers: bool) -> pd.Series:
    """Return which cells of `text` are dates in some format.

    Serial dates and six-digit labels need `allow_numbers`, since area codes look alike.
    """
    is_date = pd.Series(False, text.index)
    for order in DateOrder:
        weeks = None if order is DateOrder.YMD else WeekSystem.ISO
        source = DatedSource(file="", date_order=order, weeks=weeks)
        with suppress(InputError):  # the other orders have read such labels as weeks
            is_date |= parse_dates(text, source, "").notna()
    return is_date if allow_numbers else is_date & ~text.str.fullmatch(r"\d{5,6}([.,]\d+)?|\d\d?\.\d{4}")


def _infer_date_order(values: Sequence[str], error_context: str) -> DateOrder:
    """Return the order of the dates in `values` that do not start with the year."""
    matches = [match for match in map(_DELIMITED_DATE_PATTERN.fullmatch, values) if match and len(match["first"]) < 3]
    day_first_count = sum(int(match["first"]) > 12 >= int(match["second"]) for match in matches)
    month_first_count = sum(int(match["second"]) > 12 >= int(match["first"]) for match in matches)
    order_dependent = [match[0] for match in matches if int(match["first"]) != int(match["second"])]
    if day_first_count > 10 * month_first_count or not order_dependent:
        return DateOrder.DMY
    if month_first_count > 10 * day_first_count:
        return DateOrder.MDY
    if not month_first_count and all(match["separator"] == "." for match in matches):
        return DateOrder.DMY
    problem = "are written both day first and month first" if day_first_count else "could be day first or month first"
    raise InputError(
        f"{error_context}: dates like {order_dependent[0]} {problem}. "
        'Write them as 2024-01-31, or set date_order = "dmy" or "mdy".'
    )


def _check_year_position(dates: Mapping[str, date], error_context: str) -> None:
    """Raise `InputError` if the `dates` with two-digit years would be closer together with the year first."""
    matches = [match for match in map(_DELIMITED_DATE_PATTERN.fullmatch, dates) if match]
    matches = [match for match in matches if len(match["first"]) == 2 and len(match["third"]) <= 2]
    with suppress(ValueError):  # a date is invalid with the year first, or there is none
        year_first_dates = [_parse_delimited_date(match, DateOrder.YMD) for match in matches]
        if _compute_span(year_first_dates) < _compute_span([dates[match[0]] for match in matches]):
            raise InputError(
                f"{error_context}: dates like {matches[0][0]} could have the year first or last. "
                'Write them as 2024-01-31, or set date_order = "ymd", "dmy" or "mdy".'
            )


def _report_serial_dates(dates: Mapping[str, date], source: DatedSource, report: FileReport) -> None:
    serial_dates = sorted(parsed for value, parsed in dates.items() if _SERIAL_DATE_PATTERN.fullmatch(value))
    if source.date_origin or len(serial_dates) <= len(dates) / 2:
        return
    reading = f"Read day numbers as spreadsheet dates, from {serial_dates[0]} to {serial_dates[-1]}."
    if serial_dates[-1].year < MIN_SERIAL_YEAR:
        report.questions.append(
            f"{reading} Name their day 0: date_origin = 1960-01-01 for Stata and SAS, 1970-01-01 for R, "
            f"or {_SPREADSHEET_EPOCH} for a spreadsheet."
        )
    else:
        report.repairs.append(f"{reading} If that is 4 years early, set date_origin = 1904-01-01.")


def _restore_swapped_dates(dates: Mapping[str, date], source: DatedSource, report: FileReport) -> dict[str, date]:
    """Return the true dates of the cells whose day and month a spreadsheet has exchanged.

    With the wrong date order, it converts the days up to 12 to typed dates, and leaves the other days as text.
    """
    typed_dates = {
        value: parsed
        for value, parsed in dates.items()
        if value == parsed.isoformat() or _SERIAL_DATE_PATTERN.fullmatch(value)
    }
    text_dates = [parsed for value, parsed in dates.items() if value not in typed_dates]
    if min(len(typed_dates), len(text_dates)) < MIN_SWAPPED_DATES:
        return {}
    if any(parsed.day > 12 for parsed in typed_dates.values()) or any(parsed.day <= 12 for parsed in text_dates):
        return {}
    restored_dates = {value: date(parsed.year, parsed.day, parsed.month) for value, parsed in typed_dates.items()}
    if np.std(_list_ordinals([*restored_dates.values(), *text_dates])) >= np.std(_list_ordinals(dates.values())):
        return {}
    evidence = "Every typed date has a day of 12 or less, and every text date a later day"
    if source.date_order:
        report.repairs.append(f"{evidence}: exchanged day and month in the typed dates.")
        return restored_dates
    report.questions.append(
        f'{evidence}, so a spreadsheet has exchanged day and month. To undo that, set date_order = "dmy" or "mdy", '
        "the order of the text dates."
    )
    return {}


def _list_ordinals(dates: Iterable[date]) -> list[int]:
    return [parsed.toordinal() for parsed in dates]


def _compute_span(dates: Sequence[date]) -> timedelta:
    return max(dates) - min(dates)


def _parse_date(value: str, order: DateOrder, source: DatedSource) -> date | None:
    """Return the day in `value`, or None. Six digits are a day only if `source` has a `date_order` and no period."""
    with suppress(ValueError, OverflowError):
        if match := _DELIMITED_DATE_PATTERN.fullmatch(value):
            return _parse_delimited_date(match, order)
        if match := _COMPACT_DATE_PATTERN.fullmatch(value):
            return date(*map(int, match.groups()))
        if match := _SERIAL_DATE_PATTERN.fullmatch(value):
            return (source.date_origin or _SPREADSHEET_EPOCH) + timedelta(int(match[1]))
        if match := _SIX_DIGIT_PATTERN.fullmatch(value):
            is_day = source.date_order and not source.weeks and source.period != "month"
            return _parse_delimited_date(match, order) if is_day else None
        if len(value) < _MAX_TEXTUAL_DATE_LENGTH and re.search("[A-Za-z]{3}", value):
            return _parse_textual_date(value, order)
    return None


def _parse_delimited_date(match: re.Match[str], order: DateOrder) -> date:
    if len(match["first"]) > 2:
        order = DateOrder.YMD
    components = dict(zip(order.value, match.group("first", "second", "third"), strict=True))
    year = datetime.strptime(components["y"], "%y" if len(components["y"]) == 2 else "%Y").year
    return date(year, int(components["m"]), int(components["d"]))


def _parse_textual_date(value: str, order: DateOrder) -> date | None:
    """Parse a date with a month name. Two different defaults agree only if `value` has day, month and year."""
    first_result, second_result = (
        parser.parse(value, default=default, dayfirst=True, yearfirst=order is DateOrder.YMD, ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    return first_result if first_result == second_result else None
