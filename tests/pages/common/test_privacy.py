"""What an analyst's browser receives from a private line list."""

import json
import re
from contextlib import suppress

import pandas as pd
import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from epicarta.data.load import load_dataset
from epicarta.models import replay, runner
from tests.support.client import Client, wait_until
from tests.support.factories import BOUNDARIES, MONDAY, POINTS, build_square_boundaries, simulate_town, write_dataset

MARKUP = "<img src=x onerror=alert(1)>"
HOUSEHOLD_POSITION = (50.312345, 10.554321)
TOWER_POSITION = (49.876543, 9.765432)
SCAN_CIRCLE_COUNT = 30
TOOLTIP_TIMEOUT_MS = 4000


@pytest.fixture(scope="module")
def cases():
    """A town, a household of 3 cases far from it, and a tower block with 40 cases at one address."""
    addresses = [
        pd.DataFrame({"date": MONDAY + pd.to_timedelta(range(30, 30 + case_count), "D"), "lat": lat, "lon": lon})
        for (lat, lon), case_count in ((HOUSEHOLD_POSITION, 3), (TOWER_POSITION, 40))
    ]
    rows = pd.concat([simulate_town().query("date <= '2021-05-12'"), *addresses], ignore_index=True)
    return rows.assign(id=[f"PATIENT-{index}" for index in rows.index])


@pytest.fixture(scope="module")
def page_url(cases, server, store_dataset, tmp_path_factory):
    files = {"cases.csv": cases, "areas.geojson": build_square_boundaries("ABC", names=["Town", MARKUP, MARKUP])}
    path = write_dataset(
        tmp_path_factory.mktemp("private"), files, name=MARKUP, cases=POINTS | {"case_id": "id"}, boundaries=BOUNDARIES
    )
    name = store_dataset(path, "line-list")
    runner.run(replay.fit, load_dataset(name), replay.Settings(clusters=14, as_of="2021-05-02"))
    return f"{server.url}/hotspots?dataset={name}&clusters=14&as_of=2021-05-02"


def collect_responses(page, url, tab_selectors):
    """Open `url`, a cluster and each tab of `tab_selectors`, and return every response but the libraries' files."""
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(url)
    page.locator(".ranking button").first.click()
    expect(page.locator("#panel .barlayer").first).to_be_visible()
    for tab_title, selector in tab_selectors.items():
        page.get_by_role("tab", name=tab_title).click()
        expect(page.locator(selector).first).to_be_visible()
    return [
        response.text() for response in responses if response.status == 200 and "_dash-component" not in response.url
    ]


def list_component_updates(texts, component_id):
    updates = (json.loads(text).get("response", {}) for text in texts if text.startswith('{"multi"'))
    return [update[component_id] for update in updates if component_id in update]


def read_cell_tooltips(page, cell_text):
    """Hover over the first truncated cell with `cell_text`. The list is empty if a grid update cancels the hover."""
    page.mouse.move(0, 0)
    page.locator(".ag-cell", has_text=cell_text).first.hover()
    tooltip = page.locator(".ag-tooltip")
    with suppress(PlaywrightTimeoutError):
        tooltip.wait_for(timeout=TOOLTIP_TIMEOUT_MS)
    return tooltip.all_inner_texts()


def test_no_response_contains_case_coordinates_or_id(page, page_url, cases):
    tab_selectors = {"Epidemic curves": ".models p", "Table": ".ag-row", "Waves": ".calibration .barlayer"}
    texts = collect_responses(page, page_url, tab_selectors)
    all_text = "\n".join(texts)
    assert "PATIENT" not in all_text
    numbers = {round(float(number), 6) for number in re.findall(r"\d+\.\d{4,}", all_text)}
    assert numbers
    assert not (cases["lat"].isin(numbers) & cases["lon"].isin(numbers)).any()

    shapes = list_component_updates(texts, "shapes")[0]["data"]
    ellipses = pd.DataFrame(shapes["ellipses"], columns=["lat", "lon", "major_km", "minor_km", "angle"])
    assert len(ellipses) == 13 + SCAN_CIRCLE_COUNT
    assert (ellipses["lat"] < 50.2).all()  # the household is not drawn
    assert (ellipses["minor_km"] >= 0.125).all()
    assert 1e-4 < (ellipses["lat"] - TOWER_POSITION[0]).abs().min() < 0.125 / 111


def test_shared_preview_has_only_rounded_counts_and_classes(page, page_url):
    texts = collect_responses(page, f"{page_url}&shared=true", {"Table": ".ag-row"})
    grid_update = next(update for update in list_component_updates(texts, "tab") if "rowData" in str(update))
    rows = pd.DataFrame(grid_update["children"]["props"]["children"]["props"]["rowData"])
    counts = rows["recent_cases"]
    assert (counts > 0).any()
    assert (counts.dropna() % 5 == 0).all()  # so is the value that stands for "under 5"
    classes = rows[["expected_next_14_days", "risk_index", "ratio"]].stack().dropna()
    assert classes.str.contains("^under | to | or more$").all()
    count_texts = re.findall(r"\d+(?= cases in the last week)", "\n".join(texts))
    assert count_texts
    assert all(text[-1] in "05" for text in count_texts)
    expect(page.locator(".threshold")).to_have_count(3)

    page.get_by_label("Preview the shared view").click()
    expect(page.locator(".threshold")).to_have_count(4)


def test_markup_in_names_is_rendered_as_text(page, page_url):
    page.goto(page_url)
    page.locator(".ranking button").first.click()
    expect(page.locator(".ranking span").first).to_contain_text(re.compile(r"> \d+$"))  # the name from the replay
    pin_box = wait_until(page.locator(".pin", has_text="1").bounding_box)
    page.mouse.move(pin_box["x"], pin_box["y"])
    for selector in (".switcher", "#headline", ".ranking", "#panel h2", ".leaflet-tooltip"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    page.get_by_placeholder("Find an area").fill("img")
    page.get_by_role("option", name=MARKUP).last.click()
    expect(page.locator(".leaflet-marker-pane")).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Table").click()
    tooltip_texts = wait_until(lambda: read_cell_tooltips(page, MARKUP))
    assert MARKUP in tooltip_texts[0]
    assert page.locator("img[src=x]").count() == 0


@pytest.mark.slow
def test_request_with_another_host_header_is_refused(server):
    client = Client(server.url)
    assert client.get("/healthz").status_code == 200
    for path in ("/", "/_dash-layout", "/map/demo.json"):
        assert client.get(path, headers={"Host": "rebound.example"}).status_code == 400
