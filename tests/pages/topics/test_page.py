"""The topics page in a browser."""

from playwright.sync_api import expect

from epicarta.models import runner, topics

HEADINGS_BY_TAB = {"Topics": "How many topics", "Topics and incidence": "Deaths in the first 30 days"}


def test_community_count_follows_resolution_slider_and_tabs_render(page, server, demo):
    result = runner.run(topics.fit, demo, topics.Settings())
    page.goto(f"{server.url}/topics")

    page.get_by_role("slider", name="Resolution").press("End")
    expect(page.locator("#figure-communities")).to_have_text(str(result.communities[-1].max()))

    for tab, heading in HEADINGS_BY_TAB.items():
        page.get_by_role("tab", name=tab, exact=True).click()
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
