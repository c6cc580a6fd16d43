"""Parsing and validation of two table columns as longitudes and latitudes."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyproj
import shapely
from numpy.typing import NDArray

from epicarta.data.builders.geometry import (
    FloatArray,
    ShapeArray,
    find_central_longitude,
    find_containing_shapes,
    parse_crs,
    wrap_longitude,
)
from epicarta.data.errors import InputError
from epicarta.data.parsing.numbers import MISSING_PATTERN, NumberKind
from epicarta.data.readers.tables import Table
from epicarta.data.validation.report import FileReport, format_rows

PLACEHOLDER_VALUES = (0, -1, -9, 99, -99, 999, -999, 9999, -9999, 99999, -99999)
MAX_KILOMETRE_COORDINATE = 11_000  # a northing in kilometres is below it
MIN_REMOTE_DEGREES = 18  # 2,000 km
MAX_REMOTE_COUNT = 2
MAX_REMOTE_SHARE = 0.001
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_PAIR_PATTERN = rf"^(?i:POINT ?Z? ?)?[(\[]?\s*({_NUMBER})°?(?:\s*[,;]\s*|\s+)({_NUMBER})(?:[°\s,;)\]].*)?$"
_DECIMAL_COMMA_PATTERN = r"^([-+]?\d+),(\d+)([;\s]+[-+]?\d+),(\d+)"
_SWAPPED_MESSAGE = "latitude and longitude are swapped. Exchange the names given as lat and lon."


class _ParsedColumn(NamedTuple):
    values: FloatArray
    warnings: list[str]


def read_points(
    table: Table, lat_column: str, lon_column: str, crs: str | None, shapes: ShapeArray, report: FileReport
) -> pd.DataFrame:
    """Return `lat` and `lon` in degrees (or NaN) for each row of `table`, and `shape`: an index into `shapes`, or -1.

    `lat_column` and `lon_column` are in `crs`, by default degrees, and may be one column that holds both. Repairs
    and warnings go to `report`. Raises `InputError` if most points are swapped or out of range, or if none lies
    in `shapes`.
    """
    error_context = f"{table.file_name}, columns '{lat_column}' and '{lon_column}'"
    source_crs = parse_crs(crs or 4326, error_context)
    kind = NumberKind.DEGREES if source_crs.is_geographic else NumberKind.ANY
    x, y = _read_coordinate_pairs(table, lat_column, lon_column, kind, report)
    row_numbers = table.cells.index.to_numpy()
    has_position = ~np.isnan(x)
    position_count = has_position.sum()

    unit_hint = _get_unit_hint(x[has_position], y[has_position], source_crs)
    if unit_hint:
        report.warnings.append(unit_hint)
    transformer = pyproj.Transformer.from_crs(source_crs, 4326, always_xy=True)
    if crs:
        report.repairs.append(f"Converted '{lat_column}' and '{lon_column}' from {source_crs.name} to degrees.")
    degrees = transformer.transform(x, y) if crs else (x, y)
    lon, lat = _mask_out_of_range(*degrees)
    is_out_of_range = has_position & np.isnan(lon)
    if is_out_of_range.sum() > position_count / 2:
        if np.nanmedian(np.abs(x)) <= 90 and np.nanmedian(np.abs(y)) <= 180:
            raise InputError(f"{error_context}: {_SWAPPED_MESSAGE}")
        raise InputError(
            f'{error_context} are not degrees, and may be metres. Name their projection, as in crs = "EPSG:3826".'
        )
    if is_out_of_range.any():
        rows = format_rows(row_numbers[is_out_of_range])
        report.warnings.append(f"The position in {rows} is not on Earth, and was not used.")

    shape_indices = find_containing_shapes(shapes, lon, lat)
    is_outside = ~np.isnan(lon) & (shape_indices < 0) & (~shapely.is_missing(shapes)).any()
    if is_outside.any():
        swapped_degrees = _mask_out_of_range(*transformer.transform(y[is_outside], x[is_outside]))
        swapped_indices = np.flatnonzero(is_outside)[find_containing_shapes(shapes, *swapped_degrees) >= 0]
        if len(swapped_indices) > (shape_indices >= 0).sum():
            raise InputError(f"{error_context}: {_SWAPPED_MESSAGE}")
        if is_outside.sum() == position_count and position_count > 1:
            remedy = unit_hint or "Check the columns and each crs."
            raise InputError(f"{error_context}: no point lies inside the boundaries. {remedy}")
        if len(swapped_indices):
            lon[swapped_indices] = lat[swapped_indices] = np.nan
            is_outside[swapped_indices] = False
            rows = format_rows(row_numbers[swapped_indices])
            report.warnings.append(f"Latitude and longitude are swapped in {rows}: not used.")
        if is_outside.any():
            rows = format_rows(row_numbers[is_outside])
            report.warnings.append(f"'{lat_column}' and '{lon_column}' lie outside every boundary in {rows}.")
    return pd.DataFrame({"lat": lat, "lon": lon, "shape": shape_indices}, table.cells.index)


def drop_remote_points(points: pd.DataFrame, report: FileReport) -> pd.DataFrame:
    """Return `points`, from `read_points`, without the position of a lone point far from the rest and in no shape.

    Any number of such points is dropped if they lie among the rest with latitude and longitude swapped. Warnings go
    to `report`.
    """
    lat = points["lat"].to_numpy()
    lon = points["lon"].to_numpy()
    indices = np.flatnonzero((points["shape"].to_numpy() < 0) & ~np.isnan(lat))
    sample = points.iloc[:: len(points) // 10_000 + 1].dropna()
    if not len(indices) or len(sample) < 5:
        return points
    central_lat = sample["lat"].median()
    central_lon = np.median(wrap_longitude(sample["lon"].to_numpy(), find_central_longitude(sample["lon"].to_numpy())))

    def compute_distances(lats: FloatArray, lons: FloatArray) -> FloatArray:
        """Return the approximate distances from the centre, in degrees of latitude."""
        east_degrees = (wrap_longitude(lons, central_lon) - central_lon) * np.cos(np.radians(central_lat))
        return np.asarray(np.hypot(lats - central_lat, east_degrees))

    radius = np.quantile(compute_distances(sample["lat"].to_numpy(), sample["lon"].to_numpy()), 0.8, method="lower")
    indices = indices[compute_distances(lat[indices], lon[indices]) > max(MIN_REMOTE_DEGREES, 5 * radius)]
    is_swapped = compute_distances(lon[indices], lat[indices]) <= 3 * radius
    if (~is_swapped).sum() > max(MAX_REMOTE_COUNT, MAX_REMOTE_SHARE * len(points)):
        rows = format_rows(points.index[indices[~is_swapped]])
        report.warnings.append(f"The position in {rows} is thousands of kilometres from the others: check it.")
        indices = indices[is_swapped]
    if not len(indices):
        return points
    rows = format_rows(points.index[indices])
    report.warnings.append(f"The position in {rows} is thousands of kilometres from the others, or swapped: not used.")
    points = points.copy()
    points.loc[points.index[indices], ["lat", "lon"]] = np.nan
    return points


def _get_unit_hint(x: FloatArray, y: FloatArray, crs: pyproj.CRS) -> str:
    """Return a warning if `x` and `y` are too small for metres in the projection `crs`, and else an empty string."""
    is_in_metres = crs.is_projected and crs.axis_info[0].unit_conversion_factor <= 1
    if not is_in_metres or not len(x) or max(np.median(np.abs(x)), np.median(np.abs(y))) > MAX_KILOMETRE_COORDINATE:
        return ""
    return (
        f"The points lie at the origin of {crs.name}, so the coordinates may be kilometres or degrees, not metres. "
        "Convert them to metres, or give a crs with +units=km."
    )


def _split_pairs(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the latitudes and longitudes in `text`: `lat lon`, with any further numbers, or `POINT (lon lat)`."""
    text = text.str.replace(_DECIMAL_COMMA_PATTERN, r"\1.\2\3.\4", regex=True)
    text = text.mask(text.str.fullmatch(_NUMBER), "one number")
    first, second = (text.str.replace(_PAIR_PATTERN, group, regex=True) for group in (r"\1", r"\2"))
    is_well_known_text = text.str.match("(?i)POINT")
    return first.mask(is_well_known_text, second), second.mask(is_well_known_text, first)


def _read_coordinate_pairs(
    table: Table, lat_column: str, lon_column: str, kind: NumberKind, report: FileReport
) -> tuple[FloatArray, FloatArray]:
    """Return x and y in the source CRS. Both are NaN where either is missing or a placeholder."""
    with ThreadPoolExecutor(2) as pool:
        if lat_column == lon_column:
            texts: Iterable[pd.Series] = _split_pairs(table.get_text(lat_column))
        else:
            texts = pool.map(table.get_text, (lat_column, lon_column))
        parsed_y, parsed_x = pool.map(lambda text: _parse_column(table, text, kind), texts)
    report.warnings += dict.fromkeys(parsed_y.warnings + parsed_x.warnings)
    x = parsed_x.values
    y = parsed_y.values
    is_placeholder = ((x == y) & np.isin(x, PLACEHOLDER_VALUES)) | _find_placeholders(x) | _find_placeholders(y)
    if is_placeholder.any():
        rows = format_rows(table.cells.index[is_placeholder])
        report.repairs.append(f"Read placeholders such as 0 or -99 as no position in {rows}.")
    is_unknown = is_placeholder | np.isnan(x + y)
    x[is_unknown] = y[is_unknown] = np.nan
    return x, y


def _parse_column(table: Table, text: pd.Series, kind: NumberKind) -> _ParsedColumn:
    column = text.name
    values = table.parse_numbers(text, kind)
    non_numeric = text[values.isna()]
    unreadable_rows = non_numeric.index[~non_numeric.str.fullmatch(MISSING_PATTERN)]
    if len(unreadable_rows) > len(text) - len(non_numeric):
        raise InputError(
            f"{table.file_name}, column '{column}' holds no number in {format_rows(unreadable_rows)}. "
            "Coordinates must be decimal, as in 22.6273."
        )
    warnings = [f"'{column}' holds no number in {format_rows(unreadable_rows)}."] if len(unreadable_rows) else []
    return _ParsedColumn(np.array(values), warnings)


def _find_placeholders(values: FloatArray) -> NDArray[np.bool_]:
    """Return a mask of the placeholder values far from the others: 0 is a longitude in London, and -99 in Texas."""
    is_placeholder = np.isin(values, PLACEHOLDER_VALUES)
    if not is_placeholder.any():
        return is_placeholder
    other_values = values[~is_placeholder & ~np.isnan(values)]
    if len(other_values):
        low, high = np.percentile(other_values, [1, 99])
        is_placeholder &= (values < low - 1) | (values > high + 1)
    return is_placeholder


def _mask_out_of_range(lon: FloatArray, lat: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the wrapped `lon` and `lat`, both NaN where either is not a valid angle."""
    is_valid = (np.abs(lat) <= 90) & (np.abs(lon) <= 360)
    return wrap_longitude(np.where(is_valid, lon, np.nan)), np.where(is_valid, lat, np.nan)
