"""Simulated overdispersed counts with planted deviants, and with reporting artifacts that resemble them."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.models import deviants
from epicarta.models.deviants.peers import find_peer_groups
from epicarta.models.deviants.ranking import rank_areas
from epicarta.models.deviants.window import Window
from tests.support.dominance_panels import build_count_table

DAY_COUNT = 56
WINDOW_DAYS = 14
PLANTED_DAILY_CASES = 25
WEEKDAY_FACTORS = np.array([1.2, 1.2, 1.1, 1.1, 1.1, 0.7, 0.6])
ARTIFACT_NAMES = ["spike before", "spike in the window", "backlog", "silent"]  # in the order of the last four areas


class Panel(NamedTuple):
    """Simulated `counts` (days by areas) and `covariates` (areas by x0 to x7)."""

    counts: pd.DataFrame
    covariates: pd.DataFrame


def simulate_panel(seed, deviant_count=0, area_count=200, shape=10, growth_sd=0, has_artifacts=False):
    """Return a `Panel` of `area_count` areas, drawn with `seed`. A count has the variance mean + mean² / `shape`.

    In the window, the first `deviant_count` areas fall 10% a day against their peers. Daily growth depends on the
    covariates, and `growth_sd` is the SD of the part that does not. With `has_artifacts`, the last areas have the
    artifacts of `ARTIFACT_NAMES`.
    """
    rng = np.random.default_rng(seed)
    days = np.arange(DAY_COUNT)[:, None] - (DAY_COUNT - WINDOW_DAYS - 1)  # day 1 is the first of the window
    latent_factors = rng.normal(size=(area_count, 2))
    covariates = latent_factors.repeat(4, axis=1) + rng.normal(0, 0.5, (area_count, 8))
    levels = rng.lognormal(np.log(20), 0.7, area_count)
    levels[:deviant_count] = PLANTED_DAILY_CASES
    levels[-len(ARTIFACT_NAMES) :] = PLANTED_DAILY_CASES
    growth_rates = rng.uniform(-0.02, 0.02) + 0.01 * latent_factors[:, 0] + rng.normal(0, growth_sd, area_count)
    means = levels * np.exp(growth_rates * days) * WEEKDAY_FACTORS[days % 7]
    means[:, :deviant_count] *= 0.9 ** days.clip(0)
    if has_artifacts:
        _add_spike(rng, means[:, -4], days[:, 0], earliest_day=-13, latest_day=-4)
        _add_spike(rng, means[:, -3], days[:, 0], earliest_day=1, latest_day=4)
    counts = rng.negative_binomial(shape, shape / (shape + means))
    if has_artifacts:
        _add_backlog(rng, counts[:, -2])
        silent_day_count = rng.integers(2, 15)
        counts[-silent_day_count:, -1] = 0
    count_table = build_count_table(counts)
    return Panel(count_table, pd.DataFrame(covariates, count_table.columns, [f"x{index}" for index in range(8)]))


def detect_deviants(seed, area_count=200, period_days=1, **options):
    """Return whether each area is a deviant in `simulate_panel` with `seed`, `area_count` and `options`.

    The counts are summed to periods of `period_days`. It uses the default settings, and skips the dataset files and
    the forests, on which no status depends.
    """
    daily_counts = simulate_panel(seed, area_count=area_count, **options).counts
    counts = daily_counts.resample(f"{period_days}D").sum().astype(float)
    settings = deviants.Settings()
    peers = _find_panel_groups(seed, area_count)
    ranking = rank_areas(Window.from_study(counts, period_days, settings, target_area_count=0), peers, settings)
    names = counts.columns.to_series()
    result = deviants.Fit(names=names, peers=peers, ranking=ranking, settings=settings, comparison=None)
    return deviants.classify(result)["status"] == deviants.Status.DEVIANT


def list_areas_with_status(table, status):
    """Return the sorted keys of the areas of `table` that have `status`."""
    return sorted(table.index[table["status"] == status])


@cache
def _find_panel_groups(seed, area_count):
    """Return the peer groups, which are the same for all other options of `simulate_panel`."""
    return find_peer_groups(simulate_panel(seed, area_count=area_count).covariates, deviants.Settings())


def _add_spike(rng, means, days, earliest_day, latest_day):
    """Multiply 1 to 5 days of `means` by 4 to 10, in place, starting between `earliest_day` and `latest_day`."""
    first_day = rng.integers(earliest_day, latest_day + 1)
    is_in_spike = (days >= first_day) & (days < first_day + rng.integers(1, 6))
    means[is_in_spike] *= rng.uniform(4, 10)


def _add_backlog(rng, counts):
    """Move 4 to 21 days of `counts` to the next day, in place. That day is in the week before the window."""
    report_index = DAY_COUNT - WINDOW_DAYS - rng.integers(1, 8)
    delayed_days = slice(report_index - rng.integers(4, 22), report_index)
    counts[report_index] += counts[delayed_days].sum()
    counts[delayed_days] = 0
