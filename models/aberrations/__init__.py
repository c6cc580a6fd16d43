"""Whether a period's count is unusual for the time of year. See docs/aberrations.md."""

from epicarta.models.aberrations.analysis import BaseFit, Fit, fit, fit_latest
from epicarta.models.aberrations.classification import Status, classify
from epicarta.models.aberrations.mem import Intensity
from epicarta.models.aberrations.redaction import LOCKED_THRESHOLDS, SharedFit, redact_result
from epicarta.models.aberrations.settings import Method, Settings, Thresholds
from epicarta.models.aberrations.summary import format_status, format_verdict, get_verdicts, outputs

__all__ = [
    "LOCKED_THRESHOLDS",
    "BaseFit",
    "Fit",
    "Intensity",
    "Method",
    "Settings",
    "SharedFit",
    "Status",
    "Thresholds",
    "classify",
    "fit",
    "fit_latest",
    "format_status",
    "format_verdict",
    "get_verdicts",
    "outputs",
    "redact_result",
]
