"""Garbage collector settings for processes that import large libraries."""

import atexit
import gc
from functools import cache

YOUNG_GENERATION_THRESHOLD = 50_000


@cache
def tune_garbage_collector() -> None:
    """Collect less often, and not at exit.

    By default the collector traverses every object that the libraries define, many times during import and again
    at exit.
    """
    gc.set_threshold(YOUNG_GENERATION_THRESHOLD)
    atexit.register(gc.freeze)
