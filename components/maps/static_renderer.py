"""Renders maps and epidemic curves as images, for exports, the wall and the briefing.

Importing this module imports Matplotlib, which is slow, so pages import it lazily.
"""

from textwrap import shorten, wrap

import numpy as np
import pandas as pd
from matplotlib import collections, dates, ticker
from matplotlib.transforms import Bbox

from epicarta.components import theme
from epicarta.components.charts.builders import BAND_ALPHA_HEX
from epicarta.components.maps.layers import MISSING_TOKEN, Emphasis
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.static_canvas import FONT_SIZE_PT, StaticCanvas, build_ellipse_path, find_installed_fonts
from epicarta.components.maps.static_scene import Scene, SceneRenderer

__all__ = ["Scene", "draw_curve", "draw_map"]

TITLE_SIZE_PT = 26
LINE_HEIGHT_INCHES = 0.36
MARGIN_INCHES = 0.3
SWATCH_WIDTH_INCHES = 0.32


def draw_map(
    scene: Scene,
    size_inches: tuple[float, float],
    dpi: int,
    *,
    image_format: str = "webp",
    is_dark: bool = False,
    title: str = "",
    subtitle: str = "",
    credit: str = "",
) -> bytes:
    """Return `scene` as an `image_format` file of `size_inches` at `dpi`, in the dark theme if `is_dark`.

    `title` and `subtitle` go above the map, and `credit` below its legend. A subtitle needs a title.
    """
    canvas = StaticCanvas(size_inches, dpi, is_dark=is_dark)
    map_top = _draw_heading(canvas, title, subtitle) if title else canvas.height
    credit_top = _draw_credit(canvas, credit)
    legend_top = _draw_legend(canvas, scene.legend, credit_top)
    SceneRenderer(canvas, scene, Bbox([[0, legend_top], [canvas.width, map_top]])).draw_scene()
    return canvas.encode_image(image_format)


def draw_curve(
    cases: pd.Series, unit: str, period_days: int, incomplete_period_count: int, estimates: pd.DataFrame
) -> bytes:
    """Return a WebP bar chart of `cases` in `unit` per `period_days`. The last `incomplete_period_count` are pale.

    `estimates` has the `estimated` final counts of some dates, with the limits `lower` and `upper` of their band.
    """
    canvas = StaticCanvas((12, 2.7), 130)
    is_incomplete = np.arange(len(cases)) >= len(cases) - incomplete_period_count
    bar_colours = np.where(is_incomplete, theme.BACKGROUND + "55", theme.BACKGROUND)
    label_colour = canvas.get_colour("muted")
    axes = canvas.figure.add_axes((0.08, 0.15, 0.91, 0.8), frame_on=False, axisbelow=True)
    axes.bar(cases.index, cases, period_days, color=bar_colours, label="Reported")
    if estimates["estimated"].notna().any():
        edges = dates.date2num(estimates.index) - period_days / 2
        edges = np.append(edges, edges[-1] + period_days)
        band_colour = theme.MODEL + BAND_ALPHA_HEX
        axes.stairs(estimates["upper"], edges, baseline=estimates["lower"], fill=True, color=band_colour, label="95%")
        axes.stairs(estimates["estimated"], edges, baseline=None, color=theme.MODEL, linewidth=2, label="Estimated")
        legend_font = {"family": find_installed_fonts(), "size": 13}
        axes.legend(loc="best", frameon=False, labelcolor=label_colour, prop=legend_font)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator(), show_offset=False))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.6g}"))
    axes.tick_params(length=0, colors=label_colour, labelsize=13, labelfontfamily=find_installed_fonts()[0])
    axes.set_ylabel(unit, color=label_colour, size=13, family=find_installed_fonts(), x=0)
    axes.grid(axis="y", color=canvas.get_colour("line"))
    axes.margins(x=0)
    return canvas.encode_image("webp")


def _draw_heading(canvas: StaticCanvas, title: str, subtitle: str) -> float:
    """Draw `title` and `subtitle` at the top of `canvas`, and return the y coordinate below them."""
    lines = [(line, TITLE_SIZE_PT, "text", "bold") for line in wrap(title, 88, max_lines=2)]
    lines.append((subtitle, FONT_SIZE_PT, "muted", "normal"))
    y = canvas.height - MARGIN_INCHES
    for line, size, token, weight in lines:
        y -= size / 54  # a line height of 4/3, at 72 points per inch
        canvas.draw_text(complex(MARGIN_INCHES, y + 0.1), line, token, size, weight=weight)
    return y - 0.1


def _draw_credit(canvas: StaticCanvas, credit: str) -> float:
    """Draw `credit` at the bottom of `canvas`, and return the y coordinate above it."""
    y = 0.0
    for line in reversed(wrap(credit, 190, max_lines=3)):
        y += 0.22
        canvas.draw_text(complex(MARGIN_INCHES, y - 0.06), line, "muted", 11)
    return y


def _draw_legend(canvas: StaticCanvas, legend: Legend, bottom: float) -> float:
    """Draw the entries of `legend` in wrapped rows above the y coordinate `bottom`, and return the legend's top."""
    scale = legend.scale
    entries = [(name, token, Emphasis.PLAIN) for name, token in zip(scale.names, scale.colours, strict=True)]
    entries += [(name, "muted", emphasis) for emphasis, name in legend.marks.items()]
    if legend.missing_label:
        entries.append((legend.missing_label, MISSING_TOKEN, Emphasis.PLAIN))
    names, tokens, emphases = zip(*entries, strict=True)
    texts = [canvas.draw_text(0, shorten(name, 70), "text", va="center") for name in names]

    positions = []  # relative to the first row
    cursor = complex(MARGIN_INCHES, 0)
    for text in texts:
        entry_width = canvas.measure_text(text).width + SWATCH_WIDTH_INCHES
        if cursor.real + entry_width > canvas.width - MARGIN_INCHES:
            cursor = complex(MARGIN_INCHES, cursor.imag - LINE_HEIGHT_INCHES)
        positions.append(cursor)
        cursor += entry_width + 0.28

    first_row_y = bottom + 0.3 - cursor.imag
    for text, position in zip(texts, positions, strict=True):
        text.set_position((position.real + SWATCH_WIDTH_INCHES, position.imag + first_row_y - 0.015))
    swatches = [build_ellipse_path(position + complex(0.12, first_row_y), 0.115, 0.115) for position in positions]
    style = canvas.build_feature_style(tokens, np.array(emphases))
    canvas.axes.add_collection(collections.PathCollection(swatches, **style))
    title_y = first_row_y + 0.28
    canvas.draw_text(complex(MARGIN_INCHES, title_y), shorten(scale.title, 100), "text", weight="bold")
    return title_y + LINE_HEIGHT_INCHES
