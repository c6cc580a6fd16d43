"""Start job processes quickly, by forking a single-threaded process that has already imported the analyses.

The web server cannot fork a job itself: the child could inherit a lock that another thread holds, and it hangs once
the parent has run torch. The standard `forkserver` start method is not used because it always starts a new
interpreter, which repeats the server's imports before the first job.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import multiprocess
from multiprocess.connection import Connection, wait

from epicarta.models.common.kernels import approximate_exp
from epicarta.models.registry import ANALYSES
from epicarta.server.garbage_collection import tune_garbage_collector


class ForkServer:
    """The web server's handle on its fork server. The fork server and every job exit when the web server does."""

    def __init__(self) -> None:
        self._process: Any = None
        self._connection: Any = None
        self._lock = threading.Lock()

    def start_early(self) -> None:
        """Fork the fork server from this process, so that it inherits the imported modules.

        The caller must not have started a thread, opened a database or run a fit. This does nothing except on Linux:
        the system libraries of macOS do not support it.
        """
        if sys.platform == "linux":
            self._start_process("fork")

    def launch_process(self, target: Callable[[], None]) -> int:
        """Run the picklable `target` in a new process with the current environment, and return the process id."""
        if not hasattr(os, "fork"):
            process = multiprocess.get_context("spawn").Process(target=_run_target, args=[target], daemon=True)
            process.start()
            return int(process.pid)
        with self._lock:
            if self._process is None or not self._process.is_alive():
                self._start_process("spawn")
            self._connection.send((target, dict(os.environ)))
            return int(self._connection.recv())

    def _start_process(self, start_method: str) -> None:
        context = multiprocess.get_context(start_method)
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(target=_serve_requests, args=[child_connection], daemon=True)
        self._process.start()
        child_connection.close()


@cache
def get_fork_server() -> ForkServer:
    """Return the `ForkServer` of this process. Unless it is started early, it starts with the first job."""
    return ForkServer()


def _serve_requests(connection: Connection) -> None:
    """Fork a process for each request on `connection`, and reply with its id, until the web server exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C, this process and the jobs exit with the web server
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps finished jobs
    parent_sentinel = multiprocess.parent_process().sentinel
    while parent_sentinel not in wait([connection, parent_sentinel]):
        _preload_analyses()
        try:
            target, environment = connection.recv()
        except EOFError:
            return
        process_id = os.fork()
        if process_id == 0:
            connection.close()
            _run_forked_target(target, environment)
        connection.send(process_id)


@cache
def _preload_analyses() -> None:
    tune_garbage_collector()
    for spec in ANALYSES:
        spec.load_module()
    approximate_exp(0.0)  # numba initializes itself at the first call of any kernel, which each job would repeat


def _run_forked_target(target: Callable[[], None], environment: dict[str, str]) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.environ.update(environment)
        _run_target(target)
    except Exception:
        logging.getLogger(__name__).exception("A job process failed")
    finally:
        os._exit(0)  # never return to the fork server's loop


def _run_target(target: Callable[[], None]) -> None:
    tune_garbage_collector()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    target()


def _exit_with_parent() -> None:
    """Exit when the web server does. A forked job inherits the fork server's record of its parent process."""
    multiprocess.parent_process().join()
    os._exit(1)
