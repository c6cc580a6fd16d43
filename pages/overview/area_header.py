"""The top of the area card on every page: the area's weekly cases, its rate and its growth."""

import pandas as pd

from epicarta.components import theme
from epicarta.components.charts.builders import (
    build_bar_trace,
    build_estimate_traces,
    build_figure,
    build_suppression_traces,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_number
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.data.period import Period
from epicarta.models import aberrations, overview
from epicarta.models.nowcast import NowcastLevel
from epicarta.pages.common.content import Content
from epicarta.pages.overview.formatting import (
    format_estimate_interval,
    format_unknown_count,
    list_growth_facts,
    list_rt_facts,
)
from epicarta.pages.overview.view_model import OverviewViewModel

CHART_WEEK_COUNT = 26
TOKENS_BY_TREND = {1: "urgent", -1: "cool"}


def build_area_header(view_model: OverviewViewModel, area: str) -> Content | None:
    """Return the header for `area` in the week that `view_model` selects, or None if the result has no such area."""
    if area not in view_model.table.index:
        return None
    row = {**view_model.table.loc[area], **view_model.growth_table.loc[area]}
    header = build_panel_header(row["name"], TOKENS_BY_TREND.get(row["trend"], "none"), _format_week(view_model, row))
    chart = _build_chart(view_model, area, row["name"])
    facts = {}
    if overview.is_estimated(row):
        facts["Final cases (95%)"] = format_estimate_interval(row)
    if view_model.has_rates and pd.notna(row["rate"]):
        rate, lower, upper = (format_number(row[name]) for name in ("rate", "lower", "upper"))
        facts["Per 100,000 (95%)"] = f"{rate} ({lower} to {upper})"
    facts |= (
        list_growth_facts(row, view_model.result.period) | list_rt_facts(row) | _list_season_facts(view_model, area)
    )
    return Content([*header, render_chart(chart), build_fact_list(facts)], [chart])


def _list_season_facts(view_model: OverviewViewModel, area: str) -> dict[str, str]:
    """Return how the last week of `area` compares with its baseline, if `view_model` selects that week."""
    verdicts = view_model.result.season_verdicts
    key = (NowcastLevel.AREA.value, area)
    if not view_model.is_latest or key not in verdicts.index:
        return {}
    status = aberrations.format_status(verdicts.iloc[verdicts.index.get_loc(key)], view_model.result.period)
    return {"Baseline": status} if status else {}


def _build_chart(view_model: OverviewViewModel, area: str, name: str) -> Chart:
    """Return the reported weeks of `area`, called `name`, up to the selected one, with the estimates above them."""
    result = view_model.result
    weeks = result.area_weeks
    weekly_cases = result.weekly_counts[area].iloc[: view_model.week_index + 1].tail(CHART_WEEK_COUNT)
    area_index = result.areas.index.get_loc(area)
    columns = {"estimated": weeks.estimates.expected, "lower": weeks.estimates.lower, "upper": weeks.estimates.upper}
    pending_dates = result.weekly_totals.index[weeks.first_pending_index :]
    estimates = pd.DataFrame({column: values[:, area_index] for column, values in columns.items()}, pending_dates)
    estimate_traces = build_estimate_traces(estimates[estimates.index.isin(weekly_cases.index)])
    bars = build_bar_trace(weekly_cases, "Reported" if estimate_traces else "Cases", theme.BACKGROUND)
    limits = pd.Series(weeks.suppression_limits[:, area_index], result.weekly_totals.index)[weekly_cases.index]
    suppression_traces = build_suppression_traces(limits)
    tick_format = "%b %Y" if result.period is Period.MONTH else "%-d %b"
    traces = [bars, *suppression_traces, *estimate_traces]
    figure = build_figure(traces, "", showlegend=False, xaxis_tickformat=tick_format)
    notes = ["The line estimates the final counts."] if estimate_traces else []
    if suppression_traces:
        notes.append("An outlined bar is the limit of a suppressed count.")
    title = f"{result.period.adjective.capitalize()} cases"
    return Chart("area-cases", title, " ".join(notes), figure, height=110, subject=name)


def _format_week(view_model: OverviewViewModel, row: overview.Week) -> str:
    if pd.isna(row["cases"]):
        cases = format_unknown_count(row["suppressed_under"], is_pending=view_model.is_pending)
    else:
        cases = overview.format_week_cases(row)
    sentence = f"{view_model.week_label}: {cases}"
    change = overview.format_week_change(view_model.result, row, view_model.week_index)
    return f"{sentence}, {change}." if change else f"{sentence}."
