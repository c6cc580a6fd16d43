"""An unoptimized space-time permutation scan, the inputs of the SaTScan reference runs, and null simulations."""

from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
import pytest

from epicarta.models.signals.scan import run_scan
from tests.support import real_data

REFERENCE_DIRECTORY = real_data.DATA_DIRECTORY / "scan-oracle"

requires_reference_results = pytest.mark.skipif(
    not REFERENCE_DIRECTORY.is_dir(), reason=f"{REFERENCE_DIRECTORY} does not exist"
)


class ReferenceRun(NamedTuple):
    """The parameters of one SaTScan run."""

    first_date: str
    last_date: str
    radius_km: float
    window_count: int


class ScanInput(NamedTuple):
    """The positional arguments of `run_scan`."""

    counts: np.ndarray
    positions_km: np.ndarray
    radius_km: float
    window_count: int


REFERENCE_RUNS = {
    "small": ReferenceRun("2023-06-01", "2023-07-31", 2, 14),
    "large": ReferenceRun("2014-10-01", "2015-09-30", 5, 30),
}


def read_reference_table(size, name, **options):
    """Return the table `name` of the reference run `size`, read with the `options` of `pandas.read_csv`."""
    return pd.read_csv(REFERENCE_DIRECTORY / f"{size}_{name}.csv", **options)


def load_reference_input(size):
    """Return the location keys and the `ScanInput` of the reference run `size`."""
    run = REFERENCE_RUNS[size]
    locations = read_reference_table(size, "locations", index_col="location")
    cases = read_reference_table(size, "cases", parse_dates=["date"])
    dates = pd.date_range(run.first_date, run.last_date)
    counts = cases.pivot_table("cases", "date", "location", "sum").reindex(dates)[locations.index].fillna(0)
    positions_km = locations[["x_km", "y_km"]].to_numpy()
    return locations.index, ScanInput(counts.to_numpy(int), positions_km, run.radius_km, run.window_count)


@numba.njit(cache=True)
def compute_max_statistic(observed, expected, offsets, members, total_cases):
    """Return the largest log likelihood ratio, evaluating every cylinder.

    `observed` and `expected` have shape (locations, windows), `offsets` and `members` are the fields of `Circles`, and
    `total_cases` is the number of cases in the study period.
    """
    window_count = observed.shape[1]
    maximum = 0.0
    for centre in range(len(offsets) - 1):
        observed_sums = np.zeros(window_count)
        expected_sums = np.zeros(window_count)
        for location in members[offsets[centre] : offsets[centre + 1]]:
            for window in range(window_count):
                observed_sums[window] += observed[location, window]
                expected_sums[window] += expected[location, window]
                cases = observed_sums[window]
                mean = expected_sums[window]
                if cases >= 2 and cases > mean:
                    outside_term = (total_cases - cases) * np.log((total_cases - cases) / (total_cases - mean))
                    maximum = max(maximum, cases * np.log(cases / mean) + outside_term)
    return maximum


def simulate_null_maxima(counts, circles, window_count, replications, seed=0):
    """Return the largest statistic in `circles` and `window_count` windows for `replications` shuffles of `counts`."""
    rng = np.random.default_rng(seed)
    total_cases = counts.sum()
    location_count = counts.shape[1]
    newest_first = counts[::-1]
    case_lags, case_locations = np.divmod(np.repeat(np.arange(counts.size), newest_first.ravel()), location_count)
    expected = np.outer(counts.sum(axis=0), newest_first[:window_count].sum(axis=1).cumsum()) / total_cases
    is_in_window = case_lags < window_count
    maxima = []
    for _ in range(replications):
        flat_indices = rng.permutation(case_locations)[is_in_window] * window_count + case_lags[is_in_window]
        permuted = np.bincount(flat_indices, minlength=expected.size).reshape(expected.shape)
        maxima.append(compute_max_statistic(permuted.cumsum(axis=1), expected, *circles, total_cases))
    return np.array(maxima)


def simulate_null_dataset(rng, mean=0.5, stratum_count=1):
    """Return 42 days of counts and the positions of up to 40 locations, with no space-time interaction.

    The locations differ in size and share one rising trend around `mean`. With a `stratum_count` of 7, each location
    has a different weekday pattern.
    """
    location_effects = rng.gamma(2, 0.5, (stratum_count, 40))[np.arange(42) % stratum_count]
    counts = rng.poisson(mean * np.linspace(0.5, 1.5, 42)[:, None] * location_effects)
    has_cases = counts.any(axis=0)
    return counts[:, has_cases], rng.uniform(0, 10, (has_cases.sum(), 2))


def simulate_null_p_values(dataset_count, mean=0.5, stratum_count=1, replications=999):
    """Return the smallest p-value of a scan with `replications` in each of `dataset_count` null datasets."""
    rng = np.random.default_rng(0)
    p_values = []
    for seed in range(dataset_count):
        counts, positions_km = simulate_null_dataset(rng, mean, stratum_count)
        scan = run_scan(counts, positions_km, 3, 7, stratum_count=stratum_count, replications=replications, seed=seed)
        p_values.append(min(scan.clusters["p_value"], default=1))
    return np.array(p_values)
