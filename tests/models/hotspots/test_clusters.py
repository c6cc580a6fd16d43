import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.models import hotspots
from epicarta.models.common.shapes import build_cluster_polygons
from epicarta.models.hotspots import Settings
from epicarta.models.hotspots.clusters import compute_default_cluster_count
from tests.support.factories import COUNTS, MONDAY, POINTS, create_dataset, simulate_outbreak
from tests.support.hotspot_data import AREA_CODES, GEOD, find_nearest_cluster, simulate_cumulative_area_counts


def classify_cases(directory, cases, cluster_count):
    dataset = create_dataset(directory, {"cases.csv": cases}, cases=POINTS)
    return hotspots.classify(hotspots.fit(dataset, Settings(rule="paper", clusters=cluster_count)))


@pytest.mark.parametrize(
    ("case_count", "is_finished", "expected_count"),
    [(219_000, True, 1500), (1460, True, 10), (400, False, 20), (3000, False, 50), (14_600, False, 100)],
)
def test_default_cluster_count_scales_with_case_count(case_count, is_finished, expected_count):
    assert compute_default_cluster_count(case_count, is_finished=is_finished) == expected_count


def test_covariance_is_in_local_km_far_from_projection_centre(tmp_path):
    elongated = simulate_outbreak(60, 30, 4000, 20, sd_km=2)
    elongated["lat"] = 60 + (elongated["lat"] - 60) / 4
    table = classify_cases(tmp_path, pd.concat([elongated, simulate_outbreak(60, -10, 4000, 20)]), cluster_count=2)
    cluster, _ = find_nearest_cluster(table, 60, 30)
    covariance = cluster[["var_east_km2", "var_north_km2", "cov_km2"]].tolist()
    assert covariance == pytest.approx([4, 0.25, 0], rel=0.06, abs=0.03)

    polygon = build_cluster_polygons(table)[cluster.name]
    area_m2, _ = GEOD.geometry_area_perimeter(polygon)
    _, south, _, north = polygon.bounds
    assert area_m2 / 1e6 == pytest.approx(cluster["area_1sd_km2"], rel=0.01)
    assert (north - south) * 111.4 == pytest.approx(1, rel=0.05)


def test_cluster_on_antimeridian_is_not_split(tmp_path):
    cases = simulate_outbreak(-17, 180, 300, 20)
    cases["lon"] = (cases["lon"] + 180) % 360 - 180
    table = classify_cases(tmp_path, cases, cluster_count=1)
    _, distance_m = find_nearest_cluster(table, -17, 180)
    assert distance_m < 50
    assert table["var_east_km2"].item() == pytest.approx(0.09, rel=0.2)


def test_area_counts_give_one_cluster_per_area_with_rate_as_density(tmp_path):
    rows = simulate_cumulative_area_counts()
    populations = pd.DataFrame({"code": AREA_CODES, "pop": [20_000] * 10 + [0, 20_000]})
    dataset = create_dataset(
        tmp_path,
        {"cases.csv": rows, "populations.csv": populations},
        cases=COUNTS | {"cumulative": True},
        areas=[{"file": "populations.csv", "key": "code", "population": "pop"}],
    )
    table = hotspots.classify(hotspots.fit(dataset, Settings(rule="paper")))
    totals = rows.groupby("area")["n"].last()
    assert table["cases"].to_dict() == totals.to_dict()
    assert table.loc["A", "density"] == pytest.approx(totals["A"] * 5)
    assert np.isnan(table.loc["K", "density"])
    assert hotspots.where_to_act(table).index[0] == "A"


@pytest.mark.parametrize(
    ("case_count", "constant_columns", "expected_message"),
    [
        (19, {}, "Too few cases"),
        (100, {"lat": 50.01, "lon": 10.01}, "have identical coordinates"),
        (100, {"date": MONDAY}, "have the same date"),
    ],
)
def test_degenerate_cases_are_rejected(tmp_path, case_count, constant_columns, expected_message):
    cases = simulate_outbreak(50, 10, case_count, 20).assign(**constant_columns)
    with pytest.raises(InputError, match=expected_message):
        classify_cases(tmp_path, cases, cluster_count=None)


def test_current_cluster_count_follows_recent_cases_and_every_case_is_assigned(town_dataset):
    fits = [hotspots.fit(town_dataset, Settings(as_of=as_of)) for as_of in ("2021-03-14", "2021-04-18", "2021-06-13")]
    early_count, peak_count, late_count = (len(result.clusters) for result in fits)
    assert peak_count > 3 * max(early_count, late_count)
    for result in fits:
        assert result.counts.sum(axis="columns").equals(result.epidemic_curve[result.counts.index])


@pytest.mark.parametrize("case_count", [1, 19])
def test_recent_rule_accepts_few_cases(tmp_path, case_count):
    dataset = create_dataset(tmp_path, {"cases.csv": simulate_outbreak(50, 10, case_count, 20)}, cases=POINTS)
    assert hotspots.classify(hotspots.fit(dataset))["cases"].sum() == case_count
