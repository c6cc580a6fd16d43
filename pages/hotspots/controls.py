"""The controls, caveats and shapes that are built once for each fit."""

from datetime import date

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from epicarta.components.controls import build_aria_attributes, build_choice, build_label, build_time_slider
from epicarta.components.ids import Kind
from epicarta.components.shell import build_collapsible
from epicarta.models import hotspots, signals
from epicarta.models.disclosure import format_shared_note
from epicarta.pages.common.content import ControlValue, FitLayout
from epicarta.pages.common.maps import format_unlocated_caveats
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.hotspots.shapes import build_shapes
from epicarta.pages.hotspots.sliders import build_sliders
from epicarta.pages.hotspots.view_model import SCAN_SETTING_UNITS, Colouring, HotSpotsViewModel, Layer
from epicarta.server.auth.access import is_analyst

LAYER_LABELS: dict[str, str] = {Layer.HOT_SPOTS: "Hot spots", Layer.SCAN: "Scan", Layer.TREND: "Gi* trend"}
COLOURING_LABELS = {
    Colouring.RISK_INDEX: "Risk",
    Colouring.STATUS: "Status",
    Colouring.INCIDENCE: "Incidence",
    Colouring.RATIO: "Ratio",
    Colouring.ACTIVITY: "Activity",
    Colouring.DENSITY: "Density",
}


def build_fit_layout(view_model: HotSpotsViewModel) -> FitLayout:
    """Return the controls, caveats and shapes for the fit of `view_model`."""
    result = view_model.result
    blank_scan_settings = dict.fromkeys(SCAN_SETTING_UNITS, "")
    return FitLayout(
        shapes=build_shapes(view_model),
        controls=[_build_layer_choices(view_model), *build_sliders(view_model), _build_scan_settings(view_model)],
        time_controls=[] if view_model.is_shared else _build_time_controls(view_model),
        defaults={
            "layer": Layer.HOT_SPOTS,
            "colour": view_model.colourings[0],
            "week": str(result.weeks[-1]),
            **view_model.slider_defaults,
            **blank_scan_settings,
        },
        values={
            "layer": view_model.controls.layer,
            "colour": view_model.colouring,
            "week": str(view_model.week),
            **view_model.slider_values,
            **blank_scan_settings,
            **view_model.scan_settings,
        },
        resolved_settings=_get_resolved_settings(result) | {"as_of": view_model.dataset.known_through},
        caveats=_format_caveats(view_model),
    )


def _build_time_controls(view_model: HotSpotsViewModel) -> list[Component]:
    noun = view_model.period_noun
    labels = {str(week): format_period_date(week, view_model.result.period) for week in view_model.result.weeks}
    return [
        *build_time_slider("week", noun.capitalize(), labels, str(view_model.week)),
        html.Span(f"Retrospective: today’s clusters, replayed by {noun}", className="help"),
    ]


def _build_layer_choices(view_model: HotSpotsViewModel) -> html.Div:
    """Put both choices under one label, so that the last slider is visible on a laptop screen."""
    layer_choice = build_choice("layer", "Show", LAYER_LABELS, view_model.controls.layer)
    colouring_labels = {colouring.value: COLOURING_LABELS[colouring] for colouring in view_model.colourings}
    _label, colouring_control = build_choice("colour", "Colour by", colouring_labels, view_model.colouring).children
    class_name = f"choice rule-{view_model.result.rule}"  # the stylesheet hides the other rule's settings
    return html.Div([layer_choice, html.Div(colouring_control, style={"marginTop": 4})], className=class_name)


def _build_scan_settings(view_model: HotSpotsViewModel) -> html.Details:
    schemas = signals.Settings.get_field_schemas()
    fields = []
    for name, unit in SCAN_SETTING_UNITS.items():
        schema = schemas[name]
        number_input = dmc.NumberInput(
            id=Kind.LIVE.build_id(name),
            value=view_model.scan_settings.get(name, ""),
            placeholder=str(schema["default"] or "auto"),
            min=schema["minimum"],
            max=schema["maximum"],
            allowDecimal=schema["type"] != "integer",
            rightSection=html.Span(unit, className="unit"),
            rightSectionWidth=40,
            debounce=True,
            disabled=view_model.is_shared and not is_analyst(),
            size="xs",
            **build_aria_attributes(label=schema["title"]),
        )
        fields.append(html.Div([build_label(schema), number_input], className="field"))
    return build_collapsible(fields, "Scan")


def _get_resolved_settings(result: hotspots.BaseFit) -> dict[str, ControlValue | date]:
    calibration_wave = result.calibration_wave
    return {
        "start": result.wave.start,
        "calibration_start": calibration_wave.start if calibration_wave else "none",
        "calibration_end": calibration_wave.end if calibration_wave else "none",
        "clusters": len(result.clusters) if isinstance(result, hotspots.Fit) else "",
    }


def _format_caveats(view_model: HotSpotsViewModel) -> list[str]:
    result = view_model.result
    min_count = view_model.dataset.spec.min_count
    caveats = hotspots.format_caveats(result)
    if view_model.is_shared:
        caveats.insert(0, format_shared_note(min_count))
    if result.is_area_level:
        caveats += format_unlocated_caveats(result.clusters)
    elif not view_model.dataset.spec.public:
        caveats.append(f"For privacy, centres snap to a 250 m grid and clusters of under {min_count} cases are hidden.")
    return caveats
