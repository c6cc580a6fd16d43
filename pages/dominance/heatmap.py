"""The heatmap of coefficients. With many areas, a cell has the strongest link of a block, and zooming splits it."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from epicarta.components import theme
from epicarta.components.charts.builders import build_colour_bar, build_empty_figure, build_figure, escape_labels
from epicarta.models.dominance import DOMINANT_STATUSES, Fit
from epicarta.pages.dominance.view_model import DominanceViewModel

PlotlyJson = dict[str, Any]  # plain dictionaries, since Plotly's classes would validate and copy each tick and cell
Zoom = Mapping[str, Any]  # the graph's `relayoutData`

MAX_CELL_COUNT = 130  # along each axis
MAX_TICK_COUNT = 30
MAX_TICK_LABEL_LENGTH = 13
MAX_COEFFICIENT = 0.6  # the end of the colour scale


class AxisRange(NamedTuple):
    """The visible areas along one axis: the slice `start:stop` of the fit's `block_order`."""

    start: int
    stop: int

    @classmethod
    def from_zoom(cls, zoom: Zoom, axis_name: str, area_count: int) -> "AxisRange":
        """Return the range of `axis_name` in `zoom`, clipped so that it has at least one of `area_count` areas."""
        endpoints = [zoom.get(f"{axis_name}.range[0]", 0), zoom.get(f"{axis_name}.range[1]", area_count)]
        low, high = sorted(map(float, endpoints))
        start = min(max(math.ceil(low - 0.5), 0), area_count - 1)
        stop = min(max(math.ceil(high + 0.5), start + 1), area_count)
        return cls(start, stop)

    @property
    def cell_size(self) -> int:
        """The number of areas in one cell."""
        return math.ceil((self.stop - self.start) / MAX_CELL_COUNT)

    @property
    def cell_count(self) -> int:
        """The number of cells along the axis."""
        return math.ceil((self.stop - self.start) / self.cell_size)

    @property
    def first_cell_centre(self) -> float:
        """The axis coordinate of the middle of the first cell."""
        return self.start + (self.cell_size - 1) / 2


def build_heatmap(view_model: DominanceViewModel, zoom: Zoom, *, has_cells: bool = True) -> PlotlyJson:
    """Return the figure for the part of the network of `view_model` in `zoom`. It has no trace unless `has_cells`."""
    result = view_model.result
    if not isinstance(result, Fit):
        return dict(build_empty_figure("The shared view withholds the coefficients.").to_plotly_json())
    if not result.coefficients.nnz:
        return dict(build_empty_figure("No area’s changes explain another’s.").to_plotly_json())
    keys = result.norms.index[result.block_order]
    x_range = AxisRange.from_zoom(zoom, "xaxis", len(keys))
    y_range = AxisRange.from_zoom(zoom, "yaxis", len(keys))
    traces = [_build_empty_trace(x_range, y_range)] if has_cells else []
    figure: PlotlyJson = build_figure(traces, "Moved area", "Moving area").to_plotly_json()
    if has_cells:
        figure["data"][0] |= _build_cells(result, x_range, y_range)

    table = view_model.table
    row_indices = table.index.get_indexer(keys)
    dominant_indices = np.flatnonzero(table["status"].array[row_indices].isin(DOMINANT_STATUSES))
    names = table["name"].take(row_indices)
    layout = figure["layout"]
    layout |= {"hovermode": "closest", "plot_bgcolor": theme.NEUTRAL + "14"}
    layout["xaxis"] |= _build_ticks(x_range, dominant_indices, names)
    layout["xaxis"] |= {"range": [x_range.start - 0.5, x_range.stop - 0.5], "tickangle": -90}
    layout["yaxis"] |= _build_ticks(y_range, dominant_indices, names)
    layout["yaxis"] |= {"range": [y_range.stop - 0.5, y_range.start - 0.5], "fixedrange": False, "showgrid": False}
    if view_model.selected_area in keys:
        layout["shapes"] = _build_selection_bands(keys.get_loc(view_model.selected_area), x_range, y_range)
    return figure


def _build_empty_trace(x_range: AxisRange, y_range: AxisRange) -> go.Heatmap:
    return go.Heatmap(
        x0=x_range.first_cell_centre,
        dx=x_range.cell_size,
        y0=y_range.first_cell_centre,
        dy=y_range.cell_size,
        zmin=-MAX_COEFFICIENT,
        zmax=MAX_COEFFICIENT,
        colorscale=theme.DIVERGING,
        colorbar=build_colour_bar("Coefficient"),
        hoverongaps=False,
        hovertemplate="%{text}: %{z}<extra></extra>",
    )


@lru_cache(maxsize=8)
def _build_cells(result: Fit, x_range: AxisRange, y_range: AxisRange) -> PlotlyJson:
    """Return the coefficient, hover text and source key of each cell. No threshold changes these."""
    order = result.block_order
    keys = result.norms.index[order]
    labels = escape_labels(result.areas["name"][keys])
    links = result.coefficients[order[y_range.start : y_range.stop]][:, order[x_range.start : x_range.stop]].tocoo()
    ascending = np.argsort(np.abs(links.data))  # the strongest link of a cell is assigned last
    rows = links.row[ascending]
    columns = links.col[ascending]
    cell_indices = (rows // y_range.cell_size, columns // x_range.cell_size)
    sources = (x_range.start + columns).tolist()
    targets = (y_range.start + rows).tolist()

    coefficients, texts, source_keys = np.full((3, y_range.cell_count, x_range.cell_count), None, object)
    coefficients[cell_indices] = links.data[ascending].round(2)
    texts[cell_indices] = [
        f"{labels[source]} → {labels[target]}" for source, target in zip(sources, targets, strict=True)
    ]
    source_keys[cell_indices] = keys[sources]
    return {"z": coefficients.tolist(), "text": texts.tolist(), "customdata": source_keys.tolist()}


def _build_ticks(axis_range: AxisRange, dominant_indices: np.ndarray, names: pd.Series) -> PlotlyJson:
    """Label every area if there are few, and otherwise the dominant areas whose labels do not overlap."""
    start, stop = axis_range
    tick_indices = list(range(start, stop))
    if len(tick_indices) > MAX_TICK_COUNT:
        visible_indices = dominant_indices[(dominant_indices >= start) & (dominant_indices < stop)]
        is_separated = np.diff(visible_indices, prepend=-stop) > (stop - start) / MAX_TICK_COUNT
        tick_indices = visible_indices[is_separated].tolist()
    return {
        "tickmode": "array",
        "tickvals": tick_indices,
        "ticktext": escape_labels(names.take(tick_indices), MAX_TICK_LABEL_LENGTH),
        "tickfont": {"size": 10},
    }


def _build_selection_bands(index: int, x_range: AxisRange, y_range: AxisRange) -> list[PlotlyJson]:
    """Return the shapes that highlight the column and the row at `index`."""
    style = {"type": "rect", "line": {"width": 0}, "layer": "below", "fillcolor": theme.NEUTRAL + "55"}
    return [
        style | {"x0": index - x_range.cell_size, "x1": index + x_range.cell_size, "y0": 0, "y1": 1, "yref": "paper"},
        style | {"y0": index - y_range.cell_size, "y1": index + y_range.cell_size, "x0": 0, "x1": 1, "xref": "paper"},
    ]
