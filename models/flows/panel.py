"""Panel data for the forecast: one row per pair and period, with lagged factors and rolling sums as features."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray, compile_kernel
from epicarta.models.flows.metrics import METRICS, compute_network_metrics
from epicarta.models.flows.movement import Movement, get_sparse_values

NEIGHBOUR_COUNT = 5
RECENT_WINDOWS = (1, 3, 7, 14)  # periods
CASE_SHARE_WINDOWS = (14, 56)  # periods


class _CumulativeSums(NamedTuple):
    """Cumulative sums over the periods, each with an initial row of zeros."""

    cases: Float32Array  # (periods + 1, places)
    neighbour_cases: Float32Array  # (periods + 1, places)
    flows: Float32Array  # (periods + 1, pairs)


@dataclass(frozen=True, eq=False)
class Panel:
    """The factors known at the end of each period of the window, and the rows to forecast.

    A row is a pair that is at risk or has a flow in a period. Its features end `1 + incomplete_period_count` periods
    before that period. The rows include the period after the window.
    """

    place_factors: Float32Array  # (periods, places, PLACE_FACTORS)
    pair_factors: NDArray[np.uint8]  # (periods, pairs, PAIR_FACTORS)
    pairs: IntArray  # (2, pairs): source and target indices
    rows: pd.DataFrame  # period, pair, source, target, infectious, flow (0, 1, or NaN if unknown); sorted by period
    period_days: int
    incomplete_period_count: int

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached properties from the pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def period_count(self) -> int:
        """The number of periods in the window, which is also the index of the forecast period."""
        return len(self.place_factors)

    @property
    def complete_period_count(self) -> int:
        """The number of periods before the first incomplete one. It is negative if that precedes the window."""
        return self.period_count - self.incomplete_period_count

    @property
    def place_metrics(self) -> Float32Array:
        """The network metrics, with shape (periods, places, METRICS)."""
        return self.place_factors[:, :, -len(METRICS) :]

    def get_labels(self, row_indices: IntArray) -> Float32Array:
        """Return the `flow` column at `row_indices`."""
        return np.asarray(self.rows["flow"].to_numpy()[row_indices])

    def build_lagged_features(self, row_indices: IntArray, lag: int) -> Float32Array:
        """Return the factors of the `lag` periods before `row_indices`, with shape (rows, lag, channels), oldest first.

        Values are ln(1 + x), except that a flow is 0 or 1 and a path is 1 / length.
        """
        last_periods, pair_indices = self._locate_features(row_indices)
        byte_values = np.arange(256)
        inverse_values = np.r_[0, 1 / byte_values[1:]]
        lookup_tables = np.array([byte_values, inverse_values, np.log1p(byte_values)], np.float32)
        return _gather_lagged_factors(
            self._log_place_factors,
            self.pair_factors,
            lookup_tables,
            last_periods,
            pair_indices,
            self.pairs[0, pair_indices],
            self.pairs[1, pair_indices],
            lag,
        )

    def build_recent_features(self, row_indices: IntArray) -> FloatArray:
        """Return ln(1 + the target's cases) at `row_indices`, with one column for each of `RECENT_WINDOWS`."""
        last_periods, pair_indices = self._locate_features(row_indices)
        targets = self.pairs[1, pair_indices]
        sums = [_sum_window(self._cumulative_sums.cases, last_periods, window, targets) for window in RECENT_WINDOWS]
        return np.log1p(np.column_stack(sums))

    def build_context_features(self, row_indices: IntArray) -> FloatArray:
        """Return the features of the regression with context at `row_indices`, with shape (rows, features).

        They add to the recent features the target's expected cases given its usual share, the overall trend and
        weekday effect, the cases at the source and near the target, and the pair's earlier flows.
        """
        last_periods, pair_indices = self._locate_features(row_indices)
        sources, targets = self.pairs[:, pair_indices]
        cases, neighbour_cases, flows = self._cumulative_sums
        total_cases = cases.sum(axis=1, keepdims=True)
        recent_features = self.build_recent_features(row_indices)
        trend_features = self._build_trend_features(total_cases, last_periods)

        case_shares = [
            (_sum_window(cases, last_periods, window, targets) + 0.5)
            / (_sum_window(total_cases, last_periods, window, 0) + 1)
            for window in CASE_SHARE_WINDOWS
        ]
        log_expected_cases = np.log(case_shares).T + trend_features[:, :1]
        counts = [
            _sum_window(cases, last_periods, 7, sources),
            _sum_window(neighbour_cases, last_periods, 7, targets),
            *(_sum_window(flows, last_periods, window, pair_indices) for window in RECENT_WINDOWS),
        ]
        columns: list[np.ndarray] = [
            recent_features,
            log_expected_cases,
            recent_features[:, RECENT_WINDOWS.index(7)] ** 2,
            np.log1p(np.exp(log_expected_cases)),
            trend_features[:, 1:].clip(-3, 1),
            np.log1p(counts).T,
        ]
        return np.column_stack(columns)

    def _build_trend_features(self, total_cases: Float32Array, last_periods: IntArray) -> Float32Array:
        """Return (rows, 4) logarithms: mean daily cases, 3-day share of the week, weekly growth and weekday effect."""
        periods = np.arange(-1 - self.incomplete_period_count, self.period_count)

        def sum_cases(window: int, offset: int = 0) -> Float32Array:
            return _sum_window(total_cases, periods - offset, window, 0) + 1

        last_week = sum_cases(7)
        previous_week = sum_cases(7, offset=7)
        same_weekday = sum_cases(1, offset=6 - self.incomplete_period_count % 7)
        ratios = [
            last_week / 7,
            sum_cases(3) / last_week,
            last_week / previous_week,
            same_weekday / np.sqrt(last_week * previous_week),
        ]
        return np.asarray(np.log(ratios).T[last_periods - periods[0]])

    def _locate_features(self, row_indices: IntArray) -> tuple[IntArray, IntArray]:
        """Return the last period whose factors each row may use, and the row's pair index."""
        last_periods = self.rows["period"].to_numpy()[row_indices] - 1 - self.incomplete_period_count
        return last_periods, self.rows["pair"].to_numpy()[row_indices]

    @cached_property
    def _log_place_factors(self) -> Float32Array:
        return np.log1p(self.place_factors)

    @cached_property
    def _cumulative_sums(self) -> _CumulativeSums:
        def accumulate_periods(values: np.ndarray) -> Float32Array:
            return np.cumulative_sum(values, axis=0, dtype=np.float32, include_initial=True)

        return _CumulativeSums(
            cases=accumulate_periods(self.place_factors[:, :, 0]),
            neighbour_cases=accumulate_periods(self.place_factors[:, :, 1]),
            flows=accumulate_periods(self.pair_factors[:, :, 0]),
        )


def build_panel(movement: Movement, first_period: int, period_days: int, incomplete_period_count: int) -> Panel:
    """Return the panel of the window that starts at `first_period` of `movement`.

    A period has `period_days` days, and the last `incomplete_period_count` periods are incomplete. The factors and the
    pairs at risk use only what was reported before each row's period, and the labels use all reports.
    """
    final_activity = movement.activity
    active_pairs = np.union1d(
        final_activity.infectious_cases[first_period:].indices, final_activity.flows[first_period:].indices
    )

    def select_window(pair_counts: csr_array) -> csr_array:
        return pair_counts[first_period:][:, active_pairs]

    activity = movement.timely_activity
    pairs = movement.pairs[:, active_pairs]
    cases = activity.cases[first_period:].toarray()
    window_flows = movement.to_flow_table(first_period, is_timely=True).query("period >= 0")
    metrics = compute_network_metrics(window_flows, len(cases), len(movement.places), pairs)
    neighbour_cases = _sum_neighbour_cases(cases, movement.places, window_flows, first_period)
    has_flow = (select_window(activity.flows) > 0).toarray()
    next_infectious_cases = select_window(activity.infectious_cases)[1:].minimum(255).astype(np.uint8).toarray()
    row_counts = map(select_window, (movement.at_risk_cases, final_activity.flows, movement.unknown_flows))
    return Panel(
        place_factors=np.dstack([cases, neighbour_cases, metrics.node_metrics]),
        pair_factors=np.dstack([has_flow, metrics.path_lengths, next_infectious_cases]),
        pairs=pairs,
        rows=_build_rows(pairs, *row_counts),
        period_days=period_days,
        incomplete_period_count=incomplete_period_count,
    )


def _build_rows(
    pairs: IntArray, infectious_cases: csr_array, flows: csr_array, unknown_flows: csr_array
) -> pd.DataFrame:
    """Return `Panel.rows`. Extend `flows` and `unknown_flows` in place by an empty row for the forecast period."""
    forecast_period = flows.shape[0]
    flows.resize(infectious_cases.shape)
    unknown_flows.resize(infectious_cases.shape)
    periods, pair_indices = (infectious_cases + flows).sorted_indices().tocoo().coords
    sources, targets = pairs[:, pair_indices]
    rows = pd.DataFrame({"period": periods, "pair": pair_indices, "source": sources, "target": targets}, dtype="i4")
    has_flow = get_sparse_values(flows, periods, pair_indices) > 0
    has_missing_count = get_sparse_values(unknown_flows, periods, pair_indices) > 0
    is_unknown = (has_missing_count & ~has_flow) | (periods == forecast_period)
    rows["infectious"] = get_sparse_values(infectious_cases, periods, pair_indices)
    rows["flow"] = np.where(is_unknown, np.nan, has_flow).astype(np.float32)
    return rows


def _sum_neighbour_cases(
    cases: Float32Array, places: pd.DataFrame, window_flows: pd.DataFrame, first_period: int
) -> Float32Array:
    """Return the cases (periods, places) at each place's nearest neighbours among the places that have appeared.

    A place with no position uses its neighbours in the period's network.
    """
    lat, lon = places[["first_lat", "first_lon"]].to_numpy().T
    points_km = convert_to_geocentric_km(lat, lon)
    is_unlocated = np.isnan(lat)
    located_places = np.flatnonzero(~is_unlocated)
    appearance_periods = places["first_period"].to_numpy()[located_places]
    known_counts = np.searchsorted(appearance_periods, first_period + np.arange(len(cases)), "right")

    neighbour_cases = np.zeros_like(cases)
    for known_count in np.unique(known_counts[known_counts > 1]):
        known_places = located_places[:known_count]
        neighbours = known_places[_find_nearest_neighbours(points_km[known_places])]
        periods = np.flatnonzero(known_counts == known_count)[:, None]
        neighbour_cases[periods, known_places] = cases[periods[:, :, None], neighbours].sum(axis=2)
    if is_unlocated.any():
        neighbour_cases[:, is_unlocated] = _sum_adjacent_cases(cases, window_flows)[:, is_unlocated]
    return neighbour_cases


def _find_nearest_neighbours(points_km: FloatArray) -> IntArray:
    """Return the indices of up to `NEIGHBOUR_COUNT` nearest other points, with shape (points, neighbours)."""
    point_count = len(points_km)
    _, nearest = KDTree(points_km).query(points_km, min(NEIGHBOUR_COUNT + 1, point_count))
    is_excluded = nearest == np.arange(point_count)[:, None]
    # Among coincident points the query may omit the point itself. Exclude the last result instead.
    is_excluded[:, -1] |= ~is_excluded.any(axis=1)
    return np.asarray(nearest[~is_excluded].reshape(point_count, -1))


def _sum_adjacent_cases(cases: Float32Array, window_flows: pd.DataFrame) -> FloatArray:
    """Return the cases (periods, places) at each place's neighbours in the period's undirected network."""
    period_offsets = window_flows["period"].to_numpy() * cases.shape[1]
    sources = window_flows["source"].to_numpy() + period_offsets
    targets = window_flows["target"].to_numpy() + period_offsets
    adjacency = csr_array((np.ones(len(window_flows)), (sources, targets)), (cases.size, cases.size))
    return np.asarray(((adjacency + adjacency.T).sign() @ cases.ravel()).reshape(cases.shape))


def _sum_window(cumulative: Float32Array, last_periods: IntArray, window: int, columns: IntArray | int) -> Float32Array:
    """Return the sums over the `window` periods that end at `last_periods`, from the `cumulative` sums of `columns`."""
    stops = last_periods + 1
    return np.asarray(cumulative[stops.clip(0), columns] - cumulative[(stops - window).clip(0), columns])


@compile_kernel
def _gather_lagged_factors(
    place_factors: Float32Array,
    pair_factors: NDArray[np.uint8],
    lookup_tables: Float32Array,
    last_periods: IntArray,
    pair_indices: IntArray,
    sources: IntArray,
    targets: IntArray,
    lag: int,
) -> Float32Array:
    """Return features (rows, lag, channels), which are 0 for periods before the window.

    `lookup_tables` (pair factors, 256) transforms each byte of `pair_factors`. The index arrays have shape (rows,).
    """
    place_factor_count = place_factors.shape[2]
    pair_factor_count = len(lookup_tables)
    features = np.zeros((len(last_periods), lag, 2 * place_factor_count + pair_factor_count), np.float32)
    for row in range(len(last_periods)):
        for offset in range(min(lag, last_periods[row] + 1)):
            period = last_periods[row] - offset
            channels = features[row, lag - 1 - offset]
            source_factors = place_factors[period, sources[row]]
            target_factors = place_factors[period, targets[row]]
            for factor in range(place_factor_count):
                channels[factor] = source_factors[factor]
                channels[place_factor_count + factor] = target_factors[factor]
            for factor in range(pair_factor_count):
                byte_value = pair_factors[period, pair_indices[row], factor]
                channels[2 * place_factor_count + factor] = lookup_tables[factor, byte_value]
    return features
