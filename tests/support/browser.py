"""Page actions that several browser tests use."""

import re
from urllib.parse import parse_qsl, urlsplit

from tests.support.client import wait_until

FIT_TIMEOUT_MS = 120_000


def wait_for_page(page):
    """Wait until `page` is complete. Its tab is the last part to be filled."""
    page.wait_for_selector("#tab > *", timeout=FIT_TIMEOUT_MS)


def open_page(page, url):
    """Load `url` in `page`, and wait until it is complete."""
    page.goto(url)
    wait_for_page(page)


def get_url_query(page):
    """Return the query parameters of the current URL of `page`."""
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def wait_for_next_frames(page):
    """Wait until `page` has run its pending tasks and painted twice."""
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")


def delay_request(page, text, action):
    """Return the route of the first callback or payload request of `page` after `action` that contains `text`.

    The request is not sent until the caller continues the route.
    """
    delayed_routes = []

    def intercept_request(route):
        if delayed_routes or text not in f"{route.request.url} {route.request.post_data}":
            route.fallback()
        else:
            delayed_routes.append(route)

    def poll_routes():
        page.wait_for_timeout(1)  # Playwright runs route handlers only during its own calls
        return delayed_routes

    page.route(re.compile("_dash-update|map-payload"), intercept_request)
    action()
    return wait_until(poll_routes)[0]
