"""The traits of dominant regions, by random forests. The method is described in docs/dominance.md."""

from epicarta.models.driver_traits.analysis import compare_groups, fit
from epicarta.models.driver_traits.redaction import SharedFit, redact_result
from epicarta.models.driver_traits.results import TOP_COVARIATE_COUNT, BaseFit, Fit
from epicarta.models.driver_traits.settings import Settings, Thresholds
from epicarta.models.driver_traits.summary import format_headline, outputs

__all__ = [
    "TOP_COVARIATE_COUNT",
    "BaseFit",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "compare_groups",
    "fit",
    "format_headline",
    "outputs",
    "redact_result",
]
