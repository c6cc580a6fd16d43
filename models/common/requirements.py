"""The inputs that an analysis can require of a dataset."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # `epicarta --help` imports this module, and must not import pandas
    from epicarta.data.dataset import Dataset

MIN_AREA_COUNT = 4


class Requirement(NamedTuple):
    """A predicate on a dataset. `message` is one sentence that names the missing input, followed by the remedy."""

    is_met: Callable[[Dataset], bool]
    message: str


def _has_cases_by_area(dataset: Dataset) -> bool:
    return bool(dataset.cases.entries["area"].notna().any())


def _has_area_positions(dataset: Dataset) -> bool:
    return bool(dataset.areas["lat"].notna().any())


def _has_movements(dataset: Dataset) -> bool:
    columns = dataset.cases.entries.columns
    return "visit" in columns or "visit_lat" in columns or dataset.flows is not None


CASE_LOCATIONS = Requirement(
    lambda dataset: _has_cases_by_area(dataset) or dataset.has_points,
    "This needs to know where the cases are. Under [cases], name the lat and lon columns or the area column.",
)
CASES_BY_AREA = Requirement(
    _has_cases_by_area, "This needs cases by area. Name the area column under [cases], or add [boundaries]."
)
SEVERAL_AREAS = Requirement(
    lambda dataset: _has_cases_by_area(dataset) and len(dataset.areas) >= MIN_AREA_COUNT,
    f"This needs cases in at least {MIN_AREA_COUNT} areas. Name the area column under [cases], or add [boundaries].",
)
COORDINATES = Requirement(
    lambda dataset: _has_area_positions(dataset) or dataset.has_points,
    "This needs places on a map. Add [boundaries], or lat and lon columns under [cases] or [[areas]].",
)
AREA_POSITIONS = Requirement(
    _has_area_positions,
    "This needs to know where the areas are. Add [boundaries], or lat and lon columns under [[areas]].",
)
COVARIATES = Requirement(
    lambda dataset: not dataset.covariates.empty,
    "This needs facts about the areas, such as age or income. Add an [[areas]] table with numeric columns.",
)
MOVEMENTS = Requirement(
    _has_movements,
    "This needs two places for each case, such as home and work. "
    "Name them under [cases] (home and visit, or coordinates), or add a [flows] table.",
)
FINE_DATES = Requirement(
    lambda dataset: dataset.period.days <= 7,
    "This needs finer dates than fortnights or months. Add cases by day or by week.",
)
