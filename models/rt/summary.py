"""The headline, caveats and output files of Rt."""

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.nowcast import TOTAL_KEY
from epicarta.models.rt.analysis import Fit
from epicarta.models.rt.cori import MIN_INFORMATIVE_CASES
from epicarta.models.rt.redaction import SharedFit
from epicarta.models.rt.settings import Thresholds


def format_rt(mean: float, lower: float, upper: float) -> str:
    """Return the estimate `mean` with its limits `lower` and `upper`, as in "1.24 (1.10 to 1.39)"."""
    return f"{mean:.2f} ({lower:.2f} to {upper:.2f})"


def outputs(result: Fit | SharedFit, _thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run rt` writes for `result`."""
    mean_days, sd_days = result.serial_interval
    return Outputs(
        headline=_format_headline(result) if isinstance(result, Fit) else _format_shared_headline(result),
        caveats=_format_caveats(result),
        tables={"rt": result.estimates if isinstance(result, Fit) else result.classes},
        shapes={},
        diagnostics={"serial_mean": mean_days, "serial_sd": sd_days, "nowcast": result.has_nowcast},
        seed=0 if result.has_nowcast else None,
    )


def _format_headline(result: Fit) -> str:
    if TOTAL_KEY not in result.estimates.index:
        return "There is no Rt for the whole dataset: too many of its counts are unknown or suppressed."
    latest = result.estimates.xs(TOTAL_KEY, level="area").iloc[-1]
    week = f"the week dated {pd.Timestamp(latest.name).date()}"
    if latest["cases"] < MIN_INFORMATIVE_CASES:
        return f"There are too few cases for an Rt in {week}."
    return f"Rt is {format_rt(*latest[['mean', 'lower', 'upper']])} in {week}."


def _format_shared_headline(result: SharedFit) -> str:
    if TOTAL_KEY not in result.classes.index:
        return "There is no Rt for the whole dataset: its last week has too few known cases."
    latest = result.classes.xs(TOTAL_KEY, level="area").iloc[-1]
    return f"Rt in the week dated {pd.Timestamp(latest.name).date()}: {latest['rt_class']}."


def _format_caveats(result: Fit | SharedFit) -> list[str]:
    caveats = []
    if result.has_nowcast:
        caveats.append("The latest estimates allow for the cases that are not reported yet.")
    if result.omitted_days:
        caveats.append(f"The last {result.omitted_days} days are incomplete, so Rt ends before them.")
    if isinstance(result, SharedFit):
        caveats.append("Rt is shared only as a class, for the last date. `mean` is the lower bound of its class.")
    elif (result.estimates["cases"] < MIN_INFORMATIVE_CASES).any():
        caveats.append(f"In a week with under {MIN_INFORMATIVE_CASES} cases, Rt is mostly its prior, whose mean is 5.")
    return caveats
