"""The errors that are reported to users, and helpers for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_SUGGESTED_CHOICES = 30


class InputError(Exception):
    """Invalid input that the user can correct. The message names the location and the remedy, never case details."""


class ShareableError(InputError):
    """An `InputError` whose message is independent of the case data, so that a viewer may read it."""


def format_list(items: Iterable[object], max_items: int = 8) -> str:
    """Return the first `max_items` of `items` and the number omitted, as in `a, b, c and 12 more`."""
    labels = [str(item) for item in items]
    text = ", ".join(labels[:max_items])
    if len(labels) > max_items:
        text += f" and {len(labels) - max_items:,} more"
    return text


def format_suggestion(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the entry of `choices` most similar to `name`, or lists them if none is."""
    choices = list(choices)
    if matches := get_close_matches(name, choices, n=1, cutoff=0.7):
        return f"Did you mean '{matches[0]}'?"
    return f"Available: {format_list(choices, MAX_SUGGESTED_CHOICES) or 'none'}."
