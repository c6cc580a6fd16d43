"""Backtest the priority list and the statuses of the hot spots, beside the simplest rules that a spreadsheet has.

Each fit has only the cases that were known on its date. Name the parts to run, by default all.
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd
import pyproj
import shapely

from benchmarks.harness import create_scratch_directory
from benchmarks.outlook import MONDAY_SEASONS
from epicarta.data.load import load_dataset
from epicarta.models import hotspots
from epicarta.models.common.shapes import build_cluster_polygons
from epicarta.models.hotspots import Rule, Settings, Status
from tests.support import hotspot_data, real_data

LIST_LENGTH = 10
HORIZON_DAYS = 14
CELL_KM = 0.5
AREA_DATES = {
    "districts": pd.date_range("2020-03-15", "2022-12-25", freq="10D"),
    "counties": pd.date_range("2020-04-05", "2021-04-04", freq="2W-SUN"),
}
HEADLINE_DATES = {
    "districts": ["2020-08-15", "2022-03-20", "2022-10-09"],
    "kaohsiung-notified": ["2015-10-12"],
    "tainan-notified": ["2015-09-14", "2023-09-18"],
    "flu": ["2008-12-22"],
}
OFF_SEASON_MONTHS = {"flu": (6, 7, 8, 9), "kaohsiung-notified": (3, 4), "tainan-notified": (3, 4)}
OFF_SEASON_YEARS = {"flu": (2002, 2008), "kaohsiung-notified": (2003, 2022), "tainan-notified": (2008, 2022)}
FLAT_WEEK_COUNT = 40
TAIWAN_PROJECTION = pyproj.Proj(proj="laea", lon_0=120.3, lat_0=22.8, units="km")


@cache
def load_real_dataset(name):
    """Return the dataset `name` of `real_data.SPECS`."""
    return load_dataset(real_data.write_dataset_file(create_scratch_directory(), name))


def classify_as_of(dataset, as_of, rule=Rule.RECENT):
    """Return the hot-spot fit of `dataset` on `as_of` under `rule`, and its table at the default thresholds."""
    result = hotspots.fit(dataset, Settings(as_of=pd.Timestamp(as_of).date(), rule=rule))
    return result, hotspots.classify(result)


def count_contradictions(table):
    """Return the rows of `table` that are spent while rising, or emerging or at high risk while not rising."""
    is_rising = table["trend"] == "rising"
    is_growth_status = table["status"].isin([Status.EMERGING, Status.HIGH_RISK])
    return int((((table["status"] == Status.SPENT) & is_rising) | (is_growth_status & ~is_rising)).sum())


def score_area_lists(dataset, as_of):
    """Return the next 14 days' mean incidence in the first ten of each list on `as_of`, over the best possible."""
    incidence = dataset.cases.counts().div(dataset.areas["population"], axis="columns")
    next_incidence = incidence[as_of:].iloc[1 : HORIZON_DAYS + 1].sum()
    known_incidence = dataset.select(as_of.date()).cases.counts().div(dataset.areas["population"], axis="columns")
    tables = {rule: classify_as_of(dataset, as_of, rule)[1] for rule in Rule}
    lists = {rule.value: hotspots.where_to_act(table).index[:LIST_LENGTH] for rule, table in tables.items()}
    lists["last week's rate"] = known_incidence.tail(7).sum().nlargest(LIST_LENGTH).index
    best_incidence = next_incidence.nlargest(LIST_LENGTH).sum()
    scores = {label: next_incidence[keys].sum() / best_incidence for label, keys in lists.items()}
    return scores | {"contradictions": count_contradictions(tables[Rule.RECENT])}


def backtest_areas(name):
    """Print the mean of `score_area_lists` for the dataset `name`, by year and overall."""
    dataset = load_real_dataset(name)
    scores = pd.DataFrame([score_area_lists(dataset, as_of) for as_of in AREA_DATES[name]], AREA_DATES[name])
    means = scores.groupby(scores.index.year).mean()
    means.loc[f"{len(scores)} dates"] = scores.mean()
    print(f"{name}: incidence of the first ten in the next 14 days, over the best possible\n{means.round(3)}")


def project_cases(dataset, first_date, last_date):
    """Return the positions in km, shape (cases, 2), of the cases of `dataset` from `first_date` to `last_date`."""
    entries = dataset.cases.entries.dropna(subset="lat")
    entries = entries[entries["date"].between(first_date, last_date)]
    positions = np.column_stack(TAIWAN_PROJECTION(entries["lon"].to_numpy(), entries["lat"].to_numpy()))
    return positions.repeat(entries["count"].astype(int), axis=0)


def count_cases_by_cell(positions_km):
    """Return the number of `positions_km` in each occupied square of side `CELL_KM`, largest first."""
    return pd.DataFrame(np.floor(positions_km / CELL_KM)).value_counts()


def score_clusters(clusters, past_positions, next_positions):
    """Return the `next_positions` in the 1-SD ellipses of `clusters`, and in the busiest cells of the same area.

    The cells are ranked by `past_positions`, and the last one counts in proportion.
    """
    outline = build_cluster_polygons(clusters).to_crs(TAIWAN_PROJECTION.crs).union_all()
    busiest_cells = count_cases_by_cell(past_positions).index
    next_counts = count_cases_by_cell(next_positions).reindex(busiest_cells, fill_value=0)
    cell_shares = (outline.area / CELL_KM**2 - np.arange(len(next_counts))).clip(0, 1)
    return {
        "cases": len(next_positions),
        "in clusters": shapely.contains_xy(outline, next_positions).sum(),
        "in cells": next_counts @ cell_shares,
        "km²": outline.area,
        "listed": len(clusters),
    }


def score_dengue_season(season):
    """Yield `score_clusters` for the first ten and for the whole list, on each Monday of `season`."""
    dataset = load_real_dataset(f"{season.dataset_name}-notified")
    for as_of in pd.date_range(season.first_as_of, season.last_as_of, freq="W-SUN"):
        table = classify_as_of(dataset, as_of)[1]
        ranked = hotspots.where_to_act(table)
        past_positions = project_cases(dataset.select(as_of.date()), as_of - pd.Timedelta(days=HORIZON_DAYS - 1), as_of)
        next_positions = project_cases(dataset, as_of + pd.Timedelta(days=1), as_of + pd.Timedelta(days=HORIZON_DAYS))
        for label, clusters in {"first ten": ranked.head(LIST_LENGTH), "all listed": ranked}.items():
            keys = {"list": label, "season": f"{season.dataset_name} {as_of.year}"}
            scores = score_clusters(clusters, past_positions, next_positions)
            yield keys | scores | {"clusters": len(table), "contradictions": count_contradictions(table)}


def backtest_dengue(seasons=MONDAY_SEASONS):
    """Print the share of the next 14 days' cases inside the listed clusters, and inside cells, in `seasons`."""
    scores = pd.DataFrame(row for season in seasons for row in score_dengue_season(season))
    scores = pd.concat([scores, scores.assign(season="all")])
    groups = scores.groupby(["list", "season"])
    shares = groups[["in clusters", "in cells"]].sum().div(groups["cases"].sum(), axis="index")
    means = groups[["km²", "listed", "clusters", "contradictions"]].mean()
    table = shares.join(means).round(3)
    print(f"Dengue: share of the next 14 days' cases, and means per Monday\n{table.to_string()}")


def print_headlines():
    """Print the verdict on each of `HEADLINE_DATES`."""
    for name, dates in HEADLINE_DATES.items():
        for as_of in dates:
            result, table = classify_as_of(load_real_dataset(name), as_of)
            print(f"{name} {as_of}, {len(table)} clusters: {hotspots.format_verdict(result)}")


def print_false_alerts(label, tables):
    """Print after `label` the share of `tables` with a hot spot, and the share with a priority list."""
    hot_spot_share = np.mean([table["status"].isin(hotspots.HOT_SPOT_STATUSES).any() for table in tables])
    listed_share = np.mean([table["act_rank"].notna().any() for table in tables])
    print(f"  {label:52} {len(tables):4} weeks  a hot spot in {hot_spot_share:5.1%}  a list in {listed_share:5.1%}")


def backtest_flat_data():
    """Print how often simulated Poisson data without an outbreak give a hot spot."""
    for label, create_dataset in hotspot_data.FLAT_DATASETS.items():
        for weekly_cases in (20, 200, 2000):
            dataset = create_dataset(create_scratch_directory(), weekly_cases, week_count=FLAT_WEEK_COUNT + 10)
            dates = dataset.cases.dates[:: -dataset.period.periods_per_analysis_period][:FLAT_WEEK_COUNT]
            tables = [classify_as_of(dataset, as_of)[1] for as_of in dates]
            print_false_alerts(f"simulated {label}, {weekly_cases} cases a week", tables)


def backtest_off_seasons():
    """Print how often the Mondays of `OFF_SEASON_MONTHS` have a hot spot."""
    for name, (first_year, last_year) in OFF_SEASON_YEARS.items():
        mondays = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31", freq="W-MON")
        dates = mondays[mondays.month.isin(OFF_SEASON_MONTHS[name])]
        print_false_alerts(name, [classify_as_of(load_real_dataset(name), as_of)[1] for as_of in dates])


PARTS = {
    "districts": lambda: backtest_areas("districts"),
    "counties": lambda: backtest_areas("counties"),
    "dengue": backtest_dengue,
    "headlines": print_headlines,
    "flat": backtest_flat_data,
    "off-season": backtest_off_seasons,
}


def main():
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), default=list(PARTS))
    for part in parser.parse_args().parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
