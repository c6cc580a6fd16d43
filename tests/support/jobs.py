"""Hot-spot jobs on the dataset `town`. A test holds the lock of a job's result key to keep the job running."""

from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import create_lock
from epicarta.models import hotspots, runner

VIEW = {"analysis": "hotspots", "dataset": "town"}
BLOCKED_STEP = "Waiting for the same fit"


def compute_hotspot_key(dataset_file, cluster_count):
    """Return the result key of the hot-spot fit of `dataset_file` with `cluster_count` clusters."""
    settings = hotspots.Settings(clusters=cluster_count)
    return runner.compute_result_key(hotspots.fit, load_dataset(dataset_file), settings)


def create_hotspot_lock(dataset_file, cluster_count):
    """Return the lock of `compute_hotspot_key(dataset_file, cluster_count)` in the current data directory."""
    return create_lock(compute_hotspot_key(dataset_file, cluster_count))
