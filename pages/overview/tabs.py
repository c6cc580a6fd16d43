"""The epidemic curve and the table under the map."""

import numpy as np
import pandas as pd

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_shaded_range,
    build_bar_trace,
    build_estimate_traces,
    build_figure,
    build_line_trace,
    build_suppression_traces,
    shade_incomplete_periods,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.table import Column, Columns, FeatureTable
from epicarta.data.period import Period
from epicarta.data.weeks import fill_weekday_gaps
from epicarta.models import overview
from epicarta.models.disclosure import SUPPRESSED, mask_suppressed
from epicarta.pages.common.content import Content, EpidemicCurve
from epicarta.pages.common.definition import Tab
from epicarta.pages.overview.coarse_map import CoarseMap
from epicarta.pages.overview.formatting import format_unknown_count
from epicarta.pages.overview.seasons_tab import build_seasons_tab
from epicarta.pages.overview.view_model import OverviewViewModel

ZOOMED_PERIOD_COUNT = 120  # the initial range of a curve with estimates, which are too small to see over years
COLUMNS = {
    "name": Column("Area"),
    "cases": Column("Cases", ",.0f"),
    "before": Column("The {noun} before", ",.0f"),
    "rate": Column("Per 100,000", ",.1f"),
    "lower": Column("95% from", ",.1f"),
    "upper": Column("95% to", ",.1f"),
    "estimated_cases": Column("Estimated cases", ",.0f"),
    "estimated_lower": Column("Estimate from", ",.0f"),
    "estimated_upper": Column("Estimate to", ",.0f"),
    "note": Column("Note"),
    "weekly_growth": Column("Growth a {noun}", "+,.0%"),
    "weekly_growth_lower": Column("Growth from", "+,.0%"),
    "weekly_growth_upper": Column("Growth to", "+,.0%"),
    "rt": Column("Rt", ".2f"),
    "rt_lower": Column("Rt from", ".2f"),
    "rt_upper": Column("Rt to", ".2f"),
    "cases_on_map": Column("Cases on the map", ",.0f"),
    "growth_class": Column("Growth"),
    "rt_class": Column("Rt"),
}


def build_table(view_model: OverviewViewModel) -> FeatureTable:
    """Return the areas of `view_model` by descending rate. Columns that do not apply are omitted."""
    table = view_model.table
    rows = overview.mark_suppressed(view_model.result, table, view_model.week_index)[["name", "cases", "before"]]
    if coarse_map := CoarseMap.from_view_model(view_model):
        rows = rows.assign(cases_on_map=coarse_map.counts)
    if view_model.has_rates:
        rows = rows.join(table[["rate", "lower", "upper"]])
    if view_model.is_pending:
        rows = rows.join(table[["estimated_cases", "estimated_lower", "estimated_upper"]])
    limits = table["suppressed_under"][table["cases"].isna()]
    notes = limits.map(lambda limit: format_unknown_count(limit, is_pending=view_model.is_pending))
    notes = notes.astype("str").reindex(table.index).fillna(table["is_lower_bound"].map({True: "at least"}))
    if notes.notna().any():
        rows = rows.assign(note=notes.fillna(""))
    rows = rows.join(_select_growth_columns(view_model))
    rows = rows.loc[table["rate"].sort_values(ascending=False).index]
    return FeatureTable(rows, _build_columns(view_model), view_model.dataset.disclosure)


def _select_growth_columns(view_model: OverviewViewModel) -> pd.DataFrame:
    """Return the growth of each area of `view_model` over one period, and its Rt. The shared view has their classes."""
    result = view_model.result
    growth = view_model.growth_table
    if result.suppression_limit:
        return growth[["growth_class", "rt_class"] if result.serial_interval else ["growth_class"]].astype("str")
    columns = np.expm1(result.period.days * growth[["growth_rate", "growth_lower", "growth_upper"]]).round(4)
    columns = columns.set_axis(["weekly_growth", "weekly_growth_lower", "weekly_growth_upper"], axis="columns")
    return columns.join(growth[["rt", "rt_lower", "rt_upper"]].round(3)) if result.serial_interval else columns


def _build_columns(view_model: OverviewViewModel) -> Columns:
    noun = view_model.result.period.noun
    return {name: column._replace(heading=column.heading.format(noun=noun)) for name, column in COLUMNS.items()}


def get_epidemic_curve(view_model: OverviewViewModel) -> EpidemicCurve:
    """Return the cases in all areas of `view_model`, by period."""
    result = view_model.result
    cases = mask_suppressed(result.curve)
    return EpidemicCurve(cases, result.curve_period.days, result.incomplete_period_count, result.curve_estimates)


def build_curve_tab(view_model: OverviewViewModel) -> Content:
    """Return the epidemic curve, with the week that `view_model` selects and the incomplete periods shaded."""
    cases, period_days, incomplete_period_count, estimates = get_epidemic_curve(view_model)
    result = view_model.result
    estimate_traces = build_estimate_traces(estimates)
    traces = [build_bar_trace(cases, "Reported" if estimate_traces else "Cases", theme.BACKGROUND), *estimate_traces]
    limits = pd.Series(result.suppression_limit, cases.index).where(result.curve == SUPPRESSED)
    traces += build_suppression_traces(limits)
    if result.curve_period is Period.DAY:
        best_counts = estimates["estimated"].combine_first(cases).iloc[: len(cases) - incomplete_period_count]
        moving_average = fill_weekday_gaps(best_counts.to_frame(), period_days).iloc[:, 0].rolling(7).mean()
        traces.append(build_line_trace(moving_average, "7-day mean", theme.HOT))
    figure = build_figure(traces, f"Cases a {result.curve_period.noun}", bargap=0)
    # Bars are centred on their dates.
    right_edge = result.weekly_totals.index[view_model.week_index] + pd.Timedelta(days=period_days / 2)
    left_edge = right_edge - pd.Timedelta(days=result.period.days)
    add_shaded_range(figure, left_edge, right_edge, "", theme.HOT)
    shade_incomplete_periods(figure, cases.index, incomplete_period_count, period_days)
    note = f"The selected {result.period.noun} is tinted."
    if estimate_traces:
        note += " The estimate adds the cases that are not reported yet, with a 95% band."
        start = cases.index[-1] - pd.Timedelta(days=ZOOMED_PERIOD_COUNT * period_days)
        if cases.index[0] < start < left_edge:
            figure.update_xaxes(range=[start, cases.index[-1] + pd.Timedelta(days=period_days / 2)])
            note += " Double-click for the whole period."
    chart = Chart("curve", "Cases in all areas", note, figure, height=250)
    return Content(render_chart(chart), [chart])


TABS = {
    "curve": Tab("Epidemic curve", build_curve_tab, is_live=True),
    "seasons": Tab("Seasons", build_seasons_tab),
    "table": Tab.from_table(build_table),
}
