"""Progress, cancellation and caching of a page's fit. A test holds the fit's lock to keep its job waiting."""

import pytest
from playwright.sync_api import expect

from epicarta.data.load import load_dataset
from epicarta.data.storage.cache import open_cache
from epicarta.data.storage.paths import create_lock
from epicarta.models import hotspots, replay, runner
from tests.support.client import wait_until
from tests.support.factories import POINTS, simulate_town, write_dataset


@pytest.fixture
def store_town(store_dataset, tmp_path):
    """A function that stores the given cases as the next version of a dataset, and returns that dataset."""

    def store_cases(name, cases):
        path = write_dataset(tmp_path / name, {"cases.csv": cases}, name=name, cases=POINTS)
        return load_dataset(store_dataset(path, name))

    return store_cases


def test_cached_fit_needs_no_job_and_is_not_replaced_by_abandoned_job(page, server, store_town):
    dataset = store_town("cached", simulate_town().query("date <= '2021-04-25'"))
    runner.run(replay.fit, dataset, replay.Settings())
    request_bodies = []
    page.on("request", lambda request: request_bodies.append(request.post_data or ""))
    page.goto(f"{server.url}/hotspots?dataset=cached")
    expect(page.locator(".models")).to_contain_text("R₀")
    assert any("fit-request.data" in body for body in request_bodies)
    assert not any('"output":"outcome.data"' in body for body in request_bodies)  # a secondary fit's has a prefix

    key = runner.compute_result_key(hotspots.fit, dataset, hotspots.Settings(as_of="2021-04-20"))
    as_of_field = page.get_by_role("textbox", name="As of")
    job_end = page.expect_response(lambda response: '["outcome-relay.data"]' in (response.request.post_data or ""))
    with job_end as job_end_response, create_lock(key):
        as_of_field.fill("2021-04-20")
        expect(page.locator("#status")).to_be_visible()
        with page.expect_response("**/map-payload"):
            as_of_field.clear()
        expect(page.locator("#status")).to_be_hidden()
    assert any('"output":"outcome.data"' in body for body in request_bodies)
    assert "fit-request" not in job_end_response.value.text()
    expect(page.locator("#date-label")).to_contain_text("Data through 25 Apr 2021")


def test_cancelled_or_killed_job_is_reported_and_can_be_retried(page, server, store_town):
    def find_only_job_process():
        processes = server.list_job_processes()
        return processes[0] if len(processes) == 1 else None

    dataset = store_town("stopped", simulate_town().query("date <= '2021-04-04'"))
    key = runner.compute_result_key(hotspots.fit, dataset, hotspots.Settings())
    open_cache().set(f"progress-{key}", (0.6, "Another user's fit is running"))
    cancel_button = page.locator("#cancel")
    with create_lock(key):
        page.goto(f"{server.url}/hotspots?dataset=stopped")
        for stop_job in (lambda _: cancel_button.click(), lambda process: process.kill()):
            expect(page.get_by_text("Another user's fit is running")).to_be_visible()
            expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "60")
            job_process = wait_until(find_only_job_process)
            stop_job(job_process)
            expect(page.get_by_text("before it finished")).to_be_visible()
            assert job_process not in server.list_job_processes()
            page.locator("#retry").click()
    expect(page.locator("[data-features]")).to_be_visible()
    expect(page.locator("#status")).to_be_hidden()


def test_page_recovers_from_refusal_and_follows_updated_data(page, server, store_town):
    cases = simulate_town().query("date <= '2021-04-06'")
    store_town("changing", cases)
    page.goto(f"{server.url}/hotspots?dataset=changing&as_of=2021-03-02&rule=paper")
    expect(page.locator("#status")).to_contain_text("Too few cases")
    page.get_by_role("textbox", name="As of").fill("2021-04-04")
    expect(page.locator("#date-label")).to_contain_text("Data through 4 Apr 2021")

    updated_cases = cases.iloc[::2]
    store_town("changing", updated_cases)
    page.get_by_role("slider").first.press("ArrowLeft")
    expected_count = updated_cases["date"].between("2021-03-22", "2021-04-04").sum()
    expect(page.locator("#figure-cases_last_14_days")).to_have_text(f"{expected_count:,}")
