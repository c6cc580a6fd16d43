"""Simulated reporting triangles, and a plain chain ladder to check the nowcast against."""

import numpy as np
import pandas as pd

from tests.support.factories import COUNTS, MONDAY, create_dataset

DELAY_PROBABILITIES = np.array([0.1, 0.25, 0.25, 0.15, 0.1, 0.07, 0.05, 0.03])


def simulate_reports(means, probabilities=DELAY_PROBABILITIES, seed=0):
    """Return Poisson reports (periods, areas, delays) for `means` (periods, areas) and delay `probabilities`."""
    return np.random.default_rng(seed).poisson(np.asarray(means)[:, :, None] * probabilities)


def build_report_rows(reports, period_days=1):
    """Return the count table of `reports` (periods, areas, delays), with areas `a0`, `a1`... and `reported` dates."""
    periods, areas, delays = np.nonzero(reports)
    columns = {
        "date": MONDAY + pd.to_timedelta(periods * period_days, "D"),
        "reported": MONDAY + pd.to_timedelta((periods + delays) * period_days, "D"),
        "area": [f"a{area}" for area in areas],
        "n": reports[periods, areas, delays],
    }
    return pd.DataFrame(columns)


def create_delayed_dataset(directory, rows, known_days, groups=None):
    """Return the dataset of the `rows` reported within `known_days` from `MONDAY`. `groups` maps areas to groups."""
    files = {"cases.csv": rows[rows["reported"] < MONDAY + pd.Timedelta(days=known_days)]}
    spec = {"cases": COUNTS | {"report_date": "reported"}}
    if groups:
        files["areas.csv"] = pd.DataFrame({"key": groups.keys(), "group": groups.values()})
        spec["areas"] = {"file": "areas.csv", "key": "key", "group": "group"}
    return create_dataset(directory, files, **spec)


def compute_chain_ladder(reports):
    """Return the final counts by the chain ladder, from `reports` (periods, delays) as of the last period."""
    period_count, delay_count = reports.shape
    cumulative = reports.cumsum(axis=1).astype(float)
    for delay in range(1, delay_count):
        known_count = period_count - delay
        factor = cumulative[:known_count, delay].sum() / cumulative[:known_count, delay - 1].sum()
        cumulative[known_count:, delay] = cumulative[known_count:, delay - 1] * factor
    return cumulative[:, -1]
