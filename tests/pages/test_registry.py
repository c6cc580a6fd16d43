"""An analysis that is only added to the two registries appears everywhere."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from epicarta.server.auth.accounts import Role, add_account
from tests.support.client import PASSWORD, Client
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, write_dataset
from tests.support.servers import run_server

pytestmark = pytest.mark.slow

LAUNCHER = (sys.executable, str(Path(__file__).parents[1] / "support/toy/launch.py"))
TOY_VIEW = {"analysis": "toy", "dataset": "pair"}


@pytest.fixture(scope="module")
def dataset_path(tmp_path_factory):
    """A private dataset with 63 cases in area A and 28 in area B."""
    rows = [f"2021-03-{day:02},{area},{count}" for day in range(1, 8) for area, count in (("A", 9), ("B", 4))]
    files = {"cases.csv": "\n".join(["date,area,n", *rows]), "areas.geojson": build_square_boundaries("AB")}
    return write_dataset(tmp_path_factory.mktemp("toy") / "pair", files, cases=COUNTS, boundaries=BOUNDARIES)


@pytest.fixture(scope="module")
def toy_server(dataset_path, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EPICARTA_HOME", str(home))
        for role in (Role.VIEWER, Role.ANALYST):
            add_account(role.name.lower(), role, PASSWORD)
    with run_server(dataset_path, home=home, command=(*LAUNCHER, "serve", "--port", "0")) as server:
        yield server


@pytest.fixture(scope="module")
def viewer(toy_server):
    return Client(toy_server.url, "viewer")


def test_analysis_is_a_command(dataset_path, tmp_path):
    subprocess.run([*LAUNCHER, "run", "toy", dataset_path, "--out", tmp_path], check=True)
    assert json.loads((tmp_path / "summary.json").read_text())["headline"] == "Toy total: 91."


def test_page_is_in_navigation(viewer):
    assert "toy?dataset=pair" in viewer.fetch_page("/hotspots").text
    assert "How many cases has each area had?" in viewer.fetch_page("/toy").text


def test_page_is_summarized_on_overview_and_area_card(viewer):
    view = {"analysis": "overview", "dataset": "pair", "selected": "A"}
    assert "Toy total: 95." in viewer.call_callback("overview-priorities.children", {"view-state": view}).text
    assert "Toy cases here: 65." in viewer.call_callback("card.children", {"view-state": view}).text


def test_page_is_in_briefing_and_has_exports(viewer):
    briefing = viewer.fetch_export("overview", "briefing.html", dataset="pair").text
    assert "How many cases has each area had?" in briefing
    assert "Toy total: 95." in briefing
    table = viewer.fetch_export("toy", "map.csv", dataset="pair").content.decode("utf-8-sig")
    assert [line.split(",")[:2] for line in table.splitlines()] == [["feature", "cases"], ["A", "65"], ["B", "30"]]


def test_field_that_is_not_allow_listed_does_not_reach_viewer(toy_server, viewer):
    analyst = Client(toy_server.url, "analyst")
    assert analyst.fetch_map_payload(TOY_VIEW).json()["caveats"] == ["An analyst's remark."]
    assert viewer.fetch_map_payload(TOY_VIEW | {"shared": False}).json()["caveats"] == []
