"""The final counts to expect where reports arrive late. See docs/nowcast.md."""

from epicarta.models.nowcast.analysis import BaseFit, Fit, fit
from epicarta.models.nowcast.engine import HUB_QUANTILES, Nowcast, estimate_nowcast
from epicarta.models.nowcast.phrases import format_coarse_dates, format_dated_trend, format_estimate, round_estimate
from epicarta.models.nowcast.redaction import SharedFit, redact_result
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel
from epicarta.models.nowcast.settings import Settings, Thresholds
from epicarta.models.nowcast.summary import outputs
from epicarta.models.nowcast.trend import Trend, classify_trends, compute_trend_signs

__all__ = [
    "HUB_QUANTILES",
    "TOTAL_KEY",
    "BaseFit",
    "Fit",
    "Nowcast",
    "NowcastLevel",
    "Settings",
    "SharedFit",
    "Thresholds",
    "Trend",
    "classify_trends",
    "compute_trend_signs",
    "estimate_nowcast",
    "fit",
    "format_coarse_dates",
    "format_dated_trend",
    "format_estimate",
    "outputs",
    "redact_result",
    "round_estimate",
]
