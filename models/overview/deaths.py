"""The deaths in the periods of the cases."""

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.period import Period
from epicarta.data.weeks import sum_weeks
from epicarta.models.common.rates import Outcome, Rates
from epicarta.models.rt.series import count_reported_periods


def compute_weekly_deaths(dataset: Dataset, week_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the `deaths` of `dataset` in the weeks of `week_ends`, and `are_deaths_incomplete`.

    Weeks without data are NaN, and so are all weeks if the deaths have a longer period than the cases.
    """
    events = dataset.deaths
    period = dataset.analysis_period
    if events is None or events.dates.empty or events.period_days > period.days:
        return pd.DataFrame({"deaths": np.nan, "are_deaths_incomplete": False}, week_ends)
    rates = Rates.from_dataset(dataset, Outcome.DEATHS)
    reported_period_count = count_reported_periods(rates)
    is_incomplete = pd.Series(np.arange(len(events.dates))[::-1] < rates.incomplete_period_count, events.dates)
    if events.period.analysis_period is period:
        sums = sum_weeks(events.curve(), events.period_days, reported_period_count)
        deaths = align_weeks(sums.iloc[events.period.periods_per_analysis_period - 1 :], week_ends, period)
        is_incomplete = align_weeks(is_incomplete, week_ends, period).eq(True)
    else:
        deaths = _sum_shorter_periods(events.curve().iloc[:reported_period_count], events.period, week_ends, period)
        is_incomplete = _sum_shorter_periods(is_incomplete, events.period, week_ends, period) > 0
    return pd.DataFrame({"deaths": deaths, "are_deaths_incomplete": is_incomplete & deaths.notna()})


def align_weeks(values: pd.Series, week_ends: pd.DatetimeIndex, period: Period) -> pd.Series:
    """Return the last of `values` that is dated less than one `period` before each of `week_ends`, or NaN."""
    return values.reindex(week_ends, method="ffill", tolerance=pd.Timedelta(days=min(period.days, 28) - 1))


def _sum_shorter_periods(values: pd.Series, value_period: Period, dates: pd.DatetimeIndex, period: Period) -> pd.Series:
    """Sum `values`, of `value_period`, into the `period` that starts on each of `dates`. A partial sum is NaN."""
    value_dates = pd.DatetimeIndex(values.index)
    sums = values.groupby(period.count_between(dates[0], value_dates)).sum(min_count=1)
    has_start = value_period.shift(dates, 1) > value_dates.min()
    has_end = value_period.shift(period.shift(dates, 1), -1) <= value_dates.max()
    return sums.reindex(range(len(dates))).set_axis(dates).where(has_start & has_end)
