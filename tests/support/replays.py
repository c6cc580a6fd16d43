"""Inputs and fits that the tests of the replay and the shortlist share."""

import numpy as np
import pandas as pd

from epicarta.models import replay, runner
from epicarta.models.disclosure import KM_PER_DEGREE
from tests.support.factories import BOUNDARIES, MONDAY, POINTS, build_square_boundaries, create_dataset, simulate_town


def create_town_dataset(directory, last_date=None):
    """Write `simulate_town` up to `last_date`, with the areas A and B, to `directory` and return the dataset."""
    cases = simulate_town()
    if last_date:
        cases = cases[cases["date"] <= last_date]
    files = {"cases.csv": cases, "areas.geojson": build_square_boundaries("AB")}
    return create_dataset(directory, files, cases=POINTS, boundaries=BOUNDARIES)


def fit_replay(dataset, **settings):
    """Return the cached replay of `dataset` under `settings`, for a wave that starts on `MONDAY`."""
    return runner.run(replay.fit, dataset, replay.Settings(start=MONDAY.date(), **settings))


def build_density_thresholds(density):
    """Return thresholds that flag exactly the clusters above `density` that have recent cases."""
    return replay.Thresholds(density=density, activity=9, risk_hot=1e9, risk_other=1e9)


def build_unit_ellipses(*east_km):
    """Return clusters of unit variance on the equator at the offsets `east_km`, in order of descending density."""
    table = pd.DataFrame({"lon": np.divide(east_km, KM_PER_DEGREE), "density": -np.arange(len(east_km))})
    return table.assign(lat=0.0, var_east_km2=1.0, var_north_km2=1.0, cov_km2=0.0, ward="Ward")
