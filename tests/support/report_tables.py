"""Simulated line lists and count tables with report dates, for the tests of the data layer."""

import numpy as np
import pandas as pd

from tests.support.factories import MONDAY

DELAY_PROBABILITIES = [0.3, 0.3, 0.15, 0.1, 0.1, 0.05]  # by delay in days: 90% is first reached on day 4
REPORTED_ROWS = {"file": "cases.csv", "date": "date", "report_date": "reported", "area": "area"}


def get_day(offset_days):
    """Return the date `offset_days` after `MONDAY`."""
    return (MONDAY + pd.Timedelta(days=offset_days)).date()


def simulate_reports(day_count=42, daily_cases=40, seed=0):
    """Return a line list with `date`, `reported` and `area`, with about `daily_cases` on each of `day_count` days."""
    rng = np.random.default_rng(seed)
    case_count = day_count * daily_cases
    dates = MONDAY + pd.to_timedelta(np.sort(rng.integers(day_count, size=case_count)), "D")
    delays = pd.to_timedelta(rng.choice(len(DELAY_PROBABILITIES), case_count, p=DELAY_PROBABILITIES), "D")
    return pd.DataFrame({"date": dates, "reported": dates + delays, "area": rng.choice(list("ABC"), case_count)})


def cut_reports(rows, as_of):
    """Return the `rows` that were reported up to `as_of`."""
    return rows[rows["reported"] <= pd.Timestamp(as_of)]


def count_reports(rows, *, cumulative=False, weekly=False):
    """Return the count `n` of `rows` by area, date and report date: `cumulative` over report dates, and `weekly`."""
    if weekly:
        rows = rows.assign(date=rows["date"] - pd.to_timedelta(rows["date"].dt.day_of_week, "D"))
    counts = rows.groupby(["area", "date", "reported"]).size()
    return (counts.groupby(["area", "date"]).cumsum() if cumulative else counts).reset_index(name="n")
