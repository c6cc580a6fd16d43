"""The shared view of the flows analysis: areas by whole weeks, and the forecast in classes."""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import ShareableError
from epicarta.models.disclosure import Disclosure, floor_to_class
from epicarta.models.flows.analysis import BaseFit, Fit
from epicarta.models.flows.caveats import build_caveats
from epicarta.models.flows.classification import aggregate_routes
from epicarta.models.flows.forecast import Forecast, PrecisionRecall
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.movement import drop_self_loops
from epicarta.models.flows.network import Network
from epicarta.models.flows.node_mapping import Level
from epicarta.models.flows.predictors import BASELINE_RULES
from epicarta.models.flows.settings import Thresholds
from epicarta.models.flows.shared_network import SharedNetwork, assign_weeks

SCORE_BREAKS = (0, 0.5, 0.7, 0.85, 0.95)  # of probabilities, precision, recall and F1
FLOW_COUNT_BREAKS = (0, 5, 20, 50, 200, 500, 2000, 5000, 20_000)
THRESHOLD_BREAKS = {"probability": SCORE_BREAKS}
SHARED_SCORE_COLUMNS = ["precision", "recall", "f1"]
FORECAST_ROW = "the forecast"


@dataclass(frozen=True, eq=False)
class SharedForecast:
    """A forecast at one threshold. Each figure is the lower bound of its class in one of the constant breaks."""

    scores: pd.DataFrame  # by FORECAST_ROW and the simple rules: SHARED_SCORE_COLUMNS
    test_periods: list[int]
    precision_recall: PrecisionRecall
    flow_count: float  # the predicted flows between all places
    routes: pd.DataFrame  # source, target, flows, probability: those of the last shared week, the strongest first
    arrivals: pd.Series  # by the index of a node that one of `routes` enters: its predicted flows from all other nodes


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """What a viewer of a private dataset may see of a `Fit`. Its `default_threshold` is the class of the cut-off."""

    network: SharedNetwork
    flow_counts: pd.Series  # by week index: the class of the flows between places in a mean period of that week
    forecast: SharedForecast | None
    caveats: list[str]


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return the shared view of `result`, a fit of `dataset`. Raise `ShareableError` if it has no whole week.

    A probability in `thresholds` that is the class of the default cut-off selects that cut-off, as for the analyst.
    """
    week_dates = result.weekly_network.dates
    if week_dates.empty:
        raise ShareableError("The shared view shows whole weeks, Monday to Sunday, and there is none yet.")
    disclosure = Disclosure.from_dataset(dataset)
    network = SharedNetwork.from_weekly_network(result.weekly_network, disclosure)
    flow_counts = assign_weeks(result.flows, result.dates, week_dates).groupby("period").size()
    mean_flow_counts = flow_counts.reindex(range(len(week_dates)), fill_value=0) * result.period_days / 7
    default_class = float(floor_to_class(result.default_threshold, SCORE_BREAKS))
    if thresholds.probability == default_class:
        thresholds = Thresholds()
    return SharedFit(
        dates=result.dates,
        as_of=result.as_of,
        period_days=result.period_days,
        incomplete_period_count=result.incomplete_period_count,
        is_inferred=result.is_inferred,
        default_threshold=default_class,
        no_forecast_reason=result.no_forecast_reason,
        network=network,
        flow_counts=floor_to_class(mean_flow_counts, FLOW_COUNT_BREAKS),
        forecast=_redact_forecast(result, result.forecast, network, thresholds) if result.forecast else None,
        caveats=build_caveats(result, is_shared=True),
    )


def _redact_forecast(result: Fit, forecast: Forecast, network: Network, thresholds: Thresholds) -> SharedForecast:
    all_routes = aggregate_routes(result, thresholds, Level.AREAS)
    external_routes = drop_self_loops(all_routes)
    exact_routes = external_routes.merge(network.get_flows(network.last_period)[ENDPOINTS])
    routes = exact_routes[ENDPOINTS].assign(
        flows=floor_to_class(exact_routes["flows"], FLOW_COUNT_BREAKS),
        probability=floor_to_class(exact_routes["probability"], SCORE_BREAKS),
    )
    routes = routes[routes["flows"] > 0]
    # Only the first route keeps its exact rank. The order of the others within a class would follow hidden counts.
    other_routes = routes[1:].sort_values(["flows", *ENDPOINTS], ascending=[False, True, True])
    arrivals = external_routes.groupby("target")["flows"].sum()
    scores = forecast.scores.loc[[forecast.model, *BASELINE_RULES], SHARED_SCORE_COLUMNS]
    precision, recall = forecast.compute_precision_recall(result.resolve_threshold(thresholds))
    return SharedForecast(
        scores=floor_to_class(scores.set_axis(pd.Index([FORECAST_ROW, *BASELINE_RULES], name="model")), SCORE_BREAKS),
        test_periods=forecast.test_periods,
        precision_recall=PrecisionRecall(floor_to_class(precision, SCORE_BREAKS), floor_to_class(recall, SCORE_BREAKS)),
        flow_count=floor_to_class(float(all_routes["flows"].sum()), FLOW_COUNT_BREAKS),
        routes=pd.concat([routes[:1], other_routes], ignore_index=True),
        arrivals=floor_to_class(arrivals[arrivals.index.isin(routes["target"])], FLOW_COUNT_BREAKS),
    )
