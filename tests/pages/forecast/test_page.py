"""The forecast page in a browser."""

import pandas as pd
from playwright.sync_api import expect

from epicarta.models import forecast, runner


def test_key_figure_follows_threshold_and_export_has_quantiles(page, server, demo):
    result = runner.run(forecast.fit, demo, forecast.Settings())
    page.goto(f"{server.url}/forecast?horizon=2")

    page.get_by_role("textbox", name="Threshold").fill("200")
    expected_count = (result.get_quantile(0.5)[1] / result.areas["population"] * 1e5 > 200).sum()
    expect(page.locator("#figure-likely")).to_have_text(str(expected_count))

    page.locator(".ranking button").first.click()
    expect(page.locator("#panel").get_by_role("heading", name="Weekly cases")).to_be_visible()
    expect(page.locator("#panel")).to_contain_text("reported so far")

    expect(page.locator("#panel")).to_contain_text("the threshold: 200 cases per 100,000, which is")

    page.get_by_role("tab", name="Groups and the whole").click()
    expect(page.locator("#tab")).to_contain_text(
        forecast.format_expectation(result, *forecast.summarize_totals(result, 3).iloc[0])
    )

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="hubverse format").click()
    assert pd.read_csv(download.value.path())["value"].tolist() == forecast.build_hub_table(result)["value"].tolist()
