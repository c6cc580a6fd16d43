"""The legend of a map."""

from collections.abc import Mapping
from typing import NamedTuple

from dash import html

from epicarta.components.formatting import format_number
from epicarta.components.maps.layers import MISSING_TOKEN, Emphasis, Scale
from epicarta.components.theme import format_css_colour


class Legend(NamedTuple):
    """The meaning of a map's colours and emphases."""

    scale: Scale
    marks: Mapping[Emphasis, str]  # the label of each emphasis
    missing_label: str | None = None  # the label of features without a value


def build_swatch(token: str, emphasis: Emphasis = Emphasis.PLAIN) -> html.Span:
    """Return a sample of the colour `token`, styled like a feature with `emphasis`."""
    return html.Span(className=f"swatch {emphasis.name.lower()}", style={"color": format_css_colour(token)})


def render_legend(legend: Legend) -> list[html.Div]:
    """Return the title, the colour scale and the other entries of `legend`."""
    entries = [html.Span([build_swatch("muted", emphasis), label]) for emphasis, label in legend.marks.items()]
    if legend.missing_label:
        entries.append(html.Span([build_swatch(MISSING_TOKEN), legend.missing_label]))
    title = html.Div(legend.scale.title, className="legend-title")
    return [title, _render_scale(legend.scale), html.Div(entries, className="keys")]


def _render_scale(scale: Scale) -> html.Div:
    """Return a colour ramp for a numeric `scale`, and a list of swatches for a categorical one."""
    classes = list(zip(scale.colours, scale.names, strict=True))
    if not scale.breaks:
        return html.Div([html.Span([build_swatch(token), name]) for token, name in classes], className="keys")
    tick_labels = [*map(format_number, scale.breaks), ""]
    cells = [
        html.Span(html.Span(tick_label), title=name, style={"borderColor": format_css_colour(token)})
        for (token, name), tick_label in zip(classes, tick_labels, strict=True)
    ]
    return html.Div(cells, className="ramp")
