"""Sortable and static tables. Cells are rendered as text or numbers, never as markup."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import dash_ag_grid as dag
import dash_mantine_components as dmc
import pandas as pd
from dash import html
from dash.development.base_component import Component

from epicarta.components.formatting import format_signed
from epicarta.components.ids import Id

ROW_HEIGHT_PX = 34
SUPPRESSED_SENTINEL = -(10**15)  # stands for negative infinity, which JSON lacks


class CountFormatter(Protocol):
    """The part of a `Disclosure` that labels a suppressed count, which is negative infinity."""

    def format_count(self, count: float, /) -> str:
        """Return the text of the shared `count`."""


class Column(NamedTuple):
    """The presentation of one table column."""

    heading: str
    number_format: str | None = None  # a d3 format specifier, or None for text


Columns = Mapping[str, Column]  # by field name, in display order


@dataclass(frozen=True)
class FeatureTable:
    """A table whose `rows` are indexed by map feature. Any of `columns` that `rows` lacks is omitted.

    `disclosure` labels the suppressed counts of a shared view.
    """

    rows: pd.DataFrame
    columns: Columns
    disclosure: CountFormatter | None = None

    def to_frame(self) -> pd.DataFrame:
        """Return what the grid shows and exports read: `feature` as text, then the columns, with floats rounded."""
        frame = self.rows[[field for field in self.columns if field in self.rows and field != "feature"]]
        numbers = frame.select_dtypes(float)
        rounded = numbers.round(3).mask(numbers.abs() < 0.1, numbers.round(8))
        frame = frame.assign(**rounded).reset_index(drop=True)
        frame.insert(0, "feature", self.rows.index.astype("str"))
        return frame


def build_grid(table: FeatureTable) -> Component:
    """Return a sortable grid of `table`, in which a click on a row selects its feature."""
    suppressed_text = _format_suppressed(table.disclosure)
    column_definitions = [
        _build_column_definition(table.rows[field], column, suppressed_text)
        for field, column in table.columns.items()
        if field in table.rows
    ]
    cells = table.to_frame().replace(-math.inf, SUPPRESSED_SENTINEL).astype(object)
    grid: Component = dag.AgGrid(
        id=Id.TABLE,
        columnDefs=column_definitions,
        rowData=cells.where(cells.notna(), None).to_dict("records"),
        getRowId="params.data.feature",
        defaultColDef={"flex": 1, "wrapHeaderText": True, "autoHeaderHeight": True},
        dashGridOptions={
            "animateRows": False,
            "rowHeight": ROW_HEIGHT_PX,
            "enableCellTextSelection": True,
            "tooltipShowMode": "whenTruncated",
            "tooltipShowDelay": 200,
            "localeText": {"noRowsToShow": "There is nothing to list."},
        },
        className="table",
        style={"height": min(130 + ROW_HEIGHT_PX * len(cells), 520)},
    )
    return grid


def build_static_table(rows: pd.DataFrame, columns: Columns, disclosure: CountFormatter | None = None) -> html.Div:
    """Return a plain table of the `columns` of a few `rows` that are not map features, as `disclosure` labels them.

    All cells are in one Dash component, since every mounted component slows each step of a slider.
    """
    head = [heading for heading, _ in columns.values()]
    body = [
        [_format_cell(row[field], number_format, disclosure) for field, (_, number_format) in columns.items()]
        for row in rows.to_dict("records")
    ]
    return html.Div(dmc.Table(data={"head": head, "body": body}), className="still-table", tabIndex=0)


def _format_suppressed(disclosure: CountFormatter | None) -> str:
    return disclosure.format_count(-math.inf) if disclosure else "–"


def _format_cell(value: Any, number_format: str | None, disclosure: CountFormatter | None) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if value == -math.inf:
        return _format_suppressed(disclosure)
    return format_signed(value, number_format or "")


def _build_column_definition(values: pd.Series, column: Column, suppressed_text: str) -> dict[str, Any]:
    """Return the AG Grid definition of the column `values`, which is hidden if every value is missing."""
    heading, number_format = column
    definition = {"field": values.name, "headerName": heading, "hide": bool(len(values) and values.isna().all())}
    if not number_format:
        return definition | {"minWidth": 150, "flex": 1.6, "filter": True, "tooltipField": values.name}
    longest_word_length = max(map(len, heading.split()))
    number_expression = f"d3.format('{number_format}')(params.value)"
    value_expression = f"params.value == {SUPPRESSED_SENTINEL} ? {json.dumps(suppressed_text)} : {number_expression}"
    return definition | {
        "minWidth": max(104, 44 + 8 * longest_word_length),  # so that no word of the heading wraps
        "type": "rightAligned",
        "cellDataType": "number",
        "valueFormatter": {"function": f"params.value == null ? '–' : ({value_expression})"},
    }
