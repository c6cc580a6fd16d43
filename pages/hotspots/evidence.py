"""The evidence for an entry of the priority list: its trend, the scan, the seasonal alarm and the forecast.

The last three come from secondary fits. Each is omitted until its fit is cached, and none affects the rank.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pandas as pd

from epicarta.models import aberrations, forecast
from epicarta.models.common.settings import FitSettings
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.nowcast import NowcastLevel, Trend
from epicarta.pages.hotspots.cross_checks import get_cross_checks
from epicarta.pages.hotspots.view_model import HotSpotsViewModel
from epicarta.server.fit_request import FitRequest


def collect_evidence(view_model: HotSpotsViewModel, clusters: pd.DataFrame) -> list[list[str]]:
    """Return the phrases of evidence for each of `clusters`, which are rows of `view_model.table`.

    The seasonal alarm and the forecast are those of the cluster's area, which the phrase names for an ellipse.
    """
    if clusters.empty:
        return []
    columns = [
        [f"Trend: {Trend(trend).label}" for trend in clusters["trend"]],
        _format_scan_evidence(view_model, clusters),
        _format_area_evidence(view_model, clusters, build_seasonal_request, _format_seasonal_verdict),
        _format_area_evidence(view_model, clusters, build_forecast_request, _format_forecast),
    ]
    return [[phrase for phrase in phrases if phrase] for phrases in zip(*columns, strict=True)]


def is_evidence_needed(view_model: HotSpotsViewModel, analysis: str) -> bool:
    """Return whether `view_model` has a priority list for the latest week, and the inputs of `analysis`."""
    has_inputs = not view_model.dataset.missing_inputs.get(analysis)
    return has_inputs and view_model.is_latest_week and not view_model.ranked_clusters.empty


def build_seasonal_request(view_model: HotSpotsViewModel) -> FitRequest:
    """Return the request for the seasonal verdicts of the last period of `view_model`."""
    settings = aberrations.Settings(as_of=view_model.request.settings.as_of, periods=1)
    return _derive_request(view_model, "aberrations", settings)


def build_forecast_request(view_model: HotSpotsViewModel) -> FitRequest:
    """Return the request for the default forecast from the as-of date of `view_model`."""
    return _derive_request(
        view_model, "forecast", forecast.Settings.parse({"as_of": view_model.request.settings.as_of})
    )


def _derive_request(view_model: HotSpotsViewModel, analysis: str, settings: FitSettings) -> FitRequest:
    """Return a secondary request with default thresholds: the forecast's `incidence` is not that of the hot spots."""
    request = view_model.request.derive_request(analysis, settings)
    return replace(request, thresholds=type(request.thresholds)())


def _format_scan_evidence(view_model: HotSpotsViewModel, clusters: pd.DataFrame) -> list[str]:
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return [""] * len(clusters)
    is_matched = cross_checks.matches["scan_rank"][clusters.index].notna()
    return ["Scan: in a cluster" if has_match else "Scan: no cluster" for has_match in is_matched]


def _format_area_evidence(
    view_model: HotSpotsViewModel,
    clusters: pd.DataFrame,
    build_request: Callable[[HotSpotsViewModel], FitRequest],
    format_phrase: Callable[[HotSpotsViewModel, Any, str], str],
) -> list[str]:
    """Return `format_phrase` of the result of `build_request` for the area of each of `clusters`, or ""."""
    result = view_model.get_secondary_result(build_request(view_model)) if view_model.is_latest_week else None
    if result is None:
        return [""] * len(clusters)
    return [format_phrase(view_model, result, area) if pd.notna(area) else "" for area in clusters["area"]]


def _format_seasonal_verdict(
    view_model: HotSpotsViewModel, result: aberrations.Fit | aberrations.SharedFit, area: str
) -> str:
    verdict = _get_area_verdicts(result).get(area)
    if verdict is None or verdict["status"] == aberrations.Status.UNKNOWN:
        return ""
    area_suffix = _format_area_suffix(view_model, area)
    if not verdict["alarm"]:
        return f"No alarm{area_suffix}"
    return f"Alarm{area_suffix}: {aberrations.format_status(verdict, result.period)}"


def _format_forecast(view_model: HotSpotsViewModel, result: forecast.Fit | forecast.SharedFit, area: str) -> str:
    median, lower, upper = _get_area_forecasts(result)[area]
    if pd.isna(median):
        return ""
    format_count = view_model.format_cases
    interval = "" if upper == SUPPRESSED else f" ({format_count(lower)} to {format_count(upper)})"
    label = f"Forecast{_format_area_suffix(view_model, area)}"
    return f"{label}: {format_count(median)}{interval} next {view_model.period_noun}"


def _format_area_suffix(view_model: HotSpotsViewModel, area: str) -> str:
    return "" if view_model.result.is_area_level else f" for {view_model.dataset.area_names[area]}"


@lru_cache(maxsize=8)
def _get_area_verdicts(result: aberrations.Fit | aberrations.SharedFit) -> dict[str, Any]:
    """Return the verdicts of `result` by area. A lookup in the table would slow each step of a slider."""
    verdicts = aberrations.get_verdicts(result).to_dict("index")
    return {area: verdict for (level, area), verdict in verdicts.items() if level == NowcastLevel.AREA}


@lru_cache(maxsize=8)
def _get_area_forecasts(result: forecast.Fit | forecast.SharedFit) -> dict[str, list[float]]:
    """Return the median, lower and upper count of `result` for the next period, by area."""
    table = forecast.classify(result)
    return dict(zip(table.index, table[["median", "lower", "upper"]].to_numpy().tolist(), strict=True))
