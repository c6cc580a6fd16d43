"""The proposed mapping of files and columns: a dataset file for the user to correct, with its open questions."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from epicarta.data.errors import InputError
from epicarta.data.importing.profile import FileProfile, check_distinct_names, exclude_sidecar_files, profile_file
from epicarta.data.importing.proposal.areas import (
    add_row_filter,
    list_references,
    propose_embedded_section,
    propose_joined_section,
    propose_primary_section,
)
from epicarta.data.importing.proposal.coordinates import propose_coordinate_keys
from epicarta.data.importing.proposal.dates import find_median_year, list_date_columns, propose_date_keys
from epicarta.data.importing.proposal.events import propose_event_section
from epicarta.data.importing.proposal.matching import (
    ReferenceColumn,
    find_area_match,
    get_reference_codes,
    list_reference_columns,
)
from epicarta.data.importing.proposal.population import keep_nearest_population, list_population_columns
from epicarta.data.importing.proposal.result import Proposal, Question, SectionProposal
from epicarta.data.importing.proposal.vocabulary import CASE_WORDS, DEATH_WORDS, has_word
from epicarta.data.parsing.keys import normalize_area_code
from epicarta.data.validation.report import FileRole

DEFAULT_NAME = "New dataset"


def propose_dataset(paths: Sequence[Path]) -> Proposal:
    """Return the proposal for the files at `paths`, which it refers to by their base names."""
    check_distinct_names(paths)
    proposal = Proposal({"name": DEFAULT_NAME})
    profiles = []
    for path in exclude_sidecar_files(list(paths)):
        try:
            profiles.append(profile_file(path))
        except InputError as error:
            proposal.unused_files[path.name] = str(error)
    event_tables = _find_event_tables(profiles)
    area_files = [profile for profile in profiles if profile not in event_tables]
    death_tables = [profile for profile in event_tables if is_deaths_table(profile)]
    case_tables = [profile for profile in event_tables if profile not in death_tables]
    if not case_tables:
        case_tables = death_tables
        death_tables = []

    cases = case_tables[0] if case_tables else None
    area_sections = Proposal({})
    references = _add_area_sections(area_sections, area_files, cases)
    if cases:
        proposal.keys["name"] = cases.file_name.partition(".")[0]
        _add_event_section(proposal, FileRole.CASES, case_tables, references)
    elif profiles:
        proposal.notes.append("No file has a column of dates, or of years with weeks or months. Add the cases.")
    if death_tables:
        _add_event_section(proposal, FileRole.DEATHS, death_tables, references)
    proposal.add_sections(area_sections)
    if cases:
        _add_embedded_areas(proposal, cases)
    return proposal


def is_deaths_table(profile: FileProfile) -> bool:
    """Return whether the name of the file says that it holds deaths, and nothing says that it holds cases too."""
    death_columns = [name for name in profile.column_types if has_word(DEATH_WORDS, name)]
    has_cases = any(has_word(CASE_WORDS, name) for name in profile.column_types if name not in death_columns)
    has_both = has_word("cases", profile.file_name) or (bool(death_columns) and has_cases)
    return has_word(DEATH_WORDS, profile.file_name) and not has_both


def has_dates(profile: FileProfile) -> bool:
    """Return whether `profile` is a table with dates in its rows or its header."""
    if profile.is_boundary_file:
        return False
    return profile.has_dates_across or bool(list_date_columns(propose_date_keys(profile).keys))


def find_case_year(cases: FileProfile | None) -> int:
    """Return the median year of the dates in `cases`, or this year if there are none."""
    year = find_median_year(cases, propose_date_keys(cases).keys) if cases and has_dates(cases) else None
    return year or date.today().year


def _find_event_tables(profiles: Sequence[FileProfile]) -> list[FileProfile]:
    """Return the dated tables, largest first. Beside others, a dated census is a table of areas."""

    def is_census(profile: FileProfile) -> bool:
        has_counts = any(has_word(f"{CASE_WORDS}|{DEATH_WORDS}", name) for name in profile.column_types)
        return bool(list_population_columns(profile)) and not has_counts and not profile.has_dates_across

    dated_tables = sorted(filter(has_dates, profiles), key=lambda profile: -profile.sample.cells.size)
    return [profile for profile in dated_tables if not is_census(profile)] or dated_tables[:1]


def _add_event_section(
    proposal: Proposal, role: FileRole, tables: Sequence[FileProfile], references: Sequence[ReferenceColumn]
) -> None:
    """Add the first of `tables` as `role`, and ask if there are more."""
    table, *other_tables = tables
    section = propose_event_section(table, references, is_deaths=is_deaths_table(table))
    if other_tables:
        file_names = [profile.file_name for profile in tables]
        section.questions["file"] = Question(f"Which file holds the {role}? Only one is read.", file_names)
    for profile in other_tables:
        _leave_unused(proposal, profile, f"the {role} are read from {table.file_name}")
    proposal.add_section(role, section)
    known_codes = get_reference_codes(references)
    for column, area_name in section.area_names.items():
        if code := known_codes.get(normalize_area_code(area_name)):
            proposal.keys.setdefault("merge", {}).setdefault(code, []).append(column)


def _add_area_sections(
    proposal: Proposal, profiles: Sequence[FileProfile], cases: FileProfile | None
) -> list[ReferenceColumn]:
    """Add a section for each of `profiles` that can be joined, and return the columns that name the areas."""
    year = find_case_year(cases)
    references: list[ReferenceColumn] = []
    sections: list[tuple[FileRole, SectionProposal]] = []
    profiles = sorted(profiles, key=lambda profile: _rank_area_file(profile, cases))
    tables = [profile for profile in profiles if not profile.is_boundary_file]
    has_points = bool(cases and "lat" in propose_coordinate_keys(cases) and not cases.has_dates_across)
    for profile in profiles:
        section: SectionProposal | None
        if not references:
            referring_files = [other for other in tables if other is not profile]
            if cases:
                referring_files.insert(len(referring_files) if has_points else 0, cases)
            section = propose_primary_section(profile, referring_files, year)
            if not profile.is_boundary_file and not _can_define_areas(profile, section, cases):
                section = None
        elif profile.is_boundary_file:
            _leave_unused(proposal, profile, f"the boundaries are read from {references[0].profile.file_name}")
            continue
        else:
            unmatched_cases = cases if cases and not find_area_match(cases, references) else None
            section = propose_joined_section(profile, references, unmatched_cases, year)
        if section is None or "key" not in section.keys:
            _leave_unused(proposal, profile, "it has no dates, and no column matches the areas of another file")
        elif profile.is_boundary_file or add_row_filter(
            profile, section, references or list_references(profile, section), year
        ):
            sections.append((FileRole.BOUNDARIES if profile.is_boundary_file else FileRole.AREAS, section))
            references += list_references(profile, section)
        else:
            _leave_unused(proposal, profile, f"it has several rows for one value of '{section.keys['key']}'")
    keep_nearest_population([section for _, section in sections], year)
    for role, section in sections:
        proposal.add_section(role, section)
    return references


def _rank_area_file(profile: FileProfile, cases: FileProfile | None) -> tuple[bool, float, int]:
    """Boundaries come before tables, and of each the best match of `cases` first, and then the largest."""
    match = cases and find_area_match(cases, list_reference_columns(profile))
    return not profile.is_boundary_file, -match.score if match else 0, -len(profile.sample.cells)


def _can_define_areas(profile: FileProfile, section: SectionProposal, cases: FileProfile | None) -> bool:
    return cases is None or find_area_match(cases, list_references(profile, section)) is not None


def _add_embedded_areas(proposal: Proposal, cases: FileProfile) -> None:
    """Take the population and the coordinates of the areas from `cases`, where no other file has them."""
    section = proposal.keys[FileRole.CASES]
    if "area" not in section or "lat" in section:
        return
    embedded = propose_embedded_section(cases, section["area"], find_case_year(cases))
    if embedded is None:
        return
    sources = list(filter(None, [proposal.keys.get(FileRole.BOUNDARIES), *proposal.keys.get(FileRole.AREAS, [])]))
    if sources:  # a row with coordinates would add an area
        embedded.keys = {key: value for key, value in embedded.keys.items() if key not in ("lat", "lon")}
    has_new_population = "population" in embedded.keys and not any("population" in source for source in sources)
    if has_new_population or "lat" in embedded.keys:
        proposal.add_section(FileRole.AREAS, embedded)


def _leave_unused(proposal: Proposal, profile: FileProfile, reason: str) -> None:
    proposal.unused_files[profile.file_name] = f"{profile.file_name} is not used: {reason}."
