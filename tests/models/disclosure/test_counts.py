import numpy as np
import pandas as pd
import pytest

from epicarta.data.period import Period
from epicarta.models.disclosure import SUPPRESSED, Disclosure, build_shared_events, get_shared_counts
from tests.support.factories import create_dataset
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

PRIVATE = Disclosure(public=False, min_count=5)


def test_totals_include_suppressed_and_unlocated_cases_in_calendar_weeks(tmp_path):
    days = pd.date_range("2021-03-03", "2021-03-31")  # Wednesday to Wednesday; a block ends on 28 March
    cases = pd.DataFrame({"date": days.repeat(3), "area": ["A", "A", ""] * len(days)})
    cases.loc[len(cases)] = [days[5], "B"]
    source = {"date": "date", "area": "area"}
    files = {"cases.csv": cases, "deaths.csv": cases[cases["area"] == "A"][::2]}
    dataset = create_dataset(
        tmp_path, files, cases=source | {"file": "cases.csv"}, deaths=source | {"file": "deaths.csv"}
    )
    shared = get_shared_counts(dataset)
    weeks = shared.cases.periods
    assert weeks.total.index.tolist() == pd.date_range("2021-03-07", "2021-03-28", freq="7D").tolist()
    assert weeks.areas.to_dict("list") == {"A": [10, 15, 15, 15], "B": [SUPPRESSED] * 4}
    assert weeks.unlocated.tolist() == [5, 5, 5, 5]
    assert weeks.total.tolist() == [15, 20, 20, 20]
    assert shared.cases.blocks.total.to_dict() == {pd.Timestamp("2021-03-28"): 80}  # 79, and not the sum of the weeks
    assert shared.deaths.blocks.total.tolist() == [25]
    earlier = get_shared_counts(dataset, days[-5].date()).cases
    assert earlier.periods.total.equals(weeks.total[:-1])
    assert earlier.blocks.total.empty


def test_unknown_count_is_not_suppressed_and_block_past_known_periods_is_unknown():
    counts = pd.DataFrame(
        {"A": [np.nan, 2, 9, np.nan], "B": [6, 0, 9, np.nan]}, pd.date_range("2021-03-01", periods=4, freq="7D")
    )
    shared = build_shared_events(counts, Period.WEEK, PRIVATE, known_period_count=3)
    np.testing.assert_array_equal(shared.periods.areas["A"], [np.nan, SUPPRESSED, 10, np.nan])
    np.testing.assert_array_equal(shared.periods.total, [5, SUPPRESSED, 20, np.nan])
    assert shared.blocks.total.isna().tolist() == [True]


@pytest.mark.parametrize(("period", "block_length"), [(Period.FORTNIGHT, 2), (Period.MONTH, 3)])
def test_long_periods_have_groups_and_blocks(tmp_path, period, block_length):
    counts = simulate_seasonal_counts(period, year_count=1)
    shared = get_shared_counts(create_period_dataset(tmp_path, period, counts)).cases
    west_counts = counts.iloc[:, :6].sum(axis="columns")
    assert (shared.periods.groups["West"] - west_counts).abs().max(skipna=False) <= 4
    block_counts = west_counts.rolling(block_length, min_periods=1).sum()[shared.blocks.total.index]
    assert len(block_counts) == period.periods_per_year // block_length
    assert (shared.blocks.groups["West"] - block_counts).abs().max(skipna=False) <= 4
    assert period is not Period.MONTH or block_counts.index.month.tolist() == [3, 6, 9, 12]
