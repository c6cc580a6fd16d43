import pytest
from playwright.sync_api import expect

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.load import load_dataset
from epicarta.models import dominance, driver_traits, runner
from tests.support.browser import get_url_query, open_page
from tests.support.dominance_panels import simulate_planted_panel
from tests.support.factories import BOUNDARIES, build_square_boundaries, write_dataset

MARKUP = "<a href='x'>link</a>"
HEATMAP = "#dominance-heatmap"
LEADING_COUNTS = simulate_planted_panel(0, 2, area_count=140, lead_days=1)  # more areas than the heatmap has cells


@pytest.fixture(scope="module")
def demo_result(demo):
    return runner.run(dominance.fit, demo, dominance.Settings())


@pytest.fixture(scope="module")
def leading_url(server, store_dataset, tmp_path_factory):
    """The URL of a cached fit with one lag, on a private dataset whose first driver has markup for its name."""
    keys = LEADING_COUNTS.columns
    files = {
        "cases.csv": LEADING_COUNTS.reset_index(),
        "areas.geojson": build_square_boundaries(keys, names=[MARKUP, *keys[1:]]),
    }
    cases = {"file": "cases.csv", "layout": "areas-across", "date": "date"}
    dataset_path = write_dataset(tmp_path_factory.mktemp("leading"), files, cases=cases, boundaries=BOUNDARIES)
    name = store_dataset(dataset_path, "dominance-leading")
    runner.run(dominance.fit, load_dataset(name), dominance.Settings(lag_days=1))
    return f"{server.url}/dominance?dataset={name}&lag_days=1"


def get_plot_box(page):
    """Return the bounding box of the heatmap's plot area, once Plotly has stopped adjusting its margins."""
    plot_area = page.locator(f"{HEATMAP} .nsewdrag")
    plot_area.element_handle().wait_for_element_state("stable")
    return plot_area.bounding_box()


def test_ranking_lists_planted_drivers_and_selection_updates_heatmap(page, server, demo_result):
    open_page(page, f"{server.url}/dominance?dataset=demo")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "120")
    expected_names = demo_result.ranking.loc[list(simulate_demo().drivers)].sort_values("rank")["name"].tolist()
    expect(page.locator(".ranking span")).to_have_text(expected_names)
    expect(page.get_by_text(f"Level of chance: {demo_result.null_level:.1f}")).to_be_visible()

    top_area = demo_result.ranking.sort_values("rank").iloc[0]
    page.locator(".ranking button").first.click()
    expect(page.locator("#panel")).to_contain_text(f"Moved by it ({top_area['moves']:.0f})")
    expect(page.locator("#legend")).to_contain_text("Moves it")
    expect(page.locator(f"{HEATMAP} .shapelayer path")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.locator(".legend-title")).to_have_text("Dominance")
    expect(page.locator(f"{HEATMAP} .shapelayer path")).to_have_count(0)

    box = get_plot_box(page)
    area_count = len(demo_result.block_order)
    page.mouse.move(box["x"] + 0.5 * box["width"] / area_count, box["y"] + 2.5 * box["height"] / area_count, steps=3)
    expect(page.locator(f"{HEATMAP} .hovertext")).to_contain_text(f"{top_area['name']} →")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#panel h2")).to_have_text(top_area["name"])


def test_tabs_render_and_thresholds_update_statuses_and_traits(page, server, demo, demo_result):
    runner.run(driver_traits.fit, demo, driver_traits.Settings())
    open_page(page, f"{server.url}/dominance?dataset=demo&tab=time")
    expect(page.locator("#tab .hm image")).to_be_visible()
    expect(page.locator("#tab .scatterlayer .point")).to_have_count(120)
    page.get_by_role("tab", name="Traits").click()
    expect(page.locator("#tab h2")).to_contain_text("Dominant areas differ most in")
    expect(page.locator("#tab .facts dd").first).to_have_text("4")
    page.get_by_role("tab", name="Table").click()
    expect(page.locator("[row-index='3'] [col-id=status]")).to_have_text("driver")

    page.get_by_role("slider", name="Stable from").press("End")
    statuses = dominance.classify(demo_result, dominance.Thresholds(stability=1))["status"]
    expect(page.locator("#figure-CANDIDATE")).to_have_text(str(4 - (statuses == "driver").sum()))
    page.get_by_role("slider", name="Dominant above").press("End")
    expect(page.locator("h1")).to_have_text("No dominant region: no area is above the cut.")
    page.get_by_role("tab", name="Traits").click()
    expect(page.locator("#tab-status")).to_contain_text("Too few drivers for a forest")


def test_heatmap_of_lagged_fit_zooms_and_escapes_names(page, leading_url):
    open_page(page, leading_url)
    expect(page.locator("h1")).to_contain_text("are dominant: changes elsewhere come after changes there.")
    expect(page.locator(f"{HEATMAP} .ytick", has_text=MARKUP[:12])).to_have_count(1)
    assert page.locator(".chart a").count() == 0
    box = get_plot_box(page)
    page.mouse.move(box["x"] + 60, box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + 15, box["y"] + 60, steps=5)
    page.mouse.up()
    expect(page.locator(f"{HEATMAP} .ytick text").nth(10)).to_be_visible()
    page.get_by_role("textbox", name="From", exact=True).fill(str(LEADING_COUNTS.index[-9].date()))
    expect(page.locator("#status")).to_contain_text("The window is too short")


def test_shared_preview_keeps_thresholds_and_withholds_norms(page, leading_url):
    open_page(page, f"{leading_url}&stability=0.5")
    names = page.locator(".ranking span")
    expect(page.locator(".ranking small").first).to_contain_text("stable in")
    expected_names = names.all_text_contents()

    page.get_by_label("Preview the shared view").check()
    expect(page.locator(".legend-title")).to_have_text("Status")
    expect(page.locator(".ranking small").first).to_have_text("Driver")
    expect(names).to_have_text(expected_names)
    expect(page.get_by_role("slider")).to_have_count(0)
    expect(page.locator(HEATMAP)).to_contain_text("withholds the coefficients")
    expect(page.locator("#tab")).to_contain_text("the shared view withholds them")
    assert get_url_query(page)["stability"] == "0.5"

    page.get_by_label("Preview the shared view").uncheck()
    expect(page.get_by_role("textbox", name="Stable from")).to_have_value("0.5")
    expect(page.locator(f"{HEATMAP} .heatmaplayer image")).to_be_visible()
    expect(page.locator(f"{HEATMAP} .main-svg").first).to_have_attribute("height", "440")
