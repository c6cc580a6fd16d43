"""The time of a ranking with 300 resamples against a loop of pandas and scikit-learn refits, on up to 3,100 areas."""

from datetime import timedelta

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.data.load import load_dataset
from epicarta.models import deviants
from epicarta.models.deviants.regression import standardize_residuals
from epicarta.models.deviants.resampling import RESAMPLE_COUNT, STABLE_SCORE, draw_normals
from tests.support.deviant_panels import simulate_panel
from tests.support.dominance_panels import create_panel_dataset
from tests.support.real_data import write_dataset_file
from tests.support.servers import EPICARTA

REFERENCE_SHAPE = 70  # of the negative binomial distribution of a weekly count


def compute_reference_stability(counts, ranking):
    """Return the stability of each compared area of `ranking`, by refitting each group on resamples of `counts`.

    It omits the exclusion rules, the choice of weights and penalty, and the null simulations.
    """
    rng = np.random.default_rng(0)
    design = ranking.design.iloc[:, 1:]
    areas = ranking.areas.loc[design.index]
    weights = pd.Series(ranking.weights, design.index)

    def resample_week(last_day):
        means = counts[pd.Timestamp(last_day - timedelta(6)) : pd.Timestamp(last_day)].sum()[design.index]
        success_probabilities = REFERENCE_SHAPE / (REFERENCE_SHAPE + means)
        return pd.Series(rng.negative_binomial(REFERENCE_SHAPE, success_probabilities), means.index)

    ahead_counts = pd.Series(0.0, design.index)
    for resample_index in range(RESAMPLE_COUNT):
        shift = timedelta(resample_index % 3 - 1)
        baseline_cases = resample_week(ranking.start - timedelta(1) + shift)
        final_cases = resample_week(ranking.end + shift)
        log_ratios = np.log((final_cases + 0.5) / (baseline_cases + 0.5))
        for _, members in areas.groupby("peer_group"):
            keys = members.index
            model = RidgeCV([100], scoring="r2", store_cv_results=True)
            model.fit(design.loc[keys], log_ratios[keys], weights[keys] / weights.mean())
            scores = standardize_residuals(log_ratios[keys] - model.cv_results_[:, 0], members["sd"])
            ahead_counts[keys] += scores < STABLE_SCORE
    return ahead_counts / RESAMPLE_COUNT


def print_ranking_times(name, dataset, end):
    """Print the row `name`: the times of both implementations on `dataset`, for the window that ends on `end`."""
    result = deviants.fit(dataset, deviants.Settings(end=end, min_cases=6))  # so that `rerank` has other settings
    counts = dataset.cases.counts()

    def rerank_with_cached_normals():
        return deviants.rerank.__wrapped__(result, dataset, deviants.Study(end=end)).ranking

    def rerank_with_new_normals():
        draw_normals.cache_clear()
        return rerank_with_cached_normals()

    with threadpool_limits(1):
        cold_seconds, ranking = measure_call(rerank_with_new_normals, repeats=9)
        warm_seconds, _ = measure_call(rerank_with_cached_normals, repeats=9)
        reference_seconds, reference_stability = measure_call(lambda: compute_reference_stability(counts, ranking))
    print(
        f"{name}, {len(reference_stability):,} areas compared, one thread: {1000 * cold_seconds:.0f} ms against "
        f"{reference_seconds:.1f} s, {reference_seconds / cold_seconds:.0f}x; {1000 * warm_seconds:.0f} ms for each "
        f"further window; the stabilities correlate at {reference_stability.corr(ranking.areas['stability']):.2f}"
    )


def run_benchmark():
    """Print the ranking times on simulated areas and on the US counties, and the time of the whole command."""
    panel = simulate_panel(0, deviant_count=3, area_count=400)
    print_ranking_times(
        "Simulated", create_panel_dataset(create_scratch_directory(), *panel), panel.counts.index[-2].date()
    )
    counties_path = write_dataset_file(create_scratch_directory(), "counties")
    print_ranking_times("US counties", load_dataset(counties_path), "2020-12-15")
    seconds, megabytes = measure_command(
        EPICARTA, "run", "deviants", counties_path, "--out", create_scratch_directory()
    )
    print(f"US counties, the whole command with its forests: {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    run_benchmark()
