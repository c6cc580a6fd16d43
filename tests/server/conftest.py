import json
from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from epicarta.server.auth.accounts import Role, add_account
from tests.support.client import PASSWORD
from tests.support.factories import BOUNDARIES, POINTS, build_square_boundaries, simulate_town, write_dataset


@pytest.fixture(scope="session")
def private_dataset_file(tmp_path_factory):
    """A line list that is served as `town`. It ends on a Wednesday, so the shared view ends before the analyst's."""
    cases = simulate_town().query("date <= '2021-05-12'")
    cases["id"] = "PATIENT-" + cases.index.astype("str")
    files = {"cases.csv": cases, "areas.geojson": build_square_boundaries("AB")}
    directory = tmp_path_factory.mktemp("data") / "town"
    return write_dataset(directory, files, cases=POINTS | {"case_id": "id"}, boundaries=BOUNDARIES)


@pytest.fixture(scope="module", autouse=True)
def isolated_home(tmp_path_factory):
    """A data directory for one module. An account in the session's directory would lock out every other test."""
    directory = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EPICARTA_HOME", str(directory))
        yield directory


@pytest.fixture(scope="module")
def accounts(isolated_home):
    """The accounts `viewer` and `analyst`, with the password `PASSWORD` under a hash that is fast to check."""
    generate_fast_hash = partial(generate_password_hash, method="pbkdf2:sha256:1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("epicarta.server.auth.accounts.generate_password_hash", generate_fast_hash)
        for name in ("viewer", "analyst"):
            add_account(name, Role[name.upper()], PASSWORD)


@pytest.fixture
def served_town(private_dataset_file, monkeypatch):
    """Serve `private_dataset_file` as `town` in the test's own process."""
    monkeypatch.setenv("EPICARTA_DATASETS", json.dumps({"town": str(private_dataset_file)}))
