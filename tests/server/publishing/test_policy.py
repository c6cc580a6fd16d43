import pytest

from epicarta.data.storage.paths import get_playlist_path
from epicarta.server.fit_request import FitRequest
from epicarta.server.publishing.playlist import publish_entry
from epicarta.server.publishing.policy import restrict_request

NAMES = {"analysis": "hotspots", "dataset": "town"}


@pytest.fixture(autouse=True)
def playlist(served_town):
    publish_entry("town", "/hotspots", {"clusters": "x"})  # invalid, and so ignored
    publish_entry("town", "/hotspots", {"clusters": "9", "risk_hot": "4", "density": "7"})
    publish_entry("town", "/hotspots", {"clusters": "12", "risk_hot": "5"})
    publish_entry("town", "/hotspots", {"clusters": "12", "risk_hot": "6"})
    yield
    get_playlist_path("town").unlink()


@pytest.mark.parametrize(
    ("requested", "expected"),
    [
        ({}, {"clusters": 9, "risk_hot": 4, "density": 7}),
        ({"clusters": 10, "density": 2}, {"clusters": 9, "risk_hot": 4, "density": 7}),
        ({"clusters": 12, "risk_hot": 6}, {"clusters": 12, "risk_hot": 6}),
        ({"clusters": 12, "risk_hot": 4, "activity": 0.1}, {"clusters": 12, "risk_hot": 5}),
    ],
)
def test_restrict_request_keeps_only_published_options(requested, expected):
    restricted = restrict_request(FitRequest.from_view(NAMES | requested))
    assert restricted.to_json() == NAMES | expected | {"rule": "paper", "shared": True}
