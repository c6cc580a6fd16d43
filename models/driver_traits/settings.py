"""The settings of the driver-traits analysis."""

from enum import StrEnum

from pydantic import Field

from epicarta.models import dominance
from epicarta.models.common.settings import NoThresholds


class Group(StrEnum):
    """The positive class: drivers and candidates, or drivers alone."""

    BOTH = "both"
    DRIVERS = "drivers"


class Tuning(StrEnum):
    """How `mtry`, the number of covariates tried at each split, is chosen."""

    NONE = "none"
    VALIDATED = "validated"


class Settings(dominance.Settings, dominance.Thresholds):
    """The dominance settings and thresholds, which determine the labels, and the options of the forests."""

    compare: Group = Field(
        Group.BOTH,
        title="Compare",
        description="Set drivers and candidates both against the followers, or drivers alone.",
    )
    tuning: Tuning = Field(
        Tuning.NONE,
        title="Tuning",
        description="Try √p covariates at each split, or choose that number by 5 × 5-fold validation.",
    )


Thresholds = NoThresholds
