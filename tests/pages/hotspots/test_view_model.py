"""The page's builders, called on view models without a server."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from epicarta.components.formatting import format_count
from epicarta.components.maps.layers import Emphasis
from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.hotspots.page import PAGE
from tests.support.factories import MONDAY, POINTS, create_dataset, simulate_outbreak
from tests.support.hotspot_views import create_view_model
from tests.support.late_strips import create_late_strip_dataset
from tests.support.periods import create_period_dataset, simulate_seasonal_counts
from tests.support.strips import create_strip_dataset

TOWN_SETTINGS = {"as_of": "2021-05-09", "clusters": 12}
TAB_ANALYSES = ("signals", "replay")


def serialize_tab(view_model, tab_key):
    return to_json_plotly(PAGE.tabs[tab_key].build_content(view_model).children)


def serialize_page(view_model):
    """Return the JSON text of the layout, payload, legend, panel and all tabs of `view_model`."""
    layout = PAGE.build_fit_layout(view_model)
    json.dumps(layout.shapes.to_json(), allow_nan=False)
    panel = PAGE.build_panel(view_model)
    parts = [layout.controls, layout.time_controls, layout.caveats, PAGE.build_payload(view_model).to_json()]
    parts += [PAGE.build_legend(view_model).scale.title, panel and panel.children]
    return " ".join([to_json_plotly(parts), *(serialize_tab(view_model, tab_key) for tab_key in PAGE.tabs)])


def read_facts(panel):
    return {label.children: value.children for label, value in (row.children for row in panel.children[-1].children)}


def count_visible_features(view_model):
    return (PAGE.build_payload(view_model).layer["emphasis"] != Emphasis.HIDDEN).sum()


def find_nearest_cluster(view_model, lat, lon):
    clusters = view_model.visible_clusters
    return np.hypot(clusters["lat"] - lat, clusters["lon"] - lon).idxmin()


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("layer", ["hotspots", "scan", "trend"])
def test_layer_has_one_row_per_shape(town, layer, is_shared):
    view_model = create_view_model(town, ["signals"], **TOWN_SETTINGS, layer=layer, shared=is_shared)
    shapes = PAGE.build_fit_layout(view_model).shapes
    layer_index = PAGE.build_payload(view_model).layer.index
    assert view_model.feature_keys[layer_index[:12]].tolist() == shapes.keys[:12]
    assert len(layer_index) == len(shapes.names) == len(shapes.ellipses) == len(set(shapes.keys))


@pytest.mark.parametrize("is_shared", [False, True])
def test_selection_follows_its_location_to_another_date(town, is_shared):
    earlier = create_view_model(town, as_of="2021-03-28", clusters=12, shared=is_shared)
    earlier_cluster = find_nearest_cluster(earlier, 50.05, 10.04)
    key = earlier.feature_keys[earlier_cluster]

    later = create_view_model(town, **TOWN_SETTINGS, shared=is_shared, selected=key)

    later_cluster = find_nearest_cluster(later, 50.05, 10.04)
    assert later_cluster != earlier_cluster
    assert later.selected_row.name == later_cluster
    assert later.selected_area == "A"
    assert PAGE.build_payload(later).key_aliases == {key: later.feature_keys[later_cluster]}


def test_selected_location_without_cluster_selects_no_other_one(town):
    key = "cluster_50.50000_10.04000"
    view_model = create_view_model(town, **TOWN_SETTINGS, selected=key)
    assert PAGE.build_payload(view_model).key_aliases == {key: None}
    assert "No cluster here" in str(PAGE.build_panel(view_model).children)
    assert view_model.selected_area is None


def test_shared_view_without_drawable_cluster_has_finite_shapes(tmp_path):
    dataset = create_dataset(tmp_path, {"cases.csv": simulate_outbreak(50, 10, 40, 20)}, cases=POINTS, min_count=50)
    view_model = create_view_model(dataset, shared=True)
    serialize_page(view_model)
    assert count_visible_features(view_model) == 0


def test_shared_view_withholds_scan_counts_and_replay(town):
    values = {**TOWN_SETTINGS, "shared": True, "layer": "scan", "selected": "scan_50.05000_10.16000"}
    view_model = create_view_model(town, ["signals"], **values)
    assert "to 9 May 2021" in PAGE.build_legend(view_model).scale.title
    assert not re.search('observed|expected|chance"|cases have no', serialize_tab(view_model, "checks"))
    assert list(read_facts(PAGE.build_panel(view_model))) == ["Times its usual share"]
    assert "no part of the shared view" in serialize_tab(view_model, "replay")


@pytest.mark.parametrize(("max_days", "expected_settings"), [(3, {"max_days": 3}), (4, {})])
def test_viewer_can_use_only_published_scan_settings(town, monkeypatch, max_days, expected_settings):
    entries = [SimpleNamespace(query={"max_days": "3"})]
    monkeypatch.setattr("epicarta.pages.hotspots.view_model.is_analyst", lambda: False)
    monkeypatch.setattr("epicarta.pages.hotspots.view_model.list_published_entries", lambda *_: entries)
    assert create_view_model(town, **TOWN_SETTINGS, shared=True, max_days=max_days).scan_settings == expected_settings


@pytest.mark.parametrize("rule", ["recent", "paper"])
def test_shared_page_is_independent_of_suppressed_count(tmp_path, rule):
    counts = np.tile([10, 15, 25, 40, 60, 90, 135, 200, 300, 0, 450, 675], (8, 1))  # no rank is near a tie
    counts[-2:, 3] = [600, 1502]  # the totals of the last week end in 3 and 6, so both round to 5
    pages = []
    for hidden_count in (1, 4):
        counts[:, 9] = [0] * 7 + [hidden_count]
        dataset = create_strip_dataset(tmp_path / str(hidden_count), counts, period_days=7)
        pages.append(serialize_page(create_view_model(dataset, TAB_ANALYSES, rule=rule, shared=True, selected="A03")))
    assert "Area A03" in pages[0]
    assert pages[0].split(",") == pages[1].split(",")


def test_shared_view_has_true_total_and_only_classes_of_model_figures(town):
    key = create_view_model(town, **TOWN_SETTINGS, shared=True).feature_keys.iloc[0]
    view_model = create_view_model(town, **TOWN_SETTINGS, shared=True, selected=key, week="2021-04-25")
    payload = PAGE.build_payload(view_model)
    table = PAGE.build_table(view_model).to_frame()
    true_total = town.cases.curve()["2021-05-03":"2021-05-09"].sum()
    assert abs(float(payload.figures["cases_last_14_days"]) - true_total) <= 4
    assert set(table["risk_index"].dropna()) <= {"under -10", "-10 to 10", "10 to 30", "30 or more"}
    assert {"cases", "cases_last_14_days", "density", "activity", "r_squared"}.isdisjoint(table)
    assert {"Activity", "Plateau", "Cases in this wave"}.isdisjoint(read_facts(PAGE.build_panel(view_model)))
    assert [chart.key for chart in PAGE.tabs["calibration"].build_content(view_model).charts] == ["waves"]
    assert not PAGE.build_fit_layout(view_model).time_controls
    assert "no retrospective view" in payload.caveats[0]


def test_area_panel_names_baseline_and_lists_agreeing_methods(strip_path):
    view_model = create_view_model(load_dataset(strip_path), ["signals"], layer="trend", selected="A21")
    facts = read_facts(PAGE.build_panel(view_model))
    assert (facts["In the last week"], facts["Mean of the 3 weeks before"], facts["Trend"]) == ("400", "50", "rising")
    assert facts["Methods that agree"] == "Hot spot, Scan, Gi*"
    assert facts["Gi* trend"] == "new"
    assert view_model.selected_area == "A21"


def test_page_shows_estimate_beside_reported_cases(tmp_path):
    dataset = create_late_strip_dataset(tmp_path)
    view_model = create_view_model(dataset, selected="A00")
    shared_view_model = create_view_model(dataset, selected="A00", shared=True)
    panel = PAGE.build_panel(view_model)
    texts = [
        read_facts(panel)["In the last 14 days"],
        read_facts(panel)["In the last 7 days"],
        read_facts(PAGE.build_panel(shared_view_model))["In the last week"],
    ]
    reported_counts = [int(re.fullmatch(r"about [\d,]+ \((\d+) reported so far\)", text)[1]) for text in texts]
    counts = dataset.cases.counts()["A00"]
    assert reported_counts == [counts.tail(14).sum(), counts.tail(7).sum(), 5 * round(counts.tail(7).sum() / 5)]
    assert "Estimated" in [trace.name for trace in panel.charts[-1].figure.data]
    assert "about" in PAGE.build_payload(view_model).figure_notes["cases_last_14_days"]


@pytest.mark.parametrize(
    ("period", "is_shared"), [(Period.MONTH, False), (Period.MONTH, True), (Period.FORTNIGHT, False)]
)
def test_page_speaks_in_long_periods(tmp_path, period, is_shared):
    counts = simulate_seasonal_counts(period, year_count=1).tail(10)
    counts.iloc[-1, 3] *= 9
    dataset = create_period_dataset(tmp_path, period, counts)
    view_model = create_view_model(dataset, TAB_ANALYSES, selected="A03", shared=is_shared)
    text = serialize_page(view_model)
    assert f"in the last {period.noun}" in PAGE.build_payload(view_model).ranking[0].note
    assert f"in the next {period.noun}" in text
    wave_start = format_period_date(view_model.result.counts.index[0], period)
    assert PAGE.build_payload(view_model).date_label.endswith(f"wave since {wave_start}")
    assert not re.findall(r" (?:a|the|last|next|by|\d+) (?:week|\d+ days).{0,30}", text.replace("14 days, 4 weeks", ""))


@pytest.mark.parametrize("is_shared", [False, True])
def test_page_is_built_for_sparse_points(tmp_path, is_shared):
    dates = MONDAY + pd.to_timedelta([0, 9, 10, 25, 41], "D")
    cases = pd.DataFrame({"date": dates, "lat": [50, 50.1, 50.2, np.nan, 50.3], "lon": 10.0})
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS)
    assert "Nothing stands out" in serialize_page(create_view_model(dataset, TAB_ANALYSES, shared=is_shared))


@pytest.mark.parametrize("is_shared", [False, True])
def test_page_is_built_for_constant_counts(tmp_path, is_shared):
    dataset = create_strip_dataset(tmp_path, np.full((6, 9), 7), period_days=7)
    view_model = create_view_model(dataset, TAB_ANALYSES, shared=is_shared, layer="trend", selected="A00")
    assert "Nothing stands out" in serialize_page(view_model)


def test_priorities_use_replay_names(town):
    view_model = create_view_model(town, ["replay"], **TOWN_SETTINGS)
    names = {priority.name for priority in PAGE.priorities.list_priorities(view_model)}
    assert names
    assert names <= set(view_model.replay_result.names)


@pytest.mark.slow
def test_real_cases_give_expected_wave_features_and_totals(real):
    dataset = load_dataset(real("kaohsiung"))
    view_model = create_view_model(dataset, as_of="2015-11-01")
    payload = PAGE.build_payload(view_model)
    counts = view_model.result.counts
    assert "wave since 20 Apr 2015" in payload.date_label
    assert count_visible_features(view_model) == (counts.sum() >= 5).sum()
    assert payload.figures["cases_last_14_days"] == format_count(counts.tail(14).sum().sum())


@pytest.mark.slow
def test_real_weekly_counts_give_one_feature_per_area(real):
    view_model = create_view_model(load_dataset(real("flu")))
    assert "the week of 22 Dec 2008" in PAGE.build_payload(view_model).date_label
    assert count_visible_features(view_model) == 140
