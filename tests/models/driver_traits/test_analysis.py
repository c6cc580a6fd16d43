import numpy as np
import pytest

from epicarta.data.errors import InputError
from epicarta.models import driver_traits
from epicarta.models.driver_traits import Settings
from tests.support.dominance_panels import create_panel_dataset, simulate_covariates, simulate_planted_panel

pytestmark = pytest.mark.usefixtures("small_forests")


@pytest.mark.slow
@pytest.mark.parametrize("tuning", ["none", "validated"])
def test_informative_covariates_rank_first(tuning):
    covariates, is_driver = simulate_covariates(0, covariate_count=60, informative_count=3)
    result = driver_traits.compare_groups(covariates, is_driver, Settings(tuning=tuning))
    top_covariate = result.importance.iloc[0]
    assert set(result.importance.index[:3]) == {"x0", "x1", "x2"}
    assert result.auc > 0.9
    assert result.p_value == 1 / 60
    assert top_covariate["top_30_share"] == 1
    assert top_covariate["driver_mean"] == pytest.approx(covariates[top_covariate.name][is_driver].mean())
    roc_area = np.trapezoid(result.roc["true_positive_rate"], result.roc["false_positive_rate"])
    assert roc_area == pytest.approx(result.auc)
    assert result.confusion.sum(axis="columns").tolist() == [18, 56]
    assert "which is higher there" in driver_traits.format_headline(result)


def test_headline_reports_uninformative_covariates():
    covariates, is_driver = simulate_covariates(0, covariate_count=30, informative_count=0)
    result = driver_traits.compare_groups(covariates, is_driver, Settings())
    assert driver_traits.format_headline(result).startswith("The traits carry no signal")


def test_fit_rejects_too_few_drivers(tmp_path):
    covariates, _ = simulate_covariates(0, area_count=20, driver_count=1, covariate_count=9, informative_count=1)
    dataset = create_panel_dataset(tmp_path, simulate_planted_panel(0, 1, area_count=20), covariates)
    with pytest.raises(
        InputError, match="Too few drivers for a forest: it needs 4 areas in each class, and there are 1"
    ):
        driver_traits.fit(dataset)


def test_fit_requires_covariates(tmp_path):
    dataset = create_panel_dataset(tmp_path, simulate_planted_panel(0, 1, area_count=20))
    with pytest.raises(InputError, match="needs facts about the areas"):
        driver_traits.fit(dataset)
