"""Fit the flows analysis: trace the flows, build their networks, and train the forecast."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models import runner
from epicarta.models.common.kernels import Float32Array
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.flows.forecast import Forecast, fit_forecast
from epicarta.models.flows.metrics import METRICS, compute_network_metrics
from epicarta.models.flows.movement import Movement, trace_movement
from epicarta.models.flows.network import Network
from epicarta.models.flows.node_mapping import Level, NodeMapping
from epicarta.models.flows.panel import Panel, build_panel
from epicarta.models.flows.settings import Settings, Thresholds
from epicarta.models.flows.shared_network import build_weekly_network

DEFAULT_WINDOW_PERIODS = {1: 365, 7: 3 * 52}  # by the number of days in a period
MIN_WINDOW_PERIODS = 14
# At both limits, the panel takes about 1.5 GB.
MAX_PLACE_PERIODS = 3_000_000
MAX_PAIR_PERIODS = 80_000_000
FALLBACK_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common. Periods are indices of `dates`."""

    dates: pd.DatetimeIndex  # the window
    as_of: date
    period_days: int
    incomplete_period_count: int
    is_inferred: bool  # False for a `[flows]` table
    default_threshold: float  # the cut-off of the forecast, if there is one
    no_forecast_reason: str  # empty if there is a forecast

    @property
    def forecast_date(self) -> pd.Timestamp:
        """The date of the period after the window."""
        return self.get_date(len(self.dates))

    def resolve_threshold(self, thresholds: Thresholds) -> float:
        """Return `thresholds.probability`, or `default_threshold` if that is None."""
        return self.default_threshold if thresholds.probability is None else thresholds.probability

    def get_date(self, period: int | pd.Series) -> pd.Timestamp | pd.Series:
        """Return the date of `period`, which may lie outside the window."""
        return self.dates[0] + pd.to_timedelta(period * self.period_days, "D")


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The result of `fit`."""

    infectious_periods: int
    places: pd.DataFrame
    # period (negative before the window), source and target (indices of `places`), cases
    flows: pd.DataFrame
    epidemic_curve: pd.Series
    panel: Panel
    place_metrics: Float32Array  # (periods, places, METRICS)
    node_mapping: NodeMapping
    networks: dict[Level, Network]
    weekly_network: Network  # areas by whole weeks, with exact counts of people and no metrics
    forecast: Forecast | None
    unknown_flow_count: int
    seed: int

    def build_full_network(self) -> Network:
        """Return the network of all places, named by their ids. No disclosure control is applied to it."""
        nodes = self.places[["lat", "lon"]].assign(name=self.places.index)
        return Network.from_flows(nodes, self.dates, self.flows[self.flows["period"] >= 0], self.place_metrics)


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the flows, networks and forecast of `dataset` under `settings`, reporting to `progress`.

    With too little data for a forecast, `no_forecast_reason` says why. Raise `InputError` if no flow can be traced,
    or if the window exceeds the size limits.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    period_days = dataset.cases.period_days

    progress(0.02, "Tracing the flows")
    movement = trace_movement(dataset, settings)
    first_period = _choose_first_period(movement, dataset, settings.start)
    dates = movement.dates[first_period:]
    flows = movement.to_flow_table(first_period)
    window_flows = flows[flows["period"] >= 0]

    progress(0.1, "Measuring each day’s network")
    panel = build_panel(movement, first_period, period_days, dataset.incomplete_period_count)
    place_metrics = panel.place_metrics
    if movement.timely_activity is not movement.activity:  # the networks show the late reports too
        place_metrics = compute_network_metrics(window_flows, len(dates), len(movement.places)).node_metrics
    node_mapping = NodeMapping.from_places(movement.places, dataset)
    try:
        forecast = fit_forecast(panel, settings, progress)
        no_forecast_reason = ""
    except InputError as error:
        forecast = None
        no_forecast_reason = str(error)

    return Fit(
        dates=dates,
        as_of=dataset.last_date,
        period_days=period_days,
        incomplete_period_count=dataset.incomplete_period_count,
        is_inferred=movement.is_inferred,
        default_threshold=forecast.cutoff if forecast else FALLBACK_THRESHOLD,
        no_forecast_reason=no_forecast_reason,
        infectious_periods=math.ceil(settings.infectious_days / period_days),
        places=movement.places,
        flows=flows,
        epidemic_curve=dataset.cases.curve().reindex(dates),
        panel=panel,
        node_mapping=node_mapping,
        networks=_build_networks(node_mapping, movement.places, dates, window_flows, place_metrics),
        place_metrics=place_metrics,
        weekly_network=build_weekly_network(node_mapping, movement, first_period, dataset.period),
        forecast=forecast,
        unknown_flow_count=movement.unknown_flows.nnz,
        seed=settings.seed,
    )


def load_forecast_panel(dataset: Dataset, settings: Settings, progress: ProgressCallback) -> Panel:
    """Return the panel of the cached fit of `dataset` under `settings`, for an analysis that builds on the forecast.

    The fit reports to the first fifth of `progress`. Raise `InputError` if it has no forecast.
    """
    flow_settings = Settings.parse(dict(settings))  # drops the fields of a subclass
    result = runner.run(fit, dataset, flow_settings, lambda fraction, step: progress(fraction / 5, step))
    if not result.forecast:
        raise InputError(result.no_forecast_reason)
    return result.panel


def _choose_first_period(movement: Movement, dataset: Dataset, start: date | None) -> int:
    """Return the period of `start`, or by default that of the default window, shortened to fit the size limits."""
    period_count = len(movement.dates)
    place_count = max(len(movement.places), len(dataset.areas))
    # The size of the window, for each possible first period.
    window_lengths = period_count - np.arange(period_count)
    pair_counts = _count_remaining_pairs(movement)
    is_too_large = window_lengths * place_count > MAX_PLACE_PERIODS
    is_too_large |= window_lengths * pair_counts > MAX_PAIR_PERIODS
    earliest_period = int(is_too_large.sum())

    if start is None:
        default_period = period_count - DEFAULT_WINDOW_PERIODS[dataset.cases.period_days]
        first_period = max(default_period, min(earliest_period, period_count - MIN_WINDOW_PERIODS), 0)
    else:
        first_period = int(movement.dates.searchsorted(pd.Timestamp(start)))
    if first_period == period_count:
        raise InputError(f"The data end on {movement.dates[-1].date()}, before {start}. Choose an earlier first day.")
    if first_period < earliest_period:
        raise InputError(
            f"{place_count:,} places and {pair_counts[first_period]:,} pairs over {window_lengths[first_period]:,} "
            "dates are past the limit. Choose larger cells, or a later first day."
        )
    return first_period


def _count_remaining_pairs(movement: Movement) -> np.ndarray:
    """Return, for each period, the number of pairs that are at risk in it or later."""
    period_count = len(movement.dates)
    last_periods = np.full(movement.pairs.shape[1], -1)
    infectious_cases = movement.activity.infectious_cases
    np.maximum.at(last_periods, infectious_cases.indices, infectious_cases.tocoo().row)
    ending_counts = np.bincount(last_periods[last_periods >= 0], minlength=period_count + 1)
    return ending_counts[::-1].cumsum()[::-1][:period_count]


def _build_networks(
    mapping: NodeMapping,
    places: pd.DataFrame,
    dates: pd.DatetimeIndex,
    window_flows: pd.DataFrame,
    place_metrics: Float32Array,
) -> dict[Level, Network]:
    """Return the network of areas, and the network of places if any place is drawable."""
    area_flows = mapping.map_endpoints(window_flows, Level.AREAS)
    networks = {Level.AREAS: Network.from_flows(mapping.area_nodes, dates, area_flows)}
    if len(mapping.nodes) > mapping.area_count:
        has_node = (mapping.node_indices >= mapping.area_count) | places["is_area"].to_numpy()
        metrics = np.full((len(dates), len(mapping.nodes), len(METRICS)), np.nan, np.float32)
        metrics[:, mapping.node_indices[has_node]] = place_metrics[:, has_node]
        place_flows = mapping.map_endpoints(window_flows, Level.PLACES)
        networks[Level.PLACES] = Network.from_flows(mapping.nodes, dates, place_flows, metrics)
    return networks
