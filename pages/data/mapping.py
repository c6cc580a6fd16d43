"""Edits to a draft's mapping: its unvalidated dataset file. Keys that the form lacks are left unchanged.

A section's address is its role, such as `cases`, or for an area table its role and index, such as `areas.0`.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.profile import READER_KEYS, FileProfile, exclude_sidecar_files, profile_file
from epicarta.data.importing.proposal.areas import propose_joined_section, propose_primary_section
from epicarta.data.importing.proposal.events import propose_event_section
from epicarta.data.importing.proposal.matching import ReferenceColumn
from epicarta.data.importing.proposal.result import QUESTIONS_KEY, SectionProposal
from epicarta.data.importing.propose import find_case_year, has_dates, is_deaths_table
from epicarta.data.importing.replacement import compute_column_similarity, list_file_sections, rename_files
from epicarta.data.spec import Layout, RawSection
from epicarta.data.validation.report import FileRole

FORM_ROLES = (FileRole.CASES, FileRole.BOUNDARIES, FileRole.AREAS, FileRole.DEATHS, FileRole.FLOWS)  # in form order
TOP_LEVEL_ADDRESS = ""
WHERE_VALUES_KEY = "equals"  # the field with the values for the column that the `where` field selects
CONFIRMATION_ADDRESS = "confirm"  # of the fields that answer a question by keeping the proposed value
EMPTY_LIST_OPTIONS = {"strata": "(rows that repeat)", "totals": "(none)"}  # an empty list differs from no key
BOOLEAN_KEYS = ("cumulative", "public")
STRUCTURAL_KEYS = ("file", "layout", *READER_KEYS)  # their values determine which fields the form has
MIN_TABLE_SIMILARITY = 0.6  # of the columns of a dropped table of areas or flows, for it to replace one
_ROWS_LAYOUT_KEYS = {"count", "lat", "lon", "case_id", "home", "visit", "visit_lat", "visit_lon"}
_INAPPLICABLE_KEYS: dict[str, set[str]] = {
    Layout.ROWS: {"columns"},
    Layout.DATES_ACROSS: _ROWS_LAYOUT_KEYS | {"date", "month", "week", "columns"},
    Layout.AREAS_ACROSS: _ROWS_LAYOUT_KEYS | {"area"},
}


def get_role(address: str) -> FileRole:
    """Return the role of the section at `address`."""
    return FileRole(address.partition(".")[0])


def get_sections(mapping: RawSection) -> dict[str, RawSection]:
    """Return the sections of `mapping` by address, not copied. Absent roles and one extra area table are empty."""
    areas_value = mapping.get(FileRole.AREAS, [])
    area_tables: list[RawSection] = [areas_value] if isinstance(areas_value, dict) else areas_value
    sections: dict[str, RawSection] = {}
    for role in FORM_ROLES:
        if role is FileRole.AREAS:
            sections |= {f"{role}.{index}": table for index, table in enumerate([*area_tables, {}])}
        else:
            sections[role.value] = mapping.get(role, {})
    return sections


def get_inapplicable_keys(section: RawSection) -> set[str]:
    """Return the keys that the layout of `section` does not use."""
    return _INAPPLICABLE_KEYS.get(section.get("layout", Layout.ROWS), set())


def get_form_structure(mapping: RawSection) -> dict[str, RawSection]:
    """Return the values of `STRUCTURAL_KEYS` in each section of `mapping`, and its questions."""
    sections = get_sections(mapping)
    structure = {address: {key: section.get(key) for key in STRUCTURAL_KEYS} for address, section in sections.items()}
    return structure | {QUESTIONS_KEY: get_questions(mapping)}


def get_questions(mapping: RawSection) -> RawSection:
    """Return the open questions of `mapping`, by the path of the key that answers each, as in `cases.count`."""
    questions = mapping.get(QUESTIONS_KEY)
    return dict(questions) if isinstance(questions, dict) else {}


def check_questions_answered(mapping: RawSection) -> None:
    """Raise `InputError`, with a message for the form, if `mapping` has an open question."""
    if get_questions(mapping):
        raise InputError("Answer the questions at the top of the form first: change the field, or confirm it.")


def apply_form_values(mapping: RawSection, field_values: Mapping[str, object]) -> RawSection:
    """Return a copy of `mapping` with `field_values`, which are keyed by address and key, as in `cases/date`.

    A question is answered once its key changes, or the user confirms the key's value.
    """
    mapping = deepcopy(mapping)
    sections = get_sections(mapping)
    questions = get_questions(mapping)
    for field_name, value in field_values.items():
        address, _, key = field_name.partition("/")
        if address == CONFIRMATION_ADDRESS:
            if value:
                questions.pop(key, None)
            continue
        section = mapping if address == TOP_LEVEL_ADDRESS else sections.get(address, {})
        old_value = section.get(key)
        if key == "where":
            value = _replace_first_filter(section.get(key, {}), value, field_values[f"{address}/{WHERE_VALUES_KEY}"])
        elif key in BOOLEAN_KEYS and value:
            value = value == "true"
        elif key in EMPTY_LIST_OPTIONS and value == [EMPTY_LIST_OPTIONS[key]]:
            section[key] = []
            continue
        is_default = value in (None, "", {}, []) or (key == "layout" and value == Layout.ROWS)
        if is_default or key == WHERE_VALUES_KEY:
            section.pop(key, None)
        else:
            section[key] = value
        if section.get(key) != old_value:
            questions.pop(f"{address}.{key}", None)
    for address, section in sections.items():
        for key in get_inapplicable_keys(section):
            section.pop(key, None)
            questions.pop(f"{address}.{key}", None)
    return _replace_questions(_replace_sections(mapping, sections), questions)


def merge_proposal(mapping: RawSection, old_proposal: RawSection, new_proposal: RawSection) -> RawSection:
    """Return `new_proposal` with the user's corrections: the entries of `mapping` that differ from `old_proposal`."""
    corrections = {key: value for key, value in mapping.items() if value != old_proposal.get(key)}
    corrected_files = {section.get("file") for section in get_sections(corrections).values()}
    uncorrected_sections = {
        address: section
        for address, section in get_sections(new_proposal).items()
        if section.get("file") not in corrected_files
    }
    proposal = _replace_sections(new_proposal, uncorrected_sections)
    merged = proposal | corrections
    if area_tables := [*_list_area_tables(get_sections(corrections)), *_list_area_tables(get_sections(proposal))]:
        merged["areas"] = area_tables
    open_questions = get_questions(mapping)
    questions = {path: text for path, text in open_questions.items() if path.partition(".")[0] in corrections}
    for key_path, text in get_questions(new_proposal).items():
        is_answered = key_path not in open_questions and get_questions(old_proposal).get(key_path) == text
        if not is_answered and key_path.rpartition(".")[0] in uncorrected_sections:
            questions[key_path] = text
    return _replace_questions(merged, questions)


def use_dropped_files(draft: Draft, mapping: RawSection, file_names: Sequence[str]) -> RawSection:
    """Return `mapping`, of a stored dataset, with each readable one of `file_names` in `draft` put to use.

    A file replaces the one of its kind: the boundaries, the cases, the deaths, or a table with similar columns. Any
    other is a further table of areas.
    """
    old_structure = get_form_structure(mapping)
    mapping = deepcopy(mapping)
    for path in exclude_sidecar_files([path for path in draft.list_files() if path.name in file_names]):
        is_mapped = any(section["file"] == path.name for section in list_file_sections(mapping))
        profile = None if is_mapped else profile_section(draft, {"file": path.name})
        if profile is None:
            continue
        sections = get_sections(mapping)
        section = sections[_find_address(draft, profile, sections)]
        if "file" in section:
            rename_files(mapping, {section["file"]: path.name})
        else:
            section["file"] = path.name
            mapping = _replace_sections(mapping, sections)
    if mapping.get(FileRole.CASES, {}).get("file") in file_names:
        mapping.pop("data_through", None)  # it described the old export
    return propose_for_changed_files(draft, mapping, old_structure)


def propose_for_changed_files(draft: Draft, mapping: RawSection, old_structure: Mapping[str, RawSection]) -> RawSection:
    """Return `mapping` with proposed columns for each section whose file in `draft` differs from `old_structure`.

    A section keeps its columns if the new file has its date, area or key column.
    """
    sections = get_sections(mapping)
    questions = get_questions(mapping)
    for address, section in sections.items():
        has_new_file = section.get("file") and section["file"] != old_structure.get(address, {}).get("file")
        if get_role(address) is FileRole.FLOWS or not has_new_file:
            continue
        profile = profile_section(draft, section)
        if not profile or any(section.get(key) in profile.column_types for key in ("date", "week", "area", "key")):
            continue
        proposal = _propose_section(draft, profile, address, sections)
        sections[address] = proposal.keys
        questions = {path: text for path, text in questions.items() if path.rpartition(".")[0] != address}
        questions |= {f"{address}.{key}": question.format_text() for key, question in proposal.questions.items()}
    return _replace_questions(_replace_sections(mapping, sections), questions)


def profile_section(draft: Draft, section: RawSection) -> FileProfile | None:
    """Return the profile of the file in `draft` that `section` names, or None if it is absent or unreadable."""
    try:
        return profile_file(draft.get_file(section.get("file")), section)
    except InputError:
        return None


def _replace_sections(mapping: RawSection, sections: Mapping[str, RawSection]) -> RawSection:
    """Return the other entries of `mapping`, followed by the `sections` that name a file."""
    sections = {address: section for address, section in sections.items() if section.get("file")}
    result = {key: value for key, value in mapping.items() if key not in FORM_ROLES}
    result |= {address: section for address, section in sections.items() if get_role(address) is not FileRole.AREAS}
    if area_tables := _list_area_tables(sections):
        result["areas"] = area_tables
    return result


def _list_area_tables(sections: Mapping[str, RawSection]) -> list[RawSection]:
    return [section for address, section in sections.items() if get_role(address) is FileRole.AREAS and section]


def _replace_first_filter(where: RawSection, column: object, values: object) -> RawSection:
    """Replace the first entry of `where`, which is the only one that the form shows."""
    filters = dict(list(where.items())[1:])
    if column and values:
        filters[str(column)] = values
    return filters


def _replace_questions(mapping: RawSection, questions: RawSection) -> RawSection:
    other_entries = {key: value for key, value in mapping.items() if key != QUESTIONS_KEY}
    return other_entries | {QUESTIONS_KEY: questions} if questions else other_entries


def _find_address(draft: Draft, profile: FileProfile, sections: Mapping[str, RawSection]) -> str:
    """Return the address of the section that the dropped file of `profile` belongs in."""
    if profile.is_boundary_file:
        return FileRole.BOUNDARIES
    is_dated = has_dates(profile)
    candidate_role = FileRole.FLOWS if is_dated else FileRole.AREAS
    addresses = [address for address in sections if get_role(address) is candidate_role]
    new_file = draft.get_file(profile.file_name)
    for address in addresses:
        if stored := profile_section(draft, sections[address]):
            similarity = compute_column_similarity(draft.get_file(stored.file_name), new_file, sections[address])
            if similarity >= MIN_TABLE_SIMILARITY:
                return address
    if is_dated:
        return FileRole.DEATHS if is_deaths_table(profile) else FileRole.CASES
    return addresses[-1]


def _propose_section(
    draft: Draft, profile: FileProfile, address: str, sections: Mapping[str, RawSection]
) -> SectionProposal:
    """Return the proposal for `profile` at `address`, joined to the files of the other `sections`."""
    other_sections = [section for other_address, section in sections.items() if other_address != address]
    references = [
        ReferenceColumn(other, section[key])
        for section in other_sections
        if "key" in section and (other := profile_section(draft, section))
        for key in ("key", "label")
        if section.get(key) in other.column_types
    ]
    role = get_role(address)
    if role in (FileRole.CASES, FileRole.DEATHS):
        return propose_event_section(profile, references, is_deaths=role is FileRole.DEATHS)
    cases = profile_section(draft, sections[FileRole.CASES])
    year = find_case_year(cases)
    joined = propose_joined_section(profile, references, None, year) if role is FileRole.AREAS else None
    other_profiles = [other for section in other_sections if (other := profile_section(draft, section))]
    return joined or propose_primary_section(profile, other_profiles, year)
