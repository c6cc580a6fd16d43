"""Whatever a viewer sends over HTTP, the response is the shared view of published settings."""

import re

import pytest

from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import get_playlist_path
from epicarta.models import hotspots, runner
from epicarta.server.publishing.playlist import publish_entry
from tests.support.client import Client
from tests.support.servers import run_preloaded_server

pytestmark = pytest.mark.slow

VIEW = {"analysis": "hotspots", "dataset": "town"}


@pytest.fixture(scope="module")
def server(private_dataset_file, isolated_home, accounts):
    with run_preloaded_server(private_dataset_file, home=isolated_home) as server:
        for as_of in (None, "2021-05-02", "2021-04-25"):
            runner.run(hotspots.fit, load_dataset(private_dataset_file), hotspots.Settings(as_of=as_of))
        yield server


@pytest.fixture(scope="module")
def analyst(server):
    return Client(server.url, "analyst")


@pytest.fixture(scope="module")
def viewer(server):
    return Client(server.url, "viewer")


@pytest.fixture(autouse=True)
def empty_playlist():
    get_playlist_path("town").unlink(missing_ok=True)


def fetch_displayed_date(client, **values):
    """Return the day and month in the map's date label, or None if the server tells the page to reload its fit."""
    response = client.fetch_map_payload(VIEW | values)
    if response.status_code == 205:
        return None
    return re.search(r"through (.*?) 2021", response.json()["text"]["date-label"])[1]


def fetch_accepted_as_of(client, **settings):
    """Return the `as_of` of the fit request that the server derives from the form's `settings`."""
    updates = client.fetch_updates("fit-request.data", {"page": VIEW, "setting": settings})
    return updates["fit-request"]["data"].get("as_of")


def test_viewer_gets_shared_view_even_with_shared_false(analyst, viewer):
    def fetch_texts(client, **values):
        return client.fetch_map_payload(VIEW | values).json()["text"]

    shared_texts = fetch_texts(analyst, shared=True)
    assert shared_texts != fetch_texts(analyst)
    assert fetch_texts(viewer) == fetch_texts(viewer, shared=False) == shared_texts


@pytest.mark.parametrize(
    ("output", "tab"), [("..tab.children", "table"), ("..tab.children", "curves"), ("legend.children", None)]
)
def test_viewer_callback_response_equals_shared_view(analyst, viewer, output, tab):
    view_state = VIEW | {"selected": "1"}

    def fetch_content(client, **values):
        updates = client.fetch_updates(output, {"view-state": view_state | values, "tabs": tab})
        updates.pop("tab-version", None)  # it only echoes the request
        return updates

    viewer_content = fetch_content(viewer)
    assert viewer_content == fetch_content(analyst, shared=True)
    assert viewer_content != fetch_content(analyst)


def test_viewer_gets_only_published_settings(analyst, viewer):
    assert fetch_accepted_as_of(viewer, as_of="2021-05-02") is None
    assert fetch_displayed_date(viewer, as_of="2021-05-02") is None
    for as_of in ("2021-05-02", "2021-04-25"):
        assert analyst.publish_view(VIEW, f"?as_of={as_of}") == ""
    assert fetch_accepted_as_of(viewer) is None  # look backs do not hide the latest data
    assert fetch_accepted_as_of(viewer, as_of="2021-04-25") == "2021-04-25"
    assert fetch_accepted_as_of(viewer, as_of="2021-04-26") is None
    assert fetch_displayed_date(viewer, as_of="2021-04-25") == "25 Apr"
    assert fetch_displayed_date(viewer, as_of="2021-04-25", clusters=5) is None
    assert "Only an analyst" in viewer.wait_for_outcome(viewer.start_job(**VIEW, as_of="2021-04-26"))
    assert "Wait for the map" in analyst.publish_view(VIEW, "?as_of=2021-04-26")


def test_viewer_starts_published_fit_but_cannot_read_sensitive_refusal(analyst, viewer):
    settings = {"as_of": "2021-03-02", "rule": "paper"}
    publish_entry("town", "/hotspots", settings)
    request = viewer.fetch_updates("fit-request.data", {"page": VIEW, "setting": settings})["job"]["data"]["request"]
    viewer_message = viewer.wait_for_outcome(viewer.start_job(**request))
    assert viewer_message == "There is no result to show for these data. An analyst can see why."
    assert "Too few cases" in analyst.wait_for_outcome(analyst.start_job(**request))


def test_viewer_reads_refusal_for_missing_input(viewer):
    updates = viewer.fetch_updates("fit-request.data", {"page": VIEW | {"analysis": "flows"}})
    request = updates["job"]["data"]["request"]
    assert "This needs two places" in viewer.wait_for_outcome(viewer.start_job(**request))


def test_viewer_cannot_move_model_figures_to_earlier_week(analyst, viewer):
    def fetch_layer(client, **values):
        return client.fetch_map_payload(VIEW | values).json()["layer"]

    assert fetch_layer(analyst, week="2021-03-14") != fetch_layer(analyst)
    assert fetch_layer(viewer, week="2021-03-14") == fetch_layer(viewer)
