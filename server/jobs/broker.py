"""Connections to Redis: the Celery application that sends tasks, and the job store."""

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from epicarta.data.config import get_broker_url
from epicarta.data.errors import InputError

# Each task has a queue of the same name, so that a fit never waits behind the dates of a long replay.
FIT_TASK = "epicarta.fits"
DATE_TASK = "epicarta.dates"
TASK_MODULE = "epicarta.server.jobs.worker"
TASK_TTL_SECONDS = 3600  # how long a task may wait for a worker
SOCKET_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}
KEY_PREFIX = "epicarta:"


class RedisJobStore:
    """A `JobStore` on Redis. Every method raises `ConnectionError` if Redis is unreachable."""

    def __init__(self, url: str) -> None:
        try:
            self._client: Any = redis.Redis.from_url(url, decode_responses=True, **SOCKET_TIMEOUTS)
        except ValueError:
            raise InputError("EPICARTA_BROKER must be a Redis URL, such as redis://localhost:6379/0.") from None

    def get(self, key: str) -> Any:
        """Return the value of `key`, or None."""
        with _translate_broker_errors():
            return json.loads(self._client.get(KEY_PREFIX + key) or "null")

    def set(self, key: str, value: object, expire: int) -> None:
        """Store `value` as JSON under `key` for `expire` seconds."""
        with _translate_broker_errors():
            self._client.set(KEY_PREFIX + key, json.dumps(value), ex=expire)

    def delete(self, key: str) -> None:
        """Remove `key` if it exists."""
        with _translate_broker_errors():
            self._client.delete(KEY_PREFIX + key)

    def __iter__(self) -> Iterator[str]:
        with _translate_broker_errors():
            prefixed_keys = list(self._client.scan_iter(f"{KEY_PREFIX}*", count=1000))
        return (key.removeprefix(KEY_PREFIX) for key in prefixed_keys)


@cache
def get_celery_app(url: str) -> Celery:
    """Return the Celery application for the Redis server at `url`."""
    app = Celery("epicarta", broker=url, include=[TASK_MODULE])
    app.conf.update(
        broker_connection_max_retries=None,  # a worker reconnects after any restart of Redis
        broker_transport_options=SOCKET_TIMEOUTS,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_hijack_root_logger=False,
        worker_disable_prefetch=True,  # otherwise a busy worker reserves a fit that an idle worker could run
    )
    if urlsplit(url).scheme == "rediss":  # by default, Celery accepts any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


def send_task(task_name: str, *arguments: str, task_id: str | None = None) -> None:
    """Enqueue `task_name` with `arguments` as `task_id`. Raise `ConnectionError` if the broker is unreachable."""
    app = get_celery_app(get_broker_url())
    with _translate_broker_errors(), app.connection_for_write(transport_options={"max_retries": 0}) as connection:
        app.send_task(
            task_name, arguments, queue=task_name, connection=connection, task_id=task_id, expires=TASK_TTL_SECONDS
        )


def revoke_task(task_id: str) -> None:
    """Dequeue or kill the task `task_id`. Raise `ConnectionError` if the broker is unreachable."""
    with _translate_broker_errors():
        get_celery_app(get_broker_url()).control.revoke(task_id, terminate=True, signal="SIGKILL")


@contextmanager
def _translate_broker_errors() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OperationalError):
        raise ConnectionError from None
