import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from tests.support.factories import COUNTS, create_dataset
from tests.support.input_files import DATES_ACROSS, LINE_LIST, get_rejected_rows

WEEKLY_THEN_DAILY = pd.date_range("2024-01-07", periods=6, freq="7D").append(pd.date_range("2024-02-12", periods=17))


def load_counts(directory, dates, counts=40, **keys):
    files = {"cases.csv": pd.DataFrame({"date": dates, "area": "A", "n": counts})}
    return create_dataset(directory, files, cases=COUNTS | keys)


@pytest.mark.parametrize(
    ("frequency", "count", "expected"),
    [("ME", 40, Period.MONTH), ("WOM-1FRI", 40, Period.MONTH), ("14D", 1, Period.FORTNIGHT), ("B", 40, Period.DAY)],
)
def test_period_is_inferred_from_dates(tmp_path, frequency, count, expected):
    dataset = load_counts(tmp_path, pd.date_range("2023-01-01", periods=12, freq=frequency), count)
    assert dataset.period is expected
    assert dataset.cases.curve().sum() == 12 * count


def test_sparse_table_keeps_zeros_between_irregular_dates(tmp_path):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 4, 13, 16, 27, 33, 45], "D")
    assert load_counts(tmp_path, dates, 2).cases.curve().eq(0).sum() == 46 - 7


def test_line_list_by_month_is_monthly(tmp_path):
    text = "date,area\n2024-01,A\n2024-02,A\n2024-02,A\n2024-04,A"
    assert create_dataset(tmp_path, {"cases.csv": text}, cases=LINE_LIST).cases.curve().tolist() == [1, 2, 0, 1]


def test_absent_month_of_busy_table_is_missing(tmp_path):
    dataset = load_counts(tmp_path, ["2024-01", "2024-03", "2024-04", "2024-05"])
    assert dataset.cases.curve().isna().tolist() == [False, True, False, False, False]
    assert "1 month (2024-02-01)" in dataset.reports[0].warnings[0]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (pd.date_range("2023-01-02", periods=8, freq="28D"), "every 28 days"),
        (pd.date_range("2023-01-01", periods=8, freq="SMS"), "every 14 to 17 days"),
        (["2023Q1", "2023Q2", "2023Q3", "2023Q4"], "every 90 to 92 days"),
        (
            pd.date_range("2023-01-01", periods=31).append(pd.date_range("2023-02-01", periods=3, freq="ME")),
            "at the end",
        ),
        (WEEKLY_THEN_DAILY, "weekly from 2024-01-07 to 2024-02-11"),
    ],
)
def test_dates_without_one_period_require_period_key(tmp_path, dates, message):
    with pytest.raises(InputError, match=f"{message}.*period = "):
        load_counts(tmp_path, dates)


def test_period_key_sums_rows_and_leaves_out_unfinished_period(tmp_path):
    semi_monthly = load_counts(tmp_path, pd.date_range("2023-01-01", periods=7, freq="SMS"), period="month")
    assert semi_monthly.cases.curve().tolist() == [80, 80, 80]
    assert get_rejected_rows(semi_monthly.reports[0]) == {"its period is not over": [8]}
    mixed = load_counts(tmp_path, WEEKLY_THEN_DAILY, [70] * 6 + [10] * 17, period="week")
    assert mixed.cases.curve().tolist() == [70] * 8


def test_future_columns_are_recorded_for_cache_expiry(tmp_path):
    dates = pd.date_range(pd.Timestamp.today(), periods=12).strftime("%Y-%m-%d")
    table = pd.DataFrame(1, ["A"], dates).reset_index(names="area")
    report = create_dataset(tmp_path, {"cases.csv": table}, cases=DATES_ACROSS).reports[0]
    assert (report.total, report.has_future_dates) == (8, True)
