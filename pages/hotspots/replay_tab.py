"""The tab with the backtest of the thresholds, beside the rule "sort by last week's rate"."""

import numpy as np
import pandas as pd
from dash import html

from epicarta.components import theme
from epicarta.components.charts.builders import (
    add_vertical_line,
    build_bar_trace,
    build_empty_figure,
    build_figure,
    build_line_trace,
)
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.table import Column, build_static_table
from epicarta.models import hotspots, replay
from epicarta.pages.common.content import Content
from epicarta.pages.hotspots.formatting import PENDING_MESSAGE, format_window_label
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

UNKNOWN_OUTCOME_COLOUR = theme.NEUTRAL + "99"


def build_replay_tab(view_model: HotSpotsViewModel) -> Content:
    """Return what the thresholds of `view_model` would have flagged in past periods, and the outcomes."""
    result = view_model.result
    if not isinstance(result, hotspots.Fit):
        return Content.from_message(replay.WITHHELD_MESSAGE)
    if not isinstance(view_model.replay_result, replay.Fit):
        return Content.from_message(PENDING_MESSAGE)
    backtest = replay.classify(view_model.replay_result, result.resolve_thresholds(view_model.thresholds))
    caveat = replay.format_caveat(view_model.replay_result)
    charts = [
        _build_alert_chart(result, backtest, caveat),
        _build_lead_time_chart(backtest),
        _build_ranking_chart(result, backtest),
    ]
    children = [
        html.H2(replay.format_headline(backtest)),
        *map(html.P, replay.format_findings(backtest)),
        html.Div(_build_comparison_table(backtest), className="replay-comparison"),
        html.Div([render_chart(chart) for chart in charts], className="charts"),
    ]
    return Content(children, charts)


def _format_sorting_label(backtest: replay.Backtest) -> str:
    return f"Sort by last {backtest.period.noun}’s rate"


def _build_comparison_table(backtest: replay.Backtest) -> html.Div:
    columns = {
        "alerts_per_week": Column(f"Alerts a {backtest.period.noun}", ",.1f"),
        "share_grew": Column("Followed by growth", ".0%"),
        "median_days_to_peak": Column("Median days before the peak", ",.0f"),
        "share_of_best": Column("First places, against the best possible", ".0%"),
    }
    metrics = backtest.metrics._asdict()
    rows = [
        {"rule": label, **{name: metrics[prefix + name] for name in columns}}
        for label, prefix in [("These thresholds", ""), (_format_sorting_label(backtest), "sorting_")]
    ]
    return build_static_table(pd.DataFrame(rows), {"rule": Column("Rule"), **columns})


def _build_alert_chart(result: hotspots.Fit, backtest: replay.Backtest, caveat: str) -> Chart:
    if backtest.alerts.empty:
        figure = build_empty_figure("There is no alert.")
    else:
        counts = backtest.weekly_counts
        traces = [
            build_bar_trace(counts["grew"], "Followed by growth", theme.HOT),
            build_bar_trace(counts["did_not_grow"], "Not followed by growth", theme.BACKGROUND),
            build_bar_trace(counts["not_known"], "Too early to say", UNKNOWN_OUTCOME_COLOUR),
        ]
        figure = build_figure(traces, "Alerts")
    note = (
        "An alert is a cluster that turns high risk, active or emerging. "
        f"Growth is more cases there in the {result.forecast_label} than in the {format_window_label(result)}. {caveat}"
    )
    return Chart("alerts", f"Alerts, {backtest.period.noun} by {backtest.period.noun}", note, figure)


def _build_lead_time_chart(backtest: replay.Backtest) -> Chart:
    alerts = backtest.alerts
    period = backtest.period
    horizon = replay.PEAK_HORIZON_PERIOD_COUNT
    lead_periods = np.round(alerts["days_to_peak"].dropna() / period.days).clip(lower=-horizon)
    if lead_periods.empty:
        figure = build_empty_figure("No alert is old enough to judge.")
    else:
        passed_counts = lead_periods[alerts["peak_passed"] == 1].value_counts()
        pending_counts = lead_periods[alerts["peak_passed"] == 0].value_counts()
        traces = [
            build_bar_trace(passed_counts, "Peak has passed", theme.MODEL),
            build_bar_trace(pending_counts, "Peak may still come later", UNKNOWN_OUTCOME_COLOUR),
        ]
        figure = add_vertical_line(build_figure(traces, "Alerts", f"{period.noun.capitalize()}s before the peak"), 0)
    note = (
        f"Right of the line, an alert came before its place’s busiest {period.noun}. "
        f"The end bars hold {period.format_count(horizon)} or more."
    )
    return Chart("lead-time", "How early they came", note, figure)


def _build_ranking_chart(result: hotspots.Fit, backtest: replay.Backtest) -> Chart:
    scores = 100 * backtest.weekly_counts[["share_of_best", "sorting_share_of_best"]]
    if scores["share_of_best"].isna().all():
        figure = build_empty_figure("No priority list is old enough to judge.")
    else:
        traces = [
            build_line_trace(scores["share_of_best"], "Priority list", theme.HOT),
            build_line_trace(scores["sorting_share_of_best"], _format_sorting_label(backtest), theme.BACKGROUND),
        ]
        figure = build_figure(traces, "% of the best possible").update_traces(mode="lines+markers")
    note = (
        f"The incidence of each list’s first places, at most ten, in the {result.forecast_label}, "
        "as a share of that of the places that turned out worst."
    )
    return Chart("ranking", "How good the list was", note, figure)
