"""Precision and recall of planted drivers, and false-positive rates on null panels: 77 simulated areas, 122 days."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.harness import create_scratch_directory
from epicarta.models import dominance
from tests.support.dominance_panels import (
    NullModel,
    create_panel_dataset,
    simulate_null_panel,
    simulate_planted_panel,
    simulate_poisson_panel,
)

SEEDS = range(1000, 1200)


class Scenario(NamedTuple):
    """Panels from `simulate_panel` with `driver_count` drivers, which are fitted with `lag_days`."""

    label: str
    driver_count: int
    simulate_panel: Callable = simulate_planted_panel
    lag_days: int = 0


SCENARIOS = [
    Scenario("1", 1),
    Scenario("5", 5),
    Scenario("18", 18),
    Scenario("5, a day ahead, --lag-days 1", 5, partial(simulate_planted_panel, lead_days=1), lag_days=1),
    Scenario("5, in Poisson counts", 5, simulate_poisson_panel),
]


def compute_detections(simulate_panel, lag_days=0):
    """Return which areas are detected (seeds, rules, areas) in the panels of `simulate_panel`, fitted with `lag_days`.

    The rules are the paper's cut, drivers and candidates, and drivers alone.
    """
    directory = create_scratch_directory()
    detections = []
    for seed in SEEDS:
        dataset = create_panel_dataset(directory, simulate_panel(seed))
        result = dominance.fit(dataset, dominance.Settings(lag_days=lag_days))
        table = dominance.classify(result)
        is_above_published_cut = table["norm"] > result.published_cut
        is_dominant = table["status"].isin(dominance.DOMINANT_STATUSES)
        is_driver = table["status"] == dominance.Status.DRIVER
        detections.append([is_above_published_cut, is_dominant, is_driver])
    return np.array(detections)


def print_precision_and_recall():
    """Print one row for each of `SCENARIOS`."""
    print("Precision / recall | the paper's rule | drivers and candidates | drivers")
    for scenario in SCENARIOS:
        simulate_panel = partial(scenario.simulate_panel, driver_count=scenario.driver_count)
        detections = compute_detections(simulate_panel, scenario.lag_days)
        true_positive_counts = detections[:, :, : scenario.driver_count].sum(axis=(0, 2))
        precisions = true_positive_counts / np.maximum(detections.sum(axis=(0, 2)), 1)
        recalls = true_positive_counts / scenario.driver_count / len(SEEDS)
        cells = [f"{precision:.2f} / {recall:.2f}" for precision, recall in zip(precisions, recalls, strict=True)]
        print(scenario.label, *cells, sep=" | ")


def print_false_positive_rates():
    """Print one row for each `NullModel`."""
    print("Fraction of runs that detect an area")
    for null_model in NullModel:
        detections = compute_detections(partial(simulate_null_panel, null_model=null_model))
        rates = detections.any(axis=2).mean(axis=0)
        print(null_model, *(f"{rate:.1%}" for rate in rates), sep=" | ")


if __name__ == "__main__":
    print_precision_and_recall()
    print_false_positive_rates()
