"""Ablation of every subset of the flow forecast's factors. The method is in docs/flows.md."""

from epicarta.models.flow_scenarios.analysis import Fit, fit, run_ablation
from epicarta.models.flow_scenarios.redaction import SHARE_BREAKS, SharedFit, redact_result
from epicarta.models.flow_scenarios.settings import Settings, Thresholds
from epicarta.models.flow_scenarios.summary import headline, outputs

__all__ = [
    "SHARE_BREAKS",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "fit",
    "headline",
    "outputs",
    "redact_result",
    "run_ablation",
]
