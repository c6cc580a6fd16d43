"""The start method of Windows. test_local_queue.py covers the forked and the spawned fork server."""

import os
from functools import partial

import pytest

from epicarta.server.jobs.fork_server import ForkServer
from tests.support.client import wait_until


@pytest.mark.slow
def test_launch_process_spawns_target_on_platform_without_fork(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "fork")
    marker_path = tmp_path / "marker"
    ForkServer().launch_process(partial(os.mkdir, marker_path))
    wait_until(marker_path.exists)
