import pytest

from epicarta.models.driver_traits import forests


@pytest.fixture
def small_forests(monkeypatch):
    """Fewer trees in each forest. The browser and command-line tests use the real number."""
    monkeypatch.setattr(forests, "TREES_PER_FOREST", 150)
    monkeypatch.setattr(forests, "TREES_PER_FOLD", 50)
