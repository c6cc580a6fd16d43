"""The model of season and level: regressions that are pooled over all areas and past years, on the root scale."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.forecast.root_scale import POWER, RootScale
from epicarta.models.forecast.settings import HORIZONS

MAX_ROWS_PER_WEEK = 120
MAX_TRAINING_ROWS = 8000
# The penalties are per row, since the areas of one week move together and count as little more than one.
LINEAR_PENALTY = 0.008
KERNEL_PENALTY = 0.0002
KERNEL_GAMMA = 0.03  # of the Gaussian kernel on standardised predictors
KERNEL_FEATURE_COUNT = 300
REFITS_PER_YEAR = 4
REGRESSION_COUNT = 2
CLIMATOLOGY_LEADS = (2, 4)
MIN_CLIMATOLOGY_YEARS = 2


class SeasonalInputs(NamedTuple):
    """What the model knows at one origin."""

    predictors: FloatArray  # (areas, predictors)
    last_roots: FloatArray  # (areas,); NaN if the last week is unknown
    usual_growth: FloatArray  # (CLIMATOLOGY_LEADS,): the log growth of all areas' count in earlier years


class _TrainingRows(NamedTuple):
    predictors: FloatArray  # (rows, predictors)
    changes: FloatArray  # (rows, horizons): of the root rate


class SeasonalModel:
    """A ridge regression and a kernel ridge regression of the change in an area's root rate at each horizon.

    Both are continuous in the counts, unlike trees, so one suppressed count barely moves a shared forecast.
    """

    def __init__(self, scale: RootScale, year_length: int) -> None:
        """Start an untrained model on `scale`, for a year of `year_length` weeks, fortnights or months."""
        self.scale = scale
        self.year_length = year_length
        self._weekly_rows: list[_TrainingRows] = []
        self._regressions: list[Any] = []
        self._log_levels: dict[int, float] = {}  # of all areas, by week index

    def build_inputs(self, week_index: int, week_date: pd.Timestamp, weekly_counts: FloatArray) -> SeasonalInputs:
        """Record and return the inputs at `week_index` and `week_date`. `weekly_counts` are newest first."""
        is_reported = ~np.isnan(weekly_counts[0])
        recent_counts = pd.DataFrame(weekly_counts[: self.year_length]).reindex(range(self.year_length)).ffill()
        counts = recent_counts.fillna(0).to_numpy() * is_reported
        roots = self.scale.to_roots(counts)
        overall_roots = self.scale.to_overall_roots(counts, is_reported)
        self._log_levels[week_index] = POWER * np.log(overall_roots[0])
        usual_growth = np.array([self._compute_usual_growth(week_index, lead) for lead in CLIMATOLOGY_LEADS])
        quarter = slice(self.year_length // 4)
        angle = 2 * np.pi * week_date.day_of_year / 365.25
        predictors = np.broadcast_arrays(
            *_describe_level(roots, quarter),
            *_describe_level(overall_roots, quarter),
            roots[0] - roots[1:4].mean(axis=0),
            roots[0] - roots.mean(axis=0),
            1 / np.sqrt(counts[:2].mean(axis=0) + 1),  # the relative Poisson noise
            *np.outer(usual_growth / POWER, roots[0]),
            np.sin(angle),
            np.cos(angle),
        )
        return SeasonalInputs(np.column_stack(predictors), np.where(is_reported, roots[0], np.nan), usual_growth)

    def add_week(self, week_index: int, inputs: SeasonalInputs, actual_counts: FloatArray) -> None:
        """Store the `actual_counts` (horizons, areas) that followed `inputs`, for a sample of the areas.

        `week_index` seeds the sample. At fixed values of it the regressions expire, and are refitted on next use.
        """
        changes = (self.scale.to_roots(actual_counts) - inputs.last_roots).T
        rng = np.random.default_rng(week_index)
        rows = rng.permutation(np.flatnonzero(np.isfinite(changes).all(axis=1)))[:MAX_ROWS_PER_WEEK]
        if len(rows):
            self._weekly_rows.append(_TrainingRows(inputs.predictors[rows], changes[rows]))
        if week_index % (self.year_length // REFITS_PER_YEAR) == 0:
            self._regressions = []

    def predict_medians(self, inputs: SeasonalInputs) -> FloatArray:
        """Return the counts (`REGRESSION_COUNT`, horizons, areas) after `inputs`. They are NaN in the first year."""
        if len(self._weekly_rows) < self.year_length:
            return np.full((REGRESSION_COUNT, len(HORIZONS), len(inputs.last_roots)), np.nan)
        self._regressions = self._regressions or self._fit_regressions()
        changes = np.array([regression.predict(inputs.predictors).T for regression in self._regressions])
        return self.scale.to_counts(inputs.last_roots + changes)

    def _compute_usual_growth(self, week_index: int, lead: int) -> float:
        """Return the mean log growth in the `lead` weeks from `week_index` of earlier years, or 0 with too few."""
        levels = self._log_levels
        starts = range(week_index - self.year_length, -1, -self.year_length)
        growths = [levels[start + lead] - levels[start] for start in starts if {start, start + lead} <= levels.keys()]
        return float(np.mean(growths)) if len(growths) >= MIN_CLIMATOLOGY_YEARS else 0

    def _fit_regressions(self) -> list[Any]:
        # Deferred, because the import takes a second and short datasets do not need it.
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        row_count = MAX_TRAINING_ROWS // len(self._weekly_rows)
        predictors = np.concatenate([rows.predictors[:row_count] for rows in self._weekly_rows])
        changes = np.concatenate([rows.changes[:row_count] for rows in self._weekly_rows])
        kernel_features = RBFSampler(gamma=KERNEL_GAMMA, n_components=KERNEL_FEATURE_COUNT, random_state=0)
        regressions = [
            Ridge(LINEAR_PENALTY * len(changes)),
            make_pipeline(StandardScaler(), kernel_features, Ridge(KERNEL_PENALTY * len(changes))),
        ]
        return [regression.fit(predictors, changes) for regression in regressions]


def _describe_level(roots: FloatArray, quarter: slice) -> list[FloatArray]:
    """Return the level of `roots` (weeks, ...), newest first, its last changes, and its size in the last `quarter`."""
    return [
        roots[0],
        roots[0] - roots[1],
        roots[1] - roots[2],
        roots[2] - roots[4],
        roots[0] - roots[quarter].max(axis=0),
        roots[quarter].mean(axis=0),
    ]
