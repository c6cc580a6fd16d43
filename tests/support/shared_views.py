"""Compares the shared overview and priority list of a private dataset with the truth and with the analyst's."""

from typing import NamedTuple

import pandas as pd

from epicarta.models import hotspots, overview
from epicarta.models.disclosure.redaction import redact_fit
from epicarta.models.registry import get_analysis


class Comparison(NamedTuple):
    """The shared view on one date. Each of `checks` has a boolean for every figure that reaches the limit."""

    max_count_error: float
    checks: dict[str, list[bool]]


def compare_shared_view(dataset, as_of):
    """Return the `Comparison` of `dataset` as of the date `as_of`."""
    result = overview.fit(dataset, overview.Settings(as_of=as_of))
    shared = overview.redact_result(result, dataset, overview.Thresholds())
    true_counts = _sum_true_weeks(dataset, as_of).reindex(shared.weekly_totals.index, fill_value=0)
    shared_counts = shared.weekly_counts.assign(all=shared.total_weeks.reported[:, 0])
    true_counts = true_counts.reindex(columns=shared_counts.columns, fill_value=0)
    reaches_limit = true_counts >= dataset.spec.min_count
    is_listed = reaches_limit.iloc[-1]
    trends, shared_trends = (_get_trends(fit) for fit in (result, shared))
    checks = {
        "shown counts": shared_counts.iloc[-1].notna()[is_listed].tolist(),
        "hidden counts": shared_counts.iloc[-1].isna()[~is_listed].tolist(),
        "trends": (trends == shared_trends)[is_listed].tolist(),
    }
    errors = (shared_counts.fillna(true_counts.clip(upper=dataset.spec.min_count - 1)) - true_counts).abs()
    return Comparison(errors.max(axis=None), checks | _compare_hot_spots(dataset, as_of, trends))


def _sum_true_weeks(dataset, as_of):
    """Return the weeks of `dataset` as known on `as_of` by area, with the column `all`, from its rows."""
    rows = dataset.select(as_of).cases.entries
    week_ends = rows["date"] + pd.offsets.Week(0, weekday=6) if dataset.cases.period_days == 1 else rows["date"]
    counts = rows.groupby([week_ends, rows["area"].astype("str").fillna("")])["count"].sum().unstack(fill_value=0)
    return counts.assign(all=counts.sum(axis="columns"))


def _get_trends(result):
    weeks = overview.classify(result).to_dict("index") | {"all": overview.summarize_total(result)}
    return pd.Series({key: overview.get_trend(week).value for key, week in weeks.items()})


def _compare_hot_spots(dataset, as_of, overview_trends):
    """Compare the places of `dataset` whose count reaches the limit in the last shared week up to `as_of`."""
    result = hotspots.fit(dataset, hotspots.Settings(as_of=as_of))
    shared = redact_fit(get_analysis("hotspots"), result, dataset, hotspots.Thresholds())
    week_counts = result.counts[: pd.Timestamp(shared.recent_end)].tail(dataset.period.periods_per_analysis_period)
    reaches_limit = week_counts.sum() >= dataset.spec.min_count
    table, shared_table = (hotspots.classify(fit, hotspots.Thresholds())[reaches_limit] for fit in (result, shared))
    priorities, shared_priorities = (hotspots.list_priorities(fit) for fit in (result, shared))
    expected_order = priorities.index[reaches_limit[priorities.index]].tolist()
    checks = {
        "statuses": (table["status"].astype("str") == shared_table["status"].astype("str")).tolist(),
        "priority lists": [shared_priorities.index.tolist() == expected_order] if len(priorities) else [],
    }
    if result.is_area_level:
        checks["trends of both pages"] = (shared_table["trend"] == overview_trends[shared_table.index]).tolist()
    return checks
