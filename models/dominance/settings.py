"""The settings and thresholds of the dominance analysis."""

from datetime import date
from enum import StrEnum

from pydantic import Field

from epicarta.models.common.settings import FitSettings, Options


class Measure(StrEnum):
    """The matrix whose column norms measure dominance."""

    COEFFICIENTS = "coefficients"
    CONCENTRATION = "concentration"


class Settings(FitSettings):
    """The window and the options of the network. A change needs a new fit."""

    start: date | None = Field(
        None,
        title="From",
        description="First day of the window. By default a year before the as-of date; three for weekly data.",
    )
    lag_days: int = Field(
        0,
        ge=0,
        le=28,
        title="Lead in days",
        description="0 finds areas that others move with on the same day. More finds areas that move first.",
    )
    measure: Measure = Field(
        Measure.COEFFICIENTS,
        title="Measure",
        description="Sum an area's coefficients, or its column of the concentration matrix, which finds fewer drivers.",
    )
    bandwidth: int = Field(
        1,
        ge=1,
        le=15,
        title="Bandwidth",
        description="Above 1, the penalty allows for autocorrelation over this many periods.",
    )
    seed: int = Field(0, ge=0, title="Seed", description="For the shifted copies and the resamples.")


class Thresholds(Options):
    """The options of `classify`. A change needs no new fit."""

    cut: float | None = Field(
        None,
        ge=0,
        title="Dominant above",
        description="By default, the widest gap in the ranking. Whatever the cut, an area must beat chance.",
    )
    stability: float = Field(
        0.8,
        ge=0,
        le=1,
        title="Stable from",
        description="The share of resamples in which a driver, unlike a candidate, stays ahead of all followers.",
    )
