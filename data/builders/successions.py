"""Running totals that continue under another code, another spelling or in another row."""

import re
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from epicarta.data.builders.sums import FloatArray, index_dates, sum_into_matrix
from epicarta.data.errors import format_list
from epicarta.data.parsing.keys import find_merged_keys, normalize_name
from epicarta.data.parsing.labels import is_unknown_label
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileReport, FileRole

MIN_CARRIED_SHARE = 0.5  # of the earlier total; a series that starts lower has restarted from zero
MIN_DISTINCTIVE_TOTAL = 10  # smaller totals agree by chance
MAX_SKIPPED_DATES = 6  # between the last total under one code and the first under the next


def join_renamed_codes(entries: pd.DataFrame, spec: Spec, report: FileReport) -> pd.DataFrame:
    """Return `entries` with one code and area where a running total continues under a longer or shorter name.

    If it seems to continue under an unrelated code that the merges in `spec` do not name, `report` gets a question.
    """
    codes = entries["code"].cat.categories
    code_indices = entries["code"].cat.codes.to_numpy()
    totals = sum_into_matrix(code_indices, index_dates(entries["date"]), entries["count"].to_numpy(), len(codes))
    area_indices = np.full(len(codes), -1)
    area_indices[code_indices] = entries["area"].cat.codes
    defines_areas = not spec.boundaries and not spec.areas and report.role is FileRole.CASES
    is_listed = (area_indices >= 0) & (not defines_areas)
    candidates = _list_continuations(totals, area_indices)
    candidates = candidates[~codes[candidates["new"]].isin(list(find_merged_keys(codes, spec.merge)))]

    targets = np.arange(len(codes))
    renamed_indices: set[int] = set()
    for old, new in zip(candidates["old"], candidates["new"], strict=True):
        is_distinct_area = is_listed[old] and is_listed[new]
        if new not in renamed_indices and not is_distinct_area and _is_same_name(codes[old], codes[new]):
            kept, replaced = (old, new) if area_indices[new] < 0 else (new, old)
            targets[targets == targets[replaced]] = targets[kept]
            renamed_indices.add(new)
    is_open = ~candidates["new"].isin(renamed_indices) & (targets[candidates["old"]] == candidates["old"])
    _report_suspect_continuations(candidates[is_open], codes, report)
    if not renamed_indices:
        return entries

    renamings = [
        f"'{code}' as '{target}'" for code, target in zip(codes, codes[targets], strict=True) if code != target
    ]
    report.repairs.append(f"Continued the running totals of renamed areas: {format_list(renamings)}.")
    target_indices = targets[code_indices]
    areas = pd.Categorical.from_codes(area_indices[target_indices], entries["area"].cat.categories)
    return entries.assign(
        code=pd.Categorical.from_codes(target_indices, codes),
        area=areas.remove_unused_categories() if defines_areas else areas,
    )


def join_successive_series(entries: pd.DataFrame) -> np.ndarray:
    """Return the `series` of `entries`, with one id for the series of an area that take over each other's totals."""
    series_ids: np.ndarray = entries["series"].to_numpy(np.int64, copy=True)
    area_indices = entries["area"].cat.codes.to_numpy(np.int64)
    area_ids = np.where(area_indices < 0, -1 - entries["code"].cat.codes.to_numpy(np.int64), area_indices)
    series_areas = pd.Series(area_ids[~pd.Series(series_ids).duplicated().to_numpy()])
    shared_ids = series_areas[series_areas.duplicated()].unique()
    entry_indices = np.flatnonzero(np.isin(area_ids, shared_ids, kind="table") & entries["code"].ne("").to_numpy())
    if not len(entry_indices):
        return series_ids
    date_indices = index_dates(entries["date"])
    counts = entries["count"].to_numpy()
    for _, group in pd.Series(entry_indices).groupby(area_ids[entry_indices]):
        indices = group.to_numpy()
        member_indices, members = pd.factorize(series_ids[indices])
        is_joined = _find_joined_series(
            sum_into_matrix(member_indices, date_indices[indices], counts[indices], len(members))
        )
        series_ids[indices[is_joined[member_indices]]] = members[is_joined.argmax()]
    return series_ids


def _list_continuations(totals: FloatArray, area_indices: np.ndarray) -> pd.DataFrame:
    """Return the rows `old` and `new` of `totals` in different areas where one could continue the other, best first.

    `old_total` is the last total of the one, and `new_total` the first total of the other. A row that follows another
    row of its own area continues that one, and is omitted.
    """
    pairs = [
        (old, new, old_total, _get_first_total(totals[new]))
        for new, predecessors, previous_totals in _find_successions(totals)
        if area_indices[new] < 0 or area_indices[new] not in area_indices[predecessors]
        for old, old_total in zip(predecessors, previous_totals, strict=True)
    ]
    continuations = pd.DataFrame(pairs, columns=["old", "new", "old_total", "new_total"], dtype=np.int64)
    continuations = continuations[continuations["new_total"] >= MIN_CARRIED_SHARE * continuations["old_total"]]
    return continuations.iloc[(continuations["new_total"] - continuations["old_total"]).abs().argsort()]


def _report_suspect_continuations(continuations: pd.DataFrame, codes: pd.Index, report: FileReport) -> None:
    ratios = continuations["new_total"] / continuations["old_total"]
    suspects = continuations[(continuations["old_total"] >= MIN_DISTINCTIVE_TOTAL) & ratios.between(0.9, 2)]
    pairs = [(codes[old], codes[new]) for old, new in zip(suspects["old"], suspects["new"], strict=True)]
    pairs = [pair for pair in pairs if all(pair) and not any(map(is_unknown_label, pair))]
    pairs.sort(key=lambda pair: -SequenceMatcher(None, *pair).ratio())
    merges = pd.DataFrame(pairs, columns=["old", "new"]).drop_duplicates("new")
    if len(merges):
        examples = format_list(f'"{new}" = ["{old}"]' for old, new in merges.itertuples(index=False))
        report.questions.append(
            "A running total stops under one code and seems to continue under another, so it would be counted twice. "
            f"Under [merge], join the right pairs, perhaps {examples}. For a new area, write an empty list."
        )


def _find_joined_series(totals: FloatArray) -> np.ndarray:
    """Return a mask of the rows of `totals`, series by dates, that continue another row or are continued by one."""
    is_joined = np.zeros(len(totals), bool)
    first_indices = (~np.isnan(totals)).argmax(axis=1)
    for successor, predecessors, previous_totals in _find_successions(totals):
        first_index = first_indices[successor]
        carried_total = np.nansum(totals[first_indices == first_index, first_index])  # of all parts of a split
        if carried_total >= MIN_CARRIED_SHARE * previous_totals.sum():
            is_joined[[successor, *predecessors]] = True
    return is_joined


def _find_successions(totals: FloatArray) -> list[tuple[int, np.ndarray, FloatArray]]:
    """Return each row of `totals` that starts late, with the rows that stop for it, and their last totals.

    A row stops for another if the two share no date, and it has a total on one of the last dates before the other.
    """
    is_present = ~np.isnan(totals)
    first_indices = is_present.argmax(axis=1)
    successions = []
    for successor in np.flatnonzero(first_indices > 0):
        first_index = first_indices[successor]
        recent = slice(max(first_index - MAX_SKIPPED_DATES - 1, 0), first_index)
        rows = np.flatnonzero(~is_present[:, first_index] & is_present[:, recent].any(axis=1))
        rows = rows[~(is_present[rows] & is_present[successor]).any(axis=1)]
        if len(rows):
            previous_totals = np.array([_get_first_total(totals[row, recent][::-1]) for row in rows])
            successions.append((int(successor), rows, previous_totals))
    return successions


def _get_first_total(totals: FloatArray) -> float:
    return float(totals[~np.isnan(totals)][0])


def _is_same_name(first_name: str, second_name: str) -> bool:
    """Return whether one name is the other with further words, as `Herat Province` is, or in another spelling."""
    first_words, second_words = (
        set(map(normalize_name, re.findall(r"\w+", name))) for name in (first_name, second_name)
    )
    is_extended = bool(first_words and second_words) and (first_words <= second_words or second_words <= first_words)
    return is_extended or normalize_name(first_name) == normalize_name(second_name)
