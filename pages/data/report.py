"""The data report as a card."""

from datetime import date

import pandas as pd
from dash import html
from dash.development.base_component import Component

from epicarta.components import theme
from epicarta.components.charts.builders import build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_date
from epicarta.data.dataset import Dataset
from epicarta.data.validation.checks import (
    ReportLine,
    build_data_report,
    format_anomaly_lines,
    format_file_lines,
    format_row_counts,
    format_timeliness_lines,
)
from epicarta.data.validation.report import FileRole
from epicarta.models.registry import find_missing_inputs
from epicarta.pages.common.page_registry import get_page_registry

MAX_LISTED_ITEMS = 500
MIN_COLLAPSED_CHARACTERS = 260
SUMMARY_CHARACTERS = 160
NO_ANOMALIES_LINE = ReportLine("Counts", "No area is absent or silent, and there is no backlog.")


def build_report_card(dataset: Dataset) -> html.Div:
    """Return the data report of `dataset`."""
    report = build_data_report(dataset, find_missing_inputs(dataset))
    area_text = f" in {report['areas']:,} areas" if report["areas"] > 1 else ""
    summary = (
        f"{report['cases']:,} cases{area_text}, from {format_date(dataset.first_date)} "
        f"to {format_date(dataset.last_date)}. {report['unlocated_cases']:,} are unlocated."
    )
    children: list[Component] = [html.H2("Data report"), html.P(summary)]
    for file in report["files"]:
        heading = html.H3([f"{file['role'].capitalize()}: {file['file']}", html.Span(format_row_counts(file))])
        children += [heading, _build_description_list(format_file_lines(file, MAX_LISTED_ITEMS))]
    for timeliness in report["timeliness"]:
        known_through = format_date(date.fromisoformat(timeliness["known_through"]))
        heading = html.H3([f"Late reports of {timeliness['role']}", html.Span(f"known through {known_through}")])
        children += [heading, _build_description_list(format_timeliness_lines(timeliness))]
        if timeliness["reported_shares"] and timeliness["role"] == FileRole.CASES:
            children.append(render_chart(_build_delay_chart(timeliness["reported_shares"])))
    anomaly_lines = format_anomaly_lines(report, MAX_LISTED_ITEMS) or [NO_ANOMALIES_LINE]
    children += [html.H3("In the counts"), _build_description_list(anomaly_lines)]
    analysis_lines = [
        ReportLine(_get_analysis_title(name), readiness["needs"] or "Ready.")
        for name, readiness in report["analyses"].items()
    ]
    children += [html.H3("Analyses"), _build_description_list(analysis_lines)]
    return html.Div(children, className="card padded report")


def _build_delay_chart(reported_shares: list[float]) -> Chart:
    """Return the chart of `reported_shares`, the share of the final count that is known at each delay in days."""
    trace = build_line_trace(pd.Series(reported_shares) * 100, "Reported", theme.BACKGROUND)
    figure = build_figure([trace.update(fill="tozeroy", line_shape="hv")], "% of the final count")
    figure.update_xaxes(title_text="Days after the date", type="linear")
    return Chart("delays", "Reporting delay", "The share of cases that is known after each delay.", figure, height=240)


def _get_analysis_title(analysis: str) -> str:
    page = get_page_registry().analysis_pages.get(analysis)
    return page.title if page else analysis.replace("-", " ").capitalize()


def _build_description_list(lines: list[ReportLine]) -> html.Dl:
    return html.Dl([html.Div([html.Dt(line.label), html.Dd(_collapse_long_text(line.text))]) for line in lines])


def _collapse_long_text(text: str) -> str | html.Details:
    if len(text) < MIN_COLLAPSED_CHARACTERS:
        return text
    summary = text[:SUMMARY_CHARACTERS].rpartition(" ")[0]
    return html.Details([html.Summary(f"{summary} …"), text])
