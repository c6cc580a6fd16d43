"""Finds and launches the browser that the tests and the benchmarks use."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

EXECUTABLE_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_installed_browser():
    """Return the path of EPICARTA_CHROMIUM or of a Chromium on the PATH, or None."""
    paths = map(shutil.which, [os.environ.get("EPICARTA_CHROMIUM", ""), *EXECUTABLE_NAMES])
    return next(filter(None, paths), None)


def has_browser():
    """Return whether a Chromium is installed, or was downloaded by `playwright install`."""
    if find_installed_browser():
        return True
    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def launch_browser(playwright):
    """Return a new headless browser of `playwright`."""
    return playwright.chromium.launch(executable_path=find_installed_browser(), args=OFFLINE_FLAGS)
