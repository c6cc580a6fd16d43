"""The state of a fit, and the outcomes that the queue reports."""

from enum import StrEnum
from typing import NamedTuple, Self

from epicarta.data.errors import InputError, ShareableError


class JobStatus(StrEnum):
    """The state of a fit. Each value is also a CSS class of the status card."""

    DONE = "done"
    RUNNING = "running"
    REFUSED = "refused"  # the data or the settings must change
    STOPPED = "stopped"  # a retry may succeed


class JobOutcome(NamedTuple):
    """A `status` with its `message`. Only an analyst may read a message that `is_sensitive`: it can quote a count."""

    status: JobStatus
    message: str = ""
    is_sensitive: bool = False

    @classmethod
    def from_error(cls, error: InputError) -> Self:
        """Return the refusal that reports `error`."""
        return cls(JobStatus.REFUSED, str(error), is_sensitive=not isinstance(error, ShareableError))


DONE = JobOutcome(JobStatus.DONE)
RUNNING = JobOutcome(JobStatus.RUNNING)
KILLED = JobOutcome(JobStatus.STOPPED, "The fit was cancelled, or stopped by the system, before it finished.")
FAILED = JobOutcome(JobStatus.STOPPED, "The fit failed unexpectedly. The server’s log says where.")
QUEUE_FULL = JobOutcome(JobStatus.STOPPED, "Too many fits are running or waiting. Try again in a moment.")
NOT_PERMITTED = JobOutcome(JobStatus.STOPPED, "Only an analyst can start this fit.")
STORAGE_FAILED = JobOutcome(
    JobStatus.STOPPED, "The result cannot be stored. The disk may be full: free some space, and try again."
)
BROKER_UNREACHABLE = JobOutcome(
    JobStatus.STOPPED, "The workers’ queue cannot be reached. Nothing is lost: try again in a moment."
)
