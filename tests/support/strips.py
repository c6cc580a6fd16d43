"""Datasets of counts on a row of square areas."""

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, build_square_boundaries, create_dataset

AREA_CODES = [f"A{index:02}" for index in range(60)]


def create_strip_dataset(directory, counts, period_days=1, **spec):
    """Write `counts`, shape (periods, areas), to `directory` and return the loaded dataset.

    Periods of `period_days` start on `MONDAY`, and each area has 10,000 people. `spec` has further dataset keys.
    """
    codes = AREA_CODES[: counts.shape[1]]
    period = Period(period_days)
    dates = period.build_dates(MONDAY, period.shift(MONDAY, len(counts) - 1))
    cases = pd.DataFrame(counts, dates, codes).melt(var_name="area", value_name="n", ignore_index=False)
    files = {
        "cases.csv": cases.reset_index(),
        "areas.geojson": build_square_boundaries(codes),
        "people.csv": pd.DataFrame({"code": codes, "people": 10_000}),
    }
    areas = {"file": "people.csv", "key": "code", "population": "people"}
    return create_dataset(
        directory, files, cases=COUNTS | {"cumulative": False}, boundaries=BOUNDARIES, areas=areas, **spec
    )


def simulate_poisson_counts(period_count, area_count=60, mean=5):
    """Return independent Poisson counts with the same `mean`, as floats of shape (`period_count`, `area_count`)."""
    return np.random.default_rng(0).poisson(mean, (period_count, area_count)).astype(float)
