"""The reproduction number and the growth rate. See docs/rt.md."""

from epicarta.models.rt.analysis import Fit, estimate_rt, fit
from epicarta.models.rt.redaction import SharedFit, redact_result
from epicarta.models.rt.serial_interval import SerialInterval
from epicarta.models.rt.settings import Settings, Thresholds
from epicarta.models.rt.summary import format_rt, outputs

__all__ = [
    "Fit",
    "SerialInterval",
    "Settings",
    "SharedFit",
    "Thresholds",
    "estimate_rt",
    "fit",
    "format_rt",
    "outputs",
    "redact_result",
]
