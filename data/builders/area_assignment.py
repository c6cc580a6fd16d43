"""Assignment of event entries to areas, by area code or name, or else by coordinates."""

from collections import defaultdict

import numpy as np
import pandas as pd

from epicarta.data import limits
from epicarta.data.builders.areas import AreaData
from epicarta.data.builders.totals import drop_total_codes
from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.keys import (
    find_canonical_spellings,
    find_merged_keys,
    match_areas,
    match_keys,
    normalize_area_code,
    normalize_name,
    normalize_text,
)
from epicarta.data.parsing.labels import is_total_label, is_unknown_label
from epicarta.data.spec import EventSource, Layout, Spec
from epicarta.data.validation.report import FileReport

MAX_UNIQUE_CODES = 100
STRAY_MARKS = ".,;:*'\"†"


def assign_areas(
    entries: pd.DataFrame, source: EventSource, spec: Spec, area_data: AreaData, report: FileReport
) -> pd.DataFrame:
    """Return `entries` of `source` with a categorical `area` and one spelling of each `code`.

    Codes are matched to `area_data` after the merges in `spec`. If it has no areas, the codes define them. `shape`
    and the entries that are labelled as totals are removed. Repairs go to `report`. Raises `InputError` if the column
    looks like case ids, or if no code matches.
    """
    has_areas = len(area_data.areas) > 0
    code_counts = entries["code"].value_counts(sort=False)
    codes = code_counts[code_counts > 0].sort_values(ascending=False, kind="stable").index.astype("str")
    limits.check_area_count(report.file_name, len(codes))
    merged_keys = find_merged_keys(codes, spec.merge)
    target_codes = {code: merged_keys.get(code, code) for code in codes if code}
    if has_areas:
        matches = match_areas(target_codes.values(), area_data.areas.index, area_data.aliases)
    else:
        matches = _define_areas(entries, list(dict.fromkeys(target_codes.values())))
    keys_by_code = {code: matches[target] for code, target in target_codes.items() if target in matches}

    unmatched_codes = codes.difference(list(keys_by_code)) if has_areas else codes
    # The report lists unmatched codes, and must not list case ids.
    if source.is_line_list and len(unmatched_codes) > max(0.95 * len(entries), MAX_UNIQUE_CODES):
        raise InputError(
            f"{report.file_name}, column '{source.area}' has a different value in every row, like a case id. "
            "Name the column of areas."
        )
    area_keys = area_data.areas.index
    if not has_areas:
        area_keys = pd.Index(sorted(set(keys_by_code.values())), dtype="str", name="area")
    entry_codes = entries["code"].cat
    area_indices = area_keys.get_indexer(entry_codes.categories.map(keys_by_code.get))[entry_codes.codes]
    if "shape" in entries:
        area_indices = np.where(area_indices < 0, entries.pop("shape"), area_indices)
    encoding_hint = _get_encoding_hint(unmatched_codes, spec)
    if has_areas and target_codes and (area_indices < 0).all() and "lat" not in entries:
        raise InputError(
            f"{report.file_name}: none of its area codes is one of the areas ({format_list(area_keys, 3)}). "
            f"Check that both files use the same kind of code. {encoding_hint}".strip()
        )
    if encoding_hint:
        report.warnings.append(encoding_hint)
    _report_code_repairs(merged_keys, target_codes, keys_by_code, report)

    entries = entries.assign(area=pd.Categorical.from_codes(area_indices, area_keys))
    total_codes = [*filter(is_total_label, unmatched_codes), *match_keys(codes, source.totals or [])]
    entries = drop_total_codes(entries, list(dict.fromkeys(total_codes)), source, report)
    return entries if source.is_line_list else _unify_spellings(entries, keys_by_code, source)


def _define_areas(entries: pd.DataFrame, codes: list[str]) -> dict[str, str]:
    """Return the area key of each of `codes`, in descending order of frequency, that is not a word for unknown.

    Codes that differ in accents, inner punctuation or leading zeros are one area only if they share no date.
    """
    codes = [code for code in codes if not is_unknown_label(code)]
    replacements = find_canonical_spellings(codes)
    variants = defaultdict(list)
    for code in codes:
        if code not in replacements:
            variants[normalize_name(code)].append(code)
    variant_groups = [group for group in variants.values() if len(group) > 1]
    if variant_groups:
        dates = entries[entries["code"].isin(np.concatenate(variant_groups))].groupby("code")["date"].unique()
    for canonical_code, *other_codes in variant_groups:
        for code in other_codes:
            is_punctuated = normalize_text(code).strip(STRAY_MARKS) == normalize_text(canonical_code).strip(STRAY_MARKS)
            if is_punctuated or set(dates.get(code, [])).isdisjoint(dates.get(canonical_code, [])):
                replacements[code] = canonical_code
    spellings = {code: replacements.get(code, code) for code in codes}
    return {code: replacements.get(spelling, spelling) for code, spelling in spellings.items()}


def _unify_spellings(entries: pd.DataFrame, keys_by_code: dict[str, str], source: EventSource) -> pd.DataFrame:
    """Return `entries` with one `code`, and in rows one `series`, for the spellings of a code of one area."""
    codes = entries["code"].cat.categories
    forms = [(keys_by_code[code], normalize_name(code)) if code in keys_by_code else code for code in codes]
    first_indices: dict[object, int] = {}
    code_indices = np.array([first_indices.setdefault(form, index) for index, form in enumerate(forms)])
    if len(first_indices) == len(codes):
        return entries
    unified_codes = pd.Categorical.from_codes(code_indices[entries["code"].cat.codes], codes)
    series_ids = unified_codes.codes if source.layout is Layout.ROWS else entries["series"]
    return entries.assign(code=unified_codes, series=series_ids)


def _get_encoding_hint(unmatched_codes: pd.Index, spec: Spec) -> str:
    """Return advice on `encoding` if unmatched names could be garbled in a shapefile, and else an empty string."""
    is_shapefile = spec.boundaries and spec.boundaries.file.lower().endswith((".shp", ".zip"))
    if not is_shapefile or all(code.isascii() for code in unmatched_codes):
        return ""
    return (
        "Names with accents or in another script match no area. If the shapefile has no .cpg file, name its encoding "
        'under [boundaries], as in encoding = "utf-8" or "gbk".'
    )


def _report_code_repairs(
    merged_keys: dict[str, str], target_codes: dict[str, str], keys_by_code: dict[str, str], report: FileReport
) -> None:
    merged_codes = [code for code, key in merged_keys.items() if normalize_area_code(code) != normalize_area_code(key)]
    if merged_codes:
        report.repairs.append(f"Merged these codes as the dataset file says: {format_list(sorted(merged_codes))}.")
    matches = {code: key for code, key in keys_by_code.items() if target_codes[code] != key}
    examples_by_kind = defaultdict(list)
    for code, key in matches.items():
        is_respelling = normalize_name(target_codes[code]) == normalize_name(key)
        kind = "codes despite leading zeros, case, spacing or accents" if is_respelling else "areas by name or alias"
        examples_by_kind[kind].append(f"'{code}' as '{key}'")
    report.repairs += [f"Matched {kind}: {format_list(examples, 3)}." for kind, examples in examples_by_kind.items()]
