"""Hot-spot detection and the risk index. The method is described in docs/hotspots.md."""

from epicarta.models.hotspots.analysis import evaluate_growth_curve, fit, fit_latest_clusters
from epicarta.models.hotspots.background import fit_epidemics, split_cases
from epicarta.models.hotspots.classes import CLASS_BREAKS, THRESHOLD_BREAKS, format_class
from epicarta.models.hotspots.clusters import DensityUnit
from epicarta.models.hotspots.estimates import ESTIMATE_COLUMNS
from epicarta.models.hotspots.priorities import (
    build_cluster_names,
    format_expected_cases,
    format_reason,
    list_priorities,
)
from epicarta.models.hotspots.ranking import rank_clusters, where_to_act
from epicarta.models.hotspots.redaction import LOCKED_THRESHOLDS, SharedFit, redact_result
from epicarta.models.hotspots.result import BaseFit, Fit, classify
from epicarta.models.hotspots.risk import (
    ALERT_STATUSES,
    HOT_SPOT_STATUSES,
    STATUS_INPUT_COLUMNS,
    Status,
    assign_statuses,
)
from epicarta.models.hotspots.settings import Preset, Settings, Thresholds
from epicarta.models.hotspots.summary import count_hot_spots, format_caveats, format_recent_cases, outputs
from epicarta.models.hotspots.thresholds import (
    THRESHOLD_COLUMNS,
    RecentThresholds,
    ResolvedThresholds,
    Rule,
    RuleThresholds,
)
from epicarta.models.hotspots.verdict import format_verdict, headline
from epicarta.models.hotspots.waves import Wave

__all__ = [
    "ALERT_STATUSES",
    "CLASS_BREAKS",
    "ESTIMATE_COLUMNS",
    "HOT_SPOT_STATUSES",
    "LOCKED_THRESHOLDS",
    "STATUS_INPUT_COLUMNS",
    "THRESHOLD_BREAKS",
    "THRESHOLD_COLUMNS",
    "BaseFit",
    "DensityUnit",
    "Fit",
    "Preset",
    "RecentThresholds",
    "ResolvedThresholds",
    "Rule",
    "RuleThresholds",
    "Settings",
    "SharedFit",
    "Status",
    "Thresholds",
    "Wave",
    "assign_statuses",
    "build_cluster_names",
    "classify",
    "count_hot_spots",
    "evaluate_growth_curve",
    "fit",
    "fit_epidemics",
    "fit_latest_clusters",
    "format_caveats",
    "format_class",
    "format_expected_cases",
    "format_reason",
    "format_recent_cases",
    "format_verdict",
    "headline",
    "list_priorities",
    "outputs",
    "rank_clusters",
    "redact_result",
    "split_cases",
    "where_to_act",
]
