"""A robust regression in each peer group, and the standardised scores of its residuals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from epicarta.models.common.kernels import FloatArray
from epicarta.models.deviants.ridge import CANDIDATE_PENALTIES, RidgeRegression
from epicarta.models.deviants.settings import Measure, Settings

UNPENALIZED_COLUMN_COUNT = 2  # the constant and prior growth
IRLS_ITERATION_COUNT = 3
OUTLIER_SCORE = 2.5  # an area with a larger absolute standardised residual is downweighted
STUDENT_DEGREES_OF_FREEDOM = 8
BETWEEN_VARIANCE_RATIOS = np.geomspace(0.1, 100, 13)  # candidate between-area variances over the median count variance
SCALE_ITERATION_COUNT = 3
TRIMMED_NORMAL_VARIANCE = 0.973  # of a standard normal truncated at 3 SD
MIN_SCALE = 0.5  # counts are never much less variable than Poisson counts
BLAS_CONTROLLER = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class GroupRegression:
    """One ridge regression for each peer group.

    A residual has the variance `scale`² (count variance + `between_variance`), plus that of its prediction.
    """

    regressions: list[tuple[np.ndarray, RidgeRegression]]  # each group's row indices and regression
    weights: FloatArray  # (areas,)
    unscaled_sds: FloatArray  # (areas,): the SD of each residual, before it is multiplied by `scale`
    between_variance: float
    scale: float = 1

    @classmethod
    def from_data(
        cls,
        design: FloatArray,
        outcome: FloatArray,
        count_variances: FloatArray,
        groups: FloatArray,
        settings: Settings,
    ) -> Self:
        """Return the regressions of `outcome` on `design` (areas, columns) in each of `groups`, fitted by IRLS.

        Areas with large `count_variances` are downweighted, and so are outliers, so that deviants do not mask each
        other. If `settings` select the inhibition measure, all weights are equal, as in the paper.
        """
        group_rows = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        penalties = CANDIDATE_PENALTIES[settings.penalty]
        residuals = outcome - pd.Series(outcome).groupby(groups).transform("median").to_numpy()
        between_variances = np.median(count_variances) * BETWEEN_VARIANCE_RATIOS
        candidate_variances = count_variances + between_variances[:, None]
        prediction_variance_ratios = np.zeros(len(outcome))
        for _ in range(IRLS_ITERATION_COUNT):
            residual_variances = candidate_variances * (1 + prediction_variance_ratios)
            best_index, squared_scores = _select_variances(residuals, residual_variances)
            variances = candidate_variances[best_index]
            if settings.measure is Measure.INHIBITION:
                weights = np.full(len(outcome), 1 / variances.mean())
            else:
                weights = 1 / variances / np.maximum(squared_scores / OUTLIER_SCORE**2, 1) ** 3
            regressions = []
            for rows in group_rows:
                ridge = RidgeRegression.from_data(
                    design[rows], UNPENALIZED_COLUMN_COUNT, outcome[rows], weights[rows], penalties
                )
                regressions.append((rows, ridge))
                residuals[rows] = ridge.compute_residuals(outcome[rows])
                prediction_variance_ratios[rows] = ridge.leverages / (1 - ridge.leverages) / (weights * variances)[rows]
        unscaled_sds = np.sqrt(variances * (1 + prediction_variance_ratios))
        model = cls(regressions, weights, unscaled_sds, float(between_variances[best_index]))
        return replace(model, scale=float(estimate_robust_scale(model.compute_unscaled_scores(outcome))))

    def compute_residuals(self, outcomes: FloatArray) -> FloatArray:
        """Return the leave-one-out residuals of `outcomes`, which is (areas,) or (resamples, areas)."""
        residuals = np.empty_like(outcomes)
        for rows, ridge in self.regressions:
            residuals[..., rows] = ridge.compute_residuals(outcomes[..., rows])
        return residuals

    def compute_unscaled_scores(self, outcomes: FloatArray) -> FloatArray:
        """Return the standardised residuals of `outcomes`, before they are divided by `scale`."""
        return standardize_residuals(self.compute_residuals(outcomes), self.unscaled_sds.astype(outcomes.dtype))


def standardize_residuals(residuals: FloatArray, sds: FloatArray) -> FloatArray:
    """Return the log-scale `residuals` over `sds` on the cube-root scale, where all counts have the same tail."""
    return np.asarray(3 * (np.exp(np.minimum(residuals, 20) / 3) - 1) / sds)


def estimate_robust_scale(scores: FloatArray) -> FloatArray:
    """Return the SD of `scores` around 0 along the last axis, iteratively trimmed at 3 SD."""
    squared_scores = scores**2
    scale = 1.25 * np.abs(scores).mean(axis=-1)  # for a normal distribution, the SD from the mean absolute deviation
    for _ in range(SCALE_ITERATION_COUNT):
        is_inlier = squared_scores <= (3 * scale[..., None]) ** 2
        trimmed_variance = (squared_scores * is_inlier).sum(axis=-1) / is_inlier.sum(axis=-1)
        scale = np.sqrt(trimmed_variance / TRIMMED_NORMAL_VARIANCE)
    return np.asarray(np.maximum(scale, MIN_SCALE))


def _select_variances(residuals: FloatArray, candidate_variances: FloatArray) -> tuple[int, FloatArray]:
    """Return the row of `candidate_variances` (candidates, areas) that maximises the t likelihood of `residuals`.

    The result is the row's index, and the squared standardised residuals under it.
    """
    scales = estimate_robust_scale(residuals / np.sqrt(candidate_variances))[:, None]
    squared_scores = residuals**2 / candidate_variances / scales**2
    tail_terms = (STUDENT_DEGREES_OF_FREEDOM + 1) * np.log1p(squared_scores / STUDENT_DEGREES_OF_FREEDOM)
    deviances = (np.log(candidate_variances * scales**2) + tail_terms).sum(axis=1)
    best_index = int(deviances.argmin())
    return best_index, squared_scores[best_index]
