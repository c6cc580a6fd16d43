"""The dates of a table: from a date column, from a year with a week or a month, or from the header."""

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.data.parsing.dates import parse_dates
from epicarta.data.parsing.numbers import MISSING_PATTERN
from epicarta.data.readers.tables import Table
from epicarta.data.spec import DatedSource
from epicarta.data.validation.report import FileReport, RejectionReason, format_rows

_YEAR_PATTERN = r"(?:19|20)\d\d"


def read_dates(table: Table, source: DatedSource, report: FileReport) -> pd.Series:
    """Return the date of each row of `table` as `source` maps it, and reject the rows without one in `report`.

    Raises `InputError` if most cells are not dates, or their format is ambiguous.
    """
    text = table.get_text(str(source.date or source.week or source.month))
    error_context = f"{table.file_name}, column '{text.name}'"
    if not source.date:
        _check_single_year(text, source, error_context)
        text = _join_years(_read_years(table, source), text, has_weeks=bool(source.week))
    dates, unreadable_rows = parse_date_column(text, source, error_context, report)
    report.reject_rows(unreadable_rows, RejectionReason.UNREADABLE_DATE)
    report.reject_rows(dates.index[dates.isna()], RejectionReason.MISSING_DATE)
    return dates


def parse_date_column(
    text: pd.Series, source: DatedSource, error_context: str, report: FileReport, noun: str = "date"
) -> tuple[pd.Series, pd.Index]:
    """Return the dates in `text`, a column of `source`, and the rows that hold neither a date nor a missing value.

    Repairs go to `report`. Raises `InputError`, with `error_context` and `noun`, if most cells are not dates.
    """
    dates = parse_dates(text, source, error_context, report)
    undated = text[dates.isna()]
    unreadable_rows = undated.index[~undated.str.fullmatch(MISSING_PATTERN)]
    if len(undated) == len(text) or len(unreadable_rows) > max(dates.count(), 2):
        raise InputError(
            f"{error_context}: no {noun} can be read in {format_rows(undated.index)}. Check the column, and write "
            "dates as 2024-01-31, weeks as 2024-W05 or months as 2024-01. A week or month without its year needs the "
            "key week or month, and year."
        )
    return dates, unreadable_rows


def read_header_dates(table: Table, columns: pd.Series, source: DatedSource, report: FileReport) -> pd.DataFrame:
    """Return the dates in the names `columns` of `table`, with NaT for other names, and repairs in `report`.

    The result has one row. If `source.year` is a column, which completes names such as `Week 1` or `Jan`, it has one
    for each row of `table`.
    """
    names = columns.str.replace(r" #\d+$", "", regex=True).rename(None)
    error_context = f"{table.file_name}, header"
    if not source.year:
        return pd.DataFrame([parse_dates(names, source, error_context, report).to_numpy()], columns=columns)
    _check_single_year(names, source, error_context)
    year_indices, years = pd.factorize(_read_years(table, source))
    has_weeks = bool(source.weeks or names.str.match(r"(?i)(epi.?)?(week|wk|[ke]?w|semana|se)\W*\d").any())
    repeated_names = pd.Series(np.tile(names, len(years)), dtype="str")
    labels = _join_years(pd.Series(years.repeat(len(names))), repeated_names, has_weeks=has_weeks)
    dates = parse_dates(labels, source, error_context, report).to_numpy().reshape(len(years), -1)
    return pd.DataFrame(dates[year_indices] if len(years) > 1 else dates, columns=columns)


def _read_years(table: Table, source: DatedSource) -> pd.Series:
    if source.fixed_year:
        return pd.Series(source.year, table.cells.index, dtype="str")
    return table.get_text(str(source.year)).str.removesuffix(".0")


def _join_years(years: pd.Series, labels: pd.Series, *, has_weeks: bool) -> pd.Series:
    """Return each of `labels`, a week or a month, with its entry of `years`, unless it has a year of its own."""
    labels = labels.str.removesuffix(".0").str.removesuffix("月")
    numbered_labels = labels.str.replace(r"^(\d\d?)$", r"W\1" if has_weeks else r"M\1", regex=True)
    joined_labels = (years + " " + numbered_labels).rename(labels.name)
    return joined_labels.mask(labels.str.contains(_YEAR_PATTERN) | labels.eq(""), labels)


def _check_single_year(labels: pd.Series, source: DatedSource, error_context: str) -> None:
    """Raise `InputError` if `source` gives one year, and the week numbers in `labels` start again, as a season's do."""
    if not source.fixed_year:
        return
    weeks = pd.to_numeric(labels.drop_duplicates().str.extract(r"^\D*(\d\d?)$", expand=False)).dropna().to_numpy()
    steps = np.diff(weeks)
    if (steps < -40).any() and (steps > 0).mean() > 0.8:
        raise InputError(
            f"{error_context}: the weeks run into the next year, so year = {source.fixed_year} cannot apply to all. "
            "Add a column of years, and name it as year."
        )
