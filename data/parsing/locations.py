"""Normalization of the location ids at the two ends of a case or a flow, so that each location has one key."""

import pandas as pd

from epicarta.data.parsing.keys import find_canonical_spellings, find_merged_keys, match_areas
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileReport, format_rows

SAMPLE_SIZE = 5000
MIN_AREA_SHARE = 0.9
_INTEGER_AS_FLOAT_PATTERN = r"^(\d+)\.0$"  # an integer column with empty cells is often exported as floats


def refers_to_areas(is_area: pd.Series, ids: pd.Series) -> bool:
    """Return whether a line list's column `ids` holds area codes, given which of them match one (`is_area`).

    In a column of other ids, a few can equal an area code by chance.
    """
    return bool(is_area.sum() > MIN_AREA_SHARE * ids.count())


def resolve_location_keys(
    endpoints: pd.DataFrame,
    area_keys: pd.Index,
    aliases: pd.DataFrame,
    spec: Spec,
    report: FileReport,
    *,
    is_line_list: bool,
) -> pd.DataFrame:
    """Return `endpoints` (columns of location ids) with one key per location, and record repairs in `report`.

    An id that matches one of `area_keys` or their `aliases`, after the merges in `spec`, gets that key. With
    `is_line_list`, this applies only to columns that pass `refers_to_areas`. Any other id gets its most frequent
    spelling across the columns.
    """
    matched_keys = pd.DataFrame(index=endpoints.index, columns=endpoints.columns, dtype="str")
    for column in endpoints:
        ids = endpoints[column].dropna()
        sample = ids.iloc[:: len(ids) // SAMPLE_SIZE + 1]
        if not is_line_list or refers_to_areas(_match_area_keys(sample, area_keys, aliases, spec).notna(), sample):
            matched_keys[column] = _match_area_keys(ids, area_keys, aliases, spec)

    other_ids = endpoints.where(matched_keys.isna())
    other_ids = other_ids.apply(lambda ids: ids.str.replace(_INTEGER_AS_FLOAT_PATTERN, r"\1", regex=True))
    ids_by_frequency = pd.concat(other_ids[column] for column in endpoints).value_counts().index
    replacements = find_canonical_spellings(ids_by_frequency.tolist())
    is_replaced = other_ids.isin(list(replacements)).any(axis="columns")
    if is_replaced.any():
        other_ids = other_ids.apply(lambda ids: ids.map(replacements).astype("str").fillna(ids))
        report.repairs.append(f"Matched places despite case or spacing in {format_rows(endpoints.index[is_replaced])}.")
    return matched_keys.fillna(other_ids)


def _match_area_keys(ids: pd.Series, area_keys: pd.Index, aliases: pd.DataFrame, spec: Spec) -> pd.Series:
    codes = ids.unique().tolist()
    merged_keys = find_merged_keys(codes, spec.merge)
    matches = match_areas([*codes, *merged_keys.values()], area_keys, aliases)
    return ids.map(matches | {code: matches.get(key) for code, key in merged_keys.items()}).astype("str")
