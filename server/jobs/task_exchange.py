"""Pass tasks to the workers through the exchange directory, so that the broker carries only their keys."""

from functools import lru_cache

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.storage import exchange
from epicarta.data.storage.cache import compute_code_digest
from epicarta.server.jobs.queue import FitTask


def store_task(task: FitTask) -> None:
    """Write `task` under its key. Its dataset is written once, to a file that all tasks on that dataset share."""
    dataset_entry = f"dataset-{task.dataset.digest}-{compute_code_digest('data')}"
    if not exchange.has_value(dataset_entry):
        exchange.store_value(dataset_entry, task.dataset)
    exchange.store_value(_build_task_entry(task.key), (task.function, dataset_entry, task.settings))


def load_task(key: str) -> FitTask:
    """Return the task stored under `key`. Raise `InputError` if it or its dataset is missing."""
    stored_task = exchange.load_value(_build_task_entry(key))
    if stored_task is None:
        raise InputError("The worker cannot find this job. It needs the server's version and EPICARTA_SHARED.")
    function, dataset_entry, settings = stored_task
    return FitTask(function, _load_dataset(dataset_entry), settings)


def _build_task_entry(key: str) -> str:
    """Include the code digest, so that a worker with different code cannot store a result under `key`."""
    return f"task-{key}-{compute_code_digest('data', 'models')}"


@lru_cache(maxsize=1)
def _load_dataset(dataset_entry: str) -> Dataset:
    dataset: Dataset | None = exchange.load_value(dataset_entry)
    if dataset is None:
        raise InputError("The dataset is no longer in EPICARTA_SHARED. Try again.")
    return dataset
