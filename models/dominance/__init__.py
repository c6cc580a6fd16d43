"""Dominant regions: the areas whose changes predict those of others. The method is described in docs/dominance.md."""

from epicarta.models.dominance.analysis import fit
from epicarta.models.dominance.redaction import LOCKED_THRESHOLDS, SharedFit, redact_result
from epicarta.models.dominance.results import DOMINANT_STATUSES, Fit, Status, classify, dominant
from epicarta.models.dominance.settings import Measure, Settings, Thresholds
from epicarta.models.dominance.summary import format_caveats, format_headline, outputs

__all__ = [
    "DOMINANT_STATUSES",
    "LOCKED_THRESHOLDS",
    "Fit",
    "Measure",
    "Settings",
    "SharedFit",
    "Status",
    "Thresholds",
    "classify",
    "dominant",
    "fit",
    "format_caveats",
    "format_headline",
    "outputs",
    "redact_result",
]
