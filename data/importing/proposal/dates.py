"""The choice of the columns that date the rows of a table."""

import math
from contextlib import suppress
from datetime import date

import pandas as pd

from epicarta.data.errors import InputError
from epicarta.data.importing.profile import ANY_NAME_PATTERN, DATE_NAME_PATTERN, ColumnType, FileProfile
from epicarta.data.importing.proposal.result import SectionProposal, get_first
from epicarta.data.parsing.dates import parse_dates
from epicarta.data.spec import MMWR_NAME_PATTERN, DatedSource, DateOrder, DateType, RawSection, WeekSystem

DATE_KEYS = ("date", "year", "month", "week")
MIN_DATED_SHARE = 0.5  # of the rows with a report date
MIN_ORDERED_SHARE = 0.9
MAX_MEDIAN_DELAY_DAYS = 28  # after a date whose name does not show what it is

# Patterns for column names. An earlier alternative takes precedence.
BIRTH_PATTERN = r"birth|\bdob\b|geburt|nacim|nasc|naissance"
ONSET_PATTERN = r"onset|symptom|erkrank|refdatum|inicio|sin pri|發病|发病"
EVENT_DATE_PATTERN = r"reference|specimen|sample|collect|diagnos|event|admi(ssion|t)|hospitali"
PLAIN_DATE_PATTERN = r"^(date|day|week|datum|fecha)$"
REPORT_DATE_PATTERN = r"report|notif|meld|通報|报告|received|publi|^(as of|issue|version)( date)?$|entered|regist"
YEAR_PATTERN = r"(year|jahr)$|year\b|\b(yr|ano|anio|annee|anno|jaar)\b|年份?$"
WEEK_PATTERN = r"week\b|woche\b|\b(wk|kw|ew|se|sem|semana|semaine|settimana)\b|週|周"
MONTH_PATTERN = r"month\b|monat\b|\b(mes|mois|mese|maand)\b|月份?$"
FLUVIEW_PATTERN = r"^(ilitotal|% weighted ili|total specimens)$"


def propose_date_keys(profile: FileProfile) -> SectionProposal:
    """Return a section with the file and the date keys of `profile`. A constant date or a birth date ranks last."""
    section = SectionProposal({"file": profile.file_name})
    name_pattern = f"{ONSET_PATTERN}|^date$|{DATE_NAME_PATTERN}|{ANY_NAME_PATTERN}"
    date_columns = profile.find_columns(name_pattern, ColumnType.DATE)
    birth_columns = profile.find_columns(BIRTH_PATTERN, ColumnType.DATE)
    usable_columns = [
        name for name in date_columns if len(profile.get_distinct_values(name)) > 1 and name not in birth_columns
    ]
    if usable_columns:
        section.keys |= _propose_date_columns(profile, usable_columns)
    elif not _add_calendar_keys(profile, section) and date_columns:
        section.keys |= _propose_date_columns(profile, date_columns[:1])
    return section


def list_date_columns(keys: RawSection) -> list[str]:
    """Return the columns that date the rows under the section `keys`."""
    return [keys[key] for key in DATE_KEYS if key in keys]


def find_year_column(profile: FileProfile) -> str | None:
    """Return the column that is named like a year and holds years, or None."""
    columns = profile.find_columns(YEAR_PATTERN, ColumnType.INTEGER)
    return get_first(name for name in columns if profile.get_numbers(name).between(1900, 2100).mean() > 0.5)


def parse_sample_dates(profile: FileProfile, keys: RawSection) -> pd.Series:
    """Return the approximate date of each sampled row under the section `keys`, with NaT where it is unknown."""
    if "date" in keys:
        return _parse_leniently(profile.sample.get_text(keys["date"]))
    period_key, period_days = ("week", 7) if "week" in keys else ("month", 30)
    year_text = profile.sample.get_text(keys["year"]).str[:4] if "year" in keys else str(date.today().year)
    years = pd.to_datetime(year_text, format="%Y", errors="coerce")
    numbers = pd.to_numeric(profile.sample.get_text(keys[period_key]).str.extract(r"(\d\d?)", expand=False))
    return pd.to_timedelta(period_days * (numbers.fillna(1) - 1), "D") + years


def find_median_year(profile: FileProfile, keys: RawSection) -> int | None:
    """Return the median year of the dates of `profile` under the section `keys`, or None if none can be read."""
    if profile.has_dates_across:
        names = pd.Series(profile.sample.cells.columns.difference(list(profile.column_types)), dtype="str")
        dates = _parse_leniently(names)
    else:
        dates = parse_sample_dates(profile, keys)
    return round(dates.dt.year.median()) if dates.count() else None


def _parse_leniently(text: pd.Series) -> pd.Series:
    """Return `text` as dates in any order that reads it. Where the order is ambiguous, the reader will ask for it."""
    for date_order in (None, *DateOrder):
        with suppress(InputError):
            return parse_dates(text, DatedSource(file="", date_order=date_order), "")
    return pd.Series(pd.NaT, text.index, "datetime64[s]")


def _parse_column(profile: FileProfile, column: str) -> pd.Series:
    return parse_dates(profile.sample.get_text(column), DatedSource(file=""), "")


def _add_calendar_keys(profile: FileProfile, section: SectionProposal) -> bool:
    """Add `year` with `week` or `month` to `section`, and return whether `profile` has such columns."""
    types = (ColumnType.INTEGER, ColumnType.TEXT)
    year_column = find_year_column(profile)
    week_column = get_first(
        name
        for name in profile.find_columns(WEEK_PATTERN, *types)
        if name != year_column and profile.sample.get_text(name).str.fullmatch(r"\D*[0-5]?\d(\.0)?").mean() > 0.9
    )
    month_column = get_first(name for name in profile.find_columns(MONTH_PATTERN, *types) if name != year_column)
    if week_column:
        section.set_keys(year=year_column, week=week_column)
        _add_week_system(profile, section)
    elif year_column and month_column:
        section.set_keys(year=year_column, month=month_column)
    if week_column and not year_column:
        section.notes.append(f"{profile.file_name} has weeks without a year. Give the year, as in year = 2024.")
    return bool(list_date_columns(section.keys))


def _add_week_system(profile: FileProfile, section: SectionProposal) -> None:
    """Set `weeks` by the name of the column, by the columns of FluView, or by a week 53 that ISO does not have."""
    is_week_53 = profile.sample.get_text(section.keys["week"]).str.contains("53")
    long_years = set(profile.get_numbers(section.keys["year"])[is_week_53]) if "year" in section.keys else set()
    is_mmwr = (
        MMWR_NAME_PATTERN.search(section.keys["week"])
        or profile.find_columns(FLUVIEW_PATTERN, *ColumnType)
        or any(date(int(year), 12, 28).isocalendar().week == 52 for year in long_years if 1900 < year < 2200)
    )
    section.keys["weeks"] = WeekSystem.MMWR.value if is_mmwr else WeekSystem.ISO.value
    if not is_mmwr:
        section.notes.append(f"The weeks of {profile.file_name} are taken as ISO weeks, which start on Monday.")


def _propose_date_columns(profile: FileProfile, columns: list[str]) -> RawSection:
    """Return `date`, and `date_type` and `report_date` where the names of the ranked date `columns` show them.

    `date_type = "report"` is never proposed, since it turns off the protection against late reports.
    """
    event_columns = profile.find_columns(f"{ONSET_PATTERN}|{EVENT_DATE_PATTERN}", ColumnType.DATE)
    plain_columns = profile.find_columns(PLAIN_DATE_PATTERN, ColumnType.DATE)
    onset_columns = profile.find_columns(ONSET_PATTERN, ColumnType.DATE)
    report_columns = [name for name in profile.find_columns(REPORT_DATE_PATTERN, ColumnType.DATE) if name in columns]
    if set(onset_columns) <= set(report_columns):  # `reported_onset` is an onset, unless another column is one
        report_columns = [name for name in report_columns if name not in onset_columns]
    for column in (name for name in columns if name not in report_columns):
        max_delay_days = math.inf if column in (*event_columns, *plain_columns) else MAX_MEDIAN_DELAY_DAYS
        # `onset_report_date` belongs to `onset_date`, and `dx_report_date` does not.
        is_onset = column in onset_columns
        for report_column in sorted(report_columns, key=lambda name: (name in onset_columns) != is_onset):
            if _precedes_report(profile, column, report_column, max_delay_days):
                return {"date": column, "date_type": DateType.ONSET.value, "report_date": report_column}
    section = {"date": columns[0]}
    if columns[0] in event_columns and columns[0] not in report_columns:
        section["date_type"] = DateType.ONSET.value
    return section


def _precedes_report(profile: FileProfile, column: str, report_column: str, max_delay_days: float) -> bool:
    """Return whether `column` is mostly filled, and `report_column` follows it by a median up to `max_delay_days`."""
    try:
        dates = _parse_column(profile, column)
        report_dates = _parse_column(profile, report_column)
    except InputError:  # the date order is ambiguous, so only the names can decide
        return math.isinf(max_delay_days)
    delay_days = (report_dates - dates).dt.days.dropna()
    if dates.count() < MIN_DATED_SHARE * report_dates.count() or not delay_days.any():
        return False
    return bool((delay_days >= 0).mean() >= MIN_ORDERED_SHARE and delay_days.median() <= max_delay_days)
