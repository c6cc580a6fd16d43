"""The priority list with its evidence, on the page and on the area card."""

import re
from dataclasses import replace
from types import SimpleNamespace

import jinja2
import numpy as np
import pytest

from epicarta.data.load import load_dataset
from epicarta.models import aberrations, forecast, hotspots, runner
from epicarta.pages.common.priorities import build_priority_list, build_ranking_item
from epicarta.pages.hotspots.page import PAGE
from epicarta.pages.hotspots.priorities import build_priorities
from tests.support.hotspot_views import create_view_model
from tests.support.strips import create_strip_dataset

EVIDENCE_ANALYSES = ("signals", "aberrations", "forecast")


@pytest.fixture(scope="module")
def strip(strip_path):
    return load_dataset(strip_path)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("rule", hotspots.Rule)
def test_ranking_table_and_area_card_show_model_list(strip, rule, is_shared):
    view_model = create_view_model(strip, rule=rule, shared=is_shared)
    expected = hotspots.list_priorities(view_model.result, limit=10)
    priorities = PAGE.priorities.list_priorities(view_model)

    assert expected.index[:3].sort_values().tolist() == ["A20", "A21", "A22"]
    entries = [[entry.name, entry.status, entry.reason] for entry in priorities]
    expected_labels = expected["status"].astype("str").replace("normal", "not a hot spot")
    assert entries == expected.assign(status=expected_labels)[["name", "status", "reason"]].to_numpy().tolist()
    assert PAGE.build_payload(view_model).ranking == [build_ranking_item(entry, entry.area) for entry in priorities]
    assert PAGE.build_table(view_model).rows.index[: len(expected)].tolist() == expected.index.tolist()
    second = priorities[1]
    figure = f"{second.figure} {PAGE.priorities.format_unit(view_model)}"
    expected_sentences = f"Priority 2: {second.status}. {second.reason} Expected: {figure}"
    assert PAGE.summarize_area(view_model, second.area).startswith(expected_sentences)


def test_evidence_quotes_other_analyses_and_keeps_order(strip):
    view_model = create_view_model(strip, EVIDENCE_ANALYSES)
    priorities = PAGE.priorities.list_priorities(view_model)
    pending_priorities = PAGE.priorities.list_priorities(create_view_model(strip))
    first = priorities[0]
    row = forecast.classify(runner.run(forecast.fit, strip, forecast.Settings())).loc[first.area]

    assert first.evidence == [
        "Trend: rising",
        "Scan: in a cluster",
        "Alarm: well above the recent weeks",
        f"Forecast: {row['median']:,.0f} ({row['lower']:,.0f} to {row['upper']:,.0f}) next week",
    ]
    assert aberrations.get_verdicts(aberrations.fit_latest(strip)).at[("area", first.area), "alarm"]
    assert priorities[-1].evidence[:3] == ["Trend: stable", "Scan: no cluster", "No alarm"]
    assert pending_priorities == [entry._replace(evidence=entry.evidence[:1]) for entry in priorities]
    assert all(phrase in PAGE.summarize_area(view_model, first.area) for phrase in first.evidence)
    assert all(phrase in str(build_priority_list([first])) for phrase in first.evidence)


def test_retrospective_list_has_no_evidence_from_later_data(strip):
    view_model = create_view_model(strip, EVIDENCE_ANALYSES, density=0, activity=9, week="2021-05-09")
    assert not view_model.is_latest_week
    assert {len(entry.evidence) for entry in PAGE.priorities.list_priorities(view_model)} == {1}
    assert not any(fit.is_needed(view_model, None) for fit in PAGE.secondary_fits)


def test_area_card_tells_unlisted_suppressed_and_unknown_areas_apart(tmp_path):
    counts = np.tile([50.0] * 8 + [3, 50], (6, 1))
    counts[-1, -1] = np.nan
    view_model = create_view_model(create_strip_dataset(tmp_path, counts, period_days=7), shared=True)
    assert [PAGE.summarize_area(view_model, area) for area in ("A01", "A08", "A09")] == [
        "It is not on the priority list.",
        "It has no status: under 5 cases in the last week.",
        "It has no status: no data.",
    ]


@pytest.mark.parametrize(("suppressed_count", "has_note"), [(5, False), (6, True)])
def test_shared_map_says_when_most_areas_are_suppressed(tmp_path, suppressed_count, has_note):
    counts = np.tile([3] * suppressed_count + [50] * (10 - suppressed_count), (6, 1))
    view_model = create_view_model(create_strip_dataset(tmp_path, counts, period_days=7), shared=True)
    note = "most areas have under 5 cases, so their status is hidden: the overview has the totals"
    assert PAGE.build_payload(view_model).date_label.endswith(note) == has_note


def test_entry_names_current_ward_of_cluster_named_after_another(strip):
    view_model = create_view_model(strip)
    clusters = view_model.ranked_clusters.head(1)
    (priority,) = build_priorities(view_model, clusters.assign(ward="Harbour"))
    assert priority.name == f"{clusters['ward'].iloc[0]} (now in Harbour)"


def test_areas_with_same_label_have_distinct_names(strip):
    result = create_view_model(strip).result
    clusters = result.clusters.assign(ward=result.clusters["ward"].replace("Area A01", "Area A00"))
    names = hotspots.build_cluster_names(replace(result, clusters=clusters))
    assert names.head(3).tolist() == ["Area A00 (A00)", "Area A00 (A01)", "Area A02"]


def test_wall_slide_lists_first_priorities_with_evidence(strip):
    view_model = create_view_model(strip, EVIDENCE_ANALYSES)
    payload = PAGE.build_payload(view_model)
    slide = SimpleNamespace(page=PAGE, payload=payload, legend=PAGE.build_legend(view_model), note="", figures=[])
    environment = jinja2.Environment(loader=jinja2.PackageLoader("epicarta.pages.reports"), autoescape=True)

    text = environment.get_template("slide.html").render(slide=slide)

    assert re.findall("<span>(.*?)</span>", text) == [item.name for item in payload.ranking[:3]]
    assert payload.ranking_explanation == "By the expected cases per 100,000 in the next 14 days."
    first = payload.ranking[0]
    assert all(part in text for part in (payload.ranking_explanation, first.note, first.figure_note, *first.evidence))
