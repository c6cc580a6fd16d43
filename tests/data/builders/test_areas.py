import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from tests.support.factories import BOUNDARIES, COUNTS, POINTS, build_square_boundaries, create_dataset
from tests.support.input_files import INTERIOR_POINTS, build_point_cases, build_single_day_counts


def test_merge_sums_cases_and_population_and_unites_outlines(tmp_path):
    files = {
        "cases.csv": build_single_day_counts("1", "2", "B1", "B2"),
        "areas.geojson": build_square_boundaries(["01", "02", "B"]),
        "people.csv": "code,pop,age\n1,1000,30\n2,3000,50\nB1,0,20\nTotal,4000,45",
        "more.csv": "code,age,beds\nB,41,9",
    }
    areas = [{"file": "people.csv", "key": "code", "population": "pop"}, {"file": "more.csv", "key": "code"}]
    merge = {"01": ["02"], "B": ["B1", "B2"]}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, boundaries=BOUNDARIES, areas=areas, merge=merge)
    assert dataset.cases.counts().sum().to_dict() == {"01": 3, "B": 12}
    np.testing.assert_array_equal(dataset.areas["population"], [4000, np.nan])
    assert dataset.areas.loc["01", "area_km2"] == pytest.approx(2 * dataset.areas.loc["B", "area_km2"])
    assert list(dataset.covariates) == ["age", "age (more.csv)", "beds"]
    assert dataset.covariates.loc["01", "age"] == 45


def test_area_table_without_boundaries_defines_point_areas(tmp_path):
    text = "code,pop,y,x\nA,100,50,10\nB,,51,11\nTotal,100,,\nSource: the statistical office,,,"
    areas = [{"file": "people.csv", "key": "code", "population": "pop", "lat": "y", "lon": "x"}]
    files = {"cases.csv": build_single_day_counts("A"), "people.csv": text}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, areas=areas)
    assert dataset.areas[["lat", "lon"]].to_dict("index") == {"A": {"lat": 50, "lon": 10}, "B": {"lat": 51, "lon": 11}}
    with pytest.raises(InputError, match="row 6 gives other values for area 'A'"):
        create_dataset(tmp_path, {"people.csv": text + "\nA,200,50,10"}, cases=COUNTS, areas=areas)


def test_point_far_from_outline_is_replaced_by_interior_point(tmp_path):
    points = pd.DataFrame({"code": list("ABCD"), "lat": [50.01, 50.12, 50.05, 40], "lon": [10.01, 10.15, -110, 5]})
    files = {
        "cases.csv": build_point_cases(INTERIOR_POINTS),
        "areas.geojson": build_square_boundaries("ABC"),
        "areas.csv": points,
    }
    areas = [{"file": "areas.csv", "key": "code", "lat": "lat", "lon": "lon"}]
    dataset = create_dataset(tmp_path, files, cases=POINTS, boundaries=BOUNDARIES, areas=areas)
    np.testing.assert_allclose(dataset.areas[["lat", "lon"]], [[50.01, 10.01], [50.12, 10.15], [50.05, 10.25], [40, 5]])
    assert dataset.reports[-1].repairs == ["Ignored points far from their areas' outlines: C."]


def test_covariates_parse_with_two_header_rows_and_decimal_commas(tmp_path):
    text = (
        "Code;Name;Income;Income;Change;Empty\n;;2019;2020;2020;\n"
        'A;"Ort, a";1.560;2.965,50;(1,5);\nB;b;980;k.A.;2-;\nC;c;12;7;0,125;'
    )
    files = {"cases.csv": "date,area,n\n2020-03-04,A,1", "areas.csv": text}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, areas=[{"file": "areas.csv", "key": "Code"}])
    assert list(dataset.covariates) == ["Income 2019", "Income 2020", "Change 2020"]
    np.testing.assert_array_equal(dataset.covariates, [[1560, 2965.5, -1.5], [980, np.nan, -2], [12, 7, 0.125]])
