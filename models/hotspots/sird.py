"""Least-squares fit of a susceptible-infectious-recovered-deceased (SIRD) model to an epidemic curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray

INFECTIOUS_DAYS = 7  # assumed, because one curve cannot identify both the infectious period and R0


@dataclass(frozen=True)
class SirdFit:
    """A fitted SIRD model. Without deaths it is an SIR model, and the fields about deaths are None."""

    cases: pd.Series  # fitted incident cases
    deaths: pd.Series | None  # fitted incident deaths
    reproduction_number: float
    susceptible_pool: float  # susceptible people who would be reported if infected
    fatality_ratio: float | None
    r_squared: float


def fit_sird(cases: pd.Series, deaths: pd.Series | None, period_days: int, population: float | None) -> SirdFit:
    """Return the model fitted by least squares to the square roots of incident `cases`, one value per `period_days`.

    `deaths`, on the same index, determine the fatality ratio. The susceptible pool is always fitted, with
    `population` as its upper bound, because only some infections are reported. NaN counts are ignored.
    """
    from scipy.optimize import least_squares  # deferred: with scipy.integrate it delays the first map by 0.3 s

    observed = cases.to_numpy()
    is_known = ~np.isnan(observed)
    times = np.arange(len(observed) + 1) * period_days / INFECTIOUS_DAYS

    def compute_residuals(log_parameters: FloatArray) -> FloatArray:
        infections, _ = _solve_sir(log_parameters, times)
        return np.asarray(np.sqrt(infections[is_known].clip(0) + 0.25) - np.sqrt(observed[is_known] + 0.25))

    total_cases = observed[is_known].sum()
    lower_bounds = np.log([0.3, 1e-12, total_cases / 2])
    upper_bounds = np.log([12, 0.5, max(population or 1000 * total_cases, total_cases)])
    peak_time = times[1 + cases.rolling(7 // period_days, 1).mean().argmax()]
    candidates = np.clip(_build_initial_guesses(peak_time, total_cases), lower_bounds + 1e-6, upper_bounds - 1e-6)
    initial_guess = min(candidates, key=lambda candidate: (compute_residuals(candidate) ** 2).sum())
    log_parameters = least_squares(
        compute_residuals, initial_guess, bounds=(lower_bounds, upper_bounds), diff_step=1e-4, ftol=1e-6, max_nfev=60
    ).x

    infections, removals = (pd.Series(flow, cases.index) for flow in _solve_sir(log_parameters, times))
    fatality_ratio = None
    if deaths is not None and deaths.sum():
        fatality_ratio = float(deaths.sum() / removals[deaths.notna()].sum())
    residual_sum_of_squares = ((cases - infections) ** 2).sum()
    total_sum_of_squares = ((cases - cases.mean()) ** 2).sum()
    return SirdFit(
        cases=infections,
        deaths=None if fatality_ratio is None else fatality_ratio * removals,
        reproduction_number=float(np.exp(log_parameters[0])),
        susceptible_pool=float(np.exp(log_parameters[2])),
        fatality_ratio=fatality_ratio,
        r_squared=float(1 - residual_sum_of_squares / max(total_sum_of_squares, 1e-9)),
    )


def _build_initial_guesses(peak_time: float, total_cases: float) -> list[FloatArray]:
    """Return log parameters of epidemics that grow by a factor of e², e⁵ and e⁹ between time 0 and `peak_time`."""
    return [
        np.log([1 + min(log_growth / peak_time, 9), np.exp(-log_growth) / 10, total_cases * 2])
        for log_growth in (2, 5, 9)
    ]


def _solve_sir(log_parameters: FloatArray, times: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the incident infections and removals between consecutive `times`, which are in infectious periods.

    `log_parameters` holds the logarithms of R0, the initial infectious fraction and the susceptible pool. Since the
    susceptible fraction is exp(-R0 × removed), the system reduces to one equation for the removed fraction.
    """
    from scipy.integrate import odeint  # deferred, as in `fit_sird`

    reproduction_number, initial_infectious, susceptible_pool = np.exp(log_parameters)

    def compute_removal_rate(removed: FloatArray, _time: float) -> FloatArray:
        rate: FloatArray = initial_infectious - np.expm1(-reproduction_number * removed) - removed
        return rate

    removed = odeint(compute_removal_rate, 0.0, times, rtol=1e-7, atol=1e-8 * initial_infectious)[:, 0]
    infections = -susceptible_pool * np.diff(np.expm1(-reproduction_number * removed))
    return infections, susceptible_pool * np.diff(removed)
