"""The parametric bootstrap of the scores: their stability, and their minimum under the null hypothesis."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.deviants.regression import GroupRegression, estimate_robust_scale
from epicarta.models.deviants.settings import Measure
from epicarta.models.deviants.window import PSEUDOCOUNT, Window

RESAMPLE_COUNT = 300  # for stability, and again for the null distribution
FALSE_ALARM_RATE = 0.03  # the share of null simulations whose lowest score is below the chance level
STABLE_SCORE = -1  # a resample counts towards stability if its score is below this


class CountNoise(NamedTuple):
    """The count noise of an outcome. Both arrays are (2, areas): the final week, then the baseline week."""

    means: FloatArray
    variances: FloatArray  # the variance that each week adds to the outcome

    @classmethod
    def from_window(cls, window: Window, final_cases: FloatArray, measure: Measure) -> Self:
        """Return the noise of `measure` in `window`, for a final week with the mean `final_cases`."""
        means = np.array([final_cases, window.baseline_cases])
        if measure is Measure.CHANGE:
            return cls(means, window.compute_log_variance(means))
        log_variances = window.compute_log_variance(window.weekly_sums[2 * window.periods_per_week : -1])
        variance = window.slope_weights**2 @ log_variances / window.periods_per_week
        return cls(means + 1 / variance, np.array([variance, variance]))

    def select_areas(self, is_selected: np.ndarray) -> "CountNoise":
        """Return the noise of the areas where `is_selected`."""
        return CountNoise(self.means[:, is_selected], self.variances[:, is_selected])


@lru_cache(maxsize=2)
def draw_normals(seed: int, area_count: int) -> np.ndarray:
    """Return standard normal draws from `seed`, with shape (2, 2, `RESAMPLE_COUNT`, `area_count`).

    The first axis separates stability from the null distribution, and the second the two weeks. Drawing them would
    dominate the time of a ranking, so every window uses the same ones.
    """
    return np.random.default_rng(seed).standard_normal((2, 2, RESAMPLE_COUNT, area_count), np.float32)


def compute_stability(
    model: GroupRegression, outcomes: FloatArray, noise: CountNoise, normals: FloatArray
) -> FloatArray:
    """Return, for each area, the share of resamples in which its score under `model` is below `STABLE_SCORE`.

    The resamples cycle through the rows of `outcomes` (windows, areas), and add `noise` drawn with `normals`.
    """
    resamples: np.ndarray = outcomes.astype(np.float32)[np.arange(RESAMPLE_COUNT) % len(outcomes)]
    resamples += simulate_log_ratio_errors(noise.means, model.scale**2 * noise.variances, normals)
    is_ahead = model.compute_unscaled_scores(resamples) < STABLE_SCORE * model.scale
    return np.asarray(is_ahead.mean(axis=0))


def compute_chance_level(model: GroupRegression, noise: CountNoise, normals: FloatArray) -> float:
    """Return the `FALSE_ALARM_RATE` quantile of the lowest score under `model`, in simulations with no deviant.

    The simulations have the between-area variance of `model`, and `noise` drawn with `normals`.
    """
    final_variances, baseline_variances = noise.variances
    # The regression on prior growth makes the baseline an average of three weeks.
    variances = np.array([final_variances + model.between_variance, baseline_variances * (1 / 3)])
    scores = model.compute_unscaled_scores(simulate_log_ratio_errors(noise.means, model.scale**2 * variances, normals))
    return float(np.quantile(scores.min(axis=1) / estimate_robust_scale(scores), FALSE_ALARM_RATE))


def simulate_log_ratio_errors(means: FloatArray, variances: FloatArray, normals: FloatArray) -> FloatArray:
    """Return errors in the log ratio of two gamma-distributed counts, by the Wilson-Hilferty transformation.

    `means` and the relative `variances` are (2, areas), `normals` is (2, resamples, areas), and the result is
    (resamples, areas).
    """
    root_variances = (variances.clip(max=2) / 9)[:, None].astype(np.float32)
    pseudocount_shares = (PSEUDOCOUNT / (means + PSEUDOCOUNT))[:, None].astype(np.float32)
    cube_roots = np.maximum(1 - root_variances + np.sqrt(root_variances) * normals, 0)
    relative_counts = cube_roots * cube_roots * cube_roots * (1 - pseudocount_shares) + pseudocount_shares
    return np.asarray(np.log(relative_counts[0] / relative_counts[1]))
