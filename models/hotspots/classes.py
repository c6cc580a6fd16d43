"""The legend classes in which the shared view gives model figures. No break depends on the data."""

import math

from epicarta.models import disclosure

HALF_DECADES = tuple(round(mantissa * 10.0**exponent, 2) for exponent in range(-2, 7) for mantissa in (1, 3))
# The ascending lower bounds of the classes, by column. The first class has all smaller values.
CLASS_BREAKS = {
    "risk_index": (-100, -10, 10, 30),
    "ratio": (0, 1.5, 3, 10, 30),
    "expected_next_14_days": (0, *(value for value in HALF_DECADES if value >= 10)),
    "expected_incidence": (0, *HALF_DECADES),
}
# The values to which a viewer may move a threshold. Each includes the default.
THRESHOLD_BREAKS = {"ratio": CLASS_BREAKS["ratio"], "growth": (0, 30, 100), "peak_share": (0, 0.3, 0.6, 1)}


def format_class(column: str, lower_bound: float) -> str:
    """Return the class of `column` that starts at `lower_bound`, as in "30 to 100", or "" for NaN."""
    return "" if math.isnan(lower_bound) else disclosure.format_class(lower_bound, CLASS_BREAKS[column], ",.10g")
