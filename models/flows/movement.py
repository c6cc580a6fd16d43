"""Derive the places of a dataset, and the flows between them in each period."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from epicarta.data.builders.geometry import find_central_longitude, wrap_longitude
from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models.common.kernels import Float32Array, IntArray
from epicarta.models.disclosure import KM_PER_DEGREE
from epicarta.models.flows.links import ENDPOINTS, convert_flow_table, convert_line_list
from epicarta.models.flows.settings import Settings
from epicarta.models.registry import check_requirements

FLOW_TABLE_RISK_DAYS = 28  # a pair of a `[flows]` table is at risk for this long after a flow


class Activity(NamedTuple):
    """Counts by period."""

    cases: csr_array  # (periods, places)
    infectious_cases: csr_array  # (periods + 1, pairs): the cases that put a pair at risk
    flows: csr_array  # (periods, pairs): the linking cases of each flow


@dataclass(frozen=True, eq=False)
class Movement:
    """Cases by place and flows by directed pair of places.

    Places are indexed in order of first appearance, so later data change no index.
    """

    dates: pd.DatetimeIndex
    places: pd.DataFrame  # by key; see `_build_place_table`
    pairs: IntArray  # (2, pairs): source and target indices
    activity: Activity
    # Only the cases that were reported within the incomplete periods. A backtest may use these, since they were known
    # by the time that their date was complete. Without report dates, it is `activity`.
    timely_activity: Activity
    at_risk_cases: csr_array  # (periods + 1, pairs): the infectious cases that were reported before each period
    unknown_flows: csr_array  # (periods, pairs): nonzero where a `[flows]` table has a missing or suppressed count
    first_flows: pd.DataFrame  # case, period, source, target, cases: each case's first flow on each of its pairs
    is_inferred: bool  # False for a `[flows]` table

    def to_flow_table(self, first_period: int = 0, *, is_timely: bool = False) -> pd.DataFrame:
        """Return the `period`, counted from `first_period`, `source`, `target` and `cases` of each flow, in order.

        The flows are those of `activity`, or if `is_timely` of `timely_activity`.
        """
        flows = (self.timely_activity if is_timely else self.activity).flows.tocoo()
        source, target = self.pairs[:, flows.col]
        return pd.DataFrame(
            {"period": flows.row - first_period, "source": source, "target": target, "cases": flows.data}
        )


def trace_movement(dataset: Dataset, settings: Settings) -> Movement:
    """Return the flows of `dataset`: those of its `[flows]` table, or else those inferred from its line list.

    A flow i → j is inferred on day t if a case at both places began 1 to `settings.infectious_days` days earlier,
    and a case at j begins on t. Raise `InputError` if nothing links two different places.
    """
    check_requirements(dataset, "flows")
    is_inferred = dataset.flows is None
    tables = convert_line_list(dataset, settings.cell_m) if is_inferred else convert_flow_table(dataset)
    links = drop_self_loops(tables.links).dropna(subset=ENDPOINTS)
    if links.empty:
        raise InputError(
            f"Nothing links two different places up to {dataset.last_date}. "
            "Check the columns of places, or choose a later as-of date or smaller cells."
        )

    occurrences = tables.occurrences.dropna(subset="place").sort_values("period", kind="stable")
    occurrences["place"], place_keys = pd.factorize(occurrences["place"])
    occurrences = occurrences.drop_duplicates(["case", "place"])
    links = links.assign(**{endpoint: place_keys.get_indexer(links[endpoint]) for endpoint in ENDPOINTS})
    links = links.drop_duplicates(["case", *ENDPOINTS])
    period_count = len(tables.dates)
    place_count = len(place_keys)
    pair_codes, pair_indices = np.unique(links["source"] * place_count + links["target"], return_inverse=True)
    pairs = np.array(np.divmod(pair_codes, place_count))

    links["pair"] = pair_indices
    risk_days = settings.infectious_days if is_inferred else FLOW_TABLE_RISK_DAYS
    risk_lags = np.arange(1, min(math.ceil(risk_days / dataset.cases.period_days), period_count) + 1)

    def count_activity(max_delay: float) -> Activity:
        """Return the counts of the rows that were reported within `max_delay` periods."""
        known_occurrences = occurrences[occurrences["delay"] <= max_delay]
        cases = _sum_to_matrix(known_occurrences, "place", (period_count, place_count))
        known_links = links[links["delay"] <= max_delay]
        linking_cases = _sum_to_matrix(known_links, "pair", (period_count, len(pair_codes)))
        infectious_cases = _sum_lags(linking_cases, risk_lags)
        flows = _infer_flows(infectious_cases, cases, pairs) if is_inferred else linking_cases
        return Activity(cases, infectious_cases, flows)

    activity = count_activity(np.inf)
    timely_activity = activity
    at_risk_cases = activity.infectious_cases
    if links["delay"].any() or occurrences["delay"].any():
        timely_activity = count_activity(dataset.incomplete_period_count)
        at_risk_cases = _count_reported_infectious_cases(links, risk_lags, activity.flows.shape)

    places = _build_place_table(occurrences, dataset).set_axis(place_keys.rename("place"))
    if not is_inferred:
        places["cases"] = np.bincount(pairs.ravel(), np.tile(activity.flows.sum(axis=0), 2), place_count)
    return Movement(
        dates=tables.dates,
        places=places,
        pairs=pairs,
        activity=activity,
        timely_activity=timely_activity,
        at_risk_cases=at_risk_cases,
        unknown_flows=_sum_to_matrix(links.assign(cases=links["cases"].isna()), "pair", activity.flows.shape),
        first_flows=_find_first_flows(links, activity.cases, risk_lags) if is_inferred else links,
        is_inferred=is_inferred,
    )


def drop_self_loops(flows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `flows` whose `source` differs from their `target`."""
    return flows[flows["source"] != flows["target"]]


def get_sparse_values(matrix: csr_array, rows: IntArray, columns: IntArray) -> Float32Array:
    """Return `matrix[rows, columns]` as a dense vector. SciPy returns a sparse array if the selection is empty."""
    return np.asarray(matrix[rows, columns] if len(rows) else [], np.float32)


def _sum_to_matrix(rows: pd.DataFrame, column_name: str, shape: tuple[int, int]) -> csr_array:
    """Sum the `cases` of `rows` by `period` and by the index in `column_name`."""
    matrix = csr_array((rows["cases"].fillna(0).to_numpy(np.float32), (rows["period"], rows[column_name])), shape)
    matrix.eliminate_zeros()
    return matrix


def _sum_lags(counts: csr_array, lags: IntArray) -> csr_array:
    """Return the sum of `counts` over the `lags` before each period, and before the period after the last."""
    period_count = counts.shape[0]
    lag_band = diags_array([1.0] * len(lags), offsets=-lags, shape=(period_count + 1, period_count))
    return csr_array(lag_band @ counts).sorted_indices()


def _count_reported_infectious_cases(links: pd.DataFrame, lags: IntArray, shape: tuple[int, int]) -> csr_array:
    """Count each of `links` in the periods that follow it by one of `lags`, from the period after its report."""
    counts = [_sum_lags(_sum_to_matrix(links[links["delay"] < lag], "pair", shape), np.array([lag])) for lag in lags]
    return csr_array(sum(counts[1:], counts[0])).sorted_indices()


def _infer_flows(infectious_cases: csr_array, cases: csr_array, pairs: IntArray) -> csr_array:
    """Keep the entries of `infectious_cases` whose target has a case in the same period."""
    flows = infectious_cases[:-1].copy()
    flows.data *= get_sparse_values(cases, flows.tocoo().row, pairs[1, flows.indices]) > 0
    flows.eliminate_zeros()
    return flows


def _find_first_flows(links: pd.DataFrame, cases: csr_array, lags: IntArray) -> pd.DataFrame:
    """Return the `links` that lead to a flow, each with the `period` of its first."""
    onsets = links["period"].to_numpy()
    targets = links["target"].to_numpy()
    flow_periods = np.full(len(links), -1)
    for lag in lags:
        pending = np.flatnonzero((flow_periods < 0) & (onsets + lag < cases.shape[0]))
        periods = onsets[pending] + lag
        flow_periods[pending] = np.where(get_sparse_values(cases, periods, targets[pending]), periods, -1)
    return links.assign(period=flow_periods)[flow_periods >= 0]


def _build_place_table(occurrences: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return one row per place.

    `lat` and `lon` are the mean position of its cases. `first_lat`, `first_lon` and `first_period` are those of its
    first case: later cases cannot change them, so the neighbour search uses them. An area has the area's position.
    The other columns are `area`, `is_area`, `cases`, `residents` and `homes_span_km`.
    """
    longitudes = pd.concat([dataset.areas["lon"], occurrences["lon"]]).dropna().to_numpy(float)
    occurrences = occurrences.assign(lon=wrap_longitude(occurrences["lon"], find_central_longitude(longitudes)))
    places = occurrences.groupby("place").agg(
        lat=("lat", "mean"),
        lon=("lon", "mean"),
        area=("area", "first"),
        is_area=("is_area", "any"),
        cases=("cases", "sum"),
    )
    first_occurrences = occurrences.drop_duplicates("place").set_index("place")
    area_keys = places["area"].where(places["is_area"])
    area_positions = dataset.areas[["lat", "lon"]].reindex(area_keys).set_axis(places.index)
    homes = occurrences[occurrences["is_home"]]
    home_positions = homes.groupby("place")[["lat", "lon"]]
    span_degrees = (home_positions.max() - home_positions.min()).max(axis="columns")
    return places.assign(
        **area_positions.fillna(places),
        **area_positions.fillna(first_occurrences).add_prefix("first_"),
        first_period=first_occurrences["period"],
        residents=np.bincount(homes["place"], homes["cases"], len(places)),
        homes_span_km=span_degrees.reindex(places.index).fillna(0) * KM_PER_DEGREE,
    )
