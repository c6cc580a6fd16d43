"""Timings of one network and of the traits' forests against scikit-learn, and of the command on 3,100 counties."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.models import driver_traits
from epicarta.models.dominance.lasso import fit_rigorous_lasso
from epicarta.models.dominance.panel import build_panel
from epicarta.models.driver_traits.covariates import prune_covariates
from tests.support import lasso_oracle
from tests.support.dominance_panels import simulate_covariates, simulate_planted_panel
from tests.support.real_data import write_dataset_file
from tests.support.servers import EPICARTA

PAPER_FOREST_COUNT = 2000
PAPER_TREE_COUNT = 1500


def benchmark_network():
    """Print the time of one network on one thread, and of the same algorithm on scikit-learn's `Lasso`."""
    series = build_panel(simulate_planted_panel(0, 20, area_count=400, day_count=366), 1).series.to_numpy()
    with threadpool_limits(1):
        seconds, coefficients = measure_call(lambda: fit_rigorous_lasso(series).coefficients.toarray(), repeats=9)
        baseline_seconds, expected = measure_call(lambda: lasso_oracle.fit_network(series, tolerance=1e-4), repeats=3)
    mismatch_count = ((coefficients != 0) != (expected != 0)).sum()
    print(
        f"400 areas, 365 days, one thread: {seconds:.3f} s against {baseline_seconds:.2f} s, "
        f"{baseline_seconds / seconds:.0f}x; {mismatch_count} of {np.count_nonzero(expected)} links differ"
    )


def benchmark_command():
    """Print the time and peak memory of `epicarta run dominance` on the US counties."""
    dataset_path = write_dataset_file(create_scratch_directory(), "counties")
    seconds, megabytes = measure_command(
        EPICARTA, "run", "dominance", dataset_path, "--out", create_scratch_directory()
    )
    print(f"US counties, 365 days, 50 fits: {seconds:.0f} s, {megabytes:.0f} MB")


def benchmark_traits():
    """Print the time of the traits' forests, and the extrapolated time of the paper's forests in scikit-learn."""
    covariates, is_driver = simulate_covariates(0)
    settings = driver_traits.Settings()
    seconds, result = measure_call(lambda: driver_traits.compare_groups(covariates, is_driver, settings), repeats=3)
    features = prune_covariates(covariates).table

    def fit_baseline_forest(tree_count):
        forest = RandomForestClassifier(tree_count, class_weight="balanced_subsample", random_state=0)
        return forest.fit(features, is_driver)

    forest_seconds, _ = measure_call(lambda: fit_baseline_forest(PAPER_TREE_COUNT), repeats=3)
    baseline_seconds = PAPER_FOREST_COUNT * forest_seconds
    expected_top_names = features.columns[np.argsort(-fit_baseline_forest(45_000).feature_importances_)[:10]]
    match_count = result.importance.index[:10].isin(expected_top_names).sum()
    print(
        f"traits, 74 areas, 1,378 covariates ({features.shape[1]} after pruning), {result.tree_count:,} trees and "
        f"59 permutations:\n  {seconds:.1f} s against {baseline_seconds:.0f} s for {PAPER_FOREST_COUNT:,} forests, "
        f"{baseline_seconds / seconds:.0f}x; {match_count} of the top 10 are those of 45,000 scikit-learn trees"
    )


if __name__ == "__main__":
    benchmark_network()
    benchmark_command()
    benchmark_traits()
