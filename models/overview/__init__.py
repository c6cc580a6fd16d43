"""The situation as of a date: weekly cases, rates and growth by area, and the curve. See docs/overview.md."""

from epicarta.models.overview.analysis import BaseFit, Fit, classify, estimate_area_growth, fit, summarize_total
from epicarta.models.overview.map_details import MapDetail
from epicarta.models.overview.redaction import SharedFit, redact_result
from epicarta.models.overview.settings import Settings, Thresholds
from epicarta.models.overview.summary import (
    Week,
    compute_relative_change,
    format_caveats,
    format_change,
    format_headline,
    format_season_note,
    format_week_cases,
    format_week_change,
    get_trend,
    has_coarse_base,
    is_estimated,
    mark_suppressed,
    outputs,
)

__all__ = [
    "BaseFit",
    "Fit",
    "MapDetail",
    "Settings",
    "SharedFit",
    "Thresholds",
    "Week",
    "classify",
    "compute_relative_change",
    "estimate_area_growth",
    "fit",
    "format_caveats",
    "format_change",
    "format_headline",
    "format_season_note",
    "format_week_cases",
    "format_week_change",
    "get_trend",
    "has_coarse_base",
    "is_estimated",
    "mark_suppressed",
    "outputs",
    "redact_result",
    "summarize_total",
]
