"""The sliders, caveats and shapes that are built once for each fit."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from dash import html

from epicarta.components.controls import build_threshold_slider, compute_slider_stops
from epicarta.models import dominance
from epicarta.pages.common.content import LOCKED_THRESHOLDS_NOTE, FitLayout
from epicarta.pages.common.maps import build_area_shapes, format_unlocated_caveats
from epicarta.pages.dominance.view_model import DominanceViewModel

THRESHOLD_SCHEMAS = dominance.Thresholds.get_field_schemas()
THRESHOLD_UNITS = {"cut": "dominance", "stability": "share of resamples"}
STABILITY_STOPS = np.linspace(0, 1, 21).round(2).tolist()


def build_fit_layout(view_model: DominanceViewModel) -> FitLayout:
    """Return the controls, caveats and shapes for the fit of `view_model`. The shared view has no sliders."""
    result = view_model.result
    areas = view_model.dataset.areas.loc[result.areas.index]
    layout = FitLayout(
        shapes=build_area_shapes(view_model, result.areas["name"], areas),
        caveats=[*dominance.format_caveats(result), *format_unlocated_caveats(areas)],
        resolved_settings={
            "start": result.start,
            "as_of": view_model.dataset.known_through,
            "lag_days": "0: same day",
            "bandwidth": 1,
            "seed": 0,
        },
    )
    if not isinstance(result, dominance.Fit):
        return replace(layout, controls=[html.P(LOCKED_THRESHOLDS_NOTE, className="help")])
    stops = compute_threshold_stops(result)
    values = {"cut": result.resolve_cut(view_model.thresholds), "stability": view_model.thresholds.stability}
    sliders = [
        build_threshold_slider(name, THRESHOLD_SCHEMAS[name], value, stops[name], THRESHOLD_UNITS[name])
        for name, value in values.items()
    ]
    defaults = {"cut": result.default_cut, "stability": dominance.Thresholds().stability}
    return replace(layout, controls=sliders, values=values, defaults=defaults)


@lru_cache(maxsize=8)
def compute_threshold_stops(result: dominance.Fit) -> dict[str, list[float]]:
    """Return the stops of each slider for `result`, by the name of its threshold."""
    max_norm = max(result.norms.max(), result.null_level)
    endpoints = pd.Series([0, max_norm]).repeat(9)  # so that the percentiles that bound the stops equal the endpoints
    cut_stops = [stop for stop in compute_slider_stops(endpoints, result.default_cut) if stop >= 0]
    return {"cut": cut_stops, "stability": STABILITY_STOPS}
