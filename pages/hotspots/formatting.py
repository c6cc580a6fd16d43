"""Dates, periods and units in the words of a hot-spot fit."""

from epicarta.models import hotspots

PENDING_MESSAGE = "This is not worked out yet. Its progress is shown beside the map."


def format_window_label(result: hotspots.BaseFit) -> str:
    """Return the period of the column `cases_last_14_days` of `result`, to follow "in the"."""
    return result.forecast_label.replace("next", "last")


def format_threshold_unit(result: hotspots.BaseFit, name: str) -> str:
    """Return the unit of the threshold `name` in `result`."""
    units = {
        "ratio": f"times the {result.density_unit.noun} elsewhere",
        "incidence": f"{result.density_unit} a {result.period.analysis_period.noun}",
        "growth": f"% over the mean of 3 {result.period.analysis_period.noun}s",
        "peak_share": "share of the recent peak",
        "density": result.density_unit,
        "activity": "share of the plateau",
        "risk_hot": "risk index",
        "risk_other": "risk index",
    }
    return units[name]


def format_suppression_note(result: hotspots.BaseFit) -> str:
    """Return the note under a bar chart of the counts of the shared `result`."""
    return f"Counts are rounded, and those under {result.suppression_limit} have no bar."
