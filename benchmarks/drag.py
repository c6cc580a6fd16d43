"""The time from a slider step to the frame with the recoloured map, beside that of a new Plotly choropleth."""

import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import create_scratch_directory, write_province_dataset
from tests.support import real_data
from tests.support.chromium import launch_browser
from tests.support.servers import run_server

TIME_STEP_SCRIPT = """async (stepIndex) => {
    const map = document.querySelector("[data-features]");
    const plot = document.querySelector(".js-plotly-plot");
    const painted = new Promise((resolve) => {
        if (map) new MutationObserver(resolve).observe(map, { attributeFilter: ["data-features"] });
        else plot.once("plotly_react", resolve);
    });
    const key = stepIndex % 8 < 4 ? "ArrowLeft" : "ArrowRight";
    const startTime = performance.now();
    document.querySelector("[role=slider]").dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await painted;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - startTime;
}"""
RECORD_PAINTS_SCRIPT = """() => {
    window.paintTimes = [];
    new MutationObserver(() => paintTimes.push(performance.now()))
        .observe(document.querySelector("[data-features]"), { attributeFilter: ["data-features"] });
}"""


def open_idle_page(browser, url, ready_selector):
    """Return a page of `browser` at `url`, idle for a while after `ready_selector` has appeared."""
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.goto(url)
    page.wait_for_selector(ready_selector, state="attached", timeout=40_000)
    page.wait_for_timeout(3000)
    return page


def measure_single_step_ms(page):
    """Return the median duration of one step of the first slider of `page`, after four warm-up steps."""
    durations = []
    for step_index in range(24):
        durations.append(page.evaluate(TIME_STEP_SCRIPT, step_index))
        page.wait_for_timeout(900)
    return np.median(durations[4:])


def measure_repaint_interval_ms(page):
    """Return the median time between repaints while the first slider of `page` is dragged continuously."""
    box = page.locator("[role=slider]").first.bounding_box()
    page.evaluate(RECORD_PAINTS_SCRIPT)
    page.mouse.move(box["x"] + 8, box["y"] + 8)
    page.mouse.down()
    for offset_px in (-110, 20, -110, 20):
        page.mouse.move(box["x"] + offset_px, box["y"] + 8, steps=50)
    page.mouse.up()
    return np.median(np.diff(page.evaluate("paintTimes")))


def main():
    home = create_scratch_directory()
    counties_path = real_data.write_dataset_file(create_scratch_directory(), "counties")
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        peer_command = (sys.executable, Path(__file__).with_name("choropleth.py"))
        with run_server(counties_path, home=home, command=peer_command) as server:
            page = open_idle_page(browser, server.url, ".choroplethlocation")
            peer_ms = measure_single_step_ms(page)
            page.close()
        print(f"a new Plotly choropleth of the US counties: {peer_ms:.0f} ms")
        with run_server(write_province_dataset(218_720, 1500), counties_path, home=home) as server:
            for query in ("dataset=province&clusters=1500", "dataset=counties"):
                page = open_idle_page(browser, f"{server.url}/hotspots?{query}", "[data-features]")
                step_ms = measure_single_step_ms(page)
                feature_count = page.get_attribute("[data-features]", "data-features")
                print(f"{feature_count} features: {step_ms:.0f} ms, {peer_ms / step_ms:.1f}x", end="; ")
                print(f"in a steady drag, a repaint every {measure_repaint_interval_ms(page):.0f} ms")
                page.close()


if __name__ == "__main__":
    main()
