"""Convert a line list or a `[flows]` table to one form: occurrences of cases at places, and links between places."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.events import Events
from epicarta.data.parsing.locations import refers_to_areas
from epicarta.models.disclosure import Disclosure

DEFAULT_CELL_M = 500
CELL_KEY_PREFIX = "cell_"
ENDPOINTS = ["source", "target"]


class PlaceRole(StrEnum):
    """The two places of a line-list row. Each value is the name of the column that holds the place's id."""

    HOME = "home"
    VISIT = "visit"


class LinkTables(NamedTuple):
    """The input of the flow inference. Periods are indices of `dates`, and places are keys.

    `delay` is the number of periods from a row's date to its report, and 0 where that is unknown.
    """

    dates: pd.DatetimeIndex
    # One row per case and place: case, period, delay, cases, place, lat, lon, area, is_area, is_home
    occurrences: pd.DataFrame
    links: pd.DataFrame  # one row per direction of each link: case, period, delay, cases, source, target


def convert_line_list(dataset: Dataset, cell_m: int | None) -> LinkTables:
    """Return the tables of the line list of `dataset`, in which each case links its two places in both directions.

    With `cell_m`, the places are grid cells of that width in metres, even where the rows have ids.
    """
    rows = _assign_case_numbers(_get_entries(dataset.cases))
    rows = rows[rows["cases"] > 0]
    rows = rows.assign(delay=_compute_delays(rows, dataset.cases.dates[0], dataset.cases.period_days))
    home = _resolve_places(rows, PlaceRole.HOME, dataset, cell_m)
    visit = _resolve_places(rows, PlaceRole.VISIT, dataset, cell_m)
    _rename_area_collisions(home, visit)
    _rename_area_collisions(visit, home)

    cases = rows[["case", "period", "delay", "cases"]]
    occurrences = pd.concat([cases.join(home), cases.join(visit)], ignore_index=True)
    outbound = cases.assign(source=home["place"], target=visit["place"])
    inbound = cases.assign(source=visit["place"], target=home["place"])
    return LinkTables(dataset.cases.dates, occurrences, pd.concat([outbound, inbound], ignore_index=True))


def convert_flow_table(dataset: Dataset) -> LinkTables:
    """Return the tables of the `[flows]` table of `dataset`. Its dates may start before those of the cases.

    A place that is an area has that area's cases, and any other place has none.
    """
    assert dataset.flows is not None
    cases = dataset.cases
    table = dataset.flows[~(dataset.flows["count"] <= 0)]  # keeps the missing counts
    # Ceiling division: a row belongs to the first period that is dated no earlier than the row.
    period = -((cases.dates[0] - table["date"]).dt.days // cases.period_days)
    period_offset = -int(np.min(period.to_numpy(), initial=0))
    dates = pd.date_range(end=cases.dates[-1], periods=len(cases.dates) + period_offset, freq=f"{cases.period_days}D")
    links = table[ENDPOINTS].assign(case=table.index, period=period + period_offset, cases=table["count"])
    links["delay"] = _compute_delays(table.assign(period=links["period"]), dates[0], cases.period_days)
    links = links[links["period"] < len(dates)]

    linked_places = links.melt("period", ENDPOINTS, value_name="place")[["period", "place"]].assign(delay=0)
    area_cases = _count_area_cases(cases, dataset.incomplete_period_count)
    area_cases["period"] += period_offset
    occurrences = pd.concat([area_cases, linked_places], ignore_index=True)
    is_area = occurrences["place"].isin(dataset.areas.index)
    occurrences = occurrences.assign(
        lat=np.nan,
        lon=np.nan,
        case=occurrences.index,
        area=occurrences["place"].where(is_area),
        is_area=is_area,
        is_home=False,
    )
    return LinkTables(dates.as_unit("s"), occurrences, links)


def _get_entries(cases: Events) -> pd.DataFrame:
    """Return the entries of `cases` with their `period`. Those of the first stored version have no `report_date`."""
    entries = cases.entries.assign(period=cases.periods)
    if cases.has_version_history:
        report_dates = entries["report_date"]
        entries["report_date"] = report_dates.where(report_dates > pd.Timestamp(cases.export_dates[0]))
    return entries


def _count_area_cases(cases: Events, max_timely_delay: int) -> pd.DataFrame:
    """Return the nonzero counts of `cases` as rows of `period`, `place`, `delay` and `cases`.

    Each count has up to two rows: what was reported within `max_timely_delay` periods, and the later revisions.
    """
    final_counts = cases.counts().reset_index(drop=True).fillna(0).rename_axis(index="period", columns="place").stack()
    entries = _get_entries(cases)
    timely_entries = entries[_compute_delays(entries, cases.dates[0], cases.period_days) <= max_timely_delay]
    timely_sums = timely_entries.groupby(["period", "area"], observed=True)["count"].sum()
    timely_counts = timely_sums.reindex(final_counts.index, fill_value=0).clip(lower=0)
    counts = pd.concat({0: timely_counts, max_timely_delay + 1: final_counts - timely_counts}, names=["delay"])
    return counts[counts != 0].reset_index(name="cases")


def _compute_delays(rows: pd.DataFrame, first_date: pd.Timestamp, period_days: int) -> pd.Series:
    """Return the periods from the `period` of each of `rows` to its `report_date`. Period 0 starts on `first_date`."""
    if "report_date" not in rows:
        return pd.Series(0, rows.index)
    report_periods = (rows["report_date"] - first_date).dt.days // period_days
    return (report_periods - rows["period"]).fillna(0).clip(lower=0).astype(int)


def _assign_case_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    """Give the rows of one case id the same `case` number, its earliest `period`, and its largest count as `cases`."""
    case_numbers = np.arange(len(rows))
    if "case" in rows:
        id_numbers = rows["case"].cat.codes.to_numpy(int) + len(rows)
        case_numbers = np.where(rows["case"].isna(), case_numbers, id_numbers)
    by_case = rows.groupby(case_numbers)
    return rows.assign(
        case=case_numbers, period=by_case["period"].transform("min"), cases=by_case["count"].transform("max")
    )


def _resolve_places(rows: pd.DataFrame, role: PlaceRole, dataset: Dataset, cell_m: int | None) -> pd.DataFrame:
    """Return each row's place in `role`. Its key is its id, or else its grid cell, or else, for a home, its area."""
    is_home = role is PlaceRole.HOME
    coordinate_columns = ["lat", "lon"] if is_home else ["visit_lat", "visit_lon"]
    coordinates = rows.reindex(columns=coordinate_columns).set_axis(["lat", "lon"], axis="columns")
    area_keys = rows["area"].astype("str").where(np.full(len(rows), is_home))
    has_ids = role.value in rows
    if has_ids:
        keys = rows[role.value].astype("str")
    else:
        keys = area_keys.where(np.full(len(rows), coordinate_columns[0] not in rows))

    is_area = keys.isin(dataset.areas.index)
    is_area &= refers_to_areas(is_area, keys)
    if cell_m or not has_ids:
        is_located = coordinates["lat"].notna()
        keys[is_located] = _compute_cell_keys(coordinates[is_located], dataset, cell_m or DEFAULT_CELL_M)
        is_area &= ~is_located
    return coordinates.assign(place=keys, area=keys.where(is_area, area_keys), is_area=is_area, is_home=is_home)


def _compute_cell_keys(coordinates: pd.DataFrame, dataset: Dataset, cell_m: int) -> pd.api.extensions.ExtensionArray:
    lat, lon = coordinates.to_numpy().T
    centre_lat, centre_lon = Disclosure.from_dataset(dataset).snap_to_grid(lat, lon, cell_m / 1000)
    cell_indices, centres = pd.factorize(centre_lat + 1j * centre_lon)
    cell_keys = [f"{CELL_KEY_PREFIX}{centre.real:.5f}_{centre.imag:.5f}" for centre in centres]
    return pd.array(cell_keys, "str")[cell_indices]


def _rename_area_collisions(places: pd.DataFrame, other_places: pd.DataFrame) -> None:
    """Add a suffix, in place, to ids in `places` that equal an area key in `other_places`, such as workplace "7"."""
    area_keys = other_places["place"][other_places["is_area"]]
    has_collision = ~places["is_area"] & places["place"].isin(area_keys)
    places.loc[has_collision, "place"] += " (place)"
