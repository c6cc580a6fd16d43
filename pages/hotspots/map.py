"""The map payload and legend, which are rebuilt at each step of a live control."""

from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_count, format_number
from epicarta.components.maps.layers import HEAT_TOKENS, Emphasis, Scale, build_layer_table, compute_breaks
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.location_keys import get_location_kind
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import MISSING_FIGURE, KeyFigure
from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.hotspots import Status
from epicarta.models.hotspots.estimates import RECENT_DAYS
from epicarta.models.nowcast import round_estimate
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.common.priorities import build_ranking_item
from epicarta.pages.hotspots.cross_check_layers import (
    build_circle_layer,
    build_cross_check_layer,
    build_cross_check_legend,
)
from epicarta.pages.hotspots.cross_checks import CIRCLE_KIND, find_selected_circle
from epicarta.pages.hotspots.formatting import format_threshold_unit, format_window_label
from epicarta.pages.hotspots.priorities import format_unit, list_priorities
from epicarta.pages.hotspots.sliders import compute_slider_histograms
from epicarta.pages.hotspots.view_model import STATUS_TOKENS, Colouring, HotSpotsViewModel, Layer

STATUS_CAPTIONS = {
    Status.HIGH_RISK: "High risk",
    Status.ACTIVE: "Other active",
    Status.EMERGING: "Emerging",
    Status.SPENT: "Spent",
}
KEY_FIGURES = {
    **{status.name: KeyFigure(caption, STATUS_TOKENS[status]) for status, caption in STATUS_CAPTIONS.items()},
    "cases_last_14_days": KeyFigure("Recent cases", has_note=True),
    "expected_next_14_days": KeyFigure("Expected", has_note=True),
}
# Each status has its own emphasis, so that every threshold changes the map under every colouring.
STATUS_EMPHASES = {
    Status.HIGH_RISK: Emphasis.RINGED,
    Status.ACTIVE: Emphasis.PLAIN,
    Status.EMERGING: Emphasis.DASHED,
    Status.SPENT: Emphasis.TRANSLUCENT,
    Status.NORMAL: Emphasis.FAINT,
}
EMPHASIS_LABELS = {emphasis: status.removesuffix(" hot spot") for status, emphasis in STATUS_EMPHASES.items()}
SHARED_WEEK_CAVEAT = "The shared view has no retrospective view, so this is the latest date."


def build_payload(view_model: HotSpotsViewModel) -> MapPayload:
    """Return the layer, headline, key figures, ranking and slider histograms of `view_model`."""
    result = view_model.result
    status_counts = result.count_statuses(view_model.table)
    count_figures = {status.name: format_count(status_counts[status]) for status in STATUS_CAPTIONS}
    recent_figure, recent_note = _format_recent_total(view_model)
    expected_figure, expected_note = _format_expected_total(view_model)
    is_week_ignored = view_model.is_shared and (view_model.state.week or "9999") < str(result.recent_end)
    return MapPayload(
        layer=_build_layer(view_model),
        headline=hotspots.headline(
            result, view_model.table, view_model.ranked_clusters, view_model.names, view_model.week
        ),
        date_label=_format_date_label(view_model) + _format_suppression_suffix(view_model),
        figures=count_figures | {"cases_last_14_days": recent_figure, "expected_next_14_days": expected_figure},
        figure_notes={"cases_last_14_days": recent_note, "expected_next_14_days": expected_note},
        ranking=_build_ranking(view_model),
        ranking_explanation=f"By the expected {format_unit(view_model)}.",
        histograms=compute_slider_histograms(view_model),
        caveats=[SHARED_WEEK_CAVEAT] if is_week_ignored else [],
        key_aliases=_resolve_selection(view_model),
    )


def build_legend(view_model: HotSpotsViewModel) -> Legend:
    """Return the legend of the layer that `view_model` shows."""
    if view_model.controls.layer is not Layer.HOT_SPOTS:
        return build_cross_check_legend(view_model)
    colouring = view_model.colouring
    has_findings = view_model.has_findings[view_model.has_shape]
    recent_cases = view_model.table["recent_cases"][view_model.has_shape]
    missing_reasons = sorted(map(view_model.format_missing_reason, recent_cases[~has_findings].unique()))
    if view_model.table[colouring][view_model.has_shape][has_findings].isna().any():
        missing_reasons.append("too few cases for a value")
    return Legend(
        scale=_build_scale(view_model.result, colouring),
        marks={} if colouring is Colouring.STATUS else EMPHASIS_LABELS,
        missing_label=", or ".join(missing_reasons) or None,
    )


def _format_recent_total(view_model: HotSpotsViewModel) -> tuple[str, str]:
    """Return the recent cases of `view_model`, and a note with their period and any differing estimate."""
    result = view_model.result
    if view_model.is_shared:
        return view_model.format_cases(result.epidemic_curve[pd.Timestamp(result.recent_end)]), result.recent_label
    reported = view_model.table["cases_last_14_days"].sum(min_count=1)
    estimated = view_model.table["estimated_last_14_days"].sum(min_count=1)
    note = format_window_label(result)
    window_cases = result.epidemic_curve[: pd.Timestamp(view_model.week)].tail(result.period.count_periods(RECENT_DAYS))
    if window_cases.sum() >= reported + 1:
        note = f"located, {note}"
    if hotspots.format_recent_cases(estimated, reported):
        note += f" so far; about {round_estimate(estimated, reported):,.0f} in all"
    return format_count(reported), note


def _format_expected_total(view_model: HotSpotsViewModel) -> tuple[str, str]:
    if view_model.is_shared:
        return MISSING_FIGURE, "not shared"
    return format_count(view_model.table["expected_next_14_days"].sum(min_count=1)), view_model.result.forecast_label


def _resolve_selection(view_model: HotSpotsViewModel) -> dict[str, str | None]:
    """Return the feature that is at the selected location in `view_model`, by the key of that location."""
    key = view_model.state.selected
    kind = get_location_kind(key)
    if key is None or kind is None:
        return {}
    return {key: find_selected_circle(view_model) if kind == CIRCLE_KIND else view_model.selected_feature}


def _build_layer(view_model: HotSpotsViewModel) -> pd.DataFrame:
    if view_model.controls.layer is Layer.HOT_SPOTS:
        cluster_layer = _build_hot_spot_layer(view_model)
    else:
        cluster_layer = build_cross_check_layer(view_model)
    if view_model.result.is_area_level:
        return cluster_layer
    return pd.concat([cluster_layer, build_circle_layer(view_model)])


def _build_hot_spot_layer(view_model: HotSpotsViewModel) -> pd.DataFrame:
    table = view_model.table
    statuses = table["status"]
    colouring = view_model.colouring
    emphasis_by_code = np.array([STATUS_EMPHASES[status] for status in Status])
    emphasis = np.where(view_model.is_visible, emphasis_by_code[statuses.cat.codes], Emphasis.HIDDEN)
    tooltip_metric = Colouring.RISK_INDEX if colouring is Colouring.STATUS else colouring
    details = _format_tooltip_details(view_model.result, view_model.week, tooltip_metric)
    rows = zip(
        statuses.tolist(), details, view_model.has_findings.tolist(), table["recent_cases"].tolist(), strict=True
    )
    labels = [
        f"{status}\n{detail}" if has_findings else view_model.format_missing_reason(recent_cases)
        for status, detail, has_findings, recent_cases in rows
    ]
    values = table[colouring].where(view_model.has_findings)
    return build_layer_table(values, _build_scale(view_model.result, colouring), emphasis, labels)[view_model.has_shape]


@lru_cache(maxsize=32)
def _build_scale(result: hotspots.BaseFit, colouring: Colouring) -> Scale:
    match colouring:
        case Colouring.STATUS:
            return Scale.from_categories("Status", {status.value: token for status, token in STATUS_TOKENS.items()})
        case Colouring.ACTIVITY:
            title = "Activity: cases as a share of the plateau"
            return Scale.from_breaks(title, [0.3, 0.5, 0.7, 0.85, 0.95], HEAT_TOKENS[::-1])
        case Colouring.DENSITY:
            return Scale.from_breaks(result.density_unit.capitalize(), compute_breaks(result.get_metrics()["density"]))
        case Colouring.INCIDENCE:
            title = f"{result.density_unit.capitalize()} in the {result.recent_label}"
            return Scale.from_breaks(title, compute_breaks(result.get_metrics()["incidence"]))
        case Colouring.RATIO:
            title = format_threshold_unit(result, "ratio").capitalize()
            return Scale.from_classes(title, hotspots.CLASS_BREAKS["ratio"])
        case Colouring.RISK_INDEX:
            title = "Risk index: % of cases above the fitted curve"
            if isinstance(result, hotspots.SharedFit):
                return Scale.from_classes(title, hotspots.CLASS_BREAKS["risk_index"])
            return Scale.from_breaks(title, [-5, 0, 5, 10, 20])


@lru_cache(maxsize=8)
def _format_tooltip_details(result: hotspots.BaseFit, week: date, metric: Colouring) -> list[str]:
    """Return each cluster's cases and `metric` on `week`. No threshold affects them."""
    templates = {
        Colouring.RISK_INDEX: "risk index {}",
        Colouring.ACTIVITY: "activity {}",
        Colouring.DENSITY: "{} " + result.density_unit,
        Colouring.INCIDENCE: "{} " + result.density_unit,
        Colouring.RATIO: "{} " + format_threshold_unit(result, "ratio"),
    }
    metrics = result.get_metrics(week)
    count_column = "recent_cases"
    count_label = f"in the {result.recent_label}"
    if isinstance(result, hotspots.SharedFit):
        value_texts = [hotspots.format_class(metric, value) or "–" for value in metrics[metric].tolist()]
    else:
        value_texts = [format_number(value) for value in metrics[metric].tolist()]
        if result.rule is hotspots.Rule.PAPER:
            count_column = "cases"
            count_label = "in this wave"
    return [
        f"{format_count(cases)} cases {count_label}, {templates[metric].format(value_text)}"
        for cases, value_text in zip(metrics[count_column].tolist(), value_texts, strict=True)
    ]


def _format_date_label(view_model: HotSpotsViewModel) -> str:
    result = view_model.result
    period = Period(view_model.dataset.period_days)
    last_date = format_period_date(result.weeks[-1], period)
    if period in (Period.WEEK, Period.FORTNIGHT):
        last_date = f"the {period.noun} of {last_date}"
    # A detected wave starts on a Monday, which can precede its first fortnight or month.
    wave_start = result.wave.start if period.analysis_period is Period.WEEK else result.counts.index[0]
    label = f"Data through {last_date} · wave since {format_period_date(wave_start, period)}"
    if view_model.is_latest_week:
        return label
    return f"Retrospective view of {format_period_date(view_model.week, period)} · {label}"


def _format_suppression_suffix(view_model: HotSpotsViewModel) -> str:
    """Return a suffix for the date label if most known counts of `view_model` are suppressed, or else "".

    Unlike a caveat, the date label is also on the wall and on an exported map.
    """
    is_suppressed = view_model.table["recent_cases"].dropna() == SUPPRESSED
    if is_suppressed.sum() <= len(is_suppressed) / 2:
        return ""
    noun = "areas" if view_model.result.is_area_level else "clusters"
    count_text = view_model.format_cases(SUPPRESSED)
    return f" · most {noun} have {count_text} cases, so their status is hidden: the overview has the totals"


def _build_ranking(view_model: HotSpotsViewModel) -> list[RankingItem]:
    priorities = list_priorities(view_model)
    feature_keys = view_model.feature_keys[view_model.ranked_clusters.index[: len(priorities)]]
    return list(map(build_ranking_item, priorities, feature_keys))
