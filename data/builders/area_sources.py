"""Reading of one boundary file or area table into attributes and covariates, with one row per area key."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from epicarta.data import limits
from epicarta.data.errors import InputError, format_list
from epicarta.data.parsing.coordinates import read_points
from epicarta.data.parsing.keys import find_merged_keys, match_areas
from epicarta.data.parsing.labels import is_total_label
from epicarta.data.parsing.numbers import MISSING_PATTERN, SUPPRESSED_PATTERN, NumberKind
from epicarta.data.readers.boundaries import clean_shapes, format_attributes, read_features
from epicarta.data.readers.tables import Table, is_unnamed_column, read_table, select_rows
from epicarta.data.spec import AreaColumns, AreaTable, Boundaries, Spec
from epicarta.data.validation.report import FileReport, RejectionReason

MIN_ALIAS_SHARE = 0.9
MAX_ALIAS_COLUMNS = 30
_UNKNOWN_VALUE_PATTERN = f"{MISSING_PATTERN}|{SUPPRESSED_PATTERN.removeprefix('(?i)')}"


def read_boundaries(
    path: Path, source: Boundaries, spec: Spec, report: FileReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the attributes and `geometry` of each area in the file at `path`, as `source` maps them, and aliases.

    The aliases are the label and the other columns that could identify a feature, by key.
    Features that share a key, after the merges in `spec`, are united. Rejections and repairs go to `report`.
    """
    all_features = read_features(path, source.layer, source.key, source.encoding)
    features = select_rows(path.name, all_features.set_axis(range(1, len(all_features) + 1)), source.where)
    table = Table(path.name, format_attributes(features), len(all_features) - len(features), decimal_mark=".")
    attributes = _read_attributes(table, source, report).assign(geometry=clean_shapes(features, source, report))
    keys = _read_keys(table, source, spec)
    has_key = keys != ""
    report.reject_rows(keys.index[~has_key], RejectionReason.MISSING_KEY)
    if not has_key.any():
        raise InputError(f"{path.name}: no feature has a value for '{source.key}'. Name another key.")
    attributes = attributes[has_key]
    keys = keys[has_key]
    areas = _aggregate_attributes(attributes, keys, table.get_text(source.key))
    repeated_keys = keys[keys.duplicated()].unique()
    if len(repeated_keys):
        shapes_by_key = attributes["geometry"][keys.isin(repeated_keys)].groupby(keys)
        areas.loc[repeated_keys, "geometry"] = shapes_by_key.agg(lambda shapes: shapely.union_all(shapes.to_numpy()))
        report.repairs.append(f"Joined the features that share a key: {format_list(repeated_keys)}.")
    return areas, _read_aliases(table, source).loc[keys.index].set_axis(keys)


def read_area_table(
    path: Path, source: AreaTable, spec: Spec, known_areas: gpd.GeoDataFrame, aliases: pd.DataFrame, report: FileReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the attributes and the covariates of each area in the table at `path`, as `source` maps them.

    After the merges in `spec`, codes are matched to `known_areas`, if there are any, or to their `aliases`. An
    unmatched row is used only if it has coordinates. Rejections and repairs go to `report`.
    """
    attribute_columns = [source.key, source.label, source.group, source.population, source.lat, source.lon]
    table = read_table(path, source, [*attribute_columns, *(source.covariates or [])])
    attributes = _read_attributes(table, source, report)
    if source.lat and source.lon:
        points = read_points(table, source.lat, source.lon, source.crs, known_areas.geometry.to_numpy(), report)
        attributes = attributes.join(points[["lat", "lon"]])
    covariate_columns = source.covariates
    if covariate_columns is None:
        mapped_columns = {table.resolve_column(name) for name in attribute_columns if name}
        covariate_columns = [name for name in table.cells if name not in mapped_columns and not is_unnamed_column(name)]
    covariates = _read_covariates(table, covariate_columns, report)

    codes = table.get_text(source.key)
    keys = _read_keys(table, source, spec)
    report.reject_rows(table.overlong_rows, RejectionReason.TOO_MANY_CELLS)
    report.reject_rows(keys.index[keys == ""], RejectionReason.MISSING_KEY)
    if len(known_areas):
        has_point = attributes.reindex(columns=["lat"])["lat"].notna()
        keys = _match_known_areas(keys, known_areas.index, aliases, source, report).fillna(keys[has_point])
    else:
        _reject_non_area_rows(keys, attributes, covariates, report)
    is_accepted = ~keys.index.isin(report.rejected_row_numbers)
    unmatched_codes = codes[is_accepted & keys.isna()]
    report.unlocated_row_count = len(unmatched_codes)
    report.unmatched_codes = dict.fromkeys(unmatched_codes, 0)
    is_accepted &= keys.notna()
    limits.check_area_count(path.name, keys[is_accepted].nunique())

    accepted_rows = pd.concat([codes, attributes, covariates], axis="columns", ignore_index=True)[is_accepted]
    row_numbers = _find_unique_rows(accepted_rows, source, report)
    keys = keys[row_numbers]
    attributes = attributes.loc[row_numbers]
    absent_keys = known_areas.index.difference(keys)
    if len(absent_keys):
        report.warnings.append(f"Areas with no row here: {format_list(absent_keys)}.")
    area_covariates = _average_covariates(covariates.loc[row_numbers], keys, attributes.get("population"))
    return _aggregate_attributes(attributes, keys, codes), area_covariates


def _read_aliases(table: Table, source: Boundaries) -> pd.DataFrame:
    """Return the label column of `table`, and then each other column in which nearly every value is distinct."""
    label_columns = [table.resolve_column(source.label)] if source.label else []
    mapped_columns = {table.resolve_column(name) for name in (source.key, source.group, source.population) if name}
    distinct_counts = table.cells.drop(columns=[*mapped_columns, *label_columns]).nunique()
    other_columns = distinct_counts.index[distinct_counts >= MIN_ALIAS_SHARE * table.get_text(source.key).nunique()]
    return table.cells[[*label_columns, *other_columns[:MAX_ALIAS_COLUMNS]]]


def _read_keys(table: Table, source: AreaColumns, spec: Spec) -> pd.Series:
    codes = table.get_text(source.key)
    return codes.map(find_merged_keys(codes, spec.merge)).astype("str").fillna(codes)


def _read_attributes(table: Table, source: AreaColumns, report: FileReport) -> pd.DataFrame:
    """Return whichever of `label`, `group` and `population` `source` maps, and record the row counts."""
    report.row_count = len(table.cells)
    report.filtered_row_count = table.filtered_row_count
    report.record_ending(table.ending)
    attributes = pd.DataFrame(index=table.cells.index)
    for name, column in (("label", source.label), ("group", source.group)):
        if column:
            attributes[name] = table.get_text(column).str.normalize("NFC").replace("", None)
    if source.population:
        population = table.parse_numbers(table.get_text(source.population), NumberKind.INTEGER)
        attributes["population"] = population.where(population > 0)
        unpopulated_codes = table.get_text(source.key)[attributes["population"].isna()]
        if len(unpopulated_codes):
            codes = format_list(filter(None, unpopulated_codes))
            report.warnings.append(f"No population, and so no rate, for: {codes}.")
    return attributes


def _read_covariates(table: Table, columns: list[str], report: FileReport) -> pd.DataFrame:
    """Return the `columns` that hold more numbers than text."""
    covariates = {}
    for column in columns:
        text = table.get_text(column)
        try:
            values = table.parse_numbers(text, NumberKind.ANY)
        except InputError as error:
            report.warnings.append(f"Left out of the covariates. {error}")
            continue
        text_cell_count = (~text[values.isna()].str.fullmatch(_UNKNOWN_VALUE_PATTERN)).sum()
        if values.count() > text_cell_count:
            covariates[column] = values
            if text_cell_count:
                report.warnings.append(f"'{column}' holds text in {text_cell_count:,} cells, which count as missing.")
        elif values.count() > text_cell_count / 10:
            report.warnings.append(f"'{column}' holds more text than numbers, and is no covariate.")
    return pd.DataFrame(covariates, table.cells.index)


def _match_known_areas(
    keys: pd.Series, known_keys: pd.Index, aliases: pd.DataFrame, source: AreaTable, report: FileReport
) -> pd.Series:
    """Return the known key that each of `keys` matches, or NaN. Raises `InputError` if none matches."""
    matched_keys = keys.map(match_areas(keys, known_keys, aliases)).astype("str")
    if matched_keys.isna().all():
        raise InputError(
            f"{report.file_name}: no code in column '{source.key}' is one of the areas "
            f"({format_list(known_keys, 3)}). Check both keys."
        )
    if inexact_count := (matched_keys.notna() & (matched_keys != keys)).sum():
        report.repairs.append(f"Matched {inexact_count:,} codes by name, or despite leading zeros, case or spacing.")
    return matched_keys


def _reject_non_area_rows(
    keys: pd.Series, attributes: pd.DataFrame, covariates: pd.DataFrame, report: FileReport
) -> None:
    """Reject totals and footnotes by their content, for when no earlier source defines the areas."""
    report.reject_rows(keys.index[keys.map(is_total_label)], RejectionReason.TOTAL_ROW)
    numbers = pd.concat([attributes.select_dtypes(float), covariates], axis="columns")
    has_long_key = keys.str.len() > 2 * keys.str.len().median() + 8
    report.reject_rows(keys.index[has_long_key & numbers.isna().all(axis="columns")], RejectionReason.FOOTNOTE)


def _find_unique_rows(rows: pd.DataFrame, source: AreaTable, report: FileReport) -> pd.Index:
    """Return the row numbers without exact duplicates. Raises `InputError` if a code (column 0) still repeats."""
    unique_rows = rows.drop_duplicates()
    report.reject_rows(rows.index.difference(unique_rows.index), RejectionReason.DUPLICATE_ROW)
    codes = unique_rows[0]
    conflicts = codes[codes.duplicated()]
    if len(conflicts):
        raise InputError(
            f"{report.file_name}, column '{source.key}': row {conflicts.index[0]} gives other values for area "
            f"'{conflicts.iloc[0]}' than an earlier row. Keep one row per area, or choose rows with `where`."
        )
    return unique_rows.index


def _aggregate_attributes(attributes: pd.DataFrame, keys: pd.Series, codes: pd.Series) -> pd.DataFrame:
    """Return one row per key, preferring the values of the row whose code is the key itself.

    Population is summed over distinct codes only, since the features of one area each repeat its population.
    """
    codes = codes[keys.index]
    preferred_order = (codes != keys).sort_values(kind="stable").index
    areas = attributes.loc[preferred_order].groupby(keys).first()
    if "population" in attributes:
        code_populations = attributes["population"].groupby([keys, codes]).first()
        areas["population"] = code_populations.groupby(level=0).sum(skipna=False)
    return areas


def _average_covariates(covariates: pd.DataFrame, keys: pd.Series, population: pd.Series | None) -> pd.DataFrame:
    """Return one row per key, with merged areas averaged by `population`."""
    if keys.is_unique:
        return covariates.set_axis(keys)
    weights = covariates.notna().mul(1.0 if population is None else population.fillna(1), axis="index")
    return (covariates * weights).groupby(keys).sum(min_count=1) / weights.groupby(keys).sum()
