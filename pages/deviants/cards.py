"""The "Groups" tab: a card for each peer group, with its deviants and candidates and two charts."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from dash import html

from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.formatting import format_signed
from epicarta.components.maps.legend import build_swatch
from epicarta.components.shell import MISSING_FIGURE
from epicarta.models import deviants
from epicarta.pages.common.content import Content
from epicarta.pages.deviants.colours import STATUS_TOKENS, get_group_token
from epicarta.pages.deviants.figures import build_curve_figure, build_expectation_figure
from epicarta.pages.deviants.view_model import DeviantsViewModel

MAX_LISTED_AREAS = 10


def build_group_cards(view_model: DeviantsViewModel) -> Content:
    """Return a card for each peer group of `view_model`, in the order of the groups' top-ranked areas."""
    if view_model.error_message:
        return Content(html.P(view_model.error_message))
    groups = deviants.sort_areas(view_model.table).groupby("peer_group", sort=False)
    cards = [_build_card(view_model, group, members) for group, members in groups]
    sections = [html.Section(card.children, className="card") for card in cards]
    return Content(html.Div(sections, className="groups"), [chart for card in cards for chart in card.charts])


def build_area_list(areas: pd.DataFrame, notes: Sequence[str]) -> html.Ul:
    """Return a button that selects each of `areas`, with its change in cases and its element of `notes`."""
    items = []
    for (key, area), note in zip(areas.iterrows(), notes, strict=True):
        name = html.Strong([build_swatch(STATUS_TOKENS[area["status"]]), area["name"]])
        attributes: dict[str, Any] = {"data-feature": key}
        button = html.Button([name, f": {deviants.describe_area(area)}.", html.Small(note)], **attributes)
        items.append(html.Li(button))
    return html.Ul(items, className="areas")


def format_inhibition(coefficient: float | None) -> str:
    """Return `coefficient` with its sign and three decimals, or a dash if it is missing."""
    if coefficient is None or pd.isna(coefficient):
        return MISSING_FIGURE
    return format_signed(coefficient, "+.3f")


def _build_card(view_model: DeviantsViewModel, group: int, members: pd.DataFrame) -> Content:
    compared_areas = members[members["reason"] == ""]
    description = view_model.result.peers.descriptions[group]
    header = [
        html.H2([build_swatch(get_group_token(group)), f"Group {group}: {description}"]),
        html.P(f"{len(compared_areas):,} of its {len(members):,} areas are compared.", className="help"),
    ]
    if compared_areas.empty:
        return Content(header)
    top_areas = deviants.named(compared_areas).head(MAX_LISTED_AREAS)
    notes = [_format_status_note(area, is_shared=view_model.is_shared) for _, area in top_areas.iterrows()]
    area_list = build_area_list(top_areas, notes) if notes else html.P("None is ahead of its peers.", className="links")
    charts = [
        Chart(
            key=f"curves-{group}",
            title="Against their peers",
            note=f"Cases, with the {view_model.period_noun} before as 100. The band holds the middle 80% of the group.",
            figure=build_curve_figure(view_model, top_areas.index, group),
            subject=f"Group {group}",
        ),
        Chart(
            key=f"expected-{group}",
            title="Observed against expected",
            note="Each area’s expectation comes from the others. Under the line is better than expected.",
            figure=build_expectation_figure(view_model, compared_areas, top_areas.index),
            subject=f"Group {group}",
        ),
    ]
    return Content([html.Div([*header, area_list]), *map(render_chart, charts)], charts)


def _format_status_note(area: pd.Series, *, is_shared: bool) -> str:
    """Return the status of `area`, with its stability and inhibition coefficient unless the view `is_shared`."""
    status = area["status"].capitalize()
    if is_shared:
        return f"{status}."
    note = f"{status}, ahead in {area['stability']:.0%} of resamples."
    if pd.isna(area["inhibition"]):
        return note
    return f"{note} Inhibition {format_inhibition(area['inhibition'])}."
