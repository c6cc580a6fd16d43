"""The seasonal baselines: agreement with R, speed, false alarms on simulated data, and the influenza seasons."""

import time

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.aberrations.farrington import fit_farrington
from tests.support.periods import create_period_dataset
from tests.support.real_data import DATA_DIRECTORY, write_dataset_file

ORACLE_DIRECTORY = DATA_DIRECTORY / "aberration-oracle"
FIRST_DATE = pd.Timestamp("2001-01-01")
NULL_AREA_COUNT = 100
NULL_SEEDS = range(100, 104)


def measure_cpu_seconds(function, *arguments):
    """Return the CPU seconds and the result of `function(*arguments)`."""
    start_time = time.process_time()
    result = function(*arguments)
    return time.process_time() - start_time, result


def create_counts_dataset(counts, period):
    """Return a public dataset of `counts`, shape (periods, areas), by `period`."""
    dates = period.build_dates(FIRST_DATE, period.shift(FIRST_DATE, len(counts) - 1))
    table = pd.DataFrame(counts, dates, [f"A{index:04}" for index in range(counts.shape[1])])
    return create_period_dataset(create_scratch_directory(), period, table, public=True)


def compare_with_r():
    """Print the agreement of `aberrations.fit` with R's Farrington results, and the kernel's speed against R's."""
    series = pd.read_csv(ORACLE_DIRECTORY / "series.csv").groupby("series")
    oracle = pd.read_csv(ORACLE_DIRECTORY / "farrington.csv").query("variant == 'noufaily'")
    seconds = 0
    tables = []
    for name, rows in oracle.groupby("series"):
        counts = series.get_group(name)[["cases"]].to_numpy(float)[: rows["t"].max()]
        years = 2 if name.startswith("rki") else 4
        seconds += measure_cpu_seconds(fit_farrington, counts, counts[-len(rows) :], Period.WEEK, years, years)[0]
        result = aberrations.fit(
            create_counts_dataset(counts, Period.WEEK), aberrations.Settings(years=years, periods=len(rows))
        )
        weeks = aberrations.classify(result).xs("total", level="level").set_axis(rows.index)
        tables.append(rows.join(weeks.add_suffix("_fitted")))
    table = pd.concat(tables)
    errors = (table["expected_fitted"] - table["expected"]).abs()
    relative_errors = errors / table["expected"].clip(1)
    print(f"Largest error of expected counts: {errors.max():.2g}, relative {relative_errors.max():.2g}")
    print(f"Equal alarms: {(table['alarm'] == table['alarm_fitted']).sum():,} of {len(table):,} weeks")
    r_times = pd.read_csv(ORACLE_DIRECTORY / "cpu_times.csv").query("method == 'noufaily'")
    r_seconds = r_times["cpu_s"].sum() / r_times["weeks"].sum()
    week_seconds = seconds / len(table)
    speedup = r_seconds / week_seconds
    print(f"Per series and week: {1e6 * week_seconds:.0f} µs, R {1e3 * r_seconds:.1f} ms, {speedup:.0f} times")


def simulate_null_counts(period, year_count, dispersion, seed, area_count=NULL_AREA_COUNT):
    """Return counts (periods, areas) without outbreaks: seasonal means, and variances `dispersion` times those."""
    rng = np.random.default_rng(seed)
    phases = 2 * np.pi * np.arange(year_count * period.periods_per_year) / period.periods_per_year
    means = np.outer(np.exp(0.5 * np.sin(phases)), rng.lognormal(1, 1.5, area_count) * period.days / 7)
    if dispersion > 1:
        means = rng.gamma(means / (dispersion - 1), dispersion - 1)
    return rng.poisson(means)


def measure_false_alarms():
    """Print the share of periods with an alarm on simulated counts without outbreaks, in their last two years."""
    rows = {}
    for period, year_count in [(Period.WEEK, 7), (Period.WEEK, 3), (Period.FORTNIGHT, 7), (Period.MONTH, 7)]:
        for dispersion in (1, 3, 6):
            settings = aberrations.Settings(periods=2 * period.periods_per_year)
            datasets = (
                create_counts_dataset(simulate_null_counts(period, year_count, dispersion, seed), period)
                for seed in NULL_SEEDS
            )
            table = pd.concat(
                {
                    index: aberrations.classify(aberrations.fit(dataset, settings))
                    for index, dataset in enumerate(datasets)
                },
                names=["seed"],
            )
            areas = table.xs("area", level="level")
            rows[period.noun, year_count, dispersion] = {
                "whole": table.xs("total", level="level")["alarm"].mean(),
                "area above limit": areas["exceeds_baseline"].mean(),
                "area alarm": areas["alarm"].mean(),
                "any area alarm": areas["alarm"].groupby(["seed", "date"]).any().mean(),
            }
    print(pd.DataFrame(rows).T.rename_axis(["period", "years", "dispersion"]).round(4).to_string())


def measure_many_areas():
    """Print the CPU seconds for five years of weekly counts in 3,100 simulated areas."""
    dataset = create_counts_dataset(simulate_null_counts(Period.WEEK, 5, 3, 0, 3100), Period.WEEK)
    print(f"3,100 areas, latest week: {measure_cpu_seconds(aberrations.fit_latest, dataset)[0]:.2f} s")
    print(f"3,100 areas, 104 weeks: {measure_cpu_seconds(aberrations.fit, dataset)[0]:.1f} s")


def print_influenza_verdicts():
    """Print the headline on the influenza data as of the onset of two seasons."""
    dataset = load_dataset(write_dataset_file(create_scratch_directory(), "flu"))
    for as_of in ("2007-01-22", "2007-01-29", "2007-02-05", "2008-12-22"):
        result = aberrations.fit(dataset, aberrations.Settings(as_of=as_of, periods=1))
        print(as_of, aberrations.outputs(result, aberrations.Thresholds()).headline)


if __name__ == "__main__":
    compare_with_r()
    measure_false_alarms()
    measure_many_areas()
    print_influenza_verdicts()
