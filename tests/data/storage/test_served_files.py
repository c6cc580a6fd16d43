"""Files that change while they are loaded or served."""

import json

import pytest

from epicarta.data import load
from epicarta.data.errors import InputError
from epicarta.data.storage import served_files
from epicarta.data.storage.cache import open_cache
from epicarta.data.storage.served_files import accept_files, load_served_file
from epicarta.server.deletion import delete_dataset
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, load_case_total
from tests.support.factories import COUNTS, write_dataset

pytestmark = pytest.mark.usefixtures("empty_home")


def simulate_restart(monkeypatch):
    load.clear_memory_cache()
    monkeypatch.setattr(served_files, "_served_files", {})


def load_served_total(spec_path):
    return load_served_file(spec_path).dataset.reports[0].total


def test_file_rewritten_during_load_is_not_cached_under_its_old_digest(tmp_path, monkeypatch):
    spec_path = write_dataset(tmp_path, {"cases.csv": SECOND_EXPORT}, cases=COUNTS)
    parse_dataset = load.parse_dataset

    def rewrite_and_parse(*arguments):
        (tmp_path / "cases.csv").write_text(FIRST_EXPORT)
        return parse_dataset(*arguments)

    monkeypatch.setattr(load, "parse_dataset", rewrite_and_parse)
    assert load_case_total(spec_path) == 25
    assert load_case_total(spec_path) == 5
    (tmp_path / "cases.csv").write_text(SECOND_EXPORT)
    simulate_restart(monkeypatch)
    assert load_case_total(spec_path) == 25


def test_files_with_one_base_name_stay_distinct(tmp_path):
    write_dataset(tmp_path / "deaths", {"cases.csv": FIRST_EXPORT})
    deaths = COUNTS | {"file": "deaths/cases.csv"}
    dataset = load.load_dataset(write_dataset(tmp_path, {"cases.csv": SECOND_EXPORT}, cases=COUNTS, deaths=deaths))
    assert [report.total for report in dataset.reports] == [25, 5]
    assert dataset.spec.deaths.file == "deaths/cases.csv"


@pytest.mark.parametrize("partial_text", ["", FIRST_EXPORT, SECOND_EXPORT[:-2]])
def test_half_written_file_is_held_until_it_is_complete(tmp_path, monkeypatch, partial_text):
    spec_path = write_dataset(tmp_path, {"cases.csv": SECOND_EXPORT}, cases=COUNTS)
    assert load_served_file(spec_path).held_update is None
    open_cache().clear()
    (tmp_path / "cases.csv").write_text(partial_text)
    assert load_served_total(spec_path) == 25
    simulate_restart(monkeypatch)
    assert load_served_total(spec_path) == 25
    assert load_served_file(spec_path).held_update.faults
    (tmp_path / "cases.csv").write_text(SECOND_EXPORT + "2021-03-09,B,3\n")
    assert load_served_total(spec_path) == 28
    assert load_served_file(spec_path).held_update is None


def test_accepted_data_outlast_the_deletion_of_another_dataset(tmp_path, monkeypatch, stored_name):
    spec_path = write_dataset(tmp_path / "served", {"cases.csv": SECOND_EXPORT}, cases=COUNTS)
    monkeypatch.setenv("EPICARTA_DATASETS", json.dumps({"flu": str(spec_path)}))
    load_served_file(spec_path)
    spec_path.with_name("cases.csv").write_text(FIRST_EXPORT)
    delete_dataset(stored_name)
    simulate_restart(monkeypatch)
    assert load_served_total(spec_path) == 25
    assert len(open_cache()) == 3  # the accepted digest, the accepted data and the held data


def test_held_files_go_live_once_accepted(tmp_path):
    spec_path = write_dataset(tmp_path, {"cases.csv": SECOND_EXPORT}, cases=COUNTS)
    load_served_file(spec_path)
    (tmp_path / "cases.csv").write_text(FIRST_EXPORT)
    accept_files(spec_path, load_served_file(spec_path).held_update.source_digest)
    assert load_served_total(spec_path) == 5


def test_dataset_that_became_private_is_not_served_from_its_public_copy(tmp_path):
    spec_path = write_dataset(tmp_path, {"cases.csv": SECOND_EXPORT}, cases=COUNTS, public=True)
    load_served_file(spec_path)
    write_dataset(tmp_path, {"cases.csv": ""}, cases=COUNTS)
    with pytest.raises(InputError, match="is empty"):
        load_served_file(spec_path)
