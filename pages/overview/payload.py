"""The parts that follow the time slider: the map layer, headline, key figures and ranking."""

import math

import numpy as np

from epicarta.components.formatting import format_count, format_percent
from epicarta.components.maps.payload import MapPayload
from epicarta.components.shell import KeyFigure
from epicarta.models import overview
from epicarta.models.nowcast import round_estimate
from epicarta.models.rt.growth import NORMAL_QUANTILE
from epicarta.pages.common.period_labels import format_data_end
from epicarta.pages.common.summaries import find_priority_view_model, format_priority_unit
from epicarta.pages.overview.coarse_map import CoarseMap
from epicarta.pages.overview.formatting import format_estimate_interval, list_growth_facts, list_rt_facts
from epicarta.pages.overview.map import build_layer
from epicarta.pages.overview.priorities import build_priority_ranking
from epicarta.pages.overview.view_model import OverviewViewModel

KEY_FIGURES = {
    "cases": KeyFigure("Cases", "urgent", has_note=True),
    "change": KeyFigure("Change", has_note=True),
    "rising": KeyFigure("Areas rising", "warm"),
    "deaths": KeyFigure("Deaths", has_note=True),
}


def build_payload(view_model: OverviewViewModel) -> MapPayload:
    """Return the map layer, headline, key figures and ranking for the week that `view_model` selects."""
    result = view_model.result
    priority_view_model = find_priority_view_model(view_model.state) if view_model.is_latest else None
    return MapPayload(
        layer=build_layer(view_model),
        headline=overview.format_headline(result, view_model.table, view_model.week_index),
        date_label=f"{view_model.week_label} · data through {format_data_end(result.as_of, result.data_period)}",
        figures=_format_key_figures(view_model),
        figure_notes=_format_figure_notes(view_model),
        ranking=build_priority_ranking(priority_view_model) if priority_view_model else [],
        ranking_explanation=format_priority_unit(priority_view_model) if priority_view_model else "",
        caveats=_format_caveats(view_model),
    )


def _format_caveats(view_model: OverviewViewModel) -> list[str]:
    """Return the seasonal verdict on the last week, the detail of a coarse map, and the growth and Rt of all cases."""
    result = view_model.result
    caveats = [overview.format_season_note(result)] if view_model.is_latest else []
    if coarse_map := CoarseMap.from_view_model(view_model):
        caveats.append(coarse_map.format_note())
    if facts := list_growth_facts(view_model.total, result.period) | list_rt_facts(view_model.total):
        qualifier = "" if result.suppression_limit else ", with 95% intervals"
        fact_text = " ".join(f"{label}: {text}." for label, text in facts.items())
        caveats.append(f"The underlying trend in all areas{qualifier}. {fact_text}")
    return caveats


def _format_key_figures(view_model: OverviewViewModel) -> dict[str, str]:
    total = view_model.total
    disclosure = view_model.dataset.disclosure
    counts = view_model.result.weekly_totals.iloc[view_model.week_index]
    cases = disclosure.format_count(counts["cases"])
    if overview.is_estimated(total):
        cases = f"≈{format_count(round_estimate(total['estimated_cases'], total['cases']))}"
    elif total["is_lower_bound"] and not math.isnan(total["cases"]):
        cases = f"≥{cases}"
    change = math.nan if overview.has_coarse_base(view_model.result, total) else overview.compute_relative_change(total)
    trends = view_model.table["trend"]
    return {
        "cases": cases,
        "change": format_percent(change),
        "rising": format_count((trends > 0).sum() if trends.notna().any() else None),
        "deaths": disclosure.format_count(counts["deaths"]),
    }


def _format_figure_notes(view_model: OverviewViewModel) -> dict[str, str]:
    """Return the 95% interval of each estimated key figure or else its period, and whether deaths are incomplete."""
    total = view_model.total
    result = view_model.result
    noun = result.period.noun
    notes = {"cases": f"in the {noun}", "change": f"on the {noun} before", "deaths": ""}
    if result.weekly_totals["are_deaths_incomplete"].iloc[view_model.week_index]:
        notes["deaths"] = "so far"
    if overview.is_estimated(total):
        notes["cases"] = format_estimate_interval(total)
        log_sd = math.sqrt(result.total_weeks.get_log_ratio_variances(view_model.week_index)[0])
        limits = (1 + overview.compute_relative_change(total)) * np.exp(
            np.array([-1, 1]) * NORMAL_QUANTILE * log_sd
        ) - 1
        if not np.isnan(limits).any():
            notes["change"] = " to ".join(map(format_percent, limits))
    return notes
