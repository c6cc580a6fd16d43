"""Hot spots refitted as of each past week: stable cluster names, and a backtest of thresholds. See docs/replay.md."""

from epicarta.models.hotspots import Settings, Thresholds
from epicarta.models.replay.analysis import Fit, fit, fit_snapshot
from epicarta.models.replay.backtest import Backtest, classify
from epicarta.models.replay.outcomes import PEAK_HORIZON_PERIOD_COUNT
from epicarta.models.replay.redaction import SharedFit, redact_result
from epicarta.models.replay.summary import WITHHELD_MESSAGE, format_caveat, format_findings, format_headline, outputs

__all__ = [
    "PEAK_HORIZON_PERIOD_COUNT",
    "WITHHELD_MESSAGE",
    "Backtest",
    "Fit",
    "Settings",
    "SharedFit",
    "Thresholds",
    "classify",
    "fit",
    "fit_snapshot",
    "format_caveat",
    "format_findings",
    "format_headline",
    "outputs",
    "redact_result",
]
