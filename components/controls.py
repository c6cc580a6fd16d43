"""Input controls, built from the titles, ranges and help texts in the JSON schemas of the settings."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from epicarta.components.ids import Id, Kind

Schema = Mapping[str, Any]  # the JSON schema of one field
HISTOGRAM_BIN_COUNT = 40
SLIDER_STOP_COUNT = 120
PLAYBACK_INTERVAL_MS = 600


def build_label(schema: Schema) -> html.Span:
    """Return the title in `schema`, with its description in a tooltip."""
    button = html.Button("?", className="hint", **build_aria_attributes(label=f"About: {schema['title']}"))
    events = {"hover": True, "focus": True, "touch": True}
    tooltip = dmc.Tooltip(button, label=schema["description"], multiline=True, w=260, events=events, position="right")
    return html.Span([schema["title"], tooltip], className="label")


def build_aria_attributes(**attributes: str) -> dict[str, Any]:
    """Return `attributes` with the prefix `aria-`, to be passed to a component as keyword arguments."""
    return {f"aria-{name}": value for name, value in attributes.items()}


def build_setting_field(name: str, schema: Schema, value: Any, covariate_names: Sequence[str] = ()) -> html.Div:
    """Return the labelled input that `schema` describes for the setting `name`, set to `value`.

    A change starts a fit. A blank input shows the value that the fit chose. A setting that names covariates offers
    `covariate_names`.
    """
    props = {"id": Kind.SETTING.build_id(name), "size": "xs", **build_aria_attributes(label=schema["title"])}
    class_name = "field"
    if "enum" in schema:
        options = _build_options({choice: choice.capitalize() for choice in schema["enum"]})
        field = dmc.Select(data=options, value=value or schema["default"], allowDeselect=False, **props)
    elif schema.get("format") == "date":
        props["clearButtonProps"] = build_aria_attributes(label="Clear the date")
        field = dmc.DateInput(value=value, valueFormat="YYYY-MM-DD", clearable=True, debounce=500, **props)
    elif schema.get("format") in ("name", "name,name"):
        field = _build_name_select(schema, value, list(covariate_names), props)
        class_name = "field stacked"
    else:
        field = dmc.NumberInput(
            value=value,
            min=schema.get("minimum"),
            max=schema.get("maximum"),
            allowDecimal=schema["type"] != "integer",
            hideControls=True,
            debounce=True,
            **props,
        )
    return html.Div([build_label(schema), field], className=class_name)


def _build_name_select(schema: Schema, value: Any, names: list[str], props: Mapping[str, Any]) -> Any:
    if schema["type"] == "array":
        return dmc.MultiSelect(data=names, value=list(value or ()), searchable=True, clearable=True, **props)
    return dmc.Select(data=names, value=value or None, searchable=True, clearable=True, **props)


def build_choice(name: str, title: str, options: Mapping[str, str], value: str) -> html.Div:
    """Return the live segmented control `name`, labelled `title`. `options` maps each `value` to its label."""
    control = dmc.SegmentedControl(data=_build_options(options), fullWidth=True, **_build_props(name, title, value))
    return html.Div([html.Span(title, className="label"), control], className="choice")


def build_menu(name: str, title: str, options: Mapping[str, str], value: str) -> html.Div:
    """Return the live dropdown `name`, labelled `title`. `options` maps each `value` to its label."""
    control = dmc.Select(data=_build_options(options), allowDeselect=False, **_build_props(name, title, value))
    return html.Div([html.Span(title, className="label"), control], className="choice")


def build_threshold_slider(name: str, schema: Schema, value: float, stops: Sequence[float], unit: str) -> html.Div:
    """Return a number input, a histogram and a slider over `stops` for the live control `name`.

    `schema` gives the label and the range, and `value` is the initial threshold, in `unit`.
    """
    title = schema["title"]
    number_input = dmc.NumberInput(
        min=schema.get("minimum"), max=schema.get("maximum"), hideControls=True, **_build_props(name, title, value)
    )
    label = html.Div([build_label(schema), html.Span(unit, className="unit")])
    field = html.Div([label, number_input], className="field")
    histogram = html.Div(id=build_histogram_id(name), className="spread")
    return html.Div([field, histogram, *_build_slider(name, title, stops, value)], className="threshold")


def build_histogram_id(name: str) -> str:
    """Return the DOM id of the histogram above the threshold slider `name`."""
    return f"spread-{name}"


def build_time_slider(name: str, title: str, labels: Mapping[str, str], value: str) -> list[Component]:
    """Return a play button, a dropdown and a slider for the live control `name`, with the accessible name `title`.

    `labels` maps each ISO date to its label, in ascending order, and `value` is the initial date.
    """
    return [
        html.Button(id=Id.PLAY, className="play", **build_aria_attributes(label="Play or pause")),
        dmc.Select(data=_build_options(labels), allowDeselect=False, w=128, **_build_props(name, title, value)),
        *_build_slider(name, title, list(labels), value),
        dcc.Interval(id=Id.PLAY_INTERVAL, interval=PLAYBACK_INTERVAL_MS, disabled=True),
    ]


def build_date_slider(name: str, title: str, dates: Sequence[str], value: str) -> list[Component]:
    """Return the label `title`, a date input and a slider for the live control `name`. `dates` and `value` are ISO."""
    date_input = dmc.DateInput(valueFormat="YYYY-MM-DD", debounce=300, w=110, **_build_props(name, title, value))
    return [html.Span(title, className="label"), date_input, *_build_slider(name, title, dates, value)]


def compute_slider_stops(values: pd.Series, include: float, *, is_logarithmic: bool = False) -> list[float]:
    """Return about 120 rounded stops over the 2nd to 99.5th percentile of `values`, with `include` among them.

    They are spaced geometrically if `is_logarithmic`, and evenly otherwise.
    """
    valid_values = values[values > 0] if is_logarithmic else values.dropna()
    low, high = valid_values.quantile([0.02, 0.995]) if len(valid_values) else (include, include)
    low = min(low, include)
    high = max(high, include)
    if is_logarithmic:
        stops = np.geomspace(max(low, high / 10_000, 1e-6) / 1.3, max(high, 1e-6) * 1.3, SLIDER_STOP_COUNT)
        return sorted({float(f"{stop:.3g}") for stop in stops} | {include})
    margin = max(high - low, 0.1) / 10
    decimals = int(np.ceil(-np.log10(margin / 10)))
    stops = np.linspace(low - margin, high + margin, SLIDER_STOP_COUNT).round(decimals)
    return sorted(set(stops.tolist()) | {include})


def compute_histogram_style(
    values: pd.Series, stops: Sequence[float], threshold: float, *, is_flagged_below: bool = False
) -> dict[str, str]:
    """Return the CSS variables that draw a histogram of `values` along a slider with `stops`.

    The bars above `threshold` are highlighted, or those below it if `is_flagged_below`.
    """
    stop_percents = np.linspace(0, 100, len(stops))
    numbers = values.to_numpy(float)  # NumPy's attribute lookups on a Series make pandas hash its whole index
    value_percents = np.interp(numbers[~np.isnan(numbers)], stops, stop_percents)
    counts, edges = np.histogram(value_percents, HISTOGRAM_BIN_COUNT, (0, 100))
    tops = 100 - 100 * np.sqrt(counts / max(counts.max(), 1))
    corners = zip(edges[:-1].tolist(), tops.round().tolist(), strict=True)
    bars = (f"{left}% 100%,{left}% {top}%,{left + 2}% {top}%,{left + 2}% 100%" for left, top in corners)
    flagged_side = "--before" if is_flagged_below else "--after"
    return {
        "--bars": f"polygon({','.join(bars)})",
        "--cut": f"{np.interp(threshold, stops, stop_percents):.1f}%",
        flagged_side: "var(--warm)",
    }


def _build_options(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def _build_props(name: str, title: str, value: object) -> dict[str, Any]:
    """Return the props that the input of every live control has."""
    return {"id": Kind.LIVE.build_id(name), "value": value, "size": "xs", **build_aria_attributes(label=title)}


def _build_slider(name: str, title: str, stops: Sequence[Any], value: Any) -> list[Component]:
    """Return a slider over the indices of `stops`, and the store that holds `stops`."""
    slider = dmc.Slider(
        id=Kind.SLIDER.build_id(name),
        min=0,
        max=max(len(stops) - 1, 1),
        value=min(bisect_left(stops, value), len(stops) - 1),
        label=None,
        size="xs",
        thumbSize=16,
        thumbLabel=title,
        updatemode="drag",
        **{"data-slider": name},
    )
    return [slider, dcc.Store(id=Kind.STOPS.build_id(name), data=list(stops))]
