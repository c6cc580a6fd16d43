"""Detection of the area codes whose counts are totals of other codes, so that no case is counted twice."""

import math
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.data.builders.sums import MIN_MANY_PARTS, MIN_TOTAL_COUNT, index_dates, is_sum_of, sum_into_matrix
from epicarta.data.errors import format_list
from epicarta.data.parsing.keys import normalize_text
from epicarta.data.parsing.labels import is_unknown_label
from epicarta.data.spec import EventSource, Layout
from epicarta.data.validation.report import FileReport, RejectionReason

DEFAULT_SUPPRESSION_LIMIT = 5
MAX_LEVEL_COUNT = 6
MAX_SUM_DIFFERENCE = 0.2  # between a total and its parts over all dates, for their series to be compared
MAX_SUBSET_CODES = 80
MAX_SUBSET_DATES = 200
MAX_CONSECUTIVE_CODES = 1500  # the search takes quadratic time
MIN_SUSPECT_CORRELATION = 0.9

Indices = NDArray[np.intp]


def drop_total_codes(
    entries: pd.DataFrame, codes: Collection[str], source: EventSource, report: FileReport
) -> pd.DataFrame:
    """Return `entries` of `source` without those of `codes`, which are totals, and record that in `report`.

    An area that had no other entry is removed. If every entry is a total, all are kept.
    """
    is_total = entries["code"].isin(codes).to_numpy() if codes else np.zeros(1, bool)
    if not is_total.any() or is_total.all():
        return entries
    if source.layout is not Layout.AREAS_ACROSS:  # there a total is a column, not a row
        report.reject_rows(entries.index[is_total], RejectionReason.TOTAL_ROW)
    report.repairs.append(f"Did not count twice the totals named: {format_list(map(repr, codes))}.")
    areas = entries["area"]
    total_areas = set(areas[is_total].dropna().unique()) - set(areas[~is_total].dropna().unique())
    return entries.assign(area=areas.cat.remove_categories(total_areas))[~is_total]


def infer_total_codes(
    entries: pd.DataFrame, attributes: pd.DataFrame, areas: gpd.GeoDataFrame, report: FileReport
) -> list[str]:
    """Return the codes of `entries`, which have incident counts, whose counts are the sums of other codes' counts.

    `attributes` has the unmapped columns of the table by row number, of which one may name the level of each code.
    `areas` is empty if the codes define the areas. A code that may be a total gets a question in `report`.
    """
    typical_suppressed_count = (report.suppression_limit or DEFAULT_SUPPRESSION_LIMIT) // 2
    counts = entries["count"].mask(entries["suppressed"], typical_suppressed_count)
    search = _TotalSearch(entries.assign(count=counts), areas)
    first_attributes = attributes.loc[search.first_rows]
    for levels in (search.is_listed, np.strings.str_len(search.codes), *first_attributes.to_numpy().T):
        search.mark_coarser_levels(levels)
    search.mark_subtotals(first_attributes)
    search.mark_grand_total()
    if suspect_code := search.find_suspect_code():
        report.questions.append(
            f"The counts of '{suspect_code}' follow the sum of the other areas, so it may be a total, and other areas "
            f'may be subtotals. Under [{report.role}], list them, as in totals = ["{suspect_code}"], or choose one '
            "level with `where`, or set totals = [] if there is none."
        )
    return list(search.codes[search.is_total].tolist())


class _TotalSearch:
    """The counts of each code by date, with the codes in sorted order, and the totals found so far."""

    def __init__(self, entries: pd.DataFrame, areas: gpd.GeoDataFrame) -> None:
        code_indices = entries["code"].cat.codes.to_numpy()
        first_entries = entries[~pd.Series(code_indices).duplicated().to_numpy()]
        codes = first_entries["code"].to_numpy(str)
        order = codes.argsort()
        first_entries = first_entries.iloc[order]
        category_count = len(entries["code"].cat.categories)
        counts = sum_into_matrix(
            code_indices, index_dates(entries["date"]), entries["count"].to_numpy(), category_count
        )
        code_areas = areas.reindex(first_entries["area"].astype("str"))
        self.codes = codes[order]
        self.file_order = order.argsort()  # the index of each code, in order of first occurrence
        self.first_rows = first_entries.index
        self.counts = counts[first_entries["code"].cat.codes]
        self.sums = np.nansum(self.counts, axis=1)
        self.is_listed = code_areas["label"].notna().to_numpy()
        self.has_outline = code_areas["geometry"].notna().to_numpy()
        self.groups = code_areas["group"].fillna("").to_numpy()
        self.is_unknown = np.array([is_unknown_label(code) for code in self.codes.tolist()])
        self.is_total = np.zeros(len(codes), bool)

    def mark_coarser_levels(self, levels: np.ndarray) -> None:
        """Mark the codes of each value in `levels` that together repeat the counts of the most frequent value."""
        level_indices, level_values = pd.factorize(levels)
        if not 2 <= len(level_values) <= MAX_LEVEL_COUNT:
            return
        is_candidate = ~self.is_total & ~self.is_unknown
        members = [np.flatnonzero((level_indices == index) & is_candidate) for index in range(len(level_values))]
        finest = max(members, key=len)
        for level in members:
            if 0 < len(level) < len(finest) and self._have_similar_sums(self.sums[level].sum(), finest):
                self.is_total[level] = is_sum_of(np.nansum(self.counts[level], axis=0), self.counts[finest])

    def mark_subtotals(self, attributes: pd.DataFrame) -> None:
        """Mark each code that is the sum of some smaller codes.

        Those are the codes with its prefix, those whose group or whose value in a column of `attributes` is that code,
        or a subset that a search finds.
        """
        children = defaultdict(list)
        for parents in (self.groups, *attributes.to_numpy().T):
            for parent, indices in pd.Series(parents).groupby(parents).indices.items():
                if parent and len(indices) > 1:
                    children[normalize_text(parent)].append(indices)
        candidates = np.flatnonzero(~self.is_total & (self.sums >= MIN_TOTAL_COUNT))
        for index in candidates[self.sums[candidates].argsort()]:
            code = str(self.codes[index])
            prefix = code.rstrip("0")
            start, stop = self.codes.searchsorted([prefix, prefix + "\U0010ffff"])
            named_subsets = [np.arange(start, stop), *children[normalize_text(code)]]
            self.is_total[index] = any(self._is_sum(index, subset, len(candidates)) for subset in named_subsets)
            if not self.is_total[index] and not self.has_outline[index]:
                search = self._fit_subset if len(self.codes) <= MAX_SUBSET_CODES else self._find_consecutive_codes
                subset, trial_count = search(index)
                self.is_total[index] = self._is_sum(index, subset, trial_count, is_searched=True)

    def mark_grand_total(self) -> None:
        """Mark the largest code if it is the sum of all others."""
        index = self._find_largest_code()
        parts = self.counts[self._exclude_totals(np.arange(len(self.codes)), index)]
        self.is_total[index] |= is_sum_of(self.counts[index], parts, accepts_any_exact_sum=not self.is_listed[index])

    def find_suspect_code(self) -> str | None:
        """Return the largest code if it has no outline, and follows the sum of one to three levels of other codes."""
        index = self._find_largest_code()
        others = self._exclude_totals(np.arange(len(self.codes)), index)
        if self.has_outline[index] or len(others) < MIN_MANY_PARTS or self.counts.shape[1] < MIN_MANY_PARTS:
            return None
        total = self.counts[index]
        parts = self.counts[others]
        has_levels = any(is_sum_of(total * level_count, parts) for level_count in (2, 3))
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant series has no correlation
            correlation = np.corrcoef(np.diff(np.nan_to_num(total)), np.diff(np.nansum(parts, axis=0)))[0, 1]
        follows_sum = self._have_similar_sums(self.sums[index], others) and correlation >= MIN_SUSPECT_CORRELATION
        return str(self.codes[index]) if has_levels or follows_sum else None

    def _find_largest_code(self) -> int:
        return int(np.where(self.is_total, -np.inf, self.sums).argmax())

    def _exclude_totals(self, indices: Indices, total_index: int) -> Indices:
        return np.asarray(indices[~self.is_total[indices] & (indices != total_index)])

    def _have_similar_sums(self, total: float, part_indices: Indices) -> bool:
        return bool(abs(self.sums[part_indices].sum() - total) <= MAX_SUM_DIFFERENCE * total)

    def _is_sum(self, index: int, subset: Indices, trial_count: int, *, is_searched: bool = False) -> bool:
        if len(subset) < 2:
            return False
        part_indices = self._exclude_totals(subset, index)
        return self._have_similar_sums(self.sums[index], part_indices) and is_sum_of(
            self.counts[index],
            self.counts[part_indices],
            trial_count=trial_count,
            accepts_any_exact_sum=not (self.is_listed[index] or is_searched),
        )

    def _fit_subset(self, index: int) -> tuple[Indices, int]:
        """Return the smaller codes that bounded least squares sums to code `index`, and the number of such subsets."""
        smaller_indices = self._exclude_totals(np.flatnonzero((self.sums < self.sums[index]) & (self.sums > 0)), index)
        if len(smaller_indices) < 2:
            return smaller_indices, 1
        from scipy.optimize import lsq_linear  # a slow import, which only small tables need

        counts = np.nan_to_num(self.counts[:, -MAX_SUBSET_DATES:])
        weights = lsq_linear(counts[smaller_indices].T, counts[index], bounds=(0, 1), method="bvls").x
        subset = smaller_indices[weights > 0.5]
        return subset, math.comb(len(smaller_indices), len(subset))

    def _find_consecutive_codes(self, index: int) -> tuple[Indices, int]:
        """Return the consecutive codes of the file that sum exactly to code `index`, and the number of such runs."""
        if len(self.codes) > MAX_CONSECUTIVE_CODES:
            return self.file_order[:0], 1
        checksums, cumulative_checksums = self._checksums
        targets = cumulative_checksums + checksums[index]
        stops = cumulative_checksums.searchsorted(targets).clip(max=len(self.codes))
        starts = np.flatnonzero(cumulative_checksums[stops] == targets)
        runs = [self.file_order[start : stops[start]] for start in starts]
        return next((run for run in runs if index not in run), self.file_order[:0]), len(self.codes) ** 2

    @cached_property
    def _checksums(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """A linear checksum of each code's counts, and its cumulative sum in `file_order`, from 0."""
        weights = np.random.default_rng(0).integers(2**15, 2**16, self.counts.shape[1])
        checksums = (np.nan_to_num(self.counts) @ weights).clip(0).astype(np.int64)
        return checksums, np.r_[0, checksums[self.file_order].cumsum()]
