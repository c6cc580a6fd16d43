"""Matching of area codes, which are text. Spelling differences are tolerated, but only against known keys."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

_IGNORED_MARK_PATTERN = re.compile(r"[\u0300-\u036f'’\"*†()]|(?<!\d)[-–_.,;:]|[-–_.,;:](?!\d)")
_NUMERIC_CODE_PATTERN = re.compile(r"0*(\d+?)(?:[.,]0*)?")


def normalize_text(text: str) -> str:
    """Return `text` in NFKC form, case-folded, and without whitespace or non-printable characters."""
    normalized = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return normalized if normalized.isprintable() else "".join(filter(str.isprintable, normalized))


def normalize_area_code(code: str) -> str:
    """Return `normalize_text(code)` without numeric formatting: `01001`, `1001` and `1001.0` all give `1001`."""
    normalized = normalize_text(code)
    match = _NUMERIC_CODE_PATTERN.fullmatch(normalized)
    return match[1] if match else normalized


def normalize_name(name: str) -> str:
    """Return `normalize_area_code(name)` without accents, and without punctuation that is not between digits."""
    normalized = unicodedata.normalize("NFKD", normalize_area_code(name))
    return _IGNORED_MARK_PATTERN.sub("", normalized) if any(map(str.isalpha, normalized)) else normalized


def match_areas(codes: Iterable[str], area_keys: pd.Index, aliases: pd.DataFrame) -> dict[str, str]:
    """Return the key in `area_keys` for each of `codes` that is one area's key, or else one area's alias.

    `aliases` has a column for each other name or code, indexed by key. Aliases apply only if most codes then match,
    and numeric ones only if they match most codes themselves, since a few could agree by chance.
    """
    distinct_codes = set(codes) - {""}
    key_matches = match_keys(distinct_codes, area_keys)
    matches = dict(key_matches)
    for _, column in aliases.items():
        if len(matches) == len(distinct_codes):
            break
        pairs = column[column.notna() & column.ne("")].rename("alias").rename_axis("key").reset_index()
        keys = pairs.drop_duplicates().drop_duplicates("alias", keep=False).set_index("alias")["key"].to_dict()
        column_matches = match_keys(distinct_codes - matches.keys(), pairs["alias"])
        is_code_column = len(column_matches) > len(distinct_codes) / 2
        for code, alias in column_matches.items():
            if alias in keys and (is_code_column or any(map(str.isalpha, code))):
                matches[code] = keys[alias]
    return matches if len(matches) > len(distinct_codes) / 2 else key_matches


def match_keys(codes: Iterable[str], known_keys: Iterable[str]) -> dict[str, str]:
    """Return the key in `known_keys` for each of `codes` that matches exactly one.

    An exact match takes precedence over one after `normalize_text`, then `normalize_area_code`, then
    `normalize_name`.
    """
    keys = set(known_keys)
    unmatched_codes = set(codes) - {""}
    matches = {code: code for code in unmatched_codes & keys}
    for normalize in (normalize_text, normalize_area_code, normalize_name):
        unmatched_codes = unmatched_codes - matches.keys()
        if not unmatched_codes or not keys:
            break
        key_forms = {key: normalize(key) for key in keys}
        form_counts = Counter(key_forms.values())
        keys_by_form = {form: key for key, form in key_forms.items() if form_counts[form] == 1}
        for code in unmatched_codes:
            form = normalize(code)
            if form in keys_by_form:
                matches[code] = keys_by_form[form]
    return matches


def find_canonical_spellings(codes: Iterable[str]) -> dict[str, str]:
    """Map each of `codes` that equals an earlier one after `normalize_text` to that earlier one.

    Pass `codes` in descending order of frequency, so that the most frequent spelling is canonical.
    """
    codes_by_form: dict[str, str] = {}
    replacements = {}
    for code in codes:
        canonical_code = codes_by_form.setdefault(normalize_text(code), code)
        if canonical_code != code:
            replacements[code] = canonical_code
    return replacements


def find_merged_keys(codes: Iterable[str], merge: Mapping[str, list[str]]) -> dict[str, str]:
    """Return the target key of each of `codes` that occurs in `merge`, the dataset file's `[merge]` table."""
    targets = {member: target for target, members in merge.items() for member in [target, *members]}
    return {code: targets[member] for code, member in match_keys(codes, targets).items()}
