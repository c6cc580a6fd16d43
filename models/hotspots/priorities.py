"""The priority list that every page shows: names, keys, counts and one reason for each entry."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from epicarta.data.dataset import disambiguate_names
from epicarta.models.disclosure import Disclosure
from epicarta.models.hotspots.classes import format_class
from epicarta.models.hotspots.estimates import MIN_ESTIMATED_CASE_COUNT
from epicarta.models.hotspots.ranking import where_to_act
from epicarta.models.hotspots.result import BaseFit, Fit, classify
from epicarta.models.hotspots.risk import Status
from epicarta.models.hotspots.settings import Thresholds
from epicarta.models.hotspots.thresholds import Rule
from epicarta.models.nowcast import Trend, format_estimate, round_estimate

Row = Mapping[str, Any]  # of the table from `classify`

MIN_QUOTED_RATIO = 1.1
MAX_QUOTED_RATIO = 100
MIN_STABLE_CASE_COUNT = 10  # with fewer cases, even a doubling is not significant
PAPER_REASONS = {
    Status.HIGH_RISK: "Its cases in this wave are dense, and exceed its growth curve.",
    Status.ACTIVE: "Its cases in this wave are dense, and its growth curve has not levelled off.",
    Status.SPENT: "Its cases in this wave are dense, but its growth curve has levelled off.",
    Status.EMERGING: "Its cases in this wave exceed its growth curve.",
}


def list_priorities(
    result: BaseFit,
    thresholds: Thresholds | None = None,
    week: date | None = None,
    names: pd.Series | None = None,
    limit: int | None = None,
) -> pd.DataFrame:
    """Return the first `limit` entries of the priority list of `result` under `thresholds` in `week`, by cluster.

    `names` overrides `build_cluster_names(result)`. `key` identifies the location in any fit of the same dataset.
    """
    ranked = where_to_act(classify(result, thresholds, week)).iloc[:limit]
    names = build_cluster_names(result) if names is None else names
    rows = ranked.to_dict("records")
    columns = {
        "act_rank": ranked["act_rank"],
        "key": _build_keys(result, ranked),
        "name": names[ranked.index],
        **ranked[["area", "status", "recent_cases", "estimated_recent_cases"]],
        "expected_cases": ranked["expected_next_14_days"],
        **ranked[["expected_incidence", "trend"]],
        "count_text": [_format_count(row) for row in rows],
        "expected_text": [format_expected_cases(result, row) for row in rows],
        "reason": [format_reason(result, row) for row in rows],
    }
    return pd.DataFrame(columns, ranked.index)


@lru_cache(maxsize=8)
def build_cluster_names(result: BaseFit) -> pd.Series:
    """Return a unique display name for each cluster of `result`: the area name, or the ward and the cluster number.

    Areas that share a name and a group are distinguished by their keys.
    """
    wards = result.clusters["ward"]
    if result.is_area_level:
        names = disambiguate_names(wards, result.clusters["district"])
        return disambiguate_names(names, result.clusters["area"])
    return wards.replace("", "Cluster") + " #" + result.clusters.index.astype("str")


def _build_keys(result: BaseFit, table: pd.DataFrame) -> list[str]:
    """Return the area key of each row of `table`, or for an ellipse its centre on the grid of a private dataset."""
    if result.is_area_level:
        return list(table.index)
    disclosure = Disclosure(public=False, min_count=0)
    centres = disclosure.snap_to_grid(table["lat"].to_numpy(), table["lon"].to_numpy())
    return [f"{lat},{lon}" for lat, lon in zip(*centres, strict=True)]


def _format_count(row: Row) -> str:
    reported = row["recent_cases"]
    if np.isnan(reported):
        return "no complete count"
    if abs(row["estimated_recent_cases"] - reported) > MIN_ESTIMATED_CASE_COUNT:
        return format_estimate(row["estimated_recent_cases"], reported)
    return "1 case" if reported == 1 else f"{reported:,.0f} cases"


def format_expected_cases(result: BaseFit, row: Row) -> str:
    """Return the forecast of `row`, from `classify(result)`, as a rounded count or as its class in the shared view."""
    expected_cases = row["expected_next_14_days"]
    if np.isnan(expected_cases):
        return "unknown"
    if isinstance(result, Fit):
        return f"{round_estimate(expected_cases, 0):,.0f}"
    return format_class("expected_next_14_days", expected_cases)


def format_reason(result: BaseFit, row: Row) -> str:
    """Return one sentence with the recent count of `row`, its incidence against the other clusters, and its trend."""
    if result.rule is Rule.PAPER:
        return PAPER_REASONS[Status(row["status"])]
    count_clause = f"{_format_count(row)} in the {result.recent_label}"
    if row.get("cases_since"):
        count_clause += f" and {row['cases_since']:,.0f} reported since"
    clauses = [count_clause, _format_ratio(result, row["ratio"]), _format_trend(result, row)]
    sentence = ", ".join(filter(None, clauses))
    return f"{sentence[0].upper()}{sentence[1:]}."


def _format_ratio(result: BaseFit, ratio: float) -> str:
    if not ratio >= MIN_QUOTED_RATIO:
        return ""
    if not isinstance(result, Fit):
        multiple = format_class("ratio", ratio)
    elif ratio >= MAX_QUOTED_RATIO:
        multiple = f"over {MAX_QUOTED_RATIO}"
    else:
        multiple = f"{ratio:.1f}" if ratio < 10 else f"{ratio:.0f}"
    return f"{multiple} times the {result.density_unit.noun} elsewhere"


def _format_trend(result: BaseFit, row: Row) -> str:
    """Return the trend of `row`. A rise names its baseline, which only an exact fit has."""
    trend = Trend(row["trend"])
    is_inconclusive = trend is Trend.STABLE and row["recent_cases"] < MIN_STABLE_CASE_COUNT
    if trend is Trend.UNCERTAIN or is_inconclusive:
        return ""
    if trend is not Trend.RISING or not row.get("baseline_cases", np.nan) < row["estimated_recent_cases"]:
        return trend.label
    period = result.period.analysis_period
    baseline = f"{row['baseline_cases']:,.{0 if row['baseline_cases'] >= 10 else 1}f}".removesuffix(".0")
    if row["baseline_periods"] == 1:
        return f"rising from {baseline} in the {period.noun} before"
    baseline_label = period.format_count(row["baseline_periods"])
    return f"rising from a mean of {baseline} a {period.noun} in the {baseline_label} before"
