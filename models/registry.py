"""The list of analyses. The command line, the data report and the job queue derive from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from epicarta.data.errors import ShareableError
from epicarta.models.common.requirements import (
    AREA_POSITIONS,
    CASE_LOCATIONS,
    CASES_BY_AREA,
    COORDINATES,
    COVARIATES,
    FINE_DATES,
    MOVEMENTS,
    SEVERAL_AREAS,
    Requirement,
)

if TYPE_CHECKING:  # `epicarta --help` imports this module, and must not import pandas
    from pydantic.fields import FieldInfo

    from epicarta.data.dataset import Dataset


@dataclass(frozen=True)
class AnalysisSpec:
    """An analysis: a package of `epicarta.models` with `Settings`, `Thresholds`, `fit`, `outputs` and `redact_result`.

    `name` is its command, and with an underscore for each hyphen its package. `requirements` are checked in order.
    An analysis that `is_instant` fits faster than a job starts, so it runs inside the request.
    """

    name: str
    description: str
    requirements: Sequence[Requirement] = ()
    is_instant: bool = False

    @property
    def module_name(self) -> str:
        """The full name of the package."""
        return f"epicarta.models.{self.name.replace('-', '_')}"

    def load_module(self) -> ModuleType:
        """Import the package. The import is deferred because the numerical libraries load slowly."""
        return import_module(self.module_name)

    @property
    def locked_thresholds(self) -> Sequence[str]:
        """The package's `LOCKED_THRESHOLDS`: those whose movement would reveal a figure that redaction withholds."""
        return getattr(self.load_module(), "LOCKED_THRESHOLDS", ())

    @property
    def live_settings(self) -> Sequence[str]:
        """The package's `LIVE_SETTINGS`: those that a page applies through `refine_result`, without a new fit."""
        return getattr(self.load_module(), "LIVE_SETTINGS", ())

    @property
    def option_fields(self) -> dict[str, FieldInfo]:
        """The fields of the package's `Settings` and `Thresholds`."""
        module = self.load_module()
        return {**module.Settings.model_fields, **module.Thresholds.model_fields}

    def find_missing_input(self, dataset: Dataset) -> str | None:
        """Return the message of the first requirement that `dataset` does not meet, or None."""
        return next((required.message for required in self.requirements if not required.is_met(dataset)), None)


ANALYSES = [
    AnalysisSpec("overview", "Each area’s cases and rate in the last week, against the week before.", is_instant=True),
    AnalysisSpec("nowcast", "The cases to expect in recent weeks once the late reports have arrived."),
    AnalysisSpec("rt", "The reproduction number of the whole, each group and each area, given a serial interval."),
    AnalysisSpec("aberrations", "Whether each week is unusual for the time of year, and its epidemic level."),
    AnalysisSpec("hotspots", "Where cases cluster, how fast each cluster grows, and where to act.", [CASE_LOCATIONS]),
    AnalysisSpec(
        "replay",
        "The alerts that hot-spot thresholds would have raised in past weeks, and lasting names.",
        [CASE_LOCATIONS],
    ),
    AnalysisSpec("dominance", "Which areas the others' changes move with, or come after.", [SEVERAL_AREAS, FINE_DATES]),
    AnalysisSpec("driver-traits", "What the dominant areas have in common.", [SEVERAL_AREAS, FINE_DATES, COVARIATES]),
    AnalysisSpec(
        "prediction", "Rates in areas that do not report, from the areas that do.", [SEVERAL_AREAS, AREA_POSITIONS]
    ),
    AnalysisSpec("forecast", "Cases in each area over the next four weeks, fortnights or months.", [CASES_BY_AREA]),
    AnalysisSpec("topics", "Communities of areas that resemble each other.", [SEVERAL_AREAS, COVARIATES]),
    AnalysisSpec("deviants", "Which areas do better than places like them.", [SEVERAL_AREAS, COVARIATES]),
    AnalysisSpec(
        "signals",
        "Recent clusters by the space-time permutation scan, and Gi* trend labels.",
        [CASE_LOCATIONS, COORDINATES],
    ),
    AnalysisSpec("flows", "Between which places the disease moves, where next, and why.", [FINE_DATES, MOVEMENTS]),
    AnalysisSpec("flow-grid", "How the flow forecast fares with other lags and splits."),
    AnalysisSpec("flow-scenarios", "What the flow forecast loses without each subset of its factors."),
]


def get_analysis(name: str) -> AnalysisSpec:
    """Return the analysis called `name`. Raise `ShareableError` if there is none."""
    for spec in ANALYSES:
        if spec.name == name:
            return spec
    raise ShareableError("There is no such analysis.")


def find_missing_inputs(dataset: Dataset) -> dict[str, str | None]:
    """Return, for each analysis with requirements, the message of the first that `dataset` does not meet, or None."""
    return {spec.name: spec.find_missing_input(dataset) for spec in ANALYSES if spec.requirements}


def check_requirements(dataset: Dataset, name: str) -> None:
    """Raise `ShareableError` if `dataset` lacks an input that the analysis `name` requires."""
    if message := get_analysis(name).find_missing_input(dataset):
        raise ShareableError(message)
