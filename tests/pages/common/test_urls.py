"""Every page follows its URL and writes its view back to it."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from epicarta.pages.common.definition import AnalysisPage
from epicarta.pages.registry import PAGES
from tests.support.accessibility import find_violations
from tests.support.browser import delay_request, get_url_query, open_page, wait_for_next_frames, wait_for_page
from tests.support.client import wait_until

pytestmark = pytest.mark.usefixtures("demo_fits")

ANALYSIS_PATHS = [page.path for page in PAGES if isinstance(page, AnalysisPage)]
JEFFERSON_COUNTY = "21111"


def drag_horizontally(page, target, distance_px):
    box = target.bounding_box()
    x = box["x"] + box["width"] / 2
    y = box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    for step in range(1, 4):
        page.mouse.move(x + distance_px * step / 3, y)
        wait_for_next_frames(page)
    page.mouse.up()


@pytest.mark.parametrize("path", ANALYSIS_PATHS)
def test_page_follows_link_is_accessible_and_fits_phone(page, server, path):
    link = {"dataset": "demo", "area": JEFFERSON_COUNTY, "tab": "table", "extent": "37.000_-86.000_38.000_-85.000"}
    open_page(page, f"{server.url}{path}?{urlencode(link)}")
    query = get_url_query(page)
    assert query["tab"] == "table"
    assert query["selected"].removeprefix("area:") == JEFFERSON_COUNTY
    south, west, north, east = map(float, query["extent"].split("_"))
    assert ((south + north) / 2, (west + east) / 2) == pytest.approx((37.5, -85.5), abs=0.6)
    assert north - south < 2
    expect(page.locator(".ignored")).to_be_hidden()
    assert find_violations(page) == []
    if path == "/hotspots":  # it has every kind of component
        page.reload()
        wait_for_page(page)
        assert get_url_query(page) == query
        page.emulate_media(color_scheme="dark")
        assert find_violations(page, runOnly=["color-contrast"]) == []
    page.set_viewport_size({"width": 390, "height": 844})
    wait_until(lambda: page.evaluate("document.documentElement.scrollWidth") == 390)


@pytest.mark.parametrize(("path", "last_selector"), [("/data", "[data-features]"), ("/sign-in", "form")])
def test_page_without_analysis_is_accessible(page, server, path, last_selector):
    page.goto(server.url + path)
    page.wait_for_selector(last_selector)
    assert find_violations(page) == []


def test_history_has_one_entry_for_each_gesture(page, server):
    open_page(page, f"{server.url}/dominance?dataset=demo")
    cut_field = page.locator(".threshold input:visible").first
    initial_entry_count = page.evaluate("history.length")
    default_cut = cut_field.input_value()
    drag_horizontally(page, page.get_by_role("slider").first, 40)
    dragged_cut = cut_field.input_value()
    assert dragged_cut != default_cut
    expect(page).to_have_url(re.compile(f"cut={dragged_cut}"))
    page.get_by_role("tab", name="Table").click()
    expect(page.locator(".ag-row").first).to_be_visible()
    page.wait_for_load_state("networkidle")
    callback_bodies = []
    page.on("request", lambda request: "_dash" in request.url and callback_bodies.append(request.post_data))
    drag_horizontally(page, page.locator(".leaflet-container"), 60)
    expect(page).to_have_url(re.compile("extent="))
    assert callback_bodies == []
    assert page.evaluate("history.length") == initial_entry_count + 3

    page.get_by_role("link", name="Deviants").click()
    expect(page.locator(".deviants [data-features]")).to_be_visible()
    page.go_back()
    expect(page.locator(".dominance [data-features]")).to_be_visible()
    wait_for_page(page)
    assert get_url_query(page).keys() == {"dataset", "cut", "tab", "extent"}
    page.evaluate("history.go(-3)")
    expect(cut_field).to_have_value(default_cut)
    expect(page.get_by_role("tab", selected=True)).to_have_text("Ranking")
    page.go_forward()
    expect(cut_field).to_have_value(dragged_cut)
    page.get_by_role("tab", name="Table").click()
    expect(page).to_have_url(re.compile("tab=table"))
    page.go_back()  # to the URL that Dash last opened
    expect(page.get_by_role("tab", selected=True)).to_have_text("Ranking")


def test_stale_responses_are_dropped_after_change_of_setting_or_page(page, server):
    def release_request(route):
        with page.expect_request_finished(lambda request: request == route.request):
            route.continue_()
        wait_for_next_frames(page)
        wait_for_next_frames(page)
        assert page.locator("main").get_attribute("data-fit") == "done"

    open_page(page, f"{server.url}/hotspots?dataset=demo")
    as_of_field = page.get_by_label("As of", exact=True)
    for text in ("1999-01-01", '"status":"refused"'):  # the cache lookup, and then the outcome of its job
        route = delay_request(page, text, lambda: as_of_field.fill("1999-01-01"))
        with page.expect_response("**/map-payload"):
            as_of_field.clear()
        release_request(route)

    lookup_route = delay_request(page, "1998-01-01", lambda: as_of_field.fill("1998-01-01"))
    payload_route = delay_request(page, "/map-payload", page.get_by_role("link", name="Dominance").click)
    request_bodies = []
    page.on("request", lambda request: request_bodies.append(request.post_data or ""))
    page.get_by_role("tablist").evaluate("tabs => tabs.scrollIntoView()")  # the previous page's tab waited for this
    release_request(lookup_route)
    release_request(payload_route)
    wait_for_page(page)
    assert request_bodies
    assert [body for body in request_bodies if '"analysis":"hotspots"' in body] == []


@pytest.mark.parametrize(
    "invalid_query",
    [
        "dataset=../../x.toml&as_of=1900-01-01&density=x&tab=<b>&area=Atlantis&extent=1_2_3&shared=maybe",
        "week=1&colour=pink&selected=<b>&densty=3&max_days=-4&extent=-40_100_-30_110",
    ],
)
def test_invalid_parameters_fall_back_to_defaults_and_are_listed(page, server, invalid_query):
    open_page(page, f"{server.url}/hotspots?{invalid_query}&activity=0.5")
    assert sorted(page.locator(".ignored code").all_inner_texts()) == sorted(invalid_query.split("&"))
    assert get_url_query(page) == {"dataset": "demo", "rule": "paper", "activity": "0.5"}
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator(".ignored")).to_be_hidden()
