"""The setting fields, and the controls, shapes and caveats that depend on the fit."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from dash import html

from epicarta.components.controls import build_choice, build_date_slider, build_threshold_slider
from epicarta.models.deviants import LOCKED_THRESHOLDS, Measure, Thresholds
from epicarta.models.disclosure import format_shared_note
from epicarta.pages.common.content import LOCKED_THRESHOLDS_NOTE, ControlValue, FitLayout, SettingFields
from epicarta.pages.common.maps import build_area_shapes, format_unlocated_caveats
from epicarta.pages.common.query import omit_keys
from epicarta.pages.deviants.view_model import Controls, DeviantsViewModel


class Slider(NamedTuple):
    """The `stops` of a slider, and the `unit` beside its label."""

    stops: Sequence[float]
    unit: str


SETTING_FIELDS = SettingFields(
    visible=["as_of", "peer_groups"],
    advanced=["first_index", "first_anchor", "second_index", "second_anchor", "predictors", "penalty", "seed"],
)
SCHEMAS = Controls.get_field_schemas() | Thresholds.get_field_schemas()
MEASURE_LABELS = {Measure.CHANGE.value: "Change in cases", Measure.INHIBITION.value: "Inhibition"}
SLIDERS = {
    "days": Slider(range(7, 57, 7), "days"),
    "periods": Slider(range(2, 9), "periods"),
    "min_cases": Slider([*range(1, 20), *range(20, 101, 10)], "new cases at once"),
    "per_group": Slider(range(1, 11), "areas"),
    "stability": Slider(np.linspace(0, 1, 21).round(2).tolist(), "share of resamples"),
}
LIVE_CONTROL_NAMES = ["measure", "end", *SLIDERS]
ANALYST_SLIDER_NAMES = ["min_cases", *LOCKED_THRESHOLDS]
MIN_HISTORY_WEEKS = 4  # a default window, and the two analysis periods before it


def build_fit_layout(view_model: DeviantsViewModel) -> FitLayout:
    """Return the measure control, the sliders, the shapes and the caveats for the result of `view_model`."""
    result = view_model.result
    measure = view_model.controls.measure
    slider_values = _get_slider_values(view_model)
    sliders = SLIDERS | {"periods": SLIDERS["periods"]._replace(unit=f"{view_model.period_noun}s")}
    controls = [
        build_choice("measure", "Measure", MEASURE_LABELS, measure),
        *(build_threshold_slider(name, SCHEMAS[name], value, *sliders[name]) for name, value in slider_values.items()),
    ]
    caveats = format_unlocated_caveats(view_model.dataset.areas.loc[result.names.index])
    if view_model.is_shared:
        controls.append(html.Div(html.P(LOCKED_THRESHOLDS_NOTE, className="help")))
        caveats.insert(0, format_shared_note(view_model.dataset.spec.min_count))
    end_stops = _list_end_dates(view_model)
    default_end = result.ranking.end.isoformat()
    end = view_model.window_end.isoformat()
    if not view_model.state.is_initial and end > end_stops[-1]:
        end = default_end  # the end was preserved from a fit with a later as-of date
    return FitLayout(
        shapes=build_area_shapes(view_model, result.names),
        controls=controls,
        time_controls=build_date_slider("end", "Window ends", end_stops, end),
        defaults={name: SCHEMAS[name]["default"] for name in ("measure", *slider_values)} | {"end": default_end},
        values={"measure": measure, "end": end, **slider_values},
        resolved_settings=_resolve_blank_settings(view_model),
        caveats=caveats,
    )


def _get_slider_values(view_model: DeviantsViewModel) -> dict[str, float]:
    """Return the value of each slider that the view has, by name."""
    values = {
        view_model.length_name: view_model.window_length,
        "min_cases": view_model.controls.min_cases,
        "per_group": view_model.thresholds.per_group,
        "stability": view_model.thresholds.stability,
    }
    return omit_keys(values, ANALYST_SLIDER_NAMES) if view_model.is_shared else values


def _list_end_dates(view_model: DeviantsViewModel) -> list[str]:
    """Return the ISO date of each complete period on which a default-length window can end."""
    dataset = view_model.dataset
    first_index = MIN_HISTORY_WEEKS * view_model.result.ranking.period.periods_per_analysis_period - 1
    dates = dataset.dates[first_index : dataset.complete_period_count].date
    last_date = max(view_model.request.settings.as_of or date.max, view_model.result.ranking.end)
    return [day.isoformat() for day in dates if day <= last_date]


def _resolve_blank_settings(view_model: DeviantsViewModel) -> dict[str, ControlValue | date]:
    """Return the placeholder of each setting field. A multi-select with values has none, since it would show both."""
    peers = view_model.result.peers
    first_anchor, second_anchor = peers.anchors
    placeholders: dict[str, ControlValue | date] = {
        "as_of": view_model.dataset.known_through,
        "peer_groups": len(peers.descriptions),
        "first_index": "Automatic",
        "first_anchor": first_anchor,
        "second_index": "Automatic",
        "second_anchor": second_anchor,
        "predictors": "All",
        "seed": 0,
    }
    provided_names = view_model.request.settings.to_json().keys()
    return omit_keys(placeholders, provided_names & {"first_index", "second_index", "predictors"})
