import numpy as np
import pandas as pd
import pyproj
import pytest

from epicarta.data.errors import InputError
from tests.support.factories import MONDAY, POINTS, create_dataset
from tests.support.input_files import INTERIOR_POINTS, build_point_cases, create_point_dataset


def load_point_report(directory, points):
    return create_dataset(directory, {"cases.csv": build_point_cases(points)}, cases=POINTS).reports[0]


def test_swapped_columns_are_rejected(tmp_path):
    with pytest.raises(InputError, match="latitude and longitude are swapped"):
        create_point_dataset(tmp_path, [point[::-1] for point in INTERIOR_POINTS])
    with pytest.raises(InputError, match="latitude and longitude are swapped"):
        load_point_report(tmp_path, [(120.3, 22.6)])


def test_single_swapped_row_is_unlocated(tmp_path):
    report = create_point_dataset(tmp_path, [*INTERIOR_POINTS, (10.05, 50.05), (50.2, 10.05)]).reports[0]
    assert report.unlocated_total == 1
    assert report.warnings == [
        "Latitude and longitude are swapped in row 5: not used.",
        "'lat' and 'lon' lie outside every boundary in row 6.",
    ]


def test_placeholder_coordinates_are_unlocated(tmp_path):
    placeholders = [(0, 0), ("None", "None"), ("NA", 10.05), (-99, -99), (50.05, -99), (0, 10.05), (500, 10)]
    report = load_point_report(tmp_path, INTERIOR_POINTS * 3 + placeholders)
    assert (report.total, report.unlocated_total) == (16, 7)


def test_zero_longitude_near_other_points_is_valid(tmp_path):
    assert load_point_report(tmp_path, [(51.5, -0.1), (51.48, 0), (51.5, 0.1)]).unlocated_total == 0


def test_projected_coordinates_require_matching_crs(tmp_path):
    eastings, northings = pyproj.Transformer.from_crs(4326, 25832).transform(*np.transpose(INTERIOR_POINTS))
    points = np.column_stack([northings, eastings]).round(2)
    with pytest.raises(InputError, match="may be metres"):
        create_point_dataset(tmp_path, points)
    entries = create_point_dataset(tmp_path, points, source=POINTS | {"crs": "EPSG:25832"}).cases.entries
    np.testing.assert_allclose(entries[["lat", "lon"]], INTERIOR_POINTS, atol=1e-6)
    with pytest.raises(InputError, match="no point lies inside the boundaries"):
        create_point_dataset(tmp_path, points, source=POINTS | {"crs": "EPSG:3826"})


@pytest.mark.parametrize(
    "position", ["50.5, 10.25", "(50.5 10.25)", "POINT (10.25 50.5)", "50,5; 10,25", "50.5 10.25 3 4"]
)
def test_one_column_holds_both_coordinates(tmp_path, position):
    files = {"cases.csv": pd.DataFrame({"date": MONDAY, "gps": [position, position, "", "50.5"]})}
    dataset = create_dataset(tmp_path, files, cases=POINTS | {"lat": "gps", "lon": "gps"})
    assert dataset.cases.entries[["lat", "lon"]].dropna().to_numpy().tolist() == [[50.5, 10.25]] * 2
