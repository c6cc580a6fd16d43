import numpy as np
import pytest

from epicarta.data.load import load_dataset
from tests.support.factories import BOUNDARIES, POINTS, build_square_boundaries, simulate_town, write_dataset
from tests.support.strips import create_strip_dataset


@pytest.fixture(scope="session")
def town_path(tmp_path_factory):
    """The file of a private dataset of located cases."""
    files = {
        "cases.csv": simulate_town(),
        "areas.geojson": build_square_boundaries("AB"),
        "groups.csv": "code,county\nA,X\nB,Y",
    }
    areas = [{"file": "groups.csv", "key": "code", "group": "county"}]
    return write_dataset(tmp_path_factory.mktemp("town"), files, cases=POINTS, boundaries=BOUNDARIES, areas=areas)


@pytest.fixture(scope="session")
def town(town_path):
    return load_dataset(town_path)


@pytest.fixture(scope="session")
def strip_path(tmp_path_factory):
    """The file of a dataset of weekly counts in 40 areas, three of which surge in the last week."""
    counts = np.full((13, 40), 50)
    counts[-1, 20:23] = 400
    directory = tmp_path_factory.mktemp("strip")
    create_strip_dataset(directory, counts, period_days=7)
    return directory / "dataset.toml"


@pytest.fixture(autouse=True)
def _relative_paths(monkeypatch):
    """Replace Dash's path helper, which needs an app."""
    monkeypatch.setattr("epicarta.pages.common.maps.get_relative_path", str)
