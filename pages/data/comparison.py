"""The question that is asked before suspect data go live: how they differ from the current data, and the choices."""

from collections.abc import Mapping, Sequence

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from epicarta.components.formatting import format_date
from epicarta.data.storage.comparison import Comparison, Coverage
from epicarta.pages.data.ids import DataKind, Decision

_ROW_LABELS = ("Cases", "First date", "Last date", "Located")


def build_question(
    title: str, faults: Sequence[str], comparison: Comparison | None, kind: DataKind, choices: Mapping[Decision, str]
) -> html.Div:
    """Return `title`, the `faults` and the figures of `comparison`, with a button of `kind` for each of `choices`."""
    children: list[Component] = [html.Strong(title), html.Ul([html.Li(fault) for fault in faults])]
    if comparison and comparison.old:
        children.append(_build_table(comparison.old, comparison.new))
    buttons = [
        dmc.Button(label, id=kind.build_id(decision.value), variant="default", size="xs")
        for decision, label in choices.items()
    ]
    return html.Div([*children, html.Div(buttons, className="actions")], className="decision stack", role="alert")


def _build_table(old: Coverage, new: Coverage) -> html.Table:
    header = html.Tr([html.Td(), html.Th("Current", scope="col"), html.Th("New", scope="col")])
    rows = [
        html.Tr([html.Th(label, scope="row"), html.Td(old_text), html.Td(new_text)])
        for label, old_text, new_text in zip(_ROW_LABELS, _format_coverage(old), _format_coverage(new), strict=True)
    ]
    return html.Table([html.Thead(header), html.Tbody(rows)])


def _format_coverage(coverage: Coverage) -> list[str]:
    dates = map(format_date, (coverage.first_date, coverage.last_date))
    return [f"{coverage.case_count:,}", *dates, f"{coverage.located_share:.0%}"]
