"""Rt against EpiEstim, the coverage of the growth rate's interval, and the overview's trend on real Mondays."""

import sys
from functools import partial
from itertools import product
from time import process_time
from timeit import timeit

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import overview, rt
from epicarta.models.nowcast import Trend, classify_trends
from epicarta.models.rt.growth import estimate_growth
from tests.support import real_data

EPIESTIM_SECONDS = 0.12  # the lower of its recorded CPU times for one series of 487 days
COVID_SERIAL_INTERVAL = rt.SerialInterval(4.7, 2.9)
REPORTED_SEASONS = [
    ("Tainan", "2015-07-13", "2015-11-30"),
    ("Tainan", "2023-07-03", "2023-11-27"),
    ("Kaohsiung", "2014-07-14", "2014-12-15"),
    ("Kaohsiung", "2015-08-17", "2015-12-28"),
]
OTHER_SEASONS = [
    ("Kaohsiung", "2002-07-08", "2002-12-16"),
    ("Kaohsiung", "2006-08-07", "2006-12-18"),
    ("Tainan", "2007-08-06", "2007-12-17"),
    ("Kaohsiung", "2010-09-06", "2010-12-20"),
    ("Kaohsiung", "2011-09-05", "2011-12-19"),
    ("Kaohsiung", "2023-08-07", "2023-12-18"),
]
REPORT_DATE_COLUMN = real_data.build_dengue_spec("Tainan", has_report_date=True)["cases"]["report_date"]


def report_rt_speed():
    """Print the largest error of Rt against EpiEstim's on the COVID-19 series, and the CPU time per series."""
    directory = real_data.DATA_DIRECTORY / "rt-oracle"
    series = pd.read_csv(directory / "series.csv").query("series.str.startswith('covid')")
    counts = series.pivot(index="t", columns="series", values="cases")
    expected = pd.read_csv(directory / "rt.csv", index_col=["series", "t_end"]).loc[counts.columns]

    def estimate_table(table):
        return rt.estimate_rt(table, COVID_SERIAL_INTERVAL.compute_weights(), 7)

    actual = estimate_table(counts)[["mean", "lower", "upper"]].to_numpy()
    print(f"Largest error against EpiEstim: {np.abs(actual - expected[['mean', 'q025', 'q975']].to_numpy()).max():.1e}")
    districts = pd.read_csv(real_data.DATA_DIRECTORY / "germany-districts/cases_daily_2020_2023.csv", index_col="date")
    districts = districts["2020-03-01":"2021-06-30"].clip(lower=0)
    for table in (districts.iloc[:, :1], districts):
        seconds = timeit(partial(estimate_table, table), timer=process_time, number=20) / 20 / table.shape[1]
        print(f"{table.shape[1]} series: {1000 * seconds:.2f} ms each, {EPIESTIM_SECONDS / seconds:,.0f} times as fast")


def report_growth_coverage():
    """Print the share of 95% intervals that contain the true growth rate, by noise, history and weekly count."""
    rng = np.random.default_rng(1)
    samplers = {
        "Poisson": rng.poisson,
        "variance 4 times the mean": lambda means: rng.negative_binomial(means / 3, 1 / 4),
        "negative binomial, size 10": lambda means: rng.negative_binomial(10, 10 / (10 + means)),
        "negative binomial, size 2": lambda means: rng.negative_binomial(2, 2 / (2 + means)),
    }
    coverages = {}
    for noise, (week_count, series_count), level in product(samplers, [(20, 100), (20, 1), (5, 1)], [2, 20, 2000]):
        is_covered = []
        weeks = np.arange(1 - week_count, 1)[:, None]
        for _ in range(2000 // series_count):
            slopes, curvatures = rng.normal(0, [[0.15], [0.01]], (2, series_count))
            means = level * np.exp(slopes * weeks + curvatures * weeks**2 / 2)
            counts = samplers[noise](means).astype(float)
            growth = estimate_growth(counts[-1], counts[-2], counts)
            true_rates = np.log(means[-1] / means[-2]) / 7
            is_covered.extend(((growth.lower <= true_rates) & (true_rates <= growth.upper))[~np.isnan(growth.rate)])
        coverages[noise, f"{series_count} series, {week_count} weeks", level] = np.mean(is_covered)
    print(pd.Series(coverages).unstack().round(2).to_string())


def load_monday(rows, city, monday, *, has_report_date):
    """Return the dataset of the `rows` of `city` that were notified before `monday`."""
    directory = create_scratch_directory()
    rows[rows[REPORT_DATE_COLUMN] < monday].to_csv(directory / "cases.csv", index=False)
    spec = real_data.build_dengue_spec(city, has_report_date=has_report_date)
    spec["cases"]["file"] = str(directory / "cases.csv")
    spec["cases"].pop("date_type", None)
    return load_dataset(real_data.write_dataset_file(directory, city, spec))


def score_mondays(seasons):
    """Return the true trend and count of the week before each Monday of `seasons`, and what the overview said."""
    cases = real_data.build_dengue_spec("Tainan")["cases"]
    date_columns = [cases["date"], REPORT_DATE_COLUMN]
    columns = [*date_columns, cases["count"], cases["lat"], cases["lon"], *cases["where"]]
    all_rows = pd.read_csv(real_data.DATA_DIRECTORY / cases["file"], usecols=columns, parse_dates=date_columns)
    records = []
    for city, first_monday, last_monday in seasons:
        rows = all_rows[(all_rows["County_living"] == f"{city} City") & (all_rows["Imported"] == "N")]
        final_weeks = rows.resample("W-SUN", on=cases["date"])[cases["count"]].sum()
        for monday in pd.date_range(first_monday, last_monday, freq="7D"):
            final_counts = final_weeks[:monday].to_numpy(float)[-2:, None, None]
            truth = {"truth": classify_trends(final_counts[1], final_counts[0])[0], "final": final_counts[1].item()}
            for has_report_date in (True, False):
                dataset = load_monday(rows, city, monday, has_report_date=has_report_date)
                result = overview.fit(dataset)
                results = {False: result, True: overview.redact_result(result, dataset, overview.Thresholds())}
                for is_shared, view_result in results.items():
                    week = overview.summarize_total(view_result)
                    call = {"call": overview.get_trend(week), "has_report_date": has_report_date, "shared": is_shared}
                    records.append(truth | week | call)
    return pd.DataFrame(records)


def report_mondays(seasons):
    """Print the confusion table of the headline's trend in `seasons`, and the error of its estimate."""
    for (has_report_date, is_shared), rows in score_mondays(seasons).groupby(["has_report_date", "shared"]):
        print(f"\n{len(rows)} Mondays, report date: {has_report_date}, shared view: {is_shared}")
        confusion = pd.crosstab(rows["truth"].astype(str), rows["call"].astype(str))
        print(confusion.reindex(columns=[trend.value for trend in Trend], fill_value=0).to_string())
        if has_report_date:
            errors = (rows["estimated_cases"].fillna(0) - rows["final"]).abs()
            coverage = rows["final"].between(rows["estimated_lower"], rows["estimated_upper"]).mean()
            print(
                f"Error: {errors.sum() / rows['final'].sum():.1%} of all cases, "
                f"median {(errors / rows['final']).median():.1%}; the 95% interval covers {coverage:.0%}"
            )


REPORTS = {
    "speed": report_rt_speed,
    "growth": report_growth_coverage,
    "mondays": lambda: report_mondays(REPORTED_SEASONS),
    "other-seasons": lambda: report_mondays(OTHER_SEASONS),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or REPORTS:
        REPORTS[name]()
