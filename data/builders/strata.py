"""Rows that repeat an area and a date: strata, totals of strata, and duplicates."""

import numpy as np
import pandas as pd

from epicarta.data.builders.sums import is_sum_of, sum_into_matrix
from epicarta.data.builders.table_key import IntArray, combine_ids, find_distinguishing_columns
from epicarta.data.errors import format_list
from epicarta.data.parsing.labels import is_demographic_partition, is_disease_column, is_stratum_total_label
from epicarta.data.parsing.periods import compute_day_numbers
from epicarta.data.readers.tables import Table, trim_cells
from epicarta.data.spec import EventSource, Layout
from epicarta.data.validation.report import FileReport, RejectionReason, format_rows

MAX_DUPLICATE_SHARE = 0.05  # more frequent repetition is not a correction
MIN_COPY_SHARE = 0.25
MAX_TESTED_STRATA = 100
MAX_BLANK_SHARE = 0.4  # of the counts; a blank stratum with more may be the total


def resolve_repeated_rows(
    entries: pd.DataFrame, table: Table, unmapped_columns: list[str], source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Return `entries`, from the count table `table`, with a `series` per stratum and no total beside its parts.

    Rows are summed over the strata that `source` declares, and over ages and sexes. Any other of `unmapped_columns`
    that distinguishes them gets a question in `report`.
    """
    key_ids = _compute_key_ids(entries, source)
    has_code = entries["code"].ne("").to_numpy() | (not source.area)
    is_compared = has_code | (source.layout is Layout.ROWS)  # in a wide table, each row is a series already
    if np.bincount(key_ids, is_compared).max() <= 1:
        return entries
    declared_columns = [table.resolve_column(name) for name in [*(source.strata or []), *source.where]]
    strata = {name: _read_stratum(table, name, entries) for name in declared_columns}
    found_columns = _find_columns(entries, table, unmapped_columns, combine_ids(key_ids, *strata.values()), has_code)
    strata |= {name: _read_stratum(table, name, entries) for name in found_columns}

    is_kept = _find_top_level_entries(entries, key_ids, strata, source, report)
    if not is_kept.all():
        report.reject_rows(entries.index[~is_kept].difference(entries.index[is_kept]), RejectionReason.PART_ROW)
        entries = entries[is_kept]
        key_ids = combine_ids(key_ids[is_kept])
        has_code = has_code[is_kept]
        strata = {name: values[is_kept] for name, values in strata.items()}
    is_case_list = entries["count"].eq(1).mean() > 0.5 and not entries["count"].eq(0).any() and not source.cumulative
    for name in found_columns:
        if combine_ids(key_ids, strata[name]).max() > key_ids.max():
            _report_stratum(name, strata[name], entries["count"], report, is_case_list=is_case_list)

    if (
        source.cumulative and source.layout is Layout.ROWS and not has_code.all()
    ):  # the rows without a code are several series
        row_ids = combine_ids(key_ids, *strata.values())
        for name in _find_columns(entries, table, unmapped_columns, row_ids, ~has_code):
            strata[f"{name} without a code"] = np.where(has_code, "", _read_stratum(table, name, entries))
    entries = entries.assign(series=combine_ids(entries["series"], *strata.values()))
    if is_case_list or source.strata == []:
        return entries
    return _resolve_duplicates(entries, combine_ids(key_ids, *strata.values()), has_code, source, report)


def report_disease_columns(table: Table, unmapped_columns: list[str], source: EventSource, report: FileReport) -> None:
    """Record in `report` each of the `unmapped_columns` of `table` that names several diseases.

    It is a question, or only a warning if `source` is a line list, where it often holds the types of one disease.
    """
    for name in filter(is_disease_column, unmapped_columns):
        if table.get_text(name).replace("", None).nunique() > 1:
            messages = report.warnings if source.is_line_list else report.questions
            messages.append(
                f"Column '{name}' has several diseases, which would be added up. Under [{report.role}], choose one, "
                f'as in where = {{ "{name}" = "..." }}, or set strata = ["{name}"] to count them together.'
            )


def _compute_key_ids(entries: pd.DataFrame, source: EventSource) -> IntArray:
    """Return an id from 0 for each distinct area, date and report date."""
    area_ids = entries["series"] if source.layout is Layout.ROWS else entries["code"].cat.codes
    day_numbers = compute_day_numbers(entries["date"])
    return combine_ids(area_ids, day_numbers, *([entries["report_date"]] if "report_date" in entries else []))


def _read_stratum(table: Table, column: str, entries: pd.DataFrame) -> pd.Categorical:
    return pd.Categorical(trim_cells(table.cells[column])).take(table.cells.index.get_indexer(entries.index))


def _find_columns(
    entries: pd.DataFrame, table: Table, unmapped_columns: list[str], key_ids: IntArray, is_used: np.ndarray
) -> list[str]:
    """Return the `unmapped_columns` that distinguish the `entries` in `is_used` with a count and equal `key_ids`."""
    is_used = is_used & entries["count"].notna().to_numpy()
    is_repeated = is_used & (np.bincount(key_ids, is_used)[key_ids] > 1)
    if not is_repeated.any():
        return []
    row_indices = table.cells.index.get_indexer(entries.index)
    row_key_ids = key_ids.max() + 1 + np.arange(len(table.cells))
    row_key_ids[row_indices[is_repeated]] = key_ids[is_repeated]  # a wide row has the key of its last repeated cell
    area_ids = np.zeros(len(table.cells), np.int64)
    area_ids[row_indices] = entries["code"].cat.codes
    return find_distinguishing_columns(table.cells, row_key_ids, unmapped_columns, area_ids)


def _find_top_level_entries(
    entries: pd.DataFrame, key_ids: IntArray, strata: dict[str, pd.Categorical], source: EventSource, report: FileReport
) -> np.ndarray:
    """Return a mask without the entries that a total entry of the same key includes.

    The total is kept, since it also counts the cases whose stratum is unknown or suppressed.
    """
    counts = entries["count"].to_numpy()
    total_values = {name: _find_total_values(values, key_ids, counts, source) for name, values in strata.items()}
    is_kept = np.ones(len(entries), bool)
    if not any(total_values.values()):
        return is_kept
    scope_ids = combine_ids(key_ids, *(values for name, values in strata.items() if not total_values[name]))
    for name, values in strata.items():
        is_total = values.isin(total_values[name]) & is_kept & ~np.isnan(counts)
        is_part = ~values.isin(total_values[name]) & is_kept & (np.bincount(scope_ids, is_total)[scope_ids] > 0)
        if is_part.any():
            is_kept &= ~is_part
            labels = format_list(map(repr, total_values[name]))
            report.repairs.append(f"Used the rows with {labels} in column '{name}', and not their parts as well.")
    return is_kept


def _find_total_values(values: pd.Categorical, key_ids: IntArray, counts: np.ndarray, source: EventSource) -> list[str]:
    """Return the categories of `values` that stand for all strata, by their label or because the sums agree."""
    categories = values.categories.tolist()
    labelled_values = [value for value in categories if is_stratum_total_label(value)]
    if labelled_values or not 2 < len(categories) <= MAX_TESTED_STRATA:
        return labelled_values
    sums = sum_into_matrix(values.codes, key_ids, counts, len(categories))
    index = int(np.nansum(sums, axis=1).argmax())
    if source.cumulative:
        sums = np.diff(sums)  # the test needs independent errors
    is_total = is_sum_of(sums[index], np.delete(sums, index, axis=0), accepts_any_exact_sum=True)
    return [categories[index]] if is_total else []


def _report_stratum(
    name: str, values: pd.Categorical, counts: pd.Series, report: FileReport, *, is_case_list: bool
) -> None:
    """Record that `counts` are summed over the `values` of column `name`, as a question unless that is evidently right.

    With `is_case_list`, most rows are single cases, and so any attribute of a case distinguishes them.
    """
    could_blank_be_total = counts[values == ""].sum() > MAX_BLANK_SHARE * counts.sum()
    if is_case_list or (is_demographic_partition(name, values.unique()) and not could_blank_be_total):
        report.repairs.append(f"Added up the rows of each area and date over column '{name}'.")
    elif not is_disease_column(name):  # `report_disease_columns` asks about those
        report.questions.append(
            f"Several rows have the same area and date, and column '{name}' tells them apart. Under [{report.role}], "
            f'choose rows, as in where = {{ "{name}" = "..." }}, or set strata = ["{name}"] if they are separate parts '
            "of one count. If it names areas or report dates, map it as area or report_date."
        )


def _resolve_duplicates(
    entries: pd.DataFrame, key_ids: IntArray, has_code: np.ndarray, source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Report the `entries` with equal `key_ids`. A later running total replaces an earlier one, which becomes 0."""
    counts = entries["count"].to_numpy()
    is_compared = has_code & ~np.isnan(counts)
    if np.bincount(key_ids, is_compared).max() <= 1:
        return entries
    known_ids = pd.Series(key_ids).where(is_compared)
    is_superseded = (known_ids.duplicated(keep="last") & known_ids.notna()).to_numpy()
    key_columns = "area, date and report date" if "report_date" in entries else "area and date"
    repetition = f"A later row has the same {key_columns} as {format_rows(entries.index[is_superseded])}"
    is_rare = is_superseded.sum() < MAX_DUPLICATE_SHARE * known_ids.count()
    is_copy = is_superseded & pd.Series(combine_ids(key_ids, counts)).duplicated(keep="last").to_numpy()
    has_many_copies = (is_copy & (counts > 1)).sum() > MIN_COPY_SHARE * (counts > 1).sum()
    is_replaced = source.layout is Layout.AREAS_ACROSS or (is_rare and source.layout is Layout.ROWS)
    if source.cumulative and (is_replaced or (is_copy == is_superseded).all()):
        report.repairs.append(f"{repetition}, and replaces it.")
        return entries.assign(count=np.where(is_superseded, 0, counts))
    if has_many_copies:
        report.questions.append(
            f"{repetition}, mostly with the same count. Remove the copies, or under [{report.role}] set strata = [] "
            "to count both."
        )
    else:
        report.warnings.append(f"{repetition}. Both are counted.")
    return entries
