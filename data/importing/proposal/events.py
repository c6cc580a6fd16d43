"""The proposed `[cases]` or `[deaths]` section of one table."""

from collections.abc import Sequence

from epicarta.data.importing.profile import ANY_NAME_PATTERN, ColumnType, FileProfile
from epicarta.data.importing.proposal.coordinates import propose_coordinate_keys
from epicarta.data.importing.proposal.counts import CountChooser
from epicarta.data.importing.proposal.dates import (
    find_median_year,
    find_year_column,
    list_date_columns,
    propose_date_keys,
)
from epicarta.data.importing.proposal.matching import (
    AREA_PATTERN,
    CODE_TYPES,
    KEY_PATTERN,
    AreaMatch,
    ReferenceColumn,
    find_area_match,
    get_reference_codes,
)
from epicarta.data.importing.proposal.result import SectionProposal, get_first
from epicarta.data.importing.proposal.shape import TableShape, analyze_shape
from epicarta.data.importing.proposal.vocabulary import CASE_WORDS, DEATH_WORDS, Measure, classify_measure, has_word
from epicarta.data.spec import Layout, WeekSystem

MAX_DISTINCT_AREA_SHARE = 0.7  # of the rows of a line list: more distinct values are ids
MIN_FILLED_SHARE = 0.9
MIN_LOCATED_SHARE = 0.98
STRATUM_WORDS = (
    r"age\w*|alter\w*|edad|idade|sex\w*|gender|geschlecht|race|ethnic\w*|disease|pathogen|condition|illness|diagnosis"
    r"|krankheit|erreger|enfermedad|maladie|\w*type|variant|lineage|status|class\w*|category|outcome|indicator|measure"
    r"|metric|variable|source|level|size|density|km|population|season|年齡層|性別"
)
CASE_ID_PATTERN = r"\b(case|patient) id\b"
ROW_ID_PATTERN = r"^id$|\b(case|patient|record|person) (id|no|number)\b"


def propose_event_section(
    profile: FileProfile, references: Sequence[ReferenceColumn] = (), *, is_deaths: bool = False
) -> SectionProposal:
    """Return the section for the cases, or with `is_deaths` the deaths, in `profile`. `references` name the areas."""
    match = find_area_match(profile, references)
    if profile.has_dates_across:
        return _propose_dates_across(profile, match)
    section = propose_date_keys(profile)
    date_columns = list_date_columns(section.keys)
    if not date_columns:
        return section
    if "report_date" in section.keys:
        date_columns.append(section.keys["report_date"])
    area_columns = [match.column] if match and match.column else _find_named_area_columns(profile, date_columns)
    stratum_columns = profile.find_columns(r"\b(age|sex|gender) ?(group|band|code|$)", ColumnType.INTEGER)
    shape = analyze_shape(profile, date_columns, [*area_columns, *stratum_columns])
    event_words = DEATH_WORDS if is_deaths else CASE_WORDS

    if match and not match.column:
        section.keys["layout"] = Layout.AREAS_ACROSS.value
        return section
    coordinate_keys = propose_coordinate_keys(profile)
    if shape.grid_columns == [] and not coordinate_keys and not match:
        chooser = CountChooser(profile, shape, section, event_words)
        if count_columns := chooser.find_area_columns():
            section.keys["layout"] = Layout.AREAS_ACROSS.value
            if len(count_columns) < len(chooser.measures):
                section.keys["columns"] = list(count_columns)
            section.area_names = count_columns
            chooser.ask_about_area_columns(count_columns, get_reference_codes(references))
            return section

    if shape.grid_columns and (area_columns or not coordinate_keys):
        _choose_grid_area(profile, shape, area_columns, section, is_matched=bool(match))
    else:
        _add_row_locations(profile, area_columns, coordinate_keys, section, match)
    has_case_details = "lat" in section.keys or bool(profile.find_columns(ROW_ID_PATTERN, *CODE_TYPES))
    chooser = CountChooser(profile, shape, section, event_words, [*area_columns, *coordinate_keys.values()])
    chooser.choose_count_column(has_case_details=has_case_details)
    return section


def _propose_dates_across(profile: FileProfile, match: AreaMatch | None) -> SectionProposal:
    """The area is the matched column, or else the best named one, or else any that tells the rows apart."""
    columns = profile.find_columns(ANY_NAME_PATTERN, *CODE_TYPES)
    columns.sort(key=lambda name: -len(profile.count_codes(name)))
    candidates = [match and match.column, *_find_named_area_columns(profile, []), *columns, *profile.column_types]
    section = SectionProposal({"file": profile.file_name, "layout": Layout.DATES_ACROSS.value})
    year_column = find_year_column(profile)
    if year_column and not find_median_year(profile, {}):
        section.keys["year"] = year_column
    if profile.has_week_number_headers:
        section.keys["weeks"] = WeekSystem.ISO.value
        section.notes.append(f"The numbered columns of {profile.file_name} are taken as ISO weeks.")
    section.set_keys(area=get_first(name for name in candidates if name and name != year_column))
    return section


def _find_named_area_columns(profile: FileProfile, date_columns: list[str]) -> list[str]:
    """Return the columns that are named like an area and vary. Mostly filled ones come first, and the finest first."""
    columns = [
        name
        for name in profile.find_columns(f"{AREA_PATTERN}|^(code|key)$", *CODE_TYPES)
        if name not in date_columns and not has_word(STRATUM_WORDS, name) and _can_hold_areas(profile, name)
    ]
    varying_columns = [name for name in columns if len(profile.count_codes(name)) > 1]

    def rank_column(name: str) -> tuple[bool, int]:
        code_counts = profile.count_codes(name)
        return code_counts.total() < MIN_FILLED_SHARE * len(profile.sample.cells), -len(code_counts)

    return sorted(varying_columns, key=rank_column) or columns[-1:]


def _can_hold_areas(profile: FileProfile, name: str) -> bool:
    """Return False for a count such as `county_cases`, and for a column that has another value in most rows."""
    if profile.column_types[name] is ColumnType.INTEGER:
        is_key = name in profile.find_columns(KEY_PATTERN, ColumnType.INTEGER)
        if not is_key and classify_measure(name, CASE_WORDS) is not Measure.UNKNOWN:
            return False
    max_code_count = max(MAX_DISTINCT_AREA_SHARE * len(profile.sample.cells), 10)
    return profile.has_dates_across or len(profile.count_codes(name)) <= max_code_count


def _choose_grid_area(
    profile: FileProfile, shape: TableShape, area_columns: list[str], section: SectionProposal, *, is_matched: bool
) -> None:
    """Set `area` for a count table. Without a name to go by, it is a column of its key that is no stratum."""
    grid_columns = [name for name in shape.grid_columns or [] if not has_word(STRATUM_WORDS, name)]
    is_named_area_varying = area_columns and len(profile.count_codes(area_columns[0])) > 1
    if is_matched or is_named_area_varying or not grid_columns:
        section.set_keys(area=get_first(area_columns))
        return
    grid_columns.sort(key=lambda name: -len(profile.count_codes(name)))
    section.choose_column("area", grid_columns, f"Which column of {profile.file_name} names the area?")
    section.notes.append(f"'{grid_columns[0]}' is taken as the area, since it has one row for each date.")


def _add_row_locations(
    profile: FileProfile,
    area_columns: list[str],
    coordinate_keys: dict[str, str],
    section: SectionProposal,
    match: AreaMatch | None,
) -> None:
    """Set the area, the coordinates and the ids of a table that is no grid of areas and dates.

    Area names can repeat, unlike coordinates, so they are used only where coordinates do not give the area.
    """
    if "lat" not in coordinate_keys:
        section.set_keys(area=get_first(area_columns))
    elif match:
        located_share = profile.sample.get_text(coordinate_keys["lat"]).str.contains("[1-9]").mean()
        if located_share < MIN_LOCATED_SHARE or not match.reference.profile.is_boundary_file:
            section.set_keys(area=match.column)
    section.set_keys(
        **coordinate_keys,
        case_id=get_first(profile.find_columns(CASE_ID_PATTERN, *CODE_TYPES)),
        home=get_first(profile.find_columns(r"^home( id)?$", *CODE_TYPES)),
        visit=get_first(profile.find_columns(r"^(visit|work|workplace)( id)?$", *CODE_TYPES)),
    )
    if not section.keys.keys() & {"area", "lat"}:
        section.notes.append(f"No column of {profile.file_name} was recognised as an area or as coordinates.")
