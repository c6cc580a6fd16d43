"""Each area's count in the next four weeks, with a rolling backtest. The method is in docs/prediction.md."""

from epicarta.models.forecast.analysis import BaseFit, Fit, fit
from epicarta.models.forecast.redaction import THRESHOLD_BREAKS, SharedFit, redact_result
from epicarta.models.forecast.settings import HORIZONS, Settings, Thresholds
from epicarta.models.forecast.summary import (
    build_caveats,
    build_hub_table,
    build_total_hub_table,
    classify,
    format_expectation,
    format_headline,
    get_horizon_scores,
    outputs,
    summarize_backtest,
    summarize_totals,
)

__all__ = [
    "HORIZONS",
    "THRESHOLD_BREAKS",
    "BaseFit",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "build_caveats",
    "build_hub_table",
    "build_total_hub_table",
    "classify",
    "fit",
    "format_expectation",
    "format_headline",
    "get_horizon_scores",
    "outputs",
    "redact_result",
    "summarize_backtest",
    "summarize_totals",
]
