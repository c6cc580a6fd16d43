"""Flows of the disease between places, and their forecast. The method is in docs/flows.md."""

from epicarta.models.flows.analysis import Fit, fit
from epicarta.models.flows.caveats import build_caveats
from epicarta.models.flows.classification import Outcome, aggregate_routes, classify
from epicarta.models.flows.factors import FACTORS
from epicarta.models.flows.metrics import METRICS
from epicarta.models.flows.movement import drop_self_loops
from epicarta.models.flows.network import Network
from epicarta.models.flows.node_mapping import Level
from epicarta.models.flows.predictors import Model
from epicarta.models.flows.redaction import FLOW_COUNT_BREAKS, SCORE_BREAKS, THRESHOLD_BREAKS, SharedFit, redact_result
from epicarta.models.flows.settings import FactorSet, Settings, Thresholds
from epicarta.models.flows.summary import headline, outputs, overview

__all__ = [
    "FACTORS",
    "FLOW_COUNT_BREAKS",
    "METRICS",
    "SCORE_BREAKS",
    "THRESHOLD_BREAKS",
    "FactorSet",
    "Fit",
    "Level",
    "Model",
    "Network",
    "Outcome",
    "Settings",
    "SharedFit",
    "Thresholds",
    "aggregate_routes",
    "build_caveats",
    "classify",
    "drop_self_loops",
    "fit",
    "headline",
    "outputs",
    "overview",
    "redact_result",
]
