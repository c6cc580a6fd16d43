import numpy as np
import pytest

from tests.support.deviant_panels import ARTIFACT_NAMES, detect_deviants

SEEDS = range(30)  # benchmarks/planted_deviants.py has 200 runs for each simulation


@pytest.mark.slow
def test_detection_meets_targets_for_recall_artifacts_and_false_alarms():
    """The targets are a recall of 85%, no artifact as a deviant, and a false alarm in at most 10% of null runs."""
    planted_runs = np.array([detect_deviants(seed, deviant_count=3, has_artifacts=True) for seed in SEEDS])
    null_runs = np.array([detect_deviants(seed) for seed in SEEDS])
    assert planted_runs[:, :3].mean() >= 0.85
    assert not planted_runs[:, -len(ARTIFACT_NAMES) :].any()
    assert null_runs.any(axis=1).mean() <= 0.1
