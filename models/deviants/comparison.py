"""The comparison of each group's linear model with a random forest, and with one pooled model of all areas."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.models.common.forest import fit_regression_forest
from epicarta.models.common.kernels import FloatArray, map_in_threads
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.deviants.peers import INDEX_COLUMNS
from epicarta.models.deviants.ranking import Ranking
from epicarta.models.deviants.regression import BLAS_CONTROLLER, UNPENALIZED_COLUMN_COUNT
from epicarta.models.deviants.ridge import CANDIDATE_PENALTIES, RidgeRegression
from epicarta.models.deviants.settings import Settings

TREE_COUNT = 500
# Trees times areas in each forest of the drop-column importance. With fewer areas, R² needs more trees to converge.
IMPORTANCE_TREE_BUDGET = 25_000
MIN_IMPORTANCE_TREE_COUNT = 80
MAX_IMPORTANCE_TREE_COUNT = 1000
REFERENCE_FOREST_COUNT = 5  # forests with all columns, whose mean R² is the reference of the importance
MAX_IMPORTANCE_COLUMNS = 30  # importance is measured for the predictors with the largest absolute coefficients
IMPORTANCE_COLUMNS = ["linear_importance", "forest_importance"]
POOLED_GROUP = "all"


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """The linear model and the forest of each peer group, and of `POOLED_GROUP`."""

    metrics: pd.DataFrame  # by group: the number of areas, and each model's R² in and out of sample
    predictors: pd.DataFrame  # by group and predictor: the coefficient, and each model's drop-column importance
    residuals: pd.DataFrame  # by area, out of sample: `forest` for its group's forest, `pooled` for the pooled ridge


class _GroupData(NamedTuple):
    name: str
    design: pd.DataFrame
    outcome: FloatArray
    weights: FloatArray


class _GroupComparison(NamedTuple):
    metrics: dict[str, float]
    predictors: pd.DataFrame
    linear_residuals: pd.Series
    forest_residuals: pd.Series


def compare_models(ranking: Ranking, settings: Settings, progress: ProgressCallback) -> ModelComparison:
    """Return both models of each group of `ranking`, with the penalty and seed of `settings`. Report to `progress`."""
    areas = ranking.areas.loc[ranking.design.index]
    outcome = areas["observed"].to_numpy()
    groups = [
        _GroupData(str(group), ranking.design.iloc[rows], outcome[rows], ranking.weights[rows])
        for group, rows in areas.groupby("peer_group").indices.items()
    ]
    pooled_design = pd.concat([ranking.design, areas[INDEX_COLUMNS]], axis="columns")
    groups.append(_GroupData(POOLED_GROUP, pooled_design, outcome, ranking.weights))
    started_counter = itertools.count()

    def compare_with_progress(group: _GroupData) -> _GroupComparison:
        progress(0.3 + 0.7 * next(started_counter) / len(groups), "Growing forests")
        return _compare_group_models(group, settings)

    with BLAS_CONTROLLER.limit(limits=1):
        results = map_in_threads(compare_with_progress, groups)
    names = [group.name for group in groups]
    *group_results, pooled_result = results
    forest_residuals = pd.concat([result.forest_residuals for result in group_results])
    return ModelComparison(
        metrics=pd.DataFrame([result.metrics for result in results], pd.Index(names, name="peer_group")),
        predictors=pd.concat([result.predictors for result in results], keys=names, names=["peer_group", "predictor"]),
        residuals=pd.DataFrame({"forest": forest_residuals, "pooled": pooled_result.linear_residuals}),
    )


def _compare_group_models(group: _GroupData, settings: Settings) -> _GroupComparison:
    """Fit the ridge regression and the forest of `group`. The pooled group gets no importance."""
    design = group.design.to_numpy()
    outcome = group.outcome
    generator = np.random.default_rng(settings.seed)
    penalties = CANDIDATE_PENALTIES[settings.penalty]
    ridge = RidgeRegression.from_data(design, UNPENALIZED_COLUMN_COUNT, outcome, group.weights, penalties)
    coefficients = ridge.coefficient_operator @ outcome
    leave_one_out = outcome - ridge.compute_residuals(outcome)
    in_bag, out_of_bag = _fit_forest(group, design, TREE_COUNT, generator)
    metrics = {
        "areas": len(outcome),
        "r2_linear_in": _compute_r2(outcome, design @ coefficients),
        "r2_linear_out": _compute_r2(outcome, leave_one_out),
        "r2_forest_in": _compute_r2(outcome, in_bag),
        "r2_forest_out": _compute_r2(outcome, out_of_bag),
    }
    importances = np.full((len(coefficients), len(IMPORTANCE_COLUMNS)), np.nan)
    if group.name != POOLED_GROUP:
        columns = 1 + np.argsort(-np.abs(coefficients[1:]))[:MAX_IMPORTANCE_COLUMNS]  # column 0 is the constant
        importances[columns] = _compute_importances(group, ridge, columns, generator)
    predictors = pd.DataFrame(importances, group.design.columns, IMPORTANCE_COLUMNS)
    predictors.insert(0, "coefficient", coefficients)
    return _GroupComparison(
        metrics=metrics,
        predictors=predictors.iloc[1:],
        linear_residuals=pd.Series(outcome - leave_one_out, group.design.index),
        forest_residuals=pd.Series(outcome - out_of_bag, group.design.index),
    )


def _compute_importances(
    group: _GroupData, ridge: RidgeRegression, columns: np.ndarray, generator: np.random.Generator
) -> FloatArray:
    """Return the out-of-sample R² that `ridge` and the forest lose without each of `columns`: (columns, 2)."""
    outcome = group.outcome
    budgeted_tree_count = IMPORTANCE_TREE_BUDGET / len(outcome)
    tree_count = int(np.clip(budgeted_tree_count, MIN_IMPORTANCE_TREE_COUNT, MAX_IMPORTANCE_TREE_COUNT))

    def compute_linear_r2(regression: RidgeRegression) -> float:
        return _compute_r2(outcome, outcome - regression.compute_residuals(outcome))

    def compute_forest_r2(design: FloatArray) -> float:
        _, out_of_bag = _fit_forest(group, design, tree_count, generator)
        return _compute_r2(outcome, out_of_bag)

    reference_forest_r2 = np.mean([compute_forest_r2(ridge.design) for _ in range(REFERENCE_FOREST_COUNT)])
    reference_r2 = np.array([compute_linear_r2(ridge), reference_forest_r2])
    reduced_r2 = []
    for column in columns:
        reduced_design = np.delete(ridge.design, column, axis=1)
        unpenalized_count = UNPENALIZED_COLUMN_COUNT
        if column < UNPENALIZED_COLUMN_COUNT:
            unpenalized_count -= 1
        reduced_ridge = RidgeRegression.from_data(
            reduced_design, unpenalized_count, outcome, group.weights, np.array([ridge.penalty])
        )
        reduced_r2.append([compute_linear_r2(reduced_ridge), compute_forest_r2(reduced_design)])
    return np.asarray(reference_r2 - reduced_r2)


def _fit_forest(
    group: _GroupData, design: FloatArray, tree_count: int, generator: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Return the in-bag and out-of-bag predictions of a forest on `design` without its constant.

    A split tries a third of the predictors of `group`, also where `design` lacks one of them.
    """
    features_per_split = math.ceil((group.design.shape[1] - 1) / 3)
    return fit_regression_forest(design.T[1:], group.outcome, features_per_split, tree_count, generator)


def _compute_r2(outcome: FloatArray, predictions: FloatArray) -> float:
    return float(1 - np.mean((outcome - predictions) ** 2) / max(outcome.var(), 1e-18))
