import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

from epicarta.data.storage.cache import open_cache
from epicarta.data.storage.paths import get_data_directory
from epicarta.data.storage.results import load_result
from epicarta.models import runner
from epicarta.models.common.settings import FitSettings
from tests.support.client import wait_until
from tests.support.factories import POINTS, create_dataset
from tests.support.fit_probes import block_if_requested
from tests.support.servers import kill_process_tree, run_preloaded_function

DEFAULT_SETTINGS = FitSettings()
DATES = [date(2021, 3, day) for day in (3, 1, 2, 9)]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    rows = "date,lat,lon\n" + "".join(f"2021-03-{day:02},50.05,10.05\n" for day in range(1, 29))
    return create_dataset(tmp_path_factory.mktemp("data"), {"cases.csv": rows}, cases=POINTS)


@pytest.fixture(autouse=True)
def empty_cache(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))


def create_counting_fit(before_return=lambda: None):
    """Return a fit whose result is 0.8 MB filled with its call count."""

    def count_calls(dataset, settings, progress):
        count_calls.call_count += 1
        before_return()
        return np.full(100_000, count_calls.call_count)

    count_calls.call_count = 0
    return count_calls


def get_day_of_month(dataset, settings, progress):
    return settings.as_of.day


def fit_all_dates(dataset, settings, progress):
    return runner.run_over_dates(get_day_of_month, dataset, settings, DATES, progress)


class RecordingExecutor:
    def __init__(self):
        self.submissions = []

    def submit_dates(self, fit, dataset, settings, dates):
        self.submissions.append((fit, dates))


def test_run_reuses_result_until_settings_selection_or_code_change(dataset, monkeypatch):
    fit = create_counting_fit()
    assert runner.get_cached_result(runner.compute_result_key(fit, dataset, DEFAULT_SETTINGS)) is None
    assert [runner.run(fit, dataset, DEFAULT_SETTINGS)[0] for _ in range(2)] == [1, 1]
    runner._load_memoized_result.cache_clear()  # simulates a restart
    assert runner.run(fit, dataset, DEFAULT_SETTINGS)[0] == 1
    assert runner.run(fit, dataset, FitSettings(as_of="2021-03-14"))[0] == 2
    assert runner.run(fit, dataset.select(date(2021, 3, 14)), DEFAULT_SETTINGS)[0] == 3
    monkeypatch.setattr(runner, "compute_code_digest", lambda *_: "edited")
    assert runner.run(fit, dataset, DEFAULT_SETTINGS)[0] == 4


def test_concurrent_identical_requests_share_one_fit(dataset):
    waiting_thread_ids = set()

    def record_waiting_thread(fraction, step):
        waiting_thread_ids.add(threading.get_ident())

    fit = create_counting_fit(lambda: wait_until(lambda: len(waiting_thread_ids) == 3))
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(runner.run, fit, dataset, DEFAULT_SETTINGS, record_waiting_thread) for _ in range(4)]
    assert [future.result()[0] for future in futures] == [1, 1, 1, 1]


@pytest.mark.slow
def test_second_caller_relays_progress_and_runs_fit_when_first_is_killed(dataset):
    progress_reports = []
    with run_preloaded_function(runner.run, block_if_requested, dataset, DEFAULT_SETTINGS, BLOCK_FIT=1) as first_caller:
        first_caller.stdout.readline()

        def kill_first_caller(fraction, step):
            progress_reports.append((fraction, step))
            kill_process_tree(first_caller)

        assert runner.run(block_if_requested, dataset, DEFAULT_SETTINGS, kill_first_caller) == os.getpid()
    assert progress_reports[0] == (0.5, "Blocked")


def test_cache_evicts_oldest_results_at_size_limit(dataset, monkeypatch):
    monkeypatch.setenv("EPICARTA_CACHE_MB", "3")
    fit = create_counting_fit()
    daily_settings = [FitSettings(as_of=date(2021, 3, day)) for day in range(1, 21)]
    for settings in daily_settings:
        runner.run(fit, dataset, settings)
    assert open_cache().volume() < 4.2 * 2**20
    assert load_result(runner.compute_result_key(fit, dataset, daily_settings[-1])) is not None
    assert load_result(runner.compute_result_key(fit, dataset, daily_settings[0])) is None


def test_corrupt_cache_entry_is_refitted(dataset, tmp_path):
    fit = create_counting_fit()
    runner.run(fit, dataset, DEFAULT_SETTINGS)
    entry_paths = list((tmp_path / "cache").rglob("*.val"))
    assert entry_paths
    for path in entry_paths:
        path.write_bytes(b"corrupt")
    assert runner.run(fit, dataset, DEFAULT_SETTINGS)[0] == 2
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0


def test_corrupt_cache_index_is_replaced_by_empty_cache(dataset):
    (get_data_directory("cache") / "cache.db").write_bytes(b"corrupt" * 1000)
    fit = create_counting_fit()
    assert [runner.run(fit, dataset, DEFAULT_SETTINGS)[0] for _ in range(2)] == [1, 1]


def test_run_over_dates_preserves_date_order(dataset):
    fractions = []
    days = fit_all_dates(dataset, DEFAULT_SETTINGS, lambda fraction, step: fractions.append(fraction))
    assert days == [3, 1, 2, 9]
    assert sorted(fractions) == [0, 0.25, 0.5, 0.75]


def test_nested_run_submits_all_but_last_date_to_executor_without_waiting(dataset):
    def run_nested_fit(dataset, settings, progress):
        return runner.run(fit_all_dates, dataset, settings)

    executor = RecordingExecutor()
    assert runner.run(run_nested_fit, dataset, DEFAULT_SETTINGS, executor=executor) == [3, 1, 2, 9]
    assert executor.submissions == [(get_day_of_month, DATES[:-1])]


def test_executor_does_not_outlive_its_run(dataset):
    executor = RecordingExecutor()
    runner.run(create_counting_fit(), dataset, DEFAULT_SETTINGS, executor=executor)
    runner.run(fit_all_dates, dataset, DEFAULT_SETTINGS)
    assert executor.submissions == []
