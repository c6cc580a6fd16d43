import pytest

from epicarta.models import hotspots, runner
from tests.support.factories import BOUNDARIES, POINTS, build_square_boundaries, create_dataset, simulate_town
from tests.support.hotspot_data import build_outbreak_counts
from tests.support.strips import create_strip_dataset


@pytest.fixture(scope="session")
def demo_fit(demo):
    return runner.run(hotspots.fit, demo, hotspots.Settings())


@pytest.fixture(scope="session")
def paper_fit(demo):
    return runner.run(hotspots.fit, demo, hotspots.Settings(rule="paper"))


@pytest.fixture(scope="session")
def town_dataset(tmp_path_factory):
    """One wave of located cases in the areas A and B, which have boundaries, populations and groups."""
    files = {
        "cases.csv": simulate_town(),
        "areas.geojson": build_square_boundaries("AB"),
        "populations.csv": "code,pop,county\nA,50000,X\nB,20000,Y",
    }
    areas = [{"file": "populations.csv", "key": "code", "population": "pop", "group": "county"}]
    return create_dataset(tmp_path_factory.mktemp("town"), files, cases=POINTS, boundaries=BOUNDARIES, areas=areas)


@pytest.fixture(scope="session")
def outbreak_dataset(tmp_path_factory):
    """The weekly `build_outbreak_counts`, in areas of 10,000 people."""
    return create_strip_dataset(tmp_path_factory.mktemp("outbreaks"), build_outbreak_counts(), 7)


@pytest.fixture(scope="session")
def outbreak_fit(outbreak_dataset):
    return hotspots.fit(outbreak_dataset)
