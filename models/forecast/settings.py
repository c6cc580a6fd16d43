"""The settings and thresholds of the forecast, with their ranges and help texts."""

from pydantic import Field

from epicarta.models.common.settings import Options
from epicarta.models.prediction.settings import ModelSettings

HORIZONS = (1, 2, 3, 4)  # in weeks, or in the data's fortnights or months


class Settings(ModelSettings):
    """The settings of `forecast.fit`."""

    backtest_weeks: int = Field(
        52,
        ge=1,
        le=104,
        title="Backtest weeks",
        description="From how many past weeks, fortnights or months the forecast is replayed.",
    )


class Thresholds(Options):
    """The options of `forecast.classify`, which need no new fit."""

    horizon: int = Field(
        1, ge=1, le=4, title="Weeks ahead", description="The week, fortnight or month that the area table is about."
    )
    incidence: float | None = Field(
        None,
        ge=0,
        title="Threshold",
        description="A period’s count per 100,000. By default, the level that one area in ten passed last.",
    )
