"""The time from starting the server to the first painted map: once with nothing compiled or cached, then again."""

import os
import time

from playwright.sync_api import sync_playwright

from benchmarks.harness import create_scratch_directory
from tests.support.chromium import launch_browser
from tests.support.servers import run_server


def main():
    os.environ["NUMBA_CACHE_DIR"] = str(create_scratch_directory())
    home = create_scratch_directory()
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        for label in ("first start", "later start", "later start", "later start"):
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            start_time = time.perf_counter()
            with run_server(home=home) as server:
                listen_seconds = time.perf_counter() - start_time
                page.goto(f"{server.url}/hotspots")
                page.wait_for_function("() => document.querySelector('[data-features]')", timeout=60_000)
                paint_seconds = time.perf_counter() - start_time
                print(f"{label}: listening after {listen_seconds:.1f} s, map after {paint_seconds:.1f} s")
            page.close()


if __name__ == "__main__":
    main()
