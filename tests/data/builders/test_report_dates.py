"""Report dates and `data_through`. The oracle of a selection is the file as it stood on that day."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.validation.report import RejectionReason
from tests.support.factories import COUNTS, create_dataset
from tests.support.report_tables import REPORTED_ROWS, count_reports, cut_reports, get_day, simulate_reports

UNDATED_ROWS = {"file": "cases.csv", "date": "date", "area": "area"}


def assert_same_knowledge(actual, expected):
    pd.testing.assert_frame_equal(actual.cases.counts(), expected.cases.counts())
    pd.testing.assert_series_equal(actual.cases.curve(), expected.cases.curve())
    pd.testing.assert_frame_equal(actual.cases.report_history, expected.cases.report_history)
    assert list(actual.areas.index) == list(expected.areas.index)
    for name in ("known_through", "data_through", "incomplete_period_count"):
        assert getattr(actual, name) == getattr(expected, name)
    assert actual.cases.period_days == expected.cases.period_days


@pytest.mark.parametrize("table_options", [None, {}, {"cumulative": True}, {"cumulative": True, "weekly": True}])
def test_selection_equals_file_cut_on_that_day(tmp_path, table_options):
    late_row = pd.DataFrame(
        [[pd.Timestamp(get_day(-7)), pd.Timestamp(get_day(40)), "D"]], columns=["date", "reported", "area"]
    )
    rows = pd.concat([simulate_reports(), late_row])
    table, source = rows, REPORTED_ROWS
    if table_options is not None:
        table = count_reports(rows, **table_options)
        source = REPORTED_ROWS | {"count": "n", "cumulative": "cumulative" in table_options}
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=source)
    assert dataset.cases.counts().sum().to_dict() == rows["area"].value_counts().to_dict()
    for as_of in (get_day(9), get_day(30)):
        expected = create_dataset(tmp_path / str(as_of), {"cases.csv": cut_reports(table, as_of)}, cases=source)
        assert_same_knowledge(dataset.select(as_of), expected)
        assert dataset.cases.select_known(as_of).curve().sum() == len(cut_reports(rows, as_of))


def test_selection_detects_period_of_known_rows(tmp_path):
    dates = pd.to_datetime([get_day(offset) for offset in (0, 7, 14, 21, 22, 23)])
    table = pd.DataFrame({"date": dates, "reported": dates, "area": "A", "n": [7, 3, 9, 4, 1, 2]})
    source = REPORTED_ROWS | {"count": "n"}
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=source)
    expected = create_dataset(tmp_path / "cut", {"cases.csv": table.head(4)}, cases=source)
    assert (dataset.cases.period_days, expected.cases.period_days) == (1, 7)
    assert_same_knowledge(dataset.select(get_day(21)), expected)


def test_digest_changes_with_each_day_of_weekly_reports(tmp_path):
    table = count_reports(simulate_reports(21), weekly=True)
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=REPORTED_ROWS | {"count": "n"})
    assert len({dataset.select(get_day(offset)).digest for offset in range(19, 26)}) == 7
    assert dataset.select(get_day(400)).digest == dataset.select().digest == dataset.digest


def test_history_follows_filters_and_groups(tmp_path):
    rows = simulate_reports(10, 10)
    files = {"cases.csv": rows, "areas.csv": "code,group\nA,West\nB,West\nC,East"}
    areas = [{"file": "areas.csv", "key": "code", "group": "group"}]
    dataset = create_dataset(tmp_path, files, cases=REPORTED_ROWS, areas=areas)
    history = dataset.select(get_day(6), {"area": ["A", "B"]}, "group").cases.report_history
    expected_count = cut_reports(rows, get_day(6))["area"].ne("C").sum()
    assert history.groupby("area")["count"].sum().to_dict() == {"West": expected_count}


def test_running_total_that_falls_is_negative_increment(tmp_path):
    text = "date,reported,area,n\n2021-03-01,2021-03-01,A,5\n2021-03-01,2021-03-03,A,3\n2021-03-02,2021-03-02,A,4"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=REPORTED_ROWS | {"count": "n", "cumulative": True})
    assert dataset.cases.report_history["count"].tolist() == [5, -2, 4]
    assert dataset.cases.curve().tolist() == [3, 4, 0]
    assert dataset.select(get_day(1)).cases.curve().tolist() == [5, 4]


def test_suppressed_running_total_is_superseded(tmp_path):
    text = "date,reported,area,n\n2021-03-01,2021-03-01,A,<5\n2021-03-01,2021-03-02,A,8"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=REPORTED_ROWS | {"count": "n", "cumulative": True})
    assert dataset.select(get_day(0)).cases.get_suppressed_mask()["A"].tolist() == [True]
    assert dataset.cases.get_suppressed_mask()["A"].tolist() == [False, False]


def test_undeclared_running_totals_are_refused(tmp_path):
    table = count_reports(simulate_reports(10), cumulative=True)
    with pytest.raises(InputError, match="may be running totals"):
        create_dataset(tmp_path, {"cases.csv": table}, cases=REPORTED_ROWS | {"count": "n"})


def test_running_totals_over_dates_with_one_report_each_are_differenced(tmp_path):
    dates = pd.date_range(get_day(0), periods=12)
    table = pd.DataFrame({"date": dates, "reported": dates.shift(1), "area": "A", "n": np.arange(1, 13) * 3})
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=REPORTED_ROWS | {"count": "n", "cumulative": True})
    assert dataset.reports[0].total == 36


def test_invalid_report_dates_are_reported(tmp_path):
    report_dates = ["2021-03-03", "", "soon", "2021-02-20", "2199-01-01", "2025-03-03", *["2021-03-04"] * 4]
    rows = pd.DataFrame({"date": "2021-03-02", "reported": report_dates, "area": "A"})
    dataset = create_dataset(tmp_path, {"cases.csv": rows}, cases=REPORTED_ROWS)
    report = dataset.reports[0]
    assert {reason: list(numbers) for reason, numbers in report.rejected_rows.items()} == {
        RejectionReason.FUTURE_REPORT_DATE: [6],
        RejectionReason.OUTLIER_REPORT_DATE: [7],
    }
    assert [warning.partition(".")[0] for warning in report.warnings] == [
        "The report date is blank in row 3",
        "The report date is unreadable in row 4",
        "The report date is before the date in row 5",
    ]
    assert (report.total, len(dataset.cases.report_history), dataset.known_through) == (8, 5, get_day(3))
    assert dataset.select(get_day(1)).cases.curve().tolist() == [3]


def test_later_rows_of_case_and_flows_are_unknown(tmp_path):
    files = {
        "cases.csv": "date,reported,area,id,home,work\n2021-03-02,2021-03-03,A,1,H,W\n2021-03-01,2021-03-09,A,1,H,P",
        "flows.csv": "date,reported,from,to\n2021-03-02,2021-03-02,A,B\n2021-03-02,2021-03-08,B,A",
    }
    cases = REPORTED_ROWS | {"case_id": "id", "home": "home", "visit": "work"}
    flows = {"file": "flows.csv", "date": "date", "report_date": "reported", "source": "from", "target": "to"}
    selected = create_dataset(tmp_path, files, cases=cases, flows=flows).select(get_day(4))
    assert selected.cases.entries[["visit", "count"]].to_numpy().tolist() == [["W", 1]]
    assert selected.flows["source"].tolist() == ["A"]


def test_data_through_extends_quiet_line_list_and_excludes_later_rows(tmp_path):
    files = {"cases.csv": "date,area\n2021-03-01,A\n2021-03-02,A\n2021-06-10,B"}
    dataset = create_dataset(tmp_path, files, cases=UNDATED_ROWS, data_through=date(2021, 6, 3))
    assert dataset.select(date(2022, 1, 1)).cases.curve().tolist() == [1, 1, *[0] * 93]
    assert list(dataset.reports[0].rejected_rows[RejectionReason.AFTER_DATA_THROUGH]) == [4]
    assert list(dataset.areas.index) == ["A"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"data_through": date(2199, 1, 1)}, "is in the future"),
        ({"data_through": date(2020, 1, 1)}, "no row is known on data_through"),
        ({"serial_mean": 5}, "both serial_mean and serial_sd"),
        ({"cases": REPORTED_ROWS | {"report_date": "date"}}, "both date and report_date"),
        ({"cases": REPORTED_ROWS | {"report_date": "area"}}, "no report date can be read"),
    ],
)
def test_invalid_keys_are_refused(tmp_path, spec, message):
    with pytest.raises(InputError, match=message):
        create_dataset(tmp_path, {"cases.csv": "date,area\n2021-03-01,A"}, **({"cases": UNDATED_ROWS} | spec))


@pytest.mark.parametrize(
    ("spec", "expected_count"),
    [
        ({"cases": UNDATED_ROWS}, 7),
        ({"cases": UNDATED_ROWS, "incomplete_days": 0}, 0),
        ({"cases": UNDATED_ROWS | {"date_type": "report"}}, 0),
        ({"cases": COUNTS}, 0),
        ({"cases": COUNTS | {"date_type": "onset"}}, 7),
        ({"cases": REPORTED_ROWS}, 4),
        ({"cases": REPORTED_ROWS, "incomplete_days": 2}, 2),
        ({"cases": REPORTED_ROWS, "data_through": get_day(5)}, 7),
    ],
)
def test_incomplete_period_count(tmp_path, spec, expected_count):
    rows = cut_reports(simulate_reports(), get_day(41)).assign(n=1)
    assert create_dataset(tmp_path, {"cases.csv": rows}, **spec).incomplete_period_count == expected_count
