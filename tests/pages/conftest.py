"""One browser profile and one server for each test process, so that the scripts are fetched and compiled once."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from epicarta.data.storage.versions import commit_version
from tests.support import chromium
from tests.support.servers import run_preloaded_server

expect.set_options(timeout=30_000)
VIEWPORT = {"width": 1600, "height": 1000}
BLOCK_EXTERNAL_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def browser_context(tmp_path_factory):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium.find_installed_browser(),
            args=[*chromium.OFFLINE_FLAGS, BLOCK_EXTERNAL_HOSTS],
            viewport=VIEWPORT,
        ) as context,
    ):
        yield context


@pytest.fixture(scope="session")
def server(home):
    """The server of the demo and of every dataset that `store_dataset` adds. Its user is the local analyst."""
    with run_preloaded_server(home=home) as running_server:
        yield running_server


@pytest.fixture(scope="session")
def store_dataset(home, tmp_path_factory):
    """A function that stores the directory of a dataset file as the next version of a name, and returns that name."""

    def copy_to_store(dataset_path, name):
        directory = shutil.copytree(dataset_path.parent, tmp_path_factory.mktemp("stored") / "version")
        (directory / dataset_path.name).rename(directory / "dataset.toml")
        return commit_version(directory, name)

    return copy_to_store


@pytest.fixture(scope="session")
def browser_tab(browser_context):
    """One tab for all tests: it loads the app in two thirds of the time that a new tab takes."""
    return browser_context.new_page()


@pytest.fixture
def page(browser_context, browser_tab, monkeypatch):
    """A blank tab. A script error or an external request fails the test, unless the test clears its list."""
    page = browser_tab
    page.external_requests = []
    page.errors = []
    listeners = []
    add_listener = page.on

    def add_temporary_listener(event, listener):
        listeners.append((event, listener))
        add_listener(event, listener)

    def record_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            page.external_requests.append(request.url)

    def record_message(message):
        if message.type == "error":
            page.errors.append(message.text)

    monkeypatch.setattr(page, "on", add_temporary_listener)
    page.on("request", record_request)
    page.on("console", record_message)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    for event, listener in listeners:
        page.remove_listener(event, listener)
    reset_tab(page)
    browser_context.clear_cookies()
    assert [*page.external_requests, *page.errors] == []


def reset_tab(page):
    """Undo the navigation, routes and emulation of a test in `page`."""
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.set_viewport_size(VIEWPORT)
    page.emulate_media(color_scheme="light")
    session = page.context.new_cdp_session(page)
    session.send("Page.resetNavigationHistory")
    session.detach()
