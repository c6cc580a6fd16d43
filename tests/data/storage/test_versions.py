import json

import pytest

from epicarta.data import load
from epicarta.data.errors import InputError
from epicarta.data.storage.catalog import get_dataset_titles, get_served_datasets
from epicarta.data.storage.versions import list_versions
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, create_draft, load_case_total
from tests.support.factories import COUNTS, write_dataset


def test_saved_draft_is_served_dataset_without_unused_files(stored_name):
    (version,) = list_versions(stored_name)
    assert stored_name == "köln-flu"
    assert load_case_total(stored_name) == load_case_total(version / "dataset.toml") == 5
    assert {path.name for path in version.iterdir()} == {".stored.json", "areas.geojson", "cases.csv", "dataset.toml"}
    assert list(get_served_datasets()) == ["demo", stored_name]


def test_name_collision_gets_numeric_suffix(stored_name):
    assert (
        create_draft({"cases.csv": SECOND_EXPORT}, {"name": "Köln flu", "cases": COUNTS}).save_version() == "köln-flu-2"
    )
    specs = dict.fromkeys(["köln-flu", "köln-flu-2"], load.load_dataset(stored_name).spec)
    assert list(get_dataset_titles(specs).values()) == ["demo", "../Köln: flu", "../Köln: flu (köln-flu-2)"]


def test_newer_format_is_rejected(stored_name):
    metadata_path = list_versions(stored_name)[-1] / ".stored.json"
    metadata = json.loads(metadata_path.read_text())
    assert metadata["format"] == 1
    metadata_path.write_text(json.dumps(metadata | {"format": 2}))
    with pytest.raises(InputError, match="stored by a newer Epicarta"):
        load.load_dataset(stored_name)


def test_format_1_loads(empty_home):
    files = {"cases.csv": FIRST_EXPORT, ".stored.json": '{"format": 1, "saved": "2025-01-02T10:00:00+00:00"}'}
    write_dataset(empty_home / "datasets/old/000001", files, cases=COUNTS)
    assert load_case_total("old") == 5


def test_load_after_restart_uses_disk_cache(stored_name, monkeypatch):
    load.clear_memory_cache()
    monkeypatch.delattr(load, "parse_dataset")
    assert load_case_total(stored_name) == 5
