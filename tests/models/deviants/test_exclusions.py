import numpy as np
import pytest

from epicarta.models import deviants
from tests.support.deviant_panels import list_areas_with_status
from tests.support.dominance_panels import create_panel_dataset


@pytest.fixture(scope="module")
def artifact_fit(tmp_path_factory, panel, fit_without_forests):
    """The panel, with one defect in each of the areas 2 to 10."""
    counts = panel.counts.astype(float)
    covariates = panel.covariates.copy()
    counts.iloc[:, 2:11] = 30
    counts.iloc[-9:, 2] = 0
    counts.iloc[-3:, 3] = 0
    counts.iloc[-17, 4] = 400
    counts.iloc[-18:-15, 5] = 200
    counts.iloc[-2, 6] = np.nan
    counts.iloc[:, 7] = 4
    counts.iloc[-21:, 8] = 1
    covariates.iloc[9] = np.nan
    counts.iloc[-14:-7, 10] = 60
    counts.iloc[-7:, 10] = 5
    return fit_without_forests(create_panel_dataset(tmp_path_factory.mktemp("artifacts"), counts, covariates))


def test_each_artifact_is_excluded_with_its_reason(artifact_fit):
    table = deviants.classify(artifact_fit)
    assert table["reason"].tolist()[2:10] == [
        "stopped reporting",
        "a gap in its latest reports",
        "reported a backlog",
        "a spike before the window",
        "missing counts",
        "never reached the start threshold",
        "too few cases",
        "missing covariates",
    ]
    assert list_areas_with_status(table, "deviant") == ["A0000", "A0001"]


def test_area_that_rises_before_falling_is_typical_despite_significant_score(artifact_fit):
    area = deviants.classify(artifact_fit).loc["A0010"]
    assert area["score"] < artifact_fit.ranking.chance_level
    assert area["status"] == "typical"


def test_area_without_covariates_has_no_peers(artifact_fit):
    assert deviants.learn_from(deviants.classify(artifact_fit), "A0009").empty
