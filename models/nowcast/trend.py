"""The trend of a week against the previous one."""

from enum import StrEnum

import numpy as np

from epicarta.models.common.kernels import FloatArray

MIN_RELATIVE_CHANGE = 0.05  # a rise or fall must exceed both this and `MIN_CHANGE_Z_SCORE`
MIN_CHANGE_Z_SCORE = 2
MIN_RISING_PROBABILITY = 0.35
MIN_FALLING_PROBABILITY = 0.7  # higher, because a false fall does more harm than a false rise
MIN_STABLE_PROBABILITY = 0.7
MAX_OPPOSITE_PROBABILITY = 0.1


class Trend(StrEnum):
    """The direction of a week's final count against the previous week's."""

    RISING = "rising"
    FALLING = "falling"
    STABLE = "stable"
    UNCERTAIN = "uncertain"

    @property
    def label(self) -> str:
        """The text that a sentence uses."""
        return "too early to tell" if self is Trend.UNCERTAIN else self.value


def compute_trend_signs(cases: FloatArray, previous_cases: FloatArray) -> FloatArray:
    """Return 1 for a significant rise from `previous_cases` to `cases`, -1 for a significant fall, and otherwise 0.

    The result is NaN where either count is.
    """
    change = cases - previous_cases
    min_change = np.maximum(MIN_RELATIVE_CHANGE * previous_cases, MIN_CHANGE_Z_SCORE * np.sqrt(cases + previous_cases))
    return np.asarray(np.sign(change) * (np.abs(change) > min_change))


def classify_trends(week_draws: FloatArray, previous_week_draws: FloatArray) -> list[Trend]:
    """Return each series' trend from joint `week_draws` and `previous_week_draws`, both of shape (draws, series).

    Complete counts are a single draw, and give the result of `compute_trend_signs`. A NaN count is `UNCERTAIN`.
    """
    signs = compute_trend_signs(week_draws, previous_week_draws)
    falling, stable, rising = ((signs == sign).mean(axis=0) for sign in (-1, 0, 1))
    conditions = {
        Trend.RISING: (rising >= MIN_RISING_PROBABILITY) & (falling <= MAX_OPPOSITE_PROBABILITY),
        Trend.FALLING: (falling >= MIN_FALLING_PROBABILITY) & (rising <= MAX_OPPOSITE_PROBABILITY),
        Trend.STABLE: stable >= MIN_STABLE_PROBABILITY,
    }
    values = np.select(list(conditions.values()), [trend.value for trend in conditions], Trend.UNCERTAIN.value)
    return [Trend(value) for value in values]
