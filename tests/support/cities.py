"""Simulated epidemics among people who each have a home and a workplace."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.support.factories import BOUNDARIES, MONDAY, POINTS, build_square_boundaries, write_dataset

LINKED_COLUMNS = POINTS | {name: name for name in ("home", "visit", "visit_lat", "visit_lon")}
MARKUP = "<img src=x onerror=alert(1)>"
INFECTIOUSNESS_BY_DAY = np.array([0, 0.15, 0.25, 0.25, 0.15, 0.1, 0.06, 0.04, 0])  # days since onset


class SimulatedEpidemic(NamedTuple):
    """A line list, and the true probability of a case by day and place."""

    cases: pd.DataFrame
    true_probabilities: pd.DataFrame


class CityDataset(NamedTuple):
    """A line list, and the path of the dataset file that names it."""

    cases: pd.DataFrame
    path: Path


def simulate_epidemic(home_indices, work_indices, places, day_count, rng, growth):
    """Return a `SimulatedEpidemic` of `day_count` days, drawn from `rng`.

    `home_indices` and `work_indices` give each person's rows of `places`, which has `lat` and `lon`. In the 7 days
    after its onset a case infects people at its home, at its workplace and anywhere, in proportion to `growth`. With
    a `growth` of 0 there is no transmission: all people share one risk, which has two peaks.
    """
    place_count = len(places)
    person_count = len(home_indices)
    contact_rates = rng.gamma(4, 1 / 4, place_count)
    is_index_case = rng.random(person_count) < 1e-3
    onsets = np.where(is_index_case, rng.integers(0, 4, person_count), day_count)  # `day_count` means susceptible

    def compute_exposure(place_indices, infectiousness):
        occupant_counts = np.bincount(place_indices, minlength=place_count).clip(1)
        exposure = contact_rates * np.bincount(place_indices, infectiousness, place_count) / occupant_counts
        return exposure[place_indices]

    true_probabilities = np.zeros((day_count, place_count))
    for day in range(1, day_count):
        if growth:
            infectiousness = INFECTIOUSNESS_BY_DAY[(day - onsets).clip(0, 8)]
            home_exposure = compute_exposure(home_indices, infectiousness)
            work_exposure = compute_exposure(work_indices, infectiousness)
            risk = growth * (0.35 * home_exposure + 0.55 * work_exposure + 0.1 * infectiousness.mean())
        else:
            risk = 5e-4 + 0.007 * np.exp(-(((day / day_count - np.array([0.6, 0.88])) / 0.14) ** 2)).sum()
        force_of_infection = (onsets == day_count) * risk
        log_escape = np.log1p(-force_of_infection.clip(max=0.99))
        place_log_escape = sum(
            np.bincount(indices, log_escape, place_count) for indices in (home_indices, work_indices)
        )
        true_probabilities[day] = -np.expm1(place_log_escape)
        onsets[rng.random(person_count) < force_of_infection] = day

    infected = np.argsort(onsets, kind="stable")[: (onsets < day_count).sum()]
    homes = places.iloc[home_indices[infected]]
    workplaces = places.iloc[work_indices[infected]]
    columns = {
        "date": MONDAY + pd.to_timedelta(onsets[infected], "D"),
        "home": homes.index,
        "lat": homes["lat"].to_numpy(),
        "lon": homes["lon"].to_numpy(),
        "visit": workplaces.index,
        "visit_lat": workplaces["lat"].to_numpy(),
        "visit_lon": workplaces["lon"].to_numpy(),
    }
    return SimulatedEpidemic(pd.DataFrame(columns), pd.DataFrame(true_probabilities, columns=places.index))


def simulate_city(seed=0, place_count=1026, day_count=72, growth=1.1, size_spread=1.0):
    """Return a `SimulatedEpidemic` in a city that lies on the first four areas of `build_square_boundaries`.

    The default `place_count` and `day_count` are the paper's. `size_spread` scales the standard deviation of the
    places' log sizes, and `growth` is as in `simulate_epidemic`. Workplaces follow a gravity model.
    """
    rng = np.random.default_rng(seed)
    home_count = place_count * 2 // 3
    is_home = np.arange(place_count) < home_count
    positions_km = rng.uniform(0, [11, 28], (place_count, 2))
    sizes = rng.lognormal(0, size_spread * np.where(is_home, 1.0, 1.4))
    resident_counts = rng.multinomial(100 * place_count, sizes[is_home] / sizes[is_home].sum())
    distances_km = np.linalg.norm(positions_km[:home_count, None] - positions_km[home_count:], axis=2)
    attractions = sizes[home_count:] * np.exp(-distances_km / 3)
    work_indices = [
        home_count + rng.choice(len(weights), resident_count, p=weights / weights.sum())
        for resident_count, weights in zip(resident_counts, attractions, strict=True)
    ]
    home_indices = np.arange(home_count).repeat(resident_counts)
    keys = [f"{'H' if is_home[index] else 'W'}{index}" for index in range(place_count)]
    places = pd.DataFrame([50, 10] + positions_km / [111.2, 71.5], keys, ["lat", "lon"]).round(6)
    return simulate_epidemic(home_indices, np.concatenate(work_indices), places, day_count, rng, growth)


def write_small_city(directory):
    """Write a private city to `directory`, and return its `CityDataset`. Tests that use it share its cached fits."""
    cases = simulate_city(place_count=170, day_count=45, growth=0).cases
    cases["home"] += " Secret St"
    files = {
        "cases.csv": cases,
        "areas.geojson": build_square_boundaries("ABCD", names=["West", MARKUP, "Middle", "East"]),
    }
    return CityDataset(cases, write_dataset(directory, files, cases=LINKED_COLUMNS, boundaries=BOUNDARIES))
