"""The priority list with its evidence, as this page, the overview, the area card and the reports show it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_number
from epicarta.models import hotspots
from epicarta.models.hotspots import Rule, Status
from epicarta.pages.common.content import Priority
from epicarta.pages.hotspots.evidence import collect_evidence
from epicarta.pages.hotspots.view_model import STATUS_TOKENS, HotSpotsViewModel

LIST_LENGTH = 10
NORMAL_STATUS_LABEL = "not a hot spot"  # such a cluster is listed for its expected incidence


def list_priorities(view_model: HotSpotsViewModel) -> list[Priority]:
    """Return the first `LIST_LENGTH` entries of the priority list of `view_model`."""
    return build_priorities(view_model, view_model.ranked_clusters.head(LIST_LENGTH))


def build_priorities(view_model: HotSpotsViewModel, clusters: pd.DataFrame) -> list[Priority]:
    """Return the entry of each of `clusters`, which are rows of `view_model.ranked_clusters`, with its evidence."""
    result = view_model.result
    names = view_model.names[clusters.index]
    rows = [dict(zip(clusters.columns, values, strict=True)) for values in clusters.to_numpy(object)]
    return [
        Priority(
            name=_format_name(name, row["ward"]),
            status=NORMAL_STATUS_LABEL if row["status"] == Status.NORMAL else row["status"],
            token=STATUS_TOKENS[row["status"]],
            figure=_format_figure(view_model, row),
            expected_cases=_format_expected_cases(view_model, hotspots.format_expected_cases(result, row)),
            reason=hotspots.format_reason(result, row),
            evidence=evidence,
            area=row["area"] if pd.notna(row["area"]) else None,
        )
        for name, row, evidence in zip(names, rows, collect_evidence(view_model, clusters), strict=True)
    ]


def format_unit(view_model: HotSpotsViewModel) -> str:
    """Return the unit of the figure by which `view_model` ranks its clusters."""
    result = view_model.result
    return f"{'cases' if result.rule is Rule.PAPER else result.density_unit} in the {result.forecast_label}"


def summarize_area(view_model: HotSpotsViewModel, area: str) -> str:
    """Return the first entry of the priority list of `view_model` in the area with the key `area`, as sentences."""
    ranked = view_model.ranked_clusters
    row_indices = np.flatnonzero(ranked["area"] == area)
    if not len(row_indices):
        return _summarize_unlisted_area(view_model, area)
    (priority,) = build_priorities(view_model, ranked.iloc[row_indices[:1]])
    subject = "" if view_model.result.is_area_level else f"{priority.name}, "
    count_note = f" ({priority.expected_cases})" if priority.expected_cases else ""
    sentences = [
        f"Priority {row_indices[0] + 1:,}: {subject}{priority.status}.",
        priority.reason,
        f"Expected: {priority.figure} {format_unit(view_model)}{count_note}.",
        *(f"{phrase}." for phrase in priority.evidence),
    ]
    if len(row_indices) > 1:
        sentences.append(f"Other clusters on the list here: {len(row_indices) - 1:,}.")
    return " ".join(sentences)


def _summarize_unlisted_area(view_model: HotSpotsViewModel, area: str) -> str:
    if not view_model.result.is_area_level:
        return "It has no cluster on the priority list."
    row = view_model.table.loc[area]
    if not view_model.has_findings[view_model.table.index.get_loc(area)] or pd.isna(row["recent_cases"]):
        return f"It has no status: {view_model.format_missing_reason(row['recent_cases'])}."
    status_clause = "" if row["status"] == Status.NORMAL else f" Its status is “{row['status']}”."
    return f"It is not on the priority list.{status_clause}"


def _format_name(name: str, ward: str) -> str:
    """Return the cluster's `name`, with its current `ward` if it was named after another one."""
    return name if name.startswith(ward) else f"{name} (now in {ward})"


def _format_figure(view_model: HotSpotsViewModel, row: Mapping[str, Any]) -> str:
    if view_model.result.rule is Rule.PAPER:
        return hotspots.format_expected_cases(view_model.result, row)
    if view_model.is_shared:
        return hotspots.format_class("expected_incidence", row["expected_incidence"]) or "–"
    return format_number(float(f"{row['expected_incidence']:.2g}"))  # as precise as the expected count


def _format_expected_cases(view_model: HotSpotsViewModel, expected_text: str) -> str:
    """Return the count behind the expected incidence, or "" if the figure is that count."""
    if view_model.result.rule is Rule.PAPER or expected_text == "unknown":
        return ""
    return "1 case" if expected_text == "1" else f"{expected_text} cases"
