"""The text about the selected area: its panel, and its sentence in the area card."""

import pandas as pd
from dash import html

from epicarta.components.formatting import format_number
from epicarta.components.shell import build_panel_header
from epicarta.data.errors import format_list
from epicarta.models.dominance import Status
from epicarta.pages.common.content import Content
from epicarta.pages.dominance.view_model import STATUS_TOKENS, DominanceViewModel

MAX_PANEL_NAME_COUNT = 6
MAX_SUMMARY_NAME_COUNT = 3


def build_panel(view_model: DominanceViewModel) -> Content | None:
    """Return the status and the neighbours of the area that `view_model` selects, or None if it selects none."""
    if not view_model.selected_area:
        return None
    area = view_model.table.loc[view_model.selected_area]
    subtitle = f"{area['status'].capitalize()}: {_format_status_details(view_model, area)}"
    children = build_panel_header(area["name"], STATUS_TOKENS[area["status"]], subtitle)
    if area["status"] != Status.EXCLUDED:
        for label, keys in zip(view_model.neighbour_labels, view_model.neighbours, strict=True):
            names = format_list(view_model.table["name"][keys], MAX_PANEL_NAME_COUNT) or "none"
            children.append(html.P([html.Strong(f"{label} ({len(keys)}): "), names], className="links"))
    return Content(children)


def summarize_area(view_model: DominanceViewModel, area: str) -> str:
    """Return a sentence on whether `area`, which `view_model` selects, is a driver or follows one."""
    table = view_model.table
    status = table.at[area, "status"]
    if status == Status.EXCLUDED:
        return f"Left out: {table.at[area, 'reason']}."
    if status == Status.DRIVER:
        return f"It is dominant: changes in {len(view_model.neighbours.targets):,} areas go with its own."
    sources = table.loc[view_model.neighbours.sources, ["name", "status"]]
    driver_names = sources["name"][sources["status"] == Status.DRIVER]
    if driver_names.empty:
        return "No dominant area leads it."
    return f"Its changes go with those in {format_list(driver_names, MAX_SUMMARY_NAME_COUNT)}."


def _format_status_details(view_model: DominanceViewModel, area: pd.Series) -> str:
    if area["status"] == Status.EXCLUDED:
        return str(area["reason"])
    if view_model.is_shared:
        return "not dominant" if area["status"] == Status.FOLLOWER else f"rank {area['rank']}"
    norm = format_number(area["norm"])
    return f"dominance {norm}, rank {area['rank']}, stable in {area['stability']:.0%} of resamples"
