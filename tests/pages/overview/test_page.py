import re

import pytest
from playwright.sync_api import expect

from epicarta.models import overview, rt, runner
from epicarta.models.nowcast import format_estimate
from epicarta.models.registry import get_analysis
from tests.support.factories import POINTS, simulate_town, write_dataset

AREA_KEY = "21111"
AREA_NAME = "Jefferson"
CARD_TITLES = {
    "hotspots": "Hot spots",
    "dominance": "Dominance",
    "flows": "Flows",
    "forecast": "Forecast",
    "deviants": "Deviants",
}


def compute_outputs(dataset, analysis):
    """Return what `epicarta run` writes for `analysis` with its defaults. The server shares the cached fit."""
    module = get_analysis(analysis).load_module()
    return module.outputs(runner.run(module.fit, dataset, module.Settings()), module.Thresholds())


@pytest.fixture(scope="module")
def demo_outputs(demo, demo_fits):
    return {analysis: compute_outputs(demo, analysis) for analysis in ["overview", *CARD_TITLES]}


def test_overview_area_card_and_linked_pages_match_command_outputs(page, server, demo, demo_outputs):
    page.goto(server.url)
    expect(page.locator("h1")).to_have_text(demo_outputs["overview"].headline)
    headlines = page.locator(".controls .sentences")
    expect(headlines.locator(".ready")).to_have_count(5)
    for analysis in CARD_TITLES.keys() - {"hotspots"}:
        expect(headlines).to_contain_text(demo_outputs[analysis].headline)
    expect(page.locator(".priorities .verdict")).to_have_text(demo_outputs["hotspots"].headline)
    first_priority = demo_outputs["hotspots"].tables["priorities"].iloc[0]
    expect(page.locator(".priorities li").first).to_contain_text(first_priority["reason"])
    expect(page.locator(".pin").first).to_be_attached()

    page.get_by_placeholder("Find an area").fill(AREA_NAME)
    page.get_by_role("option", name=AREA_NAME).click()
    card = page.locator("#card")
    week = demo_outputs["overview"].tables["areas"].loc[AREA_KEY]
    forecast = demo_outputs["forecast"].tables["areas"].loc[AREA_KEY]
    expect(card).to_contain_text(f"The week to 10 Nov 2024: {format_estimate(week['estimated_cases'], week['cases'])}")
    expect(card).to_contain_text(f"Rt{week['rt']:.2f} ({week['rt_lower']:.2f} to {week['rt_upper']:.2f})")
    expect(card).to_contain_text(f"{week['rate']:.0f} ({week['lower']:.0f} to {week['upper']:.0f})")
    expect(card).to_contain_text(f"{forecast['median']:,.0f} cases are expected in the week to 17 Nov 2024")

    page.get_by_role("textbox", name="Serial interval, days").fill("12")
    page.keyboard.press("Enter")
    slow_growth = overview.estimate_area_growth(overview.fit(demo, overview.Settings(serial_mean=12))).loc[AREA_KEY]
    typed_rt = f"Rt{rt.format_rt(*slow_growth[['rt', 'rt_lower', 'rt_upper']])}"
    expect(card).to_contain_text(typed_rt)
    for analysis, title in CARD_TITLES.items():
        card.get_by_role("link", name=re.compile(f"^{title}")).click()
        expect(page.locator("h1")).to_have_text(demo_outputs[analysis].headline)
        expect(card.get_by_role("heading", level=2)).to_have_text(AREA_NAME)
        expect(card).to_contain_text(typed_rt)


def test_points_without_areas_show_grid_cells_and_missing_inputs(page, server, store_dataset, tmp_path):
    dataset_path = write_dataset(tmp_path, {"cases.csv": simulate_town()}, cases=POINTS)
    dataset_name = store_dataset(dataset_path, "overview-points")
    page.goto(f"{server.url}/?dataset={dataset_name}&as_of=2021-04-25")
    headlines = page.locator(".controls .sentences")
    expect(headlines.locator(".absent")).to_have_count(5)
    expect(headlines).to_contain_text("This needs two places for each case")

    expect(page.locator(".priorities .verdict")).to_be_visible()  # the hot spots, which the page has prefetched
    page.get_by_role("tab", name="Table").click()
    page.locator("#tab .ag-row").first.click()
    expect(page.locator("#card h2")).to_contain_text("Square")

    page.get_by_role("link", name="Hot spots", exact=True).click()
    expect(page.locator("#date-label")).to_contain_text("Data through 25 Apr 2021")  # the link preserves as_of
