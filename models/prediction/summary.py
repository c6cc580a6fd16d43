"""The headline, the caveats and the output tables of a spatial prediction."""

from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure import format_class, mask_suppressed
from epicarta.models.prediction.analysis import MIN_INFORMATIVE_R2, BaseFit, Fit
from epicarta.models.prediction.redaction import GAIN_BREAKS, SCORE_BREAKS, SharedFit
from epicarta.models.prediction.scores import ALL_AREAS, Method
from epicarta.models.prediction.settings import Phase, Thresholds
from epicarta.models.prediction.split import Role

GAIN_TOLERANCE = 0.005  # a smaller gain or loss rounds to 0%


@lru_cache(maxsize=8)
def build_area_table(result: Fit | SharedFit) -> pd.DataFrame:
    """Return the areas of `result` with their mean observed rate, predicted rate and absolute error.

    Suppressed rates have no mean, so a `SharedFit` gives the `date` and the rates of its last period.
    """
    if isinstance(result, SharedFit):
        rates = {"observed": result.observed.iloc[-1], "predicted": result.predicted.iloc[-1]}
        errors = (mask_suppressed(rates["predicted"]) - mask_suppressed(rates["observed"])).abs()
        return result.areas.assign(**rates, error=errors, **{result.observed.index.name: result.observed.index[-1]})
    errors = (result.predicted - result.observed).abs()
    return result.areas.assign(observed=result.observed.mean(), predicted=result.predicted.mean(), error=errors.mean())


def build_prediction_table(result: BaseFit) -> pd.DataFrame:
    """Return the rate and its interval for each area and date of `result` that has no report, indexed by area."""
    is_estimated = result.is_missing & result.predicted.notna()
    area_indices, period_indices = np.nonzero(is_estimated.to_numpy().T)
    periods = result.observed.index[period_indices]
    if "first_date" in result.areas:
        first_dates = result.areas["first_date"].to_numpy()[area_indices]
        columns = {"date": first_dates + pd.to_timedelta(periods - 1, "D"), "day": periods}
    else:
        columns = {periods.name: periods}
    for name, rates in {"rate": result.predicted, "lower": result.lower, "upper": result.upper}.items():
        columns[name] = rates.to_numpy()[period_indices, area_indices]
    return pd.DataFrame(columns).set_index(result.areas.index[area_indices])


def headline(result: Fit | SharedFit, period: int = -1) -> str:
    """Return one sentence about the areas of `result` that have no report in the period at index `period`."""
    estimates = result.predicted.iloc[period][result.is_missing.iloc[period]].dropna()
    if estimates.empty and not _is_informative(result):
        return "Every area reports. In a test, estimates could hardly tell one area from another."
    if estimates.empty:
        comparison = _format_gain(result)
        return f"Every area reports. In a test, estimates came {comparison} the average of nearby areas."
    highest_areas = result.list_highest_areas(period)
    if isinstance(result, SharedFit) and highest_areas.empty:
        subject = "One area has" if len(estimates) == 1 else f"{len(estimates):,} areas have"
        limit = f"{result.disclosure.min_count} {result.settings.outcome}"
        return f"{subject} no report. The highest estimated rate stands for under {limit}."
    name = result.areas.at[highest_areas[0], "name"]
    highest_rate = float(f"{estimates[highest_areas[0]]:.2g}")
    if len(estimates) == 1:
        return f"{name} has no report. It is estimated at {highest_rate:,g} {result.unit}."
    return f"{len(estimates):,} areas have no report. {name} is estimated highest, at {highest_rate:,g} {result.unit}."


def build_caveats(result: Fit | SharedFit) -> list[str]:
    """Return the caveats of `result`, the most serious first."""
    caveats = []
    if not _is_informative(result):
        caveats.append(
            f"The estimates explain under {MIN_INFORMATIVE_R2:.0%} of how held-out rates vary, so they say little "
            "about any one area. That happens with few cases, or with few areas."
        )
    is_shared = isinstance(result, SharedFit)
    if result.gain < (GAIN_BREAKS[1] if is_shared else -GAIN_TOLERANCE):
        margin = "" if is_shared else f"{-result.gain:.0%} "
        caveats.append(
            f"On these data the model loses to a simple rule: its error is {margin}above that of the five nearest "
            "areas. Trust those as much as the estimates."
        )
    coverage = result.scores.at[(ALL_AREAS, Method.MODEL), "coverage"]
    covered_share = format_class(coverage, SCORE_BREAKS["coverage"], ".0%") if is_shared else f"{coverage:.0%}"
    caveats.append(
        f"The 90% intervals held {covered_share} of the held-out values. An area that does not report may differ from "
        "those that do in ways that no model sees."
    )
    if excluded_count := (result.areas["role"] == Role.EXCLUDED).sum():
        reason = "no population"
        if result.settings.phase is Phase.INITIAL:
            reason += (
                f", or too few {result.settings.outcome}" if is_shared else f", or no {result.settings.outcome} yet"
            )
        caveats.append(f"Areas left out for having {reason}: {excluded_count:,}.")
    if result.has_suppressed_counts:
        caveats.append("Counts that the source suppressed are estimated as missing ones, which puts them too high.")
    if isinstance(result, SharedFit):
        limit = f"{result.disclosure.min_count} {result.settings.outcome} a {result.data_period.analysis_period.noun}"
        caveats.append(f"Rates are those of rounded counts. One that stands for under {limit} is not shown or ranked.")
    return caveats


def outputs(result: Fit | SharedFit, _thresholds: Thresholds) -> Outputs:
    """Return the text and the tables that `epicarta run prediction` writes for `result`."""
    first_period, last_period = result.observed.index[[0, -1]]
    return Outputs(
        headline=headline(result),
        caveats=build_caveats(result),
        tables={
            "predictions": build_prediction_table(result),
            "areas": build_area_table(result).drop(columns="first_date", errors="ignore"),
            "scores": result.scores,
            "features": result.features,
            "correlations": result.correlations,
        },
        shapes={"areas": None},
        diagnostics={
            "window": {"start": str(first_period)[:10], "end": str(last_period)[:10]},
            "unit": result.unit,
            "roles": result.areas["role"].value_counts().to_dict(),
            "gain_over_five_nearest": result.gain,
        },
    )


def _is_informative(result: BaseFit) -> bool:
    """Use R², because on sparse counts a constant estimate near zero has the least absolute error."""
    return bool(result.scores.at[(ALL_AREAS, Method.MODEL), "rate_r2"] >= MIN_INFORMATIVE_R2)


def _format_gain(result: BaseFit) -> str:
    if isinstance(result, SharedFit):
        return ["further off than", "about as close as", "closer than"][GAIN_BREAKS.index(result.gain)]
    if abs(result.gain) < GAIN_TOLERANCE:
        return "as close as"
    direction = "closer" if result.gain > 0 else "further off"
    return f"{abs(result.gain):.0%} {direction} than"
