"""The headline, caveats and output files of the scan and the trend labels."""

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.common.shapes import build_cluster_polygons
from epicarta.models.disclosure import format_class
from epicarta.models.signals.analysis import BaseFit, Fit, classify
from epicarta.models.signals.gi_star import MIN_AREA_COUNT
from epicarta.models.signals.redaction import SHARED_RATIO_BREAKS, SharedFit
from epicarta.models.signals.settings import Thresholds
from epicarta.models.signals.trends import MIN_WEEK_COUNT

MIN_DISPLAY_RADIUS_KM = 0.05  # a cluster of one location has radius 0


def format_headline(table: pd.DataFrame) -> str:
    """Return one sentence on the signals in `table`, the displayable rows of `classify`. It contains no case count."""
    area_names = table.loc[table["signal"], "place"]
    if area_names.empty:
        return "No place has more recent cases than chance explains."
    if len(area_names) > 1:
        sentence = f"{len(area_names):,} places have more recent cases than chance explains"
        preposition = "most clearly around"
    else:
        sentence = "One place has more recent cases than chance explains"
        preposition = "around"
    if area_names.iloc[0]:
        sentence += f", {preposition} {area_names.iloc[0]}"
    return sentence.removesuffix(".") + "."  # an area name can end in a period


def _format_study_period(result: BaseFit) -> str:
    """Return the caveat that states the window, radius and study period of `result`."""
    window = result.period.format_count(result.max_days // result.period_days)
    radius_clause = ""
    weekday_clause = ""
    if isinstance(result, Fit):
        radius_clause = f", in circles of up to {result.max_radius_km:g} km,"
        weekday_clause = ", weekday by weekday" if result.is_weekday_adjusted else ""
    return (
        f"The scan compares up to the last {window}{radius_clause} with the study period "
        f"from {result.start} to {result.end}{weekday_clause}. "
        "Cases that have moved since an earlier season show as a cluster too."
    )


def format_caveats(result: Fit | SharedFit) -> list[str]:
    """Return the caveats of `result`: its study period, its notes, and why it has no trend labels if it has none."""
    if isinstance(result, SharedFit):
        return [_format_study_period(result), "An area has a trend label only if its last count reaches the limit."]
    caveats = [_format_study_period(result), *result.notes]
    if result.areas["trend"].isna().all():
        noun = result.period.analysis_period.noun
        caveats.append(f"Trend labels need {MIN_AREA_COUNT} areas on a map and {MIN_WEEK_COUNT} complete {noun}s.")
    return caveats


def build_circle_shapes(clusters: pd.DataFrame) -> pd.DataFrame:
    """Return the circles of the scan `clusters` as isotropic ellipses, in the columns of `models.common.shapes`."""
    variance_km2 = clusters["radius_km"].clip(lower=MIN_DISPLAY_RADIUS_KM) ** 2
    return clusters[["lat", "lon"]].assign(var_east_km2=variance_km2, var_north_km2=variance_km2, cov_km2=0.0)


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run signals` writes for `result` under `thresholds`."""
    if isinstance(result, SharedFit):
        return _build_shared_outputs(result)
    table = classify(result, thresholds)
    return Outputs(
        headline=format_headline(table),
        caveats=format_caveats(result),
        tables={
            "clusters": table.assign(members=table["members"].map(" ".join)).astype({"start": "str", "end": "str"}),
            "areas": result.areas.astype({"hot_weeks": "Int64"}),
        },
        shapes={"clusters": build_cluster_polygons(build_circle_shapes(table)), "areas": None},
        diagnostics={
            "start": result.start,
            "end": result.end,
            "max_days": result.max_days,
            "max_radius_km": result.max_radius_km,
            "by_weekday": result.is_weekday_adjusted,
            **result.diagnostics,
            "trends": result.areas["trend"].value_counts().to_dict(),
        },
        seed=result.seed,
    )


def _build_shared_outputs(result: SharedFit) -> Outputs:
    table = result.signals.assign(
        members=result.signals["members"].map(" ".join),
        ratio=[format_class(lower_bound, SHARED_RATIO_BREAKS) for lower_bound in result.signals["ratio"]],
    )
    return Outputs(
        headline=format_headline(table),
        caveats=format_caveats(result),
        tables={"clusters": table, "areas": result.areas},
        shapes={"clusters": build_cluster_polygons(build_circle_shapes(table)), "areas": None},
        diagnostics={"start": result.start, "end": result.end, "max_days": result.max_days},
    )
