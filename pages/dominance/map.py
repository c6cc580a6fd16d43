"""The map's layer, legend, key figures, ranking and slider histograms, which follow a slider while it is dragged."""

from enum import IntEnum
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.controls import compute_histogram_style
from epicarta.components.formatting import format_count, format_date, format_number
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import KeyFigure
from epicarta.models import dominance
from epicarta.models.dominance import Fit, SharedFit, Status
from epicarta.pages.dominance.controls import compute_threshold_stops
from epicarta.pages.dominance.view_model import STATUS_TOKENS, DominanceViewModel

STATUS_CAPTIONS = {
    Status.DRIVER: "Drivers",
    Status.CANDIDATE: "Candidates",
    Status.FOLLOWER: "Followers",
    Status.EXCLUDED: "Left out",
}
KEY_FIGURES = {status.name: KeyFigure(caption, STATUS_TOKENS[status]) for status, caption in STATUS_CAPTIONS.items()}
STATUS_EMPHASES = np.array([Emphasis.RINGED, Emphasis.DASHED, Emphasis.PLAIN, Emphasis.FAINT])  # in Status order
STATUS_SCALE = Scale.from_categories(
    "Status", {status.value: token for status, token in STATUS_TOKENS.items() if status is not Status.EXCLUDED}
)
MAX_RANKING_LENGTH = 10


class Relation(IntEnum):
    """How an area is linked to the selected one. Each value is the index of its class in the colour scale."""

    SELECTED = 0
    TARGET = 1
    SOURCE = 2
    MUTUAL = 3
    UNLINKED = 4


def build_payload(view_model: DominanceViewModel) -> MapPayload:
    """Return the map of `view_model` and the text around it."""
    table = view_model.table
    status_counts = table["status"].value_counts()
    dominant_areas = dominance.dominant(table)
    return MapPayload(
        layer=_build_layer(view_model),
        headline=dominance.format_headline(view_model.result, table),
        date_label=_format_date_label(view_model.result),
        figures={status.name: format_count(status_counts[status]) for status in Status},
        ranking=_build_ranking(view_model, dominant_areas.head(MAX_RANKING_LENGTH)),
        histograms=_build_histograms(view_model, dominant_areas),
    )


def build_legend(view_model: DominanceViewModel) -> Legend:
    """Return the legend of the map of `view_model`."""
    scale = _build_scale(view_model)
    if view_model.selected_area:
        return Legend(scale, {})
    marks = {} if view_model.is_shared else {Emphasis.RINGED: "driver", Emphasis.DASHED: "candidate"}
    missing_label = "left out" if (view_model.table["status"] == Status.EXCLUDED).any() else None
    return Legend(scale, marks, missing_label)


def _build_scale(view_model: DominanceViewModel) -> Scale:
    result = view_model.result
    if view_model.selected_area:
        labels = view_model.neighbour_labels
        tokens = {"This area": "urgent", labels.targets: "warm", labels.sources: "cool", "Both": "violet"}
        return Scale.from_categories(result.areas.at[view_model.selected_area, "name"], tokens | {"No link": "none"})
    if not isinstance(result, Fit):
        return STATUS_SCALE
    max_norm = max(result.norms.max(), result.null_level, 0.1)
    breaks = np.linspace(result.norms.min(), max_norm, 13)[[1, 2, 4, 6, 9]]
    return Scale.from_breaks("Dominance", sorted({float(f"{value:.2g}") for value in breaks}))


def _build_layer(view_model: DominanceViewModel) -> pd.DataFrame:
    table = view_model.table
    scale = _build_scale(view_model)
    notes = _format_tooltip_notes(view_model.result)
    labels = [f"{status}\n{note}".strip() for status, note in zip(table["status"].tolist(), notes, strict=True)]
    if not view_model.selected_area:
        values = table["status" if view_model.is_shared else "norm"]
        return build_layer_table(values, scale, STATUS_EMPHASES[table["status"].cat.codes], labels)
    is_target = table.index.isin(view_model.neighbours.targets)
    is_source = table.index.isin(view_model.neighbours.sources)
    relations = np.select(
        [table.index == view_model.selected_area, is_target & is_source, is_target, is_source],
        [Relation.SELECTED, Relation.MUTUAL, Relation.TARGET, Relation.SOURCE],
        Relation.UNLINKED,
    )
    values = pd.Series(np.array(scale.names)[relations], table.index)
    emphases = np.where(relations == Relation.UNLINKED, Emphasis.FAINT, Emphasis.PLAIN)
    return build_layer_table(values, scale, emphases, labels)


@lru_cache(maxsize=8)
def _format_tooltip_notes(result: Fit | SharedFit) -> list[str]:
    """Return the line of each area's tooltip that no threshold changes."""
    if isinstance(result, Fit):
        norms_and_ranks = zip(result.ranking["norm"].tolist(), result.ranking["rank"].tolist(), strict=True)
        notes = [f"dominance {format_number(norm)}, rank {rank}" for norm, rank in norms_and_ranks]
    else:
        notes = ["" if pd.isna(rank) else f"rank {rank}" for rank in result.areas["rank"].tolist()]
    return [reason or note for reason, note in zip(result.areas["reason"].tolist(), notes, strict=True)]


def _format_date_label(result: Fit | SharedFit) -> str:
    unit = "day" if result.lag_days == 1 else "days"
    lead = f"lead of up to {result.lag_days} {unit}" if result.lag_days else "no lead"
    return f"Data from {format_date(result.start)} through {format_date(result.end)} · {lead}"


def _build_ranking(view_model: DominanceViewModel, areas: pd.DataFrame) -> list[RankingItem]:
    items = []
    for area in areas.filter(["name", "status", "stability", "norm"]).itertuples():
        note = area.status.capitalize()
        figure = ""
        if not view_model.is_shared:
            note += f" · stable in {area.stability:.0%}"
            figure = format_number(area.norm)
        items.append(RankingItem(area.Index, area.name, note, figure, STATUS_TOKENS[area.status]))
    return items


def _build_histograms(view_model: DominanceViewModel, dominant_areas: pd.DataFrame) -> dict[str, dict[str, str]]:
    result = view_model.result
    if not isinstance(result, Fit):
        return {}
    thresholds = view_model.thresholds
    stops = compute_threshold_stops(result)
    effective_cut = max(result.resolve_cut(thresholds), result.null_level)
    return {
        "cut": compute_histogram_style(result.norms, stops["cut"], effective_cut),
        "stability": compute_histogram_style(dominant_areas["stability"], stops["stability"], thresholds.stability),
    }
