"""Simulated inputs, scratch directories and timers for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SCRATCH_ROOT = tempfile.TemporaryDirectory()
os.environ["EPICARTA_HOME"] = str(Path(SCRATCH_ROOT.name, "home"))
PERSISTENT_HOME = Path(sys.prefix, "benchmark-home")  # for fits that take minutes, and are not what is measured
# A child's peak memory includes its parent's at the fork, so a small parent process does the measuring.
METER_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


def create_scratch_directory():
    """Return a new directory that is deleted when the process ends."""
    return Path(tempfile.mkdtemp(dir=SCRATCH_ROOT.name))


def measure_call(function, repeats=1):
    """Call `function` `repeats` times, and return the median duration in seconds and the last result."""
    durations = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return float(np.median(durations)), result


def measure_command(*command, home=None):
    """Return the seconds and the peak megabytes of `command`, with the data directory `home` or an empty one."""
    environment = os.environ | {"EPICARTA_HOME": str(home or create_scratch_directory())}
    arguments = [sys.executable, "-c", METER_SCRIPT, *map(str, command)]
    output = subprocess.run(arguments, env=environment, check=True, capture_output=True, text=True).stdout
    return tuple(map(float, output.split()))


def simulate_province(case_count, cluster_count, seed=0):
    """Return the positions in km and the onset days of `case_count` cases in `cluster_count` suburbs, for `seed`.

    The suburbs lie around towns, and a tenth of the cases are rural.
    """
    rng = np.random.default_rng(seed)
    towns = rng.uniform(0, 135 * (cluster_count / 1500) ** 0.5, (max(cluster_count // 60, 2), 2))
    centres = rng.choice(towns, cluster_count) + rng.normal(0, 7, (cluster_count, 2))
    axes_km = rng.lognormal(-0.5, 0.5, (cluster_count, 2)).clip(0.12)
    angles = rng.uniform(0, np.pi, cluster_count)
    weights = rng.lognormal(0, 0.7, cluster_count)
    suburbs = rng.choice(cluster_count, case_count, p=weights / weights.sum())
    offsets = (rng.normal(size=(case_count, 2)) * axes_km[suburbs]) @ [1, 1j] * np.exp(1j * angles[suburbs])
    positions = centres[suburbs] + np.column_stack([offsets.real, offsets.imag])
    is_rural = rng.random(case_count) < 0.1
    positions[is_rural] = rng.choice(towns, is_rural.sum()) + rng.normal(0, 10, (is_rural.sum(), 2))
    onset_days = rng.logistic(rng.normal(120, 12, cluster_count)[suburbs], 11).astype(int) % 240
    return positions - positions.mean(axis=0), onset_days


def write_province_dataset(case_count, cluster_count):
    """Write `simulate_province(case_count, cluster_count)` as a line list, and return the path of its dataset file."""
    positions, onset_days = simulate_province(case_count, cluster_count)
    directory = create_scratch_directory()
    cases = pd.DataFrame(
        {
            "onset": np.datetime64("2020-03-05") + onset_days,
            "lat": -26.1 + positions[:, 1] / 110.8,
            "lon": 28.1 + positions[:, 0] / 100.0,
        }
    )
    cases.round({"lat": 6, "lon": 6}).to_csv(directory / "cases.csv", index=False)
    (directory / "province.toml").write_text('[cases]\nfile = "cases.csv"\ndate = "onset"\nlat = "lat"\nlon = "lon"')
    return directory / "province.toml"
