"""The panel of the selected area, with its recent weeks and fan chart, and the sentence for its area card."""

import pandas as pd

from epicarta.components import theme
from epicarta.components.charts.builders import build_band_traces, build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_number
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.data.period import Period
from epicarta.models import forecast
from epicarta.models.common.rates import is_rate_unit
from epicarta.models.disclosure import mask_suppressed
from epicarta.models.forecast.classification import LIKELY_PROBABILITY
from epicarta.pages.common.content import Content
from epicarta.pages.forecast.view_model import ForecastViewModel, classify_areas

INTERVAL_LEVELS = {"95%": (0.025, 0.975), "80%": (0.1, 0.9), "50%": (0.25, 0.75)}
CHART_HISTORY_WEEKS = 12


def build_panel(view_model: ForecastViewModel) -> Content | None:
    """Return the panel of the area that `view_model` selects, or None if the result has no such area."""
    area = view_model.selected_area
    if area is None or area not in view_model.table.index:
        return None
    row = view_model.table.loc[area]
    if pd.isna(row["median"]):
        reason = view_model.format_missing_reason(row["last_week_reported"])
        return Content(build_panel_header(row["name"], "none", f"No forecast: {reason}."))
    token = "urgent" if row["probability"] >= LIKELY_PROBABILITY else "cool"
    subtitle = f"Chance of passing the threshold: {view_model.format_probability(row['probability'])}"
    chart = _build_fan_chart(view_model.result, area, view_model.incidence)
    last_week_label = f"Last {view_model.noun}" if view_model.result.has_nowcast else f"Last complete {view_model.noun}"
    facts = {
        last_week_label: view_model.format_last_week(row["last_week"], row["last_week_reported"]),
        f"Expected in {view_model.target_week}": view_model.format_count(row["median"]),
        "80% interval": view_model.format_interval(row["lower"], row["upper"]),
    }
    header = build_panel_header(row["name"], token, subtitle)
    return Content([*header, render_chart(chart), build_fact_list(facts)], [chart])


def summarize_area(view_model: ForecastViewModel, area: str) -> str:
    """Return one sentence on the forecast for `area` one week ahead, whatever the horizon of `view_model`."""
    result = view_model.result
    row = classify_areas(result, forecast.Thresholds(horizon=1)).reindex([area]).iloc[0]
    if pd.isna(row["median"]):
        return f"There is none, since {view_model.format_missing_reason(row['last_week_reported'])}."
    median = view_model.format_count(row["median"]).capitalize()
    interval = view_model.format_interval(row["lower"], row["upper"])
    sentence = f"{median} {result.settings.outcome} are expected in {result.format_target_week(1)} ({interval})"
    if not result.has_nowcast:
        return f"{sentence}."
    last_week = view_model.format_last_week(row["last_week"], row["last_week_reported"])
    return f"{sentence}, after {last_week} in {result.format_last_week()}."


def _build_fan_chart(result: forecast.BaseFit, area: str, incidence: float) -> Chart:
    weeks = pd.DataFrame({"estimated": result.history[area], "reported": result.reported_history[area]})
    weeks = mask_suppressed(weeks).tail(CHART_HISTORY_WEEKS)
    history = weeks["estimated"]
    area_index = result.areas.index.get_loc(area)
    target_dates = pd.to_datetime([result.get_target_date(horizon) for horizon in forecast.HORIZONS])

    def build_quantile_series(level: float) -> pd.Series:
        counts = result.get_quantile(level)[:, area_index]
        # A suppressed bound is drawn at the outer end of its range.
        drawn_counts = mask_suppressed(counts) if level == 0.5 else counts.clip(0)
        if level > 0.5 and isinstance(result, forecast.SharedFit):
            drawn_counts = counts.clip(result.disclosure.min_count)
        return pd.concat([history.tail(1), pd.Series(drawn_counts, target_dates)])

    traces = []
    for name, (lower_level, upper_level) in INTERVAL_LEVELS.items():
        lower = build_quantile_series(lower_level)
        upper = build_quantile_series(upper_level)
        traces += build_band_traces(lower, upper, name, theme.MODEL)
    traces.append(build_line_trace(build_quantile_series(0.5), "Median", theme.MODEL))
    traces.append(build_line_trace(weeks["reported"], "Reported", theme.HOT))
    threshold_count = incidence * result.counts_per_rate[area]
    threshold_line = pd.Series(threshold_count, [history.index[0], target_dates[-1]])
    traces.append(build_line_trace(threshold_line, "Threshold", theme.NEUTRAL, "dash"))
    threshold = result.format_incidence(incidence)
    if is_rate_unit(result.unit):
        threshold += f", which is {format_number(threshold_count)} {result.settings.outcome} here"
    note = f"The bands hold 50, 80 and 95 in a hundred outcomes. The dashed line is the threshold: {threshold}."
    is_estimated = (history - weeks["reported"]).abs() > 0
    if is_estimated.any():
        first_index = max(is_estimated.argmax() - 1, 0)  # the line branches off at the week before
        traces.append(build_line_trace(history.iloc[first_index:], "Estimated", theme.HOT, "dot"))
        note += " The dotted line includes the reports still to come."
    tick_format = "%b %Y" if result.period is Period.MONTH else "%-d %b"
    return Chart(
        key="fan",
        title=f"{result.period.adjective.capitalize()} {result.settings.outcome}",
        note=note,
        figure=build_figure(
            traces, result.settings.outcome.capitalize(), showlegend=False, xaxis_tickformat=tick_format
        ),
        height=190,
        subject=result.areas.at[area, "name"],
    )
