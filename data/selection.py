"""The steps of `Dataset.select`: keep what was known, filter the areas, and sum areas into groups."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from epicarta.data.builders.areas import complete_areas
from epicarta.data.builders.report_dates import find_known_rows, resolve_early_reports
from epicarta.data.errors import InputError, format_list, format_suggestion
from epicarta.data.events import Events
from epicarta.data.parsing.date_grids import infer_period, snap_dates
from epicarta.data.parsing.locations import refers_to_areas
from epicarta.data.period import Period
from epicarta.data.validation.report import FileReport, FileRole

Filters = Mapping[str, Collection[str]]


class Level(StrEnum):
    """The spatial unit of a selection."""

    AREA = "area"
    GROUP = "group"


class FilterName(StrEnum):
    """The keys of `Filters`."""

    AREA = "area"
    GROUP = "group"


@dataclass(frozen=True, eq=False)
class DatasetTables:
    """The fields of a `Dataset` that a selection can change."""

    cases: Events
    deaths: Events | None
    flows: pd.DataFrame | None
    areas: gpd.GeoDataFrame
    covariates: pd.DataFrame


def normalize_filters(filters: Filters) -> dict[FilterName, list[str]]:
    """Return `filters` with names and distinct values in sorted order. A single string counts as one value.

    Raises `InputError` for an unknown name, or a name without values.
    """
    normalized = {}
    for name, values in sorted(filters.items()):
        if name not in list(FilterName):
            raise InputError(f"Unknown filter '{name}'. {format_suggestion(name, FilterName)}")
        distinct_values = {values} if isinstance(values, str) else set(map(str, values))
        if not distinct_values:
            raise InputError(f"The filter '{name}' has no values. Give at least one, or remove the filter.")
        normalized[FilterName(name)] = sorted(distinct_values)
    return normalized


def apply_filters(tables: DatasetTables, filters: Mapping[FilterName, list[str]]) -> DatasetTables:
    """Return `tables` restricted to the areas that match all `filters`.

    Unlocated events are dropped, as are flows with an end in an excluded area. Raises `InputError` for a value
    that no area has, and if no area matches.
    """
    is_selected = np.ones(len(tables.areas), bool)
    for name, values in filters.items():
        is_selected &= _match_areas(tables.areas, name, values)
    if not is_selected.any():
        raise InputError(f"No area matches all of the filters {format_list(filters)}. Remove one of them.")
    areas = tables.areas[is_selected]
    flows = tables.flows
    if flows is not None:
        excluded_keys = tables.areas.index[~is_selected]
        flows = flows[~flows["source"].isin(excluded_keys) & ~flows["target"].isin(excluded_keys)]
    return DatasetTables(
        cases=tables.cases.filter_areas(areas.index),
        deaths=tables.deaths and tables.deaths.filter_areas(areas.index),
        flows=flows,
        areas=areas,
        covariates=tables.covariates.loc[areas.index],
    )


def select_known(tables: DatasetTables, as_of: date) -> DatasetTables:
    """Return `tables` without the events and flows that were dated or reported after `as_of`."""
    flows = tables.flows
    return replace(
        tables,
        cases=_select_known_events(tables.cases, as_of),
        deaths=tables.deaths and _select_known_events(tables.deaths, as_of),
        flows=None if flows is None else flows[find_known_rows(flows, as_of)],
        covariates=tables.covariates.loc[tables.areas.index],
    )


def drop_areas_without_entries(tables: DatasetTables) -> DatasetTables:
    """Return `tables` with only the areas that occur in an entry of its cases."""
    areas = tables.areas[tables.areas.index.isin(tables.cases.entries["area"].unique())]
    return replace(
        tables,
        cases=tables.cases.reindex_areas(areas.index),
        deaths=tables.deaths and tables.deaths.reindex_areas(areas.index),
        areas=areas,
        covariates=tables.covariates.loc[areas.index],
    )


def aggregate_groups(tables: DatasetTables) -> DatasetTables:
    """Return `tables` with one area for each group. The events of an area without a group become unlocated.

    A count, population or surface area is NaN if that of any member is. Raises `InputError` if no area has a group.
    """
    members = tables.areas[tables.areas["group"] != ""]
    if members.empty:
        raise InputError(
            "The level 'group' needs areas that have a group, and this selection has none. "
            'Name the column of groups under [boundaries] or [[areas]], as in group = "state".'
        )
    area_groups = members["group"]
    groups = _dissolve_areas(members)
    flows = tables.flows
    if flows is not None:
        flows = flows.assign(**{end: _map_to_groups(flows[end], area_groups) for end in ("source", "target")})
    return DatasetTables(
        cases=_group_events(tables.cases, area_groups, groups.index),
        deaths=tables.deaths and _group_events(tables.deaths, area_groups, groups.index),
        flows=flows,
        areas=groups,
        covariates=_average_covariates(tables.covariates.loc[members.index], members).reindex(groups.index),
    )


def _select_known_events(events: Events, as_of: date) -> Events:
    """Return `events.select_known(as_of)`, with the first period and the period length that its own entries have."""
    known = events.select_known(as_of)
    if known.is_filtered or len(known.entries) == len(events.entries):
        return known
    if known.entries.empty:
        return replace(known, dates=known.dates[:0])
    entries = known.entries
    period = known.period
    if period is Period.DAY:
        period = infer_period(entries["date"], is_line_list=known.is_line_list)
    if period is not known.period:
        entries = entries.assign(date=snap_dates(entries["date"], period))
        entries = resolve_early_reports(entries, period.days, FileReport(FileRole.CASES, ""))
    dates = period.build_dates(entries["date"].min(), max(as_of, entries["date"].max().date()))
    if dates.equals(known.dates):
        return known
    end_date = max(known.known_through, entries["date"].max().date())
    known = replace(known, entries=entries, dates=dates, period_days=period.days, end_date=end_date)
    return known.detect_unknown_periods()


def _match_areas(areas: gpd.GeoDataFrame, name: FilterName, values: list[str]) -> np.ndarray:
    area_values = areas.index.to_series() if name is FilterName.AREA else areas["group"]
    known_values = set(area_values) - {""}
    for value in values:
        if value not in known_values:
            raise InputError(f"Unknown {name} '{value}' in filters. {format_suggestion(value, sorted(known_values))}")
    return np.asarray(area_values.isin(values))


def _dissolve_areas(members: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return one row per group. Its point lies inside its outline, or without one, at the mean of its members'."""
    by_group = members.groupby("group")
    outlines = pd.Series({key: shapely.union_all(rows.geometry.to_numpy()) for key, rows in by_group}, dtype=object)
    has_outline = pd.Series(~shapely.is_empty(outlines.to_numpy()), outlines.index)
    columns = {
        "population": by_group["population"].sum(skipna=False),
        "lat": by_group["lat"].mean().mask(has_outline),
        "lon": by_group["lon"].mean().mask(has_outline),
        "geometry": outlines.where(has_outline),
    }
    return complete_areas(pd.DataFrame(columns)).assign(area_km2=by_group["area_km2"].sum(skipna=False))


def _average_covariates(covariates: pd.DataFrame, members: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return each group's population-weighted mean over the members that have a value.

    The mean is NaN if one of those members has no population, and unweighted if no area has a population.
    """
    population = members["population"]
    if population.isna().all():
        population = population.fillna(1.0)
    has_value = covariates.notna()
    weights = has_value.mul(population, axis="index").where(has_value, 0.0)
    weighted_sums = (covariates.fillna(0.0) * weights).groupby(members["group"]).sum(skipna=False)
    return weighted_sums / weights.groupby(members["group"]).sum(skipna=False)


def _group_events(events: Events, area_groups: pd.Series, group_keys: pd.Index) -> Events:
    """Return `events` by group. A `home` or `visit` column that holds area keys gets group keys too."""
    entries = events.entries
    for column in ("home", "visit"):
        if column in entries and refers_to_areas(entries[column].isin(entries["area"].cat.categories), entries[column]):
            entries = entries.assign(**{column: _map_to_groups(entries[column], area_groups).astype("category")})
    return replace(events, entries=entries).group_areas(area_groups, group_keys)


def _map_to_groups(location_keys: pd.Series, area_groups: pd.Series) -> pd.Series:
    """Replace each area key in `location_keys` with its group key, and keep any other key."""
    location_keys = location_keys.astype("str")
    return location_keys.map(area_groups).astype("str").fillna(location_keys)
