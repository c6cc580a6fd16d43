"""The proposed `[boundaries]` and `[[areas]]` sections, with the columns by which all files are joined."""

from collections.abc import Sequence

from epicarta.data.importing.profile import ColumnType, FileProfile
from epicarta.data.importing.proposal.coordinates import propose_coordinate_keys
from epicarta.data.importing.proposal.matching import ReferenceColumn, find_area_match, list_reference_columns
from epicarta.data.importing.proposal.population import choose_population_column, select_area_rows
from epicarta.data.importing.proposal.result import SectionProposal, get_first
from epicarta.data.parsing.keys import normalize_area_code

MIN_UNIQUE_SHARE = 0.9

# Patterns for column names. An earlier alternative takes precedence.
LABEL_PATTERN = r"^name$|\ben$|name|label|^gen$|\bnom|^(county|district|municipality|area|raumeinheit|geography)$"
GROUP_PATTERN = r"^(state|province|region|group|land|bundesland)( name)?$|^province state$"


def propose_primary_section(profile: FileProfile, other_profiles: Sequence[FileProfile], year: int) -> SectionProposal:
    """Return the section of `profile`, which defines the areas, with the population nearest to `year`.

    Its key and label are the columns that `other_profiles` refer to, with the first of those files preferred.
    """
    columns = list_reference_columns(profile)
    columns.sort(key=lambda column: not _is_unique(column))
    matches = (find_area_match(other, columns) for other in other_profiles)
    used_columns = [match.reference for match in matches if match]
    used_names = [column for column in used_columns if not column.is_code]
    codes = [column for column in used_columns if column.is_code]
    if not used_names or _is_unique(used_names[0], min_share=0.5):  # else the features are parts of the named areas
        codes += [column for column in columns if column.is_code and _is_unique(column)]
    key_column = get_first(column.name for column in [*codes, *used_names, *columns])
    label_column = get_first(column.name for column in used_names if column.name != key_column)
    return _build_section(profile, key_column, label_column, year)


def propose_joined_section(
    profile: FileProfile, references: Sequence[ReferenceColumn], unmatched_cases: FileProfile | None, year: int
) -> SectionProposal | None:
    """Return the section of `profile`, keyed by the column that matches `references`, or None if none does.

    Its label is the column that `unmatched_cases` refer to, if any. The population is the nearest to `year`.
    """
    match = find_area_match(profile, references)
    if match is None or match.column is None:
        return None
    case_match = unmatched_cases and find_area_match(unmatched_cases, list_reference_columns(profile))
    return _build_section(profile, match.column, case_match.reference.name if case_match else None, year)


def add_row_filter(
    profile: FileProfile, section: SectionProposal, references: Sequence[ReferenceColumn], year: int
) -> bool:
    """Add the `where` that leaves one row of `profile` for each area of `references`. Return whether there is one."""
    keys = profile.sample.get_text(section.keys["key"])
    known_codes = {code for reference in references for code in reference.profile.count_codes(reference.name)}
    where = select_area_rows(profile, keys[keys.map(normalize_area_code).isin(known_codes)], year)
    section.set_keys(where=where)
    return where is not None


def propose_embedded_section(profile: FileProfile, area_column: str, year: int) -> SectionProposal | None:
    """Return a section for the population and coordinates that the cases in `profile` repeat for each area, or None."""
    section = _build_section(profile, area_column, None, year)
    areas = profile.sample.get_text(area_column)
    keys = {
        key: column
        for key, column in section.keys.items()
        if key in ("population", "lat", "lon") and profile.sample.get_text(column).groupby(areas).nunique().max() == 1
    }
    if not {"lat", "lon"} <= keys.keys():
        keys = {key: column for key, column in keys.items() if key == "population"}
    has_spelling_variants = len(profile.count_codes(area_column)) < len(profile.get_distinct_values(area_column))
    if not keys or section.questions or has_spelling_variants:
        return None
    return SectionProposal({"file": profile.file_name, "key": area_column, **keys, "covariates": []})


def list_references(profile: FileProfile, section: SectionProposal) -> list[ReferenceColumn]:
    """Return the columns of `profile` that other files can refer to under `section`."""
    return [ReferenceColumn(profile, section.keys[key]) for key in ("key", "label") if key in section.keys]


def _build_section(
    profile: FileProfile, key_column: str | None, label_column: str | None, year: int
) -> SectionProposal:
    section = SectionProposal({"file": profile.file_name})
    min_label_count = len(profile.count_codes(key_column)) / 3 if key_column else 0
    group_columns = [name for name in profile.find_columns(GROUP_PATTERN, ColumnType.TEXT) if name != key_column]
    label_columns = [
        name
        for name in profile.find_columns(LABEL_PATTERN, ColumnType.TEXT)
        if name != key_column and len(profile.count_codes(name)) > min_label_count
    ]
    label_columns.sort(key=lambda name: name in group_columns)
    if key_column and ReferenceColumn(profile, key_column).is_code:
        label_column = label_column or get_first(label_columns)
    section.set_keys(key=key_column, label=label_column)
    choose_population_column(profile, year, section)
    section.set_keys(group=get_first(name for name in group_columns if name != label_column))
    if not profile.is_boundary_file:
        coordinate_keys = propose_coordinate_keys(profile)
        section.set_keys(lat=coordinate_keys.get("lat"), lon=coordinate_keys.get("lon"))
    return section


def _is_unique(column: ReferenceColumn, min_share: float = MIN_UNIQUE_SHARE) -> bool:
    return len(column.profile.count_codes(column.name)) >= min_share * len(column.profile.sample.cells)
