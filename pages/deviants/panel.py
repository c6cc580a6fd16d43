"""The selected area against its peer group, and the peers that outperformed it."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.models import deviants
from epicarta.pages.common.content import Content
from epicarta.pages.deviants.cards import build_area_list, format_inhibition
from epicarta.pages.deviants.colours import STATUS_TOKENS
from epicarta.pages.deviants.figures import build_curve_figure
from epicarta.pages.deviants.view_model import DeviantsViewModel

NO_BETTER_PEER_MESSAGE = "No similar area did steadily better."
MAX_CHARTED_PEERS = 2


def build_panel(view_model: DeviantsViewModel) -> Content | None:
    """Return the status, better peers, curve and counts of the selected area of `view_model`, or None without one."""
    key = view_model.selected_key
    if key is None:
        return None
    area = view_model.table.loc[key]
    subtitle = deviants.describe_area(area)
    if not area["reason"]:
        subtitle = f"{area['status']}: {subtitle}"
    header = build_panel_header(area["name"], STATUS_TOKENS[area["status"]], f"{subtitle.capitalize()}.")
    group = area["peer_group"]
    if pd.isna(group):
        return Content(header)
    noun = view_model.period_noun
    format_count = view_model.dataset.disclosure.format_count
    chart = Chart(
        key="peers",
        title="Against its peers",
        note=f"Cases, with the {noun} before as 100.",
        figure=build_curve_figure(view_model, [key, *view_model.better_peers.index[:MAX_CHARTED_PEERS]], group),
        height=230,
        subject=area["name"],
    )
    facts = {
        "Group": f"{group}: {view_model.result.peers.descriptions[group]}",
        f"Cases in the {noun} before": format_count(area["cases_before"]),
        f"Cases in the last {noun}": format_count(area["cases_after"]),
        "Inhibition coefficient": format_inhibition(area.get("inhibition")),  # the shared table has no such column
    }
    children = [
        *header,
        html.H3("Who can it learn from?"),
        _build_peer_list(view_model),
        render_chart(chart),
        build_fact_list(facts),
    ]
    return Content(children, [chart])


def summarize_area(view_model: DeviantsViewModel, _area: str) -> str:
    """Return a sentence that names the nearest peer that outperformed the selected area of `view_model`."""
    if view_model.better_peers.empty:
        return view_model.error_message or NO_BETTER_PEER_MESSAGE
    peer = view_model.better_peers.iloc[0]
    changes = deviants.describe_area(peer).replace(" where ", " while ")
    return f"It could learn from {peer['name']}, where {changes}."


def _build_peer_list(view_model: DeviantsViewModel) -> Component:
    peers = view_model.better_peers
    format_count = view_model.dataset.disclosure.format_count
    if peers.empty:
        return html.P(NO_BETTER_PEER_MESSAGE, className="links")
    notes = [
        f"From {format_count(peer.cases_before)} to {format_count(peer.cases_after)} cases a {view_model.period_noun}"
        for peer in peers.itertuples()
    ]
    return build_area_list(peers, notes)
