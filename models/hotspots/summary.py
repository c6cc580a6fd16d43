"""Summaries of a classified fit: the weekly numbers of hot spots, the caveats and the output files."""

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.data.weeks import DAYS_PER_WEEK
from epicarta.models.common.outputs import Outputs
from epicarta.models.common.shapes import build_cluster_polygons
from epicarta.models.hotspots.background import fit_epidemics, split_cases
from epicarta.models.hotspots.classes import CLASS_BREAKS, format_class
from epicarta.models.hotspots.estimates import MIN_ESTIMATED_CASE_COUNT
from epicarta.models.hotspots.priorities import list_priorities
from epicarta.models.hotspots.result import BaseFit, Fit, classify
from epicarta.models.hotspots.risk import HOT_SPOT_STATUSES, Status
from epicarta.models.hotspots.settings import Thresholds
from epicarta.models.hotspots.sird import SirdFit
from epicarta.models.hotspots.thresholds import Rule
from epicarta.models.hotspots.verdict import format_verdict
from epicarta.models.nowcast import round_estimate

COUNT_COLUMNS = ["cases", "cases_last_14_days", "recent_cases"]
LEADING_COLUMNS = [
    "lat",
    "lon",
    "weight",
    "var_east_km2",
    "var_north_km2",
    "cov_km2",
    "cases",
    "density",
    "activity",
    "risk_index",
    "status",
    "expected_next_14_days",
]


def count_hot_spots(result: Fit, thresholds: Thresholds) -> pd.DataFrame:
    """Return the weekly numbers of `new`, `cumulative` and `active` hot spots in `result` under `thresholds`."""
    statuses = pd.Series(result.compute_statuses(thresholds), result.history.index)
    flags = pd.DataFrame(
        {"cumulative": statuses.isin(HOT_SPOT_STATUSES), "active": statuses.isin([Status.HIGH_RISK, Status.ACTIVE])}
    )
    weekly_counts = flags.groupby(level="date").sum()
    weekly_counts.insert(0, "new", np.diff(weekly_counts["cumulative"], prepend=0))
    return weekly_counts


def format_caveats(result: BaseFit) -> list[str]:
    """Return the caveats of `result`: no calibration, unlocated cases and incomplete periods, where they apply."""
    caveats = []
    if result.rule is Rule.PAPER and not result.calibration_wave:
        caveats.append(
            "No finished wave is large enough to calibrate on. The density threshold comes from this wave, "
            "and the other three from the Gauteng study."
        )
    if isinstance(result, Fit):
        caveats += _format_unlocated_caveats(result)
    elif result.weeks[-1] != result.recent_end:
        caveats.append(
            f"Counts are of the {result.period.noun} dated {result.recent_end}. "
            f"Statuses, trends and ranks use the data to {result.weeks[-1]}."
        )
    if result.has_nowcast and result.incomplete_period_count > result.excluded_period_count:
        caveats.append("Recent days are still being reported. Curves and outlook include the cases estimated to come.")
    if result.excluded_period_count:
        period = result.period if result.period_days > DAYS_PER_WEEK else Period.DAY
        period_count = result.excluded_period_count * result.period_days // period.days
        subject = f"{period.noun} is" if period_count == 1 else f"{period.format_count(period_count)} are"
        caveats.append(
            f"The last {subject} still filling up. Curves and outlook leave them out, unless they already show a rise."
        )
    return caveats


def format_recent_cases(estimated: float, reported: float) -> str | None:
    """Return text such as "about 160 (93 reported so far)", or None if `estimated` is NaN or rounds to `reported`."""
    if not abs(estimated - reported) > MIN_ESTIMATED_CASE_COUNT:
        return None
    return f"about {round_estimate(estimated, reported):,.0f} ({reported:,.0f} reported so far)"


def outputs(result: BaseFit, thresholds: Thresholds) -> Outputs:
    """Return the tables, shapes and summary that `epicarta run hotspots` writes for `result` under `thresholds`."""
    table = classify(result, thresholds)
    diagnostics = {
        "wave": result.wave._asdict(),
        "calibration_wave": result.calibration_wave._asdict() if result.calibration_wave else None,
        "density_unit": result.density_unit,
        "statuses": result.count_statuses(table).to_dict(),
        "recent_end": result.recent_end,
        "trend": result.get_overall_state()["trend"],
        "is_widespread": bool(result.get_overall_state()["is_widespread"]),
    }
    if isinstance(result, Fit):
        tables, exact_diagnostics = _build_exact_tables(result, table, thresholds)
        diagnostics |= exact_diagnostics
    else:
        tables = {"clusters": _build_shared_table(table), "curves": result.epidemic_curve.to_frame("all")}
        diagnostics["rule"] = result.rule
    priorities = list_priorities(result, thresholds)
    if not isinstance(result, Fit):
        priorities = priorities.assign(
            expected_cases=priorities["expected_text"], expected_incidence=tables["clusters"]["expected_incidence"]
        )
    tables["priorities"] = priorities.drop(columns=["count_text", "expected_text"])
    if result.period is Period.MONTH:
        tables["clusters"] = tables["clusters"].rename(columns=lambda name: name.replace("_14_days", "_month"))
    return Outputs(
        headline=format_verdict(result, thresholds),
        caveats=format_caveats(result),
        tables=tables,
        shapes={"clusters": None if result.is_area_level else build_cluster_polygons(tables["clusters"])},
        diagnostics=diagnostics,
    )


def _build_exact_tables(
    result: Fit, table: pd.DataFrame, thresholds: Thresholds
) -> tuple[dict[str, pd.DataFrame], dict[str, object]]:
    """Return the analyst's tables by file name and the diagnostics, given the `table` of `result` for `thresholds`."""
    table = table[LEADING_COLUMNS + [column for column in table if column not in LEADING_COLUMNS]]
    table = table.astype(dict.fromkeys(COUNT_COLUMNS, "Int64"))
    series = split_cases(result, table["status"].isin(HOT_SPOT_STATUSES))
    models = fit_epidemics(result, series)
    fitted_cases = {f"{name}_sird": model.cases for name, model in models.items()}
    fitted_deaths = {f"{name}_sird_deaths": model.deaths for name, model in models.items() if model.deaths is not None}
    tables = {
        "clusters": table,
        "curves": series.assign(**fitted_cases, **fitted_deaths),
        "weeks": count_hot_spots(result, thresholds),
    }
    diagnostics = {
        "rule": result.select_rule(thresholds),
        "thresholds": result.resolve_thresholds(thresholds)._asdict(),
        "clusters": len(table),
        **result.diagnostics,
        "sird": {name: _serialize_sird_parameters(model) for name, model in models.items()},
    }
    return tables, diagnostics


def _build_shared_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return the drawable rows of the shared `table`, with classes as text and a blank for each withheld finding."""
    table = table[table["is_drawable"]]
    labels = {name: [format_class(name, lower_bound) for lower_bound in table[name]] for name in CLASS_BREAKS}
    findings = table[["status", "trend"]].where(table["is_shown"], axis="index")
    return table.assign(**labels, **findings).drop(columns=["is_shown", "is_drawable"])


def _format_unlocated_caveats(result: Fit) -> list[str]:
    case_count = result.epidemic_curve[result.counts.index].sum()
    unlocated_count = case_count - result.counts.sum().sum()
    if unlocated_count < 1:
        return []
    reason = "no known area" if result.is_area_level else "no coordinates"
    return [f"{unlocated_count:,.0f} of this wave's {case_count:,.0f} cases have {reason}, and are not on the map."]


def _serialize_sird_parameters(model: SirdFit) -> dict[str, float | None]:
    return {
        "reproduction_number": model.reproduction_number,
        "pool": model.susceptible_pool,
        "fatality": model.fatality_ratio,
        "r_squared": model.r_squared,
    }
