"""The headline, caveats and output files of the nowcast."""

import numpy as np
import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.nowcast.analysis import BaseFit, Fit
from epicarta.models.nowcast.phrases import format_dated_trend, format_estimate
from epicarta.models.nowcast.record import INTERVAL_QUANTILES
from epicarta.models.nowcast.redaction import SharedFit
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel, qualify_keys
from epicarta.models.nowcast.settings import Thresholds


def format_headline(result: Fit | SharedFit) -> str:
    """Return the total of the headline's week of `result`, and its trend."""
    week = _get_headline_week(result)
    if np.isnan(week["reported"]):
        return "The count of the last week is unknown."
    if week["reported"] == SUPPRESSED:
        return "Too few cases have been reported for the last week to share their count."
    if week["reported"] == 0 and week["expected"] < 0.5:
        return "No case has been reported for the last week."
    if result.has_delays:
        count = format_estimate(week["expected"], week["reported"])
    else:
        count = f"{week['reported']:,.0f} {'case' if week['reported'] == 1 else 'cases'}"
    trend = result.trend.label
    if isinstance(result, SharedFit) and result.trend_date:
        count += f" in the week to {result.week_end.day} {result.week_end:%b}"
        trend = format_dated_trend(result.trend, result.trend_date)
    return f"{count[0].upper()}{count[1:]}, {trend}."


def format_caveats(result: Fit | SharedFit) -> list[str]:
    """Return the caveats of `result`: the headline's week and its interval, and the record of past nowcasts."""
    caveats = []
    weeks = result.weeks.xs(result.week_end, level="date")
    if missing_count := weeks["reported"][weeks.index.get_level_values("level") == NowcastLevel.AREA].isna().sum():
        caveats.append(f"Areas with no count for the week, which the total leaves out: {missing_count:,}.")
    if not result.has_delays:
        return [*caveats, "The dates are report dates, so no report is late and every estimate is the reported count."]
    lower, upper = _get_headline_week(result)[list(INTERVAL_QUANTILES)]
    if not np.isnan(lower):
        week = f"week {'to' if result.period_days == 1 else 'of'} {result.week_end.date()}"
        caveats.append(f"The 95% interval for the {week} is {lower:,.0f} to {upper:,.0f} cases.")
    if isinstance(result, SharedFit):
        return caveats
    if result.week_end < result.weeks.index.unique("date").max():
        caveats.append("Too little of the later weeks is reported for a headline: their estimates extend the trend.")
    if not (scores := score_record(result.record)):
        return [*caveats, "No past nowcast can be checked yet, because too few of its cases have been reported."]
    record_sentence = (
        f"Past nowcasts of these data ({len(result.record)}) were off by {scores['nowcast_error']:.0%}, and the counts "
        f"as they stood by {scores['reported_error']:.0%}. Their 95% intervals covered {scores['coverage_95']:.0%}."
    )
    return [*caveats, record_sentence]


def score_record(record: pd.DataFrame) -> dict[str, float]:
    """Return the errors of `record`, as shares of the summed outcomes, and its coverage. It is empty without cases."""
    outcomes = record["reported_now"]
    if not outcomes.sum():
        return {}
    return {
        "nowcast_error": float((record["estimate"] - outcomes).abs().sum() / outcomes.sum()),
        "reported_error": float((record["reported_then"] - outcomes).abs().sum() / outcomes.sum()),
        "coverage_95": float(outcomes.between(record["lower"], record["upper"]).mean()),
    }


def outputs(result: Fit | SharedFit, _thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run nowcast` writes for `result`."""
    week = _get_headline_week(result)
    tables = {"nowcast": _build_quantile_table(result.weeks)}
    scores = {}
    if isinstance(result, Fit):
        tables["record"] = result.record
        scores = score_record(result.record)
    return Outputs(
        headline=format_headline(result),
        caveats=format_caveats(result),
        tables=tables,
        shapes={},
        diagnostics={
            "week_end": result.week_end.date(),
            "trend": result.trend.value,
            "estimated_cases": _round_count(week["expected"]),
            "reported_cases": _round_count(week["reported"]),
            **scores,
        },
        seed=0 if result.has_delays else None,
    )


def _round_count(count: float) -> float | None:
    """Return `count` as an integer, or None for NaN. `SUPPRESSED` stays."""
    if np.isnan(count):
        return None
    return count if count == SUPPRESSED else round(count)


def _get_headline_week(result: BaseFit) -> pd.Series:
    return result.weeks.xs((NowcastLevel.TOTAL.value, TOTAL_KEY, result.week_end))


def _build_quantile_table(weeks: pd.DataFrame) -> pd.DataFrame:
    """Return `weeks` with a row per quantile. A key that another level also uses gets its level as a prefix."""
    quantiles = weeks.columns.drop(["reported", "expected"]).tolist()
    table = weeks.reset_index()
    area_keys = table["area"][table["level"] == NowcastLevel.AREA]
    table["area"] = qualify_keys(table, area_keys)
    rows = table.loc[table.index.repeat(len(quantiles)), ["area", "date", "reported", "expected", "level"]]
    rows.insert(3, "quantile", np.tile(quantiles, len(table)))
    rows.insert(4, "value", table[quantiles].to_numpy().ravel())
    return rows.round({"expected": 1}).set_index("area")
