"""An analyst publishes views and a viewer opens them, on a private dataset that is served under a path prefix."""

import re

import pytest
from playwright.sync_api import expect

from epicarta.data.load import load_dataset
from epicarta.models import replay, runner
from epicarta.server.auth.accounts import Role, add_account, remove_account
from epicarta.server.publishing.playlist import publish_entry
from tests.support.browser import delay_request, get_url_query, wait_for_next_frames, wait_for_page
from tests.support.client import PASSWORD
from tests.support.factories import POINTS, simulate_town, write_dataset
from tests.support.servers import find_free_port, run_preloaded_server


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    """A function that starts a server with two accounts, always on the same port and data directory."""
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    cases = simulate_town().query("date <= '2021-05-12'")
    dataset_path = write_dataset(tmp_path / "town", {"cases.csv": cases}, cases=POINTS)
    for as_of in (None, "2021-05-05"):
        runner.run(replay.fit, load_dataset(dataset_path), replay.Settings(as_of=as_of, rule="paper"))
    for role in (Role.VIEWER, Role.ANALYST):
        add_account(role.name.lower(), role, PASSWORD)
    port = find_free_port()
    return lambda: run_preloaded_server(dataset_path, home=tmp_path, port=port, EPICARTA_URL="http://127.0.0.1/maps")


def sign_in(page, user_name):
    page.get_by_label("Name").fill(user_name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_selector("[data-features]")


def publish_density(page, density, note):
    """Publish the view at `density` with `note`. The response to opening the menu is made to arrive last."""
    page.get_by_role("textbox", name="Hot spot above").fill(density)
    expect(page).to_have_url(re.compile(f"density={density}"))
    opening_route = delay_request(page, "playlist.opened", page.get_by_role("button", name="Playlist").click)
    stale_response = opening_route.fetch()
    page.get_by_label("Note").fill(note)
    page.get_by_role("button", name="Publish this view").click()
    expect(page.locator(".playlist strong").last).to_have_text(f"Hot spots · {note}")
    expect(page.get_by_label("Note")).to_be_empty()
    with page.expect_request_finished(lambda request: request == opening_route.request):
        opening_route.fulfill(response=stale_response)
    page.unroute_all()  # a route disables the browser's cache
    wait_for_next_frames(page)
    assert page.locator(".playlist strong").last.text_content() == f"Hot spots · {note}"
    page.locator("#headline").click()


def assert_view_is_open(page, density, note):
    expect(page.locator(".published-note")).to_contain_text(f"{note} Analyst’s note · analyst")
    expect(page).to_have_url(re.compile("rule=paper"))
    assert float(get_url_query(page)["density"]) == density


def test_viewer_reaches_published_views_by_navigation_after_restart(page, start_server):
    entry_titles = page.locator(".playlist strong")
    density_field = page.get_by_role("textbox", name="Hot spot above")
    date_label = page.locator("#date-label")
    with start_server() as server:
        page.goto(f"{server.url}/maps/hotspots?density=30")  # as release 0.2.0 wrote it, with no rule
        sign_in(page, "analyst")
        expect(page.get_by_role("combobox", name="Rule")).to_have_value("Paper")
        expect(density_field).to_have_value("30")
        expect(date_label).to_contain_text("Data through 12 May 2021")
        publish_density(page, "31", "Today")
        publish_density(page, "32", "Mistake")
        page.get_by_role("textbox", name="As of").fill("2021-05-05")
        expect(date_label).to_contain_text("Data through 5 May 2021")
        publish_density(page, "33", "<b>Last week</b>")
        density_field.fill("99")  # not published
        page.get_by_role("button", name="Playlist").click()
        page.get_by_label("Remove").nth(1).click()
        expect(entry_titles).to_have_count(2)
        page.get_by_label("Move up").last.click()
        expect(entry_titles).to_have_text(["Hot spots · <b>Last week</b>", "Hot spots · Today"])
        page.get_by_label("Account").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Password")).to_be_visible()
        page.wait_for_load_state()
        page.goto("about:blank")

    publish_entry("town", "/overview", {"as_of": "2021-04-25"}, "April")
    look_back_banner = page.locator(".look-back")
    navigation = page.get_by_role("navigation", name="Pages")
    with start_server() as server:
        page.goto(f"{server.url}/maps/")
        sign_in(page, "viewer")
        expect(date_label).to_contain_text("9 May 2021")  # the last whole week
        assert page.get_by_text(re.compile("^(Data|Preview the shared view|Publish this view)$")).count() == 0
        page.locator("a.verdict").click()
        assert_view_is_open(page, 31, "Today")
        expect(look_back_banner).to_have_count(0)
        navigation.get_by_role("link", name="Hot spots").click()
        assert_view_is_open(page, 33, "<b>Last week</b>")
        expect(look_back_banner).to_be_visible()
        expect(page.get_by_role("textbox", name="As of")).to_be_disabled()
        navigation.get_by_role("link", name="Overview").click()
        expect(date_label).to_contain_text("9 May 2021")
        expect(page.locator(".look-back, .unpublished, .published-note")).to_have_count(0)
        page.get_by_role("button", name="Playlist").click()
        entry_titles.last.click()
        expect(date_label).to_contain_text("25 Apr 2021")
        page.goto(f"{server.url}/maps/hotspots?density=99&as_of=2021-05-06")
        expect(page.locator(".unpublished code")).to_have_text(["density=99", "as_of=2021-05-06"])
        assert_view_is_open(page, 31, "Today")
        wait_for_page(page)
        assert page.errors == []

        remove_account("viewer")
        page.get_by_role("tab", name="Table").click()
        expect(page.get_by_role("alert")).to_have_text("Your session has ended. Sign in again.")
        page.goto(f"{server.url}/maps/hotspots?density=40")
        sign_in(page, "analyst")
        page.wait_for_selector("#tab .main-svg")  # the chart library is the last script that the page fetches
        server.process.kill()
        density_field.fill("41")
        expect(page.get_by_text("The server did not answer")).to_be_visible()
        page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if not re.search("401|ERR_|Callback|already read", error)]
