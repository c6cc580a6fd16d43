"""Reading of the formats with typed columns: Parquet, dBase, Stata, SPSS and SAS."""

import shutil
import tempfile
import warnings
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet

from epicarta.data import limits
from epicarta.data.readers.grid import Grid

_STATISTICAL_FORMATS = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
TYPED_SUFFIXES = {".parquet", ".dbf", *_STATISTICAL_FORMATS}
_XPORT_RECORD_BYTES = 80
_DBASE_VERSIONS = b"\x02\x03\x04\x30\x31\x32\x83\x8b\xf5"


def read_typed_grid(path: Path, encoding: str | None) -> Grid:
    """Return the table at `path`, whose suffix is one of `TYPED_SUFFIXES`. `encoding` overrides the file's own."""
    limits.check_unpacked_size(path, path.stat().st_size)
    readers = {".parquet": _read_parquet, ".dbf": _read_dbase}
    table = readers.get(path.suffix.lower(), _read_statistical_file)(path, encoding)
    text_columns = {
        name: pa.chunked_array([[name], *column.cast(pa.string()).fill_null("").chunks], pa.string())
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not (pa.types.is_nested(column.type) or "binary" in str(column.type) or name.startswith("__"))
    }
    cells = pa.table(text_columns).to_pandas()
    return Grid(cells.set_axis(cells.index + 1), decimal_mark=".")


def _read_parquet(path: Path, _encoding: str | None) -> pa.Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        row_groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
        size_bytes = sum(group.total_byte_size + 8 * group.num_rows * group.num_columns for group in row_groups)
        limits.check_unpacked_size(path, size_bytes)
        return file.read()


def _read_dbase(path: Path, encoding: str | None) -> pa.Table:
    """Read a verified copy, since GDAL picks its driver by content and also opens the files beside it."""
    with path.open("rb") as stream:
        header = stream.read(14)
    if header[0] not in _DBASE_VERSIONS or header[12:] != b"\0\0":
        raise ValueError(f"{path.name} does not start with a dBase header.")
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        copy_path = shutil.copyfile(path, Path(directory, "table.dbf"))
        return pa.Table.from_pandas(gpd.read_file(copy_path, ignore_geometry=True, encoding=encoding))


def _read_statistical_file(path: Path, encoding: str | None) -> pa.Table:
    """Read the file with each value replaced by its label, if it has one."""
    import pyreadstat

    if path.suffix.lower() == ".xpt" and path.stat().st_size % _XPORT_RECORD_BYTES:  # the format has no row count
        raise ValueError(f"The size of {path.name} is not a multiple of {_XPORT_RECORD_BYTES} bytes.")
    read_format = getattr(pyreadstat, f"read_{_STATISTICAL_FORMATS[path.suffix.lower()]}")
    try:
        rows, metadata = read_format(path, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(f"pyreadstat cannot read {path.name}.") from error
    for column, labels in metadata.variable_value_labels.items():
        values = rows[column].convert_dtypes().astype("str")
        rows[column] = rows[column].map(labels).astype("str").fillna(values)
    return pa.Table.from_pandas(rows)
