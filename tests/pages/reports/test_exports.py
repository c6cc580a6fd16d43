import codecs

import pandas as pd
import pytest
from PIL import Image

from epicarta.models import hotspots, overview, runner


def download_file(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value


@pytest.mark.usefixtures("demo_fits")
def test_buttons_export_the_current_view(page, server, demo):
    page.goto(f"{server.url}/hotspots?ratio=4")
    page.locator(".ranking button").first.click()
    for container in ("#tab", "#panel", "#card"):
        button = page.locator(f"{container} .chart").first.get_by_role("button", name="PNG")
        image = Image.open(download_file(page, button).path())
        assert image.size == (1920, 1080)
        assert len(image.convert("P").getcolors()) > 10

    clusters = hotspots.classify(runner.run(hotspots.fit, demo, hotspots.Settings()), hotspots.Thresholds(ratio=4))
    area = hotspots.where_to_act(clusters)["area"].iloc[0]
    chart_table = pd.read_csv(download_file(page, page.locator("#card").get_by_role("button", name="CSV")).path())
    reported_cases = chart_table.loc[chart_table["series"] == "Reported", "y"]
    assert reported_cases.tolist() == overview.fit(demo).weekly_counts[area].tail(26).tolist()

    page.get_by_role("button", name="Export").click()
    table_file = download_file(page, page.get_by_role("button", name="Map as a table"))
    assert table_file.path().read_bytes().startswith(codecs.BOM_UTF8)  # Excel needs it to read accents
    assert table_file.suggested_filename == "demo-hotspots-2024-11-10-map.csv"
    map_table = pd.read_csv(table_file.path(), index_col="feature")
    expected_rows = clusters[clusters["cases"] > 0].sort_values(["act_rank", "recent_cases"], ascending=[True, False])
    assert map_table["status"].tolist() == expected_rows["status"].tolist()
    briefing_file = download_file(page, page.get_by_role("button", name="Briefing of all"))
    assert "What changed" in briefing_file.path().read_text("utf-8")
