"""The schema of the dataset file, which maps input files and their columns to roles."""

import datetime
import re
import tomllib
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from epicarta.data.errors import InputError, format_suggestion

MMWR_NAME_PATTERN = re.compile(r"(?i)mmwr|(?<![a-z])(epi|ew(?![a-z]))")

RawSection = dict[str, Any]  # a TOML table before validation, which may be incomplete or invalid
PeriodName = Literal["day", "week", "fortnight", "month"]
OneOrMany = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Layout(StrEnum):
    """The arrangement of a table of events."""

    ROWS = "rows"
    DATES_ACROSS = "dates-across"
    AREAS_ACROSS = "areas-across"


class DateOrder(StrEnum):
    """The order of day, month and year in a numeric date."""

    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class DateType(StrEnum):
    """What the date of a row is. `ONSET` stands for any event that is reported later, such as a sample or a death."""

    ONSET = "onset"
    REPORT = "report"


class WeekSystem(StrEnum):
    """A week numbering. ISO weeks start on Monday, and MMWR weeks on Sunday."""

    ISO = "iso"
    MMWR = "mmwr"


class Section(BaseModel):
    """A table of the dataset file. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is not a key here. {format_suggestion(key, cls.model_fields)}")
        return values


def define_key(title: str, description: str, default: Any = None, **constraints: Any) -> Any:
    """Return a pydantic field with `constraints`, and the `title` and `description` that the import form shows.

    A `default` of `...` makes the key required.
    """
    return Field(default, title=title, description=description, **constraints)


Crs = Annotated[str | None, Field(title="Projection", description="Where coordinates are not degrees, as EPSG:3826.")]
Lat = Annotated[str | None, Field(title="Latitude", description="In degrees, or the northing of a projection.")]
Lon = Annotated[str | None, Field(title="Longitude", description="In degrees, or the easting of a projection.")]


class Source(Section):
    """An input file and its row filter."""

    file: str = define_key("File", "The file to read.", ...)
    where: dict[str, OneOrMany] = define_key("Only rows where", "Keep the rows with one of these values.", {})


class TableSource(Source):
    """A file that holds a table."""

    sheet: str | None = define_key("Sheet", "Needed when several sheets of a workbook have these columns.")
    encoding: str | None = define_key("Encoding", "Needed unless it is UTF-8, UTF-16 or Windows-1252.")
    decimal: Literal[".", ","] | None = define_key("Decimal mark", "Needed when 1.234 could be read both ways.")
    header: list[str] | None = define_key("Column names", "For a file without a header.")


class DatedSource(TableSource):
    """A table whose rows have a date and optionally a count."""

    date: str | None = define_key("Date", "The day or week of each row. Onset is best.")
    report_date: str | None = define_key("Report date", "The day on which each row became known.")
    date_order: DateOrder | None = define_key("Date order", "Needed when 03/04 could be both.")
    date_origin: datetime.date | None = define_key("Day 0", "For day numbers: 1960-01-01 in Stata and SAS.")
    year: str | None = define_key("Year", "A column, or the year itself. With weeks or months, in place of a date.")
    month: str | None = define_key("Month", "With a year, in place of a date.")
    week: str | None = define_key("Week", "With a year, in place of a date.")
    weeks: WeekSystem | None = define_key("Weeks are", "How weeks are numbered.")
    period: PeriodName | None = define_key("Period", "Needed when the dates are irregular. Rows are summed into it.")
    count: str | None = define_key("Count", "With none, each row is one case.")

    @property
    def fixed_year(self) -> int | None:
        """The value of `year` if it is a year, and not the name of a column."""
        return int(self.year) if self.year and re.fullmatch("(19|20)[0-9]{2}", self.year) else None

    @property
    def date_columns(self) -> list[str]:
        """The columns that give the date and the report date."""
        year_column = None if self.fixed_year else self.year
        return [name for name in (self.date, self.report_date, year_column, self.month, self.week) if name]

    def _check_date_columns(self) -> None:
        if not self.date and not (self.year and (self.week or self.month)):
            raise ValueError('name the column of dates, as in date = "onset" (or name year, and week or month)')
        if not self.date and self.week and not (self.weeks or MMWR_NAME_PATTERN.search(self.week)):
            raise ValueError('specify how the weeks are numbered: weeks = "iso" or weeks = "mmwr"')
        if self.report_date and self.report_date == self.date:
            raise ValueError(f"'{self.date}' is both date and report_date. Remove report_date")


class EventSource(DatedSource):
    """A table of cases or deaths."""

    layout: Layout = define_key("Layout", "How the table is arranged.", Layout.ROWS)
    date_type: DateType | None = define_key("The date is", "By onset, the latest days are incomplete.")
    cumulative: bool | None = define_key("Counts are", "Needed when the counts only ever rise.")
    area: str | None = define_key("Area", "The code of each row's area, as the boundaries have it.")
    columns: list[str] | None = None
    strata: OneOrMany | None = define_key("Add up over", "The columns whose rows are parts of one count, such as age.")
    totals: OneOrMany | None = define_key("Totals", "The areas that are totals of others. By default, inferred.")
    blank: Literal["missing", "zero"] | None = define_key("A blank count is", "Zero in SurvStat and NNDSS exports.")
    lat: Lat = None
    lon: Lon = None
    crs: Crs = None
    case_id: str | None = define_key("Case id", "When a case can have several rows.")
    home: str | None = define_key("Home id", "The place where the case lives.")
    visit: str | None = define_key("Visit id", "A second place, such as work.")
    visit_lat: str | None = define_key("Visit latitude", "Of the second place.")
    visit_lon: str | None = define_key("Visit longitude", "Of the second place.")

    @property
    def is_line_list(self) -> bool:
        """Whether an absent row means zero events. In a count table, an area without rows is missing."""
        return self.layout is Layout.ROWS and not self.cumulative and (not self.count or bool(self.lat))

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.layout is not Layout.DATES_ACROSS:
            self._check_date_columns()
        elif not self.area:
            raise ValueError('name the column of area codes, as in area = "district"')
        if bool(self.lat) != bool(self.lon) or bool(self.visit_lat) != bool(self.visit_lon):
            raise ValueError("coordinates need both a lat and a lon column")
        if self.layout is not Layout.ROWS and (self.lat or self.case_id or self.home or self.visit):
            raise ValueError('coordinates and ids need layout = "rows"; give areas a point under [[areas]]')
        if self.area and self.area in (self.case_id, self.lat, self.lon, self.home):
            raise ValueError(f"'{self.area}' identifies one case or home, so it cannot also be the area")
        if self.cumulative and self.layout is Layout.ROWS and not self.count:
            raise ValueError('name the column of cumulative counts, as in count = "total"')
        return self


class Flows(DatedSource):
    """A table of movements between locations."""

    source: str = define_key("From", "The place that a flow leaves.", ...)
    target: str = define_key("To", "The place that it reaches.", ...)

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        self._check_date_columns()
        return self


class AreaColumns(Section):
    """The columns that identify and describe an area."""

    key: str = define_key("Area code", "What names each area, in every file.", ...)
    label: str | None = define_key("Name", "What the map calls each area.")
    group: str | None = define_key("Group", "The larger unit that each area is in, such as its state.")
    population: str | None = define_key("Population", "Needed for rates.")


class Boundaries(Source, AreaColumns):
    """A file of area polygons."""

    layer: str | None = define_key("Layer", "By default, the largest layer of polygons.")
    encoding: str | None = define_key("Encoding", "Needed for a shapefile without a .cpg file.")
    crs: Crs = None


class AreaTable(TableSource, AreaColumns):
    """A table of area attributes and covariates."""

    lat: Lat = None
    lon: Lon = None
    crs: Crs = None
    covariates: list[str] | None = None


class Download(Section):
    """The URL and checksum of a file that `epicarta fetch` downloads."""

    file: str
    url: str
    sha256: str | None = None


def _wrap_single_table(value: object) -> object:
    """Accept `[areas]` in place of `[[areas]]`."""
    return [value] if isinstance(value, dict) else value


class Spec(Section):
    """The whole dataset file."""

    name: str = define_key("Name", "What the dataset is called in the menu.", "")
    credit: str = ""
    licence: str = ""
    sources: list[Download] = []
    public: bool = define_key("The counts are", "Private data get disclosure control.", False)
    simulated: bool = False
    min_count: int = Field(5, ge=1)
    incomplete_days: int | None = define_key(
        "Incomplete days", "The latest days that are still being reported. Blank: from the delays.", ge=0, le=60
    )
    data_through: datetime.date | None = define_key("Data through", "The last day covered. Blank: the latest date.")
    serial_mean: float | None = define_key("Serial interval", "Its mean in days, for Rt.", gt=1, le=60)
    serial_sd: float | None = define_key("Serial interval SD", "Its standard deviation in days.", gt=0, le=60)
    cases: EventSource
    deaths: EventSource | None = None
    flows: Flows | None = None
    boundaries: Boundaries | None = None
    areas: Annotated[list[AreaTable], BeforeValidator(_wrap_single_table)] = []
    merge: dict[str, OneOrMany] = {}
    questions: dict[str, str] = {}  # that `epicarta propose` left open, by the key that answers each

    @model_validator(mode="before")
    @classmethod
    def _reject_open_questions(cls, values: Any) -> Any:
        questions = values.get("questions") if isinstance(values, dict) else None
        if questions and isinstance(questions, dict):
            texts = " ".join(f"{key}: {text}" for key, text in questions.items())
            raise ValueError(
                f"the proposal has open questions. Set each key, then delete its line under [questions]. {texts}"
            )
        return values

    @model_validator(mode="after")
    def _check_serial_interval(self) -> Self:
        if (self.serial_mean is None) != (self.serial_sd is None):
            raise ValueError("a serial interval needs both serial_mean and serial_sd, in days")
        return self

    @property
    def files(self) -> list[str]:
        """The distinct names of the input files, in order of first use."""
        sources = [self.cases, self.deaths, self.flows, self.boundaries, *self.areas]
        return list(dict.fromkeys(source.file for source in sources if source))


def read_spec(path: Path) -> Spec:
    """Return the validated dataset file at `path`. Raises `InputError` if it is invalid."""
    return parse_spec(path.read_bytes(), path.name)


@lru_cache(maxsize=64)
def parse_spec(content: bytes, file_name: str) -> Spec:
    """Return the validated dataset file in `content`. Raises `InputError`, naming `file_name`, if it is invalid."""
    try:
        return Spec.model_validate(parse_toml(content.decode("utf-8-sig"), file_name))
    except UnicodeDecodeError:
        raise InputError(f"{file_name} is not a dataset file: it must be TOML, saved as UTF-8.") from None
    except ValidationError as error:
        raise InputError(f"{file_name}: {format_validation_error(error)}") from None


def parse_toml(text: str, file_name: str) -> RawSection:
    """Return the unvalidated TOML document in `text`. Raises `InputError`, naming `file_name`, on a syntax error."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file_name} is not a dataset file in valid TOML: {error}.") from None


def format_validation_error(error: ValidationError) -> str:
    """Return every message in `error`, each prefixed with its key path. List indices start at 1."""
    messages = []
    for detail in error.errors():
        key_path = ".".join(str(key + 1 if isinstance(key, int) else key) for key in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ").replace("Field required", "this key is required")
        messages.append(f"{key_path}: {message}" if key_path else message)
    return "; ".join(messages)
