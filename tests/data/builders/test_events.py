import numpy as np

from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset
from tests.support.input_files import (
    INTERIOR_POINTS,
    LINE_LIST,
    build_single_day_counts,
    create_area_dataset,
    create_point_dataset,
    get_rejected_rows,
)


def test_count_table_distinguishes_zero_missing_and_suppressed(tmp_path):
    text = (
        "date,area,n\n2020-03-01,A,4\n2020-03-03,A,\n2020-03-01,B,<5\n2020-03-02,B,*\n2020-03-03,B,-99\n2020-03-04,B,9"
    )
    cases = create_area_dataset(tmp_path, text, "ABC").cases
    np.testing.assert_array_equal(cases.counts().T, [[4, 0, np.nan, 0], [np.nan, np.nan, np.nan, 9], [np.nan] * 4])
    assert cases.get_suppressed_mask().sum().to_dict() == {"A": 0, "B": 2, "C": 0}


def test_line_list_treats_absent_rows_as_zero(tmp_path):
    cases = create_area_dataset(tmp_path, "date,area\n2020-03-01,A\n2020-03-03,A", "AB", LINE_LIST).cases
    assert cases.counts().to_dict("list") == {"A": [1, 0, 1], "B": [0, 0, 0]}


def test_repeated_case_id_counts_once_and_keeps_visits(tmp_path):
    text = "id,date,area,work\n1,2020-03-02,,W1\n1,2020-03-02,A,W2\n2,2020-03-03,A,\n,2020-03-03,A,\n,2020-03-03,A,"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=LINE_LIST | {"case_id": "id", "visit": "work"})
    assert dataset.cases.counts()["A"].tolist() == [1, 3]
    assert dataset.cases.entries["visit"].dropna().tolist() == ["W1", "W2"]


def test_case_ids_are_case_sensitive_with_warning(tmp_path):
    text = "id,date,area\nx1a,2020-03-02,A\nx1b,2020-03-02,A\nx1A,2020-03-03,A"
    dataset = create_dataset(tmp_path, {"cases.csv": text}, cases=LINE_LIST | {"case_id": "id"})
    assert dataset.cases.counts()["A"].tolist() == [2, 1]
    assert any("2 rows (2, 4) differ only in capitals" in warning for warning in dataset.reports[0].warnings)


def test_coincident_points_warning_omits_coordinates(tmp_path):
    scattered_points = np.random.default_rng(0).uniform([50, 10], [50.1, 10.2], (300, 2)).tolist()
    (warning,) = create_point_dataset(tmp_path, scattered_points + [INTERIOR_POINTS[0]] * 100).reports[0].warnings
    assert warning.startswith("25% of the located cases share one point.")
    assert "50.05" not in warning


def test_deaths_and_flows_use_area_keys_of_cases(tmp_path):
    files = {
        "cases.csv": build_single_day_counts("01", "02"),
        "deaths.csv": build_single_day_counts("2"),
        "areas.geojson": build_square_boundaries(["01", "02"]),
        "flows.csv": "day,from,to,trips\n2021-03-01,1,2,30\n2021-03-01,2,,5",
    }
    deaths = COUNTS | {"file": "deaths.csv"}
    flows = {"file": "flows.csv", "date": "day", "source": "from", "target": "to", "count": "trips"}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, deaths=deaths, flows=flows, boundaries=BOUNDARIES)
    assert dataset.deaths.counts()["02"].tolist() == [1]
    assert dataset.flows[["source", "target", "count"]].to_numpy().tolist() == [["01", "02", 30]]
    assert get_rejected_rows(dataset.reports[2]) == {"a place is missing": [3]}
