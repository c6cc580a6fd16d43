"""The search for the columns by which two files refer to the same areas, by code or by name."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from epicarta.data.importing.profile import ANY_NAME_PATTERN, ColumnType, FileProfile
from epicarta.data.importing.proposal.vocabulary import CASE_WORDS, Measure, classify_measure
from epicarta.data.parsing.keys import normalize_area_code

CODE_TYPES = (ColumnType.TEXT, ColumnType.INTEGER)
MAX_CANDIDATE_COUNT = 40
MIN_MATCHED_SHARE = 0.2  # of the rows
MIN_UNNAMED_INTEGER_SHARE = 0.9  # small counts and ages are also among the codes 1 to 400

# Patterns for column names. An earlier alternative takes precedence.
AREA_PATTERN = (
    r"^area$|fips|\bags\b|district|county|\bward|region|area|kreis|town|muni|zip|\bstate|provin|countr|cit(y|ies)\b"
    r"|location|geo|\badm(in)?\b|zone|village|commun|comuna|depart|canton|prefect|governorate|parish|borough|\blga\b"
    r"|jurisdiction|territor|estado|entidad|distri|gemeente|gemeinde|bezirk|bundesland|\buf\b|\bpa[iy]s\b|\biso\b"
    r"|\bnuts|post ?code|org(anisation)? ?unit|鄉鎮|縣市|[區区县省]$"
)
KEY_PATTERN = r"code|^id$|key|fips|\bags\b|\bid\b|kennziffer|\bcod\b"


class ReferenceColumn(NamedTuple):
    """A column that identifies the areas of a boundary file or an area table."""

    profile: FileProfile
    name: str

    @property
    def is_code(self) -> bool:
        """Whether the values are codes, which have a digit or only a few capitals and never a space."""
        text = self.profile.sample.get_text(self.name)
        return bool(text.str.fullmatch(r"\S*\d\S*|[A-Z_.-]{0,6}").mean() > 0.9)


class AreaMatch(NamedTuple):
    """The `column` of a file, or None for its header, that has about `score` of the values of `reference`."""

    column: str | None
    reference: ReferenceColumn
    score: float


def list_reference_columns(profile: FileProfile) -> list[ReferenceColumn]:
    """Return the columns of `profile` that may identify its areas. Those named like a key come first."""
    return [ReferenceColumn(profile, name) for name in _list_candidates(profile)]


def find_area_match(profile: FileProfile, references: Sequence[ReferenceColumn]) -> AreaMatch | None:
    """Return the best match between `profile` and one of `references`, or None. Of equal ones, the first wins."""
    named_columns = profile.find_columns(f"{KEY_PATTERN}|{AREA_PATTERN}", *CODE_TYPES)
    header_codes = set(map(normalize_area_code, profile.column_types))
    columns = _list_candidates(profile)
    weak_columns = [name for name in columns if name not in named_columns and _has_small_integers(profile, name)]
    matches = []
    weak_matches = []
    for reference in references:
        keys = reference.profile.count_codes(reference.name).keys()
        if (header_count := len(keys & header_codes)) >= 2:
            matches.append(AreaMatch(None, reference, header_count))
        for column in columns:
            code_counts = profile.count_codes(column)
            matched_codes = keys & code_counts.keys()
            matched_share = sum(code_counts[code] for code in matched_codes) / len(profile.sample.cells)
            match = AreaMatch(column, reference, len(matched_codes) * matched_share)
            if column not in weak_columns and matched_share > MIN_MATCHED_SHARE:
                matches.append(match)
            elif matched_share >= MIN_UNNAMED_INTEGER_SHARE:
                weak_matches.append(match)
    return max(matches or weak_matches, key=lambda match: match.score, default=None)


def get_reference_codes(references: Iterable[ReferenceColumn]) -> dict[str, str]:
    """Return each value of `references` by its normalized form."""
    return {
        normalize_area_code(value): value for profile, name in references for value in profile.get_distinct_values(name)
    }


def _list_candidates(profile: FileProfile) -> list[str]:
    """Return the columns that can hold codes or names: text, and integers whose name is not that of a measure."""
    named_columns = profile.find_columns(KEY_PATTERN, *CODE_TYPES)
    text_columns = profile.find_columns(ANY_NAME_PATTERN, ColumnType.TEXT)
    integer_columns = [
        name
        for name in profile.find_columns(f"{AREA_PATTERN}|{ANY_NAME_PATTERN}", ColumnType.INTEGER)
        if classify_measure(name, CASE_WORDS) is Measure.UNKNOWN
    ]
    return list(dict.fromkeys([*named_columns, *text_columns, *integer_columns]))[:MAX_CANDIDATE_COUNT]


def _has_small_integers(profile: FileProfile, column: str) -> bool:
    is_integer = profile.column_types[column] is ColumnType.INTEGER
    return is_integer and bool(profile.sample.get_text(column).str.fullmatch(r"[1-9]?[0-9]{0,2}").mean() > 0.5)
