"""Datasets of counts on a row of square areas, in which the areas report with different delays."""

import numpy as np
import pandas as pd

from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, build_square_boundaries, create_dataset
from tests.support.strips import AREA_CODES

DAY_COUNT = 56
AREA_COUNT = 10
DAILY_MEAN = 30
LAST_DATE = MONDAY + pd.Timedelta(days=DAY_COUNT - 1)  # a Sunday
MEAN_DELAYS = np.repeat([4.0, 0.5], AREA_COUNT // 2)  # in days: the first five areas report late
MAX_DELAY_DAYS = 20


def build_constant_means():
    """Return `DAILY_MEAN` in the shape (days, areas)."""
    return np.full((DAY_COUNT, AREA_COUNT), float(DAILY_MEAN))


def simulate_reports(means):
    """Return Poisson counts `n` by `date`, `reported` and `area`, with the daily `means` and geometric delays."""
    delay_ratios = MEAN_DELAYS / (1 + MEAN_DELAYS)
    delay_shares = (1 - delay_ratios) * delay_ratios ** np.arange(MAX_DELAY_DAYS)[:, None]
    counts = np.random.default_rng(0).poisson(means[:, None] * delay_shares)
    days, delays, areas = np.nonzero(counts)
    columns = {
        "date": MONDAY + pd.to_timedelta(days, "D"),
        "reported": MONDAY + pd.to_timedelta(days + delays, "D"),
        "area": np.array(AREA_CODES)[areas],
        "n": counts[days, delays, areas],
    }
    return pd.DataFrame(columns)


def create_late_strip_dataset(directory, means=None, *, has_report_date=True, known_through=LAST_DATE):
    """Return the dataset in `directory` of the `simulate_reports(means)` that had arrived by `known_through`.

    `means` are constant by default. Unless it `has_report_date`, its delays are unknown.
    """
    reports = simulate_reports(build_constant_means() if means is None else means)
    reports = reports[reports["reported"] <= known_through]
    source = COUNTS | {"cumulative": False, "report_date": "reported"}
    if not has_report_date:
        reports = reports.groupby(["date", "area"], as_index=False)["n"].sum()
        source = COUNTS | {"cumulative": False, "date_type": "onset"}
    files = {"cases.csv": reports, "areas.geojson": build_square_boundaries(AREA_CODES[:AREA_COUNT])}
    return create_dataset(directory, files, cases=source, boundaries=BOUNDARIES)
