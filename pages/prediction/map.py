"""The map layer, legend, key figures and ranking of the spatial prediction page, which follow the time slider."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_count, format_date, format_number
from epicarta.components.maps.layers import DIVERGING_TOKENS, Emphasis, Scale, build_layer_table, compute_fixed_breaks
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload, RankingItem
from epicarta.components.shell import KeyFigure
from epicarta.data.period import Period
from epicarta.models import prediction
from epicarta.models.disclosure import format_class, mask_suppressed
from epicarta.models.prediction import ALL_AREAS, Method, Role
from epicarta.models.prediction.redaction import SCORE_BREAKS
from epicarta.pages.prediction.view_model import ROLE_TOKENS, MapMeasure, Outline, PredictionViewModel, format_interval

KEY_FIGURES = {
    "unreported": KeyFigure("No report", "urgent"),
    "model-error": KeyFigure("Usual miss", "warm"),
    "baseline-error": KeyFigure("Simple rule’s miss"),
}


def build_payload(view_model: PredictionViewModel) -> MapPayload:
    """Return the map layer and its text for the period of `view_model`."""
    result = view_model.result
    return MapPayload(
        layer=_build_layer(view_model),
        headline=prediction.headline(result, view_model.period_index),
        date_label=_format_date_label(view_model),
        figures={
            "unreported": format_count(view_model.table["is_unreported"].sum()),
            "model-error": _format_error(view_model, Method.MODEL),
            "baseline-error": _format_error(view_model, Method.FIVE_NEAREST),
        },
        ranking=_build_ranking(view_model),
    )


def build_legend(view_model: PredictionViewModel) -> Legend:
    """Return the legend of the measure and the outlines of `view_model`."""
    measure = view_model.controls.map
    marks = {}
    if view_model.table["is_unreported"].any():
        marks[Emphasis.RINGED] = "no report"
    if view_model.outline is Outline.BOTH:
        marks[Emphasis.DASHED] = "held out"
    if measure is MapMeasure.ERROR:
        marks[Emphasis.FAINT] = "not held out"
    missing_label = None
    if mask_suppressed(view_model.table[measure]).isna().any():
        missing_label = "too few to show, or no value" if view_model.is_shared else "no value"
    return Legend(_build_scale(view_model.result, measure), marks, missing_label)


@lru_cache(maxsize=16)
def _build_scale(result: prediction.BaseFit, measure: MapMeasure) -> Scale:
    """Return a colour scale over all periods, so that it does not change with the time slider."""
    predicted = mask_suppressed(result.predicted)
    if measure is MapMeasure.ERROR:
        error_breaks = compute_fixed_breaks((predicted - mask_suppressed(result.observed)).abs().to_numpy())
        inner = float(f"{2 * error_breaks[0]:.1g}")
        outer = float(f"{max(error_breaks[-1] / 2, 4 * error_breaks[0]):.1g}")
        title = f"Predicted less observed, in {result.unit}"
        return Scale.from_breaks(title, [-outer, -inner, inner, outer], DIVERGING_TOKENS)
    if measure is MapMeasure.UNCERTAINTY:
        widths = (mask_suppressed(result.upper) - result.lower.clip(lower=0)).to_numpy()
        return Scale.from_breaks(f"Width of the 90% interval, in {result.unit}", compute_fixed_breaks(widths))
    return Scale.from_breaks(f"{measure.capitalize()} {result.unit}", compute_fixed_breaks(predicted.to_numpy()))


def _build_layer(view_model: PredictionViewModel) -> pd.DataFrame:
    table = view_model.table
    measure = view_model.controls.map
    held_out_emphasis = Emphasis.DASHED if view_model.outline is Outline.BOTH else Emphasis.PLAIN
    default_emphasis = Emphasis.FAINT if measure is MapMeasure.ERROR else Emphasis.PLAIN
    emphasis = np.select(
        [table["is_unreported"], table["role"] == Role.HELD_OUT], [Emphasis.RINGED, held_out_emphasis], default_emphasis
    )
    columns = (table[name].tolist() for name in ("role", "observed", "predicted", "lower", "upper"))
    labels = list(map(partial(_format_tooltip, view_model), *columns))
    return build_layer_table(
        mask_suppressed(table[measure]), _build_scale(view_model.result, measure), emphasis, labels
    )


def _format_tooltip(
    view_model: PredictionViewModel, role: str, observed: float, predicted: float, lower: float, upper: float
) -> str:
    if role == Role.EXCLUDED:
        return "left out"
    estimate = view_model.format_estimate(predicted, lower, upper)
    return f"{role}\nobserved {view_model.format_rate(observed)}\npredicted {estimate}"


def _format_error(view_model: PredictionViewModel, method: Method) -> str:
    error = view_model.result.scores.at[(ALL_AREAS, method), "rate_mae"]
    return format_class(error, SCORE_BREAKS["rate_mae"]) if view_model.is_shared else format_number(error)


def _format_date_label(view_model: PredictionViewModel) -> str:
    period = view_model.result.data_period
    as_of = view_model.result.settings.as_of or view_model.dataset.last_date
    if period is Period.MONTH:
        return f"{view_model.period_label} · data through {period.format_date(as_of)}"
    if view_model.is_initial_phase:
        label = f"{view_model.period_label} of each area’s outbreak"
    elif period is Period.DAY:
        label = f"7-day mean to {view_model.period_label}"
    elif period is Period.WEEK:
        label = f"7-day mean in the week of {view_model.period_label}"
    else:
        label = f"The fortnight of {view_model.period_label}"
    return f"{label} · data through {format_date(as_of)}"


def _build_ranking(view_model: PredictionViewModel) -> list[RankingItem]:
    items = []
    for row in view_model.table.loc[view_model.result.list_highest_areas(view_model.period_index)].itertuples():
        observation = "no report" if row.is_unreported else f"observed {view_model.format_rate(row.observed)}"
        note = f"{format_interval(row.lower, row.upper)} · {observation}"
        token = ROLE_TOKENS[Role.UNREPORTED if row.is_unreported else Role.HELD_OUT]
        items.append(RankingItem(row.Index, row.name, note, format_number(row.predicted), token))
    return items
