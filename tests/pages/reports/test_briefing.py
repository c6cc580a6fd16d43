import re
from datetime import date

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from epicarta.cli import main
from epicarta.data.load import load_dataset
from epicarta.models import hotspots, overview
from epicarta.pages.reports import briefing, slides
from epicarta.server.publishing.playlist import publish_entry
from tests.support.accessibility import find_violations
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT
from tests.support.factories import COUNTS, write_dataset
from tests.support.real_data import SPECS

SLIDE_COUNT = 7
SLOW_ANALYSES = ("dominance", "prediction", "deviants")  # they name no priority


def test_briefing_is_small_complete_and_prints_to_five_pages(page, demo, demo_fits, tmp_path):
    output_path = tmp_path / "new directory" / "demo.html"
    invocation = CliRunner().invoke(main, ["brief", "demo", "--out", str(output_path)], env={"EPICARTA_DATASETS": "{}"})
    assert invocation.exit_code == 0, invocation.output
    assert output_path.stat().st_size < 5e6

    page.set_content(output_path.read_text("utf-8"))
    expected_headline = overview.outputs(overview.fit(demo), overview.Thresholds()).headline
    expect(page.locator(".headline").first).to_have_text(expected_headline)
    expect(page.locator("main")).to_contain_text(demo.source_digest)
    expect(page.locator(".eyebrow")).to_contain_text("data through 10 Nov 2024 · simulated data")
    assert page.locator(".first .ranking li").count() == 5
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 1 + SLIDE_COUNT
    for paper_size in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper_size))) == 5
    assert find_violations(page) == []


def test_briefing_reports_held_update(monkeypatch, tmp_path):
    monkeypatch.setattr(briefing, "list_slides", lambda *_: [])
    dataset_path = write_dataset(tmp_path / "held-flu", {"cases.csv": SECOND_EXPORT}, cases=COUNTS)
    output_path = tmp_path / "flu.html"
    arguments = ["brief", str(dataset_path), "--out", str(output_path)]
    for case_table, is_held in [(SECOND_EXPORT, False), (FIRST_EXPORT, True)]:
        dataset_path.with_name("cases.csv").write_text(case_table)
        invocation = CliRunner().invoke(main, arguments, env={"EPICARTA_DATASETS": "{}"})
        assert invocation.exit_code == 0, invocation.output
        assert ("these are the previous data" in output_path.read_text("utf-8")) == is_held


@pytest.mark.slow
def test_every_page_of_a_real_briefing_has_the_same_first_priority(page, real, monkeypatch, tmp_path):
    def list_fast_slides(*arguments):
        return [slide for slide in slides.list_slides(*arguments) if slide.page.analysis not in SLOW_ANALYSES]

    monkeypatch.setattr(briefing, "list_slides", list_fast_slides)
    dataset_path = real("briefed-flu", SPECS["flu"])
    as_of = date(2007, 2, 12)
    publish_entry("briefed-flu", "/overview", {"as_of": "2007-01-08"})
    publish_entry("briefed-flu", "/hotspots", {"ratio": "5"})
    output_path = tmp_path / "flu.html"
    arguments = ["brief", str(dataset_path), "--as-of", str(as_of), "--out", str(output_path)]
    invocation = CliRunner().invoke(main, arguments, env={"EPICARTA_DATASETS": "{}"})
    assert invocation.exit_code == 0, invocation.output
    page.set_content(output_path.read_text("utf-8"))

    expect(page.locator(".first .headline").first).to_contain_text("770 cases, up 69%")  # not the look back
    expect(page.locator(".slide h2", has_text="Look back")).to_have_count(1)
    sections = page.locator("section").filter(has_text="Where to act").filter(has_not_text="Look back")
    rankings = [section.locator(".ranking li").all_text_contents() for section in sections.all()]
    assert len(rankings) == 3  # the first page, the hot spots and the overview
    assert rankings[0] == rankings[1] == rankings[2]

    result = hotspots.fit(load_dataset(dataset_path), hotspots.Settings(as_of=as_of))
    priorities = hotspots.list_priorities(result, hotspots.Thresholds(ratio=5))
    assert priorities["status"].tolist() != hotspots.list_priorities(result)["status"].tolist()
    first = priorities.iloc[0]
    assert (
        f"{first['name']}{first['status'].capitalize()}. {5 * round(first['recent_cases'] / 5)} cases" in rankings[0][0]
    )
    verdict = hotspots.format_verdict(result, hotspots.Thresholds(ratio=5))
    assert first["name"] in verdict
    assert page.locator(".headline", has_text="Act first").all_text_contents() == [verdict] * 2
