"""Total rows and cumulative counts."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from tests.support.factories import COUNTS, MONDAY, create_dataset
from tests.support.input_files import AREAS_ACROSS, DATES_ACROSS, create_area_dataset, get_rejected_rows

CUMULATIVE_COUNTS = COUNTS | {"cumulative": True}


def build_daily_series(*values):
    return pd.DataFrame({"date": pd.date_range(MONDAY, periods=len(values)), "area": "A", "n": values})


@pytest.mark.parametrize("total_label", ["Total", "Whole country", ""])
def test_total_rows_are_rejected_and_unassigned_rows_are_unlocated(tmp_path, total_label):
    text = (
        "area,2020-03-01,2020-03-02,2020-03-03,Sum\n101,5,6,7,18\n102,1,0,2,3\n100,6,6,9,21\n"
        f"201,4,4,4,12\nUnassigned,0,3,0,3\n{total_label},10,13,13,36"
    )
    dataset = create_area_dataset(tmp_path, text, ["101", "102", "201"], DATES_ACROSS)
    report = dataset.reports[0]
    assert dataset.cases.curve().tolist() == [10, 13, 13]
    assert (report.used_row_count, report.unlocated_row_count, report.unmatched_codes) == (3, 1, {"Unassigned": 3})
    assert get_rejected_rows(report) == {"a total of other rows": [4, 7]}


def test_total_and_calendar_columns_are_not_areas(tmp_path):
    text = "date,Year,A,B,Total,note\n2020-03-01,2020,5,1,6,\n2020-03-02,2020,2,2,4,late"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=AREAS_ACROSS)
    assert dataset.cases.counts().to_dict("list") == {"A": [5, 2], "B": [1, 2]}


def test_cumulative_decrease_corrects_earlier_days_only_after_its_date(tmp_path):
    files = {"cases.csv": build_daily_series(5, 9, 12, 8, None, 14)}
    dataset = create_dataset(tmp_path, files, cases=CUMULATIVE_COUNTS)
    np.testing.assert_array_equal(dataset.cases.counts()["A"], [5, 3, 0, 0, np.nan, 6])
    assert dataset.until(date(2021, 3, 3)).cases.counts()["A"].tolist() == [5, 4, 3]
    assert dataset.reports[0].total == 14
    assert "Took 4 back" in dataset.reports[0].repairs[1]


def test_duplicate_cumulative_count_replaces_earlier_row(tmp_path):
    series = build_daily_series(*range(10, 300, 10))
    files = {"cases.csv": pd.concat([series, series.tail(1).assign(n=295)])}
    assert create_dataset(tmp_path, files, cases=CUMULATIVE_COUNTS).cases.curve().tail(2).tolist() == [10, 15]


def test_monotone_counts_require_cumulative_key(tmp_path):
    files = {"cases.csv": build_daily_series(*range(1, 13))}
    with pytest.raises(InputError, match="cumulative = true or cumulative = false"):
        create_dataset(tmp_path, files, cases=COUNTS)
    assert create_dataset(tmp_path, files, cases=CUMULATIVE_COUNTS).reports[0].total == 12
    assert create_dataset(tmp_path, files, cases=COUNTS | {"cumulative": False}).reports[0].total == 78


@pytest.mark.parametrize(("typed_value", "level"), [(20241229, 10), (45655, 10), (20241229, 1_000_000)])
def test_count_out_of_all_proportion_is_rejected_by_row(tmp_path, typed_value, level):
    files = {"cases.csv": build_daily_series(level, 2 * level, typed_value, level, 0)}
    dataset = create_dataset(tmp_path, files, cases=COUNTS)
    np.testing.assert_array_equal(dataset.cases.curve(), [level, 2 * level, np.nan, level, 0])
    assert get_rejected_rows(dataset.reports[0]) == {"the count is out of all proportion": [4]}


def test_backlog_is_not_out_of_all_proportion(tmp_path):
    files = {"cases.csv": build_daily_series(500, 400, 60_000, 450, 0)}
    assert create_dataset(tmp_path, files, cases=COUNTS).reports[0].total == 61_350


def test_blank_key_leaves_blank_period_of_busy_table_missing(tmp_path):
    text = "date,A,B\n2024-W01,40,-\n2024-W02,,30\n2024-W03,35,1\n2024-W04,,"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=AREAS_ACROSS | {"blank": "zero"})
    np.testing.assert_array_equal(dataset.cases.counts().T, [[40, 0, 35, np.nan], [0, 30, 1, np.nan]])


@pytest.mark.parametrize(("successor_totals", "expected"), [("32,40", [15, 15, 2, 8]), ("2,10", [15, 15, 2, 8])])
def test_merged_areas_continue_or_restart_their_running_totals(tmp_path, successor_totals, expected):
    text = f"area,2024-01-01,2024-01-02,2024-01-03,2024-01-04\nA,10,20,,\nB,5,10,,\nC,,,{successor_totals}"
    source = DATES_ACROSS | {"cumulative": True}
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=source, merge={"C": ["A", "B"]})
    assert dataset.cases.curve().tolist() == expected


def test_copied_rows_require_strata_key(tmp_path):
    files = {"cases.csv": pd.concat([build_daily_series(5, 9, 4)] * 2)}
    with pytest.raises(InputError, match="mostly with the same count"):
        create_dataset(tmp_path, files, cases=COUNTS)
    assert create_dataset(tmp_path, files, cases=COUNTS | {"strata": []}).reports[0].total == 36


def test_marginal_totals_by_age_and_sex_count_once(tmp_path):
    strata = ["young,all,4", "old,all,6", "all,f,3", "all,m,7"]
    rows = [f"2024-01-0{day},A,{stratum}" for day in (1, 2) for stratum in strata]
    files = {"cases.csv": "\n".join(["date,area,age,sex,n", *rows])}
    assert create_dataset(tmp_path, files, cases=COUNTS).cases.curve().tolist() == [10, 10]


def test_inexact_total_requires_totals_key(tmp_path):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.uniform(20, 200, (12, 1)), (12, 6)), columns=list("ABCDEF"))
    table = counts.assign(Freedonia=(1.1 * counts.sum(axis=1)).round(), date=pd.date_range(MONDAY, periods=12))
    with pytest.raises(InputError, match=r'totals = \["Freedonia"\]'):
        create_dataset(tmp_path, {"cases.csv": table}, cases=AREAS_ACROSS)
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=AREAS_ACROSS | {"totals": "Freedonia"})
    assert (dataset.reports[0].total, len(dataset.areas)) == (counts.sum().sum(), 6)


@pytest.mark.parametrize("has_noise", [True, False])
def test_area_with_the_mean_of_a_sum_is_no_total(tmp_path, has_noise):
    means = np.outer(50 + 40 * np.sin(np.arange(30)), [1, 2, 3, 4, 10])
    counts = np.random.default_rng(0).poisson(means) if has_noise else means.round()
    table = pd.DataFrame(counts, columns=list("ABCDE")).assign(date=pd.date_range(MONDAY, periods=30))
    assert len(create_dataset(tmp_path, {"cases.csv": table}, cases=AREAS_ACROSS).areas) == 5


@pytest.mark.parametrize("has_parent_column", [True, False])
def test_regions_among_many_districts_are_totals(tmp_path, has_parent_column):
    rng = np.random.default_rng(0)
    dates = pd.date_range(MONDAY, periods=8).strftime("%F")
    districts = pd.DataFrame(rng.poisson(20, (90, 8)), [f"D{index:02}" for index in range(90)], dates)
    parents = pd.Series([f"R{index // 10}x" for index in range(90)], districts.index)
    table = pd.concat([districts, districts.groupby(parents).sum()])
    if has_parent_column:
        table = table.assign(parent=parents).fillna({"parent": "Freedonia"}).sample(frac=1, random_state=rng)
    dataset = create_dataset(tmp_path, {"cases.csv": table.reset_index(names="area")}, cases=DATES_ACROSS)
    assert (dataset.reports[0].total, len(dataset.areas)) == (districts.sum().sum(), 90)
