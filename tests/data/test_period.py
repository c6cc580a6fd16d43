from datetime import date

import pandas as pd
import pytest

from epicarta.data.period import Period
from tests.support.periods import create_period_dataset, simulate_seasonal_counts


def test_month_arithmetic_follows_the_calendar():
    dates = Period.MONTH.build_dates(date(2023, 12, 1), date(2024, 3, 15))
    assert dates.strftime("%F").tolist() == ["2023-12-01", "2024-01-01", "2024-02-01", "2024-03-01"]
    assert Period.MONTH.shift(dates, -12)[-1] == pd.Timestamp("2023-03-01")
    assert Period.MONTH.get_last_day(date(2024, 2, 1)) == pd.Timestamp("2024-02-29")
    assert Period.MONTH.count_between(dates[1], dates + pd.Timedelta(days=28)).tolist() == [-1, 0, 1, 2]


@pytest.mark.parametrize(
    ("period", "periods_per_year", "analysis_period", "label"),
    [
        (Period.DAY, 365, Period.WEEK, "1 March 2024"),
        (Period.WEEK, 52, Period.WEEK, "the week of 1 March 2024"),
        (Period.FORTNIGHT, 26, Period.FORTNIGHT, "the fortnight of 1 March 2024"),
        (Period.MONTH, 12, Period.MONTH, "March 2024"),
    ],
)
def test_period_properties(period, periods_per_year, analysis_period, label):
    assert period.periods_per_year == periods_per_year
    assert period.analysis_period is analysis_period
    assert period.format_date(date(2024, 3, 1)) == label


@pytest.mark.parametrize("period", [Period.FORTNIGHT, Period.MONTH])
def test_long_periods_are_loaded_and_selected_without_zeros_in_between(tmp_path, period):
    counts = simulate_seasonal_counts(period)
    dataset = create_period_dataset(tmp_path, period)
    assert dataset.period is period
    assert dataset.cases.dates.equals(counts.index)
    assert (dataset.cases.counts() == counts).all(axis=None)
    assert dataset.select(date(2020, 6, 10)).cases.curve().tolist() == counts[:"2020-06-10"].sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"data_through": date(2018, 12, 10)}, 1),
        ({"data_through": date(2018, 12, 31)}, 0),
        ({"incomplete_days": 31}, 1),
    ],
)
def test_last_month_is_incomplete_until_its_end(tmp_path, keys, expected):
    dataset = create_period_dataset(tmp_path, counts=simulate_seasonal_counts(year_count=1), **keys)
    assert dataset.incomplete_period_count == expected
