import numpy as np
import pandas as pd
import pytest
from scipy.stats import gamma

from epicarta.models import rt
from epicarta.models.rt.cori import estimate_posterior
from tests.support.real_data import DATA_DIRECTORY

ORACLE_DIRECTORY = DATA_DIRECTORY / "rt-oracle"
WEIGHTS = np.array([0, 0.5, 0.3, 0.2])
requires_oracle = pytest.mark.skipif(not ORACLE_DIRECTORY.exists(), reason="EPICARTA_TEST_DATA has no rt-oracle")


def read_oracle(name):
    return pd.read_csv(ORACLE_DIRECTORY / f"{name}.csv", index_col="series")


@requires_oracle
def test_serial_interval_equals_epiestim():
    expected = read_oracle("serial_interval").loc["covid_germany", "weight"].to_numpy()
    np.testing.assert_allclose(rt.SerialInterval(4.7, 2.9).compute_weights()[: len(expected)], expected, atol=1e-11)


@requires_oracle
def test_posterior_equals_epiestim():
    all_counts, all_weights, all_expected = map(read_oracle, ["series", "serial_interval", "rt"])
    assert all_counts.index.nunique() == 7
    for name, rows in all_counts.groupby("series"):
        weights = all_weights.loc[name, "weight"].to_numpy()
        if name.startswith("covid"):
            weights = rt.SerialInterval(4.7, 2.9).compute_weights()
        expected = all_expected.loc[name].set_index("t_end")[["mean", "q025", "q975"]].dropna()
        actual = rt.estimate_rt(rows.set_index("t")[["cases"]], weights, 7).loc["cases"]
        np.testing.assert_allclose(actual.loc[expected.index, ["mean", "lower", "upper"]], expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("mean_days", [3, 4.7, 16])
@pytest.mark.parametrize("period_days", [1, 7])
def test_rt_of_exponential_growth_solves_euler_lotka_equation(mean_days, period_days):
    serial_interval = rt.SerialInterval(mean_days, mean_days / 2)
    daily_weights = serial_interval.compute_weights()
    expected = 1 / (daily_weights @ np.exp(-0.03 * np.arange(len(daily_weights))))
    counts = (1e4 * np.exp(0.03 * np.arange(140))).reshape(-1, period_days).sum(axis=1, keepdims=True)
    actual = rt.estimate_rt(pd.DataFrame(counts), serial_interval.compute_weights(period_days), 7 // period_days)
    assert actual["mean"].iloc[-1] == pytest.approx(expected, rel=0.01)


def test_unknown_count_removes_windows_that_depend_on_it():
    counts = pd.DataFrame({"A": np.full(30, 10.0)})
    counts.loc[12, "A"] = np.nan
    assert rt.estimate_rt(counts, WEIGHTS, 7).loc["A"].index.tolist() == [*range(7, 12), *range(22, 30)]


def test_interval_over_draws_matches_simulated_mixture():
    rng = np.random.default_rng(0)
    counts = np.full((20, 1), 50.0)
    change_draws = rng.gamma(8, 4, (4000, 1, 1)) * np.ones((2, 1))
    completed_counts = counts + np.pad(change_draws[:, :, 0].T, ((18, 0), (0, 0)))
    components = estimate_posterior(completed_counts, WEIGHTS, 7, np.array([19]))
    samples = gamma.rvs(components.shape, scale=1 / components.rate, random_state=rng)
    posterior = estimate_posterior(counts, WEIGHTS, 7, np.array([19]), change_draws)
    assert np.ravel(posterior.compute_interval()) == pytest.approx(np.quantile(samples, [0.025, 0.975]), rel=0.01)
