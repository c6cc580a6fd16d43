"""The demo's areas and their expected daily cases: two waves, driver areas with followers, and deviants."""

from dataclasses import dataclass
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

from epicarta.data.builders.geometry import FloatArray


class Wave(NamedTuple):
    """A Gaussian epidemic wave."""

    peak_day: int
    sd_days: int
    attack_rate: float


DATES = pd.date_range("2024-03-04", "2024-11-10", unit="s")
WAVES = (Wave(72, 26, 0.016), Wave(236, 28, 0.022))
WAVE_SPEED_KM_PER_DAY = 25
BASELINE_DAILY_RATE = 4e-5  # cases per person between the waves
KM_PER_DEGREE = np.array([88.0, 111.0])  # of longitude and latitude
CITY_POPULATIONS = {"Jefferson": 340_000, "Fayette": 240_000, "Kenton": 130_000, "Warren": 230_000, "Daviess": 210_000}
DRIVER_NAMES = ["Jefferson", "Fayette", "Warren", "Daviess"]
FOLLOWERS_PER_DRIVER = 14
DEVIANT_COUNT = 3
DEVIANT_DAILY_FACTOR = 0.9
DEVIANT_DECLINE_START = len(DATES) - 15  # index of the last day before the decline
DRIVER_NOISE_SD = 0.55  # of log daily cases; a driver's followers share its noise
LOCAL_NOISE_SD = 0.15  # of log daily cases, independent between areas


@dataclass(frozen=True)
class Region:
    """The areas and their planted roles. Arrays and indices follow the rows of `outlines`."""

    outlines: gpd.GeoDataFrame
    centroids: FloatArray  # (areas, 2): longitude and latitude
    distances_km: FloatArray  # (areas, areas)
    population: FloatArray
    followers_by_driver: dict[int, np.ndarray]
    deviant_indices: np.ndarray


def simulate_region(outlines: gpd.GeoDataFrame, rng: Generator) -> Region:
    """Return `outlines` with populations drawn from `rng`, and with drivers, followers and deviants assigned.

    The deviants are the most populous areas that are not cities, and a driver's followers are its nearest areas.
    """
    centroids = shapely.get_coordinates(shapely.centroid(outlines.geometry.to_numpy()))
    distances_km = np.linalg.norm((centroids[:, None] - centroids) * KM_PER_DEGREE, axis=2)
    population = outlines["name"].map(CITY_POPULATIONS).to_numpy(float, copy=True)
    is_rural = np.isnan(population)
    population[is_rural] = rng.lognormal(10.1, 0.55, is_rural.sum()).round()

    driver_indices = pd.Index(outlines["name"]).get_indexer(DRIVER_NAMES)
    deviant_indices = np.argsort(np.where(is_rural, -population, 0))[:DEVIANT_COUNT]
    is_unassigned = ~np.isin(np.arange(len(outlines)), [*driver_indices, *deviant_indices])
    followers_by_driver = {}
    for driver in driver_indices:
        followers = np.argsort(np.where(is_unassigned, distances_km[driver], np.inf))[:FOLLOWERS_PER_DRIVER]
        followers_by_driver[driver] = followers
        is_unassigned[followers] = False
    return Region(outlines, centroids, distances_km, population, followers_by_driver, deviant_indices)


def simulate_area_table(region: Region, rng: Generator) -> pd.DataFrame:
    """Return the code, group, population and covariates of each area of `region`, with noise from `rng`.

    The covariates are noisy functions of two latent factors, urbanicity and deprivation. Drivers are commuter hubs.
    """
    log_population = np.log(region.population)
    urbanicity = (log_population - log_population.mean()) / log_population.std()
    deprivation, *noise = rng.normal(size=(10, len(log_population)))
    is_driver = np.isin(np.arange(len(log_population)), list(region.followers_by_driver))
    groups = pd.qcut(region.centroids[:, 0], 4, labels=["West", "West Central", "East Central", "East"])
    columns = {
        "county": region.outlines["code"],
        "region": groups.astype(str),
        "population": region.population.astype(int),
        "pct_urban": 100 / (1 + np.exp(0.4 - urbanicity - 0.4 * noise[0])),
        "minutes_to_hospital": 24 * np.exp(-0.3 * urbanicity + 0.15 * noise[1]),
        "pct_65_plus": 18 - 1.5 * urbanicity + 1.5 * noise[2],
        "pct_poverty": 17 + 4 * deprivation + noise[3],
        "unemployment_rate": 5.5 + deprivation + 0.5 * noise[4],
        "median_income": 52_000 * np.exp(0.08 * urbanicity - 0.15 * deprivation + 0.05 * noise[5]),
        "household_size": 2.5 + 0.08 * deprivation + 0.1 * noise[6],
        "pct_inbound_commuters": 18 + 24 * is_driver + 4 * noise[7],
        "pct_vaccinated": 58 - 3 * deprivation + 5 * noise[8],
    }
    return pd.DataFrame(columns).round(2)


def simulate_expected_cases(region: Region, area_table: pd.DataFrame, rng: Generator) -> FloatArray:
    """Return the expected cases in `region`, shape (days, areas), with noise from `rng`.

    Each wave spreads from one driver, and its attack rate increases with the poverty in `area_table`.
    """
    area_count = len(area_table)
    days = np.arange(len(DATES))[:, None]
    spatial_kernel = np.exp(-((region.distances_km / 60) ** 2))
    poverty_effect = 0.04 * (area_table["pct_poverty"].to_numpy() - 17)
    daily_rate = np.full((len(DATES), area_count), BASELINE_DAILY_RATE)
    for origin, wave in zip(region.followers_by_driver, WAVES, strict=False):
        spatial_effect = spatial_kernel @ rng.normal(size=area_count) / np.linalg.norm(spatial_kernel, axis=1)
        attack_rates = wave.attack_rate * np.exp(0.2 * spatial_effect + poverty_effect)
        days_after_peak = days - wave.peak_day - region.distances_km[origin] / WAVE_SPEED_KM_PER_DAY
        daily_rate += attack_rates * np.exp(-0.5 * (days_after_peak / wave.sd_days) ** 2) / (2.507 * wave.sd_days)
    log_noise = rng.normal(0, LOCAL_NOISE_SD, daily_rate.shape)
    for driver, followers in region.followers_by_driver.items():
        log_noise[:, driver] = rng.normal(-(DRIVER_NOISE_SD**2) / 2, DRIVER_NOISE_SD, len(DATES))
        log_noise[:, followers] += log_noise[:, [driver]]
    daily_rate[:, region.deviant_indices] *= 1.5 * DEVIANT_DAILY_FACTOR ** np.clip(
        days - DEVIANT_DECLINE_START, 0, None
    )
    weekday_factors = np.where(DATES.day_of_week < 5, 1.06, 0.85)[:, None]
    return np.asarray(daily_rate * np.exp(log_noise) * weekday_factors * area_table["population"].to_numpy())
