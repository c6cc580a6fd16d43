import pytest

from epicarta.models import deviants
from epicarta.models.deviants import analysis
from tests.support.deviant_panels import simulate_panel
from tests.support.dominance_panels import create_panel_dataset


@pytest.fixture(scope="session")
def panel():
    """80 areas, of which the first two are deviants."""
    return simulate_panel(0, deviant_count=2, area_count=80, shape=40)


@pytest.fixture(scope="session")
def panel_dataset(panel, tmp_path_factory):
    return create_panel_dataset(tmp_path_factory.mktemp("deviants"), *panel)


@pytest.fixture(scope="session")
def fit_without_forests():
    """`deviants.fit` without the model comparison, which takes most of its time and affects no status."""

    def fit_ranking(dataset, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(analysis, "compare_models", lambda *_: None)
            return deviants.fit(dataset, deviants.Settings(**settings))

    return fit_ranking


@pytest.fixture(scope="session")
def panel_fit(panel_dataset, fit_without_forests):
    return fit_without_forests(panel_dataset)
