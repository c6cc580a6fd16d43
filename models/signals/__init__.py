"""The space-time permutation scan, Gi* trend labels and the shortlist of hot spots. See docs/signals.md."""

from epicarta.models.signals.analysis import BaseFit, Fit, classify, fit
from epicarta.models.signals.cross_check import cross_check_clusters
from epicarta.models.signals.redaction import (
    LOCKED_THRESHOLDS,
    SHARED_RATIO_BREAKS,
    SharedFit,
    redact_result,
    select_signals,
)
from epicarta.models.signals.settings import Settings, Thresholds, WeekdayAdjustment
from epicarta.models.signals.shortlist import Change, shortlist
from epicarta.models.signals.summary import build_circle_shapes, format_caveats, format_headline, outputs
from epicarta.models.signals.trends import Trend

__all__ = [
    "LOCKED_THRESHOLDS",
    "SHARED_RATIO_BREAKS",
    "BaseFit",
    "Change",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "Trend",
    "WeekdayAdjustment",
    "build_circle_shapes",
    "classify",
    "cross_check_clusters",
    "fit",
    "format_caveats",
    "format_headline",
    "outputs",
    "redact_result",
    "select_signals",
    "shortlist",
]
