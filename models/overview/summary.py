"""The headline, caveats and output files of the overview."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure import SUPPRESSED, format_shared_note
from epicarta.models.nowcast import Trend, format_dated_trend, format_estimate
from epicarta.models.overview.aggregation import SIGNS_BY_TREND
from epicarta.models.overview.analysis import BaseFit, Fit, classify, estimate_area_growth, summarize_total
from epicarta.models.overview.settings import Thresholds
from epicarta.models.overview.weeks import GROWTH_CLASSES, GROWTH_FIGURES

Week = Mapping[str, Any]  # a row of `classify`, or the result of `summarize_total`

TRENDS_BY_SIGN = {sign: trend for trend, sign in SIGNS_BY_TREND.items()}
UNCERTAIN_PHRASE = f"{Trend.UNCERTAIN.label} the trend"
MIN_ROUNDED_BASE_COUNT = 20  # rounding moves a smaller count by over 10%, and so a percentage of it
TOTAL_COLUMNS = [
    "trend",
    "estimated_cases",
    "estimated_lower",
    "estimated_upper",
    "is_lower_bound",
    *GROWTH_FIGURES,
    *GROWTH_CLASSES,
]


def get_trend(week: Week) -> Trend:
    """Return the trend of `week`."""
    return TRENDS_BY_SIGN.get(week["trend"], Trend.UNCERTAIN)


def is_estimated(week: Week) -> bool:
    """Return whether the final count of `week` may differ from the reported one."""
    return bool(week["estimated_lower"] < week["cases"] or week["estimated_upper"] > week["cases"])


def compute_relative_change(week: Week) -> float:
    """Return the relative change of `week` on the previous one, or NaN if it is unknown or contradicts the trend."""
    previous_cases = week["comparable_before"]
    change = week["estimated_cases"] / previous_cases - 1 if previous_cases > 0 else math.nan
    is_withheld = math.isnan(week["trend"]) and not is_estimated(week)
    return math.nan if is_withheld or (week["trend"] and change * week["trend"] <= 0) else change


def has_coarse_base(result: BaseFit, week: Week) -> bool:
    """Return whether the count before `week` of `result` is rounded, and too small to give a change in per cent."""
    return bool(result.suppression_limit and week["estimated_before"] < MIN_ROUNDED_BASE_COUNT)


def format_change(week: Week, period: Period = Period.WEEK, trend_date: date | None = None) -> str:
    """Return a phrase that compares `week`, of `period`, with the previous one, or "" if there is nothing to compare.

    With `trend_date`, the trend is that of the 7 days to that date, and so the counts of `week` give no percentage.
    """
    trend = get_trend(week)
    if trend_date:
        return "" if trend is Trend.UNCERTAIN else format_dated_trend(trend, trend_date)
    previous_period = f"the {period.noun} before"
    if trend is Trend.UNCERTAIN:
        if is_estimated(week):
            return UNCERTAIN_PHRASE
        if math.isnan(week["cases"] + week["before"]):
            return ""
        has_gap = week["is_lower_bound"] or week["comparable_before"] != week["estimated_before"]
        return f"not comparable with {previous_period}" if has_gap else UNCERTAIN_PHRASE
    if is_estimated(week) or math.isnan(week["before"]):
        return trend.label
    if trend is Trend.STABLE:
        return f"about as many as {previous_period}" if week["cases"] or week["before"] else ""
    if week["before"] == 0:
        return f"up from none {previous_period}"
    change = compute_relative_change(week)
    if math.isnan(change):
        return trend.label
    return f"{'up' if change > 0 else 'down'} {abs(change):,.0%} on {previous_period}"


def format_week_change(result: BaseFit, week: Week, week_index: int) -> str:
    """Return `format_change` of `week`, which is at `week_index` of `result`. It names a coarse base as a count."""
    trend_date = result.trend_date if result.is_latest(week_index) else None
    has_clear_change = week["trend"] * compute_relative_change(week) > 0
    if has_clear_change and has_coarse_base(result, week) and not trend_date and not is_estimated(week):
        return f"{'up' if week['trend'] > 0 else 'down'} from {week['before']:,.0f} the {result.period.noun} before"
    return format_change(week, result.period, trend_date)


def format_week_cases(week: Week) -> str:
    """Return the known count of `week` in lower case: "12 cases", "at least 12 cases", or the estimate."""
    if is_estimated(week):
        return format_estimate(week["estimated_cases"], week["cases"])
    text = "1 case" if week["cases"] == 1 else f"{week['cases']:,.0f} cases"
    return f"at least {text}" if week["is_lower_bound"] else text


def format_headline(result: BaseFit, table: pd.DataFrame, week_index: int = -1) -> str:
    """Return the headline of the week at `week_index` of `result`. `table` is from `classify` for the same week.

    It names no place: the priority list of the hot spots does.
    """
    week_index %= len(result.weekly_totals)
    week = {name: values.item() for name, values in result.total_weeks.get_week(week_index).items()}
    if not (week["estimated_cases"] > 0 or week["cases"] > 0):
        return _format_empty_week(result, week, week_index)
    is_latest = result.is_latest(week_index)
    sentence = format_week_cases(week)
    sentence = sentence[0].upper() + sentence[1:]
    if is_latest and (result.trend_date or (result.incomplete_days and not is_estimated(week))):
        sentence += f" in {_format_period_name(result, week_index)}"
    if change := format_week_change(result, week, week_index):
        sentence += f", {change}"
    sentences = [f"{sentence}.", _format_gaps(result, table, week_index)]
    verdict = get_season_verdict(result)
    if is_latest and verdict["method"] == aberrations.Method.FARRINGTON:
        status = aberrations.format_status(verdict, result.period)
        sentences.append(status and f"{status.capitalize()}.")
    return " ".join(filter(None, sentences))


def get_season_verdict(result: BaseFit) -> pd.Series:
    """Return the seasonal verdict on all cases in the last week of `result`, a row of `aberrations.get_verdicts`."""
    return result.season_verdicts.iloc[0]


def format_season_note(result: BaseFit) -> str:
    """Return whether the last week of `result` is usual for the time of year, or why that cannot be told."""
    verdict = get_season_verdict(result)
    text = aberrations.format_verdict(verdict, result.period)
    if verdict["method"] == aberrations.Method.FARRINGTON:
        reason = "suppressed" if verdict["cases"] == SUPPRESSED else "unknown"
        return text or f"The last {result.period.noun} is not compared with earlier years: its count is {reason}."
    note = "Too few years are known to say what is usual for the time of year."
    return f"{note} {text}" if verdict["alarm"] else note


def format_caveats(result: BaseFit) -> list[str]:
    """Return the caveats of `result` on late reports, suppression and missing reports."""
    period = result.period
    caveats = []
    if len(result.total_weeks.estimates.expected):
        caveats.append(
            "Reports still arrive for the latest weeks, so their final counts are estimated from past delays."
        )
    if result.incomplete_days:
        duration = _format_duration(result, result.incomplete_days)
        caveats.append(f"Reports are incomplete for the last {duration}, so the latest {period.noun} ends earlier.")
    if result.trend_date:
        caveats.append(
            f"Counts are of the calendar week to {result.weekly_totals.index[-1].date()}. "
            f"The latest trends are of the 7 days to {result.trend_date}."
        )
    total = result.total_weeks
    missing_weeks = result.weekly_totals.index[
        np.isnan(total.reported[:, 0]) & np.isnan(total.suppression_limits[:, 0])
    ]
    if len(missing_weeks):
        caveats.append(
            f"{period.noun.capitalize()}s that are missing from the data: {len(missing_weeks):,}, "
            f"last {missing_weeks[-1].date()}."
        )
    if result.suppression_limit:
        caveats.append(format_shared_note(result.suppression_limit))
    areas = result.area_weeks
    if missing_count := (np.isnan(areas.reported[-1]) & np.isnan(areas.suppression_limits[-1])).sum():
        caveats.append(f"Areas with no report for the last {period.noun}: {missing_count:,}.")
    return caveats


def outputs(result: BaseFit, _thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run overview` writes for the last week of `result`."""
    table = classify(result)
    totals = [summarize_total(result, week_index) for week_index in range(len(result.weekly_totals))]
    weeks = result.weekly_totals.join(pd.DataFrame(totals, result.weekly_totals.index)[TOTAL_COLUMNS])
    weeks["estimated_cases"] = weeks["estimated_cases"].mask(weeks["cases"] == SUPPRESSED, SUPPRESSED)
    caveats = format_caveats(result)
    as_of = result.settings.as_of if isinstance(result, Fit) else None
    if as_of and as_of >= result.data_period.shift(result.as_of, 1).date():
        caveats.insert(0, f"The data end on {result.as_of}, before the as-of date {as_of}.")
    [latest] = weeks[TOTAL_COLUMNS].tail(1).to_dict("records")
    verdict = get_season_verdict(result)
    diagnostics = {
        "week_end": weeks.index[-1].date(),
        "unit": result.unit,
        **{name: None if pd.isna(value) else value for name, value in latest.items()},
        "trend": get_trend(latest).value,
        "period": result.period.noun,
        "season_status": str(verdict["status"]),
        "season_note": format_season_note(result),
    }
    return Outputs(
        headline=format_headline(result, table),
        caveats=caveats,
        tables={"areas": mark_suppressed(result, table).join(estimate_area_growth(result)), "weeks": weeks},
        shapes={} if "cell_km" in result.areas or result.areas.empty else {"areas": None},
        diagnostics=diagnostics,
    )


def mark_suppressed(result: BaseFit, table: pd.DataFrame, week_index: int = -1) -> pd.DataFrame:
    """Return `table`, from `classify` of `result` at `week_index`, with `SUPPRESSED` for counts under the limit."""
    week_index %= len(result.weekly_totals)
    is_suppressed = result.area_weeks.suppression_limits == result.suppression_limit
    return table.assign(
        cases=table["cases"].mask(is_suppressed[week_index], SUPPRESSED),
        before=table["before"].mask(is_suppressed[week_index - 1] & (week_index > 0), SUPPRESSED),
    )


def _format_period_name(result: BaseFit, week_index: int) -> str:
    """Return how a headline refers to the week at `week_index` of `result`, as in "the last complete week"."""
    noun = result.period.noun
    if result.is_latest(week_index) and result.trend_date:
        week_end = result.weekly_totals.index[-1]
        return f"the week to {week_end.day} {week_end:%b}"
    return f"the last complete {noun}" if result.is_latest(week_index) and result.incomplete_days else f"the {noun}"


def _format_duration(result: BaseFit, day_count: int) -> str:
    """Return `day_count` in days, or in the periods of `result` if they are longer than a week."""
    period = Period.DAY if result.period is Period.WEEK else result.period
    return period.format_count(day_count // period.days)


def _format_empty_week(result: BaseFit, week: Week, week_index: int) -> str:
    """Return the headline of the total `week` at `week_index`, in which no case is shown or expected."""
    is_latest = result.is_latest(week_index)
    period_name = _format_period_name(result, week_index)
    is_pending = week_index >= result.total_weeks.first_pending_index
    if math.isnan(week["cases"]) and math.isnan(week["suppressed_under"]):
        return f"The {result.period.noun} is missing from the data."
    if week["suppressed_under"] == result.suppression_limit:
        qualifier = (
            " reported so far" if is_pending or result.weekly_totals["suppressed_areas"].iloc[week_index] else ""
        )
        return f"Under {result.suppression_limit} cases{qualifier} in {period_name}."
    if week["is_lower_bound"] or math.isnan(week["cases"]):
        return f"The cases in {period_name} are unknown: all but the zeros are suppressed or missing."
    if is_latest and result.days_without_case and result.days_without_case >= result.period.days:
        return f"No case for {_format_duration(result, result.days_without_case)}."
    later_cases = result.curve.iloc[len(result.curve) - result.incomplete_period_count :].sum()
    if is_latest and later_cases > 0:
        return f"No case in {period_name}, and {later_cases:,.0f} reported since."
    return "No case reported for the week so far." if is_pending else f"No case in {period_name}."


def _format_gaps(result: BaseFit, table: pd.DataFrame, week_index: int) -> str:
    """Return a sentence on what the total of the week at `week_index` omits, or on a missing previous week, or ""."""
    total = result.total_weeks
    if suppressed_count := int(result.weekly_totals["suppressed_areas"].iloc[week_index]):
        limits = table["suppressed_under"][table["is_lower_bound"]]
        is_one_limit = limits.nunique(dropna=False) == 1 and np.isfinite(limits.iloc[0])
        description = f"only “under {limits.iloc[0]:,.0f}”" if is_one_limit else "suppressed counts"
        return f"{_format_area_count(suppressed_count)} reported {description}."
    if gap_count := int(table["is_lower_bound"].sum()):
        return f"Reports are missing in {_format_area_count(gap_count)}."
    if week_index and np.isnan([total.reported[week_index - 1], total.suppression_limits[week_index - 1]]).all():
        return f"The {result.period.noun} before is missing from the data."
    return ""


def _format_area_count(area_count: int) -> str:
    return "1 area" if area_count == 1 else f"{area_count:,} areas"
