"""How often a figure of the shared view changes when one suppressed count changes from 1 to 4.

Usage: python -m benchmarks.twins [TRIAL_COUNT [ANALYSIS...]]. The trials alternate between a recent and any week,
with and without report dates, and with and without coordinates.
"""

import re
import sys

import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models.registry import ANALYSES, get_analysis
from tests.support.private_region import write_twin_regions
from tests.support.twins import collect_shared_figures, compare_figures

FIRST_SEED = 1000
DEFAULT_TRIAL_COUNT = 24
NEURAL_ANALYSES = ("flow-grid", "flow-scenarios")  # they train dozens of networks, and so run only if named


def run_trial(seed, specs):
    """Return `compare_figures` of each of `specs` that runs on the twins of `seed`."""
    directory = create_scratch_directory()
    regions = write_twin_regions(directory, seed, has_report_dates=seed % 4 >= 2, has_points=seed % 8 < 4)
    datasets = [load_dataset(region.path) for region in regions]
    comparisons = {}
    for spec in specs:
        figures = [collect_shared_figures(spec, dataset) for dataset in datasets]
        if not all("error" in dataset_figures for dataset_figures in figures):
            comparison = compare_figures(*figures)
            comparisons[spec.name, seed] = comparison.rename(lambda name: re.sub(r"\[\d+\]", "", name))
    return comparisons


def summarize_changes(table, levels):
    """Return, by the index `levels` of `table`, the shares of values that changed and of trials with any change."""
    by_trial = table.groupby([*levels, "seed"]).sum()
    totals = by_trial.assign(trials=1, changed_trials=by_trial["changed"] > 0).groupby(levels).sum()
    return totals[["trials", "unrounded"]].assign(
        percent_of_values=100 * totals["changed"] / totals["values"],
        percent_of_trials=100 * totals["changed_trials"] / totals["trials"],
    )


if __name__ == "__main__":
    trial_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_TRIAL_COUNT
    default_specs = [spec for spec in ANALYSES if spec.name not in NEURAL_ANALYSES]
    selected_specs = [get_analysis(name) for name in sys.argv[2:]] or default_specs
    results = {}
    for trial_seed in range(FIRST_SEED, FIRST_SEED + trial_count):
        results |= run_trial(trial_seed, selected_specs)
    all_comparisons = pd.concat(results, names=["analysis", "seed", "figure"])
    by_figure = summarize_changes(all_comparisons, ["analysis", "figure"]).query("percent_of_values > 0")
    print(by_figure.round(1).to_string(), end="\n\n")
    print(summarize_changes(all_comparisons, ["analysis"]).round(1).to_string())
