"""Which published view a viewer's link opens. The data end on 12 May 2021."""

import json

import pytest

from epicarta.models import hotspots
from epicarta.pages.common.published_views import resolve_link
from epicarta.pages.hotspots.page import PAGE as HOTSPOT_PAGE
from epicarta.pages.overview.page import PAGE as HOME_PAGE
from epicarta.server.fit_request import FitRequest
from epicarta.server.publishing.playlist import publish_entry, read_entries, remove_entry
from epicarta.server.publishing.policy import check_published
from tests.support.factories import POINTS, simulate_town, write_dataset

STRICT = {"rule": "recent", "ratio": "3", "selected": "1", "extent": "50_10_51_11"}
LOOK_BACK = {"rule": "recent", "as_of": "2021-04-25", "ratio": "4.3"}
RELEASED = {"density": "31", "risk_hot": "4"}  # as release 0.2.0 wrote it: the thresholds imply the paper's rule


@pytest.fixture(scope="module")
def dataset_path(tmp_path_factory):
    cases = simulate_town().query("date <= '2021-05-12'")
    return write_dataset(tmp_path_factory.mktemp("town"), {"cases.csv": cases}, cases=POINTS)


@pytest.fixture(autouse=True)
def served_town(dataset_path, tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    monkeypatch.setenv("EPICARTA_DATASETS", json.dumps({"town": str(dataset_path)}))


def publish_queries(path, **queries):
    """Publish each of `queries` at `path`, with its name as the note."""
    for note, query in queries.items():
        publish_entry("town", path, query, note)


def parse_resolved_request(resolved):
    return FitRequest.from_view({**resolved.query, "analysis": resolved.entry.analysis, "dataset": "town"})


@pytest.mark.parametrize(
    ("link", "expected_note", "expected_unpublished"),
    [
        ({}, "strict", []),
        ({"area": "A", "week": "2021-05-02", "tab": "table", "shared": "true"}, "strict", []),
        ({"as_of": "2021-04-25"}, "look_back", []),
        ({"risk_hot": "4"}, "released", []),
        (RELEASED | {"published": "true"}, "released", []),
        ({"ratio": "4.3"}, "strict", ["ratio=4.3"]),
        ({"as_of": "2021-04-26", "ratio": "3"}, "strict", ["as_of=2021-04-26"]),
        ({"as_of": "2021-04-25", "clusters": "7"}, "look_back", ["clusters=7"]),
        ({"density": "31", "risk_hot": "5"}, "released", ["risk_hot=5"]),
    ],
)
def test_link_opens_closest_entry_with_all_its_options(link, expected_note, expected_unpublished):
    publish_queries("/hotspots", strict=STRICT, look_back=LOOK_BACK, released=RELEASED)
    resolved = resolve_link(HOTSPOT_PAGE, "town", link)
    assert (resolved.entry.note, resolved.unpublished) == (expected_note, expected_unpublished)
    option_names = resolved.entry.query.keys() - {"selected", "extent"}
    assert all(resolved.query[name] == resolved.entry.query[name] for name in option_names)
    check_published(parse_resolved_request(resolved))


def test_entry_of_release_0_2_0_keeps_paper_rule_and_thresholds():
    publish_queries("/hotspots", released=RELEASED)
    request = parse_resolved_request(resolve_link(HOTSPOT_PAGE, "town", {"area": "A"}))
    assert request.settings.rule == hotspots.Rule.PAPER
    assert (request.thresholds.density, request.thresholds.risk_hot) == (31, 4)
    assert resolve_link(HOTSPOT_PAGE, "town", {"ratio": "3"}).unpublished == ["ratio=3"]


def test_link_can_move_threshold_to_class_break():
    publish_queries("/hotspots", strict=STRICT)
    resolved = resolve_link(HOTSPOT_PAGE, "town", {"growth": "100"})
    assert (resolved.query["growth"], resolved.query["ratio"], resolved.unpublished) == ("100", "3", [])


def test_area_in_link_replaces_published_selection_and_extent():
    publish_queries("/hotspots", strict=STRICT)
    assert resolve_link(HOTSPOT_PAGE, "town", {}).query.keys() == {*STRICT, "published"}
    assert resolve_link(HOTSPOT_PAGE, "town", {"area": "A"}).query.keys() == {"rule", "ratio", "area", "published"}


def test_reloaded_link_keeps_its_entry_until_that_is_removed():
    publish_queries("/hotspots", strict=STRICT, released=RELEASED)
    entry_id = read_entries("town")[1].id
    link = RELEASED | {"published": entry_id}
    assert resolve_link(HOTSPOT_PAGE, "town", link).query == link
    remove_entry("town", entry_id)
    resolved = resolve_link(HOTSPOT_PAGE, "town", link)
    assert (resolved.entry.note, resolved.unpublished) == ("strict", ["density=31", "risk_hot=4"])


def test_reloaded_default_view_becomes_new_entry():
    link = resolve_link(HOTSPOT_PAGE, "town", {}).query
    publish_queries("/hotspots", strict=STRICT)
    assert resolve_link(HOTSPOT_PAGE, "town", link).query["ratio"] == "3"


@pytest.mark.parametrize("date_key", ["as_of", "week"])
def test_look_back_is_home_page_only_through_its_own_link(date_key):
    publish_queries("/overview", look_back={date_key: "2021-04-25"})
    resolved = resolve_link(HOME_PAGE, "town", {})
    assert resolved.query == {"published": "default"}
    check_published(parse_resolved_request(resolved))
    entry = read_entries("town")[0]
    assert resolve_link(HOME_PAGE, "town", entry.query | {"published": entry.id}).entry == entry
    publish_queries("/overview", today={"as_of": "2021-05-12"})
    assert resolve_link(HOME_PAGE, "town", {}).entry.note == "today"
