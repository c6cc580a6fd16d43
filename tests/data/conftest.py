import pytest

from tests.support.drafts import FIRST_EXPORT, create_draft
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    """A data directory that no other test uses."""
    directory = tmp_path / "home"
    monkeypatch.setenv("EPICARTA_HOME", str(directory))
    return directory


@pytest.fixture
def stored_name(empty_home):
    """The name of a dataset with one version, `FIRST_EXPORT`, in the empty data directory."""
    files = {"cases.csv": FIRST_EXPORT, "areas.geojson": build_square_boundaries("AB"), "unused.csv": "secret"}
    return create_draft(files, {"name": "../Köln: flu", "cases": COUNTS, "boundaries": BOUNDARIES}).save_version()
