"""Simulated count tables with any reporting period."""

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset

FIRST_DATE = pd.Timestamp("2018-01-01")  # a Monday, and the first day of a month


def simulate_seasonal_counts(period=Period.MONTH, year_count=6, area_count=12, seed=0):
    """Return Poisson counts, `period` by areas, of `year_count` seasons that peak in July, drawn with `seed`.

    The mean of the `area_count` areas, `A00` onwards, rises from 0.5 to 4 cases a day.
    """
    dates = period.build_dates(FIRST_DATE, period.shift(FIRST_DATE, year_count * period.periods_per_year - 1))
    season = 1 - 0.7 * np.cos(2 * np.pi * dates.day_of_year.to_numpy() / 365)
    means = np.outer(season, np.linspace(0.5, 4, area_count)) * period.days
    codes = [f"A{index:02}" for index in range(area_count)]
    return pd.DataFrame(np.random.default_rng(seed).poisson(means), dates, codes)


def create_period_dataset(directory, period=Period.MONTH, counts=None, **spec):
    """Return a dataset in `directory` of `counts`, by default `simulate_seasonal_counts(period)`, with `spec`.

    Each area is a square with 100,000 people and one covariate, in the group `West` or `East`. `directory` then
    holds `dataset.toml`.
    """
    counts = simulate_seasonal_counts(period) if counts is None else counts
    codes = list(counts.columns)
    rows = counts.rename_axis(index="date", columns="area").stack().rename("n").reset_index()
    indices = np.arange(len(codes))
    groups = np.where(indices < len(codes) / 2, "West", "East")
    areas = pd.DataFrame({"code": codes, "people": 100_000, "region": groups, "rainfall": 50 + 7 * indices % 31})
    files = {"cases.csv": rows, "areas.geojson": build_square_boundaries(codes), "areas.csv": areas}
    area_table = {"file": "areas.csv", "key": "code", "population": "people", "group": "region"}
    return create_dataset(
        directory, files, cases=COUNTS | {"cumulative": False}, boundaries=BOUNDARIES, areas=[area_table], **spec
    )
