"""The headline and the output files of the flows analysis."""

import geopandas as gpd
import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.flows.analysis import Fit
from epicarta.models.flows.caveats import build_caveats
from epicarta.models.flows.classification import Outcome, classify
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.movement import drop_self_loops
from epicarta.models.flows.network import Network
from epicarta.models.flows.node_mapping import MIN_AREA_COUNT, Level
from epicarta.models.flows.redaction import SharedFit
from epicarta.models.flows.settings import Thresholds

MAX_TIED_ROUTES = 2  # the two directions of one link often tie


def overview(result: Fit) -> Network:
    """Return the network of areas of `result`, or its network of places if these lie in too few areas."""
    has_few_areas = len(set(result.node_mapping.area_indices)) < MIN_AREA_COUNT
    if has_few_areas and Level.PLACES in result.networks:
        return result.networks[Level.PLACES]
    return result.networks[Level.AREAS]


def headline(network: Network, period: int | None = None) -> str:
    """Return one sentence on the strongest flow of `network` in `period`, by default the last."""
    flows = network.get_flows(network.last_period if period is None else period)
    if flows.empty:
        return "No flow of the disease between places can be shown for this date."
    flows = drop_self_loops(flows)
    if flows.empty:
        return "The flows of the disease stay within their own areas."
    tied_count = (flows["cases"] == flows["cases"].iloc[0]).sum()
    if tied_count > MAX_TIED_ROUTES:
        return f"No route stands out: {tied_count:,} share the strongest flow of the disease."
    source_name, target_name = network.nodes["name"].iloc[flows[ENDPOINTS].iloc[0]]
    return f"The strongest flow of the disease runs from {source_name} to {target_name}."


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run flows` writes for `result` under `thresholds`."""
    if isinstance(result, SharedFit):
        return _build_shared_outputs(result)
    network = result.build_full_network()
    flows = _label_endpoints(result.flows, result).set_axis(result.get_date(result.flows["period"]).rename("date"))
    places = _build_place_table(result, network)
    tables = {
        "flows": flows[[*ENDPOINTS, "cases"]],
        "forecast": _build_forecast_table(result, thresholds),
        "places": places,
        "areas": result.networks[Level.AREAS].build_node_table(network.last_period).rename_axis("area"),
    }
    forecast = result.forecast
    diagnostics: dict[str, object] = {
        "window": {"start": result.dates[0].date(), "end": result.dates[-1].date()},
        "places": len(places),
        "flows": len(flows),
        "model": forecast.model if forecast else None,
    }
    if forecast:
        tables["scores"] = forecast.scores
        tables["daily_f1"] = forecast.f1_by_period.set_axis(result.dates[forecast.f1_by_period.index].rename("date"))
        threshold = result.resolve_threshold(thresholds)
        precision, recall = forecast.compute_precision_recall(threshold)
        diagnostics["forecast_date"] = result.forecast_date.date()
        diagnostics["threshold"] = threshold
        diagnostics["precision"] = None if pd.isna(precision) else precision
        diagnostics["recall"] = recall
    points = gpd.GeoSeries.from_xy(places["lon"], places["lat"], crs=4326).where(places["lat"].notna())
    return Outputs(
        headline=headline(overview(result)),
        caveats=build_caveats(result),
        tables=tables,
        shapes={"places": points},
        diagnostics=diagnostics,
        seed=result.seed,
        texts={"network.graphml": network.to_graphml()},
    )


def _build_shared_outputs(result: SharedFit) -> Outputs:
    network = result.network
    tables = {
        "flows": network.to_edge_list().set_index("date"),
        "areas": network.build_node_table(network.last_period).rename_axis("area"),
    }
    diagnostics: dict[str, object] = {"window": {"start": result.dates[0].date(), "end": network.dates[-1].date()}}
    if forecast := result.forecast:
        keys = {endpoint: network.nodes.index[forecast.routes[endpoint]] for endpoint in ENDPOINTS}
        tables["forecast"] = forecast.routes.assign(**keys).set_index(ENDPOINTS).add_suffix("_class")
        tables["scores"] = forecast.scores.add_suffix("_class")
        diagnostics["forecast_date"] = result.forecast_date.date()
    return Outputs(
        headline=headline(network),
        caveats=result.caveats,
        tables=tables,
        shapes={},
        diagnostics=diagnostics,
        texts={"network.graphml": network.to_graphml()},
    )


def _label_endpoints(flows: pd.DataFrame, result: Fit) -> pd.DataFrame:
    """Return `flows` with place keys instead of place indices, and with integer `cases`."""
    keys = {endpoint: result.places.index[flows[endpoint]] for endpoint in ENDPOINTS}
    return flows.assign(**keys).astype({"cases": int})


def _build_forecast_table(result: Fit, thresholds: Thresholds) -> pd.DataFrame:
    pairs = _label_endpoints(classify(result, thresholds), result)
    pairs = pairs.sort_values("probability", ascending=False, kind="stable")
    pairs = pairs.assign(expected=pairs["outcome"] == Outcome.EXPECTED, infectious=pairs["cases"])
    return pairs.set_index("source")[["target", "probability", "expected", "infectious"]]


def _build_place_table(result: Fit, full_network: Network) -> pd.DataFrame:
    mapping = result.node_mapping
    places = result.places[["lat", "lon", "cases"]].assign(
        area=mapping.nodes.index[mapping.area_indices], drawn_as=mapping.nodes["name"].array[mapping.node_indices]
    )
    last_metrics = full_network.build_node_table(full_network.last_period).drop(columns=["name", "within"])
    return places.join(full_network.layout["community"]).join(last_metrics)
