"""The recall of planted deviants, and the false detections, in simulated overdispersed counts."""

import numpy as np

from tests.support.deviant_panels import ARTIFACT_NAMES, detect_deviants

SEEDS = range(1000, 1200)
DEVIANT_COUNT = 3
SIMULATIONS = {
    "200 areas, shape 10": {},
    "shape 20": {"shape": 20},
    "shape 5": {"shape": 5},
    "60 areas": {"area_count": 60},
    "1,000 areas": {"area_count": 1000},
    "summed to weeks": {"period_days": 7},
    "unexplained growth with an SD of 0.5% a day": {"growth_sd": 0.005},
}


def print_detection_rates(name, options):
    """Print the row `name`: the recall, detected artifacts and false alarm rate of the simulation with `options`."""
    planted_runs = np.array(
        [detect_deviants(seed, deviant_count=DEVIANT_COUNT, has_artifacts=True, **options) for seed in SEEDS]
    )
    null_runs = np.array([detect_deviants(seed, **options) for seed in SEEDS])
    recall = planted_runs[:, :DEVIANT_COUNT].mean()
    artifact_detection_counts = planted_runs[:, -len(ARTIFACT_NAMES) :].sum(axis=0)
    false_alarm_rate = null_runs.any(axis=1).mean()
    print(name, f"{recall:.1%}", *artifact_detection_counts, f"{false_alarm_rate:.1%}", sep=" | ", flush=True)


if __name__ == "__main__":
    print("Simulation", "recall", *ARTIFACT_NAMES, "null runs with a false alarm", sep=" | ")
    for simulation_name, simulation_options in SIMULATIONS.items():
        print_detection_rates(simulation_name, simulation_options)
