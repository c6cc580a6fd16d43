"""Simulated panels of counts (dates by areas), with and without drivers, and simulated covariates."""

from enum import StrEnum

import numpy as np
import pandas as pd

from tests.support.factories import MONDAY, create_dataset

WEEKDAY_FACTORS = np.array([1.3, 1.2, 1.1, 1.1, 1, 0.6, 0.4])


class NullModel(StrEnum):
    """A process in which no area drives another."""

    INDEPENDENT_CHANGES = "independent changes"
    INDEPENDENT_COUNTS = "independent counts"
    SPARSE_COUNTS = "sparse counts"
    WEEKDAY_REPORTING = "weekday reporting"
    COMMON_SHOCK = "common daily shock"
    COMMON_WAVE = "one shared wave"


def build_count_table(values):
    """Return `values` (days, areas) with dates from `MONDAY` and the area keys A0000, A0001 and so on."""
    dates = pd.date_range(MONDAY, periods=len(values), name="date", unit="s")
    return pd.DataFrame(values, dates, _build_area_keys(values.shape[1]))


def simulate_planted_panel(seed, driver_count, area_count=77, day_count=122, lead_days=0):
    """Return `area_count` random walks of `day_count` days, drawn with `seed`.

    The steps of each follower depend on those of one of the first `driver_count` areas, `lead_days` earlier.
    """
    rng = np.random.default_rng(seed)
    return _build_random_walks(_simulate_factor_model(rng, driver_count, area_count, day_count, lead_days))


def simulate_poisson_panel(seed, driver_count=5, area_count=77, day_count=122):
    """Return Poisson counts with mean 12, whose log rates are the steps of `simulate_planted_panel`.

    `seed`, `driver_count`, `area_count` and `day_count` have the same meaning as there.
    """
    rng = np.random.default_rng(seed)
    relative_rates = np.exp(0.4 * _simulate_factor_model(rng, driver_count, area_count, day_count, lead_days=0))
    return build_count_table(rng.poisson(12 * relative_rates / relative_rates.mean(axis=0)))


def simulate_null_panel(seed, null_model, area_count=77, day_count=122):
    """Return counts of `area_count` areas on `day_count` days from `null_model`, drawn with `seed`."""
    rng = np.random.default_rng(seed)
    if null_model is NullModel.INDEPENDENT_CHANGES:
        return _build_random_walks(rng.normal(size=(day_count, area_count)))
    days = np.arange(day_count)[:, None]
    area_sizes = rng.lognormal(0, 0.5, area_count)
    daily_means = {
        NullModel.INDEPENDENT_COUNTS: 20,
        NullModel.SPARSE_COUNTS: 0.3,
        NullModel.WEEKDAY_REPORTING: 20 * WEEKDAY_FACTORS[days % 7],
        NullModel.COMMON_SHOCK: 20 * rng.lognormal(0, 0.25, (day_count, 1)),
        NullModel.COMMON_WAVE: 1 + 80 * np.exp(-0.5 * ((days - day_count / 2) / 12) ** 2),
    }
    return build_count_table(rng.poisson(daily_means[null_model] * area_sizes, (day_count, area_count)))


def simulate_covariates(seed, area_count=74, driver_count=18, covariate_count=1378, informative_count=12):
    """Return `covariate_count` covariates of `area_count` areas in correlated groups, and whether each is a driver.

    The first `informative_count` covariates are higher in the first `driver_count` areas. They are drawn with `seed`.
    """
    rng = np.random.default_rng(seed)
    is_driver = np.arange(area_count) < driver_count
    factor_count = covariate_count // 3 + informative_count
    factors = rng.normal(size=(area_count, factor_count))
    factors[:, :informative_count] += is_driver[:, None] * np.linspace(2, 0.8, informative_count)
    copies = factors[:, rng.integers(informative_count, factor_count, covariate_count - factor_count)]
    values = np.hstack([factors, copies + rng.normal(0, 0.25, copies.shape)])
    area_keys = _build_area_keys(area_count)
    names = [f"x{index}" for index in range(covariate_count)]
    return pd.DataFrame(values, area_keys, names), pd.Series(is_driver, area_keys)


def create_panel_dataset(directory, counts, covariates=None, **spec):
    """Write `counts`, any `covariates` and the other keys of `spec` to `directory`, and return the loaded dataset."""
    files = {"cases.csv": counts.reset_index()}
    cases = {"file": "cases.csv", "layout": "areas-across", "date": "date", "cumulative": False}
    if covariates is not None:
        files["areas.csv"] = covariates.reset_index(names="code")
        spec["areas"] = {"file": "areas.csv", "key": "code"}
    return create_dataset(directory, files, cases=cases, **spec)


def _build_area_keys(area_count):
    return [f"A{index:04}" for index in range(area_count)]


def _build_random_walks(steps):
    return build_count_table((5000 + 30 * steps.cumsum(axis=0)).round())


def _simulate_factor_model(rng, driver_count, area_count, day_count, lead_days):
    """Return standard normal drivers, then followers: one driver times a loading from 0.5 to 1, plus unit noise."""
    follower_count = area_count - driver_count
    shocks = rng.normal(size=(day_count + lead_days, driver_count))
    loadings = rng.uniform(0.5, 1, follower_count)
    signals = shocks[:day_count, np.arange(follower_count) % driver_count] * loadings
    return np.hstack([shocks[lead_days:], signals + rng.normal(size=signals.shape)])
