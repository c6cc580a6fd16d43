"""The controls, shapes and caveats that depend on the fit."""

from dataclasses import replace
from datetime import date

from epicarta.components.controls import build_choice, build_menu, build_time_slider
from epicarta.components.maps.shapes import MapShapes
from epicarta.data.period import Period
from epicarta.models import overview
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.nowcast import format_coarse_dates
from epicarta.pages.common.content import ControlValue, FitLayout, SettingFields
from epicarta.pages.common.maps import build_area_shapes, format_unlocated_caveats
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.overview.coarse_map import format_detail
from epicarta.pages.overview.digest import build_headline_container
from epicarta.pages.overview.view_model import MapMeasure, OverviewViewModel
from epicarta.server.auth.access import is_analyst

MEASURE_LABELS = {
    MapMeasure.RATE: "Incidence",
    MapMeasure.CHANGE: "Change",
    MapMeasure.GROWTH: "Growth",
    MapMeasure.RT: "Rt",
}
SERIAL_FIELDS = ["serial_mean", "serial_sd"]


def get_setting_fields(dataset: DatasetMetadata) -> SettingFields:
    """Return the as-of date and, where `dataset` can have an Rt, the serial interval. It is collapsed for a viewer."""
    if Period(dataset.period_days).analysis_period is not Period.WEEK:
        return SettingFields(["as_of"])
    return SettingFields(["as_of", *SERIAL_FIELDS]) if is_analyst() else SettingFields(["as_of"], SERIAL_FIELDS)


def build_fit_layout(view_model: OverviewViewModel) -> FitLayout:
    """Return the measure control, time slider, shapes and caveats for the result of `view_model`."""
    result = view_model.result
    date_labels = [format_period_date(week_end, result.period) for week_end in result.weekly_totals.index]
    week_labels = dict(zip(view_model.week_keys, date_labels, strict=True))
    week = view_model.week_keys[view_model.week_index]
    measure = view_model.measure
    measure_labels = {option.value: MEASURE_LABELS[option] for option in view_model.measures}
    if not view_model.has_rates:
        measure_labels[MapMeasure.RATE] = "Cases"
    resolved_settings: dict[str, ControlValue | date] = {"as_of": view_model.dataset.known_through}
    if result.serial_interval:
        resolved_settings["serial_mean"] = result.serial_interval.mean_days
        resolved_settings["serial_sd"] = result.serial_interval.sd_days
    caveats = [*overview.format_caveats(result), *format_unlocated_caveats(result.areas)]
    if result.period is not Period.WEEK:
        caveats.append(format_coarse_dates("Rt", result.period))
    elif not result.serial_interval and view_model.request.settings.to_json().keys() & set(SERIAL_FIELDS):
        caveats.insert(0, "Rt needs both the mean and the standard deviation of the serial interval.")
    controls = [build_choice("map", "Show", measure_labels, measure)]
    defaults: dict[str, ControlValue] = {"map": MapMeasure.RATE, "week": view_model.week_keys[-1]}
    values: dict[str, ControlValue] = {"map": measure, "week": week}
    if isinstance(result, overview.SharedFit) and len(view_model.details) > 1:
        detail_labels = {detail.value: format_detail(result, detail).capitalize() for detail in view_model.details}
        title = f"{measure_labels[MapMeasure.RATE]} by"
        controls.append(build_menu("detail", title, detail_labels, view_model.detail))
        defaults["detail"] = view_model.default_detail
        values["detail"] = view_model.detail
    return FitLayout(
        shapes=_build_shapes(view_model),
        controls=[*controls, build_headline_container()],
        time_controls=build_time_slider("week", result.period.noun.capitalize(), week_labels, week),
        defaults=defaults,
        values=values,
        resolved_settings=resolved_settings,
        caveats=caveats,
    )


def _build_shapes(view_model: OverviewViewModel) -> MapShapes:
    """Return the dataset's areas, or the inscribed circle of each grid cell."""
    areas = view_model.result.areas
    if "cell_km" not in areas:
        return build_area_shapes(view_model, areas["name"])
    cells = areas[["lat", "lon", "cell_km"]].to_numpy().tolist()
    circles = [[lat, lon, cell_km / 2, cell_km / 2, 0] for lat, lon, cell_km in cells]
    return replace(build_area_shapes(view_model, areas["name"], areas), ellipses=circles)
