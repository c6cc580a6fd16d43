"""The texts of one area's or the total's week that several parts of the overview show."""

import math

import pandas as pd

from epicarta.components.formatting import format_count, format_percent
from epicarta.data.period import Period
from epicarta.models import overview, rt
from epicarta.models.nowcast import round_estimate

MISSING_LABEL = "no report"


def format_unknown_count(suppression_limit: float, *, is_pending: bool = False) -> str:
    """Return the text for a NaN count with `suppression_limit`. It can still rise if the week `is_pending`."""
    if math.isnan(suppression_limit):
        return MISSING_LABEL
    label = "suppressed" if math.isinf(suppression_limit) else f"under {suppression_limit:,.0f}"
    return f"{label} so far" if is_pending else label


def format_estimate_interval(week: overview.Week) -> str:
    """Return the 95% interval of the final count of `week`, as in "1,300 to 2,100"."""
    limits = (round_estimate(week[name], week["cases"]) for name in ("estimated_lower", "estimated_upper"))
    return " to ".join(map(format_count, limits))


def format_period_growth(week: overview.Week, period: Period) -> str:
    """Return the growth of `week` over one `period` with its 95% interval, as in "+20% (+5% to +38%)"."""
    names = ("growth_rate", "growth_lower", "growth_upper")
    rate, lower, upper = (math.expm1(period.days * week[name]) for name in names)
    return f"{format_percent(rate)} ({format_percent(lower)} to {format_percent(upper)})"


def describe_doubling(week: overview.Week) -> tuple[str, str]:
    """Return the label and text of the doubling or halving time of `week`, which has a growth rate."""
    if week["growth_lower"] <= 0 <= week["growth_upper"]:
        return "Doubling time", "not clear"
    shortest, longest = sorted(math.log(2) / abs(week[name]) for name in ("growth_lower", "growth_upper"))
    label = "Doubling time" if week["growth_rate"] > 0 else "Halving time"
    return label, f"{abs(week['doubling_days']):,.0f} days ({shortest:,.0f} to {longest:,.0f})"


def list_growth_facts(week: overview.Week, period: Period) -> dict[str, str]:
    """Return the growth of `week` over one `period` and its doubling time by label, or else its class, if any."""
    if math.isnan(week["growth_rate"]):
        return {} if pd.isna(week["growth_class"]) else {"Growth": week["growth_class"]}
    label, text = describe_doubling(week)
    return {f"Growth a {period.noun}": format_period_growth(week, period), label: text}


def list_rt_facts(week: overview.Week) -> dict[str, str]:
    """Return Rt of `week` with its 95% interval by label, or else its class, if any."""
    if math.isnan(week["rt"]):
        return {} if pd.isna(week["rt_class"]) else {"Rt": week["rt_class"]}
    return {"Rt": rt.format_rt(week["rt"], week["rt_lower"], week["rt_upper"])}
