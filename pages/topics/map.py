"""The map layer, legend, key figures and ranking of the topics page, which follow the resolution slider."""

import numpy as np
import pandas as pd

from epicarta.components.controls import compute_histogram_style
from epicarta.components.formatting import format_count, format_date, format_number
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import KeyFigure
from epicarta.models import topics
from epicarta.models.common.rates import RATE_BREAKS
from epicarta.models.disclosure import format_class
from epicarta.pages.topics.view_model import TopicsViewModel, get_community_token

KEY_FIGURES = {
    "communities": KeyFigure("Communities", "cool"),
    "topics": KeyFigure("Topics", "violet"),
    "features": KeyFigure("Features"),
}
MIN_AGREEMENT = 0.4  # an area with less lies between two communities
SHARE_BREAKS_PERCENT = [5, 15, 30, 50, 70]
EXCLUDED_LABEL = "left out"


def build_payload(view_model: TopicsViewModel) -> MapPayload:
    """Return the map layer and its text at the resolution of `view_model`."""
    result = view_model.result
    # A bar of the histogram is the square root of its frequency, so it is proportional to the number of communities.
    histogram_values = pd.Series(np.repeat(topics.RESOLUTIONS, result.communities.max(axis=1) ** 2))
    histogram = compute_histogram_style(histogram_values, topics.RESOLUTIONS, view_model.thresholds.resolution)
    return MapPayload(
        layer=_build_layer(view_model),
        headline=topics.format_headline(view_model.profiles),
        date_label=f"Incidence from {format_date(result.start)} through {format_date(result.end)}, in {result.unit}",
        figures={
            "communities": format_count(len(view_model.profiles)),
            "topics": format_count(result.shares.shape[1]),
            "features": format_count(len(result.word_probabilities) // 2),  # two words for each feature
        },
        ranking=_build_ranking(view_model),
        histograms={"resolution": histogram},
    )


def build_legend(view_model: TopicsViewModel) -> Legend:
    """Return the legend of the communities or the topic of `view_model`."""
    marks = {}
    if view_model.mapped_topic is None and (view_model.table["agreement"] < MIN_AGREEMENT).any():
        marks[Emphasis.FAINT] = "between communities"
    missing_label = EXCLUDED_LABEL if view_model.table["community"].isna().any() else None
    return Legend(_build_scale(view_model), marks, missing_label)


def _build_scale(view_model: TopicsViewModel) -> Scale:
    if topic := view_model.mapped_topic:
        return Scale.from_breaks(f"Share of topic {view_model.topic_labels[topic]}, %", SHARE_BREAKS_PERCENT)
    tokens = {str(community): get_community_token(community) for community in view_model.profiles.index}
    return Scale.from_categories("Community", tokens)


def _build_layer(view_model: TopicsViewModel) -> pd.DataFrame:
    table = view_model.table
    emphasis = np.full(len(table), Emphasis.PLAIN)
    if topic := view_model.mapped_topic:
        labels = [
            EXCLUDED_LABEL if np.isnan(share) else f"{share:.0%} of this topic" for share in table[topic].tolist()
        ]
        return build_layer_table(100 * table[topic], _build_scale(view_model), emphasis, labels)
    tooltips = {
        community: f"community {community}\n{title}" for community, title in view_model.profiles["title"].items()
    }
    labels = [tooltips.get(community, EXCLUDED_LABEL) for community in table["community"].tolist()]
    emphasis[table["agreement"] < MIN_AGREEMENT] = Emphasis.FAINT
    return build_layer_table(table["community"].astype("str"), _build_scale(view_model), emphasis, labels)


def _build_ranking(view_model: TopicsViewModel) -> list[RankingItem]:
    """List the communities. A click on one selects its area with the highest agreement."""
    representative_areas = view_model.table.groupby("community")["agreement"].idxmax()
    return [
        RankingItem(
            feature=representative_areas[profile.Index],
            name=profile.title.capitalize(),
            note=f"{profile.areas:,} areas",
            figure=format_class(profile.cases, RATE_BREAKS) if view_model.is_shared else format_number(profile.cases),
            token=get_community_token(profile.Index),
        )
        for profile in view_model.profiles.itertuples()
    ]
