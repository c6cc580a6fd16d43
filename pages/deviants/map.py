"""The map's layer, key figures, ranked list and legend, which follow each step of a slider."""

from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_count, format_date, format_percent
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import MISSING_FIGURE, KeyFigure
from epicarta.data.period import Period
from epicarta.models import deviants
from epicarta.models.deviants import Status
from epicarta.models.deviants.ranking import BaseRanking
from epicarta.pages.deviants.colours import STATUS_TOKENS, get_group_token
from epicarta.pages.deviants.view_model import DeviantsViewModel

STATUS_CAPTIONS = {
    Status.DEVIANT: "Stand out",
    Status.CANDIDATE: "Candidates",
    Status.TYPICAL: "Typical",
    Status.EXCLUDED: "Left out",
}
KEY_FIGURES = {status.name: KeyFigure(caption, STATUS_TOKENS[status]) for status, caption in STATUS_CAPTIONS.items()}
EMPHASIS_BY_STATUS_CODE = np.array([Emphasis.RINGED, Emphasis.DASHED, Emphasis.FAINT, Emphasis.FAINT])
STATUS_LABELS = {Status.DEVIANT: "stands out", Status.CANDIDATE: "candidate"}
MAX_RANKING_ITEMS = 12


def build_payload(view_model: DeviantsViewModel) -> MapPayload:
    """Return the map and its text for `view_model`. A window without a ranking gets a blank map and the reason."""
    if view_model.error_message:
        return _build_error_payload(view_model)
    result = view_model.window_result
    table = view_model.table
    status_counts = table["status"].value_counts()
    return MapPayload(
        layer=_build_layer(view_model),
        headline=deviants.headline(result, table),
        date_label=_format_date_label(result.ranking),
        figures={status.name: format_count(status_counts[status]) for status in Status},
        ranking=_build_ranking_items(table),
        caveats=deviants.format_caveats(result),
    )


def build_legend(view_model: DeviantsViewModel) -> Legend:
    """Return the colours of the peer groups of `view_model`, and the meaning of the outlines."""
    if view_model.selected_key:
        marks = {Emphasis.RINGED: "to learn from"}
    else:
        marks = {Emphasis.RINGED: STATUS_LABELS[Status.DEVIANT], Emphasis.DASHED: STATUS_LABELS[Status.CANDIDATE]}
    has_excluded_areas = (view_model.table["reason"] != "").any()
    return Legend(_build_scale(view_model), marks, "left out" if has_excluded_areas else None)


def _build_error_payload(view_model: DeviantsViewModel) -> MapPayload:
    blanks = pd.Series("", view_model.result.names.index)
    emphasis = np.full(len(blanks), Emphasis.FAINT)
    return MapPayload(
        layer=build_layer_table(blanks, _build_scale(view_model), emphasis, blanks.tolist()),
        headline=view_model.error_message,
        date_label="",
        figures=dict.fromkeys(KEY_FIGURES, MISSING_FIGURE),
        ranking=[],
        has_finding=False,
    )


def _build_scale(view_model: DeviantsViewModel) -> Scale:
    tokens = {str(group): get_group_token(group) for group in view_model.result.peers.descriptions.index}
    return Scale.from_categories("Groups of similar areas", tokens)


def _build_layer(view_model: DeviantsViewModel) -> pd.DataFrame:
    """Return the areas coloured by group. With a selection, the outlines mark its better peers instead of statuses."""
    table = view_model.table
    groups, label_suffixes = _format_area_labels(view_model.window_result.ranking)
    labels = [status + suffix for status, suffix in zip(table["status"].tolist(), label_suffixes, strict=True)]
    if view_model.selected_key:
        is_better_peer = table.index.isin(view_model.better_peers.index)
        is_selected = table.index == view_model.selected_key
        emphasis = np.select([is_better_peer, is_selected], [Emphasis.RINGED, Emphasis.PLAIN], Emphasis.FAINT)
    else:
        emphasis = EMPHASIS_BY_STATUS_CODE[table["status"].cat.codes]
    return build_layer_table(groups, _build_scale(view_model), emphasis, labels)


@lru_cache(maxsize=8)
def _format_area_labels(ranking: BaseRanking) -> tuple[pd.Series, list[str]]:
    """Return each area's group as text, empty if it is excluded, and the part of its tooltip after the status."""
    areas = ranking.areas
    groups = areas["peer_group"].astype("str").where(areas["reason"] == "", "")
    group_phrases = [f" in group {group}" if group else "" for group in groups.tolist()]
    changes = map(
        deviants.format_changes, areas["change"].tolist(), areas["peers_change"].tolist(), areas["reason"].tolist()
    )
    return groups, [f"{phrase}\n{change}" for phrase, change in zip(group_phrases, changes, strict=True)]


def _format_date_label(ranking: BaseRanking) -> str:
    noun = ranking.period_noun
    if ranking.period is Period.MONTH:
        window = f"{ranking.start:%B %Y} through {ranking.end:%B %Y}"
    else:
        prefix = "Data from" if ranking.period is Period.DAY else f"The {noun}s of"
        window = f"{prefix} {format_date(ranking.start)} through {format_date(ranking.end)}"
    if ranking.final_date == ranking.end:
        return f"{window} · changes are from the {noun} before to the last {noun}"
    weeks = f"{format_date(ranking.baseline_date)} and {format_date(ranking.final_date)}"
    return f"{window} · changes are between the weeks that end on {weeks}"


def _build_ranking_items(table: pd.DataFrame) -> list[RankingItem]:
    return [
        RankingItem(
            feature=row.Index,
            name=row.name,
            note=f"{STATUS_LABELS[row.status].capitalize()} · similar areas {format_percent(row.peers_change)}",
            figure=format_percent(row.change),
            token=STATUS_TOKENS[row.status],
        )
        for row in deviants.named(table).head(MAX_RANKING_ITEMS).itertuples()
    ]
