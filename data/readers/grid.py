"""The cells of a file as text, with rows numbered as in a spreadsheet."""

from dataclasses import dataclass, field

import pandas as pd

from epicarta.data.validation.report import FileEnding


@dataclass(frozen=True)
class Grid:
    """The cells of one file or sheet, before its header is located."""

    cells: pd.DataFrame  # text, indexed by row number; the header is one of the rows
    sheet_name: str = ""
    decimal_mark: str | None = None  # known where the format has typed numbers
    delimiter: str = ""
    overlong_rows: list[int] = field(default_factory=list)  # rows with more cells than the grid has columns
    ending: FileEnding = FileEnding.UNKNOWN
