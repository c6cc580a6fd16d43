"""The choice of the population column, and of the rows of a table that has several for each area."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from epicarta.data.importing.profile import ANY_NAME_PATTERN, ColumnType, FileProfile, split_words
from epicarta.data.importing.proposal.dates import YEAR_PATTERN
from epicarta.data.importing.proposal.result import SectionProposal
from epicarta.data.importing.proposal.vocabulary import POPULATION_WORDS, has_word, list_other_words
from epicarta.data.parsing.labels import is_stratum_total_label

MAX_RELATIVE_DIFFERENCE = 0.05  # between two columns that need no question
UNDATED_DISTANCE_YEARS = 1.5  # a column without a year loses only to the year of the cases or the next to it
_YEAR_WORD = r"(19|20)\d\d"
_TOTAL_WORDS = r"totals?|totale?|tot|t|tl|all|both|sexes|ages|(ins)?gesamt|value|persons|people"
_NEUTRAL_WORDS = (
    rf"{POPULATION_WORDS}|{_TOTAL_WORDS}|{_YEAR_WORD}|est|estimate[sd]?|census|resident|mid|year|july|size|number|of"
    r"|count|in|projected|projection"
)
_PART_WORDS = (
    r"dens\w*|\w*dichte|per|pct|perc\w*|%|share|rate|ratio|change|chg|growth|potential|rank|(fe)?males?|[fm]|(wo)?men"
    r"|age[ds]?|under|over|plus|children|adults?|elderly|urban|rural|black|white|hispanic|asian|poverty|migra\w*|\d{1,3}"
)
_POPULATION_FILE_PATTERN = r"pop|census|bev|einwohner|poblac|inhabitants"


def choose_population_column(profile: FileProfile, year: int, section: SectionProposal) -> None:
    """Set `population` to the total of the year nearest to `year`, and ask if that leaves different columns."""
    columns = list_population_columns(profile)
    if not columns:
        return
    distances = {name: measure_year_distance(name, year) for name in columns}
    nearest_columns = [name for name in columns if distances[name] == min(distances.values())]
    estimates = [name for name in nearest_columns if has_word(r"(pop)?est(imate[sd]?)?", name)]
    first_column, *other_columns = estimates or nearest_columns
    population = profile.get_numbers(first_column)
    different_columns = [
        name
        for name in other_columns
        if (profile.get_numbers(name) - population).abs().sum() > MAX_RELATIVE_DIFFERENCE * population.sum()
    ]
    question_text = f"Which column of {profile.file_name} is the population?"
    section.choose_column("population", [first_column, *different_columns], question_text)


def keep_nearest_population(sections: Sequence[SectionProposal], year: int) -> None:
    """Remove `population` from all `sections` but the one whose column or row filter is nearest to `year`."""

    def measure_section_distance(section: SectionProposal) -> float:
        names = [section.keys["population"], *section.keys.get("where", {}).values()]
        return measure_year_distance(" ".join(names), year)

    populated_sections = [section for section in sections if "population" in section.keys]
    for section in sorted(populated_sections, key=measure_section_distance)[1:]:
        del section.keys["population"]
        section.questions.pop("population", None)


def list_population_columns(profile: FileProfile) -> list[str]:
    """Return the columns with the whole population of an area, in any year. Only the plainest names are returned."""
    columns = profile.find_columns(ANY_NAME_PATTERN, ColumnType.INTEGER, ColumnType.DECIMAL)
    neutral_columns = [name for name in columns if _find_short_year(name) or not list_other_words(_NEUTRAL_WORDS, name)]
    if named_columns := [name for name in neutral_columns if has_word(POPULATION_WORDS, name)]:
        return named_columns
    qualified_columns = [
        name for name in columns if has_word(POPULATION_WORDS, name) and not has_word(_PART_WORDS, name)
    ]
    if integer_columns := [name for name in qualified_columns if profile.column_types[name] is ColumnType.INTEGER]:
        return integer_columns
    if re.search(_POPULATION_FILE_PATTERN, profile.file_name, re.IGNORECASE):
        return [name for name in neutral_columns if has_word(f"{_TOTAL_WORDS}|{_YEAR_WORD}", name)]
    return []


def measure_year_distance(name: str, year: int) -> float:
    """Return the distance of the year in the column `name` from `year`. The earlier year wins a tie."""
    years = [int(word) for word in split_words(name) if re.fullmatch(_YEAR_WORD, word)]
    column_year = years[-1] if years else _find_short_year(name)
    return math.fabs(column_year - year + 0.1) if column_year else UNDATED_DISTANCE_YEARS


def select_area_rows(profile: FileProfile, keys: pd.Series, year: int) -> dict[str, str] | None:
    """Return the `where` that leaves one row for each of `keys`, which label rows of `profile`, or None if none does.

    It selects the year nearest to `year`, and the rows that are the total of a column such as the sex.
    """
    cells = profile.sample.cells.loc[keys.index]
    where: dict[str, str] = {}
    year_columns = profile.find_columns(f"{YEAR_PATTERN}|^time", ColumnType.INTEGER)
    for column in [*year_columns, *profile.find_columns(ANY_NAME_PATTERN, ColumnType.TEXT)]:
        if not keys[cells.drop_duplicates().index].duplicated().any():
            break
        text = profile.sample.get_text(column)[cells.index]
        if column in year_columns:
            values = sorted(filter(str.isdigit, text.unique()), key=lambda value: measure_year_distance(value, year))
        else:
            values = list(filter(is_stratum_total_label, text.unique()))
        if values and text.nunique() > 1 and column != keys.name:
            where[column] = values[0]
            cells = cells[text == values[0]]
    return None if keys[cells.drop_duplicates().index].duplicated().any() else where


def _find_short_year(name: str) -> int | None:
    """Return the year of a name such as `POP20`."""
    match = re.fullmatch(r"(?i)pop_?([0-3]\d)", name)
    return 2000 + int(match[1]) if match else None
