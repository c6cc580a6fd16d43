"""Reading of cases, deaths and flows. Every row is reported as used, unlocated or rejected."""

from collections.abc import Callable
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from epicarta.data import limits
from epicarta.data.builders.area_assignment import assign_areas
from epicarta.data.builders.areas import AreaData
from epicarta.data.builders.case_ids import (
    deduplicate_cases,
    fill_locations_from_undated_rows,
    find_located_entries,
    parse_case_ids,
)
from epicarta.data.builders.counts import convert_to_incident_counts, fill_blank_counts
from epicarta.data.builders.layouts import list_mapped_columns, open_table, read_entries, read_rows
from epicarta.data.builders.report_dates import add_report_dates, drop_rows_after, resolve_early_reports
from epicarta.data.builders.reporting_periods import resolve_period
from epicarta.data.builders.strata import report_disease_columns, resolve_repeated_rows
from epicarta.data.builders.table_key import MAX_CANDIDATE_COLUMNS
from epicarta.data.builders.totals import drop_total_codes, infer_total_codes
from epicarta.data.errors import InputError, format_list
from epicarta.data.events import Events
from epicarta.data.parsing.coordinates import drop_remote_points, read_points
from epicarta.data.parsing.locations import resolve_location_keys
from epicarta.data.parsing.periods import find_invalid_dates
from epicarta.data.readers.tables import Table
from epicarta.data.spec import EventSource, Flows, Layout, Spec
from epicarta.data.validation.report import FileReport, FileRole, RejectionReason, format_rows

MIN_COINCIDENT_CASES = 50
MIN_COINCIDENT_SHARE = 0.05
COINCIDENCE_SAMPLE_SIZE = 200_000


def read_events(
    directory: Path, source: EventSource, role: FileRole, spec: Spec, get_areas: Callable[[], AreaData]
) -> tuple[Events, FileReport]:
    """Return the cases or deaths (`role`) that `source`, a section of `spec`, names in `directory`, and their report.

    `get_areas` is called only after the table is read, so that the areas can be read concurrently. If it returns no
    areas, the codes in the file define them. An area whose counts are totals of other areas is left out.
    """
    table, report = open_table(directory, source, role, list_mapped_columns(source))
    entries, unmapped_columns = read_entries(table, source, report)
    report_disease_columns(table, unmapped_columns, source, report)
    area_data = get_areas()
    entries = _add_location_columns(entries, table, source, area_data.areas, report)
    if source.case_id:
        entries = fill_locations_from_undated_rows(entries, report)
    has_date_per_row = source.layout is not Layout.DATES_ACROSS
    entries = _drop_invalid_dates(entries, table, report, has_date_per_row=has_date_per_row)
    entries = add_report_dates(entries, table, source, report)
    entries = drop_rows_after(entries, spec.data_through, report, has_date_per_row=has_date_per_row)
    if entries.empty:
        raise InputError(f"{table.file_name}: no row is known on data_through = {spec.data_through}. Check that date.")
    entries = assign_areas(entries, source, spec, area_data, report)
    if endpoint_columns := [column for column in ("home", "visit") if column in entries]:
        area_keys = entries["area"].cat.categories
        endpoints = entries[endpoint_columns]
        location_keys = resolve_location_keys(endpoints, area_keys, area_data.aliases, spec, report, is_line_list=True)
        entries[endpoint_columns] = location_keys.astype("category")

    if "blank" in entries:
        entries = _resolve_counts(entries, table, unmapped_columns, source, spec, area_data, report)
    entries, period = resolve_period(entries, source, report)
    entries = resolve_early_reports(entries, period.days, report)
    if source.case_id:
        entries["count"] = deduplicate_cases(entries, report)
    _report_totals(entries, report)
    _report_irregular_counts(entries, source, report)
    if "lat" in entries:
        _report_coincident_points(entries, report)

    end_date = entries.filter(["date", "report_date"]).max().max().date()
    dates = period.build_dates(entries["date"].min(), end_date)
    limits.check_cell_count(table.file_name, len(entries["area"].cat.categories), len(dates))
    events = Events(
        entries.drop(columns=["code", "series", "blank"], errors="ignore").reset_index(drop=True),
        dates,
        period.days,
        source.is_line_list,
        end_date=end_date,
        date_type=source.date_type,
        has_revised_totals=bool(source.cumulative and source.report_date),
        suppression_limit=report.suppression_limit,
    )
    return events.detect_unknown_periods(), report


def read_flows(directory: Path, source: Flows, spec: Spec, area_data: AreaData) -> tuple[pd.DataFrame, FileReport]:
    """Return the flows that `source`, a section of `spec`, names in `directory`, and their report.

    The flows have `date`, `count`, `source` and `target`. An end that matches an area of `area_data` gets its key.
    """
    columns = [*source.date_columns, source.count, source.source, source.target]
    table, report = open_table(directory, source, FileRole.FLOWS, columns)
    flows = read_rows(table, source, report)[["date", "count"]]
    endpoints = pd.DataFrame({"source": table.get_text(source.source), "target": table.get_text(source.target)})
    endpoints = endpoints.replace("", None)
    report.reject_rows(endpoints.index[endpoints.isna().any(axis="columns")], RejectionReason.MISSING_LOCATION)
    area_keys = area_data.areas.index
    flows = flows.join(resolve_location_keys(endpoints, area_keys, area_data.aliases, spec, report, is_line_list=False))
    flows = _drop_invalid_dates(flows, table, report, has_date_per_row=True)
    flows = add_report_dates(flows, table, source, report)
    flows = drop_rows_after(flows, spec.data_through, report)
    return flows.drop(report.rejected_row_numbers, errors="ignore").reset_index(drop=True), report


def _resolve_counts(
    entries: pd.DataFrame,
    table: Table,
    unmapped_columns: list[str],
    source: EventSource,
    spec: Spec,
    area_data: AreaData,
    report: FileReport,
) -> pd.DataFrame:
    """Return `entries`, whose counts are cells of `table`, with incident counts that include no case twice."""
    limits.check_cell_count(table.file_name, len(entries["code"].cat.categories), entries["date"].nunique())
    if source.blank == "zero":
        entries = fill_blank_counts(entries, report)
    if not source.is_line_list:
        entries = resolve_repeated_rows(entries, table, unmapped_columns, source, report)
        entries = convert_to_incident_counts(entries, source, spec, report)
    if source.totals is not None or entries["count"].eq(1).all():
        return entries
    level_columns = [] if source.layout is Layout.AREAS_ACROSS else unmapped_columns[:MAX_CANDIDATE_COLUMNS]
    total_codes = infer_total_codes(entries, table.cells[level_columns], area_data.areas, report)
    return drop_total_codes(entries, total_codes, source, report)


def _add_location_columns(
    entries: pd.DataFrame, table: Table, source: EventSource, areas: gpd.GeoDataFrame, report: FileReport
) -> pd.DataFrame:
    """Return `entries` with the coordinates and the home, visit and case ids that `source` names."""
    shapes = areas.geometry.to_numpy()
    if source.lat and source.lon:
        entries = entries.join(
            drop_remote_points(read_points(table, source.lat, source.lon, source.crs, shapes, report), report)
        )
        is_negative = (entries["count"] < 0) & source.is_line_list
        report.reject_rows(entries.index[is_negative], RejectionReason.NEGATIVE_COUNT)
        entries["count"] = entries["count"].mask(is_negative)
        if source.cumulative and not source.area:
            entries["series"] = entries.groupby(["lat", "lon"], dropna=False).ngroup()
    if source.visit_lat and source.visit_lon:
        no_shapes = shapes[:0]  # a visit may lie outside the boundaries
        visits = read_points(table, source.visit_lat, source.visit_lon, source.crs, no_shapes, report)
        entries = entries.assign(visit_lat=visits["lat"], visit_lon=visits["lon"])
    for name, column in (("home", source.home), ("visit", source.visit)):
        if column:
            entries[name] = table.get_text(column).replace("", None).array
    if source.case_id:
        entries["case"] = parse_case_ids(table.get_text(source.case_id), report)
    return entries


def _drop_invalid_dates(
    entries: pd.DataFrame, table: Table, report: FileReport, *, has_date_per_row: bool
) -> pd.DataFrame:
    """Return the entries with a valid date, outside overlong rows. An unreadable count stays, as NaN."""
    entries = entries[entries["date"].notna() & ~entries.index.isin(table.overlong_rows)]
    if entries.empty:
        raise InputError(f"{table.file_name}: every row has more cells than the header. Check the separator.")
    is_valid = np.ones(len(entries), bool)
    for reason, is_invalid in find_invalid_dates(entries["date"], report).items():
        is_valid &= ~is_invalid.to_numpy()
        report.has_future_dates |= reason is RejectionReason.FUTURE_DATE and bool(is_invalid.any())
        if has_date_per_row:
            report.reject_rows(entries.index[is_invalid], reason)
        elif is_invalid.any():
            dates = format_list(entries["date"][is_invalid].drop_duplicates().dt.date)
            report.warnings.append(f"Left out the columns for {dates}: {reason}.")
    return entries if is_valid.all() else entries[is_valid]


def _report_totals(entries: pd.DataFrame, report: FileReport) -> None:
    """Record the totals and unmatched codes. A row is unlocated if it is not rejected and has no located entry."""
    is_located = find_located_entries(entries).to_numpy()
    report.total = int(entries["count"].sum())
    report.unlocated_total = int(entries["count"][~is_located].sum())
    is_unlocated_row = np.zeros(entries.index.max() + 1, bool)
    is_unlocated_row[entries.index[~is_located]] = True
    is_unlocated_row[entries.index[is_located]] = False
    rejected_rows = report.rejected_row_numbers
    is_unlocated_row[rejected_rows[rejected_rows < len(is_unlocated_row)]] = False
    report.unlocated_row_count = int(is_unlocated_row.sum())
    unmatched_entries = entries[entries["area"].isna() & entries["code"].ne("")]
    unmatched_totals = unmatched_entries.groupby("code")["count"].sum().astype(int)
    report.unmatched_codes = unmatched_totals.sort_values(ascending=False).to_dict()


def _report_irregular_counts(entries: pd.DataFrame, source: EventSource, report: FileReport) -> None:
    counts = entries["count"]
    is_correction = counts < 0
    if is_correction.any():
        report.repairs.append(
            f"Took {-counts[is_correction].sum():,.0f} back from earlier dates, where counts fall in "
            f"{format_rows(entries.index[is_correction])}."
        )
    if suppressed_count := entries["suppressed"].sum():
        bound = f" Each is under {report.suppression_limit}." if report.suppression_limit else ""
        report.warnings.append(
            f"{suppressed_count:,} counts are suppressed. They are unknown, not zero: totals are lower bounds.{bound}"
        )
    if missing_count := counts.isna().sum() - suppressed_count:
        has_blanks = source.blank is None and not source.cumulative and "blank" in entries and entries["blank"].any()
        hint = ' If a blank or a dash means zero, set blank = "zero".' if has_blanks else ""
        report.warnings.append(f"{missing_count:,} counts are missing. They are unknown, not zero.{hint}")


def _report_coincident_points(entries: pd.DataFrame, report: FileReport) -> None:
    sample = entries.iloc[:: len(entries) // COINCIDENCE_SAMPLE_SIZE + 1]
    point_totals = sample.groupby(["lat", "lon"], sort=False)["count"].sum()
    threshold = max(MIN_COINCIDENT_CASES, MIN_COINCIDENT_SHARE * point_totals.sum(), 10 * point_totals.median())
    if point_totals.max() >= threshold or len(point_totals) == 1:
        report.warnings.append(
            f"{point_totals.max() / max(point_totals.sum(), 1):.0%} of the located {report.role} share one point. "
            "It may be a clinic, or a default for unknown addresses."
        )
