"""The current season over the earlier ones, by week, fortnight or month number."""

import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.models import overview
from epicarta.pages.common.content import Content
from epicarta.pages.overview.view_model import OverviewViewModel

MAX_SEASON_COUNT = 10
MIN_OPACITY = 0.35  # of the oldest season


def build_seasons_tab(view_model: OverviewViewModel) -> Content:
    """Return the cases in all areas of `view_model` by season, or a message if no earlier season overlaps."""
    result = view_model.result
    period = result.period
    seasons = result.season.seasons.iloc[:, -MAX_SEASON_COUNT:]
    if not (seasons.count(axis="columns") > 1).any():
        return Content.from_message("There is no earlier season to compare with.")
    seasons = seasons.set_axis(seasons.index.astype("str"))
    *earlier_names, current_name = seasons.columns
    traces: list[go.Scatter] = []
    for index, name in enumerate(earlier_names, 1):
        colour = theme.MODEL if index == len(earlier_names) else theme.NEUTRAL
        opacity = MIN_OPACITY + (1 - MIN_OPACITY) * index / len(earlier_names)
        traces.append(build_line_trace(seasons[name], name, colour).update(line_width=1.4, opacity=opacity))
    traces.append(build_line_trace(seasons[current_name], current_name, theme.HOT).update(mode="lines+markers"))
    figure = build_figure(traces, f"Cases a {period.noun}", f"{period.noun.capitalize()} number", xaxis_type="category")
    note = f"{period.noun.capitalize()} {result.season.latest_number}. {overview.format_season_note(result)}"
    if result.suppression_limit:
        note += f" Counts under {result.suppression_limit} are not drawn."
    chart = Chart("seasons", "This season and earlier ones", note, figure, height=280)
    return Content(render_chart(chart), [chart])
