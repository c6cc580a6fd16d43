import csv
import json

import pandas as pd
import pytest
import shapely

from epicarta.models.common.outputs import Outputs, format_csv, format_excel_csv
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset


def test_format_csv_escapes_spreadsheet_formulas():
    text = format_csv(pd.DataFrame({"name": ["=SUM(A1)", "@x", "Köln", None], "+risk": [-1.5, 0, 2, 1]}))
    assert text.splitlines() == ["name,'+risk", "'=SUM(A1),-1.5", "'@x,0.0", "Köln,2.0", ",1.0"]


def test_excel_csv_starts_with_utf_8_byte_order_mark():
    assert format_excel_csv(pd.DataFrame({"name": ["Köln"]})).encode().splitlines() == [
        b"\xef\xbb\xbfname",
        b"K\xc3\xb6ln",
    ]


def test_written_files_are_plain_utf_8_and_within_antimeridian(tmp_path):
    boundaries = build_square_boundaries("ABC", west=178.5, south=-17, size=1)
    files = {
        "cases.csv": "date,area,n\n2021-03-01,A,1\n2021-03-01,B,2\n2021-03-01,C,3",
        "areas.geojson": boundaries.replace("181.5", "-178.5").replace("180.5", "-179.5"),
    }
    dataset = create_dataset(tmp_path, files, cases=COUNTS, boundaries=BOUNDARIES)
    table = pd.DataFrame({"name": ["Köln", "B", "C"]}, pd.Index(list("ABC"), name="area"))
    Outputs("", [], {"areas": table}, {"areas": None}, {}).write(tmp_path / "out", dataset)
    with (tmp_path / "out/areas.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file)) == {"area": "A", "name": "Köln"}
    features = json.loads((tmp_path / "out/areas.geojson").read_text())["features"]
    parts = shapely.get_parts([shapely.geometry.shape(feature["geometry"]) for feature in features])
    longitude_ranges = shapely.bounds(parts)[:, [0, 2]].ravel()
    assert longitude_ranges == pytest.approx([178.5, 179.5, 179.5, 180, -180, -179.5, -179.5, -178.5])
    assert all(part.exterior.is_ccw for part in parts)
