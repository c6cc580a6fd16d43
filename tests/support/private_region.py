"""A simulated sparse private dataset on which every analysis runs, and its twin with one other suppressed count."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models.disclosure import Disclosure, build_shared_events
from tests.support.cities import MARKUP
from tests.support.factories import MONDAY, write_dataset

WEEK_COUNT = 16
AREA_KEYS = pd.Index([f"A{index:02}" for index in range(28)])
GROUPS = pd.Series([f"G{index}" for index in np.repeat(range(8), [2, 3, 3, 4, 4, 4, 4, 4])], AREA_KEYS)
# Rounding to the nearest 5 would give 4 + 4 = 10 in the first group, and 5 + 5 + 4 = 20 in the second.
PINNING_COUNTS = [4, 4, 7, 7, 4]
IS_LARGE = np.r_[[False] * len(PINNING_COUNTS), np.arange(len(AREA_KEYS) - len(PINNING_COUNTS)) % 3 > 0]
TWIN_COUNTS = (1, 4)
AREA_COLUMNS = {"key": "area", "label": "name", "group": "group", "population": "people", "lat": "lat", "lon": "lon"}


class Region(NamedTuple):
    """The line lists of a dataset, its table of areas, and the path of its dataset file."""

    cases: pd.DataFrame
    deaths: pd.DataFrame
    areas: pd.DataFrame
    path: Path


def write_twin_regions(directory, seed, has_report_dates=False, has_points=True):
    """Write two `Region`s with equal shared counts under `directory`, drawn with `seed`, and return them.

    They have two waves, and differ in one area and week, which has each of `TWIN_COUNTS`. For an even `seed` that is
    one of the last two weeks. The first area's name is markup, and the second's is a formula. Unless it `has_points`,
    a case has neither coordinates nor places.
    """
    generator = np.random.default_rng(seed)
    counts, week, area_index = _simulate_counts(generator, is_recent=seed % 2 == 0)
    areas = _simulate_areas(generator)
    cases = _simulate_cases(generator, counts, areas)
    is_in_cell = (cases["area"] == AREA_KEYS[area_index]) & ((cases["date"] - MONDAY).dt.days // 7 == week)
    extra_rows = cases.index[is_in_cell][TWIN_COUNTS[0] :]
    deaths = cases.drop(extra_rows).sample(frac=0.2, random_state=generator)[["date", "area"]]
    if not has_report_dates:
        cases = cases.drop(columns="report_date")
    if not has_points:
        cases = cases.filter(["id", "date", "report_date", "area"])
    return [
        _write_region(directory / f"{name}-{seed}", name_cases, deaths, areas)
        for name, name_cases in {"region": cases, "twin": cases.drop(extra_rows)}.items()
    ]


def _simulate_counts(generator, is_recent):
    """Return weeks by areas, and the week and area index of a count that can be either of `TWIN_COUNTS` unseen."""
    weeks = np.arange(WEEK_COUNT)[:, None]
    while True:
        peak_counts = np.where(IS_LARGE, 24, 2.5) * generator.lognormal(0, 0.2, len(AREA_KEYS))
        first_wave = 0.6 * np.exp(-(((weeks - 2.5) / 1.5) ** 2))
        second_wave = np.exp(-(((weeks - generator.normal(13, 0.7, len(AREA_KEYS))) / 3) ** 2))
        counts = generator.poisson(peak_counts * (0.05 + first_wave + second_wave))
        counts[-1, : len(PINNING_COUNTS)] = PINNING_COUNTS
        week = generator.integers(WEEK_COUNT - 2 if is_recent else 0, WEEK_COUNT)
        area_index = generator.choice(np.flatnonzero(~IS_LARGE)[len(PINNING_COUNTS) :])
        counts[week, area_index] = min(TWIN_COUNTS)
        block = counts[week // 4 * 4 :][:4]
        if {counts[week].sum() % 5, block.sum() % 5} - {3, 4}:  # a fast test: 3 more cases would change a total
            continue
        shared_values = []
        for count in TWIN_COUNTS:
            counts[week, area_index] = count
            shared_values.append(_compute_shared_values(counts))
        if np.array_equal(*shared_values):
            return counts, week, area_index


def _compute_shared_values(counts):
    table = pd.DataFrame(counts, pd.date_range(MONDAY, periods=WEEK_COUNT, freq="7D"), AREA_KEYS)
    shared = build_shared_events(table, Period.WEEK, Disclosure(public=False, min_count=5), groups=GROUPS)
    return np.vstack([np.c_[rows.areas, rows.groups, rows.total] for rows in (shared.periods, shared.blocks)])


def _simulate_areas(generator):
    rows, columns = np.divmod(np.arange(len(AREA_KEYS)), 7)
    covariates = generator.lognormal(size=(len(AREA_KEYS), 3)).round(2)
    return pd.DataFrame(covariates, AREA_KEYS, ["income", "age", "crowding"]).assign(
        name=[MARKUP, "=1+1", *("Town " + AREA_KEYS[2:])],
        group=GROUPS,
        people=generator.integers(10, 40, len(AREA_KEYS)) * 1000,
        lat=(50 + 0.03 * rows).round(2),
        lon=(10 + 0.05 * columns).round(2),
    )


def _simulate_cases(generator, counts, areas):
    """Return a row for each case of `counts`, with one of four homes in its area, and a workplace in one nearby."""
    weeks, area_indices = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(areas))
    case_count = len(weeks)
    days = 7 * weeks + generator.integers(0, 7, case_count)
    days[[0, -1]] = [0, 7 * WEEK_COUNT - 1]
    days[(weeks == 2) & (counts[2, area_indices] >= 5)] = 16  # such a day passes the deviants' start threshold
    report_days = np.minimum(days + generator.geometric(0.4, case_count) - 1, 7 * WEEK_COUNT - 1)
    home_indices = 4 * area_indices + generator.integers(0, 4, case_count)
    work_indices = (area_indices + generator.choice([1, 1, 1, 7], case_count)) % len(areas)
    centres = areas[["lat", "lon"]].to_numpy()
    homes = (centres.repeat(4, axis=0) + generator.normal(0, 0.003, (4 * len(areas), 2))).round(6)
    return pd.DataFrame(
        {
            "id": [f"PATIENT-{index}" for index in range(case_count)],
            "date": MONDAY + pd.to_timedelta(days, "D"),
            "report_date": MONDAY + pd.to_timedelta(report_days, "D"),
            "area": AREA_KEYS[area_indices],
            "home": [f"{index} Secret St" for index in home_indices],
            "lat": homes[home_indices, 0],
            "lon": homes[home_indices, 1],
            "visit": [f"W{index}" for index in work_indices],
            "visit_lat": centres[work_indices, 0] + 0.001,
            "visit_lon": centres[work_indices, 1] + 0.001,
        }
    )


def _write_region(directory, cases, deaths, areas):
    files = {"cases.csv": cases, "deaths.csv": deaths, "areas.csv": areas.reset_index(names="area")}
    case_columns = {name: name for name in cases.columns.drop("id")} | {"file": "cases.csv", "case_id": "id"}
    path = write_dataset(
        directory,
        files,
        name=MARKUP,
        serial_mean=4.7,
        serial_sd=2.9,
        cases=case_columns,
        deaths={"file": "deaths.csv", "date": "date", "area": "area"},
        areas={"file": "areas.csv", **AREA_COLUMNS},
    )
    return Region(cases, deaths, areas, path)
