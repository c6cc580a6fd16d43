"""The panel of the selected area: its community and its topic shares."""

import pandas as pd
from dash import html

from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.pages.common.content import Content
from epicarta.pages.topics.view_model import TopicsViewModel, get_community_token

MIN_LISTED_SHARE = 0.05


def build_panel(view_model: TopicsViewModel) -> Content | None:
    """Return the panel of the area that `view_model` selects, or None if the result has no such area."""
    area = view_model.selected_area
    if area is None or area not in view_model.table.index:
        return None
    name, community = view_model.table.loc[area, ["name", "community"]]
    if pd.isna(community):
        return Content(build_panel_header(name, "none", "Left out: it lacks most features."))
    subtitle = f"Community {community}: {view_model.profiles.at[community, 'title']}"
    shares = view_model.result.shares.loc[area].sort_values(ascending=False)
    listed_shares = shares[shares >= MIN_LISTED_SHARE]
    facts = {view_model.topic_labels[topic]: f"{share:.0%}" for topic, share in listed_shares.items()}
    header = build_panel_header(name, get_community_token(community), subtitle)
    return Content([*header, html.P("Its topics", className="links"), build_fact_list(facts)])
