"""The settings of the spatial prediction, with their ranges and help texts."""

from datetime import date
from enum import StrEnum

from pydantic import Field

from epicarta.models.common.rates import Outcome
from epicarta.models.common.settings import FitSettings, NoThresholds


class Model(StrEnum):
    """One Gaussian process for all areas, or one for each group as in Ak et al. (2022)."""

    POOLED = "pooled"
    PAPER = "paper"


class Phase(StrEnum):
    """The time axis: calendar dates, or the days since each area's first count."""

    DATES = "dates"
    INITIAL = "initial"


class Features(StrEnum):
    """The inputs of the spatial kernel besides position."""

    COVARIATES = "covariates"
    TOPICS = "topics"
    NONE = "none"


class ModelSettings(FitSettings):
    """The settings that the spatial prediction and the forecast have in common."""

    outcome: Outcome = Field(Outcome.CASES, title="Outcome", description="Cases, or deaths where the dataset has them.")
    model: Model = Field(
        Model.POOLED,
        title="Model",
        description="One model for all areas, or the paper’s: one for each group, with forward selection of features.",
    )


class Settings(ModelSettings):
    """The settings of `prediction.fit`."""

    phase: Phase = Field(
        Phase.DATES, title="Phase", description="A range of dates, or the 30 days from each area’s first case or death."
    )
    start: date | None = Field(
        None,
        title="From",
        description="First day of the range. By default, 26 weeks, fortnights or months before its end.",
    )
    end: date | None = Field(None, title="To", description="Last day of the range. By default, the last complete one.")
    features: Features = Field(
        Features.COVARIATES,
        title="Features",
        description="What makes areas alike besides their place: their covariates, their topic shares, or nothing.",
    )


Thresholds = NoThresholds
