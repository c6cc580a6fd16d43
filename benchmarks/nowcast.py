"""The time of a nowcast with its quantiles: one weekly series, and 3,100 simulated areas."""

from datetime import date

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory, measure_call
from benchmarks.nowcast_accuracy import load_salmonella
from epicarta.models import nowcast
from tests.support.factories import COUNTS, MONDAY, create_dataset

AREA_COUNT = 3100
DAY_COUNT = 180
MAX_DELAY_DAYS = 21


def simulate_counties():
    """Return a daily count table of `AREA_COUNT` areas of log-normal size, with geometric delays."""
    random = np.random.default_rng(0)
    daily_means = np.outer(1.2 + np.sin(np.arange(DAY_COUNT) / 25), random.lognormal(0.5, 1.5, AREA_COUNT))
    counts = random.poisson(daily_means[:, :, None] * 0.25 * 0.75 ** np.arange(MAX_DELAY_DAYS + 1))
    days, areas, delays = np.nonzero(counts)
    rows = pd.DataFrame({"area": areas + 10_000, "n": counts[days, areas, delays]})
    rows["date"] = MONDAY + pd.to_timedelta(days, "D")
    rows["reported"] = MONDAY + pd.to_timedelta(days + delays, "D")
    files = {"cases.csv": rows[days + delays < DAY_COUNT]}
    return create_dataset(create_scratch_directory(), files, cases=COUNTS | {"report_date": "reported"})


def print_times(label, dataset, level, repeats):
    """Print the median of `repeats` times of the point estimate, the quantiles of `level`, and the whole analysis."""
    steps = {
        "point estimate": lambda: nowcast.estimate_nowcast(dataset.cases).expected_counts,
        "with quantiles": lambda: nowcast.estimate_nowcast(dataset.cases).compute_week_quantiles(level),
        "whole analysis": lambda: nowcast.fit(dataset),
    }
    times = [f"{name} {measure_call(step, repeats)[0] * 1000:,.0f} ms" for name, step in steps.items()]
    print(f"{label}: {', '.join(times)}")


if __name__ == "__main__":
    print_times("One weekly series", load_salmonella().select(date(2014, 6, 2)), nowcast.NowcastLevel.TOTAL, 21)
    counties = simulate_counties()
    print_times(f"{AREA_COUNT:,} areas, {len(counties.cases.entries):,} rows", counties, nowcast.NowcastLevel.AREA, 3)
