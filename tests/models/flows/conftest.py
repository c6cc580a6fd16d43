import pytest

from epicarta.data.load import load_dataset
from epicarta.models import flows, runner
from tests.support.cities import write_small_city


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    return write_small_city(tmp_path_factory.mktemp("city"))


@pytest.fixture(scope="session")
def city_result(city):
    return runner.run(flows.fit, load_dataset(city.path), flows.Settings())
