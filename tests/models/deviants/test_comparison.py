import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from epicarta.models import deviants
from epicarta.models.deviants import Settings
from tests.support.deviant_panels import list_areas_with_status
from tests.support.dominance_panels import create_panel_dataset

pytestmark = pytest.mark.slow  # the forest kernel is compiled on first use


def compute_leave_one_out_r2(predictors, outcome):
    predictions = cross_val_predict(LinearRegression(), predictors.to_numpy(), outcome.to_numpy(), cv=LeaveOneOut())
    return r2_score(outcome, predictions)


def test_unpenalized_inhibition_model_matches_ordinary_least_squares(panel_dataset):
    settings = Settings(measure="inhibition", penalty="none", peer_groups=1, predictors="x0,x5")
    result = deviants.fit(panel_dataset, settings)
    areas = result.ranking.areas.dropna(subset="residual")
    predictors = result.peers.predictors.join(areas["prior_growth"], how="inner")
    outcome = areas["inhibition"]
    reference = LinearRegression().fit(predictors, outcome)
    full_r2 = compute_leave_one_out_r2(predictors, outcome)
    reduced_r2 = compute_leave_one_out_r2(predictors.drop(columns="x0"), outcome)

    metrics = result.comparison.metrics.loc["1"]
    first_predictor = result.comparison.predictors.loc["1", "x0"]
    assert metrics["r2_linear_in"] == pytest.approx(reference.score(predictors, outcome))
    assert metrics["r2_linear_out"] == pytest.approx(full_r2)
    assert first_predictor["coefficient"] == pytest.approx(reference.coef_[0], rel=1e-5)
    assert first_predictor["linear_importance"] == pytest.approx(full_r2 - reduced_r2, abs=1e-6)
    candidates = list_areas_with_status(deviants.classify(result), "candidate")
    assert candidates == sorted(areas["residual"].nsmallest(2).index)


def test_both_importances_rank_planted_covariate_first(tmp_path, panel):
    masks = np.random.default_rng(1).normal(size=80)
    covariates = panel.covariates.assign(masks=masks)
    counts = panel.counts.copy()
    counts.iloc[-7:] = (counts.iloc[-7:] * np.exp(-0.4 * masks)).round().astype(int)
    result = deviants.fit(create_panel_dataset(tmp_path, counts, covariates), Settings(peer_groups=1))
    predictors = result.comparison.predictors.loc["1"]
    assert predictors[["linear_importance", "forest_importance"]].idxmax().tolist() == ["masks", "masks"]
    assert predictors.at["masks", "coefficient"] == pytest.approx(-0.4 * covariates["masks"].std(), abs=0.08)
