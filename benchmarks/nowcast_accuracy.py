"""Nowcasts of real data as known on each day, from dataset files with `report_date` and default settings."""

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models.nowcast import HUB_QUANTILES, NowcastLevel, compute_trend_signs, estimate_nowcast
from tests.support.factories import create_dataset
from tests.support.real_data import DATA_DIRECTORY, build_dengue_spec, write_dataset_file

QUANTILES = list(HUB_QUANTILES)
GERMANY_DIRECTORY = DATA_DIRECTORY / "nowcast-germany-hosp"
LINE_LIST_DIRECTORY = DATA_DIRECTORY / "nowcast-linelists"
DENGUE_SEASONS = {
    "Tainan": [("2015-07-13", "2015-11-30"), ("2023-07-03", "2023-11-27")],
    "Kaohsiung": [("2014-07-14", "2014-12-15"), ("2015-08-17", "2015-12-28")],
}
LINE_LISTS = [  # label, file, date column, report date column, first and last as-of date
    ("Mpox by diagnosis", "mpox_nyc_2022.csv", "dx_date", "dx_report_date", "2022-07-22", "2022-09-20"),
    ("Mpox by onset", "mpox_nyc_2022.csv", "onset_date", "onset_report_date", "2022-08-01", "2022-09-20"),
    ("HUS", "hus_o104_2011.csv", "hospitalised", "reported", "2011-05-25", "2011-06-15"),
]


def load_triangle(triangle, date_column, period_days, **columns):
    """Return the dataset of `triangle`, whose column `dN` has the reports N periods after `date_column`."""
    delay_columns = triangle.filter(regex=r"^d\d+$").columns
    rows = triangle.melt([date_column, *columns.values()], delay_columns, "delay", "count").dropna()
    delay_days = rows.pop("delay").str[1:].astype(int) * period_days
    rows["reported"] = pd.to_datetime(rows[date_column]) + pd.to_timedelta(delay_days, "D")
    cases = {"file": "cases.csv", "date": date_column, "report_date": "reported", "count": "count", **columns}
    return create_dataset(create_scratch_directory(), {"cases.csv": rows}, cases=cases)


def load_salmonella():
    """Return the weekly salmonella cases of Germany."""
    triangle = pd.read_csv(LINE_LIST_DIRECTORY / "salmonella_germany_triangle.csv")
    return load_triangle(triangle.assign(area="DE"), "onset_week", 7, area="area")


def collect_nowcasts(dataset, as_of_dates, level):
    """Return the weekly quantiles of `level` on each of `as_of_dates`, with `as_of`, `age_days` and `is_headline`."""
    tables = []
    for as_of in as_of_dates:
        events = dataset.select(as_of.date()).cases
        nowcast = estimate_nowcast(events)
        table = nowcast.compute_week_quantiles(level).reset_index().assign(as_of=as_of)
        table["age_days"] = (as_of - table["date"]).dt.days
        table["is_headline"] = table["date"] == events.dates[nowcast.usable_period_count - 1]
        if level is NowcastLevel.TOTAL:
            table["trend"] = nowcast.classify_week_trends(level).iloc[0]
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def collect_totals(dataset, as_of_dates):
    """Return `collect_nowcasts` of the total, with the final count `truth` and the previous week's."""
    table = collect_nowcasts(dataset, as_of_dates, NowcastLevel.TOTAL)
    periods_per_week = 7 // dataset.cases.period_days
    final_weeks = dataset.cases.curve().rolling(periods_per_week).sum()
    table["truth"] = table["date"].map(final_weeks)
    table["previous_truth"] = table["date"].map(final_weeks.shift(periods_per_week))
    return table


def print_scores(label, table, truth_column="truth"):
    """Print the weighted interval score, the relative errors and the coverage of `table` against `truth_column`."""
    truth = table[truth_column]
    errors = table[QUANTILES].sub(truth, axis="index").to_numpy()
    score = (2 * ((errors > 0) - np.array(QUANTILES)) * errors).mean()
    error, reported_error = ((table[name] - truth).abs().sum() / truth.sum() for name in ("expected", "reported"))
    print(
        f"{label} ({len(table):,} weeks): WIS {score:.2f} (as reported {(table['reported'] - truth).abs().mean():.2f}),"
        f" error {error:.1%} (as reported {reported_error:.1%}),"
        f" 50% coverage {truth.between(table[0.25], table[0.75]).mean():.0%},"
        f" 95% coverage {truth.between(table[0.025], table[0.975]).mean():.0%}"
    )


def score_germany():
    """Score the states on the tasks of the German hospitalisation nowcast hub."""
    triangle = pd.read_csv(GERMANY_DIRECTORY / "triangle.csv.gz").query("location != 'DE' and age_group == '00+'")
    dataset = load_triangle(triangle, "date", 1, area="location")
    table = collect_nowcasts(dataset, pd.date_range("2021-11-22", "2022-04-29"), NowcastLevel.AREA)
    tasks = pd.read_csv(GERMANY_DIRECTORY / "task_wis.csv.gz", parse_dates=["forecast_date"])
    tasks = tasks.query("location != 'DE' and scored == 1")
    tasks = tasks.assign(date=tasks["forecast_date"] + pd.to_timedelta(tasks["horizon"], "D"))
    tasks = tasks.merge(pd.read_csv(GERMANY_DIRECTORY / "truth.csv", parse_dates=["date"]))
    table = table.merge(tasks.rename(columns={"location": "area", "forecast_date": "as_of"}))
    assert len(table) == len(tasks)
    print_scores("German states, horizons -28 to 0", table)
    print_scores("German states, horizons -7 to 0", table.query("age_days <= 7"))
    print_scores("German states, against the count after 40 days", table, "truth_40d")


def score_line_lists():
    """Score the latest week of each of `LINE_LISTS`, and the latest weeks of the salmonella series."""
    for label, file_name, date_column, report_column, first_date, last_date in LINE_LISTS:
        rows = pd.read_csv(LINE_LIST_DIRECTORY / file_name)[[date_column, report_column]].dropna()
        cases = {"file": "cases.csv", "date": date_column, "report_date": report_column, "area": "area"}
        dataset = create_dataset(create_scratch_directory(), {"cases.csv": rows.assign(area="city")}, cases=cases)
        table = collect_totals(dataset, pd.date_range(first_date, last_date))
        latest = table.query("age_days == 0")
        print_scores(f"{label}, latest week", latest)
        print(f"  largest estimate: {(latest['expected'] / latest['truth']).max():.1f} times the final count")
        print_scores(f"{label}, the headline's week", table.query("is_headline"))
    table = collect_totals(load_salmonella(), pd.date_range("2008-09-01", "2015-07-27", freq="14D"))
    print_scores("Salmonella, latest 3 weeks", table.query("age_days < 21"))
    print_scores("Salmonella, the headline's week", table.query("is_headline"))


def score_dengue():
    """Score the latest week and its trend word on the Mondays of `DENGUE_SEASONS`, as known on the day before."""
    tables = []
    for city, seasons in DENGUE_SEASONS.items():
        spec = build_dengue_spec(city, has_report_date=True)
        dataset = load_dataset(write_dataset_file(create_scratch_directory(), "dengue", spec))
        for first_monday, last_monday in seasons:
            sundays = pd.date_range(first_monday, last_monday, freq="7D") - pd.Timedelta(days=1)
            tables.append(collect_totals(dataset, sundays).query("age_days == 0"))
    table = pd.concat(tables, ignore_index=True)
    assert table["is_headline"].all()
    print_scores("Dengue, latest week", table)
    signs = pd.Series(compute_trend_signs(table["truth"].to_numpy(), table["previous_truth"].to_numpy()))
    print(pd.crosstab(signs.map({1: "rose", 0: "no change", -1: "fell"}).rename("final data"), table["trend"]))


if __name__ == "__main__":
    score_dengue()
    score_line_lists()
    score_germany()
