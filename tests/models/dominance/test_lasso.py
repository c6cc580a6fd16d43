import numpy as np
import pandas as pd
import pytest

from epicarta.models.dominance import Measure, lasso
from epicarta.models.dominance.lasso import compute_penalty_level, fit_rigorous_lasso
from epicarta.models.dominance.network import NetworkEstimator
from epicarta.models.dominance.panel import build_panel, standardize_rows
from tests.support import lasso_oracle
from tests.support.dominance_panels import simulate_planted_panel, simulate_poisson_panel
from tests.support.real_data import DATA_DIRECTORY

HDM_DIRECTORY = DATA_DIRECTORY / "rigorous-lasso-oracle"


@pytest.mark.slow
@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    ("panel_name", "estimator", "tolerance"), [("sim", "post", 1e-8), ("flu", "post", 1e-8), ("sim", "lasso", 1e-4)]
)
def test_lasso_matches_hdm(panel_name, estimator, tolerance):
    panel = pd.read_csv(HDM_DIRECTORY / f"{panel_name}_input.csv")
    key_types = {"response": str, "predictor": str}
    links = pd.read_csv(HDM_DIRECTORY / f"{panel_name}_{estimator}_coefficients.csv", dtype=key_types)
    expected_coefficients = links.pivot(index="response", columns="predictor", values="beta")
    expected_coefficients = expected_coefficients.reindex(panel.columns, columns=panel.columns).fillna(0)
    expected_units = pd.read_csv(HDM_DIRECTORY / f"{panel_name}_{estimator}_units.csv")

    result = fit_rigorous_lasso(panel.to_numpy().T, is_post_lasso=estimator == "post")
    np.testing.assert_array_equal(result.coefficients.toarray() != 0, expected_coefficients != 0)
    np.testing.assert_allclose(result.coefficients.toarray(), expected_coefficients, rtol=0, atol=tolerance)
    np.testing.assert_allclose(result.residual_variance, expected_units["residual_variance"], atol=tolerance)
    assert compute_penalty_level(len(panel), panel.shape[1] - 1) == pytest.approx(expected_units["lambda0"][0])


@pytest.mark.slow
@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("panel_name", ["sim", "flu"])
@pytest.mark.parametrize(
    ("measure", "column"), [(Measure.COEFFICIENTS, "beta_l1"), (Measure.CONCENTRATION, "kappa_l1_full")]
)
def test_norms_match_hdm(panel_name, measure, column):
    series = pd.read_csv(HDM_DIRECTORY / f"{panel_name}_input.csv").to_numpy().T
    expected_norms = pd.read_csv(HDM_DIRECTORY / f"{panel_name}_post_units.csv")[column]
    norms = NetworkEstimator(lag_count=0, measure=measure, bandwidth=1).fit_network(series).norms
    np.testing.assert_allclose(norms, expected_norms, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("seed", "bandwidth"), [(0, 1), (1, 4)])
def test_lasso_matches_oracle(seed, bandwidth):
    counts = simulate_poisson_panel(seed, driver_count=3, area_count=30, day_count=90)
    series = build_panel(counts, 1).series.to_numpy()
    expected = lasso_oracle.fit_network(series, bandwidth=bandwidth)
    assert np.count_nonzero(expected) > len(series) / 2
    np.testing.assert_allclose(
        fit_rigorous_lasso(series, bandwidth=bandwidth).coefficients.toarray(), expected, atol=1e-9
    )


def test_lasso_matches_oracle_in_every_block():
    counts = simulate_poisson_panel(2, driver_count=27, area_count=270, day_count=90)
    series = build_panel(counts, 1).series.to_numpy()
    coefficients = fit_rigorous_lasso(series).coefficients.toarray()
    rows = [*range(0, lasso.BLOCK_SIZE, 8), *range(lasso.BLOCK_SIZE - 1, len(series))]
    assert rows[-1] >= lasso.BLOCK_SIZE
    assert np.count_nonzero(coefficients[rows]) > len(rows) / 2
    for row in rows:
        expected = lasso_oracle.fit_regression(np.delete(series, row, axis=0).T, series[row])
        np.testing.assert_allclose(coefficients[row], np.insert(expected, row, 0), atol=1e-9)


def test_lags_of_response_are_not_penalized():
    area_count = 15
    driver_count = 3
    series = build_panel(simulate_planted_panel(0, driver_count, area_count, lead_days=2), 1).series.to_numpy()
    responses = standardize_rows(series[:, 2:])
    lagged_series = standardize_rows(np.vstack([series[:, 1:-1], series[:, :-2]]))
    coefficients = fit_rigorous_lasso(responses, lagged_series).coefficients.toarray()
    for area in range(area_count):
        self_indices = [area, area + area_count]
        predictors = np.delete(lagged_series, self_indices, axis=0).T
        expected = lasso_oracle.fit_regression(predictors, responses[area], controls=lagged_series[self_indices].T)
        np.testing.assert_allclose(np.delete(coefficients[area], self_indices), expected, atol=1e-9)
        assert coefficients[area, self_indices].all()
    second_lag_driver_coefficients = coefficients[driver_count:, area_count : area_count + driver_count]
    assert second_lag_driver_coefficients.max(axis=1).mean() > 0.4


def test_lasso_handles_constant_and_collinear_series():
    series = np.random.default_rng(0).normal(size=(8, 60))
    series[1] = series[0]
    series[2] = -series[0]
    series[3] = 0
    coefficients = fit_rigorous_lasso(standardize_rows(series)).coefficients.toarray()
    np.testing.assert_allclose(np.abs(coefficients).sum(axis=1)[:4], [1, 1, 1, 0], atol=1e-6)
