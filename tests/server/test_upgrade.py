"""A data directory that release 0.2.0 wrote still opens. Never regenerate the fixture with newer code.

It holds a simulated dataset with 15 cases a day, stored with 14 days and updated to 21.
"""

import shutil
from pathlib import Path

import pytest

from epicarta.data.load import load_dataset
from epicarta.data.storage.catalog import get_served_datasets
from epicarta.data.storage.versions import list_versions
from epicarta.server.auth.accounts import Role, authenticate_password, authenticate_token, read_accounts
from epicarta.server.publishing.playlist import read_entries
from tests.support.client import PASSWORD

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures/data_directory_0_2_0"
DATASET_NAME = "simulated-town"
SCREEN_TOKEN = "-mSECt9Th_EnTq_dqSgzVZttmUS3abC0Wonxd2vrJA4"


@pytest.fixture(autouse=True)
def released_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(shutil.copytree(FIXTURE_DIRECTORY, tmp_path / "home")))


def test_stored_dataset_opens_with_both_versions():
    assert DATASET_NAME in get_served_datasets()
    case_counts = [load_dataset(version).cases.curve().sum() for version in list_versions(DATASET_NAME)]
    assert case_counts == [14 * 15, 21 * 15]
    current_dataset = load_dataset(DATASET_NAME)
    assert (current_dataset.name, str(current_dataset.last_date)) == ("Simulated town", "2021-03-21")


def test_playlist_keeps_order_queries_and_notes():
    entries = [(entry.path, entry.query, entry.note) for entry in read_entries(DATASET_NAME)]
    assert entries == [("/hotspots", {"as_of": "2021-03-14"}, "Act in Area A"), ("/overview", {}, "")]


def test_accounts_keep_roles_password_and_screen_token():
    roles = {name: account.role for name, account in read_accounts().items()}
    assert roles == {"chief": Role.ANALYST, "deputy@health.example": Role.VIEWER, "lobby": Role.SCREEN}
    assert authenticate_password("chief", PASSWORD).name == "chief"
    assert authenticate_token(SCREEN_TOKEN).name == "lobby"
