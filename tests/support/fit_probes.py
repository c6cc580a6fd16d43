"""Fit functions that another process can import, and that report which process ran them."""

import os
import signal
from datetime import date, timedelta

from epicarta.models import runner

DATES = [date(2021, 4, 1) + timedelta(days) for days in range(8)]


def count_cases(dataset, settings, progress):
    """Return the number of cases in `dataset` up to `settings.as_of`, and the process id."""
    return dataset.select(settings.as_of).cases.curve().sum(), os.getpid()


def count_cases_by_date(dataset, settings, progress):
    """Return `count_cases` of `dataset` with `settings` for each of `DATES`, reporting to `progress`."""
    return runner.run_over_dates(count_cases, dataset, settings, DATES, progress)


def block_if_requested(dataset, settings, progress):
    """Return the process id. If BLOCK_FIT is set, first report to `progress`, print a line and block until killed."""
    if "BLOCK_FIT" in os.environ:
        progress(0.5, "Blocked")
        print(flush=True)
        signal.pause()
    return os.getpid()
