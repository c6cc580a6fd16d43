"""Memoisation for the duration of one HTTP request."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import ParamSpec, TypeVar

import flask

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


def cache_per_request(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Make `function` return the same value for the same hashable arguments until the current request ends."""

    @wraps(function)
    def get_value(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Value:
        values: dict[Hashable, Value] = flask.g.setdefault("cached_values", {}) if flask.has_request_context() else {}
        key = (function, arguments, *keywords.items())
        if key not in values:
            values[key] = function(*arguments, **keywords)
        return values[key]

    return get_value
