"""The rounding and wording of an estimated count, and of its trend."""

import math
from datetime import date

from epicarta.data.period import Period
from epicarta.models.nowcast.trend import Trend


def round_estimate(estimate: float, reported: float) -> float:
    """Return `estimate` to 2 significant digits, or to more if that would lose half of its distance from `reported`."""
    decimals = min(1 - math.floor(math.log10(max(estimate, 1))), 0)
    while decimals < 0 and abs(round(estimate, decimals) - estimate) > abs(estimate - reported) / 2:
        decimals += 1
    return round(estimate, decimals)


def format_estimate(estimate: float, reported: float) -> str:
    """Return `estimate` and the `reported` count, as in "about 1,600 cases (930 reported so far)"."""
    rounded = round_estimate(estimate, reported)
    return f"about {rounded:,.0f} {'case' if rounded == 1 else 'cases'} ({reported:,.0f} reported so far)"


def format_dated_trend(trend: Trend, trend_date: date) -> str:
    """Return `trend` with the week that ends on `trend_date`, as in "rising in the 7 days to 23 Nov"."""
    return f"{trend.label} in the 7 days to {trend_date.day} {trend_date:%b}"


def format_coarse_dates(subject: str, period: Period) -> str:
    """Return the message that `subject` cannot be estimated from counts of `period`."""
    return f"{subject} needs finer dates: counts by day or by week. These are {period.adjective}."
