"""The one-week forecast on dengue files as they stood on each Monday, and its time with a report history.

`python -m benchmarks.forecast_real_time development` scores the seasons on which constants may be chosen.
"""

import sys
from datetime import timedelta

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory, measure_call
from epicarta.data.load import load_dataset
from epicarta.models import forecast
from epicarta.models.forecast.backtest import MEDIAN_INDEX, compute_weighted_interval_score
from epicarta.models.forecast.quantiles import SCORED_LEVELS, compute_baseline_quantiles
from tests.support import real_data
from tests.support.factories import create_dataset

TEST_SEASONS = [
    ("Tainan", "2015-07-13", "2015-11-30"),
    ("Tainan", "2023-07-03", "2023-11-27"),
    ("Kaohsiung", "2014-07-14", "2014-12-15"),
    ("Kaohsiung", "2015-08-17", "2015-12-28"),
]
DEVELOPMENT_SEASONS = [
    ("Kaohsiung", "2002-07-01", "2002-12-16"),
    ("Kaohsiung", "2006-08-14", "2006-12-11"),
    ("Kaohsiung", "2010-08-30", "2010-12-13"),
    ("Kaohsiung", "2011-08-29", "2011-12-12"),
    ("Kaohsiung", "2023-08-14", "2023-12-18"),
    ("Tainan", "2007-07-16", "2007-12-10"),
    ("Tainan", "2012-08-13", "2012-11-26"),
]
MIN_BUSY_COUNT = 20
LOWER_INDEX = 1  # of the 80% interval in `SCORED_LEVELS`


def load_city(directory, city, rows, has_report_date):
    """Return the dataset of `rows` in `city`, with default settings and with or without its notification date."""
    spec = real_data.build_dengue_spec(city, has_report_date=has_report_date)
    spec["cases"].pop("date_type", None)
    spec["cases"]["file"] = str(directory / "cases.csv")
    rows.to_csv(spec["cases"]["file"], index=False)
    return load_dataset(real_data.write_dataset_file(directory, "dengue", spec))


def generate_monday_datasets(seasons, has_report_date):
    """Yield the dataset as it stood on each Monday of `seasons`, and the final daily counts of its city."""
    source = real_data.SPECS["tainan-notified"]["cases"]
    columns = [*(source[role] for role in ("date", "report_date", "count", "lat", "lon")), *source["where"]]
    all_rows = pd.read_csv(real_data.DATA_DIRECTORY / source["file"], usecols=columns, dtype=str)
    directory = create_scratch_directory()
    for city, first_monday, last_monday in seasons:
        rows = all_rows[all_rows["County_living"] == f"{city} City"]
        final_counts = load_city(directory, city, rows, has_report_date=False).cases.counts()
        notification_dates = pd.to_datetime(rows["Date_Notification"])
        for monday in pd.date_range(first_monday, last_monday, freq="7D"):
            yield load_city(directory, city, rows[notification_dates < monday], has_report_date), final_counts


def score_forecast(result, final_counts):
    """Return the scores of `result` one week ahead, and of the baseline, by method and district."""
    target_date = pd.Timestamp(result.get_target_date(1))
    actual = final_counts[target_date - timedelta(6) : target_date].sum().to_numpy()
    lead_weeks = round((target_date - result.history.index[-1]).days / 7)
    methods = {
        "model": np.column_stack([result.get_quantile(level)[0] for level in SCORED_LEVELS]),
        "baseline": compute_baseline_quantiles(result.history.to_numpy()[::-1], lead_weeks, SCORED_LEVELS),
    }
    if result.has_nowcast:
        reported_counts = result.reported_history.to_numpy()[::-1]
        methods["baseline, as reported"] = compute_baseline_quantiles(reported_counts, lead_weeks, SCORED_LEVELS)
    tables = []
    for method, quantiles in methods.items():
        columns = {
            "method": method,
            "actual": actual,
            "median": methods["model"][:, MEDIAN_INDEX],
            "last_week": result.reported_history.iloc[-1].to_numpy(),
            "coverage_80": (quantiles[:, LOWER_INDEX] <= actual) & (actual <= quantiles[:, -1 - LOWER_INDEX]),
            "above": actual > quantiles[:, -1 - LOWER_INDEX],
            "wis": compute_weighted_interval_score(quantiles, actual),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def print_scores(monday_datasets):
    """Print the scores of the forecasts from `monday_datasets`, and what their own backtests claimed."""
    tables = []
    claims = []
    for dataset, final_counts in monday_datasets:
        result = forecast.fit(dataset)
        tables.append(score_forecast(result, final_counts))
        claims.append(forecast.summarize_backtest(result, "horizon", "size").loc[1])
    scores = pd.concat(tables)
    subsets = {
        f"outcome of {MIN_BUSY_COUNT} or more": scores[scores["actual"] >= MIN_BUSY_COUNT],
        f"last week reported as {MIN_BUSY_COUNT} or more": scores[scores["last_week"] >= MIN_BUSY_COUNT],
        f"median of {MIN_BUSY_COUNT} or more": scores[scores["median"] >= MIN_BUSY_COUNT],
        "all districts": scores,
    }
    for name, subset in subsets.items():
        by_method = subset.groupby("method", sort=False)
        summary = by_method[["coverage_80", "above", "wis"]].mean().assign(forecasts=by_method.size())
        print(f"{name}\n{summary.round(3).to_string(index_names=False)}")
    records = pd.concat(claims)
    covered_counts = (records["coverage_80"] * records["forecasts"]).groupby("size").sum()
    coverage = covered_counts / records["forecasts"].groupby("size").sum()
    print(f"Its own record of the 80% band, by size: {coverage.round(2).to_dict()}", flush=True)


def print_duration(area_count=3100, day_count=365, case_count=1_000_000):
    """Print the time of a forecast of `case_count` simulated cases in `area_count` areas over `day_count` days."""
    rng = np.random.default_rng(0)
    onset_days = rng.integers(day_count, size=case_count)
    report_days = onset_days + rng.negative_binomial(2, 0.35, case_count)
    first_day = np.datetime64("2023-01-02")
    areas = rng.choice(area_count, case_count, p=rng.dirichlet(np.ones(area_count)))
    rows = pd.DataFrame({"onset": first_day + onset_days, "reported": first_day + report_days, "area": areas})
    files = {"cases.csv": rows[report_days < day_count]}
    for keys in ({"report_date": "reported"}, {}):
        cases = {"file": "cases.csv", "date": "onset", "area": "area"} | keys
        dataset = create_dataset(create_scratch_directory(), files, cases=cases)
        duration, _ = measure_call(lambda dataset=dataset: forecast.fit(dataset))
        print(f"{area_count:,} areas, {case_count:,} cases, report date {bool(keys)}: {duration:.1f} s")


def run_benchmark(seasons):
    """Print the scores on `seasons`, with and without the report date, and the time."""
    for has_report_date in (True, False):
        print(f"\nReport date: {has_report_date}")
        print_scores(generate_monday_datasets(seasons, has_report_date))
    print_duration()


if __name__ == "__main__":
    run_benchmark(DEVELOPMENT_SEASONS if "development" in sys.argv else TEST_SEASONS)
