"""Simulated inputs and lookups for the tests of the hot-spot analysis."""

from functools import partial

import numpy as np
import pandas as pd
import pyproj

from tests.support.factories import COUNTS, MONDAY, POINTS, create_dataset
from tests.support.periods import create_period_dataset

GEOD = pyproj.Geod(ellps="WGS84")
AREA_CODES = list("ABCDEFGHIJKL")


def find_nearest_cluster(table, lat, lon):
    """Return the row of `table` whose centre is nearest to (`lat`, `lon`), and its distance in metres."""
    _, _, distances_m = GEOD.inv(table["lon"], table["lat"], np.full(len(table), lon), np.full(len(table), lat))
    return table.iloc[distances_m.argmin()], distances_m.min()


def simulate_cumulative_area_counts():
    """Return 60 days of cumulative counts: area A has a surge, B a negative correction, and L starts reporting late."""
    incident = np.random.default_rng(0).poisson(5, (60, len(AREA_CODES)))
    incident[30:, 0] += 40
    incident[50, 1] = -30
    table = pd.DataFrame(incident.cumsum(axis=0), pd.date_range(MONDAY, periods=60, name="date"), AREA_CODES)
    rows = table.melt(var_name="area", value_name="n", ignore_index=False).reset_index()
    return rows[(rows["area"] != "L") | (rows["date"] > "2021-04-25")]


def sample_gaussian_mixture(seed, point_count=4000, component_count=30, extent_km=40):
    """Return `point_count` points from `component_count` random Gaussians, centred in a square of side `extent_km`."""
    rng = np.random.default_rng(seed)
    means = rng.uniform(0, extent_km, (component_count, 2))
    transforms = rng.normal(0, 0.3, (component_count, 2, 2)) + np.eye(2)
    labels = rng.integers(component_count, size=point_count)
    return means[labels] + np.einsum("nij,nj->ni", transforms[labels], rng.normal(size=(point_count, 2)))


def compute_moment_terms(xy):
    """Return 1, x, y, xx, xy and yy for each point of `xy` (n, 2), with shape (n, 6)."""
    x, y = xy.T
    return np.column_stack([np.ones(len(xy)), x, y, x * x, x * y, y * y])


def create_flat_areas(directory, weekly_cases, week_count, *, has_population=True):
    """Return `week_count` weeks of Poisson counts in 40 areas in `directory`, with a constant total of `weekly_cases`.

    If `has_population`, the rates are equal. Otherwise the areas differ in size, and nothing states it.
    """
    sizes = np.ones(40) if has_population else np.geomspace(1, 30, 40)
    means = weekly_cases * sizes / sizes.sum()
    dates = pd.date_range(MONDAY, periods=week_count, freq="7D", name="date")
    codes = pd.Index([f"A{index:02}" for index in range(len(means))], name="area")
    counts = pd.DataFrame(np.random.default_rng(weekly_cases).poisson(means, (week_count, len(means))), dates, codes)
    if has_population:
        return create_period_dataset(directory, counts=counts)
    return create_dataset(directory, {"cases.csv": counts.stack().rename("n").reset_index()}, cases=COUNTS)


def create_flat_points(directory, weekly_cases, week_count, *, has_towns=False):
    """Return `week_count` weeks of located cases in `directory`, a Poisson process with a mean of `weekly_cases`.

    They are uniform on a square, or concentrated in five towns if `has_towns`.
    """
    rng = np.random.default_rng(weekly_cases)
    case_count = rng.poisson(weekly_cases * week_count)
    positions_km = rng.uniform(0, 20, (case_count, 2))
    if has_towns:
        positions_km = sample_gaussian_mixture(weekly_cases, case_count, component_count=5)
    dates = MONDAY + pd.to_timedelta(rng.integers(7 * week_count, size=case_count), "D")
    cases = pd.DataFrame({"date": dates, "lat": positions_km[:, 1] / 111, "lon": 30 + positions_km[:, 0] / 111})
    return create_dataset(directory, {"cases.csv": cases}, cases=POINTS)


FLAT_DATASETS = {
    "areas": create_flat_areas,
    "areas without populations": partial(create_flat_areas, has_population=False),
    "uniform points": create_flat_points,
    "points in towns": partial(create_flat_points, has_towns=True),
}
OUTBREAK_STATUSES = {"A00": "high-risk hot spot", "A01": "active hot spot", "A02": "spent hot spot", "A03": "emerging"}


def build_outbreak_counts():
    """Return 12 periods of 30 areas with about 50 cases each, but for those of `OUTBREAK_STATUSES` and a sparse one."""
    counts = np.tile(np.linspace(44, 56, 30).round(), (12, 1))
    counts[-4:, 0] = [100, 150, 200, 400]
    counts[:, 1] = 200
    counts[-4:, 2] = [400, 350, 250, 120]
    counts[:, 3] = [10] * 11 + [55]
    counts[:, 4] = 2
    return counts
