"""The bookkeeping of `JobQueue`, on a store that round-trips through JSON as Redis does."""

import json

import pytest

from epicarta.data.errors import InputError, ShareableError
from epicarta.data.load import load_dataset
from epicarta.models.common.settings import FitSettings
from epicarta.server.jobs import status
from epicarta.server.jobs.queue import MAX_JOB_COUNT, MAX_VIEWER_JOB_COUNT, FitTask, JobQueue, run_job
from epicarta.server.jobs.status import JobOutcome, JobStatus
from tests.support.fit_probes import count_cases


class JsonStore(dict):
    def set(self, key, value, expire):
        self[key] = json.loads(json.dumps(value))

    def delete(self, key):
        self.pop(key, None)


class ManualQueue(JobQueue):
    """A queue whose jobs run only when the test calls `run_job`."""

    def start_job(self, job_id, dataset_name, task):
        self.last_job_id = job_id
        self.store.set(f"job:{job_id}", (0, "Waiting"), expire=60)

    def stop_job(self, job_id):
        pass


@pytest.fixture
def queue():
    return ManualQueue(JsonStore())


@pytest.fixture(scope="module")
def tasks(private_dataset_file):
    dataset = load_dataset(private_dataset_file)
    days = range(1, MAX_JOB_COUNT + 2)
    return [FitTask(count_cases, dataset, FitSettings(as_of=f"2021-04-{day:02}")) for day in days]


@pytest.mark.parametrize(
    ("error", "expected_outcome"),
    [
        (InputError("3 cases"), JobOutcome(JobStatus.REFUSED, "3 cases", is_sensitive=True)),
        (ShareableError("No covariates"), JobOutcome(JobStatus.REFUSED, "No covariates", is_sensitive=False)),
        (KeyError("PATIENT-1"), status.FAILED),
        (OSError(), status.STORAGE_FAILED),
    ],
)
def test_outcome_of_error_survives_job_store(queue, tasks, error, expected_outcome):
    def raise_error(progress):
        raise error

    queue.submit_job("ticket", "town", tasks[0], is_analyst=True)
    run_job(queue.store, queue.last_job_id, raise_error)
    assert queue.pop_outcome("ticket") == expected_outcome


def test_each_ticket_of_shared_job_gets_outcome_once(queue, tasks):
    for ticket in ("first", "second"):
        assert queue.submit_job(ticket, "town", tasks[0], is_analyst=True) is None
    assert queue.pop_outcome("first") is None
    run_job(queue.store, queue.last_job_id, lambda progress: tasks[0])
    outcomes = [queue.pop_outcome(ticket) for ticket in ("first", "second", "first")]
    assert outcomes == [status.DONE, status.DONE, status.KILLED]


def test_viewer_needs_permit(queue, tasks):
    assert queue.submit_job("ticket", "town", tasks[0], is_analyst=False) == status.NOT_PERMITTED
    queue.grant_permit(tasks[0].key)
    assert queue.submit_job("ticket", "town", tasks[0], is_analyst=False) is None


@pytest.mark.parametrize(("is_analyst", "job_limit"), [(True, MAX_JOB_COUNT), (False, MAX_VIEWER_JOB_COUNT)])
def test_full_queue_rejects_new_job_but_accepts_ticket_for_existing_job(queue, tasks, is_analyst, job_limit):
    outcomes = []
    for index, task in enumerate([*tasks[: job_limit + 1], tasks[0]]):
        queue.grant_permit(task.key)
        outcomes.append(queue.submit_job(f"ticket-{index}", "town", task, is_analyst=is_analyst))
    assert outcomes == [None] * job_limit + [status.QUEUE_FULL, None]
