"""Time the mixture and the whole command against scikit-learn. `--full` uses the paper's size, and needs 16 GB."""

import sys

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.harness import (
    create_scratch_directory,
    measure_call,
    measure_command,
    simulate_province,
    write_province_dataset,
)
from epicarta.models.hotspots.mixture import fit_mixture
from tests.support.servers import EPICARTA


def time_mixture(case_count, cluster_count):
    """Return the seconds and the mean log-likelihood of `fit_mixture` with `case_count` and `cluster_count`."""
    xy, _ = simulate_province(case_count, cluster_count)
    return measure_call(lambda: fit_mixture(xy, np.ones(case_count), cluster_count).mean_log_likelihood, repeats=5)


def time_scikit_learn(case_count, cluster_count):
    """Return the seconds and the mean log-likelihood of `GaussianMixture` with `case_count` and `cluster_count`."""
    xy, _ = simulate_province(case_count, cluster_count)
    seconds, model = measure_call(lambda: GaussianMixture(cluster_count, random_state=0).fit(xy))
    log_likelihoods = np.concatenate([model.score_samples(batch) for batch in np.array_split(xy, 20)])
    return seconds, log_likelihoods.mean()


def time_command(case_count, cluster_count):
    """Return the median seconds and peak megabytes of `epicarta run hotspots` with `case_count` and `cluster_count`."""
    dataset_path = write_province_dataset(case_count, cluster_count)
    arguments = [
        EPICARTA,
        "run",
        "hotspots",
        dataset_path,
        "--clusters",
        cluster_count,
        "--out",
        create_scratch_directory(),
    ]
    return np.median([measure_command(*arguments) for _ in range(3)], axis=0)


def main():
    """Print the timings at the base size and at ten times that size."""
    case_count, cluster_count = (218_720, 1500) if "--full" in sys.argv else (43_744, 300)
    mixture_seconds, log_likelihood = time_mixture(case_count, cluster_count)
    command_seconds, megabytes = time_command(case_count, cluster_count)
    large_mixture_seconds, _ = time_mixture(10 * case_count, 10 * cluster_count)
    large_command_seconds, large_megabytes = time_command(10 * case_count, 10 * cluster_count)
    reference_seconds, reference_log_likelihood = time_scikit_learn(case_count, cluster_count)

    mixture_speedup = reference_seconds / mixture_seconds
    command_speedup = reference_seconds / command_seconds
    mixture_scaling = large_mixture_seconds / mixture_seconds
    command_scaling = large_command_seconds / command_seconds
    print(f"{case_count:,} cases, {cluster_count:,} clusters")
    print(f"scikit-learn  {reference_seconds:8.2f} s  log-likelihood {reference_log_likelihood:.4f}")
    print(f"mixture       {mixture_seconds:8.2f} s  log-likelihood {log_likelihood:.4f}, {mixture_speedup:.0f}x")
    print(f"whole command {command_seconds:8.2f} s  {megabytes:.0f} MB, {command_speedup:,.0f}x")
    print(
        f"ten times the size: mixture {large_mixture_seconds:.2f} s ({mixture_scaling:.1f}x the time), "
        f"command {large_command_seconds:.2f} s ({command_scaling:.1f}x), {large_megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
