"""The driver-traits fit: which covariates distinguish dominant areas from followers, with a permutation test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models import dominance, runner
from epicarta.models.common.forest import ForestScores
from epicarta.models.common.kernels import IntArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.driver_traits.covariates import PrunedCovariates, prune_covariates
from epicarta.models.driver_traits.forests import TREES_PER_FOREST, compute_null_aucs, fit_forest_pool, tune_mtry
from epicarta.models.driver_traits.results import TOP_COVARIATE_COUNT, Fit
from epicarta.models.driver_traits.settings import Group, Settings, Tuning
from epicarta.models.registry import check_requirements

MIN_CLASS_SIZE = 4
CLASS_NAMES = ["dominant", "follower"]
POSITIVE_STATUSES = {Group.BOTH: dominance.DOMINANT_STATUSES, Group.DRIVERS: [dominance.Status.DRIVER]}


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the traits of the areas of `dataset` that are dominant under `settings`, reporting to `progress`.

    The dominance fit comes from the cache if it is there. Raise `InputError` if either class has too few areas.
    """
    settings = settings or Settings()
    check_requirements(dataset, "driver-traits")
    values = settings.model_dump()
    dominance_fit = runner.run(
        dominance.fit, dataset, dominance.Settings.parse(values), lambda fraction, step: progress(fraction / 2, step)
    )
    statuses = dominance.classify(dominance_fit, dominance.Thresholds.parse(values))["status"]
    is_positive = statuses.isin(POSITIVE_STATUSES[settings.compare])
    is_dominant = is_positive[is_positive | (statuses == dominance.Status.FOLLOWER)]
    return compare_groups(dataset.covariates.loc[is_dominant.index], is_dominant, settings, progress)


def compare_groups(
    covariates: pd.DataFrame, is_dominant: pd.Series, settings: Settings, progress: ProgressCallback = ignore_progress
) -> Fit:
    """Return forests that predict `is_dominant` from `covariates` under `settings`, reporting to `progress`.

    Raise `InputError` if either class has too few areas, or if no covariate is informative.
    """
    from sklearn.metrics import roc_auc_score, roc_curve  # deferred, since the import takes a second

    _check_class_sizes(is_dominant)
    pruned = prune_covariates(covariates)
    features = pruned.table.to_numpy(float).T
    labels = is_dominant.to_numpy(np.int64)
    tuning_rng, forest_rng, permutation_rng = np.random.default_rng(settings.seed).spawn(3)

    progress(0.5, "Growing forests")
    if settings.tuning is Tuning.VALIDATED:
        mtry = tune_mtry(features, labels, tuning_rng)
    else:
        mtry = max(round(len(features) ** 0.5), 1)
    forests = fit_forest_pool(features, labels, mtry, forest_rng)
    progress(0.75, "Growing forests on shuffled labels")
    null_aucs = compute_null_aucs(features, labels, mtry, permutation_rng)

    forest_aucs = np.array([roc_auc_score(labels, forest.votes) for forest in forests])
    mean_votes = np.mean([forest.votes for forest in forests], axis=0)
    false_positive_rates, true_positive_rates, cutoffs = roc_curve(labels, mean_votes)
    cutoff = float(min(cutoffs[np.argmax(true_positive_rates - false_positive_rates)], 1))
    return Fit(
        importance=_build_importance_table(forests, pruned, covariates, is_dominant),
        auc=float(roc_auc_score(labels, mean_votes)),
        auc_sd=float(forest_aucs.std(ddof=1)),
        null_aucs=null_aucs,
        p_value=float((1 + (null_aucs >= forest_aucs.mean()).sum()) / (1 + len(null_aucs))),
        roc=pd.DataFrame({"false_positive_rate": false_positive_rates, "true_positive_rate": true_positive_rates}),
        cutoff=cutoff,
        confusion=_build_confusion_matrix(labels, mean_votes < cutoff),
        tree_count=TREES_PER_FOREST * len(forests),
        mtry=mtry,
        dropped_covariates=pruned.dropped_names,
        seed=settings.seed,
    )


def _check_class_sizes(is_dominant: pd.Series) -> None:
    dominant_count = is_dominant.sum()
    follower_count = len(is_dominant) - dominant_count
    if min(dominant_count, follower_count) < MIN_CLASS_SIZE:
        raise InputError(
            f"Too few drivers for a forest: it needs {MIN_CLASS_SIZE} areas in each class, and there are "
            f"{dominant_count:,} dominant areas and {follower_count:,} followers. "
            "A lower cut or a longer window may find more."
        )


def _build_importance_table(
    forests: Sequence[ForestScores], pruned: PrunedCovariates, covariates: pd.DataFrame, is_dominant: pd.Series
) -> pd.DataFrame:
    """Return one row for each retained covariate, in rank order. The means use `covariates`, without imputation."""
    impurity_importance = np.array([forest.impurity_importance for forest in forests])
    forest_ranks = (-impurity_importance).argsort().argsort()
    is_top_ranked = (forest_ranks < TOP_COVARIATE_COUNT) & (impurity_importance > 0)
    observed = covariates[pruned.table.columns]
    driver_means = observed[is_dominant].mean()
    follower_means = observed[~is_dominant].mean()
    columns = {
        "importance": pd.Series(impurity_importance.mean(axis=0), pruned.table.columns),
        "top_30_share": is_top_ranked.mean(axis=0),
        "permutation": np.mean([forest.permutation_importance for forest in forests], axis=0),
        "driver_mean": driver_means,
        "follower_mean": follower_means,
        "difference_sd": (driver_means - follower_means) / observed.std(),
        "stands_for": pruned.correlated_names,
    }
    table = pd.DataFrame(columns).sort_values("importance", ascending=False, kind="stable").rename_axis("covariate")
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def _build_confusion_matrix(labels: IntArray, is_predicted_follower: np.ndarray) -> pd.DataFrame:
    cell_indices = 2 * (1 - labels) + is_predicted_follower
    area_counts = np.bincount(cell_indices, minlength=4).reshape(2, 2)
    return pd.DataFrame(area_counts, pd.Index(CLASS_NAMES, name="is"), [f"called_{name}" for name in CLASS_NAMES])
