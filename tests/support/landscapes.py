"""Simulated areas whose incidence depends on position, one covariate and time."""

import numpy as np
import pandas as pd

from tests.support.factories import MONDAY, create_dataset


def simulate_landscape(area_count=60, day_count=112, seed=0):
    """Return a table of `area_count` areas and their daily Poisson counts, shape (`day_count`, `area_count`).

    The covariate `crowding` raises the incidence. `noise` and `more_noise` have no effect.
    """
    rng = np.random.default_rng(seed)
    east, north, crowding, noise, more_noise = rng.random((5, area_count))
    columns = {
        "area": [f"A{index:03}" for index in range(area_count)],
        "lat": 50 + north,
        "lon": 10 + east,
        "people": rng.integers(50_000, 200_000, area_count),
        "state": np.where(east < 0.5, "West", "East"),
        "crowding": crowding,
        "noise": noise,
        "more_noise": more_noise,
    }
    area_table = pd.DataFrame(columns)
    wave = np.sin(np.arange(day_count)[:, None] / 15 + 2 * east)
    expected_counts = area_table["people"].to_numpy() / 1e5 * 10 * np.exp(0.7 * wave + 1.2 * crowding)
    dates = pd.date_range(MONDAY, periods=day_count, name="date")
    return area_table, pd.DataFrame(rng.poisson(expected_counts).astype(float), dates, area_table["area"])


def create_landscape_dataset(directory, area_table, counts, cumulative=False, **spec):
    """Write `area_table` and `counts` to `directory` and return the loaded dataset.

    `cumulative` and `spec` are keys of the dataset file.
    """
    files = {"cases.csv": counts.reset_index(), "areas.csv": area_table}
    columns_by_role = {"population": "people", "group": "state", "lat": "lat", "lon": "lon"}
    present_roles = {role: column for role, column in columns_by_role.items() if column in area_table}
    areas = {"file": "areas.csv", "key": "area"} | present_roles
    cases = {"file": "cases.csv", "layout": "areas-across", "date": "date", "cumulative": cumulative}
    return create_dataset(directory, files, cases=cases, areas=[areas], **spec)
