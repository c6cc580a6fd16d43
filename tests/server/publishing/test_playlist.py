import json
import subprocess
import sys

import pytest

from epicarta.data.errors import InputError
from epicarta.data.storage.paths import get_playlist_path
from epicarta.server.publishing.playlist import (
    list_playlist_faults,
    move_entry,
    publish_entry,
    read_entries,
    remove_entry,
)

PUBLISHER_SCRIPT = """
import sys
from epicarta.server.publishing.playlist import publish_entry
print(flush=True)
input()
for number in range(25):
    publish_entry("town", "/hotspots", {"author": sys.argv[1], "number": str(number)})
"""


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))


def read_notes():
    return "".join(entry.note for entry in read_entries("town"))


def test_entries_are_added_moved_and_removed_by_id():
    for note in "abc":
        publish_entry("town", "/hotspots", {"selected": note}, note)
    entry_ids = {entry.note: entry.id for entry in read_entries("town")} | {"unknown": "0"}
    moves = [("c", -1, "acb"), ("a", -1, "acb"), ("b", 1, "acb"), ("a", 1, "cab"), ("unknown", 1, "cab")]
    for note, offset, expected_order in moves:
        move_entry("town", entry_ids[note], offset)
        assert read_notes() == expected_order
    publish_entry("town", "/hotspots", {"selected": "a"}, "A")
    assert read_notes() == "cAb"
    remove_entry("town", entry_ids["a"])
    assert read_notes() == "cb"
    assert read_entries("other") == []


def test_concurrent_publishers_lose_no_entry():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", PUBLISHER_SCRIPT, author], **pipes) for author in "ab"]
    for process in processes:
        process.stdout.readline()  # its imports are done
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    queries = [entry.query for entry in read_entries("town")]
    for author in "ab":
        assert [int(query["number"]) for query in queries if query["author"] == author] == list(range(25))


def test_format_1_is_read():
    entry = {
        "id": "1",
        "path": "/hotspots",
        "dataset": "town",
        "query": {},
        "note": "a",
        "by": "",
        "saved": "2024-10-01",
    }
    get_playlist_path("town").write_text(json.dumps({"format": 1, "entries": [entry]}))
    assert read_notes() == "a"


@pytest.mark.parametrize(
    "change", [{"path": "/nowhere"}, {"query": {"density": 3}}, {"query": None}, {"saved": "never"}, {"id": None}]
)
def test_damaged_entry_is_reported_and_survives_edits(change):
    for note in "abc":
        publish_entry("town", "/hotspots", {"selected": note}, note)
    path = get_playlist_path("town")
    record = json.loads(path.read_text())
    record["entries"][1] |= change
    path.write_text(json.dumps(record))
    publish_entry("town", "/overview", {}, "d")
    move_entry("town", record["entries"][2]["id"], -1)
    remove_entry("town", record["entries"][0]["id"])
    assert read_notes() == "cd"
    assert list_playlist_faults("town") == ["Entry 2 of playlists/town.json is damaged, and is not shown."]
    assert json.loads(path.read_text())["entries"][1] == record["entries"][1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "playlists/town.json was stored by a newer Epicarta"),
        *((text, "playlists/town.json is damaged") for text in ('{"form', "", "[]", "{}", '{"format": "1"}')),
        ('{"format": 1, "entries": 3}', "playlists/town.json is damaged"),
    ],
)
def test_unreadable_file_is_not_overwritten(text, message):
    get_playlist_path("town").write_text(text)
    with pytest.raises(InputError, match=message):
        publish_entry("town", "/hotspots", {})
    assert get_playlist_path("town").read_text() == text


def test_note_over_length_limit_is_refused():
    with pytest.raises(InputError, match="300 characters"):
        publish_entry("town", "/hotspots", {}, "x" * 301)
    assert read_notes() == ""
