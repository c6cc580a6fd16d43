"""The charts of one cluster: its recent counts, and its cumulative cases with the fitted growth curve."""

from collections.abc import Hashable
from datetime import date
from functools import lru_cache

import pandas as pd

from epicarta.components import theme
from epicarta.components.charts.builders import (
    build_bar_trace,
    build_estimate_traces,
    build_figure,
    build_line_trace,
    shade_incomplete_periods,
)
from epicarta.components.charts.frame import Chart
from epicarta.models import hotspots
from epicarta.models.disclosure import mask_suppressed
from epicarta.pages.hotspots.formatting import format_suppression_note

RECENT_PERIOD_COUNT = 12  # analysis periods in the chart of recent counts


@lru_cache(maxsize=256)
def build_cluster_charts(result: hotspots.BaseFit, cluster: Hashable, week: date, name: str) -> list[Chart]:
    """Return the charts up to `week` of `cluster`, which is called `name`. No threshold affects them."""
    if not isinstance(result, hotspots.Fit):
        return [_build_count_chart(result, cluster, week, name)]
    growth_chart = _build_growth_chart(result, cluster, week, name)
    if result.rule is hotspots.Rule.PAPER:
        return [growth_chart]
    return [_build_count_chart(result, cluster, week, name), growth_chart]


def _build_count_chart(result: hotspots.BaseFit, cluster: Hashable, week: date, name: str) -> Chart:
    period = result.period
    counts = result.counts[cluster][: pd.Timestamp(week)].tail(RECENT_PERIOD_COUNT * period.periods_per_analysis_period)
    bars = build_bar_trace(mask_suppressed(counts), "Reported", theme.BACKGROUND)
    figure = build_figure([bars], f"Cases a {period.noun}")
    if week == result.weeks[-1]:
        shade_incomplete_periods(figure, counts.index, min(result.incomplete_period_count, len(counts)), period.days)
    note = "" if isinstance(result, hotspots.Fit) else format_suppression_note(result)
    return Chart("counts", "Recent cases", note, figure, height=170, subject=name)


def _build_growth_chart(result: hotspots.Fit, cluster: Hashable, week: date, name: str) -> Chart:
    metrics = result.get_metrics(week).loc[cluster]
    incident_cases = result.counts[cluster][: pd.Timestamp(week)]
    estimates = result.estimate_cumulative_cases(cluster)
    estimates = estimates[estimates.index.isin(incident_cases.index)]
    bar_label = "Cases so far" if estimates.empty else "Reported"
    traces = [build_bar_trace(incident_cases.fillna(0).cumsum(), bar_label, theme.BACKGROUND)]
    if pd.isna(metrics["plateau"]):
        note = "No curve can be fitted yet."
    else:
        fitted_cases = hotspots.evaluate_growth_curve(result, metrics, incident_cases.index)
        traces.append(build_line_trace(fitted_cases, "Fitted curve", theme.HOT))
        note = "Bars above the curve are more cases than a single wave explains."
        if not metrics["plateau_known"]:
            note += " The curve has not bent yet, so its plateau is only a bound."
    if not estimates.empty:
        note += " The estimate adds the cases still to be reported, with its 95% interval."
    figure = build_figure([*traces, *build_estimate_traces(estimates)], "Cumulative cases", bargap=0)
    if week == result.weeks[-1]:
        excluded_count = min(result.excluded_period_count, len(incident_cases))
        shade_incomplete_periods(figure, incident_cases.index, excluded_count, result.period_days)
    return Chart("growth", "Growth", note, figure, height=210, subject=name)
