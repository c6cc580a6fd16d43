"""Topics among the areas' features, and communities of areas that share them. The method is in docs/prediction.md."""

from epicarta.models.topics.analysis import BaseFit, Fit, classify, fit
from epicarta.models.topics.redaction import SharedFit, redact_result
from epicarta.models.topics.settings import RESOLUTIONS, Settings, Thresholds
from epicarta.models.topics.summary import build_caveats, build_community_profiles, format_headline, outputs

__all__ = [
    "RESOLUTIONS",
    "BaseFit",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "build_caveats",
    "build_community_profiles",
    "classify",
    "fit",
    "format_headline",
    "outputs",
    "redact_result",
]
