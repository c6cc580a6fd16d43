"""Audit everything that a viewer gets from a private dataset, and compare it with a twin that has one other count."""

import io
import json
import re

import geopandas as gpd
import pandas as pd
import pytest
from PIL import Image

from epicarta.cli import main
from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import get_playlist_path
from epicarta.models import deviants, flow_grid, flow_scenarios
from epicarta.models.disclosure.redaction import get_threshold_breaks
from epicarta.models.flows import neural
from epicarta.models.registry import ANALYSES, get_analysis
from epicarta.server.publishing.playlist import publish_entry
from tests.support.cities import MARKUP
from tests.support.client import Client
from tests.support.commands import invoke_cli
from tests.support.private_region import write_twin_regions
from tests.support.servers import read_server_url, run_preloaded_function, run_preloaded_server
from tests.support.twins import collect_shared_figures, compare_figures
from tests.support.viewer_figures import (
    ANALYSIS_PAGES,
    RegionAudit,
    collect_page_responses,
    fetch_tab,
    serialize_response,
)

pytestmark = pytest.mark.slow

# By the name under which it is served, the options of `write_twin_regions` for each dataset.
REGION_OPTIONS = {"region-2": {"seed": 2, "has_report_dates": True}, "region-1": {"seed": 1, "has_points": False}}
# A number before one of these nouns is a count, unless it is a rate or a limit.
COUNT_PATTERN = r"(?<![\d.,])(?<!under )(?<!than )(?<!per )([\d,]*\d) (?:cases?|deaths?|reported)\b(?! per)"


@pytest.fixture(scope="module")
def twin_regions(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    return {name: write_twin_regions(directory, **options) for name, options in REGION_OPTIONS.items()}


@pytest.fixture(scope="module")
def twin_datasets(twin_regions, isolated_home):
    return {name: [load_dataset(region.path) for region in regions] for name, regions in twin_regions.items()}


@pytest.fixture(scope="module")
def twin_comparisons(twin_datasets):
    """By analysis, `compare_figures` of each pair. The fits, with briefly trained networks, stay in the cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neural, "MAX_STEP_COUNT", 20)
        patch.setattr(flow_grid.analysis, "LAGS", (7,))
        patch.setattr(flow_grid.analysis, "TRAINING_FRACTIONS", (0.75,))
        patch.setattr(flow_scenarios.analysis, "STEP_MULTIPLIER", 1)
        patch.setattr(flow_scenarios.analysis, "MAX_TEST_ROWS", 100)
        patch.setattr(flow_scenarios.analysis, "MAX_VALIDATION_ROWS", 50)
        return {
            spec.name: pd.concat(
                compare_figures(*(collect_shared_figures(spec, dataset) for dataset in datasets))
                for datasets in twin_datasets.values()
            )
            for spec in ANALYSES
        }


@pytest.fixture(scope="module")
def server(twin_regions, twin_comparisons, isolated_home, accounts):
    paths = [region.path for region, _ in twin_regions.values()]
    with run_preloaded_server(*paths, home=isolated_home) as running_server:
        yield running_server


@pytest.fixture(scope="module")
def viewer(server):
    return Client(server.url, "viewer")


@pytest.fixture(scope="module")
def analyst(server):
    return Client(server.url, "analyst")


@pytest.fixture(scope="module", params=REGION_OPTIONS)
def dataset_name(request):
    return request.param


@pytest.fixture(scope="module")
def responses(viewer, twin_datasets, dataset_name):
    """Every response to the viewer about one dataset, by analysis and description."""
    dataset = twin_datasets[dataset_name][0]
    collected = {}
    for analysis in ANALYSIS_PAGES:
        if not get_analysis(analysis).find_missing_input(dataset):
            page_responses = collect_page_responses(viewer, analysis, dataset_name)
            collected |= {(analysis, source): response for source, response in page_responses.items()}
    view = {"analysis": "overview", "dataset": dataset_name}
    collected["overview", "digest"] = viewer.fetch_updates("overview-priorities", {"view-state": view})
    collected["reports", "briefing"] = viewer.fetch_export("overview", "briefing.html", dataset=dataset_name).text
    collected["reports", "wall"] = viewer.get("/briefing/slides", params={"dataset": dataset_name}).text
    collected["reports", "base map"] = viewer.get(f"/map/{dataset_name}.json").text
    return collected


def serve_with_exact_field(dataset_path):
    """Serve `dataset_path` with a redaction of the deviants that passes on the exact `cases_after`."""
    redact_result = deviants.redact_result

    def redact_with_exact_field(result, dataset, thresholds):
        shared_fit = redact_result(result, dataset, thresholds)
        shared_fit.ranking.areas["cases_after"] = result.ranking.areas["cases_after"]
        return shared_fit

    deviants.redact_result = redact_with_exact_field
    main(["serve", "--port", "0", str(dataset_path)])


def fetch_payload(client, view):
    """Return the map payload without `view`, which only echoes the request."""
    response = client.fetch_map_payload(view)
    assert response.status_code == 200
    return {name: value for name, value in response.json().items() if name != "view"}


def test_responses_determine_no_suppressed_count(responses, twin_regions, twin_datasets, dataset_name):
    audit = RegionAudit(twin_regions[dataset_name][0], twin_datasets[dataset_name][0])
    for source, response in responses.items():
        audit.add_response(source, response)
    assert {"overview", "forecast", "dominance", "deviants"} <= {analysis for analysis, _ in audit.identified_sources}
    assert audit.find_determined_counts() == {}


def test_audit_detects_planted_exact_field(twin_regions, twin_datasets, twin_comparisons, accounts):
    region = twin_regions["region-2"][0]
    audit = RegionAudit(region, twin_datasets["region-2"][0])
    with run_preloaded_function(serve_with_exact_field, region.path) as process:
        viewer = Client(read_server_url(process), "viewer")
        audit.add_response("table", fetch_tab(viewer, {"analysis": "deviants", "dataset": "region-2"}, "table"))
    assert audit.find_determined_counts()


def test_responses_have_no_id_address_coordinate_or_unrounded_count(responses, twin_regions, dataset_name):
    cases = twin_regions[dataset_name][0].cases
    count_texts = []
    for source, response in responses.items():
        text = re.sub(r'base64,[^"]+|"bdata": "[^"]+', "", serialize_response(response))
        assert not re.search(r"PATIENT|Secret|Infinity|-inf\b", text), source
        numbers = {round(float(number), 6) for number in re.findall(r"\d+\.\d{4,}", text)}
        assert "lat" not in cases or not (cases["lat"].isin(numbers) & cases["lon"].isin(numbers)).any(), source
        count_texts += [(source, count) for count in re.findall(COUNT_PATTERN, text)]
    assert len(count_texts) > 100
    assert [(source, count) for source, count in count_texts if count[-1] not in "05"] == []


def test_exports_are_valid_state_their_rules_and_escape_names(responses, analyst, dataset_name):
    for (analysis, source), response in responses.items():
        if isinstance(response, pd.DataFrame):
            assert (response["disclosure"] == "rounded to 5; under 5 suppressed").all(), (analysis, source)
        if source == "map.geojson":
            assert gpd.read_file(io.BytesIO(response.encode())).is_valid.sum() >= len(responses[analysis, "map.csv"])
    for source in ("briefing", "wall"):
        assert MARKUP not in responses["reports", source]
        assert "&lt;img src=x" in responses["reports", source]
    assert "'=1+1" in responses["overview", "map.csv"]["name"].tolist()
    analyst_table = pd.read_csv(io.BytesIO(analyst.fetch_export("overview", "map.csv", dataset=dataset_name).content))
    assert analyst_table.equals(responses["overview", "map.csv"])
    image = Image.open(io.BytesIO(analyst.fetch_export("overview", "map.png", dataset=dataset_name).content))
    assert (image.format, image.size) == ("PNG", (1920, 1080))


@pytest.mark.parametrize("spec", ANALYSES, ids=lambda spec: spec.name)
def test_twins_differ_in_no_unrounded_figure(twin_comparisons, spec):
    comparison = twin_comparisons[spec.name]
    assert "headline" in comparison.index  # it ran on a dataset
    assert comparison.index[comparison["unrounded"] > 0].tolist() == []


def test_twins_differ_in_few_classes_statuses_and_ranks(twin_comparisons):
    """Two trials cannot bound the rate of each figure. `python -m benchmarks.twins` does."""
    totals = pd.concat(twin_comparisons).sum()
    assert totals["changed"] <= 0.05 * totals["values"]


def test_twin_comparison_detects_exact_fit(twin_datasets, twin_comparisons, monkeypatch):
    monkeypatch.setattr("tests.support.twins.redact_fit", lambda _spec, result, *_: result)
    figures = [collect_shared_figures(get_analysis("overview"), dataset) for dataset in twin_datasets["region-1"]]
    assert compare_figures(*figures)["unrounded"].any()


@pytest.mark.parametrize("spec", ANALYSES, ids=lambda spec: spec.name)
def test_run_shared_writes_rounded_files_that_say_so(tmp_path, twin_regions, twin_comparisons, spec):
    result = invoke_cli("run", spec.name, twin_regions["region-2"][0].path, "--shared", "true", "--out", tmp_path)
    assert result.exit_code == 0, result.stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["diagnostics"]["disclosure"] == {"min_count": 5, "rounded_to": 5}
    assert "suppressed" in summary["caveats"][0]
    for path in tmp_path.iterdir():
        assert not re.search(r"PATIENT|Secret|Infinity|-inf\b", path.read_text()), path.name
    for path in tmp_path.glob("*.csv"):
        table = pd.read_csv(path)
        assert (table["disclosure"] == "rounded to 5; under 5 suppressed").all()
        counts = table.filter(
            regex="^(cases_.*|.*_cases|reported|before|inflow|outflow)$|^(cases|deaths)$"
        ).select_dtypes("number")
        has_rates = spec.name == "topics"  # its `cases` and `deaths` are classes of rates
        assert has_rates or (counts.fillna(0) % 5 == 0).all(axis=None), path.name


@pytest.mark.parametrize(
    ("analysis", "locked_names"),
    [("hotspots", ["incidence"]), ("dominance", ["cut", "stability"]), ("deviants", ["per_group", "stability"])],
)
def test_server_ignores_locked_thresholds_from_viewer(viewer, analyst, analysis, locked_names):
    view = {"analysis": analysis, "dataset": "region-2", "shared": True}
    expected_payload = fetch_payload(viewer, view)
    overrides = [{name: value} for name in locked_names for value in (0, 1, 10, 500)]
    for override in overrides:
        assert fetch_payload(viewer, view | override) == expected_payload, override
    assert any(fetch_payload(analyst, view | override) != expected_payload for override in overrides)
    controls = json.dumps(viewer.fetch_updates("shapes.data", {"fit-request": view, "query": {}})["fit-controls"])
    assert not [name for name in locked_names if f'"name": "{name}"' in controls]


def test_viewer_thresholds_move_in_classes_or_keep_published_value(viewer, analyst, request):
    request.addfinalizer(get_playlist_path("region-2").unlink)
    view = {"analysis": "flows", "dataset": "region-2", "shared": True}
    lower, upper = get_threshold_breaks(get_analysis("flows"))["probability"][1:3]
    published, unpublished = (lower + share * (upper - lower) for share in (0.9, 0.8))
    publish_entry("region-2", "/flows", {"probability": str(published)})
    payloads = {value: fetch_payload(analyst, view | {"probability": value}) for value in (lower, published)}
    assert payloads[lower] != payloads[published]
    assert fetch_payload(viewer, view | {"probability": published}) == payloads[published]
    assert fetch_payload(viewer, view | {"probability": unpublished}) == payloads[lower]


def test_viewer_gets_published_deviants_window_unchanged_and_others_in_whole_weeks(viewer, request):
    request.addfinalizer(get_playlist_path("region-2").unlink)
    view = {"analysis": "deviants", "dataset": "region-2", "end": "2021-06-15"}
    assert "31 May 2021 through 13 Jun 2021" in fetch_payload(viewer, view)["text"]["date-label"]
    publish_entry("region-2", "/deviants", {"end": view["end"]})
    assert "2 Jun 2021 through 15 Jun 2021" in fetch_payload(viewer, view)["text"]["date-label"]


def test_viewer_who_moves_deviants_window_gets_no_exclusion_reason(viewer, analyst):
    view = {"analysis": "deviants", "dataset": "region-2", "end": "2021-05-09"}
    assert "too few cases" in fetch_payload(analyst, view)["text"]["headline"]
    for client in (viewer, analyst):
        headline = fetch_payload(client, view | {"shared": True})["text"]["headline"]
        assert headline == "Too few areas can be compared in this window. Choose another."


def test_unshared_chart_and_unpublished_date_are_not_exported(viewer, analyst):
    form = {"part": "tab", "chart": "f1-by-period"}
    exact_view = {"analysis": "flows", "dataset": "region-2"}
    assert f'"{form["chart"]}"' in json.dumps(fetch_tab(analyst, exact_view, "record"))
    refusal = analyst.fetch_export("flows", "chart.csv", form, dataset="region-2", tab="record")
    assert refusal.status_code == 422
    assert "no part of the shared view" in refusal.text
    look_back = viewer.fetch_export("overview", "map.csv", dataset="region-2", as_of="2021-05-09")
    assert look_back.text == viewer.fetch_export("overview", "map.csv", dataset="region-2").text
