"""The definition of the hot-spot page."""

from epicarta.components.maps.shapes import MapShapes
from epicarta.components.shell import RankingText
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.hotspots import RecentThresholds, ResolvedThresholds
from epicarta.pages.common.content import SettingFields
from epicarta.pages.common.definition import AnalysisPage, PrioritySource, SecondaryFit
from epicarta.pages.common.query import AREA_PREFIX
from epicarta.pages.hotspots.controls import build_fit_layout
from epicarta.pages.hotspots.evidence import build_forecast_request, build_seasonal_request, is_evidence_needed
from epicarta.pages.hotspots.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.hotspots.panel import build_panel
from epicarta.pages.hotspots.priorities import format_unit, list_priorities, summarize_area
from epicarta.pages.hotspots.shapes import build_shapes
from epicarta.pages.hotspots.tabs import TABS, TabKey, build_table
from epicarta.pages.hotspots.view_model import Controls, HotSpotsViewModel, Layer


def _get_setting_fields(dataset: DatasetMetadata) -> SettingFields:
    point_settings = ["clusters"] if dataset.has_points else []
    return SettingFields(
        ["as_of", "rule"], ["start", "calibration_start", "calibration_end", *point_settings, "preset"]
    )


def _get_feature_key(dataset: DatasetMetadata, area: str) -> str:
    return AREA_PREFIX + area if dataset.has_points else area


def _rebuild_shapes(view_model: HotSpotsViewModel) -> MapShapes | None:
    """Only a map of ellipses changes: the replay renames its clusters, and the scan positions its circles."""
    return None if view_model.result.is_area_level else build_shapes(view_model)


def _is_scan_needed(view_model: HotSpotsViewModel, tab_key: str | None) -> bool:
    is_panel_open = tab_key is not None and view_model.state.selected is not None  # a report has no tab and no panel
    is_shown = tab_key in (TabKey.TABLE, TabKey.CHECKS) or view_model.controls.layer is not Layer.HOT_SPOTS
    return is_panel_open or is_shown or is_evidence_needed(view_model, "signals")


def _is_seasonal_verdict_needed(view_model: HotSpotsViewModel, _tab_key: str | None) -> bool:
    return is_evidence_needed(view_model, "aberrations") and view_model.ranked_clusters["area"].notna().any()


def _is_forecast_needed(view_model: HotSpotsViewModel, _tab_key: str | None) -> bool:
    return is_evidence_needed(view_model, "forecast")


def _is_replay_needed(view_model: HotSpotsViewModel, tab_key: str | None) -> bool:
    return tab_key == TabKey.REPLAY or not view_model.result.is_area_level


PAGE = AnalysisPage(
    path="/hotspots",
    title="Hot spots",
    order=20,
    prefetch_order=10,
    analysis="hotspots",
    question="Where are the hot spots?",
    view_model=HotSpotsViewModel,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Where to act", "By the incidence expected next.", "No place is on the priority list."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
    get_setting_fields=_get_setting_fields,
    controls_type=Controls,
    preserved_controls=("week", *Controls.model_fields, *RecentThresholds._fields, *ResolvedThresholds._fields),
    get_feature_key=_get_feature_key,
    secondary_fits=[
        SecondaryFit("signals", "Cross-checks", HotSpotsViewModel.build_scan_request, _is_scan_needed),
        SecondaryFit("replay", "Lasting names and replay", HotSpotsViewModel.build_replay_request, _is_replay_needed),
        SecondaryFit("seasons", "Evidence: seasonal alarms", build_seasonal_request, _is_seasonal_verdict_needed),
        SecondaryFit("forecast", "Evidence: forecast", build_forecast_request, _is_forecast_needed),
    ],
    rebuild_shapes=_rebuild_shapes,
    summarize_area=summarize_area,
    has_area_panel=False,
    priorities=PrioritySource(list_priorities, format_unit),
)
