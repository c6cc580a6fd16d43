"""Rates in areas that do not report, by Gaussian process regression. The method is in docs/prediction.md."""

from epicarta.models.prediction.analysis import BaseFit, Fit, fit
from epicarta.models.prediction.redaction import SharedFit, redact_result
from epicarta.models.prediction.scores import ALL_AREAS, Method
from epicarta.models.prediction.settings import Features, Model, Phase, Settings, Thresholds
from epicarta.models.prediction.split import Role
from epicarta.models.prediction.summary import (
    build_area_table,
    build_caveats,
    build_prediction_table,
    headline,
    outputs,
)

__all__ = [
    "ALL_AREAS",
    "BaseFit",
    "Features",
    "Fit",
    "Method",
    "Model",
    "Phase",
    "Role",
    "Settings",
    "SharedFit",
    "Thresholds",
    "build_area_table",
    "build_caveats",
    "build_prediction_table",
    "fit",
    "headline",
    "outputs",
    "redact_result",
]
