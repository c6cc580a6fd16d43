import pytest

from epicarta.models import driver_traits
from tests.support.dominance_panels import create_panel_dataset, simulate_covariates, simulate_planted_panel
from tests.support.redaction import assert_new_fields_are_withheld


@pytest.mark.usefixtures("small_forests")
def test_shared_fit_has_only_plotted_figures(tmp_path):
    covariates, is_driver = simulate_covariates(0, area_count=12, driver_count=4, covariate_count=120)
    dataset = create_panel_dataset(tmp_path, simulate_planted_panel(0, 4, area_count=12), covariates)
    result = driver_traits.compare_groups(covariates, is_driver, driver_traits.Settings())
    shared_result = driver_traits.redact_result(result, dataset, driver_traits.Thresholds())
    assert list(shared_result.importance) == ["importance", "top_30_share", "permutation", "difference_sd"]
    assert len(shared_result.importance) == 30 < len(result.importance)
    assert driver_traits.format_headline(shared_result) == driver_traits.format_headline(result)
    assert_new_fields_are_withheld(driver_traits, result, dataset)
