"""The default backend, which runs each job in a new process on this machine."""

import sys
from contextlib import suppress
from functools import partial

import flask
import psutil

from epicarta.server.auth import access
from epicarta.server.jobs import local_job
from epicarta.server.jobs.fork_server import get_fork_server
from epicarta.server.jobs.queue import TICKET_TTL_SECONDS, FitTask, JobQueue

LOW_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10
CREATE_TIME_TOLERANCE_SECONDS = 2


class LocalProcessQueue(JobQueue):
    """A queue whose store also maps `process:JOB_ID` to the id and creation time of the job's process."""

    job_key_prefix = "process:"

    def __init__(self) -> None:
        super().__init__(local_job.open_job_store())
        self._fork_server = get_fork_server()

    def start_job(self, job_id: str, dataset_name: str, task: FitTask) -> None:
        """Start the process of `job_id`, which loads `dataset_name` itself and runs `task`."""
        target = partial(local_job.run_local_job, job_id, task.function, dataset_name, task.settings)
        process_id = self._fork_server.launch_process(target)
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process = psutil.Process(process_id)
            self.store.set(f"process:{job_id}", (process.pid, process.create_time()), TICKET_TTL_SECONDS)
            if not _is_local_user_waiting():  # page requests take priority over this fit
                process.nice(LOW_PRIORITY)

    def stop_job(self, job_id: str) -> None:
        """Kill the process of `job_id` and its descendants."""
        process = self._find_process(job_id)
        if process is None:
            return
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            for descendant in process.children(recursive=True):
                descendant.kill()
            process.kill()
            process.wait(timeout=1)

    def is_job_alive(self, job_id: str) -> bool:
        """Return whether the process of `job_id` exists and has stored no outcome.

        Unlike the heartbeat, the process table shows a kill immediately, and is correct for a job too busy to report.
        """
        return self._find_process(job_id) is not None and self.store.get(f"outcome:{job_id}") is None

    def _find_process(self, job_id: str) -> psutil.Process | None:
        """Return the live process of `job_id`, or None. The creation time detects a reused process id."""
        process_record = self.store.get(f"process:{job_id}")
        if process_record is None:
            return None
        process_id, create_time = process_record
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(process_id)
            is_same_process = abs(process.create_time() - create_time) < CREATE_TIME_TOLERANCE_SECONDS
            if is_same_process and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def _is_local_user_waiting() -> bool:
    return flask.has_request_context() and access.get_current_user() is access.LOCAL_USER
