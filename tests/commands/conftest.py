import pytest

from tests.support.factories import simulate_town


@pytest.fixture(scope="module")
def town_cases():
    return simulate_town()
