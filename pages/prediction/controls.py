"""The setting fields of the spatial prediction page, and the controls and shapes that depend on the fit."""

from epicarta.components import controls
from epicarta.models import prediction
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.pages.common import maps
from epicarta.pages.common.content import FitLayout, SettingFields
from epicarta.pages.prediction.view_model import MapMeasure, Outline, PredictionViewModel

MEASURE_LABELS = {measure.value: measure.capitalize() for measure in MapMeasure}
OUTLINE_LABELS = {Outline.UNREPORTED.value: "No report", Outline.BOTH.value: "And held out"}


def get_setting_fields(dataset: DatasetMetadata) -> SettingFields:
    """Return the settings that the page offers. The outcome is offered only if `dataset` has deaths."""
    outcome_fields = ["outcome"] if dataset.has_deaths else []
    return SettingFields([*outcome_fields, "phase", "start", "end"], ["model", "features", "as_of"])


def build_fit_layout(view_model: PredictionViewModel) -> FitLayout:
    """Return the controls, caveats and shapes for the result of `view_model`."""
    result = view_model.result
    period_keys = list(view_model.period_labels)
    period_key = period_keys[view_model.period_index]
    window = {"start": period_keys[0], "end": period_keys[-1]}
    if view_model.is_initial_phase:
        window = dict.fromkeys(window, "not used")
    return FitLayout(
        shapes=maps.build_area_shapes(view_model, result.areas["name"]),
        controls=[
            controls.build_menu("map", "Show", MEASURE_LABELS, view_model.controls.map),
            controls.build_choice("outline", "Outline", OUTLINE_LABELS, view_model.outline),
        ],
        time_controls=controls.build_time_slider("week", "Date", view_model.period_labels, period_key),
        defaults={"map": MapMeasure.PREDICTED, "outline": view_model.default_outline, "week": period_keys[-1]},
        values={"map": view_model.controls.map, "outline": view_model.outline, "week": period_key},
        resolved_settings={**window, "as_of": view_model.dataset.last_date},
        caveats=[
            *prediction.build_caveats(result),
            *maps.format_unlocated_caveats(view_model.dataset.areas.loc[result.areas.index]),
        ],
    )
