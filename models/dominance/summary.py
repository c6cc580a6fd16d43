"""The headline, the caveats and the output files of a dominance fit."""

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.common.phrases import format_exclusion_caveats, join_names
from epicarta.models.dominance.redaction import SharedFit
from epicarta.models.dominance.results import Fit, Status, classify, dominant
from epicarta.models.dominance.settings import Thresholds


def format_headline(result: Fit | SharedFit, table: pd.DataFrame) -> str:
    """Return a sentence that names the drivers in `table`, the classified areas of `result`, or why there are none."""
    dominant_areas = dominant(table)
    driver_names = dominant_areas["name"][dominant_areas["status"] == Status.DRIVER].tolist()
    if driver_names:
        verb = "is" if len(driver_names) == 1 else "are"
        relation = "come after" if result.lag_days else "move with"
        return f"{join_names(driver_names)} {verb} dominant: changes elsewhere {relation} changes there."
    if len(dominant_areas) == 1:
        return "No dominant region: one area stands out, but it does not reliably."
    if len(dominant_areas) > 1:
        return f"No dominant region: {len(dominant_areas):,} areas stand out, but none does reliably."
    if result.has_norm_above_null:
        return "No dominant region: no area is above the cut."
    return "No dominant region: no area stands out more than chance would make it."


def format_caveats(result: Fit | SharedFit) -> list[str]:
    """Return the caveats of `result`: what the links mean, and which areas are excluded."""
    finding = "which areas change first" if result.lag_days else "which areas change together"
    return [
        f"This shows {finding}. It does not show that one infects another.",
        *format_exclusion_caveats(result.areas["reason"]),
    ]


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return the tables and diagnostics of `result` at `thresholds`, for `epicarta run`."""
    if isinstance(result, SharedFit):
        return _build_shared_outputs(result)
    table = classify(result, thresholds).sort_values("rank")
    return Outputs(
        headline=format_headline(result, table),
        caveats=format_caveats(result),
        tables={
            "areas": table.astype(dict.fromkeys(["cases", "moves", "moved_by"], "Int64")),
            "links": result.link_table.set_index("source"),
            "windows": result.window_norms.rename(columns=lambda end: str(end.date())).rename_axis("area"),
        },
        shapes={"areas": None},
        diagnostics={
            "window": {"start": result.start, "end": result.end},
            "null_level": result.null_level,
            "cut": result.resolve_cut(thresholds),
            "published_cut": result.published_cut,
            "published_drivers": result.published_driver_count,
            "statuses": table["status"].value_counts(sort=False).to_dict(),
        },
        seed=result.seed,
    )


def _build_shared_outputs(result: SharedFit) -> Outputs:
    return Outputs(
        headline=format_headline(result, result.areas),
        caveats=format_caveats(result),
        tables={
            "areas": result.areas.sort_values("rank").astype(dict.fromkeys(["moves", "moved_by"], "Int64")),
            "links": result.link_table.set_index("source"),
        },
        shapes={"areas": None},
        diagnostics={"window": {"start": result.start, "end": result.end}},
    )
