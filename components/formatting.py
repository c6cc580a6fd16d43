"""Formatting of numbers and dates for display."""

import math
import re
from datetime import date


def format_signed(value: float, format_spec: str) -> str:
    """Return `value` in `format_spec`, with a typographic minus. A value that rounds to zero has no sign."""
    text = format(value, format_spec)
    if not re.search("[1-9]|inf", text):
        return text.lstrip("+-")
    return text.replace("-", "−")


def format_number(value: float | None, missing: str = "–") -> str:
    """Return `value` as an integer from 100 up and with about three digits below, or `missing` for None and NaN."""
    if value is None or math.isnan(value):
        return missing
    magnitude = abs(value)
    if magnitude >= 100 or value == round(value):
        decimals = 0
    elif magnitude >= 1:
        decimals = 1
    elif magnitude >= 0.01:
        decimals = 2
    else:
        decimals = 4  # otherwise a legend of small rates would show only zeros
    return format_signed(value, f",.{decimals}f")


def format_count(value: float | None, missing: str = "–") -> str:
    """Return `value` as an integer with thousands separators, or `missing` for None and NaN."""
    return missing if value is None or math.isnan(value) else format_signed(value, ",.0f")


def format_percent(change: float) -> str:
    """Return the fraction `change` as a signed percentage, or a dash for NaN."""
    return "–" if math.isnan(change) else format_signed(change, "+,.0%")


def format_date(value: date) -> str:
    """Return `value` in the form "5 May 2021"."""
    return f"{value.day} {value:%b %Y}"
