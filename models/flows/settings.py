"""Settings and thresholds of the flows analysis, with their units, ranges and help text."""

from datetime import date
from enum import StrEnum

from pydantic import Field

from epicarta.models.common.settings import FitSettings, Options


class FactorSet(StrEnum):
    """The input factors of the neural networks: the paper's 13, or those and the pair's infectious case count."""

    PUBLISHED = "published"
    EXTENDED = "extended"


class Settings(FitSettings):
    """Parameters of `fit`."""

    start: date | None = Field(
        None,
        title="From",
        description="First day to show and learn from. By default up to a year before the as-of date.",
    )
    infectious_days: int = Field(
        7, ge=1, le=28, title="Infectious days", description="For how long after its onset a case can start a flow."
    )
    cell_m: int | None = Field(
        None,
        ge=250,
        le=100_000,
        title="Cells in metres",
        description="Take grid cells this wide as the places. By default the ids, or 500 m where there are none.",
    )
    lag_days: int = Field(7, ge=3, le=10, title="Days looked back", description="How many days the networks see.")
    split: float = Field(
        0.75, ge=0.7, le=0.8, title="Share to learn from", description="The remaining days test the forecast."
    )
    factors: FactorSet = Field(
        FactorSet.PUBLISHED,
        title="Factors",
        description="The paper’s 13, or with the number of infectious cases on the pair as a 14th.",
    )
    seed: int = Field(0, ge=0, title="Seed", description="For the networks’ first weights and their samples of rows.")


class Thresholds(Options):
    """Parameters of `classify`. Changing them needs no new fit."""

    probability: float | None = Field(
        None,
        ge=0,
        le=1,
        title="Expected from",
        description="A flow this likely is expected. By default, the value with the best F1 before the test days.",
    )
