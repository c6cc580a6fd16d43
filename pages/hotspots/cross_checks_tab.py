"""The tab with the signals of the scan and the numbers of areas by Gi* trend."""

import pandas as pd
from dash import html

from epicarta.components.maps.legend import build_swatch
from epicarta.components.table import Column, FeatureTable, build_grid
from epicarta.models import signals
from epicarta.models.disclosure import format_class
from epicarta.models.signals.trends import MAX_WEEK_COUNT
from epicarta.pages.common.content import Content
from epicarta.pages.hotspots.cross_checks import (
    LATEST_WEEK_ONLY_MESSAGE,
    TREND_STYLES,
    CrossChecks,
    format_recurrence_interval,
    format_trend,
    get_cross_checks,
)
from epicarta.pages.hotspots.formatting import PENDING_MESSAGE
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

SCAN_COLUMNS = {
    "name": Column("Cluster"),
    "start": Column("Since"),
    "observed": Column("Cases", ",.0f"),
    "expected": Column("Expected", ",.1f"),
    "chance": Column("By chance, once in"),
    "ratio_class": Column("Times its usual share"),
}


def build_cross_checks_tab(view_model: HotSpotsViewModel) -> Content:
    """Return the signals of the scan and the number of areas with each Gi* trend, for `view_model`."""
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return Content.from_message(PENDING_MESSAGE if view_model.is_latest_week else LATEST_WEEK_ONLY_MESSAGE)
    scan_section = _build_scan_section(cross_checks, is_area_level=view_model.result.is_area_level)
    trend_section = _build_trend_section(cross_checks.result.areas, view_model.period_noun)
    return Content(html.Div([scan_section, trend_section], className="charts"))


def _build_scan_section(cross_checks: CrossChecks, *, is_area_level: bool) -> html.Div:
    rows = cross_checks.scan_signals
    if isinstance(cross_checks.result, signals.Fit):
        rows = rows.assign(start=rows["start"].map(str), chance=rows["recurrence_days"].map(format_recurrence_interval))
    else:
        rows = rows.assign(ratio_class=[format_class(ratio, signals.SHARED_RATIO_BREAKS) for ratio in rows["ratio"]])
    feature_keys = [members[0] for members in rows["members"]] if is_area_level else cross_checks.circles["key"]
    return html.Div(
        [
            html.H2(signals.format_headline(rows)),
            *(html.P(caveat, className="help") for caveat in signals.format_caveats(cross_checks.result)),
            build_grid(FeatureTable(rows.set_axis(feature_keys), SCAN_COLUMNS)),
        ]
    )


def _build_trend_section(areas: pd.DataFrame, period_noun: str) -> html.Div:
    area_counts = areas["trend"].value_counts()
    entries = []
    for trend, style in TREND_STYLES.items():
        term = html.Dt([build_swatch(style.token), format_trend(trend, period_noun)])
        entries.append(html.Div([term, html.Dd(f"{area_counts.get(trend, 0):,}")]))
    note = (
        f"An area is hot in a {period_noun} when it and its neighbours have clearly higher rates than the rest, "
        "by Getis-Ord Gi*."
    )
    title = html.H2(f"Areas by their last {MAX_WEEK_COUNT} {period_noun}s")
    return html.Div([title, html.P(note, className="help"), html.Dl(entries, className="facts")])
