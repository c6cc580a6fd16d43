"""Positive deviants: areas whose cases fall more than their peer group predicts. The method is in docs/deviants.md."""

from epicarta.models.deviants.analysis import BaseFit, Fit, Status, classify, fit, rerank
from epicarta.models.deviants.redaction import LOCKED_THRESHOLDS, SharedFit, redact_result, refine_result
from epicarta.models.deviants.reporting import build_model_table, outputs
from epicarta.models.deviants.settings import (
    LIVE_SETTINGS,
    Measure,
    Penalty,
    PublishedStudy,
    Settings,
    Study,
    Thresholds,
)
from epicarta.models.deviants.summary import (
    describe_area,
    format_caveats,
    format_changes,
    headline,
    learn_from,
    named,
    sort_areas,
)

__all__ = [
    "LIVE_SETTINGS",
    "LOCKED_THRESHOLDS",
    "BaseFit",
    "Fit",
    "Measure",
    "Penalty",
    "PublishedStudy",
    "Settings",
    "SharedFit",
    "Status",
    "Study",
    "Thresholds",
    "build_model_table",
    "classify",
    "describe_area",
    "fit",
    "format_caveats",
    "format_changes",
    "headline",
    "learn_from",
    "named",
    "outputs",
    "redact_result",
    "refine_result",
    "rerank",
    "sort_areas",
]
