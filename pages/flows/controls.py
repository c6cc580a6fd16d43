"""The setting fields of the flows page, and the controls, shapes and caveats that depend on its result."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from epicarta.components.controls import build_choice, build_menu, build_threshold_slider, build_time_slider
from epicarta.components.formatting import format_date
from epicarta.components.ids import Kind
from epicarta.components.maps.shapes import MapShapes
from epicarta.models import flows
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.disclosure import format_shared_note
from epicarta.pages.common.content import ControlValue, FitLayout, SettingFields
from epicarta.pages.common.maps import build_base_map_url
from epicarta.pages.flows.view_model import ArcLimit, Controls, FlowsViewModel

PROBABILITY_SCHEMA = flows.Thresholds.get_field_schemas()["probability"]
PROBABILITY_STOPS: list[float] = (np.arange(101) / 100).tolist()


class _Choice(NamedTuple):
    """The arguments of a segmented control."""

    name: str
    title: str
    options: Mapping[Any, str]  # the keys are members of a string enum
    value: str


def get_setting_fields(dataset: DatasetMetadata) -> SettingFields:
    """Return the settings that apply to `dataset`. Grid cells do not apply to a `[flows]` table."""
    advanced = ["start", "cell_m", "infectious_days", "lag_days", "split", "factors", "seed"]
    if dataset.has_flows:
        advanced.remove("cell_m")
    return SettingFields(["as_of"], advanced)


def build_fit_layout(view_model: FlowsViewModel) -> FitLayout:
    """Return the live controls, shapes and caveats for the result of `view_model`."""
    result = view_model.result
    date_labels = {str(date.date()): format_date(date) for date in view_model.network.dates}
    date_keys = list(date_labels)
    week = date_keys[view_model.state.find_week_index(date_keys)]
    extent = "_".join(map(str, np.ravel(view_model.state.extent or [])))
    choices = _list_choices(view_model)

    controls: list[Component] = [build_choice(*choice) for choice in choices if len(choice.options) > 1]
    size_options = {measure.value: label for measure, label in view_model.measure_options.items()}
    controls.append(build_menu("size", "Size by", size_options, view_model.measure))
    controls.append(html.Div(dcc.Input(id=Kind.LIVE.build_id("extent"), value=extent), hidden=True))
    values: dict[str, ControlValue] = {choice.name: choice.value for choice in choices}
    values |= {"size": view_model.measure, "week": week, "extent": extent}
    if result.forecast:
        values["probability"] = view_model.threshold
        stops = flows.SCORE_BREAKS if view_model.is_shared else PROBABILITY_STOPS
        slider = build_threshold_slider(
            "probability", PROBABILITY_SCHEMA, view_model.threshold, stops, "chance of a flow"
        )
        controls.insert(1, slider)

    defaults = Controls(layout=next(iter(view_model.layout_options))).model_dump(mode="json")
    default_settings = {name: field.default or "" for name, field in flows.Settings.model_fields.items()}
    return FitLayout(
        shapes=MapShapes(
            base_url=build_base_map_url(view_model.request.dataset, view_model.dataset),
            keys=view_model.nodes.index.tolist(),
            names=view_model.nodes["name"].tolist(),
            bounds=view_model.home_bounds,
            has_arcs=True,
        ),
        controls=controls,
        time_controls=build_time_slider("week", "Date", date_labels, week),
        defaults=defaults | {"week": date_keys[-1], "extent": "", "probability": result.default_threshold},
        values=values,
        resolved_settings=default_settings | {"start": result.dates[0].date(), "as_of": result.as_of, "seed": 0},
        caveats=_build_caveats(view_model),
    )


def _list_choices(view_model: FlowsViewModel) -> list[_Choice]:
    arc_options = {limit: limit.value for limit in ArcLimit}
    return [
        _Choice("show", "Show", view_model.mode_options, view_model.mode),
        _Choice("layout", "Layout", view_model.layout_options, view_model.layout),
        _Choice("level", "Detail", view_model.detail_options, view_model.detail),
        _Choice("arcs", "Strongest arcs to draw", arc_options, view_model.controls.arcs),
    ]


def _build_caveats(view_model: FlowsViewModel) -> list[str]:
    spec = view_model.dataset.spec
    if isinstance(view_model.result, flows.SharedFit):
        return [format_shared_note(spec.min_count), *view_model.result.caveats]
    caveats = flows.build_caveats(view_model.result)
    if not spec.public:
        caveats.append(
            f"For privacy, places snap to a 250 m grid. Households, and places and flows of under {spec.min_count} "
            "cases, count toward their areas."
        )
    target_latitudes = view_model.nodes["lat"].iloc[view_model.network.flows["target"].unique()]
    if view_model.home_bounds and target_latitudes.isna().any():
        caveats.append("Some flows have an end with no position to draw. The network layout has them.")
    return caveats
