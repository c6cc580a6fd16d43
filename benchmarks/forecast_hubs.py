"""The default forecast against real submissions to the FluSight and COVID-19 forecast hubs.

Pass `flusight` or `counties` to run one part.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory, measure_call
from epicarta.models import forecast
from epicarta.models.common.progress import ignore_progress
from epicarta.models.forecast.backtest import compute_weighted_interval_score
from epicarta.models.forecast.quantiles import HUB_LEVELS, SCORED_LEVELS
from epicarta.models.forecast.rolling_origin import generate_forecasts
from epicarta.models.forecast.vintages import Vintages
from tests.support.factories import create_dataset
from tests.support.real_data import DATA_DIRECTORY, SPECS

PEAK_WEEKS = 2  # on each side of a season's highest week


def read_table(path, *date_columns):
    """Return the CSV at `path` in the data directory, with its location codes as text."""
    return pd.read_csv(DATA_DIRECTORY / path, dtype={"location": str, "fips": str}, parse_dates=list(date_columns))


def forecast_flusight_vintage(vintages, reference_date):
    """Return the hub table of the forecast from the data that teams had for `reference_date`."""
    known_rows = vintages[vintages["reference_date"] <= reference_date]
    counts = known_rows.drop_duplicates(["location", "date"], keep="last").dropna().query("location != 'US'")
    locations = read_table("forecast-flusight/locations.csv").query("location != 'US'")
    dataset = create_dataset(
        create_scratch_directory(),
        {"cases.csv": counts[["date", "location", "value"]], "areas.csv": locations[["location", "population"]]},
        cases={"file": "cases.csv", "date": "date", "area": "location", "count": "value"},
        areas={"file": "areas.csv", "key": "location", "population": "population"},
        public=True,
    )
    table = forecast.build_hub_table(forecast.fit(dataset))
    quantiles = table.pivot(index=["location", "target_end_date"], columns="output_type_id", values="value")
    quantiles = quantiles.astype(float).reset_index().astype({"target_end_date": "datetime64[us]"})
    return quantiles.assign(reference_date=reference_date)


def print_flusight_scores():
    """Print each season's interval score over the hub's baseline, overall and around its peak."""
    tasks = read_table("forecast-flusight/task_wis.csv.gz", "reference_date", "target_end_date")
    vintages = read_table("forecast-flusight/vintages.csv.gz", "reference_date", "date")
    forecasts = pd.concat(forecast_flusight_vintage(vintages, date) for date in tasks["reference_date"].unique())
    tasks = tasks.merge(forecasts, "left").dropna(subset="truth")
    tasks["epicarta"] = compute_weighted_interval_score(
        tasks[HUB_LEVELS].to_numpy(), tasks["truth"].to_numpy(), HUB_LEVELS
    )
    for season, rows in tasks.groupby("season"):
        peak_date = rows.query("horizon == 0").groupby("reference_date")["truth"].sum().idxmax()
        peak_rows = rows[(rows["reference_date"] - peak_date).abs() <= pd.Timedelta(weeks=PEAK_WEEKS)]
        scores, peak_scores = (
            (part[["epicarta", "ensemble"]].sum() / part["baseline"].sum()).round(3).to_dict()
            for part in (rows, peak_rows)
        )
        coverage = rows["truth"].between(rows[0.025], rows[0.975]).mean()
        print(f"{season}: {scores}; at the peak {peak_scores}; 95% coverage {coverage:.1%}")
        print(f"  {len(rows):,} tasks, {rows['epicarta'].isna().sum()} without a forecast", flush=True)


def print_county_scores():
    """Print the one-week interval score on the counties beside the hub's ensemble, and the time of one fit."""
    tasks = read_table("forecast-covid-counties/ensemble_1wk.csv.gz", "target_end_date")
    weekly_counts = read_table("forecast-covid-counties/weekly_cases.csv.gz")
    areas = SPECS["states"]["areas"]
    dataset = create_dataset(
        create_scratch_directory(),
        {"cases.csv": weekly_counts},
        cases={"file": "cases.csv", "layout": "dates-across", "area": "fips", "cumulative": False},
        areas=areas | {"file": str(DATA_DIRECTORY / areas["file"])},
        public=True,
    )
    dates = dataset.cases.dates
    tables = []
    for past in generate_forecasts(Vintages.from_dataset(dataset, forecast.Settings()), ignore_progress):
        if past.origin + 1 < len(dates):
            table = pd.DataFrame(past.quantiles[0, : len(dataset.areas)], columns=SCORED_LEVELS)
            tables.append(table.assign(fips=dataset.areas.index, target_end_date=dates[past.origin + 1]))
    tasks = tasks.merge(pd.concat(tables)).dropna()
    scores = compute_weighted_interval_score(tasks[SCORED_LEVELS].to_numpy(), tasks["truth"].to_numpy())
    baseline = tasks["wis_rebuilt_baseline"].sum()
    coverage = np.mean(tasks["truth"].between(tasks[0.025], tasks[0.975]))
    print(
        f"Counties, {len(tasks):,} tasks: {scores.sum() / baseline:.3f} of the baseline, "
        f"the ensemble {tasks['wis_ensemble'].sum() / baseline:.3f}; 95% coverage {coverage:.1%}"
    )
    print(f"{len(dataset.areas):,} counties with the backtest: {measure_call(lambda: forecast.fit(dataset))[0]:.1f} s")


def run_benchmark():
    """Print the parts that the command line names, or both."""
    parts = {"flusight": print_flusight_scores, "counties": print_county_scores}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    run_benchmark()
