import re

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import create_lock
from epicarta.models import flow_scenarios, flows, runner
from epicarta.models.flows.predictors import NEURAL_MODELS
from tests.support.cities import MARKUP, write_small_city
from tests.support.factories import MONDAY, POINTS, write_dataset
from tests.support.flow_datasets import run_reduced_grid, run_reduced_scenarios


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return write_small_city(tmp_path_factory.mktemp("city"))


@pytest.fixture(scope="module")
def dataset(city):
    return load_dataset(city.path)


@pytest.fixture(scope="module")
def result(dataset):
    return runner.run(flows.fit, dataset, flows.Settings())


@pytest.fixture(scope="module")
def page_url(server, store_dataset, city, result):
    """The URL of the page for the city, whose default fit is in the cache."""
    return f"{server.url}/flows?dataset={store_dataset(city.path, 'flows-city')}"


def open_and_record_responses(page, url):
    """Open `url` in `page`, wait for the legend, and return a list that collects the response to every POST."""
    response_texts = []

    def record_response(request):
        if request.method == "POST":
            response_texts.append(request.response().text())

    page.on("requestfinished", record_response)
    page.goto(url)
    expect(page.locator(".legend-title")).to_be_visible()
    return response_texts


def download_export(page, title):
    """Click the entry `title` of the open export menu in `page`, and return the path of the download."""
    with page.expect_download() as download:
        page.get_by_role("button", name=title).click()
    return download.value.path()


def test_playback_threshold_and_mode_update_summary_band(page, page_url, result):
    open_and_record_responses(page, f"{page_url}&week=2021-04-12")
    expect(page.locator("h1")).to_have_text(flows.headline(flows.overview(result), 42))
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "4")
    page.get_by_label("Play or pause").click()
    expect(page.locator("#date-label")).to_contain_text("Flows on 14 Apr 2021")
    expect(page.locator("#figure-flows")).to_have_text(f"{(result.flows['period'] == 44).sum():,}")

    page.get_by_text("Next day").click()
    page.get_by_role("textbox", name="Expected from").fill("0.9")
    predicted_count = (flows.classify(result)["probability"] >= 0.9).sum()
    expect(page.locator("#figure-expected")).to_have_text(f"{predicted_count:,}")
    expect(page.locator("#figure-recall")).to_have_text(f"{result.forecast.compute_precision_recall(0.9).recall:.0%}")
    expect(page.locator("#date-label")).to_contain_text("Forecast for 15 Apr 2021")
    expect(page.get_by_role("slider", name="Date")).to_be_hidden()

    page.get_by_text("Check", exact=True).click()
    expect(page.get_by_role("slider", name="Date")).to_be_visible()
    outcomes = flows.classify(result, flows.Thresholds(probability=0.9), 44)["outcome"]
    expect(page.locator("h1")).to_contain_text(f"foresaw {(outcomes == flows.Outcome.HIT).sum():,} of")
    selected_f1 = result.forecast.scores.at[result.forecast.model, "f1"]
    expect(page.locator("tr", has_text="(in use)")).to_contain_text(f"{selected_f1:.3f}")


def test_zoom_shows_places_without_sending_home_ids_or_coordinates(page, page_url, city):
    response_texts = open_and_record_responses(page, f"{page_url}&week=2021-04-08&tab=table")
    expect(page.locator("#legend")).to_contain_text("area, sized by flows in")
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator("#legend")).to_contain_text("place, sized by flows in")
    page.locator(".ag-row", has_text=re.compile(r"W\d+ in")).first.click()
    expect(page.locator("#panel")).to_contain_text(re.compile(r"Chains that lead here.+→"))
    expect(page.locator("#panel .scatterlayer .trace")).to_have_count(3)

    page.get_by_text("Network", exact=True).click()
    expect(page.locator("#legend")).to_contain_text("coloured by community")
    expect(page.locator(".leaflet-borders-pane")).to_have_css("display", "none")
    expect(page.locator(".ranking")).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0

    responses = "\n".join(response_texts)
    assert "Secret" not in responses
    sent_numbers = {round(float(number), 6) for number in re.findall(r"\d+\.\d{4,}", responses)}
    assert sent_numbers
    assert not (city.cases["lat"].isin(sent_numbers) & city.cases["lon"].isin(sent_numbers)).any()


def test_shared_view_and_exports_contain_only_rounded_weekly_area_counts(page, page_url):
    response_texts = open_and_record_responses(page, f"{page_url}&shared=true&level=places&show=check")
    expect(page.locator("#date-label")).to_contain_text("Flows in the week to 11 Apr 2021")
    page.locator(".ranking button", has_text=MARKUP).click()
    expect(page.locator("#panel h2")).to_have_text(MARKUP)
    page.get_by_text("Next day").click()
    expect(page.locator("#date-label")).to_contain_text("Forecast for")
    responses = "\n".join(response_texts)
    counts = re.findall(r"(?:linking cases: |flows expected: |behind flows: | in, )([\d,]*\d)", responses)
    assert len(counts) > 10
    assert all(count[-1] in "05" for count in counts)
    assert "place-" not in responses
    assert "F1 per test" not in responses

    # Exports are redacted even when the analyst's own view is open.
    page.get_by_label("Preview the shared view").click()
    expect(page.locator("#date-label")).to_contain_text("data through 14 Apr 2021")
    page.get_by_role("button", name="Export").click()
    edges = pd.read_csv(download_export(page, "Flows of all dates"), parse_dates=["date"])
    graph = nx.read_graphml(download_export(page, "GraphML"))
    assert not edges.empty
    assert (edges["cases"] % 5 == 0).all()
    assert ((edges["date"] - MONDAY).dt.days % 7 == 6).all()
    assert graph.size("weight") == edges.query("source != target")["cases"].sum()


def test_grid_tab_renders_while_ablation_job_is_pending(page, page_url, dataset):
    grid_scores = run_reduced_grid(dataset).scores["f1"]
    ablation = run_reduced_scenarios(dataset)
    ablation_key = runner.compute_result_key(flow_scenarios.fit, dataset, flow_scenarios.Settings())
    with create_lock(ablation_key):
        page.goto(f"{page_url}&tab=factors")
        expect(page.locator("#tab-status")).to_contain_text("Cancel", use_inner_text=True)
        page.get_by_role("tab", name="Lags and splits").click()
        expected_labels = [f"{score:.3f}" for model in NEURAL_MODELS for score in grid_scores[model]]
        expect(page.locator("#tab .heatmap-label")).to_have_text(expected_labels)
        runner.persist_result(ablation_key, ablation)  # the job that waits for the lock returns this result

    page.get_by_role("tab", name="What drives flows").click()
    expect(page.locator("#tab h2")).to_contain_text("The network leans most on")
    expect(page.locator("#tab .scatterlayer .point")).to_have_count(8192 + len(ablation.refit_scores))
    expect(page.locator("#tab .hm image")).to_be_visible()


def test_short_window_shows_reason_instead_of_forecast(page, page_url, dataset):
    runner.run(flows.fit, dataset, flows.Settings(as_of="2021-03-12"))
    open_and_record_responses(page, f"{page_url}&as_of=2021-03-12")
    expect(page.locator("#tab")).to_contain_text("Too few days for a forecast: 12 are complete")
    expect(page.get_by_text("Next day")).to_have_count(0)


def test_dataset_without_visits_shows_missing_requirement(page, server, store_dataset, city, tmp_path):
    path = write_dataset(tmp_path, {"cases.csv": city.cases}, cases=POINTS)
    page.goto(f"{server.url}/flows?dataset={store_dataset(path, 'flows-homes')}")
    expect(page.locator("#status")).to_contain_text("This needs two places for each case")
