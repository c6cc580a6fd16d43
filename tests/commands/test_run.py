import json

import geopandas as gpd
import pandas as pd
import pytest

from epicarta.data.load import load_dataset
from epicarta.models import hotspots
from tests.support import dominance_panels
from tests.support.commands import invoke_cli
from tests.support.factories import BOUNDARIES, COUNTS, POINTS, build_square_boundaries, write_dataset

CLUSTER_COLUMNS = [
    "cluster",
    "lat",
    "lon",
    "weight",
    "var_east_km2",
    "var_north_km2",
    "cov_km2",
    "cases",
    "density",
    "activity",
    "risk_index",
    "status",
    "expected_next_14_days",
]


def test_run_writes_same_values_as_python_api(tmp_path, town_cases):
    dataset_file = write_dataset(tmp_path, {"cases.csv": town_cases}, cases=POINTS)
    flags = ["--clusters", 12, "--as-of", "2021-04-30", "--start", "2021-03-08", "--density", 50]
    result = invoke_cli("run", "hotspots", dataset_file, "--out", tmp_path / "out", *flags)
    assert result.exit_code == 0
    assert "Finding clusters" in result.stderr

    dataset = load_dataset(dataset_file)
    fit = hotspots.fit(dataset, hotspots.Settings(clusters=12, as_of="2021-04-30", start="2021-03-08"))
    expected_table = hotspots.classify(fit, hotspots.Thresholds(density=50)).reset_index().astype({"status": "str"})
    written_table = pd.read_csv(tmp_path / "out/clusters.csv")
    assert list(written_table.columns[: len(CLUSTER_COLUMNS)]) == CLUSTER_COLUMNS
    pd.testing.assert_frame_equal(written_table[CLUSTER_COLUMNS], expected_table[CLUSTER_COLUMNS], check_dtype=False)
    centres = gpd.GeoSeries.from_xy(written_table["lon"], written_table["lat"], crs=4326)
    assert gpd.read_file(tmp_path / "out/clusters.geojson").contains(centres).all()
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["settings"]["clusters"] == 12
    assert summary["diagnostics"]["thresholds"]["density"] == 50
    assert summary["data_hash"] == dataset.source_digest


def test_run_on_counts_writes_area_boundaries_and_escapes_formulas(tmp_path):
    files = {
        "cases.csv": "date,area,n\n2021-03-01,A,30\n2021-03-02,A,10\n2021-03-02,B,4",
        "areas.geojson": build_square_boundaries("ABC", names=["=cmd()", "B", "C"]),
    }
    dataset_file = write_dataset(tmp_path, files, cases=COUNTS, boundaries=BOUNDARIES)
    invoke_cli("run", "hotspots", dataset_file, "--out", tmp_path)
    written_table = pd.read_csv(tmp_path / "clusters.csv", index_col="cluster")
    assert written_table["cases"].fillna(-1).to_dict() == {"A": 40, "B": 4, "C": -1}
    assert written_table.loc["A", "ward"] == "'=cmd()"
    assert gpd.read_file(tmp_path / "clusters.geojson").total_bounds == pytest.approx([10, 50, 10.3, 50.1])


@pytest.mark.slow
def test_run_dominance_and_driver_traits_writes_documented_columns(tmp_path):
    counts = dominance_panels.simulate_planted_panel(0, 6, area_count=40, lead_days=1).assign(A0039=0)
    covariates, _ = dominance_panels.simulate_covariates(0, 40, 6, 30, 1)
    dominance_panels.create_panel_dataset(tmp_path, counts, covariates)
    for analysis in ("dominance", "driver-traits"):
        assert invoke_cli("run", analysis, tmp_path, "--lag-days", 1, "--out", tmp_path / analysis).exit_code == 0
    areas = pd.read_csv(tmp_path / "dominance/areas.csv")
    assert list(areas.columns[:4]) == ["area", "norm", "rank", "status"]
    assert areas["status"].tolist() == ["driver"] * 6 + ["follower"] * 33 + ["excluded"]
    importances = pd.read_csv(tmp_path / "driver-traits/importance.csv")
    assert importances.iloc[0, :2].to_dict() == {"covariate": "x0", "rank": 1}
    assert importances.columns[2] == "importance"


@pytest.mark.parametrize(
    ("case_source", "flags", "expected_message"),
    [
        (POINTS | {"lat": "latt"}, [], "cases.csv has no column 'latt'. Did you mean 'lat'?"),
        (POINTS | {"cuont": "n"}, [], "'cuont' is not a key here. Did you mean 'count'?"),
        (POINTS | {"file": "other.csv"}, [], "names the file 'other.csv', which does not exist"),
        (POINTS, ["--clusters", "0"], "clusters: Input should be greater than or equal to 1"),
        (POINTS, ["--as-of", "yesterday"], "as_of: Input should be a valid date"),
    ],
)
def test_run_rejects_invalid_input_with_message(tmp_path, town_cases, case_source, flags, expected_message):
    dataset_file = write_dataset(tmp_path, {"cases.csv": town_cases}, cases=case_source)
    result = invoke_cli("run", "hotspots", dataset_file, "--out", tmp_path, *flags)
    assert result.exit_code == 1
    assert expected_message in result.stderr
