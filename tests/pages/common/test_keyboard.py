"""The pages can be used without a pointer."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import FIT_TIMEOUT_MS, open_page

MAX_TAB_STOP_COUNT = 80
INSPECT_FOCUS_SCRIPT = """(target) => {
    const element = document.activeElement;
    const hasOutline = getComputedStyle(element).outlineStyle !== "none";
    const hasRing = getComputedStyle(element, "::after").borderTopWidth === "2px";
    return { isTarget: element === target, isVisible: hasOutline || hasRing, html: element.outerHTML.slice(0, 200) };
}"""


def press_tab_until(page, target):
    """Press Tab until `target` has the focus, and assert that the focus is visible at every stop."""
    target_handle = target.element_handle()
    for _ in range(MAX_TAB_STOP_COUNT):
        page.keyboard.press("Tab")
        focus = page.evaluate(INSPECT_FOCUS_SCRIPT, target_handle)
        assert focus["isVisible"], focus["html"]
        if focus["isTarget"]:
            return
    pytest.fail(f"Tab never reaches {target}")


@pytest.mark.usefixtures("demo_fits")
def test_area_can_be_found_and_followed_to_another_page_by_keyboard(page, server):
    keyboard = page.keyboard
    card = page.locator("#card")
    open_page(page, server.url)
    keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()

    press_tab_until(page, page.get_by_placeholder("Find an area"))
    keyboard.type("Jeff")
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(card.get_by_role("heading", level=2)).to_contain_text("Jefferson")
    expect(card.locator(".pending")).to_have_count(0, timeout=FIT_TIMEOUT_MS)
    press_tab_until(page, card.get_by_role("link", name="Dominance"))
    keyboard.press("Enter")
    expect(page.locator(".dominance #panel")).to_contain_text("Jefferson")
    expect(page.locator(".ignored")).to_be_hidden()

    press_tab_until(page, page.get_by_role("slider").first)
    keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("cut="))
    press_tab_until(page, page.get_by_role("tab", selected=True))
    keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile("tab=table"))
    keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_empty()
    page.locator(".ag-cell").first.press("Enter")
    expect(page.locator("#panel")).not_to_be_empty()
