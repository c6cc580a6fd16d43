"""The map layers and legends of the scan and of the Gi* trends."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.models import hotspots, signals
from epicarta.models.signals import Trend
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.hotspots.cross_checks import LATEST_WEEK_ONLY_MESSAGE, TREND_STYLES, format_trend, get_cross_checks
from epicarta.pages.hotspots.view_model import HotSpotsViewModel, Layer

SCAN_TITLE = "Scan: observed over expected cases"
SCAN_SCALE = Scale.from_breaks(SCAN_TITLE, [1.2, 1.5, 2, 3, 5])
SHARED_SCAN_SCALE = Scale.from_classes(SCAN_TITLE, signals.SHARED_RATIO_BREAKS)
TREND_SCALE = Scale.from_categories("Gi* trend", {trend.value: style.token for trend, style in TREND_STYLES.items()})
# A map of ellipses always has this many circles, so that every layer matches its shapes before and after the scan.
CIRCLE_COUNT = 30


def get_scan_scale(view_model: HotSpotsViewModel) -> Scale:
    """Return the scale of observed over expected cases. The shared view of `view_model` has wider classes."""
    return SHARED_SCAN_SCALE if view_model.is_shared else SCAN_SCALE


def build_cross_check_layer(view_model: HotSpotsViewModel) -> pd.DataFrame:
    """Return the clusters of `view_model`, coloured by the selected cross-check and ringed if they are alerts too."""
    layer = view_model.controls.layer
    table = view_model.table
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        values = pd.Series(np.nan, table.index)
        labels = pd.Series(_get_unavailable_message(view_model), table.index)
    elif layer is Layer.SCAN:
        scan_ranks = cross_checks.matches["scan_rank"]
        values = scan_ranks.map(cross_checks.scan_signals["ratio"]).astype(float)
        labels = (
            scan_ranks.map(cross_checks.scan_signals["description"]).astype("str").fillna("In no cluster of the scan")
        )
    else:
        trends = cross_checks.matches["trend"]
        values = trends.where(trends != Trend.NONE)
        trend_labels = {trend.value: format_trend(trend, view_model.period_noun) for trend in TREND_STYLES}
        labels = trends.map(trend_labels | {Trend.NONE.value: "No pattern"}).astype("str").fillna("No label")
    emphasis = np.select(
        [~view_model.is_visible, values.isna(), table["status"].isin(hotspots.ALERT_STATUSES)],
        [Emphasis.HIDDEN, Emphasis.FAINT, Emphasis.RINGED],
        default=Emphasis.PLAIN,
    )
    return build_layer_table(values, _get_layer_scale(view_model), emphasis, labels.tolist())[view_model.has_shape]


def build_circle_layer(view_model: HotSpotsViewModel) -> pd.DataFrame:
    """Return `CIRCLE_COUNT` rows. All are hidden unless `view_model` shows the scan layer."""
    cross_checks = get_cross_checks(view_model) if view_model.controls.layer is Layer.SCAN else None
    if cross_checks is None:
        return _HIDDEN_CIRCLE_ROWS
    scan_signals = cross_checks.scan_signals
    return _build_circle_rows(scan_signals["ratio"], scan_signals["description"], get_scan_scale(view_model))


def build_cross_check_legend(view_model: HotSpotsViewModel) -> Legend:
    """Return the legend of the scan layer or the trend layer, whichever `view_model` shows."""
    layer = view_model.controls.layer
    scale = _get_layer_scale(view_model)
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return Legend(Scale.from_categories(scale.title, {}), {}, _get_unavailable_message(view_model))
    is_area_level = view_model.result.is_area_level
    marks = {Emphasis.RINGED: "active, high risk or emerging too"}
    if layer is Layer.TREND:
        title = scale.title if is_area_level else f"{scale.title} of each cluster’s ward"
        return Legend(replace(scale, title=title), marks, "no pattern, or no label")
    if not is_area_level:
        marks[Emphasis.DASHED] = "circle of the scan"
    scan = cross_checks.result
    study_period = f"{format_period_date(scan.start, scan.period)} to {format_period_date(scan.end, scan.period)}"
    return Legend(replace(scale, title=f"{scale.title}, against {study_period}"), marks, "in no cluster")


def _get_layer_scale(view_model: HotSpotsViewModel) -> Scale:
    return get_scan_scale(view_model) if view_model.controls.layer is Layer.SCAN else TREND_SCALE


def _get_unavailable_message(view_model: HotSpotsViewModel) -> str:
    return "Not worked out yet" if view_model.is_latest_week else LATEST_WEEK_ONLY_MESSAGE


def _build_circle_rows(ratios: pd.Series, labels: pd.Series, scale: Scale) -> pd.DataFrame:
    """Return the layer table of `ratios` on `scale` and `labels`, both indexed by rank, padded with hidden rows."""
    ranks = range(1, CIRCLE_COUNT + 1)
    ratios = ratios.reindex(ranks)
    emphasis = np.where(ratios.isna(), Emphasis.HIDDEN, Emphasis.DASHED)
    return build_layer_table(ratios, scale, emphasis, labels.reindex(ranks).fillna("").tolist())


_HIDDEN_CIRCLE_ROWS = _build_circle_rows(pd.Series(dtype=float), pd.Series(dtype="str"), SCAN_SCALE)
