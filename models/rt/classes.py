"""The legend classes of the growth rate and of Rt. They are all that the shared view has of either."""

import math
from enum import StrEnum

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.disclosure import ROUND_TO
from epicarta.models.rt.cori import MIN_INFORMATIVE_CASES
from epicarta.models.rt.growth import Growth

FAST_DOUBLING_PERIOD_COUNT = 2
LOW_RT = 0.7
HIGH_RT = 1.5
# Every count that is shared as this or more reaches `MIN_INFORMATIVE_CASES`, so the test reveals no exact count.
MIN_SHARED_RT_CASES = MIN_INFORMATIVE_CASES + ROUND_TO - 1


class GrowthClass(StrEnum):
    """The direction of a growth rate whose 95% interval excludes 0, and whether it is fast."""

    FAST_DECLINE = "fast decline"
    DECLINE = "decline"
    NOT_CLEAR = "not clear"
    GROWTH = "growth"
    FAST_GROWTH = "fast growth"


class RtClass(StrEnum):
    """The range of an Rt whose 95% interval excludes 1."""

    LOW = f"under {LOW_RT}"
    UNDER_ONE = f"{LOW_RT} to 1"
    NOT_CLEAR = "may be 1"
    OVER_ONE = f"1 to {HIGH_RT}"
    HIGH = f"{HIGH_RT} or more"


def classify_growth(growth: Growth, period_days: int) -> np.ndarray:
    """Return the `GrowthClass` value of each series of `growth`, or None. Its counts are of `period_days` each."""
    fast_rate = math.log(2) / (FAST_DOUBLING_PERIOD_COUNT * period_days)
    is_declining = growth.upper < 0
    conditions = [is_declining & (growth.rate <= -fast_rate), is_declining, growth.lower <= 0, growth.rate < fast_rate]
    return _select_classes(GrowthClass, conditions, growth.rate)


def classify_rt(mean: FloatArray, lower: FloatArray, upper: FloatArray) -> np.ndarray:
    """Return the `RtClass` value of each `mean` with the limits `lower` and `upper`, or None where it is NaN."""
    return _select_classes(RtClass, [(upper < 1) & (mean < LOW_RT), upper < 1, lower <= 1, mean < HIGH_RT], mean)


def _select_classes(class_type: type[StrEnum], conditions: list[np.ndarray], values: FloatArray) -> np.ndarray:
    """Return the member of `class_type` at the first true of `conditions`, else its last. NaN `values` get None."""
    class_indices = np.select(conditions, range(len(conditions)), len(conditions))
    class_indices[np.isnan(values)] = -1
    return np.asarray(np.array([*(member.value for member in class_type), None], object)[class_indices])
