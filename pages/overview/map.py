"""The layer and the legend of the map, for the week that the time slider selects."""

import math
from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_count, format_number
from epicarta.components.maps.layers import DIVERGING_TOKENS, Emphasis, Scale, build_layer_table, compute_fixed_breaks
from epicarta.components.maps.legend import Legend
from epicarta.models import overview
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.nowcast import Trend
from epicarta.models.rt.classes import FAST_DOUBLING_PERIOD_COUNT, GrowthClass, RtClass
from epicarta.pages.overview.coarse_map import CoarseMap
from epicarta.pages.overview.formatting import format_unknown_count, list_growth_facts, list_rt_facts
from epicarta.pages.overview.view_model import MapMeasure, OverviewViewModel

CHANGE_BREAKS = [-40, -5, 5, 50]  # per cent
CLASS_COLUMNS = {MapMeasure.GROWTH: "growth_class", MapMeasure.RT: "rt_class"}


def build_layer(view_model: OverviewViewModel) -> pd.DataFrame:
    """Return the layer table of the measure and the week that `view_model` selects."""
    if coarse_map := CoarseMap.from_view_model(view_model):
        return coarse_map.build_layer()
    emphasis = np.where(_get_faint_mask(view_model), Emphasis.FAINT, Emphasis.PLAIN)
    is_count = view_model.measure in (MapMeasure.RATE, MapMeasure.CHANGE)
    tooltips = _format_count_tooltips(view_model) if is_count else _format_growth_tooltips(view_model)
    return build_layer_table(_compute_values(view_model), _get_scale(view_model), emphasis, tooltips)


def build_legend(view_model: OverviewViewModel) -> Legend:
    """Return the legend of `view_model`, with entries for zero and missing counts only where the map has them."""
    if coarse_map := CoarseMap.from_view_model(view_model):
        return coarse_map.build_legend()
    marks = {Emphasis.FAINT: "no case"} if _get_faint_mask(view_model).any() else {}
    table = view_model.table
    is_missing = _compute_values(view_model).isna()
    if view_model.measure in (MapMeasure.GROWTH, MapMeasure.RT):
        return Legend(_get_scale(view_model), marks, _format_missing_growth(view_model) if is_missing.any() else None)
    limits = table["suppressed_under"][table["cases"].isna()]
    distinct_limits = [*([limits.max()] if limits.notna().any() else []), *([np.nan] if limits.hasnans else [])]
    labels = [format_unknown_count(limit, is_pending=view_model.is_pending) for limit in distinct_limits]
    if (is_missing & table["cases"].notna()).any():
        labels.append("no population" if view_model.measure is MapMeasure.RATE else Trend.UNCERTAIN.label)
    return Legend(_get_scale(view_model), marks, ", or ".join(labels) or None)


def _compute_values(view_model: OverviewViewModel) -> pd.Series:
    """Return the value of each area on the scale of the selected measure."""
    table = view_model.table
    measure = view_model.measure
    if measure is MapMeasure.RATE:
        return table["rate"]
    if measure is MapMeasure.CHANGE:
        percent_changes = 100 * (table["estimated_cases"] / table["comparable_before"].clip(lower=1) - 1)
        # A shared trend comes from the full data, so the rounded counts may give too small a change, or none.
        return table["trend"] * np.fmax(percent_changes * table["trend"], 5.1)
    return view_model.growth_table[CLASS_COLUMNS[measure]]


def _get_faint_mask(view_model: OverviewViewModel) -> pd.Series:
    """Return which areas are drawn faint: those without a reported or expected case, on the map of rates."""
    return (view_model.table["estimated_cases"] == 0) & (view_model.measure is MapMeasure.RATE)


def _get_scale(view_model: OverviewViewModel) -> Scale:
    period = view_model.result.period
    match view_model.measure:
        case MapMeasure.CHANGE:
            return Scale.from_breaks(f"Clear change on the {period.noun} before, %", CHANGE_BREAKS, DIVERGING_TOKENS)
        case MapMeasure.GROWTH:
            duration = period.format_count(FAST_DOUBLING_PERIOD_COUNT)
            title = f"Clear growth or decline. Fast: doubles or halves in {duration}"
            return Scale(title, DIVERGING_TOKENS, [member.value for member in GrowthClass])
        case MapMeasure.RT:
            return Scale("Rt, where it clearly differs from 1", DIVERGING_TOKENS, [member.value for member in RtClass])
    scale: Scale = _build_rate_scale(view_model.result, view_model.is_pending)
    return scale


@lru_cache(maxsize=8)
def _build_rate_scale(result: overview.BaseFit, is_pending: bool) -> Scale:
    counts = result.area_weeks.get_best_counts(0, len(result.weekly_totals))
    rates = counts / result.areas["population"].to_numpy() * RATE_DENOMINATOR
    title = f"{'estimated ' if is_pending else ''}{result.period.adjective} {result.unit}"
    return Scale.from_breaks(title.capitalize(), compute_fixed_breaks(rates))


def _format_count_tooltips(view_model: OverviewViewModel) -> list[str]:
    has_rates = view_model.has_rates
    is_pending = view_model.is_pending
    table = view_model.table

    def format_tooltip(row: list[float], previous_text: str) -> str:
        cases, estimate, lower, upper, rate, suppression_limit, is_lower_bound = row
        if math.isnan(cases):
            return format_unknown_count(suppression_limit, is_pending=is_pending)
        text = f"{'at least ' if is_lower_bound else ''}{cases:,.0f} cases, after {previous_text}"
        if lower < cases or upper > cases:
            interval = f"{format_count(lower)} to {format_count(upper)}"
            text = f"≈{estimate:,.0f} cases ({interval}), after {previous_text}\n{cases:,.0f} reported so far"
        return f"{text}\n{format_number(rate)} per 100,000" if has_rates else text

    estimate_columns = ["estimated_cases", "estimated_lower", "estimated_upper"]
    rows = table[["cases", *estimate_columns, "rate", "suppressed_under", "is_lower_bound"]].to_numpy(float).tolist()
    return list(map(format_tooltip, rows, view_model.previous_count_texts))


def _format_growth_tooltips(view_model: OverviewViewModel) -> list[str]:
    missing_label = _format_missing_growth(view_model)
    is_rt = view_model.measure is MapMeasure.RT
    period = view_model.result.period

    def format_tooltip(week: overview.Week) -> str:
        facts = list_rt_facts(week) if is_rt else list_growth_facts(week, period)
        return "\n".join(f"{label}: {text}" for label, text in facts.items()) or missing_label

    table = view_model.growth_table
    names = list(table)
    return [format_tooltip(dict(zip(names, row, strict=True))) for row in table.to_numpy().tolist()]


def _format_missing_growth(view_model: OverviewViewModel) -> str:
    if view_model.result.suppression_limit and not view_model.is_latest:
        return f"shared only for the last {view_model.result.period.noun}"
    return "too few known cases"
