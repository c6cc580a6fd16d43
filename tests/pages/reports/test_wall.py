import re
from datetime import date
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import get_playlist_path
from epicarta.models import replay, runner
from epicarta.server.auth.accounts import add_screen, remove_account
from epicarta.server.publishing.playlist import publish_entry
from tests.support.accessibility import find_violations
from tests.support.factories import POINTS, simulate_town, write_dataset
from tests.support.periods import create_period_dataset, simulate_seasonal_counts
from tests.support.servers import find_free_port, run_preloaded_server

SLIDE_TITLES = ["Overview", "Hot spots", "Dominance", "Flows", "Prediction", "Forecast", "Deviants"]
VISIBLE_SLIDE = "section:not([hidden])"
WALL_SCRIPT_PATH = Path(__file__).parents[3] / "assets/js/wall.js"
POLL_INTERVAL_STATEMENT = "const POLL_INTERVAL_MS = 5000;"
ROTATE_SCRIPT = """(rotationCount) => new Promise((resolve) => {
    document.querySelector("main").dataset.version = "";  // the next poll replaces the slides
    new MutationObserver((_, observer) => {
        rotationCount -= 1;
        if (rotationCount > 0) return;
        observer.disconnect();
        resolve();
    }).observe(document.querySelector("#position"), { childList: true });
})"""


def shorten_poll_interval(page, interval_ms):
    """Make the wall in `page` poll every `interval_ms`."""
    script = WALL_SCRIPT_PATH.read_text("utf-8")
    assert POLL_INTERVAL_STATEMENT in script
    script = script.replace(POLL_INTERVAL_STATEMENT, f"const POLL_INTERVAL_MS = {interval_ms};")
    page.route("**/wall.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))


@pytest.mark.usefixtures("demo_fits")
def test_keys_step_through_slides_that_fit_hd_and_4k_screens(page, server, demo):
    page.goto(f"{server.url}/briefing")
    expect(page.locator("main")).to_have_attribute("data-features", "120")
    expect(page.locator("header")).to_contain_text("Data through 10 Nov 2024")
    expect(page.locator("#stale")).to_have_text(f"{(date.today() - demo.last_date).days:,} days old")
    page.keyboard.press("Space")
    for width in (3840, 1920):
        page.set_viewport_size({"width": width, "height": width * 9 // 16})
        for number, title in enumerate(SLIDE_TITLES, 1):
            expect(page.locator(f"{VISIBLE_SLIDE} .question")).to_have_text(title)
            expect(page.locator("#position")).to_have_text(f"Paused · {number} / 7")
            assert page.locator(f"{VISIBLE_SLIDE} dt").count() == 3
            assert page.locator(f"{VISIBLE_SLIDE} > div").evaluate("text => text.scrollHeight <= text.clientHeight")
            page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(f"{VISIBLE_SLIDE} h1")).to_contain_text("did better than places like them")
    assert find_violations(page) == []


@pytest.mark.usefixtures("demo_fits")
def test_memory_is_constant_over_500_rotations(page, server):
    for _ in range(24):  # each server thread keeps the memory that it allocated for its first responses
        page.request.get(f"{server.url}/briefing/slides").dispose()
    shorten_poll_interval(page, 1500)
    page.goto(f"{server.url}/briefing?seconds=0.01")
    expect(page.locator("section")).to_have_count(len(SLIDE_TITLES))
    tab_session = page.context.new_cdp_session(page)
    browser_session = page.context.browser.new_browser_cdp_session()

    def measure_memory_after(rotation_count):
        for _ in range(rotation_count // 50):
            page.evaluate(ROTATE_SCRIPT, 50)
        tab_session.send("HeapProfiler.collectGarbage")
        processes = browser_session.send("SystemInfo.getProcessInfo")["processInfo"]
        return pd.Series(
            {
                "node_count": tab_session.send("Memory.getDOMCounters")["nodes"],
                "heap_mb": tab_session.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
                "browser_mb": sum(psutil.Process(process["id"]).memory_info().rss for process in processes) / 1e6,
                "server_mb": server.process.memory_info().rss / 1e6,
            }
        )

    initial_usage = measure_memory_after(100)
    growth = measure_memory_after(500) - initial_usage
    assert (growth <= pd.Series({"node_count": 20, "heap_mb": 0.3, "browser_mb": 100, "server_mb": 50})).all(), growth


def test_monthly_wall_names_month_and_waits_for_next_one(page, server, store_dataset, tmp_path):
    counts = simulate_seasonal_counts(year_count=1, area_count=4).head(2)
    create_period_dataset(tmp_path, counts=counts)
    dataset_name = store_dataset(tmp_path / "dataset.toml", "monthly-wall")
    deck_html = page.request.get(f"{server.url}/briefing/slides?dataset={dataset_name}").text()
    assert "Data through February 2018" in deck_html
    assert 'data-stale-days="66"' in deck_html


def test_wall_survives_restart_follows_data_and_playlist_and_reports_revocation(page, tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    cases = simulate_town()
    dataset_path = write_dataset(tmp_path / "town", {"cases.csv": cases.query("date <= '2021-04-04'")}, cases=POINTS)
    runner.run(replay.fit, load_dataset(dataset_path), replay.Settings())
    screen_token = add_screen("lobby")
    port = find_free_port()
    shorten_poll_interval(page, 250)
    with run_preloaded_server(dataset_path, home=tmp_path, port=port) as server:
        page.goto(f"{server.url}/screen/{screen_token}?seconds=0.3&stale_days=99999")
        expect(page.locator(".question")).to_have_text(["Overview", "Hot spots"])  # the others lack their inputs
        expect(page.locator("header")).to_contain_text("Data through 4 Apr 2021")
    expect(page.locator("#offline")).to_contain_text("Not updated since")
    for title in ("Overview", "Hot spots", "Overview"):
        page.wait_for_selector(f"{VISIBLE_SLIDE} .question:text('{title}')")

    cases.query("date <= '2021-04-11'").to_csv(dataset_path.with_name("cases.csv"), index=False)
    with run_preloaded_server(dataset_path, home=tmp_path, port=port):
        expect(page.locator("header")).to_contain_text("Data through 11 Apr 2021")
        assert page.locator("section").count() == 2  # the slides were replaced only once both were ready
        expect(page.locator("#offline, #stale")).to_have_text(["", ""])
        publish_entry("town", "/hotspots", {"as_of": "2021-03-02"})  # too early for a result
        publish_entry("town", "/hotspots", {"density": "9999"}, "<b>Strict</b>")
        expect(page.locator(".question")).to_have_text(["Hot spots", "Overview"])
        expect(page.locator("section").first).to_contain_text("<b>Strict</b>")
        expect(page.locator("section dd").first).to_have_text("0")
        get_playlist_path("town").write_text("{")
        expect(page.locator("#failure")).to_contain_text("playlists/town.json is damaged")
        assert page.locator("section").count() == 2
        remove_account("lobby")
        expect(page.get_by_role("alert")).to_contain_text("the screen’s link was revoked")
        page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if not re.search("net::ERR_|status of (401|503)", error)]
