"""A damaged stored record affects only its own dataset or account, and the message names its file."""

import json
from contextlib import contextmanager

import pytest

from epicarta.server.publishing.playlist import publish_entry
from tests.support.client import Client
from tests.support.deletion import MARKED_EXPORT
from tests.support.drafts import create_draft
from tests.support.factories import COUNTS
from tests.support.servers import run_preloaded_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clients(isolated_home, accounts):
    """A client of each role on a server of the private datasets `first`, which has two versions, and `second`."""
    for title, name, extra_rows in [("First", None, ""), ("First", "first", "2021-03-29,A,1"), ("Second", None, "")]:
        export = MARKED_EXPORT + extra_rows
        create_draft({"cases.csv": export}, {"name": title, "cases": COUNTS}).save_version(name)
    publish_entry("first", "/overview", {}, "Intact note")
    with run_preloaded_server("second", home=isolated_home) as server:
        yield {role: Client(server.url, role) for role in ("viewer", "analyst")}


@contextmanager
def replace_content(path, text):
    """Write `text` to `path` for the block, and assert that the block does not change it."""
    original_text = path.read_text()
    path.write_text(text)
    try:
        yield
        assert path.read_text() == text
    finally:
        path.write_text(original_text)


def fetch_page_text(client, path, dataset_name):
    response = client.fetch_page(path, f"?dataset={dataset_name}")
    assert response.status_code == 200
    return json.dumps(response.json())


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "saved": "never"}'])
def test_damaged_version_record_refuses_only_its_dataset(clients, isolated_home, text):
    file_name = "datasets/first/000002/.stored.json"
    with replace_content(isolated_home / file_name, text):
        for client in clients.values():
            assert file_name in fetch_page_text(client, "/", "first")
            assert "cannot be opened" not in fetch_page_text(client, "/", "second")
        assert "Delete" in fetch_page_text(clients["analyst"], "/data", "first")
        assert "cannot be opened" not in fetch_page_text(clients["analyst"], "/data", "second")
        assert file_name in clients["viewer"].get("/briefing/slides?dataset=first").text


def test_damaged_record_of_earlier_version_is_listed_and_dataset_opens(clients, isolated_home):
    file_name = "datasets/first/000001/.stored.json"
    with replace_content(isolated_home / file_name, "{"):
        assert "cannot be opened" not in fetch_page_text(clients["viewer"], "/", "first")
        assert file_name in fetch_page_text(clients["analyst"], "/data", "first")


def test_damaged_playlist_entry_is_named_and_others_are_shown(clients, isolated_home):
    path = isolated_home / "playlists/first.json"
    record = json.loads(path.read_text())
    with replace_content(path, json.dumps(record | {"entries": [{"path": 1}, *record["entries"]]})):
        for client in clients.values():
            assert "Entry 1 of playlists/first.json is damaged" in fetch_page_text(client, "/", "first")
            assert "damaged" not in fetch_page_text(client, "/", "second")
        assert "Intact note" in fetch_page_text(clients["viewer"], "/", "first")
        assert clients["viewer"].get("/briefing/slides?dataset=first").status_code == 200


def test_damaged_playlist_file_closes_its_dataset_only_to_viewers(clients, isolated_home):
    with replace_content(isolated_home / "playlists/first.json", '{"format": 1, "entr'):
        page_texts = {role: fetch_page_text(client, "/", "first") for role, client in clients.items()}
        assert all("playlists/first.json is damaged" in text for text in page_texts.values())
        assert ["cannot be opened" in text for text in page_texts.values()] == [True, False]
        assert "damaged" not in fetch_page_text(clients["viewer"], "/", "second")
        clients["analyst"].fetch_updates(
            "overview-priorities", {"view-state": {"analysis": "overview", "dataset": "first"}}
        )
        assert "playlists/first.json is damaged" in clients["viewer"].get("/briefing/slides?dataset=first").text


@pytest.mark.parametrize("damaged_entry", [{"role": "viewer"}, {"role": "viewer", "hash": "scrypt:3:8:1$salt$00"}])
def test_damaged_account_locks_out_only_its_user(clients, isolated_home, damaged_entry):
    path = isolated_home / "accounts/accounts.json"
    record = json.loads(path.read_text())
    record["accounts"]["viewer"] = damaged_entry
    with replace_content(path, json.dumps(record)):
        assert [client.get("/_dash-layout").status_code for client in clients.values()] == [401, 200]
        assert "accounts/accounts.json has a damaged entry" in Client(clients["viewer"].url).sign_in("viewer").text


def test_damaged_accounts_file_admits_nobody(clients, isolated_home):
    with replace_content(isolated_home / "accounts/accounts.json", '{"format": 1, "accounts": []}'):
        response = clients["analyst"].get("/")
        assert response.status_code == 503
        assert "accounts/accounts.json is damaged" in response.text


def test_damage_to_only_account_does_not_turn_sign_in_off(tmp_path):
    (tmp_path / "accounts").mkdir()
    (tmp_path / "accounts/accounts.json").write_text('{"format": 1, "accounts": {"chief": null}}')
    with run_preloaded_server(home=tmp_path) as server:
        assert Client(server.url).get("/_dash-layout").status_code == 401
