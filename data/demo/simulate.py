"""The demo: a simulated two-wave epidemic on the real outlines of Kentucky's 120 counties.

Only the outlines and their names are real. The planted ground truth is returned with the tables, for tests.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import shapely
import tomli_w
from numpy.random import Generator

from epicarta.data.builders.geometry import FloatArray, find_containing_shapes
from epicarta.data.demo.incidence import (
    DATES,
    DEVIANT_DAILY_FACTOR,
    DEVIANT_DECLINE_START,
    KM_PER_DEGREE,
    Region,
    simulate_area_table,
    simulate_expected_cases,
    simulate_region,
)
from epicarta.data.readers.boundaries import read_features

DEMO_TITLE = "Demo epidemic"


class _OutbreakGroup(NamedTuple):
    kind: str
    outbreak_count: int
    earliest_peak_day: int
    latest_peak_day: int


class _CaseArrays(NamedTuple):
    onset_days: np.ndarray  # (cases,): indices into DATES
    home_points: FloatArray  # (cases, 2): longitude and latitude
    workplace_indices: np.ndarray  # (cases,): -1 for none


OUTLINES_PATH = Path(__file__).with_name("areas.geojson")
WORKPLACE_COUNT = 420
EMPLOYED_SHARE = 0.45
OUTBREAK_GROUPS = (
    _OutbreakGroup("first wave", 14, 50, 100),
    _OutbreakGroup("over", 5, 185, 205),
    _OutbreakGroup("growing", 8, 248, 256),
)
CASE_FATALITY_RATIO = 0.012
MEAN_DAYS_TO_DEATH = 16
MEAN_PROMPT_DELAY_DAYS = 1.1
LATE_REPORT_SHARE = 0.08
LATE_DELAY_DAYS = np.arange(3, 15)
WEEKEND_DEFERRAL_SHARE = 0.5  # of the reports due on a Saturday or Sunday, which arrive on Monday
INCOMPLETE_DAYS = 4  # under these delays
SERIAL_MEAN_DAYS = 4.7
SERIAL_SD_DAYS = 2.9


@dataclass(frozen=True)
class Simulation:
    """The demo's tables and its ground truth."""

    cases: pd.DataFrame  # those reported by the last date
    unreported_cases: pd.DataFrame
    deaths: pd.DataFrame
    areas: pd.DataFrame
    outbreaks: pd.DataFrame  # lon, lat, kind, workplace, cases
    drivers: dict[str, list[str]]  # for each driver area, the areas that share its daily noise
    deviants: list[
        str
    ]  # areas whose cases fall 10% a day relative to their peers from 14 days before the incomplete ones

    def write_dataset(self, directory: Path) -> Path:
        """Write the tables and a dataset file to `directory`, and return the path of the dataset file."""
        directory.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(OUTLINES_PATH, directory / "counties.geojson")
        for name, table in (("cases", self.cases), ("deaths", self.deaths), ("areas", self.areas)):
            pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), directory / f"{name}.csv")
        location_columns = {name: name for name in ("lat", "lon", "home", "visit", "visit_lat", "visit_lon")}
        spec = {
            "name": DEMO_TITLE,
            "credit": "Simulated cases. County outlines: US Census Bureau.",
            "public": True,
            "simulated": True,
            "serial_mean": SERIAL_MEAN_DAYS,
            "serial_sd": SERIAL_SD_DAYS,
            "cases": {
                "file": "cases.csv",
                "date": "onset",
                "report_date": "reported",
                "area": "county",
                **location_columns,
            },
            "deaths": {"file": "deaths.csv", "date": "date", "date_type": "report", "area": "county"},
            "boundaries": {"file": "counties.geojson", "key": "code", "label": "name"},
            "areas": [{"file": "areas.csv", "key": "county", "population": "population", "group": "region"}],
        }
        spec_path = directory / "dataset.toml"
        spec_path.write_text(tomli_w.dumps(spec), "utf-8")
        return spec_path


def simulate_demo(seed: int = 0) -> Simulation:
    """Return the demo for `seed`. Each step has its own random stream."""
    streams = np.random.default_rng(seed).spawn(9)
    population_rng, covariate_rng, incidence_rng, home_rng, outbreak_rng, workplace_rng, death_rng = streams[:7]
    delay_rng, thinning_rng = streams[7:]
    region = simulate_region(read_features(OUTLINES_PATH), population_rng)
    area_table = simulate_area_table(region, covariate_rng)
    counts = incidence_rng.poisson(simulate_expected_cases(region, area_table, incidence_rng))

    onset_days, area_indices = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(area_table))
    home_points = _sample_homes(region, area_indices, home_rng)
    workplace_points = home_points[workplace_rng.choice(len(home_points), WORKPLACE_COUNT, replace=False)]
    workplace_points += workplace_rng.normal(0, 0.01, (WORKPLACE_COUNT, 2))
    workplace_indices = _assign_workplaces(region, workplace_points, area_indices, workplace_rng)
    background_cases = _CaseArrays(onset_days, home_points, workplace_indices)

    is_outbreak_site = ~np.isin(area_indices, [*region.followers_by_driver, *region.deviant_indices])
    outbreak_cases, outbreaks = _simulate_outbreaks(home_points[is_outbreak_site], workplace_points, outbreak_rng)
    all_cases = _CaseArrays(*map(np.concatenate, zip(background_cases, *outbreak_cases, strict=True)))
    line_list = _build_line_list(all_cases, workplace_points, region.outlines)
    line_list.insert(1, "reported", _simulate_report_dates(line_list["onset"], delay_rng))
    deaths = _simulate_deaths(line_list, death_rng)
    keys = region.outlines["code"].to_numpy()
    deviant_keys = list(keys[region.deviant_indices])
    line_list = _advance_deviant_decline(line_list, deviant_keys, thinning_rng)
    is_reported = line_list["reported"] <= DATES[-1].date()
    return Simulation(
        cases=line_list[is_reported].reset_index(drop=True),
        unreported_cases=line_list[~is_reported].reset_index(drop=True),
        deaths=deaths,
        areas=area_table,
        outbreaks=outbreaks,
        drivers={keys[driver]: list(keys[followers]) for driver, followers in region.followers_by_driver.items()},
        deviants=deviant_keys,
    )


def _sample_homes(region: Region, area_indices: np.ndarray, rng: Generator) -> FloatArray:
    """Return a point inside its area for each case, from a heavy-tailed distribution around one of the area's towns."""
    shapes = region.outlines.geometry.to_numpy()
    town_counts = np.clip(region.population // 16_000, 2, 14).astype(int)
    town_points = _sample_towns(shapes, town_counts, rng)
    town_scales_km = rng.normal(0, 0.7, (len(town_points), 2, 2))
    town_scales_km += np.eye(2) * rng.uniform(1.8, 3.4, (len(town_points), 1, 1))

    first_towns = town_counts.cumsum() - town_counts
    town_ranks = (rng.random(len(area_indices)) ** 1.5 * town_counts[area_indices]).astype(int)
    town_indices = first_towns[area_indices] + town_ranks
    points = np.empty((len(area_indices), 2))
    pending = np.arange(len(area_indices))
    while len(pending):  # rejection sampling
        deviates = rng.normal(size=(len(pending), 2)) * np.where(rng.random((len(pending), 1)) < 0.12, 2.5, 1)
        offsets_km = np.einsum("nij,nj->ni", town_scales_km[town_indices[pending]], deviates)
        points[pending] = town_points[town_indices[pending]] + offsets_km / KM_PER_DEGREE
        pending = pending[~shapely.intersects_xy(shapes[area_indices[pending]], *points[pending].T)]
    return points


def _sample_towns(shapes: np.ndarray, town_counts: np.ndarray, rng: Generator) -> FloatArray:
    """Return `town_counts` points inside each of `shapes`, by rejection sampling, with shape (towns, 2)."""
    area_indices = np.arange(len(shapes)).repeat(town_counts)
    lower_corners, upper_corners = np.split(shapely.bounds(shapes)[area_indices], 2, axis=1)
    extents = upper_corners - lower_corners
    points = np.empty((len(area_indices), 2))
    pending = np.arange(len(points))
    while len(pending):
        points[pending] = lower_corners[pending] + rng.beta(3, 3, (len(pending), 2)) * extents[pending]
        pending = pending[find_containing_shapes(shapes, *points[pending].T) != area_indices[pending]]
    return points


def _assign_workplaces(
    region: Region, workplace_points: FloatArray, area_indices: np.ndarray, rng: Generator
) -> np.ndarray:
    """Return each case's workplace index, or -1. The probability of a workplace decays exponentially with distance."""
    distances_km = np.linalg.norm((region.centroids[:, None] - workplace_points) * KM_PER_DEGREE, axis=2)
    workplace_indices = np.empty(len(area_indices), int)
    for area_index, weights in enumerate(np.exp(-distances_km / 10)):
        is_in_area = area_indices == area_index
        workplace_indices[is_in_area] = rng.choice(len(weights), is_in_area.sum(), p=weights / weights.sum())
    return np.where(rng.random(len(area_indices)) < EMPLOYED_SHARE, workplace_indices, -1)


def _simulate_outbreaks(
    candidate_points: FloatArray, workplace_points: FloatArray, rng: Generator
) -> tuple[list[_CaseArrays], pd.DataFrame]:
    """Return each outbreak's cases and a table of the outbreaks.

    An outbreak spans a few hundred metres, and most of its cases work at the nearest workplace.
    """
    outbreak_cases = []
    rows = []
    for group in OUTBREAK_GROUPS:
        for centre in candidate_points[rng.choice(len(candidate_points), group.outbreak_count, replace=False)]:
            peak_day = rng.uniform(group.earliest_peak_day, group.latest_peak_day)
            onset_days = rng.logistic(peak_day, 4, rng.integers(170, 340)).astype(int)
            onset_days = onset_days[(onset_days >= 0) & (onset_days < len(DATES))]
            case_count = len(onset_days)
            workplace_index = np.linalg.norm(workplace_points - centre, axis=1).argmin()
            offsets = rng.normal(0, rng.uniform(0.3, 0.6, 2), (case_count, 2)) / KM_PER_DEGREE
            workplace_indices = np.where(rng.random(case_count) < 0.8, workplace_index, -1)
            outbreak_cases.append(_CaseArrays(onset_days, centre + offsets, workplace_indices))
            rows.append((*centre, group.kind, f"W{workplace_index}", case_count))
    return outbreak_cases, pd.DataFrame(rows, columns=["lon", "lat", "kind", "workplace", "cases"])


def _build_line_list(cases: _CaseArrays, workplace_points: FloatArray, outlines: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return the `cases` inside `outlines`, sorted by onset. A home id identifies an 8 km grid cell."""
    area_indices = find_containing_shapes(outlines.geometry.to_numpy(), *cases.home_points.T)
    cell_indices = pd.factorize((cases.home_points * KM_PER_DEGREE // 8) @ [1, 1000])[0]
    has_workplace = cases.workplace_indices >= 0
    visit_points = np.where(has_workplace[:, None], workplace_points[cases.workplace_indices], np.nan).round(6)
    columns = {
        "onset": DATES.date[cases.onset_days],
        "county": outlines["code"].to_numpy()[area_indices],
        "lon": cases.home_points[:, 0].round(6),
        "lat": cases.home_points[:, 1].round(6),
        "home": "H" + pd.Series(cell_indices).astype("str"),
        "visit": ("W" + pd.Series(cases.workplace_indices).astype("str")).where(has_workplace),
        "visit_lon": visit_points[:, 0],
        "visit_lat": visit_points[:, 1],
    }
    order = np.argsort(cases.onset_days, kind="stable")
    return pd.DataFrame(columns).iloc[order[area_indices[order] >= 0]].reset_index(drop=True)


def _simulate_report_dates(onset_dates: pd.Series, rng: Generator) -> np.ndarray:
    """Return a report date for each of `onset_dates`. The delay is Poisson, or for a few cases up to two weeks."""
    case_count = len(onset_dates)
    late_weights = 0.8**LATE_DELAY_DAYS
    late_delays = rng.choice(LATE_DELAY_DAYS, case_count, p=late_weights / late_weights.sum())
    prompt_delays = rng.poisson(MEAN_PROMPT_DELAY_DAYS, case_count)
    delays = np.where(rng.random(case_count) < LATE_REPORT_SHARE, late_delays, prompt_delays)
    due_dates = pd.to_datetime(onset_dates).to_numpy("datetime64[D]") + delays
    is_deferred = rng.random(case_count) < WEEKEND_DEFERRAL_SHARE
    report_dates = np.where(is_deferred, np.busday_offset(due_dates, 0, roll="forward"), due_dates)
    return np.asarray(report_dates, object)


def _advance_deviant_decline(line_list: pd.DataFrame, deviant_keys: list[str], rng: Generator) -> pd.DataFrame:
    """Return `line_list` binomially thinned, so that the decline in `deviant_keys` starts `INCOMPLETE_DAYS` earlier.

    The decline then spans the last two complete weeks. Thinning leaves the cases of every other area unchanged.
    """
    onset_days = (pd.to_datetime(line_list["onset"]) - DATES[0]).dt.days
    extra_decline_days = (onset_days - DEVIANT_DECLINE_START + INCOMPLETE_DAYS).clip(0, INCOMPLETE_DAYS)
    is_thinned = rng.random(len(line_list)) >= DEVIANT_DAILY_FACTOR**extra_decline_days
    return line_list[~(is_thinned & line_list["county"].isin(deviant_keys))]


def _simulate_deaths(line_list: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    fatal_cases = line_list[rng.random(len(line_list)) < CASE_FATALITY_RATIO]
    delays = pd.to_timedelta(rng.poisson(MEAN_DAYS_TO_DEATH, len(fatal_cases)), "D")
    death_dates = pd.to_datetime(fatal_cases["onset"]) + delays
    return pd.DataFrame({"date": death_dates.dt.date, "county": fatal_cases["county"]})[death_dates <= DATES[-1]]
