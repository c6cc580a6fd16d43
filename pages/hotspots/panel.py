"""The panel of the selected cluster or scan circle."""

from collections.abc import Hashable

import pandas as pd

from epicarta.components.charts.frame import render_chart
from epicarta.components.formatting import format_count, format_number
from epicarta.components.maps.layers import MISSING_TOKEN
from epicarta.components.maps.location_keys import get_location_kind
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.models import hotspots, signals
from epicarta.models.disclosure import format_class
from epicarta.models.nowcast import Trend
from epicarta.pages.common.content import Content
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.hotspots.cluster_charts import build_cluster_charts
from epicarta.pages.hotspots.cross_check_layers import get_scan_scale
from epicarta.pages.hotspots.cross_checks import (
    build_agreement_table,
    find_selected_circle,
    format_recurrence_interval,
    get_cross_checks,
)
from epicarta.pages.hotspots.formatting import format_threshold_unit, format_window_label
from epicarta.pages.hotspots.view_model import STATUS_TOKENS, HotSpotsViewModel

MAX_MIDPOINT_DAYS = 20_000  # keeps the date of an unbounded midpoint within the range of a timestamp


def build_panel(view_model: HotSpotsViewModel) -> Content | None:
    """Return the panel of the cluster, scan circle or empty location that `view_model` has selected, or None."""
    if view_model.selected_row is not None:
        return _build_cluster_panel(view_model, view_model.selected_row)
    if circle_key := find_selected_circle(view_model):
        return _build_circle_panel(view_model, circle_key)
    if get_location_kind(view_model.state.selected):
        week_label = format_period_date(view_model.week, view_model.result.period)
        return Content(build_panel_header("No cluster here", MISSING_TOKEN, f"The selected place, as of {week_label}"))
    return None


def _build_cluster_panel(view_model: HotSpotsViewModel, row: pd.Series) -> Content:
    result = view_model.result
    name = view_model.names[row.name]
    has_findings = view_model.has_findings[view_model.table.index.get_loc(row.name)]
    status_label = row["status"].capitalize() if has_findings else "No status"
    subtitle = f"{status_label} as of {format_period_date(view_model.week, result.period)}"
    charts = build_cluster_charts(result, row.name, view_model.week, name)
    recent_text = view_model.format_recent_cases(row["estimated_recent_cases"], row["recent_cases"])
    facts = {f"In the {result.recent_label}": recent_text}
    if has_findings:
        facts["Trend"] = Trend(row["trend"]).label
    if view_model.is_shared:
        facts |= _format_shared_facts(result, row)
    else:
        facts |= _format_exact_facts(view_model, row) | _format_growth_facts(view_model, row)
    facts |= _format_location_facts(view_model, row) | _format_cross_check_facts(view_model, row.name)
    header = build_panel_header(name, STATUS_TOKENS[row["status"]], subtitle)
    fact_list = build_fact_list({label: value for label, value in facts.items() if value})
    return Content([*header, *map(render_chart, charts), fact_list], charts)


def _format_shared_facts(result: hotspots.BaseFit, row: pd.Series) -> dict[str, str]:
    labels = {
        "ratio": format_threshold_unit(result, "ratio").capitalize(),
        "expected_next_14_days": f"Expected in the {result.forecast_label}",
        "risk_index": "Risk index",
    }
    return {label: hotspots.format_class(name, row[name]) for name, label in labels.items()}


def _format_exact_facts(view_model: HotSpotsViewModel, row: pd.Series) -> dict[str, str]:
    result = view_model.result
    window_counts = (row["estimated_last_14_days"], row["cases_last_14_days"])
    interval = ""
    if hotspots.format_recent_cases(*window_counts):
        interval = f"{row['estimated_last_14_days_lower']:,.0f} to {row['estimated_last_14_days_upper']:,.0f}"
    baseline_label = f"The {view_model.period_noun} before"
    if row["baseline_periods"] > 1:
        baseline_label = f"Mean of the {row['baseline_periods']:.0f} {view_model.period_noun}s before"
    return {
        baseline_label: format_number(row["baseline_cases"], missing=""),
        format_threshold_unit(result, "ratio").capitalize(): format_number(row["ratio"], missing=""),
        f"In the {format_window_label(result)}": view_model.format_recent_cases(*window_counts),
        "Its 95% interval": interval,
        f"Expected in the {result.forecast_label}": hotspots.format_expected_cases(result, row),
        "Cases in this wave": view_model.format_cases(row["cases"]),
        f"{result.density_unit.capitalize()}, this wave": format_number(row["density"]),
    }


def _format_growth_facts(view_model: HotSpotsViewModel, row: pd.Series) -> dict[str, str]:
    facts = {
        "Risk index": format_number(row["risk_index"]),
        "Activity": "–" if pd.isna(row["activity"]) else f"{row['activity']:.2f}",
    }
    if pd.isna(row["plateau"]):
        return facts
    result = view_model.result
    midpoint_date = result.counts.index[0] + pd.Timedelta(days=min(row["midpoint_day"], MAX_MIDPOINT_DAYS))
    return facts | {
        "Plateau": view_model.format_cases(row["plateau"]) if row["plateau_known"] else "not yet known",
        "Fastest growth": format_period_date(midpoint_date, result.period) if row["plateau_known"] else "still to come",
        "Fit of the curve (R²)": f"{row['r_squared']:.3f}",
    }


def _format_location_facts(view_model: HotSpotsViewModel, row: pd.Series) -> dict[str, str]:
    if view_model.result.is_area_level:
        return {}
    facts = {"Ward": row["ward"], "District": row["district"]}
    if view_model.is_shared:
        return facts
    return facts | {
        "Ward’s cases per 100,000": format_number(row["ward_cases_per_100k"], missing=""),
        "Area within 1 and 2 SD": f"{format_number(row['area_1sd_km2'])} and {format_number(row['area_2sd_km2'])} km²",
    }


def _format_cross_check_facts(view_model: HotSpotsViewModel, cluster: Hashable) -> dict[str, str]:
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return {}
    agreement = build_agreement_table(view_model).loc[cluster]
    facts = {"Methods that agree": agreement["agree"] or "none"}
    if pd.notna(agreement["trend"]):
        facts["Gi* trend"] = agreement["trend"]
    scan_rank = cross_checks.matches.at[cluster, "scan_rank"]
    if pd.notna(scan_rank):
        facts["Within"] = cross_checks.scan_signals.at[int(scan_rank), "description"].replace("\n", ", ")
    return facts


def _build_circle_panel(view_model: HotSpotsViewModel, circle_key: str) -> Content:
    cross_checks = get_cross_checks(view_model)
    assert cross_checks
    row = cross_checks.scan_signals[cross_checks.circles["key"] == circle_key].iloc[0]
    if view_model.is_shared:
        facts = {"Times its usual share": format_class(row["ratio"], signals.SHARED_RATIO_BREAKS)}
    else:
        facts = {
            "Since": format_period_date(row["start"], view_model.result.period),
            "Cases": format_count(row["observed"]),
            "Expected": format_number(row["expected"]),
            "Radius": f"{format_number(row['radius_km'])} km",
            "By chance, once in": format_recurrence_interval(row["recurrence_days"]),
        }
    token = get_scan_scale(view_model).assign_colours(pd.Series([row["ratio"]]))[0]
    header = build_panel_header(row["name"], token, "More recent cases than its usual share")
    return Content([*header, build_fact_list(facts)])
