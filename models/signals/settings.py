"""The settings and thresholds of the scan, with their ranges and help texts."""

from enum import StrEnum

from pydantic import Field

from epicarta.models.common.settings import FitSettings, Options


class WeekdayAdjustment(StrEnum):
    """Whether the permutations are stratified by weekday. `AUTO` decides by a chi-square test."""

    AUTO = "auto"
    ADJUST = "adjust"
    IGNORE = "ignore"


class Settings(FitSettings):
    """The parameters of `fit`."""

    max_days: int | None = Field(
        None,
        ge=1,
        le=366,
        title="Longest window",
        description="The most days that a cluster has lasted. By default 14 days, 4 weeks or fortnights, or 3 months.",
    )
    max_radius_km: float | None = Field(
        None,
        ge=0,
        le=5000,
        title="Largest radius",
        description="In km. By default it takes in about 50 locations, or a fifth of them if that is fewer.",
    )
    study_days: int = Field(
        365,
        ge=2,
        le=20_000,
        title="Study period",
        description="The days that give each place its usual share of cases. A shift within them shows as a cluster.",
    )
    weekdays: WeekdayAdjustment = Field(
        WeekdayAdjustment.AUTO,
        title="Weekdays",
        description="Allow for places that report on different weekdays. By default, where the data show that they do.",
    )
    replications: int = Field(999, ge=99, le=99_999, title="Replications", description="Permutations of the dates.")
    seed: int = Field(0, ge=0, title="Seed", description="For the permutations.")


class Thresholds(Options):
    """The parameters of `classify`. Changing them needs no new fit."""

    alpha: float = Field(
        0.01,
        gt=0,
        lt=1,
        title="Signal up to",
        description="The p-value up to which a cluster is a signal. At 0.01, chance gives one in 100 scans.",
    )
