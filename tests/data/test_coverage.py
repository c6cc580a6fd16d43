"""Unknown periods are NaN and flagged, and the absent periods of a sparse table are zero."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from epicarta.data.load import load_dataset
from epicarta.data.weeks import sum_weeks
from tests.support.factories import COUNTS, create_dataset
from tests.support.report_tables import get_day, simulate_reports

INPUT_CASES = Path(__file__).parents[1] / "fixtures/input_cases"


def get_warnings(dataset):
    return " ".join(warning for report in dataset.reports for warning in report.warnings)


@pytest.mark.parametrize(("name", "unknown_date"), [("absent-week", "2024-03-11"), ("blank-last-week", "2024-03-18")])
def test_week_without_counts_is_unknown(name, unknown_date):
    dataset = load_dataset(INPUT_CASES / name)
    curve = dataset.cases.curve()
    assert list(curve.index[curve.isna()]) == [pd.Timestamp(unknown_date)]
    assert dataset.cases.counts().loc[unknown_date].isna().all()
    assert np.isnan(dataset.select(date.fromisoformat(unknown_date), {"area": ["Alder"]}).cases.curve().iloc[-1])
    assert f"absent or blank in 1 week ({unknown_date})" in get_warnings(dataset)


def test_week_with_blank_weekend_is_sum_of_reported_days():
    dataset = load_dataset(INPUT_CASES / "blank-weekends")
    assert sum_weeks(dataset.cases.counts(), 1)["Alder"].iloc[-1] == 208  # the sum of its last five cells in the file
    assert "absent or blank in 8 days" in get_warnings(dataset)


def test_deaths_after_end_of_their_table_are_unknown():
    dataset = load_dataset(INPUT_CASES / "deaths-end-early")
    deaths = dataset.select().deaths
    assert deaths.curve().isna().tolist() == [False] * 18 + [True] * 10
    assert (deaths.known_through, dataset.known_through) == (date(2024, 3, 21), date(2024, 3, 31))
    assert "ends on 2024-03-21" in get_warnings(dataset)


def test_weekly_deaths_keep_every_week():
    deaths = load_dataset(INPUT_CASES / "weekly-deaths").select().deaths
    expected = pd.read_csv(INPUT_CASES / "weekly-deaths/deaths.csv").groupby("date")["cases"].sum()
    assert sum_weeks(deaths.curve(), deaths.period_days, deaths.known_period_count).tolist() == expected.tolist()


def test_suppressed_counts_have_mask_and_limit():
    dataset = load_dataset(INPUT_CASES / "suppressed-counts")
    cells = pd.read_csv(INPUT_CASES / "suppressed-counts/cases.csv").pivot(index="date", columns="area", values="cases")
    np.testing.assert_array_equal(dataset.cases.get_suppressed_mask(), cells == "<5")
    assert dataset.cases.suppression_limit == 5
    assert "Each is under 5" in get_warnings(dataset)


@pytest.mark.parametrize(("cell", "expected_limit"), [("≤10", 11), ("1-4", 5), ("*", None)])
def test_suppression_limit_is_exclusive(tmp_path, cell, expected_limit):
    files = {"cases.csv": f"date,area,n\n2021-03-01,A,20\n2021-03-02,A,{cell}"}
    assert create_dataset(tmp_path, files, cases=COUNTS).cases.suppression_limit == expected_limit


def test_absent_day_of_sparse_table_is_zero(tmp_path):
    table = pd.DataFrame({"date": map(get_day, [0, 1, 2, 3, 6]), "area": "A", "n": [2, 1, 3, 1, 2]})
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=COUNTS, data_through=get_day(8))
    assert dataset.cases.curve().tolist() == [2, 1, 3, 1, 0, 0, 2, 0, 0]
    assert not get_warnings(dataset)


def test_absent_weekends_are_zero_and_absent_weekday_is_unknown(tmp_path):
    dates = pd.bdate_range(get_day(0), get_day(25)).drop(pd.Timestamp(get_day(16)))
    files = {"cases.csv": pd.DataFrame({"date": dates, "area": "A", "n": 50})}
    curve = create_dataset(tmp_path, files, cases=COUNTS).cases.curve()
    assert list(curve.index[curve.isna()].date) == [get_day(16)]
    assert (curve == 0).sum() == 6


@pytest.mark.parametrize(("row_step", "expected_deaths"), [(1, np.nan), (200, 0)])
def test_line_list_of_deaths_that_ends_early_is_zero_only_if_sparse(tmp_path, row_step, expected_deaths):
    rows = simulate_reports(30)
    files = {"cases.csv": rows, "deaths.csv": rows[rows["date"] < pd.Timestamp(get_day(20))].iloc[::row_step]}
    source = {"file": "cases.csv", "date": "date", "area": "area"}
    dataset = create_dataset(tmp_path, files, cases=source, deaths=source | {"file": "deaths.csv"})
    np.testing.assert_array_equal(dataset.deaths.curve().iloc[-10:], [expected_deaths] * 10)


def test_weekly_deaths_beside_daily_cases_have_own_period(tmp_path):
    deaths = pd.DataFrame({"date": map(get_day, [0, 7, 14]), "area": "A", "n": [4, 2, 3]})
    files = {"cases.csv": simulate_reports(21), "deaths.csv": deaths}
    cases = {"file": "cases.csv", "date": "date", "area": "area"}
    dataset = create_dataset(tmp_path, files, cases=cases, deaths=COUNTS | {"file": "deaths.csv"}).select()
    assert dataset.deaths.curve().tolist() == [4, 2, 3]
    assert (dataset.incomplete_period_count, dataset.count_incomplete_periods(dataset.deaths)) == (7, 0)
    assert not get_warnings(dataset)
