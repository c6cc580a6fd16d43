import json
import re
from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.load import load_dataset
from epicarta.models import deviants, runner
from epicarta.models.deviants import Settings
from epicarta.server.jobs.queue import FitTask
from tests.support.client import Client, wait_until
from tests.support.deviant_panels import simulate_panel
from tests.support.factories import BOUNDARIES, build_square_boundaries, write_dataset
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

MARKUP = "<a href='x'>link</a>"
PRIVATE_NAME = "deviants-private"
CLICK_TIMEOUT_MS = 5000
PANEL = simulate_panel(0, deviant_count=1, area_count=40, shape=40)


@pytest.fixture(scope="module")
def private_dataset(store_dataset, tmp_path_factory):
    """The served panel, in which the deviant and one covariate are named `MARKUP`."""
    area_keys = PANEL.counts.columns
    files = {
        "cases.csv": PANEL.counts.reset_index(),
        "areas.csv": PANEL.covariates.rename(columns={"x0": MARKUP}).reset_index(names="code"),
        "areas.geojson": build_square_boundaries(area_keys, names=[MARKUP, *area_keys[1:]]),
    }
    path = write_dataset(
        tmp_path_factory.mktemp("deviants"),
        files,
        cases={"file": "cases.csv", "layout": "areas-across", "date": "date"},
        boundaries=BOUNDARIES,
        areas={"file": "areas.csv", "key": "code"},
    )
    return load_dataset(store_dataset(path, PRIVATE_NAME))


def click_scatter_point(page, table, key):
    """Hover over the point of the area `key` until its tooltip shows, and click it until the panel opens."""
    group = table.at[key, "peer_group"]
    member_keys = table.index[table["peer_group"].isin([group])]
    trace = page.locator("#deviants-scatter .trace").nth(group - 1)
    point = trace.locator(".point").nth(member_keys.get_loc(key))
    tooltip = page.locator("#deviants-scatter .hovertext").filter(has_text=table.at[key, "name"])
    panel_heading = page.locator("#panel h2")

    def hover_point():  # repeated, because Plotly adjusts its margins after it draws
        box = point.bounding_box()
        if box:
            page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        return tooltip.count()

    def click_point():  # repeated, because Plotly ignores a click if it redraws after the hover
        wait_until(hover_point)
        page.mouse.down()
        page.mouse.up()
        with suppress(PlaywrightTimeoutError):
            panel_heading.wait_for(timeout=CLICK_TIMEOUT_MS)
        return panel_heading.count()

    wait_until(click_point)


def test_page_lists_demo_deviants_and_scatter_click_shows_better_peers(page, server, demo):
    table = deviants.classify(runner.run(deviants.fit, demo, Settings()))
    planted_areas = table.loc[simulate_demo().deviants].sort_values("score")
    page.goto(f"{server.url}/deviants?dataset=demo")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "120")
    expect(page.locator("#figure-DEVIANT")).to_have_text("3")
    cards = page.locator(".groups .card")
    expect(cards).to_have_count(table["peer_group"].nunique())
    expect(cards.first.locator("strong")).to_have_text(planted_areas["name"].tolist())
    expect(cards.first).to_contain_text(deviants.describe_area(planted_areas.iloc[0]))

    worst_key = table["score"].idxmax()
    click_scatter_point(page, table, worst_key)
    expect(page.locator("#panel h2")).to_have_text(table.at[worst_key, "name"])
    expect(page.locator("#panel strong")).to_have_text(deviants.learn_from(table, worst_key)["name"].tolist())
    expect(page.locator("#legend")).to_contain_text("to learn from")


def test_window_controls_rerank_without_job_and_forest_tab_follows(page, server, private_dataset):
    runner.run(deviants.fit, private_dataset, Settings(peer_groups=1))
    page.goto(f"{server.url}/deviants?dataset={PRIVATE_NAME}&peer_groups=1&tab=excluded")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "40")
    page.get_by_role("slider", name="Window ends").press("ArrowLeft")
    expect(page.locator("#date-label")).to_contain_text("11 Apr 2021 through 24 Apr 2021")
    page.get_by_text("Inhibition", exact=True).first.click()
    expect(page.locator("#live-caveats")).to_contain_text("rewards a spike")
    page.get_by_role("textbox", name="Number per group").fill("3")
    expect(page.locator(".ranking li")).to_have_count(3)
    window_settings = Settings(peer_groups=1, start="2021-04-11", end="2021-04-24", measure="inhibition")
    window_key = FitTask(deviants.fit, private_dataset, window_settings).key
    assert runner.get_cached_result(window_key) is None

    page.get_by_role("tab", name="Linear and forest").click()
    expect(page.locator("#tab")).to_contain_text("of the linear models’ 3 first areas")
    expect(page.locator("#tab .hm image")).to_have_count(3)
    assert runner.get_cached_result(window_key) is not None

    page.get_by_role("textbox", name="Window ends").fill("2022-01-01")
    expect(page.locator("h1")).to_contain_text("The window is outside the data")
    expect(page.locator(".ranking li")).to_have_count(0)
    expect(page.locator("#tab-status")).to_contain_text("The window is outside the data")


@pytest.mark.slow
def test_monthly_window_is_set_and_named_in_months(server, store_dataset, tmp_path):
    create_period_dataset(tmp_path, counts=simulate_seasonal_counts(year_count=1))
    runner.run(deviants.fit, load_dataset(store_dataset(tmp_path / "dataset.toml", "deviants-monthly")), Settings())
    client = Client(server.url)
    view = {"analysis": "deviants", "dataset": "deviants-monthly"}
    layout = client.fetch_updates("shapes.data", {"fit-request": view, "query": {}})
    assert re.search(
        r'"name": "periods"}, (?:(?!"id").)*"value": 2\b', json.dumps(layout["fit-controls"], sort_keys=True)
    )
    for controls, expected_window in [
        ({}, "November 2018 through December 2018"),
        ({"end": "2018-08-31", "periods": 3}, "June 2018 through August 2018"),
    ]:
        date_label = client.fetch_map_payload(view | controls).json()["text"]["date-label"]
        assert date_label == f"{expected_window} · changes are from the month before to the last month"


def test_covariate_select_escapes_markup_and_shared_view_withholds_figures(page, server, private_dataset):
    for first_index in (["x4", "x5"], ["x4", "x5", MARKUP]):
        runner.run(deviants.fit, private_dataset, Settings(first_index=first_index))
    query = f"dataset={PRIVATE_NAME}&start=2021-04-11&end=2021-04-24&first_index=x4,x5&tab=indices"
    page.goto(f"{server.url}/deviants?{query}")
    expect(page.locator("h1")).to_contain_text(f"{MARKUP} did better")
    loading_bars = page.locator("[data-chart=first-index] .bars .point")
    expect(loading_bars).to_have_count(2)
    page.get_by_text("Advanced").click()
    page.get_by_label("First index", exact=True).first.focus()
    page.keyboard.type("link")
    page.get_by_role("option", name=MARKUP).click()
    expect(loading_bars).to_have_count(3)
    page.keyboard.press("Escape")
    assert page.locator("main a:not(.leaflet-container a)").count() == 0

    page.get_by_role("tab", name="Table").click()
    final_cases = page.locator("[row-id=A0000] [col-id=cases_after]")
    expect(final_cases).to_have_text(str(PANEL.counts["A0000"]["2021-04-18":"2021-04-24"].sum()))

    page.get_by_label("Preview the shared view").check()
    expect(page.locator("#date-label")).to_contain_text("weeks that end on 4 Apr 2021 and 18 Apr 2021")
    for slider_name in ("Start threshold", "Number per group", "Stable from"):
        expect(page.get_by_role("slider", name=slider_name)).to_have_count(0)
    page.get_by_role("tab", name="Left out").click()
    expect(page.locator(".table")).to_contain_text("Left out because")
    page.get_by_role("tab", name="Linear and forest").click()
    expect(page.locator("#tab")).to_contain_text("the shared view withholds them")
