"""The scan's speed against an unoptimized numba scan, its false positive rate, and two commands on 3,100 counties.

`--quick` runs a tenth of the unoptimized scan's replications and a tenth of the null datasets. `--mondays` instead
compares the signals on dengue files as they stood with those on the final file.
"""

import os
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from benchmarks.outlook import MONDAY_SEASONS, load_monday_files
from epicarta.models import signals
from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.signals.scan import find_circles, run_scan
from tests.support import real_data, scan_oracle
from tests.support.servers import EPICARTA


def report_scan_speed(reduction_factor):
    """Print both scans' seconds on one core. The oracle runs 1 / `reduction_factor` of 1,000 replications."""
    _, scan_input = scan_oracle.load_reference_input("large")
    counts, positions_km, radius_km, window_count = scan_input
    circles = find_circles(positions_km, counts.sum(axis=0), radius_km, window_count)
    scan_oracle.simulate_null_maxima(counts, circles, window_count, 1)  # excludes compilation from the timing

    available_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(available_cores)])
    scan_seconds, scan = measure_call(lambda: run_scan(*scan_input), repeats=9)
    oracle_seconds, oracle_maxima = measure_call(
        lambda: scan_oracle.simulate_null_maxima(counts, circles, window_count, 1000 // reduction_factor)
    )
    os.sched_setaffinity(0, available_cores)

    oracle_seconds *= reduction_factor
    print(
        f"{scan.circle_count:,} circles, {window_count} windows, 999 replications, one core: "
        f"{scan_seconds:.3f} s against {oracle_seconds:.1f} s, {oracle_seconds / scan_seconds:.0f}x; "
        f"mean null maximum {scan.null_maxima.mean():.2f} against {oracle_maxima.mean():.2f}"
    )


def report_false_positive_rates(dataset_count):
    """Print the share of `dataset_count` null datasets with a significant cluster, in three scenarios."""
    for mean, stratum_count in ((0.1, 1), (2, 1), (2, 7)):
        p_values = scan_oracle.simulate_null_p_values(dataset_count, mean, stratum_count)
        stratification = ", by weekday" if stratum_count > 1 else ""
        rates = ", ".join(f"{np.mean(p_values <= alpha):.2%} at p ≤ {alpha}" for alpha in (0.05, 0.01))
        print(f"no clustering, {mean} cases per location and day{stratification}: {rates}")


def report_command_costs():
    """Print the seconds and peak memory of `run signals` and `run replay` on the US counties, with an empty cache."""
    dataset_path = real_data.write_dataset_file(create_scratch_directory(), "counties")
    for analysis in ("signals", "replay"):
        seconds, megabytes = measure_command(
            EPICARTA, "run", analysis, dataset_path, "--out", create_scratch_directory()
        )
        print(f"US counties, run {analysis}: {seconds:.1f} s, {megabytes:.0f} MB")


def find_signal_circles(dataset):
    """Return the centres and the radii in km of the signals in `dataset`, for circles of up to 1 km and 90 days."""
    settings = signals.Settings(study_days=90, max_radius_km=1, replications=127)
    table = signals.classify(signals.fit(dataset, settings)).query("signal")
    return convert_to_geocentric_km(table["lat"].to_numpy(), table["lon"].to_numpy()), table["radius_km"].to_numpy()


def report_monday_signals():
    """Print the share of signals that overlap one on the final file, and the reverse, on every third Monday."""
    rows = []
    for season in MONDAY_SEASONS:
        for _, _, datasets in islice(load_monday_files(season), 1, None, 3):
            final_centres, final_radii = find_signal_circles(datasets.pop("final file"))
            undated = datasets["without it"]
            datasets["7 days left out"] = replace(undated, spec=undated.spec.model_copy(update={"incomplete_days": 7}))
            for label, dataset in datasets.items():
                centres, radii = find_signal_circles(dataset)
                overlaps = cdist(centres, final_centres) <= radii[:, None] + final_radii
                rows += [(label, "confirmed", is_match) for is_match in overlaps.any(axis=1)]
                rows += [(label, "found", is_match) for is_match in overlaps.any(axis=0)]
    matches = pd.DataFrame(rows, columns=["file", "measure", "is_match"])
    print(matches.groupby(["file", "measure"])["is_match"].agg(["mean", "size"]).unstack().round(2))


if __name__ == "__main__" and "--mondays" in sys.argv:
    report_monday_signals()
elif __name__ == "__main__":
    reduction_factor = 10 if "--quick" in sys.argv else 1
    report_scan_speed(reduction_factor)
    report_false_positive_rates(2000 // reduction_factor)
    report_command_costs()
