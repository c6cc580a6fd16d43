"""Parsing of the labels of whole periods, such as `2024-W05`, `W5 2024`, `202405` and `May 2024`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from epicarta.data.errors import InputError
from epicarta.data.parsing.month_names import find_month_number
from epicarta.data.spec import MMWR_NAME_PATTERN, DatedSource, WeekSystem

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NUMBER = r"(?P<number>\d\d?)"
_SEPARATOR = r"[-/_.,: ]*"
_WEEK_WORD = (
    rf"(?P<word>(?P<weekday>{'|'.join(_WEEKDAYS)})w|biw|(?:epi|mmwr|iso)[-_ ]?(?:week|wk|w)|week|wk|[kec]?w"
    r"|se?|sem|semana(?: epidemiol[oó]gica)?|semaine|settimana|woche)"
)
_WEEK_PATTERNS = (
    re.compile(rf"(?i){_YEAR}{_SEPARATOR}{_WEEK_WORD}{_SEPARATOR}{_NUMBER}(?:-(?P<day>[1-7]))?"),
    re.compile(rf"(?i){_WEEK_WORD}{_SEPARATOR}{_NUMBER}(?:[-/_., ]+| of | de | \(){_YEAR}\)?"),
    re.compile(rf"{_YEAR}年第?{_NUMBER}(?P<word>[周週])"),
)
_MONTH_PATTERNS = (
    re.compile(rf"(?i){_YEAR}{_SEPARATOR}[M年]{_NUMBER}月?"),
    re.compile(rf"(?P<name>[A-Za-z]{{3,9}}){_SEPARATOR}{_YEAR}"),
    re.compile(rf"{_YEAR}{_SEPARATOR}(?P<name>[A-Za-z]{{3,9}})\.?"),
)
_SHORT_MONTH_PATTERN = re.compile(r"(?P<name>[A-Za-z]{3,9})[-/' ]+(?P<year>\d\d)")
_QUARTER_PATTERN = re.compile(rf"(?i){_YEAR}{_SEPARATOR}Q(?P<number>[1-4])")
_COMPACT_PATTERN = re.compile(rf"{_YEAR}(?P<number>[0-5]\d)(?:\.0)?")
_NUMBERED_PATTERNS = (_COMPACT_PATTERN, re.compile(rf"{_YEAR}[-/_ ]{_NUMBER}"), re.compile(rf"{_NUMBER}[-/.]{_YEAR}"))
_WEEK_NAME_PATTERN = re.compile(r"(?i)week|woche|seman|semaine|settimana|(?<![a-z])(wk|kw|ew|se|sem)(?![a-z])|[周週]")
_MONTH_NAME_PATTERN = re.compile(r"(?i)month|monat|(?<![a-z])(m[eê]s|mois|mese)(?![a-z])|月")


@dataclass(frozen=True)
class PeriodLabels:
    """The first day of each value that is the label of a period."""

    dates: dict[str, date]
    note: str | None  # for the data report: how the labels were read


def parse_period_labels(
    values: Sequence[str], full_date_count: int, source: DatedSource, column: str, error_context: str
) -> PeriodLabels:
    """Return the weeks, months and quarters among the distinct `values` of `column`, a column of `source`.

    The column also has `full_date_count` distinct full dates. If those are more, a month is an incomplete date and
    is not returned. Raises `InputError`, prefixed with `error_context`, if `202401` could be a week, month or day.
    """
    week_matches = _match_values(values, _WEEK_PATTERNS)
    month_matches = _match_values(values, _MONTH_PATTERNS) or _match_short_months(values)
    numbered_matches = _match_values(values, _NUMBERED_PATTERNS)
    if len(numbered_matches) <= full_date_count:
        numbered_matches = {}
    if numbered_matches and _are_weeks(numbered_matches, source, column, error_context):
        week_matches |= numbered_matches
    else:
        month_matches |= numbered_matches

    dates: dict[str, date] = {}
    note = None
    if len(month_matches) > full_date_count:
        dates |= _parse_months(month_matches)
        note = "Read the dates as months; each is dated by its first day."
    for value, match in _match_values(values, [_QUARTER_PATTERN]).items():
        dates[value] = date(int(match["year"]), 3 * int(match["number"]) - 2, 1)
    for value, match in week_matches.items():
        weekday = _get_first_weekday(match, source, column)
        with suppress(ValueError):
            dates[value] = _parse_week(match, weekday)
        systems = {0: "ISO weeks, from Monday", 6: "MMWR weeks, from Sunday"}
        system = systems.get(weekday, f"weeks from {_WEEKDAYS[weekday].title()}")
        note = f"Read weeks as {system}; each is dated by its first day."
    return PeriodLabels(dates, note)


def _match_values(values: Sequence[str], patterns: Sequence[re.Pattern[str]]) -> dict[str, re.Match[str]]:
    matches = {value: match for pattern in patterns for value in values if (match := pattern.fullmatch(value))}
    return {
        value: match
        for value, match in matches.items()
        if "name" not in match.groupdict() or find_month_number(match["name"])
    }


def _match_short_months(values: Sequence[str]) -> dict[str, re.Match[str]]:
    """Return the values like `Jan-24` if their numbers are consecutive past years, and not the days of a month."""
    matches = _match_values(values, [_SHORT_MONTH_PATTERN])
    years = {int(match["year"]) for match in matches.values()}
    if len(matches) <= len(years) or max(years) > date.today().year % 100:
        return {}
    return matches if max(years) - min(years) < len(years) else {}


def _are_weeks(matches: dict[str, re.Match[str]], source: DatedSource, column: str, error_context: str) -> bool:
    """Return whether the year and number pairs in `matches` are weeks, and not months."""
    if source.weeks or source.period == "week":
        return True
    if source.period == "month" or _MONTH_NAME_PATTERN.search(column):
        return False
    if _WEEK_NAME_PATTERN.search(column):
        return True
    numbers = [int(match["number"]) for match in matches.values()]
    are_weeks = sum(number > 12 for number in numbers) > len(numbers) / 20
    is_compact = all(map(_COMPACT_PATTERN.fullmatch, matches))
    could_be_days = max(numbers) <= 31 and all(1 <= int(match["year"][2:]) <= 12 for match in matches.values())
    if is_compact and (could_be_days if are_weeks else 12 not in numbers):
        raise InputError(
            f"{error_context}: dates like {next(iter(matches))} could be weeks, months or days. "
            'Set weeks = "iso" or "mmwr", or period = "month", or date_order = "ymd".'
        )
    return are_weeks


def _parse_months(matches: dict[str, re.Match[str]]) -> dict[str, date]:
    dates = {}
    for value, match in matches.items():
        year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
        month = find_month_number(match["name"]) if "name" in match.groupdict() else int(match["number"])
        if month and month <= 12:
            dates[value] = date(year, month, 1)
    return dates


def _get_first_weekday(match: re.Match[str], source: DatedSource, column: str) -> int:
    """Return the weekday on which the week in `match` starts, from 0 for Monday."""
    groups = match.groupdict()
    if groups.get("weekday"):
        return _WEEKDAYS.index(groups["weekday"].lower())
    if source.weeks:
        return 6 if source.weeks is WeekSystem.MMWR else 0
    names = f"{groups.get('word', '')} {column}"
    return 6 if MMWR_NAME_PATTERN.search(names) or re.search(r"\bSE\b", names) else 0


def _parse_week(match: re.Match[str], first_weekday: int) -> date:
    """Return the date of the week in `match`. Raises `ValueError` if its year has no such week."""
    groups = match.groupdict()
    year = int(groups["year"])
    week = int(groups["number"])
    if groups.get("word", "").lower() == "biw":  # the fortnights of DHIS2
        week = 2 * week - 1
    start = _compute_first_week_start(year, first_weekday) + timedelta(weeks=week - 1)
    if week < 1 or start >= _compute_first_week_start(year + 1, first_weekday):
        raise ValueError(f"The year {year} has no week {week}.")
    return start + timedelta(int(groups.get("day") or 1) - 1)


def _compute_first_week_start(year: int, first_weekday: int) -> date:
    """Return the first day of week 1, which contains 4 January in every system."""
    anchor = date(year, 1, 4)
    return anchor - timedelta((anchor.weekday() - first_weekday) % 7)
