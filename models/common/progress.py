"""The callback through which a fit reports its progress."""

from collections.abc import Callable

ProgressCallback = Callable[[float, str], None]  # takes the completed fraction and the name of the current step


def ignore_progress(fraction: float, step: str) -> None:
    """Discard `fraction` and `step`. This is the default `ProgressCallback`."""
