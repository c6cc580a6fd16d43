"""The setting fields of the forecast page, and the controls and shapes that depend on the fit."""

from epicarta.components import controls
from epicarta.models import forecast
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.pages.common import maps
from epicarta.pages.common.content import FitLayout, SettingFields
from epicarta.pages.forecast.view_model import ForecastViewModel, MapMeasure

THRESHOLD_SCHEMAS = forecast.Thresholds.get_field_schemas()
HORIZON_LABELS = {str(horizon): str(horizon) for horizon in forecast.HORIZONS}
MEASURE_LABELS = {MapMeasure.RATE.value: "Expected", MapMeasure.PROBABILITY.value: "Chance of passing"}


def get_setting_fields(dataset: DatasetMetadata) -> SettingFields:
    """Return the settings that the page offers. The outcome is offered only if `dataset` has deaths."""
    outcome_fields = ["outcome"] if dataset.has_deaths else []
    return SettingFields([*outcome_fields, "as_of"], ["model", "backtest_weeks"])


def build_fit_layout(view_model: ForecastViewModel) -> FitLayout:
    """Return the controls, caveats and shapes for the result of `view_model`."""
    result = view_model.result
    horizon = str(view_model.thresholds.horizon)
    unit = f"{result.period.adjective} {result.unit}"
    return FitLayout(
        shapes=maps.build_area_shapes(view_model, result.areas["name"]),
        controls=[
            controls.build_choice("horizon", f"{view_model.noun.capitalize()}s ahead", HORIZON_LABELS, horizon),
            controls.build_choice("map", "Show", MEASURE_LABELS, view_model.controls.map),
            controls.build_threshold_slider(
                "incidence", THRESHOLD_SCHEMAS["incidence"], view_model.incidence, view_model.incidence_stops, unit
            ),
        ],
        defaults={"horizon": "1", "map": MapMeasure.RATE, "incidence": result.default_incidence},
        values={"horizon": horizon, "map": view_model.controls.map, "incidence": view_model.incidence},
        resolved_settings={"as_of": view_model.dataset.last_date, "backtest_weeks": forecast.Settings().backtest_weeks},
        caveats=[
            *forecast.build_caveats(result),
            *maps.format_unlocated_caveats(view_model.dataset.areas.loc[result.areas.index]),
        ],
    )
