"""Renders the priority list. The hot-spot page builds its entries, and every page shows them in this form."""

from collections.abc import Sequence
from typing import Any

from dash import html

from epicarta.components.maps.payload import RankingItem
from epicarta.components.theme import format_css_colour
from epicarta.pages.common.content import Priority


def build_ranking_item(priority: Priority, feature: str = "") -> RankingItem:
    """Return `priority` as a row of a ranking, which selects the map feature with the key `feature`."""
    return RankingItem(
        feature=feature,
        name=priority.name,
        note=f"{priority.status.capitalize()}. {priority.reason}",
        figure=priority.figure,
        token=priority.token,
        figure_note=priority.expected_cases,
        evidence=priority.evidence,
    )


def build_priority_list(priorities: Sequence[Priority], first_rank: int = 1) -> html.Ol:
    """Return `priorities`, numbered from `first_rank`, in the markup of a map's ranking. A click selects the area."""
    items = [_build_list_item(build_ranking_item(priority, priority.area or "")) for priority in priorities]
    return html.Ol(items, className="ranking", style={"counterReset": f"rank {first_rank - 1}"})


def _build_list_item(item: RankingItem) -> html.Li:
    attributes: dict[str, Any] = {"data-feature": item.feature} if item.feature else {}
    children = [
        html.Span(item.name),
        html.Small(item.note),
        html.B(item.figure),
        html.I(item.figure_note),
        html.P([html.Em(phrase) for phrase in item.evidence]),
    ]
    return html.Li(html.Button(children, style={"--mark": format_css_colour(item.token)}, **attributes))
