import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.validation.checks import build_data_report
from tests.support.factories import COUNTS, MONDAY, build_square_boundaries, create_dataset
from tests.support.input_files import LINE_LIST, build_single_day_counts, create_area_dataset


def test_codes_match_boundaries_after_normalization(tmp_path):
    cases = build_single_day_counts("1001", "1001.0", " de 1", "NA", "7", "07", "1002")
    dataset = create_area_dataset(tmp_path, cases, ["01001", "DE1", "NA", "07", "007"])
    assert dataset.cases.counts().sum().to_dict() == {"007": 0, "01001": 3, "07": 32, "DE1": 4, "NA": 8}
    report = build_data_report(dataset, {})
    assert report["files"][0]["unmatched"] == {"1002": 64, "7": 16}  # 7 matches both 07 and 007
    assert (report["cases"], report["unlocated_cases"], report["areas_without_data"]) == (127, 80, ["007"])
    assert "'1001' as '01001'" in report["files"][0]["repairs"][0]


def test_codes_define_areas_without_area_source(tmp_path):
    cases = build_single_day_counts("01", "1", "NA", "Unassigned", "")
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=COUNTS)
    assert list(dataset.areas.index) == ["01", "1", "NA"]
    assert dataset.reports[0].unlocated_total == 8 + 16


def test_column_without_matching_code_is_rejected(tmp_path):
    with pytest.raises(InputError, match="none of its area codes is one of the areas"):
        create_area_dataset(tmp_path, build_single_day_counts("North", "South"), "AB")


def test_column_of_case_ids_is_rejected(tmp_path):
    cases = pd.DataFrame({"date": MONDAY, "area": [f"P{number}" for number in range(200)]})
    with pytest.raises(InputError, match="like a case id"):
        create_area_dataset(tmp_path, cases, "AB", LINE_LIST)


@pytest.mark.parametrize("boundary_keys", [{"key": "code", "label": "name"}, {"key": "code"}, {"key": "name"}])
def test_cases_by_name_and_population_by_code_are_joined(tmp_path, boundary_keys):
    files = {
        "cases.csv": build_single_day_counts("Koln", "BONN"),
        "areas.geojson": build_square_boundaries(["05314", "05315"], names=["Bonn", "Köln"]),
        "people.csv": "code,people\n5314,300\n5315,1000\n5,1300",
    }
    areas = {"file": "people.csv", "key": "code", "population": "people"}
    boundaries = {"file": "areas.geojson", **boundary_keys}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, boundaries=boundaries, areas=areas)
    assert dataset.cases.counts().sum().tolist() == [2, 1]
    assert dataset.areas["population"].tolist() == [300, 1000]


def test_population_total_without_cases_is_no_area(tmp_path):
    files = {"cases.csv": build_single_day_counts("A", "B"), "people.csv": "code,people\nA,300\nB,1000\nZZ,1300"}
    areas = {"file": "people.csv", "key": "code", "population": "people"}
    assert list(create_dataset(tmp_path, files, cases=COUNTS, areas=areas).areas.index) == ["A", "B"]
