import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from epicarta.models.hotspots.sird import INFECTIOUS_DAYS, fit_sird

SUSCEPTIBLE_POOL = 80_000
FATALITY_RATIO = 0.02


def simulate_sird(reproduction_number):
    """Return 200 days of incident cases and deaths from the four SIRD equations."""
    removal_rate = 1 / INFECTIOUS_DAYS

    def compute_derivatives(_time, state):
        susceptible, infectious, _recovered, _deceased = state
        infections = reproduction_number * removal_rate * susceptible * infectious / SUSCEPTIBLE_POOL
        removals = removal_rate * infectious
        return [-infections, infections - removals, (1 - FATALITY_RATIO) * removals, FATALITY_RATIO * removals]

    solution = solve_ivp(compute_derivatives, (0, 200), [SUSCEPTIBLE_POOL, 20, 0, 0], t_eval=range(201), rtol=1e-9)
    susceptible, _, _, deceased = solution.y
    dates = pd.date_range("2021-01-01", periods=200)
    return pd.Series(-np.diff(susceptible), dates), pd.Series(np.diff(deceased), dates)


@pytest.mark.parametrize(("reproduction_number", "population"), [(1.4, None), (2.2, 5_000_000)])
def test_fit_sird_recovers_simulated_parameters(reproduction_number, population):
    cases, deaths = simulate_sird(reproduction_number)
    model = fit_sird(cases, deaths, 1, population)
    assert model.reproduction_number == pytest.approx(reproduction_number, rel=0.005)
    assert model.susceptible_pool == pytest.approx(SUSCEPTIBLE_POOL, rel=0.005)
    assert model.fatality_ratio == pytest.approx(FATALITY_RATIO, rel=0.005)
    np.testing.assert_allclose(model.deaths, deaths, atol=0.01 * deaths.max())
    assert fit_sird(cases, None, 1, population).fatality_ratio is None
