"""Reading of Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from epicarta.data.errors import InputError
from epicarta.data.readers.archives import list_zip_members
from epicarta.data.readers.grid import Grid

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_sheets(path: Path, sheet_name: str | None) -> Iterator[Grid]:
    """Yield the sheet `sheet_name` of the workbook at `path`, or by default every visible sheet."""
    if zipfile.is_zipfile(path):
        _check_sheet_dimensions(path)
    with CalamineWorkbook.from_path(path) as workbook:
        if sheet_name and sheet_name not in workbook.sheet_names:
            raise InputError(f"{path.name} has no sheet '{sheet_name}'. It has: {', '.join(workbook.sheet_names)}.")
        visible_names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [sheet_name] if sheet_name else visible_names
        for name in names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            text = [[_format_cell(cell) for cell in row] for row in rows]
            yield Grid(pd.DataFrame(text, range(1, len(rows) + 1), dtype="str"), sheet_name=name)


def _check_sheet_dimensions(path: Path) -> None:
    """Raise `InputError` for a cell far outside the table, since calamine allocates the whole rectangle up to it."""
    for member in list_zip_members(path):
        with member.open("rb") as xml:
            match = re.search(rb'<dimension ref="\w+:(?P<column>[A-Z]+)(?P<row>[0-9]+)"', xml.read(4096))
        if match and len(match["column"]) > 2 and int(match["row"]) > 100_000:
            cell = (match["column"] + match["row"]).decode()
            raise InputError(f"{path.name} has a sheet that reaches cell {cell}. Delete the cells outside the table.")


def _format_cell(cell: object) -> str:
    """Return `cell` as text. A float with three decimals gets a fourth, so that it is not read as thousands."""
    if not isinstance(cell, float):
        return str(cell)
    text = str(cell).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." else text
