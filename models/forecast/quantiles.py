"""Predictive quantiles: around the model's median from its past residuals, and those of the baseline."""

from dataclasses import dataclass, field

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.forecast.growth import PREDICTOR_WEEKS

QUANTILE_LEVELS = np.r_[0.01, np.arange(1, 40) / 40, 0.99]
HUB_LEVELS = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
SCORED_LEVELS = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
SIZE_CLASS_EDGES = [0.5, 3, 20, 200]  # each class of medians has a separate distribution of residuals
MIN_RESIDUAL_COUNT = 40
RETAINED_RESIDUAL_COUNT = 20_000
MIN_RETAINED_WEEKS = 8
MIN_SCALE = 0.05
SCALE_FORGETTING_FACTOR = 0.99
SKEW_COUNT = 50  # from about this count, errors are more relative than Poisson


def build_scale_predictors(medians: FloatArray, weekly_counts: FloatArray) -> list[FloatArray]:
    """Return, for each horizon, the predictors (areas, predictors) of the absolute residual.

    They measure the size of `medians` (horizons, areas) and the volatility of `weekly_counts` (weeks, areas).
    """
    recent_counts = weekly_counts[:PREDICTOR_WEEKS]
    intercept = np.ones(weekly_counts.shape[1])
    mean_difference = np.nan_to_num(np.abs(np.diff(np.sqrt(recent_counts), axis=0))).mean(axis=0)
    second_differences = np.nan_to_num(np.abs(np.diff(np.log1p(recent_counts), 2, axis=0)))
    mean_second_difference = second_differences.sum(axis=0) / max(len(second_differences), 1)
    volatility = np.c_[intercept, mean_second_difference, second_differences[:1].sum(axis=0)]
    return [np.c_[intercept, mean_difference, np.sqrt(median)[:, None] * volatility] for median in medians]


def compute_nowcast_scales(medians: FloatArray, last_counts: FloatArray, nowcast_sds: FloatArray) -> FloatArray:
    """Return the mean absolute error of the square root of `medians` (horizons, areas) that the nowcast causes.

    By the delta method it is half the relative error of `last_counts` (areas,), whose errors have `nowcast_sds`.
    """
    return np.asarray(np.sqrt(2 / np.pi * medians) * nowcast_sds / (last_counts + 1) / 2)


@dataclass
class ResidualModel:
    """The residuals of one horizon on the square-root scale, with a recursive regression of their absolute size."""

    lead_weeks: float  # from the last usable week to the target week
    is_skewed: bool = True
    gram: FloatArray | float = 0.0
    moments: FloatArray | float = 0.0
    weekly_rows: list[FloatArray] = field(default_factory=list)  # residual, median, nowcast scale, scale predictors

    def add_week(
        self, medians: FloatArray, scale_predictors: FloatArray, nowcast_scales: FloatArray, actual_counts: FloatArray
    ) -> None:
        """Store the residuals of `medians` against `actual_counts` (areas,), and regress them on `scale_predictors`.

        `nowcast_scales` are stored to standardise them later.
        """
        is_observed = ~np.isnan(actual_counts + medians)
        rows = np.c_[np.sqrt(actual_counts) - np.sqrt(medians), medians, nowcast_scales, scale_predictors][is_observed]
        residuals, medians_observed, _, design = _split_columns(rows)
        weighted_design = design.T / np.sqrt(medians_observed + 5)
        self.gram = SCALE_FORGETTING_FACTOR * self.gram + weighted_design @ design
        self.moments = SCALE_FORGETTING_FACTOR * self.moments + weighted_design @ np.abs(residuals)
        retained_weeks = max(MIN_RETAINED_WEEKS, RETAINED_RESIDUAL_COUNT // len(medians))
        self.weekly_rows = [*self.weekly_rows, rows][-retained_weeks:]

    def predict_quantiles(
        self, medians: FloatArray, scale_predictors: FloatArray, nowcast_scales: FloatArray, levels: FloatArray
    ) -> FloatArray | None:
        """Return whole counts (areas, `levels`) around `medians`, with the spread that `scale_predictors` imply.

        `nowcast_scales` add to that spread in quadrature. Return None with under `MIN_RESIDUAL_COUNT` residuals.
        """
        if sum(map(len, self.weekly_rows)) < MIN_RESIDUAL_COUNT:
            return None
        residuals, past_medians, past_nowcast_scales, design = _split_columns(np.concatenate(self.weekly_rows))
        coefficients = np.linalg.solve(self.gram + 1e-3 * np.eye(scale_predictors.shape[1]), self.moments)
        standardised = residuals / np.hypot((design @ coefficients).clip(MIN_SCALE), past_nowcast_scales)
        size_classes = np.searchsorted(SIZE_CLASS_EDGES, past_medians)
        class_masks = (_select_size_class(size_classes, index) for index in range(len(SIZE_CLASS_EDGES) + 1))
        class_quantiles = np.array([np.quantile(standardised[mask], [0.5, *levels]) for mask in class_masks])
        class_offsets = class_quantiles[:, 1:] - class_quantiles[:, :1]
        scales = np.hypot((scale_predictors @ coefficients).clip(MIN_SCALE), nowcast_scales)
        offsets = scales[:, None] * class_offsets[np.searchsorted(SIZE_CLASS_EDGES, medians)]
        roots = np.sqrt(medians)[:, None]
        quantile_roots = _add_skewed_offsets(roots, offsets) if self.is_skewed else roots + offsets
        # Without this limit, the residuals of an outbreak's first weeks would be scaled up to its later counts.
        max_roots = roots + np.sqrt(self.lead_weeks) * (0.4 * roots + 4)
        return np.asarray(np.square(quantile_roots.clip(0, max_roots)).round())


def compute_baseline_quantiles(weekly_counts: FloatArray, lead_weeks: int, levels: FloatArray) -> FloatArray:
    """Return the baseline's counts (areas, `levels`) from `weekly_counts` (weeks, areas), newest first.

    They are the last week plus the quantiles of the area's past changes over `lead_weeks` and of their negatives.
    """
    lead_weeks = min(lead_weeks, len(weekly_counts) - 1)
    changes = (weekly_counts[:-lead_weeks] - weekly_counts[lead_weeks:]).T
    sorted_changes = np.sort(np.hstack([changes, -changes]), axis=1)  # NaN sorts last
    last_indices = np.maximum((~np.isnan(sorted_changes)).sum(axis=1, keepdims=True) - 1, 0)
    fractional_indices = last_indices * levels
    lower = np.take_along_axis(sorted_changes, np.floor(fractional_indices).astype(int), axis=1)
    upper = np.take_along_axis(sorted_changes, np.ceil(fractional_indices).astype(int), axis=1)
    change_quantiles = np.nan_to_num(lower + (upper - lower) * (fractional_indices % 1))
    return np.asarray((weekly_counts[0, :, None] + change_quantiles).clip(0))


def _add_skewed_offsets(roots: FloatArray, offsets: FloatArray) -> FloatArray:
    """Return the square `roots` plus `offsets`, which for large counts apply on the fourth-root scale."""
    shifts = SKEW_COUNT / (roots + 1)
    fourth_roots = np.sqrt(roots + shifts)
    return np.asarray((fourth_roots + offsets / fourth_roots / 2).clip(0) ** 2 - shifts)


def _split_columns(rows: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    return rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:]


def _select_size_class(size_classes: IntArray, target_class: int) -> np.ndarray:
    """Return the mask of `target_class`, widened to adjacent classes until it has `MIN_RESIDUAL_COUNT` members.

    A fallback to all classes would be dominated by the zeros of areas without cases.
    """
    distances = np.abs(size_classes - target_class)
    max_distance = np.searchsorted(np.bincount(distances).cumsum(), MIN_RESIDUAL_COUNT)
    return np.asarray(distances <= max_distance)
