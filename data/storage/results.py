"""Fit results, stored where every process that needs them can read them.

That is the cache on a single machine, and the exchange directory when EPICARTA_BROKER is set.
"""

from typing import Any

from epicarta.data.config import get_broker_url
from epicarta.data.storage import cache, exchange


def load_result(key: str) -> Any:
    """Return the result stored under `key`, or None if it is missing or corrupt."""
    if get_broker_url():
        return exchange.load_value(f"result-{key}")
    return cache.get_cached_value(f"result-{key}")


def store_result(key: str, result: object) -> None:
    """Store `result` under `key`. If the disk is full, the cache stores nothing and the exchange raises `OSError`."""
    if get_broker_url():
        exchange.store_value(f"result-{key}", result)
    else:
        cache.set_cached_value(f"result-{key}", result)
