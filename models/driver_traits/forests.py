"""The pool of forests, its permutation test, and the cross-validation of `mtry`.

`features` is (covariates, areas), and `labels` has 1 for each dominant area. scikit-learn takes a second to import, so
the functions import it and pages do not.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from epicarta.models.common.forest import ForestScores, fit_balanced_forest
from epicarta.models.common.kernels import FloatArray, IntArray, map_in_threads
from epicarta.models.driver_traits.results import TOP_COVARIATE_COUNT

TREES_PER_FOREST = 1500  # as in one of the paper's runs, since the pool is evaluated forest by forest
FORESTS_PER_BATCH = 8
MAX_FOREST_COUNT = 96
PERMUTATION_COUNT = 59
FOLD_COUNT = 5
REPEAT_COUNT = 5
TREES_PER_FOLD = 300
MTRY_MULTIPLIERS = [0.25, 0.5, 1, 2, 4]  # of the square root of the number of covariates


def fit_forest_pool(features: FloatArray, labels: IntArray, mtry: int, rng: Generator) -> list[ForestScores]:
    """Return forests of `labels` on `features` with `mtry`, added in batches until their ranking converges.

    Each forest has its own child of `rng`.
    """
    area_indices = np.arange(len(labels))
    fit_forest = partial(
        fit_balanced_forest, features, labels, area_indices, mtry, TREES_PER_FOREST, has_permutation_importance=True
    )
    forests: list[ForestScores] = []
    while len(forests) < MAX_FOREST_COUNT:
        forests += map_in_threads(fit_forest, rng.spawn(FORESTS_PER_BATCH))
        if _has_ranking_converged(forests):
            break
    return forests


def compute_null_aucs(features: FloatArray, labels: IntArray, mtry: int, rng: Generator) -> FloatArray:
    """Return the out-of-bag AUC of a forest on `features` with `mtry` for each permutation of `labels` by `rng`."""
    from sklearn.metrics import roc_auc_score

    area_indices = np.arange(len(labels))

    def compute_null_auc(permutation_rng: Generator) -> float:
        permuted_labels = permutation_rng.permutation(labels)
        forest = fit_balanced_forest(features, permuted_labels, area_indices, mtry, TREES_PER_FOREST, permutation_rng)
        return float(roc_auc_score(permuted_labels, forest.votes))

    return np.array(map_in_threads(compute_null_auc, rng.spawn(PERMUTATION_COUNT)))


def tune_mtry(features: FloatArray, labels: IntArray, rng: Generator) -> int:
    """Return the `mtry` with the best AUC for `labels` on `features`, in repeated stratified folds drawn with `rng`."""
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import RepeatedStratifiedKFold

    fold_count = min(FOLD_COUNT, np.bincount(labels).min())
    splitter = RepeatedStratifiedKFold(n_splits=fold_count, n_repeats=REPEAT_COUNT, random_state=rng.integers(2**31))
    folds = list(splitter.split(labels, labels))
    rounded_candidates = (len(features) ** 0.5 * np.array(MTRY_MULTIPLIERS)).round().astype(int)
    candidates = np.unique(np.clip(rounded_candidates, 1, len(features))).tolist()
    candidate_rngs = dict(zip(candidates, rng.spawn(len(candidates)), strict=True))

    def compute_mean_auc(mtry: int) -> float:
        aucs = []
        for train_indices, test_indices in folds:
            forest = fit_balanced_forest(features, labels, train_indices, mtry, TREES_PER_FOLD, candidate_rngs[mtry])
            aucs.append(roc_auc_score(labels[test_indices], forest.votes[test_indices]))
        return float(np.mean(aucs))

    return int(candidates[np.argmax(map_in_threads(compute_mean_auc, candidates))])


def _has_ranking_converged(forests: Sequence[ForestScores]) -> bool:
    """Return whether two halves of `forests` agree on the top 10 covariates, and on all but 2 of the top 30."""
    even_ranking = _rank_covariates(forests[0::2])
    odd_ranking = _rank_covariates(forests[1::2])
    unmatched_covariates = set(even_ranking[:TOP_COVARIATE_COUNT]) - set(odd_ranking[:TOP_COVARIATE_COUNT])
    return set(even_ranking[:10]) == set(odd_ranking[:10]) and len(unmatched_covariates) <= 2


def _rank_covariates(forests: Sequence[ForestScores]) -> IntArray:
    return np.argsort(-np.mean([forest.impurity_importance for forest in forests], axis=0))
