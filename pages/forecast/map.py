"""The map layer, legend, key figures and ranking of the forecast page, which follow the threshold slider."""

from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.components.controls import compute_histogram_style
from epicarta.components.formatting import format_count, format_number
from epicarta.components.maps.layers import HEAT_TOKENS, Emphasis, Scale, build_layer_table, compute_breaks
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import KeyFigure
from epicarta.models import forecast
from epicarta.models.disclosure import mask_suppressed
from epicarta.models.forecast.classification import LIKELY_PROBABILITY
from epicarta.pages.common.period_labels import format_data_end
from epicarta.pages.forecast.view_model import (
    WHOLE_NAME,
    ForecastViewModel,
    MapMeasure,
    Result,
    collect_median_rates,
    format_total_forecasts,
)

MAX_SUMMARIZED_GROUPS = 3
KEY_FIGURES = {
    "likely": KeyFigure("Likely to pass", "urgent"),
    "rising": KeyFigure("Rising", "warm"),
    "falling": KeyFigure("Falling", "cool"),
}
PROBABILITY_SCALE = Scale.from_breaks(
    "Chance of passing the threshold, %", [5, 25, 50, 75, 95], ["miss-2", HEAT_TOKENS[0], *HEAT_TOKENS[2:]]
)


def build_payload(view_model: ForecastViewModel) -> MapPayload:
    """Return the map layer and its text at the thresholds of `view_model`."""
    result = view_model.result
    table = view_model.table
    rates = mask_suppressed(table["rate"])
    data_end = format_data_end(result.as_of, result.data_period)
    return MapPayload(
        layer=_build_layer(view_model),
        headline=forecast.format_headline(result, table, view_model.thresholds),
        date_label=f"Forecast for {view_model.target_week} · data through {data_end}",
        figures={
            "likely": format_count((table["probability"] >= LIKELY_PROBABILITY).sum()),
            "rising": format_count((table["trend"] > 0).sum()),
            "falling": format_count((table["trend"] < 0).sum()),
        },
        ranking=_build_ranking(view_model),
        detail=_format_group_forecasts(view_model),
        histograms={"incidence": compute_histogram_style(rates, view_model.incidence_stops, view_model.incidence)},
    )


def build_legend(view_model: ForecastViewModel) -> Legend:
    """Return the legend of the measure of `view_model`."""
    missing_label = None
    if mask_suppressed(view_model.table[view_model.controls.map]).isna().any():
        missing_label = "too few to show" if view_model.is_shared else "no forecast"
    if view_model.controls.map is MapMeasure.PROBABILITY:
        return Legend(PROBABILITY_SCALE, {}, missing_label)
    marks = {Emphasis.RINGED: "likely to pass the threshold"}
    return Legend(_build_rate_scale(view_model.result), marks, missing_label)


@lru_cache(maxsize=8)
def _build_rate_scale(result: Result) -> Scale:
    return Scale.from_breaks(
        f"Expected {result.period.adjective} {result.unit}", compute_breaks(collect_median_rates(result))
    )


def _build_layer(view_model: ForecastViewModel) -> pd.DataFrame:
    def format_tooltip(median: float, lower: float, upper: float, probability: float, *last_week: float) -> str:
        if np.isnan(median):
            return f"no forecast: {view_model.format_missing_reason(last_week[1])}"
        expected = forecast.format_expectation(view_model.result, median, lower, upper)
        lines = [expected, f"chance of passing: {view_model.format_probability(probability)}"]
        if view_model.result.has_nowcast:
            lines.append(f"last {view_model.noun}: {view_model.format_last_week(*last_week)}")
        return "\n".join(lines)

    table = view_model.table
    column_names = ("median", "lower", "upper", "probability", "last_week", "last_week_reported")
    columns = (table[name].tolist() for name in column_names)
    labels = list(map(format_tooltip, *columns))
    if view_model.controls.map is MapMeasure.PROBABILITY:
        emphasis = np.full(len(table), Emphasis.PLAIN)
        return build_layer_table(100 * table["probability"], PROBABILITY_SCALE, emphasis, labels)
    emphasis = np.where(table["probability"] >= LIKELY_PROBABILITY, Emphasis.RINGED, Emphasis.PLAIN)
    return build_layer_table(mask_suppressed(table["rate"]), _build_rate_scale(view_model.result), emphasis, labels)


def _build_ranking(view_model: ForecastViewModel) -> list[RankingItem]:
    table = view_model.table
    items = []
    for row in table.dropna(subset="rank").sort_values("rank").itertuples():
        expected = forecast.format_expectation(view_model.result, row.median, row.lower, row.upper)
        note = f"{expected} · chance {view_model.format_probability(row.probability)}"
        token = "urgent" if row.probability >= LIKELY_PROBABILITY else "warm"
        items.append(RankingItem(row.Index, row.name, note, format_number(mask_suppressed(row.rate)), token))
    return items


def _format_group_forecasts(view_model: ForecastViewModel) -> str:
    forecasts = format_total_forecasts(view_model.result, view_model.thresholds.horizon)
    groups = [f"{name}, {text}" for name, text in forecasts.items() if name != WHOLE_NAME]
    if len(groups) < 2:
        return ""
    label = "The largest groups" if len(groups) > MAX_SUMMARIZED_GROUPS else "By group"
    return f"{label}: {'; '.join(groups[:MAX_SUMMARIZED_GROUPS])}."
