"""Run the app, workers and Redis in subprocesses, for the tests and the benchmarks."""

import multiprocessing
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

EPICARTA = str(Path(sys.executable).with_name("epicarta"))
SERVE_COMMAND = (EPICARTA, "serve", "--port", "0")
PRELOADED_MODULES = ["epicarta.cli", "epicarta.app"]


@dataclass
class Server:
    """A running server: its base `url` and its `process`."""

    url: str
    process: psutil.Process

    def list_job_processes(self):
        """Return the processes that run fits, which are the children of the server's fork server."""
        return [job_process for child in self.process.children() for job_process in child.children()]


@contextmanager
def run_process(*command, cwd=None, stderr=None, **variables):
    """Yield a process that runs `command` with the environment `variables`. Kill it and its descendants on exit.

    `cwd` and `stderr` are passed to `Popen`. Standard output is a text pipe.
    """
    environment = _build_environment(variables)
    arguments = [str(argument) for argument in command]
    with psutil.Popen(arguments, env=environment, cwd=cwd, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            yield process
        finally:
            kill_process_tree(process)


def kill_process_tree(process):
    """Kill `process` and its descendants."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def run_server(*datasets, home, command=SERVE_COMMAND, **options):
    """Yield a `Server` of `datasets` with the data directory `home`, once `command` has printed its URL.

    `options` are passed to `run_process`.
    """
    with run_process(*command, *datasets, EPICARTA_HOME=home, **options) as process:
        yield Server(read_server_url(process), process)


@contextmanager
def run_preloaded_server(*datasets, home, port=0, **variables):
    """Like `run_server`, on `port` and with the environment `variables`, but without the seconds of imports."""
    with run_preloaded_command("serve", "--port", port, *datasets, EPICARTA_HOME=home, **variables) as process:
        yield Server(read_server_url(process), process)


def run_preloaded_command(*arguments, **variables):
    """Return `run_preloaded_function` for the `epicarta` command with `arguments` and the environment `variables`."""
    return run_preloaded_function(_invoke_cli, [str(argument) for argument in arguments], **variables)


@contextmanager
def run_preloaded_function(function, *arguments, stderr_path=None, **variables):
    """Yield a process that calls `function(*arguments)`, as `run_process` does with the environment `variables`.

    It is forked from a process that has imported `PRELOADED_MODULES` and run nothing else. `function` must be
    importable. Standard error goes to `stderr_path` if given.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    reader, writer = context.Pipe(duplex=False)
    child_arguments = (function, arguments, _build_environment(variables), writer, stderr_path)
    child = context.Process(target=_call_in_child, args=child_arguments)
    child.start()
    writer.close()
    process = psutil.Process(child.pid)
    with reader, open(reader.fileno(), closefd=False) as process.stdout:
        try:
            yield process
        finally:
            kill_process_tree(process)
            child.join()


def read_server_url(process):
    """Return the URL in the next line that `process` prints."""
    line = process.stdout.readline()
    url_match = re.search(r"http://\S+", line)
    assert url_match, f"The server printed no URL: {line!r}"
    return url_match[0]


def serve_with_gunicorn():
    """Print a loopback URL, and serve `epicarta.wsgi` there with gunicorn. Pass this to `run_preloaded_function`."""
    from gunicorn.app import wsgiapp

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    sys.argv = ["gunicorn", "--no-control-socket", "--bind", f"fd://{listener.detach()}", "epicarta.wsgi"]
    wsgiapp.run()


def run_spawning_worker():
    """Run `epicarta worker` with spawned pool processes, as on macOS. Pass this to `run_preloaded_function`."""
    import billiard

    billiard.set_start_method("spawn", force=True)
    _invoke_cli(["worker"])


def find_free_port():
    """Return a loopback port that is currently unused."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_redis(port, directory, *options):
    """Yield a Redis process on the loopback `port`, running in `directory` with extra `options`, once it is ready."""
    command = ("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", *options)
    with run_process(*command, cwd=directory) as process:
        assert any("Ready to accept" in line for line in process.stdout)
        yield process


def _build_environment(variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def _call_in_child(function, arguments, environment, stdout_writer, stderr_path):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(stdout_writer.fileno(), sys.stdout.fileno())
    sys.stdout = os.fdopen(sys.stdout.fileno(), "w", closefd=False)  # the inherited object assumes a seekable file
    if stderr_path:
        os.dup2(os.open(stderr_path, os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
    function(*arguments)


def _invoke_cli(arguments):
    from epicarta.cli import main

    main(arguments)
