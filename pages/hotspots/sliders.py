"""The threshold sliders of each rule: their stops, their components and the histograms above them."""

from functools import lru_cache

import numpy as np
import pandas as pd
from dash import html

from epicarta.components.controls import build_threshold_slider, compute_histogram_style, compute_slider_stops
from epicarta.models import hotspots
from epicarta.models.hotspots.risk import MIN_RISK_CASE_COUNT
from epicarta.pages.hotspots.formatting import format_threshold_unit
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

THRESHOLD_SCHEMAS = hotspots.Thresholds.get_field_schemas()
FLAGGED_BELOW_NAMES = ("activity", "peak_share")
ACTIVITY_SLIDER_RANGE = (0.2, 1.05)
RISK_SLIDER_LIMITS = (-30, 60)
# The stops of the thresholds without a unit. They do not depend on the data.
FIXED_STOPS = {
    "ratio": np.geomspace(0.25, 40, 120).round(2),
    "growth": np.r_[0:100:2, 100:300:5, 300:1001:25],
    "peak_share": np.linspace(0, 1, 101).round(2),
}


def build_sliders(view_model: HotSpotsViewModel) -> list[html.Div]:
    """Return a slider for each threshold that can be adjusted in `view_model`."""
    sliders = []
    for name, value in view_model.slider_values.items():
        unit = format_threshold_unit(view_model.result, name)
        sliders.append(build_threshold_slider(name, THRESHOLD_SCHEMAS[name], value, get_stops(view_model, name), unit))
    return sliders


def compute_slider_histograms(view_model: HotSpotsViewModel) -> dict[str, dict[str, str]]:
    """Return, for each slider of `view_model`, the histogram style of the values to which its threshold applies.

    The histograms of the shared view are empty.
    """
    styles = {}
    for name, threshold in view_model.slider_values.items():
        sample = pd.Series(dtype=float) if view_model.is_shared else select_threshold_sample(view_model, name)
        is_flagged_below = name in FLAGGED_BELOW_NAMES
        stops = get_stops(view_model, name)
        styles[name] = compute_histogram_style(sample, stops, threshold, is_flagged_below=is_flagged_below)
    return styles


def select_threshold_sample(view_model: HotSpotsViewModel, name: str) -> pd.Series:
    """Return the values in the analyst's `view_model` that the threshold `name` is compared with."""
    table = view_model.table
    values = table[hotspots.THRESHOLD_COLUMNS[view_model.result.rule][name]]
    if name in ("activity", "risk_hot", "peak_share"):
        return values[table["status"].isin(hotspots.HOT_SPOT_STATUSES)]
    if name == "risk_other":
        return values[~table["status"].isin(hotspots.HOT_SPOT_STATUSES)]
    return values if name == "density" else values[table["recent_cases"] > 0]


def get_stops(view_model: HotSpotsViewModel, name: str) -> list[float]:
    """Return the values along the slider `name` of `view_model`. In the shared view they are the class breaks."""
    default = view_model.slider_defaults[name]
    if view_model.is_shared:
        return sorted({*hotspots.THRESHOLD_BREAKS[name], default})
    return _compute_stops(view_model.result, name, default)


@lru_cache(maxsize=32)
def _compute_stops(result: hotspots.BaseFit, name: str, default: float) -> list[float]:
    """Return the stops of the slider `name`. They come from the last week, so that they are fixed during playback."""
    if name in FIXED_STOPS:
        return sorted({*FIXED_STOPS[name].tolist(), default})
    if name == "activity":
        # The repetition puts the percentiles that `compute_slider_stops` takes on the two ends of the range.
        return compute_slider_stops(pd.Series(ACTIVITY_SLIDER_RANGE).repeat(9), default)
    metrics = result.get_metrics()
    if name == "incidence":
        highest = metrics["incidence"].fillna(0).max() or 1.0
        stops = compute_slider_stops(metrics["incidence"], highest, is_logarithmic=True)
        return sorted({*stops, default} - {highest})
    if name == "density":
        return compute_slider_stops(metrics["density"], default, is_logarithmic=True)
    risk_indices = metrics["risk_index"][metrics["cases"] >= MIN_RISK_CASE_COUNT]
    return compute_slider_stops(risk_indices.clip(*RISK_SLIDER_LIMITS), default)
