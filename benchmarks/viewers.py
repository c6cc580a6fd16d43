"""Fifty signed-in viewers, each acting every 5 s on the US counties while fits run, beside one viewer alone.

An action requests the map payload, and then concurrently everything else that a page requests. Thresholds and areas are
random. Arguments: the number of viewers, the seconds, and the percentage of actions with the tab under the map in view.
"""

import json
import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import PERSISTENT_HOME, create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import runner
from epicarta.models.registry import get_analysis
from epicarta.server.auth.accounts import Role, add_account
from tests.support import real_data
from tests.support.client import PASSWORD, Client
from tests.support.servers import run_server

VIEWER_COUNT, DURATION_SECONDS, TAB_VISIBLE_PERCENT = map(int, sys.argv[1:] or (50, 60, 25))
ACTION_INTERVAL_SECONDS = 5
COMMON_OUTPUTS = ["legend.children", "card.children", "..tab.children"]
VIEW_OUTPUTS = {
    "hotspots": [*COMMON_OUTPUTS, "hotspots-signals-status", "hotspots-replay-status"],
    "dominance": [*COMMON_OUTPUTS, "dominance-heatmap.figure"],
}
OPEN_TABS = {"hotspots": "curves", "dominance": "ranking"}


class PageChoices(NamedTuple):
    """The `areas` that a viewer can select on a page, and the `slider_stops` of each threshold."""

    areas: list
    slider_stops: dict


class Viewer:
    """A simulated viewer of the server at `url`, who picks among `choices` by analysis, at random by `seed`."""

    def __init__(self, url, seed, choices):
        self.client = Client(url, "viewer")
        self.rng = np.random.default_rng(seed)
        self.choices = choices
        self.durations = []
        self.error_count = 0
        self.pool = ThreadPoolExecutor(4)
        self.client.get_callbacks()
        self._reset_view(list(VIEW_OUTPUTS)[seed % 2])

    def perform_action(self):
        """Move a threshold (six times in ten), select an area (three) or open the other page (one)."""
        draw = self.rng.random()
        if draw < 0.1:
            self._open_other_page()
        analysis = self.request["analysis"]
        areas, slider_stops = self.choices[analysis]
        if 0.1 <= draw < 0.4:
            self.view["selected"] = areas[self.rng.integers(len(areas))]
        elif draw >= 0.4:
            name = list(slider_stops)[self.rng.integers(len(slider_stops))]
            self.view[name] = slider_stops[name][self.rng.integers(len(slider_stops[name]))]
        self._time_request(self.client.fetch_map_payload, self.view)
        view_state = self.view | {"is_tab_hidden": self.rng.random() >= TAB_VISIBLE_PERCENT / 100}
        values = {"view-state": view_state, "tabs": OPEN_TABS[analysis], "fit-request": self.request, **self.versions}
        requests = [
            self.pool.submit(self._time_request, self.client.call_callback, output, values)
            for output in VIEW_OUTPUTS[analysis]
        ]
        for request in requests:
            request.result()

    def run_session(self):
        """Perform an action at fixed intervals for `DURATION_SECONDS`, from a random start."""
        start_time = time.perf_counter() + self.rng.uniform(0, ACTION_INTERVAL_SECONDS)
        for index in range(DURATION_SECONDS // ACTION_INTERVAL_SECONDS):
            time.sleep(max(start_time + index * ACTION_INTERVAL_SECONDS - time.perf_counter(), 0))
            self.perform_action()

    def _reset_view(self, analysis):
        self.request = {"analysis": analysis, "dataset": "states"}
        self.view = dict(self.request)
        self.versions = {}

    def _open_other_page(self):
        analysis = next(name for name in VIEW_OUTPUTS if name != self.request["analysis"])
        self._reset_view(analysis)
        self._time_request(self.client.fetch_page, f"/{analysis}")
        self._time_request(self.client.call_callback, "fit-request.data", {"page": self.request})
        self._time_request(self.client.call_callback, "shapes.data", {"fit-request": self.request, "query": {}})

    def _time_request(self, send_request, *arguments):
        start_time = time.perf_counter()
        response = send_request(*arguments)
        self.durations.append(time.perf_counter() - start_time)
        self.error_count += not response.ok
        if response.status_code == 200 and '-version"' in response.text:  # a page sends these stores back
            body = response.json()
            updates = body.get("response", {}) | body.get("sideUpdate", {})
            self.versions |= {name: update["data"] for name, update in updates.items() if name.endswith("-version")}


def fetch_page_choices(client, analysis):
    """Return the `PageChoices` that `client` receives for `analysis`."""
    request = {"analysis": analysis, "dataset": "states"}
    updates = client.fetch_updates("shapes.data", {"fit-request": request, "query": {}})
    stops = re.findall(r'"kind": "stops", "name": "(\w+)"}, "data": (\[.*?\])', json.dumps(updates["fit-controls"]))
    assert stops
    return PageChoices(updates["shapes"]["data"]["keys"], {name: json.loads(values) for name, values in stops})


def run_fits_until(client, stop_event):
    """Run dominance fits through `client`, one after another, until `stop_event`. Return how many were started."""
    for seed in count(1):
        handle = client.start_job(analysis="dominance", dataset="states", seed=seed)
        while (message := client.poll_job(handle).message) is None:
            if stop_event.wait(0.2):
                return seed
        assert message == ""
    return None


def summarize_responses(viewers):
    """Return the 95th percentile of the response times of `viewers` in milliseconds, and a line that describes them."""
    durations_ms = np.concatenate([viewer.durations for viewer in viewers]) * 1000
    median_ms, p95_ms = np.percentile(durations_ms, [50, 95])
    error_count = sum(viewer.error_count for viewer in viewers)
    times = f"median {median_ms:.0f} ms, 95th percentile {p95_ms:.0f} ms"
    return p95_ms, f"{len(durations_ms):,} responses, {error_count} errors, {times}"


def prepare_home():
    """Add the accounts and cache the fits. Return the path of the counties' dataset file."""
    for role in (Role.VIEWER, Role.ANALYST):
        add_account(role.name.lower(), role, PASSWORD)
    dataset_path = real_data.write_dataset_file(create_scratch_directory(), "states")
    (PERSISTENT_HOME / "cache").mkdir(mode=0o700, parents=True, exist_ok=True)
    Path(os.environ["EPICARTA_HOME"], "cache").symlink_to(PERSISTENT_HOME / "cache")
    for name in (*VIEW_OUTPUTS, "signals"):
        module = get_analysis(name).load_module()
        runner.run(module.fit, load_dataset(dataset_path), module.Settings())
    return dataset_path


def main():
    with run_server(prepare_home(), home=os.environ["EPICARTA_HOME"]) as server:
        analyst = Client(server.url, "analyst")
        choices = {analysis: fetch_page_choices(analyst, analysis) for analysis in VIEW_OUTPUTS}
        sequential_viewers = [Viewer(server.url, seed, choices) for seed in range(VIEWER_COUNT, VIEWER_COUNT + 5)]
        for viewer in sequential_viewers:
            for _ in range(30):
                viewer.perform_action()
        single_p95_ms, summary = summarize_responses(sequential_viewers[1:])  # the first is the warm-up
        print(f"one viewer: {summary}")

        concurrent_viewers = [Viewer(server.url, seed, choices) for seed in range(VIEWER_COUNT)]
        stop_event = threading.Event()
        start_cpu_seconds = sum(server.process.cpu_times()[:2])
        start_time = time.perf_counter()
        with ThreadPoolExecutor(VIEWER_COUNT + 1) as pool:
            fit_count = pool.submit(run_fits_until, analyst, stop_event)
            try:
                list(pool.map(Viewer.run_session, concurrent_viewers))
            finally:
                stop_event.set()
        utilization = (sum(server.process.cpu_times()[:2]) - start_cpu_seconds) / (time.perf_counter() - start_time)
        concurrent_p95_ms, summary = summarize_responses(concurrent_viewers)
        print(f"{VIEWER_COUNT} viewers during {fit_count.result()} fits: {summary}", end=", ")
        print(f"{concurrent_p95_ms / single_p95_ms:.1f}x; server busy {utilization:.0%}")


if __name__ == "__main__":
    main()
