"""The choice of the count column, or of the columns of a table with a column per area."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from epicarta.data.importing.profile import ANY_NAME_PATTERN, ColumnType, FileProfile, split_words
from epicarta.data.importing.proposal import vocabulary
from epicarta.data.importing.proposal.dates import parse_sample_dates
from epicarta.data.importing.proposal.result import Question, SectionProposal
from epicarta.data.importing.proposal.shape import TableShape
from epicarta.data.importing.proposal.vocabulary import Measure, classify_measure, has_word, list_other_words
from epicarta.data.parsing.keys import normalize_area_code
from epicarta.data.spec import Layout

MAX_SUM_DEVIATION = 0.05  # of a total from the sum of its parts
MIN_RISING_COUNT = 3
MAX_FALLING_SHARE = 0.05  # of the changes of a running total
MIN_SERIAL_NUMBER_COUNT = 5
MAX_MEASURE_SHARE = 0.2  # columns such as tests or deaths, relative to those that may be areas
MAX_DOUBTFUL_COLUMN_COUNT = 5
_AREA_WORDS = r"[a-z]|\d+|(north|south|east|west)\w*|central|zone|ward|district|region|county|province|area|city"
_PLAIN_WORDS = "|".join(
    [vocabulary.GENERIC_WORDS, vocabulary.NEW_WORDS, vocabulary.CUMULATIVE_WORDS, vocabulary.FILLER_WORDS]
)


@dataclass(frozen=True, eq=False)
class CountChooser:
    """Chooses among the numeric columns of `profile` that `section` does not use yet, and adds the keys to it."""

    profile: FileProfile
    shape: TableShape
    section: SectionProposal
    event_words: str  # matches a word for the events of this table
    location_columns: Sequence[str] = ()

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The content of each unused numeric column. Decimals are rates, whatever their name."""
        used_columns = [*self.section.keys.values(), *(self.shape.grid_columns or []), *self.location_columns]
        measures = {}
        for name in self.profile.find_columns(ANY_NAME_PATTERN, ColumnType.INTEGER, ColumnType.DECIMAL):
            measure = classify_measure(name, self.event_words)
            if self.profile.column_types[name] is ColumnType.DECIMAL:
                measure = max(measure, Measure.RATE)
            measures[name] = measure
        return {name: measure for name, measure in measures.items() if name not in used_columns}

    def find_area_columns(self) -> dict[str, str]:
        """Return the area in the name of each column that holds the counts of one, or nothing if that is in doubt.

        Of several columns for one area, the plainest is taken. They are measures, not areas, if a plain count is not
        their sum, or if only their names could tell and those do not.
        """
        known_words = f"{self.event_words}|{_PLAIN_WORDS}|{vocabulary.SUBSET_WORDS}"
        candidates = [name for name, measure in self.measures.items() if measure <= Measure.UNKNOWN]
        area_names = {name: " ".join(list_other_words(known_words, name)) for name in candidates}
        if "s" in area_names.values():  # beside S, N is north and not a count
            area_names |= {name: "n" for name in candidates if not area_names[name] and has_word("n", name)}
        plain_columns = [name for name in candidates if not area_names[name]]
        area_columns = [name for name in candidates if area_names[name]]
        event_columns = [name for name in area_columns if self.measures[name] is Measure.EVENTS]
        has_event_names = len(event_columns) > 1
        columns_by_area: dict[str, str] = {}
        for name in sorted(event_columns if has_event_names else area_columns, key=self._rank_area_column):
            columns_by_area.setdefault(area_names[name], name)
        columns = [name for name in candidates if name in columns_by_area.values()]
        if len(columns) < 2:
            return {}
        if plain_columns:
            is_certain = any(self._is_sum(name, columns) for name in plain_columns)
        else:
            is_certain = has_event_names or self._resemble_areas(columns)
        return {name: area_names[name] for name in columns} if is_certain else {}

    def ask_about_area_columns(self, area_names: dict[str, str], known_codes: Container[str]) -> None:
        """Ask before the columns in `area_names` are added, unless their names or a total column show that they may be.

        `known_codes` has the normalized codes and names of the areas in the other files.
        """
        columns = list(area_names)
        are_named_areas = all(
            normalize_area_code(area_name) in known_codes or _is_area_name(area_name)
            for area_name in area_names.values()
        )
        if are_named_areas or any(self._is_sum(name, columns) for name in self.measures if name not in columns):
            self.section.notes.append(
                f"Each column of counts in {self.profile.file_name} is taken as an area. They are added up."
            )
            return
        text = (
            f"Is each column of counts in {self.profile.file_name} an area, so that they are added? "
            f'If only one column holds the counts, set layout = "{Layout.ROWS}" and name it as count.'
        )
        self.section.questions["count"] = Question(text, [Layout.AREAS_ACROSS.value, *columns])

    def _rank_area_column(self, name: str) -> tuple[bool, bool, int]:
        is_total = has_word(f"{vocabulary.CUMULATIVE_WORDS}|total", name)
        return has_word(vocabulary.SUBSET_WORDS, name), is_total, len(split_words(name))

    def _resemble_areas(self, columns: list[str]) -> bool:
        """Return whether `columns`, whose names have no word for the events, are probably areas."""
        measure_count = sum(measure in (Measure.EVENTS, Measure.OTHER) for measure in self.measures.values())
        if measure_count > MAX_MEASURE_SHARE * len(columns):
            return False
        if len(columns) > MAX_DOUBTFUL_COLUMN_COUNT or all(has_word(_AREA_WORDS, name) for name in columns):
            return True
        return len(columns) > 2 and len(set(map(self._is_rising, columns))) == 1

    def choose_count_column(self, *, has_case_details: bool) -> None:
        """Set `count` and `cumulative`, or ask. `has_case_details` says that the rows have ids or coordinates."""
        measures = {
            name: measure
            for name, measure in self.measures.items()
            if measure < Measure.ATTRIBUTE and not self._is_serial_number(name)
        }
        best_measure = min(measures.values(), default=Measure.ATTRIBUTE)
        columns = [name for name in measures if measures[name] is best_measure]
        may_be_counts = self.shape.has_unique_rows and not has_case_details
        if best_measure <= Measure.GENERIC:
            columns = self._narrow_columns(columns)
            is_certain = self.shape.is_grid or self._is_plain_count(columns[0], may_be_counts=may_be_counts)
        elif not columns or not may_be_counts:
            return
        else:
            is_only_column = len(self.profile.column_types) == len(self.shape.date_columns) + 1
            is_certain = best_measure is Measure.UNKNOWN and (bool(self.shape.grid_columns) or is_only_column)
        self.section.keys["count"] = columns[0]
        if has_word(vocabulary.CUMULATIVE_WORDS, columns[0]) and self._is_rising(columns[0]):
            self.section.keys["cumulative"] = True
        if best_measure is Measure.RATE:
            text = f"{self.profile.file_name} seems to hold rates or averages, not counts. Which column is a count?"
            self.section.questions["count"] = Question(text, columns)
        elif len(columns) > 1 or not is_certain:
            text = f"Which column of {self.profile.file_name} holds the counts? With none, each row counts once."
            if self.shape.grid_columns == [] and len(columns) > 1:
                text += f" If each is an area, the layout is {Layout.AREAS_ACROSS}."
                columns = [*columns, Layout.AREAS_ACROSS.value]
            self.section.questions["count"] = Question(text, columns)

    def _is_plain_count(self, name: str, *, may_be_counts: bool) -> bool:
        """Return whether `name` is a count even in a table that is no grid. A column of 0 and 1 may be a flag."""
        numbers = self.profile.get_numbers(name).dropna()
        if set(numbers) == {0, 1}:
            return False
        is_named_count = self.measures[name] is Measure.EVENTS or has_word("counts?|n|anzahl|aantal", name)
        return may_be_counts or (not self._list_qualifiers(name) and (is_named_count or numbers.median() == 1))

    def _list_qualifiers(self, name: str) -> list[str]:
        return list_other_words(f"{self.event_words}|{_PLAIN_WORDS}", name)

    def _narrow_columns(self, columns: list[str]) -> list[str]:
        """Prefer the least qualified name, then new counts to running totals, then a total to its parts."""
        min_qualifier_count = min(len(self._list_qualifiers(name)) for name in columns)
        if not min_qualifier_count:
            columns = [name for name in columns if not self._list_qualifiers(name)]
        new_columns = [name for name in columns if has_word(vocabulary.NEW_WORDS, name)]
        columns = new_columns or [name for name in columns if not self._is_rising(name)] or columns
        totals = [name for name in columns if self._is_sum(name, [other for other in columns if other != name])]
        return totals[:1] or columns

    def _is_sum(self, name: str, summand_columns: Sequence[str]) -> bool:
        if not summand_columns:
            return False
        total = self.profile.get_numbers(name)
        summands = pd.concat(map(self.profile.get_numbers, summand_columns), axis="columns")
        return bool((total - summands.sum(axis="columns")).abs().sum() <= MAX_SUM_DEVIATION * total.abs().sum())

    def _is_rising(self, name: str) -> bool:
        """Return whether `name` almost never falls from one date to the next within a series."""
        series_columns = self.shape.grid_columns or list(filter(None, [self.section.keys.get("area")]))
        order = parse_sample_dates(self.profile, self.section.keys).sort_values(kind="stable").index
        values = self.profile.get_numbers(name).loc[order].dropna()
        series = [self.profile.sample.cells[column] for column in series_columns]
        changes = values.groupby(series).diff() if series else values.diff()
        rising_count = (changes > 0).sum()
        return bool(rising_count >= MIN_RISING_COUNT and (changes < 0).sum() <= MAX_FALLING_SHARE * rising_count)

    def _is_serial_number(self, name: str) -> bool:
        """Return whether `name` numbers the rows, or has codes with leading zeros."""
        if self.profile.sample.get_text(name).str.match(r"0\d").any():
            return True
        steps = self.profile.get_numbers(name).sort_values().diff().dropna()
        is_named_count = has_word(r"cases|counts?|n", name)
        return bool(not is_named_count and len(steps) >= MIN_SERIAL_NUMBER_COUNT and (steps == 1).all())


def _is_area_name(name: str) -> bool:
    """Return whether `name` is a letter or a number, or has a longer word for an area. `u5` is not an area."""
    words = split_words(name)
    return any(re.fullmatch(_AREA_WORDS, word) for word in words if len(words) == 1 or (word.isalpha() and word[1:]))
