"""The per-file report: the outcome of every row, the repairs that were made, and warnings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from epicarta.data.errors import InputError, format_list


class FileRole(StrEnum):
    """The section of the dataset file that names a file."""

    CASES = "cases"
    DEATHS = "deaths"
    FLOWS = "flows"
    BOUNDARIES = "boundaries"
    AREAS = "areas"


class FileEnding(Enum):
    """How a text table ends, which can show that it was truncated."""

    UNKNOWN = auto()  # the file is not text
    LINE_BREAK = auto()
    COMPLETE_ROW = auto()  # the last row has no line break, but its last value is complete
    NO_LINE_BREAK = auto()  # the last row has all its cells, and its last value may be truncated
    CUT = auto()  # the last row has no line break, and too few cells or an open quote


class RejectionReason(StrEnum):
    """Why a row was rejected. The data report prints the values."""

    TOO_MANY_CELLS = "more cells than the header has"
    MISSING_DATE = "no date"
    UNREADABLE_DATE = "the date cannot be read"
    FUTURE_DATE = "the date is in the future"
    OUTLIER_DATE = "the date is years away from the others"
    FUTURE_REPORT_DATE = "the report date is in the future"
    OUTLIER_REPORT_DATE = "the report date is years after the others"
    AFTER_DATA_THROUGH = "not known yet on data_through"
    UNFINISHED_PERIOD = "its period is not over"
    NON_INTEGER_COUNT = "the count is not a whole number"
    NON_INTEGER_COUNTS = "the counts are not whole numbers"
    NEGATIVE_COUNT = "the count is negative"
    OUTLIER_COUNT = "the count is out of all proportion"
    TOTAL_ROW = "a total of other rows"
    PART_ROW = "included in a total row"
    MISSING_LOCATION = "a place is missing"
    MISSING_KEY = "no key"
    FOOTNOTE = "a note, not an area"
    DUPLICATE_ROW = "repeats an earlier row"


@dataclass
class FileReport:
    """The report of one file, filled in while it is read. It refers to rows by number, never by content."""

    role: FileRole
    file_name: str
    row_count: int = 0  # used + unlocated + rejected
    filtered_row_count: int = 0  # excluded by `where`, and not part of `row_count`
    unlocated_row_count: int = 0
    total: int | None = None  # accepted cases or deaths, located or not
    unlocated_total: int = 0
    rejected_rows: dict[RejectionReason, NDArray[np.int64]] = field(default_factory=dict)  # row numbers
    unmatched_codes: dict[str, int] = field(default_factory=dict)  # the event count of each code that is no area
    suppression_limit: int | None = None  # every suppressed count is below it
    repairs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)  # ambiguities; each names the key that resolves it
    ending: FileEnding = FileEnding.UNKNOWN
    has_future_dates: bool = False  # whether a row or a column was left out that becomes valid on a later day

    @property
    def rejected_row_numbers(self) -> NDArray[np.int64]:
        """The rows rejected for any reason."""
        return np.concatenate([np.empty(0, np.int64), *self.rejected_rows.values()])

    @property
    def rejected_row_count(self) -> int:
        """The number of rows rejected for any reason."""
        return len(self.rejected_row_numbers)

    @property
    def used_row_count(self) -> int:
        """The number of rows that are neither unlocated nor rejected."""
        return self.row_count - self.unlocated_row_count - self.rejected_row_count

    def record_ending(self, ending: FileEnding) -> None:
        """Record how the file ends, with a warning if `ending` is `FileEnding.CUT`."""
        self.ending = ending
        if ending is FileEnding.CUT:
            self.warnings.append("The last row is cut short. The file may be truncated.")

    def reject_rows(self, row_numbers: ArrayLike, reason: RejectionReason) -> None:
        """Record `row_numbers` as rejected for `reason`. A row that is already rejected keeps its first reason."""
        new_rows = np.setdiff1d(np.asarray(row_numbers, np.int64), self.rejected_row_numbers)
        if len(new_rows):
            self.rejected_rows[reason] = np.union1d(self.rejected_rows.get(reason, new_rows), new_rows)


def check_questions(reports: Iterable[FileReport]) -> None:
    """Raise one `InputError` with the `questions` of all `reports`, if there is any."""
    messages = [f"{report.file_name}: {question}" for report in reports for question in report.questions]
    if messages:
        raise InputError("\n".join(dict.fromkeys(messages)))


def format_rows(row_numbers: ArrayLike, max_items: int = 5) -> str:
    """Return the count and the first `max_items` of the distinct `row_numbers`, as in `3 rows (2, 7, 9)`."""
    distinct_rows = np.sort(pd.unique(np.asarray(row_numbers)))
    text = format_list(distinct_rows[:max_items], max_items)
    if len(distinct_rows) > max_items:
        text += ", …"
    return f"row {text}" if len(distinct_rows) == 1 else f"{len(distinct_rows):,} rows ({text})"
