"""A simulated epidemic in three areas, whose cases are reported late."""

import numpy as np
import pandas as pd

from tests.support.factories import COUNTS, MONDAY, create_dataset

DAY_COUNT = 70
LAST_DATE = MONDAY + pd.Timedelta(days=DAY_COUNT - 1)  # a Sunday
FINAL_DAILY_MEANS = {"Large": 200, "Medium": 40, "Small": 0.4}


def simulate_late_reports(weekly_ratio=1.3):
    """Return counts `n` by `date`, `reported` and `area` that change by `weekly_ratio` a week, late reports included.

    The delay is geometric with a mean of 3 days.
    """
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(DAY_COUNT), range(25), FINAL_DAILY_MEANS], names=["day", "delay", "area"])
    rows = rows.to_frame(index=False)
    means = rows["area"].map(FINAL_DAILY_MEANS) * weekly_ratio ** ((rows["day"] + 1 - DAY_COUNT) / 7)
    dates = MONDAY + pd.to_timedelta(rows["day"], "D")
    columns = {
        "date": dates,
        "reported": dates + pd.to_timedelta(rows["delay"], "D"),
        "area": rows["area"],
        "n": rng.poisson(means * 0.25 * 0.75 ** rows["delay"]),
    }
    return pd.DataFrame(columns).query("n > 0")


def create_late_dataset(directory, reports, *, has_report_date=True, **spec):
    """Return the dataset in `directory` of the `reports` known on `LAST_DATE`, with the dataset keys `spec`."""
    known_reports = reports[reports["reported"] <= LAST_DATE]
    if has_report_date:
        return create_dataset(
            directory, {"cases.csv": known_reports}, cases=COUNTS | {"report_date": "reported"}, **spec
        )
    counts = known_reports.groupby(["date", "area"], as_index=False)["n"].sum()
    return create_dataset(directory, {"cases.csv": counts}, cases=COUNTS | {"date_type": "onset"}, **spec)
