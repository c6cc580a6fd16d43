"""Every page from the cache, in a browser: its first paint, each live control, and each tab that needs no other fit.

It uses the demo and the US counties, whose fits stay in .venv for the next run. Arguments select pages by analysis.
"""

import sys
from functools import partial

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import PERSISTENT_HOME, create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models.registry import find_missing_inputs
from epicarta.pages.common.page_registry import PageRegistry
from epicarta.pages.common.summaries import PENDING_MESSAGE
from epicarta.pages.registry import PAGES
from tests.support import real_data
from tests.support.chromium import launch_browser
from tests.support.servers import run_server

ANALYSIS_PAGES = PageRegistry(PAGES).analysis_pages
TABS_WITH_SECONDARY_FITS = ("checks", "replay", "traits", "grid", "factors", "features", "models")
IDLE_MS = 600  # the charts follow an action, and must not overlap the next one

# `waitForPaint` resolves to the time of the frame after a change to `selector`, by default to the map.
INIT_SCRIPT = """window.waitForPaint = (selector) => new Promise((resolve) => {
    setTimeout(resolve, 10_000, NaN);
    const observer = new MutationObserver((mutations) => {
        if (!mutations.some(({ target }) => target.matches?.(selector ?? "[data-features]"))) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { subtree: true, childList: selector === "#tab", attributeFilter: ["data-features"] });
});
window.firstPaintTime = waitForPaint();"""
TIME_CLICK_SCRIPT = """async (target, selector) => {
    const paintTime = waitForPaint(selector);
    const startTime = performance.now();
    target.click();
    return await paintTime - startTime;
}"""
TIME_KEY_SCRIPT = """async (thumb, key) => {
    const paintTime = waitForPaint();
    const startTime = performance.now();
    thumb.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return await paintTime - startTime;
}"""


def measure_median_ms(page, actions):
    """Return the median of the durations that `actions` return, with `page` idle before each."""
    durations = []
    for action in actions:
        page.wait_for_timeout(IDLE_MS)
        durations.append(action())
    return np.median(durations)


def time_page_load(page, url):
    """Return the milliseconds until `page` has painted the map at `url`."""
    page.goto(url)
    duration_ms = page.evaluate("firstPaintTime")
    page.wait_for_selector("#tab > *")
    return duration_ms


def measure_page(page, url, analysis):
    """Return the milliseconds that the page of `analysis` at `url` takes in `page`, by action."""
    page.goto(url)
    page.wait_for_selector("#tab > *", timeout=0)
    page.wait_for_selector(f".status.running, :text('{PENDING_MESSAGE}')", state="detached", timeout=0)
    durations = {"load": measure_median_ms(page, [partial(time_page_load, page, url)] * 3)}
    for thumb in page.get_by_role("slider").all():
        is_at_minimum = thumb.get_attribute("aria-valuenow") == "0"
        keys = ["ArrowRight", "ArrowLeft"] if is_at_minimum else ["ArrowLeft", "ArrowRight"]
        steps = [partial(thumb.evaluate, TIME_KEY_SCRIPT, keys[index % 2]) for index in range(5)]
        durations[thumb.get_attribute("aria-label")] = measure_median_ms(page, steps)
    groups = page.get_by_role("radiogroup").all()
    for group in groups[1:] if analysis == "hotspots" else groups:  # its other layers need a secondary fit
        click = partial(group.locator("label:not([data-active])").first.evaluate, TIME_CLICK_SCRIPT)
        durations[group.get_attribute("aria-label")] = measure_median_ms(page, [click] * 2)
    for key, tab in reversed(ANALYSIS_PAGES[analysis].tabs.items()):
        if key not in TABS_WITH_SECONDARY_FITS:
            click = partial(page.get_by_role("tab", name=tab.title, exact=True).evaluate, TIME_CLICK_SCRIPT, "#tab")
            durations[f"tab {tab.title}"] = measure_median_ms(page, [click])
    return durations


def main():
    datasets = {"demo": "demo", "states": real_data.write_dataset_file(create_scratch_directory(), "states")}
    with (
        sync_playwright() as playwright,
        launch_browser(playwright) as browser,
        run_server(*datasets.values(), home=PERSISTENT_HOME) as server,
    ):
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.add_init_script(INIT_SCRIPT)
        for name, dataset in datasets.items():
            for analysis in sys.argv[1:] or ANALYSIS_PAGES:
                if not find_missing_inputs(load_dataset(dataset))[analysis]:
                    durations = measure_page(page, f"{server.url}/{analysis}?dataset={name}", analysis)
                    summary = ", ".join(f"{action} {duration:.0f}" for action, duration in durations.items())
                    print(f"{name}, {analysis}: {summary} ms", flush=True)


if __name__ == "__main__":
    main()
