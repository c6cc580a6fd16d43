"""The growth model: a median regression of each area's log growth, pooled over all areas."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from epicarta.models.common.geography import compute_positions_km
from epicarta.models.common.kernels import FloatArray

PREDICTOR_WEEKS = 8
NEAR_NEIGHBOUR_COUNT = 6
WIDE_NEIGHBOUR_COUNT = 30
FORGETTING_FACTOR = 0.9  # weekly, of the recursive regressions
RIDGE_PENALTY = 300
IRLS_ITERATIONS = 3
SMALL_COUNT = 20  # at this weekly count, half of an area's change is noise
DAMPING_WEEKS = 3

# The columns of the table that is summed over neighbourhoods. Columns 0 to 2 are the counts of the last three weeks.
_TOTAL_COLUMN = 3
_POPULATION_COLUMN = 4


class PredictorBuilder:
    """Builds each area's predictors from the recent counts of the area, its neighbours, its group and all areas."""

    def __init__(self, areas: pd.DataFrame) -> None:
        """Find the nearest neighbours of `areas`. Without positions, an area's group replaces its neighbours."""
        self.neighbours = None  # (areas, neighbours), nearest first
        if areas["lat"].notna().any():
            points = compute_positions_km(areas)
            ranks = range(1, min(WIDE_NEIGHBOUR_COUNT + 1, len(areas)) + 1)
            self.neighbours = KDTree(points).query(points, ranks)[1][:, 1:]
        self.group_codes = pd.factorize(areas["group"])[0]
        self.population = areas["population"].to_numpy()

    def build_predictors(self, weekly_counts: FloatArray) -> FloatArray:
        """Return the predictors (areas, predictors) from `weekly_counts` (weeks, areas), newest first.

        The predictors are differences of logarithms, so zero means no change.
        """
        is_reported = ~np.isnan(weekly_counts[0])
        recent_weeks = pd.DataFrame(weekly_counts[:PREDICTOR_WEEKS]).reindex(range(PREDICTOR_WEEKS)).ffill().fillna(0)
        counts = recent_weeks.to_numpy().T * is_reported[:, None]
        population = np.nan_to_num(self.population) * is_reported
        area_sums = np.c_[counts[:, :3], counts.sum(axis=1), population]
        near_sums, wide_sums, group_sums, overall_sums = self._sum_neighbourhoods(area_sums)

        def compute_growth(sums: FloatArray) -> FloatArray:
            return np.asarray(-np.diff(np.log(sums[:, :3] + 3)).clip(-1, 1))

        def compute_count_at_rate(sums: FloatArray) -> FloatArray:
            expected_counts = sums[:, 0] * population / (sums[:, _POPULATION_COLUMN] + 1)
            return np.asarray(np.where(population > 0, expected_counts, counts[:, 0]))

        reference_counts = [
            counts[:, 1],
            counts[:, 2],
            counts[:, 3:7].mean(axis=1),
            # The area's usual share of its neighbours' last week.
            wide_sums[:, 0] * (area_sums[:, _TOTAL_COLUMN] + 1) / (wide_sums[:, _TOTAL_COLUMN] + SMALL_COUNT),
            compute_count_at_rate(wide_sums),
            compute_count_at_rate(overall_sums),
        ]
        log_ratios = np.log1p(counts)[:, :1] - np.log1p(np.transpose(reference_counts))
        noise_share = 1 / (1 + counts[:, :2].mean(axis=1, keepdims=True) / SMALL_COUNT)
        wide_growth = compute_growth(wide_sums)
        excess_growth = log_ratios[:, :1] - wide_growth[:, :1]
        return np.hstack(
            [
                log_ratios,
                log_ratios * noise_share,
                noise_share,
                compute_growth(near_sums),
                wide_growth,
                compute_growth(group_sums),
                compute_growth(overall_sums),
                (excess_growth - 0.5).clip(0),  # a backlog
                (excess_growth + 0.5).clip(None, 0),  # a week that was not reported
            ]
        )

    def _sum_neighbourhoods(self, values: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Sum `values` (areas, columns) over each area's near neighbours, wide neighbours, group, and all areas."""
        overall_sums = np.broadcast_to(values.sum(axis=0), values.shape)
        group_sums = np.transpose([np.bincount(self.group_codes, column) for column in values.T])[self.group_codes]
        if self.neighbours is None:
            return group_sums, group_sums, group_sums, overall_sums
        near_sums = values[self.neighbours[:, :NEAR_NEIGHBOUR_COUNT]].sum(axis=1)
        wide_sums = values[self.neighbours].sum(axis=1)
        return near_sums, wide_sums, group_sums, overall_sums


@dataclass
class GrowthRegression:
    """The recursive regression of one horizon. It is updated week by week, so it cannot use a later week."""

    lead_weeks: float  # from the last usable week to the target week
    gram: FloatArray | float = 0.0
    moments: FloatArray | float = 0.0
    coefficients: FloatArray | float = 0.0
    training_totals: list[float] = field(default_factory=list)  # the total count of each week that it was updated with

    def add_week(self, predictors: FloatArray, last_counts: FloatArray, actual_counts: FloatArray) -> None:
        """Update the regression with the growth from `last_counts` to `actual_counts` (areas,) and its `predictors`.

        It minimises absolute deviations by iteratively reweighted least squares (IRLS) on the new rows.
        """
        is_observed = ~np.isnan(last_counts + actual_counts)
        design = predictors[is_observed]
        last_counts = last_counts[is_observed]
        growth = np.log1p(actual_counts[is_observed]) - np.log1p(last_counts)
        previous_gram = FORGETTING_FACTOR * self.gram
        previous_moments = FORGETTING_FACTOR * self.moments
        for _ in range(IRLS_ITERATIONS):
            absolute_residuals = np.abs(growth - (design * self.coefficients).sum(axis=1)).clip(0.05)
            weighted_design = design.T * np.sqrt(last_counts + 0.1) / absolute_residuals
            self.gram = previous_gram + weighted_design @ design
            self.moments = previous_moments + weighted_design @ growth
            penalised_gram = self.gram + RIDGE_PENALTY * np.eye(design.shape[1])
            self.coefficients = np.asarray(np.linalg.solve(penalised_gram, self.moments), float)
        self.training_totals.append(last_counts.sum())

    def predict_median(self, predictors: FloatArray, last_counts: FloatArray) -> FloatArray:
        """Return the median counts (areas,) that follow `last_counts`, given their `predictors`.

        A rise is damped until the regression has had weeks of a similar total, because the initial growth of an
        outbreak does not continue.
        """
        max_growth = 1.5 * np.sqrt(self.lead_weeks)
        growth = (predictors * self.coefficients).sum(axis=1).clip(-max_growth, max_growth)
        similar_week_count = 1 + np.sum(np.array(self.training_totals) >= np.nansum(last_counts) / 4)
        damped_growth = np.minimum(growth, growth * similar_week_count / (similar_week_count + DAMPING_WEEKS))
        return np.asarray(((last_counts + 1) * np.exp(damped_growth) - 1).clip(0))
