"""The cluster table, and the list of the tabs under the map."""

from enum import StrEnum

import pandas as pd

from epicarta.components.table import Column, FeatureTable
from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.pages.common.definition import Tab
from epicarta.pages.hotspots.calibration_tab import build_calibration_tab
from epicarta.pages.hotspots.cross_checks import build_agreement_table
from epicarta.pages.hotspots.cross_checks_tab import build_cross_checks_tab
from epicarta.pages.hotspots.curves_tab import build_curves_tab
from epicarta.pages.hotspots.formatting import format_threshold_unit, format_window_label
from epicarta.pages.hotspots.replay_tab import build_replay_tab
from epicarta.pages.hotspots.view_model import HotSpotsViewModel


class TabKey(StrEnum):
    """The values of the query parameter `tab`."""

    CURVES = "curves"
    TABLE = "table"
    CHECKS = "checks"
    REPLAY = "replay"
    CALIBRATION = "calibration"


def build_table(view_model: HotSpotsViewModel) -> FeatureTable:
    """Return the visible clusters of `view_model`: the priority list, and then the others by their recent cases."""
    result = view_model.result
    clusters = view_model.visible_clusters.sort_values(["act_rank", "recent_cases"], ascending=[True, False])
    rows = clusters.rename(columns={"trend": "case_trend"}).join(build_agreement_table(view_model))
    rows["name"] = view_model.names[rows.index]
    rows["act_rank"] = rows["act_rank"].rank().astype("Int64")  # as the list is numbered, without withheld entries
    has_findings = pd.Series(view_model.has_findings, view_model.table.index)[rows.index]
    rows[["status", "case_trend"]] = rows[["status", "case_trend"]].where(has_findings, axis="index")
    columns = _define_columns(result)
    if view_model.is_shared:
        for name in hotspots.CLASS_BREAKS:
            rows[name] = [hotspots.format_class(name, lower_bound) or None for lower_bound in rows[name]]
            columns[name] = Column(columns[name].heading)
    if result.period is Period.MONTH:
        rows = rows.rename(columns=_rename_monthly_column)
        columns = {_rename_monthly_column(name): column for name, column in columns.items()}
    return FeatureTable(rows.set_axis(view_model.feature_keys[rows.index]), columns, view_model.dataset.disclosure)


def _define_columns(result: hotspots.BaseFit) -> dict[str, Column]:
    unit = result.density_unit
    window_label = format_window_label(result)
    columns = {
        "name": Column("Place"),
        "status": Column("Status"),
        "agree": Column("Methods that agree"),
        "trend": Column("Gi* trend"),
        "expected_next_14_days": Column(f"Expected, {result.forecast_label}", ",.0f"),
        "cases_last_14_days": Column(window_label.capitalize(), ",.0f"),
        "cases": Column("Cases in this wave", ",.0f"),
        "density": Column(f"{unit.capitalize()}, this wave", ",.1f"),
        "risk_index": Column("Risk index", ".1f"),
        "activity": Column("Activity", ".2f"),
        "r_squared": Column("Fit (R²)", ".3f"),
    }
    if result.has_nowcast:
        columns |= {
            "estimated_last_14_days": Column(f"Estimated, {window_label}", ",.0f"),
            "estimated_last_14_days_lower": Column("95% from", ",.0f"),
            "estimated_last_14_days_upper": Column("95% to", ",.0f"),
        }
    return columns | {
        "act_rank": Column("Priority", ",.0f"),
        "recent_cases": Column(f"Cases, {result.recent_label}", ",.0f"),
        "case_trend": Column("Trend"),
        "ratio": Column(format_threshold_unit(result, "ratio").capitalize(), ",.1f"),
        "expected_incidence": Column(f"Expected {unit}", ",.1f"),
    }


def _rename_monthly_column(name: str) -> str:
    return name.replace("_14_days", "_month")


TABS: dict[str, Tab[HotSpotsViewModel]] = {
    TabKey.CURVES: Tab("Epidemic curves", build_curves_tab, is_live=True),
    TabKey.TABLE: Tab.from_table(build_table),
    TabKey.CHECKS: Tab("Cross-checks", build_cross_checks_tab),
    TabKey.REPLAY: Tab("Threshold replay", build_replay_tab, is_live=True),
    TabKey.CALIBRATION: Tab("Waves and calibration", build_calibration_tab, is_live=True),
}
