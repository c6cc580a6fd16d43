"""The backend that sends fits, and the dates within a fit, to Celery workers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from epicarta.data.config import get_broker_url
from epicarta.data.dataset import Dataset
from epicarta.models.common.settings import FitSettings
from epicarta.server.jobs import broker
from epicarta.server.jobs.queue import INITIAL_PROGRESS, FitTask, JobQueue
from epicarta.server.jobs.task_exchange import store_task


class CeleryQueue(JobQueue):
    """A queue whose jobs are Celery tasks and whose store is Redis."""

    def __init__(self) -> None:
        super().__init__(broker.RedisJobStore(get_broker_url()))

    def start_job(self, job_id: str, dataset_name: str, task: FitTask) -> None:
        """Send `task` to the workers as `job_id`. They read the dataset from the exchange, not by `dataset_name`."""
        store_task(task)
        self.store.set(f"job:{job_id}", (INITIAL_PROGRESS, "Waiting for a worker"), broker.TASK_TTL_SECONDS)
        try:
            broker.send_task(broker.FIT_TASK, job_id, task.key, task_id=job_id)
        except ConnectionError:
            self.store.delete(f"job:{job_id}")
            raise

    def stop_job(self, job_id: str) -> None:
        """Revoke the Celery task `job_id`."""
        broker.revoke_task(job_id)


class CeleryDateExecutor:
    """The `runner.DateExecutor` of the workers."""

    def submit_dates(
        self, fit: Callable[..., Any], dataset: Dataset, settings: FitSettings, dates: Sequence[date]
    ) -> None:
        """Enqueue `fit` on `dataset` with `settings` for each of `dates`.

        An unreachable broker is not an error, because the caller fits every date that no worker has finished.
        """
        task = FitTask(fit, dataset, settings)
        store_task(task)
        with suppress(ConnectionError):
            for as_of in dates:
                broker.send_task(broker.DATE_TASK, task.key, as_of.isoformat())
