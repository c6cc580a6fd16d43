"""The spatial prediction page in a browser."""

from playwright.sync_api import expect

from epicarta.models import prediction, runner


def test_panel_legend_and_tabs_follow_date_slider_and_menus(page, server, demo):
    result = runner.run(prediction.fit, demo, prediction.Settings())
    runner.run(prediction.fit, demo, prediction.Settings(model="paper"))  # for the tab of features
    page.goto(f"{server.url}/prediction?selected=21111")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "120")

    page.get_by_role("slider", name="Date").press("Home")
    expect(page.locator("#panel .facts")).to_contain_text(f"Predicted{result.predicted['21111'].iloc[0]:.1f} (")
    expect(page.locator(".record td").nth(1)).to_have_text(f"{result.scores['rate_mae'].iloc[0]:.2f}")

    page.get_by_role("combobox", name="Show").click()
    page.get_by_role("option", name="Uncertainty").click()
    expect(page.locator(".legend-title")).to_contain_text("Width of the 90% interval")

    page.get_by_role("tab", name="Which features matter").click()
    expect(page.get_by_role("heading", name="Selected across groups")).to_be_visible()
