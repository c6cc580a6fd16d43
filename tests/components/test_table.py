import numpy as np
import pandas as pd

from epicarta.components.table import SUPPRESSED_SENTINEL, Column, FeatureTable, build_grid, build_static_table
from epicarta.models.disclosure import SUPPRESSED, Disclosure


def test_grid_sends_only_declared_columns_rounded():
    rows = pd.DataFrame({"rate": [1.23456, 0.000123456, np.nan], "undeclared": 1}, index=[7, 8, 9])
    table = FeatureTable(rows, {"rate": Column("Rate", ".1f"), "absent": Column("Absent")})
    assert table.to_frame().columns.tolist() == ["feature", "rate"]
    assert build_grid(table).rowData == [
        {"feature": "7", "rate": 1.235},
        {"feature": "8", "rate": 0.00012346},
        {"feature": "9", "rate": None},
    ]


def test_suppressed_count_is_labelled_and_sorts_first():
    rows = pd.DataFrame({"cases": [SUPPRESSED, 5.0, None]}, index=list("ABC"))
    columns = {"cases": Column("Cases", ",.0f")}
    disclosure = Disclosure(public=False, min_count=5)
    table = FeatureTable(rows, columns, disclosure)
    grid = build_grid(table)
    assert [row["cases"] for row in grid.rowData] == [SUPPRESSED_SENTINEL, 5, None]
    assert f'{SUPPRESSED_SENTINEL} ? "under 5"' in grid.columnDefs[0]["valueFormatter"]["function"]
    assert table.to_frame()["cases"].iloc[0] == SUPPRESSED
    assert build_static_table(rows, columns, disclosure).children.data["body"] == [["under 5"], ["5"], ["–"]]
