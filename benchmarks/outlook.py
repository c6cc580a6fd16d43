"""Backtest `expected_next_14_days` on the paper's clusters, with a new fit for each week (rolling origin).

`--mondays` runs only the second part, in which each fit has just the cases that had been notified by its day.
"""

import argparse
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.spec import DateType
from epicarta.models import hotspots
from tests.support import real_data

KM_PER_DEGREE_LONGITUDE = 111.32  # at the equator
KM_PER_DEGREE_LATITUDE = 110.74


class Season(NamedTuple):
    """One wave of a real dataset, and the range of as-of dates to evaluate. Dates are in ISO format."""

    dataset_name: str
    wave_start: str
    first_as_of: str
    last_as_of: str


TUNING_SEASONS = [
    Season("tainan", "2023-04-01", "2023-06-01", "2024-01-20"),
    Season("kaohsiung", "2014-04-01", "2014-06-01", "2015-01-31"),
]
HELD_OUT_DENGUE_SEASONS = [
    Season("kaohsiung", "2002-04-01", "2002-06-01", "2003-01-31"),
    Season("tainan", "2007-04-01", "2007-06-01", "2008-01-31"),
    Season("kaohsiung", "2015-04-01", "2015-06-01", "2016-01-31"),
    Season("tainan", "2015-04-01", "2015-06-01", "2016-01-31"),
    Season("kaohsiung", "2023-04-01", "2023-06-01", "2024-01-31"),
]
HELD_OUT_AREA_SEASONS = [
    Season("counties", "2020-09-01", "2020-09-20", "2021-04-04"),
    Season("flu", "2006-11-01", "2006-12-15", "2007-05-01"),
    Season("flu", "2007-11-01", "2007-12-15", "2008-05-01"),
]
MONDAY_SEASONS = [  # the as-of dates are the Sundays before the 86 Mondays
    Season("tainan", "2015-04-01", "2015-07-12", "2015-11-29"),
    Season("tainan", "2023-04-01", "2023-07-02", "2023-11-26"),
    Season("kaohsiung", "2014-04-01", "2014-07-13", "2014-12-14"),
    Season("kaohsiung", "2015-04-01", "2015-08-16", "2015-12-27"),
]
MIN_GROWTH_RATIO = 1.5  # of the final cases in the next 14 days to those in the last 14, on a Monday of growth


def count_next_14_days(dataset, table, as_of):
    """Return the cases of `dataset` in the 14 days after `as_of`, for each cluster of `table`.

    A located case is assigned to its most probable cluster, as in the fit.
    """
    first_date = as_of + pd.Timedelta(days=1)
    last_date = as_of + pd.Timedelta(days=14)
    if not dataset.has_points:
        return dataset.cases.counts()[first_date:last_date].sum().to_numpy()
    entries = dataset.cases.entries.dropna(subset="lat")
    entries = entries[entries["date"].between(first_date, last_date)]
    lon_offsets = entries[["lon"]].to_numpy() - table["lon"].to_numpy()
    east_km = lon_offsets * KM_PER_DEGREE_LONGITUDE * np.cos(np.radians(table["lat"].mean()))
    north_km = (entries[["lat"]].to_numpy() - table["lat"].to_numpy()) * KM_PER_DEGREE_LATITUDE
    var_east, covariance, var_north = table[["var_east_km2", "cov_km2", "var_north_km2"]].to_numpy().T
    determinants = var_east * var_north - covariance * covariance
    quadratic_forms = var_north * east_km**2 - 2 * covariance * east_km * north_km + var_east * north_km**2
    log_densities = np.log(table["weight"].to_numpy()) - np.log(determinants) / 2 - quadratic_forms / determinants / 2
    return np.bincount(log_densities.argmax(axis=1), entries["count"], len(table))


def backtest_season(season):
    """Print and return the total absolute errors in `season` of the outlook, the last 14 days, and twice the last 7."""
    dataset = load_dataset(real_data.write_dataset_file(create_scratch_directory(), season.dataset_name))
    period_days = dataset.cases.period_days
    total_errors = np.zeros(3)
    for as_of in pd.date_range(season.first_as_of, season.last_as_of, freq="W-SUN" if period_days == 1 else "W-MON"):
        settings = hotspots.Settings(
            rule=hotspots.Rule.PAPER, as_of=as_of.date(), start=date.fromisoformat(season.wave_start)
        )
        try:
            result = hotspots.fit(dataset, settings)
        except InputError:  # too few cases at the start of the wave
            continue
        table = hotspots.classify(result)
        last_week_cases = result.counts.tail(7 // period_days).sum()
        forecasts = np.array([table["expected_next_14_days"], table["cases_last_14_days"], 2 * last_week_cases])
        errors = np.abs(forecasts - count_next_14_days(dataset, table, as_of))
        total_errors += errors[:, ~np.isnan(errors).any(axis=0)].sum(axis=1)
    print_relative_errors(f"{season.dataset_name:10} {season.wave_start[:4]}", total_errors)
    return total_errors


def print_relative_errors(label, total_errors):
    """Print `label` and the outlook's error relative to each of the two baselines in `total_errors`."""
    outlook_error, repeat_error, doubling_error = total_errors
    print(f"  {label}  {outlook_error / repeat_error:.3f}  {outlook_error / doubling_error:.3f}")


def remove_report_dates(dataset, date_type):
    """Return `dataset` as if its file had no report date, and its dates were of `date_type`."""
    cases = replace(dataset.cases, entries=dataset.cases.entries.drop(columns="report_date"), date_type=date_type)
    return replace(dataset, cases=cases)


def load_monday_files(season):
    """Yield each as-of date of `season`, with the final dataset and, by label, the files that a fit could have had."""
    final_dataset, notified_dataset = (
        load_dataset(real_data.write_dataset_file(create_scratch_directory(), season.dataset_name + suffix))
        for suffix in ("", "-notified")
    )
    for as_of in pd.date_range(season.first_as_of, season.last_as_of, freq="W-SUN"):
        known_dataset = notified_dataset.select(as_of.date())
        datasets = {
            "final file": final_dataset.select(as_of.date()),
            "with the report date": known_dataset,
            "without it": remove_report_dates(known_dataset, DateType.ONSET),
            "taken as complete": remove_report_dates(known_dataset, DateType.REPORT),
        }
        yield as_of, final_dataset, datasets


def score_outlook(dataset, final_dataset, as_of, wave_start):
    """Return the totals and errors of a fit of `dataset` from `wave_start`, judged on `final_dataset` after `as_of`."""
    result = hotspots.fit(dataset, hotspots.Settings(rule=hotspots.Rule.PAPER, start=wave_start))
    table = hotspots.classify(result)
    cases = count_next_14_days(final_dataset, table, as_of)
    final_curve = final_dataset.cases.curve()[:as_of]
    scores = {
        "is_growing": cases.sum() >= MIN_GROWTH_RATIO * final_curve.tail(14).sum(),
        "outlook": table["expected_next_14_days"].sum(),
        "cases": cases.sum(),
        "outlook_error": (table["expected_next_14_days"] - cases).abs().sum(),
        "repeat_error": (table["cases_last_14_days"] - cases).abs().sum(),
        "doubling_error": (2 * result.counts.tail(7).sum() - cases).abs().sum(),
        "active_count": table["status"].isin(hotspots.ALERT_STATUSES).sum(),
    }
    if result.has_nowcast:
        scores |= score_intervals(dataset, final_dataset, table, as_of)
    return scores


def score_intervals(dataset, final_dataset, table, as_of):
    """Return how many clusters of `table` have 10 recent cases in `dataset`, and how many their interval covers."""
    start = as_of - pd.Timedelta(days=14)
    late_cases = count_next_14_days(final_dataset, table, start) - count_next_14_days(dataset, table, start)
    final_cases = table["cases_last_14_days"] + late_cases
    is_covered = final_cases.between(table["estimated_last_14_days_lower"], table["estimated_last_14_days_upper"])
    is_busy = table["cases_last_14_days"] >= 10
    return {"busy_count": is_busy.sum(), "covered_count": is_covered[is_busy].sum()}


def backtest_mondays():
    """Print the outlook's bias and error on `MONDAY_SEASONS`, for each file that a fit could have had."""
    scores = pd.DataFrame(
        {"file": label, **score_outlook(dataset, final_dataset, as_of, date.fromisoformat(season.wave_start))}
        for season in MONDAY_SEASONS
        for as_of, final_dataset, datasets in load_monday_files(season)
        for label, dataset in datasets.items()
    )
    totals = scores.groupby("file", sort=False).sum()
    growing = scores[scores["is_growing"]]
    growing_totals = growing.groupby("file", sort=False).sum()
    columns = {
        "growth Mondays": totals["is_growing"],
        "outlook / cases": growing_totals["outlook"] / growing_totals["cases"],
        "median": (growing["outlook"] / growing["cases"]).groupby(growing["file"]).median(),
        "flagged": growing_totals["active_count"] / totals["is_growing"],
        "error / cases": totals["outlook_error"] / totals["cases"],
        "/ repeat": totals["outlook_error"] / totals["repeat_error"],
        "/ double": totals["outlook_error"] / totals["doubling_error"],
        "95% covers": totals["covered_count"] / totals["busy_count"],
    }
    print(f"On {len(scores) // len(totals)} Mondays. The columns before the error are for the Mondays of growth.")
    print(pd.DataFrame(columns, totals.index).round(3).to_string())


def backtest_final_files():
    """Print the relative errors of the tuning seasons and the held-out seasons."""
    print("Error relative to repeating the last 14 days, and to doubling the last 7\nTuned on:")
    for season in TUNING_SEASONS:
        backtest_season(season)
    print("Not tuned on:")
    dengue_errors = [backtest_season(season) for season in HELD_OUT_DENGUE_SEASONS]
    for season in HELD_OUT_AREA_SEASONS:
        backtest_season(season)
    print_relative_errors("all five dengue", np.sum(dengue_errors, axis=0))


def main():
    """Run the backtests that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mondays", action="store_true", help="skip the backtest on the final files")
    if not parser.parse_args().mondays:
        backtest_final_files()
    backtest_mondays()


if __name__ == "__main__":
    main()
