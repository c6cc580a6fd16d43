"""The hot-spot page in a browser."""

import re

import pytest
from playwright.sync_api import expect

from epicarta.components.formatting import format_count
from epicarta.data.load import load_dataset
from epicarta.models import hotspots, replay, runner, signals
from epicarta.models.hotspots import Settings, Status, Thresholds
from tests.support.accessibility import MAP_PIXELS_SCRIPT
from tests.support.browser import get_url_query, open_page
from tests.support.client import wait_until
from tests.support.hotspot_views import cache_page_fits

TOWN_SETTINGS = Settings(as_of="2021-05-09", clusters=12)
# The title of each slider, and the distance in pixels by which it is dragged.
SLIDER_DRAGS = {
    "ratio": ("Hot spot above", 90),
    "growth": ("Rising above", 150),
    "peak_share": ("Spent below", 80),
    "incidence": ("And at least", 220),
}
JOB_START_PATTERN = re.compile(r'"changedPropIds":\[[^\]]*job\.data')


def fit_replay(dataset, settings):
    """Return the replay, with the hot-spot fit as `latest`. All fits are cached, so that the page needs no job."""
    return cache_page_fits(dataset, **settings.to_json()).replay_result


def fit_scan_signals(dataset, **settings):
    result = runner.run(signals.fit, dataset, signals.Settings(**settings))
    return signals.classify(result).query("signal")


def expect_summary(page, table):
    """Wait until the key figures and the ranking are those of the classified `table`."""
    for status in (Status.HIGH_RISK, Status.ACTIVE, Status.EMERGING, Status.SPENT):
        expect(page.locator(f"#figure-{status.name}")).to_have_text(format_count((table["status"] == status).sum()))
    ranked = hotspots.where_to_act(table).head(10)
    status_labels = ranked["status"].astype("str").replace("normal", "not a hot spot")
    status_patterns = [re.compile(f"^{label.capitalize()}") for label in status_labels]
    expect(page.locator("#ranking small")).to_have_text(status_patterns)


def wait_until_repainted(page, previous_pixels):
    wait_until(lambda: page.evaluate(MAP_PIXELS_SCRIPT) != previous_pixels)


@pytest.fixture(scope="module")
def demo_replay(demo):
    return fit_replay(demo, Settings())


@pytest.fixture(scope="module")
def town_name(store_dataset, town_path):
    return store_dataset(town_path, "hotspots-town")


@pytest.fixture(scope="module")
def town_replay(town):
    return fit_replay(town, TOWN_SETTINGS)


@pytest.fixture(scope="module")
def town_url(server, town_name, town_replay):
    return f"{server.url}/hotspots?dataset={town_name}&as_of=2021-05-09&clusters=12"


@pytest.fixture(scope="module")
def strip_name(store_dataset, strip_path):
    cache_page_fits(load_dataset(strip_path))
    return store_dataset(strip_path, "hotspots-strip")


def test_demo_matches_python_and_each_slider_repaints_without_job(page, server, demo_replay):
    result = demo_replay.latest
    request_bodies = []
    page.on("request", lambda request: request_bodies.append(request.post_data or ""))
    open_page(page, f"{server.url}/hotspots")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", str((result.counts.sum() > 0).sum()))
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(page.locator("#date-label")).to_contain_text("Data through 10 Nov 2024")
    expect_summary(page, hotspots.classify(result))
    expect(page.get_by_text("Model of the background (SIRD)")).to_be_visible()

    expect(page.locator("#ranking li").first.locator("em")).to_have_count(4)

    expect(page.locator(".legend-title")).to_contain_text("Risk index")
    dragged_values = {}
    for name, (title, distance_px) in SLIDER_DRAGS.items():
        pixels = page.evaluate(MAP_PIXELS_SCRIPT)
        thumb = page.get_by_role("slider", name=title).bounding_box()
        number_input = page.get_by_role("textbox", name=title)
        initial_text = number_input.input_value()
        page.mouse.move(thumb["x"] + 8, thumb["y"] + 8)
        page.mouse.down()
        page.mouse.move(thumb["x"] + distance_px, thumb["y"] + 8)
        expect(number_input).not_to_have_value(initial_text)
        dragged_values[name] = float(number_input.input_value())
        assert dragged_values[name] > float(initial_text)
        expect_summary(page, hotspots.classify(result, Thresholds(**dragged_values)))
        wait_until_repainted(page, pixels)
        page.mouse.up()
    assert not any(map(JOB_START_PATTERN.search, request_bodies))


def test_typed_threshold_moves_slider_and_persists_until_preset_or_rule_changes(page, town, town_url, town_replay):
    result = fit_replay(town, TOWN_SETTINGS.model_copy(update={"rule": hotspots.Rule.PAPER})).latest
    open_page(page, f"{town_url}&tab=table&activity={result.default_thresholds.activity}")  # a link without a rule
    expect(page.get_by_role("combobox", name="Rule")).to_have_value("Paper")
    slider = page.get_by_role("slider", name="Hot spot above")
    initial_index = int(slider.get_attribute("aria-valuenow"))
    number_input = page.get_by_role("textbox", name="Hot spot above")
    number_input.clear()
    expect(number_input).to_have_attribute("placeholder", f"{result.default_thresholds.density:g}")
    number_input.fill("1412.5")
    table = hotspots.classify(result, Thresholds(density=1412.5))
    assert not table.equals(hotspots.classify(result))
    expect_summary(page, table)
    assert int(slider.get_attribute("aria-valuenow")) > initial_index
    expect(page).to_have_url(re.compile("density=1412.5"))

    page.reload()
    expect_summary(page, table)
    page.get_by_text("Advanced").click()
    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("option", name="Paper").click()
    expect(number_input).to_have_value("196.05")
    expect_summary(page, hotspots.classify(result, Thresholds(preset="paper")))

    number_input.fill("7")
    expect(page).to_have_url(re.compile("density=7"))
    page.get_by_role("combobox", name="Rule").click()
    page.get_by_role("option", name="Recent").click()
    expect(number_input).to_have_value("1.5")
    expect(page.get_by_role("combobox", name="Preset")).to_be_hidden()
    expect_summary(page, hotspots.classify(town_replay.latest))
    wait_until(lambda: get_url_query(page).keys().isdisjoint({"rule", "preset", "density"}))


def test_week_slider_plays_and_selection_follows_new_as_of_date(page, town, town_url, town_replay):
    result = town_replay.latest
    earlier_replay = fit_replay(town, Settings(as_of="2021-04-25", clusters=12))
    earlier_table = hotspots.classify(earlier_replay.latest)
    first_cluster = hotspots.where_to_act(hotspots.classify(result)).iloc[0]
    offsets = earlier_table[["lat", "lon"]] - first_cluster[["lat", "lon"]].astype(float)
    earlier_cluster = (offsets**2).sum(axis="columns").idxmin()
    assert earlier_cluster != first_cluster.name
    open_page(page, town_url)
    date_label = page.locator("#date-label")
    page.get_by_role("slider", name="Week").focus()
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    expect(date_label).to_contain_text("Retrospective view of 25 Apr 2021")
    expect_summary(page, hotspots.classify(result, week=result.weeks[-3]))
    page.get_by_label("Play or pause").click()
    wait_until(lambda: "Retrospective view of 2 May 2021" in date_label.text_content())
    expect(date_label).not_to_contain_text("Retrospective")
    expect(page.locator(".playing")).to_have_count(0)

    page.locator("#ranking button").first.click()
    panel_title = page.locator("#panel h2")
    expect(panel_title).to_have_text(town_replay.names[first_cluster.name])
    page.get_by_role("textbox", name="As of").fill("2021-04-25")
    expect(date_label).to_contain_text("Data through 25 Apr 2021")
    expect_summary(page, earlier_table)
    expect(page).to_have_url(re.compile("as_of=2021-04-25.*selected=cluster_"))
    for load_page in (lambda: None, page.reload):
        load_page()
        expect(page.locator("#panel")).to_contain_text("as of 25 Apr 2021")
        expect(panel_title).to_have_text(earlier_replay.names[earlier_cluster])


def test_map_and_sorted_table_select_cluster(page, town_url, town_replay):
    table = hotspots.classify(town_replay.latest)
    row = hotspots.where_to_act(table).iloc[0]
    open_page(page, f"{town_url}&tab=calibration")
    pin = page.locator(".pin", has_text="1").bounding_box()
    page.mouse.move(pin["x"], pin["y"])
    expect(page.locator(".leaflet-tooltip")).to_contain_text(f"{format_count(row['recent_cases'])} cases")
    page.mouse.click(pin["x"], pin["y"])
    panel = page.locator("#panel")
    expect(panel.locator("h2")).to_have_text(town_replay.names[row.name])
    expect(panel).to_contain_text(f"Cases in this wave{format_count(row['cases'])}")
    expect(panel).to_contain_text(f"District{row['district']}")
    expect(panel.locator(".scatterlayer .js-line")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(panel).to_be_empty()

    expect(page.locator(".calibration .barlayer .trace")).to_have_count(5)
    page.get_by_role("tab", name="Table").click()
    page.get_by_role("columnheader", name="Risk index").click()
    lowest_risk_cluster = table["risk_index"].idxmin()
    lowest_risk_name = town_replay.names[lowest_risk_cluster]
    first_row = page.locator("[row-index='0']")
    expect(first_row.locator("[col-id=name]")).to_have_text(lowest_risk_name)
    first_row.locator("[col-id=name]").click()
    expect(panel.locator("h2")).to_have_text(lowest_risk_name)

    # The sort order persists when a threshold changes the rows.
    new_status = hotspots.classify(town_replay.latest, Thresholds(ratio=0)).at[lowest_risk_cluster, "status"]
    assert new_status != table.at[lowest_risk_cluster, "status"]
    page.get_by_role("textbox", name="Hot spot above").fill("0")
    expect(page).to_have_url(re.compile("ratio=0"))
    expect(first_row.locator("[col-id=status]")).to_have_text(new_status)
    expect(first_row.locator("[col-id=name]")).to_have_text(lowest_risk_name)


def test_search_zooms_theme_repaints_and_only_street_tiles_are_external(page, server, strip_name):
    open_page(page, f"{server.url}/hotspots?dataset={strip_name}&tab=checks")
    scale_bar = page.locator(".leaflet-control-scale-line")
    initial_scale = scale_bar.inner_text()
    page.get_by_placeholder("Find an area").fill("A21")
    page.get_by_role("option", name="Area A21").click()
    expect(scale_bar).not_to_have_text(initial_scale)
    expect(page.locator(".leaflet-zoom-anim")).to_have_count(0)
    light_pixels = page.evaluate(MAP_PIXELS_SCRIPT)
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 18, 24)")
    page.evaluate("localStorage.clear()")
    wait_until_repainted(page, light_pixels)

    assert page.external_requests == []
    page.route(re.compile(r"^https://"), lambda route: route.fulfill(status=204))  # a mock of the tile server
    with page.expect_request(re.compile(r"^https://")):
        page.get_by_label("Streets").click()
    expect(page.get_by_text("OpenStreetMap")).to_be_visible()
    page.get_by_label("Streets").click()
    expect(page.get_by_text("OpenStreetMap")).to_be_hidden()
    assert {url.split("/")[2] for url in page.external_requests} == {"tile.openstreetmap.org"}
    page.external_requests.clear()


def test_unknown_path_shows_notice(page, server):
    page.goto(f"{server.url}/nowhere")
    expect(page.get_by_role("alert")).to_contain_text("no such page")
    expect(page.get_by_text("Simulated data")).to_be_visible()


def test_replay_job_renames_clusters_and_backtest_follows_thresholds(page, server, town, town_name):
    open_page(page, f"{server.url}/hotspots?dataset={town_name}&as_of=2021-04-18&clusters=11")
    first_name = page.locator(".ranking span").first
    expect(first_name).to_have_text(re.compile(r" \d+$"))  # a ward name, until the replay adds a number
    result = fit_replay(town, Settings(as_of="2021-04-18", clusters=11))
    expect(first_name).to_have_text(result.names[hotspots.where_to_act(hotspots.classify(result.latest)).index[0]])

    default_thresholds = hotspots.RecentThresholds()
    default_headline = replay.format_headline(replay.classify(result, default_thresholds))
    lowered_headline = replay.format_headline(replay.classify(result, default_thresholds._replace(ratio=0.5)))
    assert default_headline != lowered_headline
    page.get_by_role("tab", name="Threshold replay").click()
    expect(page.locator("#tab h2")).to_have_text(default_headline)
    expect(page.locator(".replay-comparison")).to_contain_text("Sort by last week’s rate")
    page.get_by_role("textbox", name="Hot spot above").fill("0.5")
    expect(page.locator("#tab h2")).to_have_text(lowered_headline)
    assert "null" not in page.url


def test_scan_is_drawn_listed_and_refitted_with_scan_settings(page, town, town_url):
    as_of = TOWN_SETTINGS.as_of
    default_signals = fit_scan_signals(town, as_of=as_of)
    fit_scan_signals(town, as_of=as_of, max_days=3, study_days=2)
    page.goto(f"{town_url}&tab=table")
    map_container = page.locator("[data-features]")
    expect(map_container).to_have_attribute("data-features", "12")
    page.get_by_role("radiogroup", name="Show").get_by_text("Scan").click()
    expect(map_container).to_have_attribute("data-features", str(12 + len(default_signals)))
    expect(page.locator(".legend-title")).to_contain_text("against 1 Mar 2021 to 9 May 2021")
    expect(page.locator("[row-index='0'] [col-id=agree]")).to_have_text("Hot spot, Scan")
    page.get_by_role("tab", name="Cross-checks").click()
    observed_cell = page.locator("[row-index='0'] [col-id=observed]")
    observed_cell.click()
    expect(page.locator("#panel")).to_contain_text(f"Cases{default_signals['observed'].iloc[0]}")

    page.locator("summary", has_text="Scan").click()
    page.get_by_role("textbox", name="Longest window").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#tab")).to_contain_text("up to the last 3 days")  # computed by a job
    expect(observed_cell).to_have_text(str(fit_scan_signals(town, as_of=as_of, max_days=3)["observed"].iloc[0]))
    expect(page).to_have_url(re.compile("max_days=3"))
    page.get_by_role("textbox", name="Study period").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#tab")).to_contain_text("from 2021-05-08 to 2021-05-09")


def test_trend_layer_is_limited_to_latest_week_and_refused_scan_shows_reason(page, server, strip_name):
    open_page(page, f"{server.url}/hotspots?dataset={strip_name}&layer=trend&tab=checks")
    page.locator(".ranking button").first.click()
    expect(page.locator("#panel")).to_contain_text("Methods that agreeHot spot, Scan, Gi*Gi* trendnew")
    legend = page.locator(".map-legend")
    expect(legend).to_contain_text("intensifying")
    page.get_by_role("slider", name="Week").press("ArrowLeft")
    expect(legend).to_contain_text("for the latest date")
    blank_pixels = page.evaluate(MAP_PIXELS_SCRIPT)
    page.get_by_role("slider", name="Week").press("ArrowRight")
    expect(legend).to_contain_text("intensifying")
    wait_until_repainted(page, blank_pixels)

    page.locator("summary", has_text="Scan").click()
    page.get_by_role("textbox", name="Study period").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("fewer than two complete dates")).to_be_visible()


def test_dataset_menu_switches_from_ellipses_to_areas(page, town_url, strip_name):
    open_page(page, f"{town_url}&tab=checks")
    page.get_by_title("Change dataset").click()
    page.get_by_role("menuitem").and_(page.locator(f"[href*='dataset={strip_name}']")).click()
    expect(page.locator("#date-label")).to_contain_text("the week of")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "40")
