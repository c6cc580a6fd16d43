"""Selection of the reader for a table file, by its suffix."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError

from epicarta.data.errors import InputError
from epicarta.data.readers.archives import READ_ERRORS, find_table_member, read_decompressed
from epicarta.data.readers.delimited import read_delimited_grids
from epicarta.data.readers.grid import Grid
from epicarta.data.readers.typed_formats import TYPED_SUFFIXES, read_typed_grid
from epicarta.data.readers.workbooks import WORKBOOK_SUFFIXES, read_sheets
from epicarta.data.spec import TableSource


def read_grids(path: Path, source: TableSource) -> Iterator[Grid]:
    """Yield each grid that the file at `path` may hold, such as one per sheet. `source` may set sheet and encoding.

    Raises `InputError` if the file cannot be read.
    """
    try:
        yield from _read_format(path, source)
    except (*READ_ERRORS, ValueError, LookupError, OverflowError, CalamineError, pa.ArrowException, csv.Error) as error:
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix or 'text'} file ({type(error).__name__}). "
            "It may be truncated, password-protected, or in another format or encoding. Export it again, or as CSV."
        ) from None


def _read_format(path: Path, source: TableSource) -> Iterator[Grid]:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        yield from read_sheets(path, source.sheet)
    elif suffix in TYPED_SUFFIXES:
        yield read_typed_grid(path, source.encoding)
    elif (inner_suffix := _get_inner_suffix(path)) in WORKBOOK_SUFFIXES | TYPED_SUFFIXES:
        with tempfile.TemporaryDirectory() as directory:
            inner_path = Path(directory, path.name).with_suffix(inner_suffix)
            inner_path.write_bytes(read_decompressed(path))
            yield from _read_format(inner_path, source)
    else:
        yield from read_delimited_grids(path.name, read_decompressed(path), source.encoding)


def _get_inner_suffix(path: Path) -> str:
    """Return the lowercase suffix of the table in the file at `path`, or an empty string if it is not compressed."""
    suffix = path.suffix.lower()
    inner_names = {".gz": path.stem, ".bz2": path.stem, ".xz": path.stem}
    inner_name = find_table_member(path).name if suffix == ".zip" else inner_names.get(suffix, "")
    return Path(inner_name).suffix.lower()
