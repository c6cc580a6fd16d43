"""The settings and thresholds of the seasonal baselines."""

from enum import StrEnum

from pydantic import Field

from epicarta.models.common.settings import FitSettings, Options

MIN_FARRINGTON_YEARS = 2


class Method(StrEnum):
    """The algorithm that gives a period's expected count and upper limit."""

    AUTO = "auto"
    FARRINGTON = "farrington"
    EARS_C1 = "ears-c1"
    EARS_C2 = "ears-c2"


class Settings(FitSettings):
    """Options whose change needs a new fit."""

    method: Method = Field(
        Method.AUTO,
        title="Method",
        description="auto takes Farrington from three years of history and EARS C2 before that, and also flags an "
        "epidemic that starts earlier than in every earlier season.",
    )
    years: int = Field(
        4,
        ge=MIN_FARRINGTON_YEARS,
        le=10,
        title="Years of baseline",
        description="The most earlier years that Farrington's baseline uses.",
    )
    periods: int = Field(
        104, ge=1, title="Periods tested", description="The number of recent weeks, fortnights or months to test."
    )
    season_start: int | None = Field(
        None,
        ge=1,
        le=52,
        title="Season start",
        description="The number of the week, fortnight or month in which a season starts. By default, half a year "
        "from the usual peak.",
    )


class Thresholds(Options):
    """Options that are applied to the cached result."""

    false_discovery_rate: float = Field(
        0.05,
        gt=0,
        le=1,
        title="False discovery rate",
        description="The expected share of false alarms among one period's alarms in the areas, and in the groups. "
        "At 1, every count above its upper limit is an alarm.",
    )
    fixed_threshold: int | None = Field(
        None, ge=1, title="Fixed threshold", description="Also raise an alarm from this many cases in a period."
    )
    fixed_rate: float | None = Field(
        None, gt=0, title="Fixed rate", description="Also raise an alarm from this many cases per 100,000 in a period."
    )
