import pytest

from epicarta.data.load import load_dataset
from epicarta.models import deviants
from epicarta.models.deviants import Settings, comparison

pytestmark = pytest.mark.slow

GERMANY_SPEC = {
    "cases": {
        "file": "germany-districts/original/cases-rki-by-ags_19082020.txt",
        "layout": "dates-across",
        "area": "time_iso8601",
        "cumulative": True,
    },
    "boundaries": {"file": "germany-districts/districts.geojson", "key": "AGS", "label": "GEN"},
    "areas": {"file": "germany-districts/districts.csv", "key": "ags", "population": "population"},
}
APRIL_WINDOW = {"start": "2020-04-01", "end": "2020-04-14"}
PAPER_SETTINGS = {
    "measure": "inhibition",
    "penalty": "none",
    "peer_groups": 5,
    "first_index": "settlement_density,pct_farm_forest,pct_1_2_family_houses,population_potential_approx,"
    "minutes_to_major_centre",
    "second_index": "unemployment_rate,gross_wage,household_income,tax_capacity,net_migration,life_expectancy,"
    "pct_school_dropouts",
    "predictors": "population_density,hospital_beds_per_1000,nursing_home_places_per_10000,mean_age_approx,"
    "pct_households_with_children",
}
REGEN_KEY = "09276"  # a spike: its weekly cases were 13, 57 and 21


@pytest.fixture(scope="module")
def germany(real):
    return load_dataset(real("germany", GERMANY_SPEC))


def test_paper_settings_match_reconstruction_for_germany(germany, monkeypatch):
    """The bounds are those of an independent reconstruction of the paper, widened for the choice of predictors."""
    monkeypatch.setattr(comparison, "_compute_importances", lambda *_: 0)  # slow, and drawn after the checked forests
    result = deviants.fit(germany, Settings(**APRIL_WINDOW, **PAPER_SETTINGS))
    metrics = result.comparison.metrics
    group_metrics = metrics.drop("all")
    assert metrics.at["all", "areas"] == pytest.approx(353, abs=5)
    assert metrics.at["all", "r2_linear_in"] == pytest.approx(0.013, abs=0.015)
    assert len(group_metrics) == 5
    assert group_metrics["r2_linear_in"].round(2).between(0.01, 0.27).all()
    assert group_metrics["r2_forest_in"].between(0.75, 0.88).all()
    assert (group_metrics[["r2_linear_out", "r2_forest_out"]] < 0.05).all(axis=None)
    assert deviants.classify(result).at[REGEN_KEY, "status"] == "candidate"


def test_default_settings_name_only_falling_german_districts(germany, fit_without_forests):
    top_areas = deviants.named(deviants.classify(fit_without_forests(germany, **APRIL_WINDOW)))
    assert len(top_areas) == 10
    assert (top_areas["change"] < top_areas["peers_change"]).all()
    assert REGEN_KEY not in top_areas.index


def test_default_window_of_weekly_influenza_is_end_of_last_season(real, fit_without_forests):
    result = fit_without_forests(load_dataset(real("flu")))
    table = deviants.classify(result)
    assert f"{result.ranking.end:%Y-%m}" == "2008-03"
    assert len(table) == 140
    assert (deviants.named(table)["change"] < 0).sum() >= 2
