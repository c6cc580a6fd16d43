"""End-to-end tests of `fit` and `classify`."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.models import hotspots
from epicarta.models.hotspots import HOT_SPOT_STATUSES, Settings, Status, Thresholds
from tests.support.factories import COUNTS, POINTS, create_dataset, simulate_town
from tests.support.hotspot_data import find_nearest_cluster, simulate_cumulative_area_counts


def test_demo_cluster_count_comes_from_calibration_wave(paper_fit):
    assert len(hotspots.classify(paper_fit)) == round(paper_fit.calibration.metrics["cases"].sum() / 146)


@pytest.mark.slow
@pytest.mark.parametrize(("has_all_reports", "max_distance_m"), [(True, 500), (False, 1000)])
def test_simulated_demo_outbreaks_are_detected(paper_fit, tmp_path, has_all_reports, max_distance_m):
    simulation = simulate_demo()
    result = paper_fit
    if has_all_reports:
        all_cases = pd.concat([simulation.cases, simulation.unreported_cases])
        columns = POINTS | {"date": "onset"}
        result = hotspots.fit(create_dataset(tmp_path, {"cases.csv": all_cases}, cases=columns), Settings(rule="paper"))
    table = hotspots.classify(result)
    outbreaks = simulation.outbreaks
    for kind, expected_statuses in {"growing": [Status.HIGH_RISK, Status.ACTIVE], "over": HOT_SPOT_STATUSES}.items():
        sites = outbreaks[outbreaks["kind"] == kind]
        assert not sites.empty
        for site in sites.itertuples():
            cluster, distance_m = find_nearest_cluster(table, site.lat, site.lon)
            assert cluster["status"] in expected_statuses
            assert (cluster["cases_last_14_days"] > 0.4 * cluster["cases"]) == (kind == "growing")
            assert distance_m < min(1000 * np.sqrt(cluster["area_1sd_km2"] / np.pi), max_distance_m)


def test_recent_rule_lists_growing_demo_outbreaks_and_no_finished_one(demo_fit):
    table = hotspots.classify(demo_fit)
    outbreaks = simulate_demo().outbreaks
    for kind in ("growing", "over"):
        sites = outbreaks[outbreaks["kind"] == kind]
        assert not sites.empty
        for site in sites.itertuples():
            cluster, distance_m = find_nearest_cluster(table, site.lat, site.lon)
            is_alert = cluster["status"] in hotspots.ALERT_STATUSES and distance_m < 500
            assert is_alert == (kind == "growing")


def test_clusters_recover_simulated_location_covariance_and_growth(town_dataset):
    table = hotspots.classify(hotspots.fit(town_dataset, Settings(rule="paper", clusters=12, as_of="2021-04-30")))
    finished, _ = find_nearest_cluster(table, 50.05, 10.04)
    growing, _ = find_nearest_cluster(table, 50.05, 10.16)
    assert (finished["ward"], finished["district"], growing["ward"]) == ("Area A", "X", "Area B")
    assert finished[["var_east_km2", "var_north_km2"]].tolist() == pytest.approx([0.04, 0.04], rel=0.25)
    assert finished["area_2sd_km2"] == pytest.approx(4 * np.pi * 0.04, rel=0.2)
    assert finished["density"] == pytest.approx(finished["cases"] / finished["area_1sd_km2"])
    assert finished[["plateau", "growth_per_day", "midpoint_day"]].tolist() == pytest.approx([200, 0.25, 24], rel=0.15)
    assert (finished["status"], growing["status"]) == (Status.SPENT, Status.ACTIVE)
    assert hotspots.where_to_act(table).index[0] == growing.name

    cases = town_dataset.until(date(2021, 4, 30)).cases.entries
    assert table["cases"].sum() == len(cases)
    assert table["weight"].sum() == pytest.approx(1)
    assert finished["ward_cases_per_100k"] == (cases["area"] == "A").sum() * 2  # area A has 50,000 people


def test_each_threshold_changes_status_counts(paper_fit):
    def count_clusters(status, **thresholds):
        return (hotspots.classify(paper_fit, Thresholds(**thresholds))["status"] == status).sum()

    doubled_density = 2 * paper_fit.default_thresholds.density
    assert count_clusters(Status.NORMAL, density=doubled_density) > count_clusters(Status.NORMAL)
    assert count_clusters(Status.ACTIVE, activity=0.5) < count_clusters(Status.ACTIVE)
    assert count_clusters(Status.HIGH_RISK, risk_hot=0) > count_clusters(Status.HIGH_RISK)
    assert count_clusters(Status.EMERGING, risk_other=0) > count_clusters(Status.EMERGING)


def test_explicit_threshold_overrides_preset(paper_fit):
    assert paper_fit.resolve_thresholds(Thresholds(preset="paper", activity=0.7)) == (196.05, 0.7, 11, 20)


def test_fit_without_finished_wave_uses_paper_thresholds_with_caveat(town_dataset):
    result = hotspots.fit(town_dataset, Settings(rule="paper"))
    assert result.default_thresholds[1:] == (0.85, 11, 20)
    assert len(result.clusters) == 50
    assert "No finished wave" in hotspots.format_caveats(result)[0]


@pytest.mark.parametrize(("rule", "incomplete_days"), [("paper", 0), ("paper", 3), ("recent", 3)])
@pytest.mark.parametrize("has_points", [True, False])
def test_fit_is_independent_of_row_order_and_rows_after_as_of_date(tmp_path, has_points, rule, incomplete_days):
    if has_points:
        all_rows = pd.concat([simulate_town(), simulate_town(1, peak_day=170)])
        source = POINTS
        as_of = "2021-08-26"
    else:
        all_rows = simulate_cumulative_area_counts()
        source = COUNTS | {"cumulative": True}
        as_of = "2021-04-15"

    def fit_rows(name, rows):
        dataset = create_dataset(tmp_path / name, {"cases.csv": rows}, cases=source, incomplete_days=incomplete_days)
        return hotspots.fit(dataset, Settings(as_of=as_of, rule=rule))

    full_fit = fit_rows("full", all_rows)
    truncated_fit = fit_rows("truncated", all_rows[all_rows["date"] <= as_of].sample(frac=1, random_state=0))
    assert bool(full_fit.calibration) == (has_points and rule == "paper")
    pd.testing.assert_frame_equal(hotspots.classify(full_fit), hotspots.classify(truncated_fit), check_exact=True)
    pd.testing.assert_frame_equal(full_fit.history, truncated_fit.history, check_exact=True)


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        (Settings(as_of="2020-01-01"), "The data run from 2021-03-01"),
        (Settings(as_of="2021-04-01", start="2021-05-01"), "after the as-of date"),
    ],
)
def test_fit_rejects_dates_out_of_range(town_dataset, settings, expected_message):
    with pytest.raises(InputError, match=expected_message):
        hotspots.fit(town_dataset, settings)


def test_error_for_unlocated_cases_names_required_columns(tmp_path):
    files = {"cases.csv": "date\n2021-03-01\n2021-03-02"}
    dataset = create_dataset(tmp_path, files, cases={"file": "cases.csv", "date": "date"})
    with pytest.raises(InputError, match="name the lat and lon columns or the area column"):
        hotspots.fit(dataset)


@pytest.mark.slow
def test_kaohsiung_2015_is_calibrated_on_2014(real):
    settings = Settings(rule="paper", as_of="2016-03-31", start="2015-04-01")
    result = hotspots.fit(load_dataset(real("kaohsiung")), settings)
    # The source has 15,082 located rows in the 2014 season and 19,819 in 2015. Two rows hold two cases each.
    assert result.calibration_wave.start.year == 2014
    assert len(result.clusters) == round(15_082 / 146)
    assert result.counts.sum().sum() == pytest.approx(19_819, abs=1)
    assert hotspots.classify(result)["area_1sd_km2"].min() >= np.pi * 0.01 - 1e-12


@pytest.mark.slow
def test_fit_supports_weekly_counts(real):
    result = hotspots.fit(load_dataset(real("flu")), Settings(as_of="2008-02-11"))
    table = hotspots.classify(result)
    assert result.wave.start.year == 2007
    assert result.calibration_wave.end.year == 2007
    assert len(table) == 140
    assert table["cases_last_14_days"].sum() == result.epidemic_curve.iloc[-2:].sum()
