"""The verdicts, headline, caveats and output files of the seasonal baselines."""

import pandas as pd

from epicarta.data.period import Period
from epicarta.models.aberrations.analysis import Fit
from epicarta.models.aberrations.classification import Status, classify, classify_latest
from epicarta.models.aberrations.mem import THRESHOLD_NAMES, Intensity
from epicarta.models.aberrations.redaction import SharedFit
from epicarta.models.aberrations.settings import Method, Thresholds
from epicarta.models.common.outputs import Outputs
from epicarta.models.common.phrases import join_names
from epicarta.models.nowcast import NowcastLevel
from epicarta.models.nowcast.series import qualify_keys

WEEK_COLUMNS = [
    "area",
    "date",
    "cases",
    "expected",
    "upper",
    "alarm",
    "level",
    "estimated_cases",
    "status",
    "method",
    "p_value",
    "q_value",
    "intensity",
    "epidemic_threshold",
]
SEASONAL_PHRASES = {
    Status.ABOVE_BASELINE: "unusually high for the time of year",
    Status.ELEVATED: "high for the time of year, but within chance",
    Status.USUAL: "usual for the time of year",
}
RECENT_PHRASES = {
    Status.ABOVE_BASELINE: "well above the recent {noun}s",
    Status.ELEVATED: "above the recent {noun}s, but within chance",
    Status.USUAL: "no jump above the recent {noun}s",
}
OTHER_PHRASES = {
    Status.EARLY_EPIDEMIC: "unusually high for the time of year, with an epidemic earlier than in any earlier season",
    Status.ABOVE_FIXED_THRESHOLD: "at or above the fixed threshold",
    Status.UNKNOWN: "",
}


def get_verdicts(result: Fit | SharedFit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return the latest verdict of each `level` and `area` of `result`. The first row is the whole dataset.

    The columns are `name`, `date`, `status`, `alarm`, `method`, `intensity`, `cases`, `estimated_cases`, `expected` and
    `upper`. A `SharedFit` has the published `thresholds` already.
    """
    return result.verdicts if isinstance(result, SharedFit) else classify_latest(result, thresholds)


def format_status(verdict: pd.Series, period: Period) -> str:
    """Return the status of a row of `get_verdicts` as a lower-case phrase, or "" if it is unknown."""
    baseline_phrases = SEASONAL_PHRASES if verdict["method"] == Method.FARRINGTON else RECENT_PHRASES
    return (baseline_phrases | OTHER_PHRASES)[verdict["status"]].format(noun=period.noun)


def format_verdict(verdict: pd.Series, period: Period) -> str:
    """Return a row of `get_verdicts` as sentences: its status, its upper limit and its MEM level. It may be empty."""
    sentences = []
    if phrase := format_status(verdict, period):
        is_seasonal = verdict["method"] == Method.FARRINGTON and verdict["upper"] >= 0
        limit = f" (up to {int(verdict['upper']):,.0f} a {period.noun} is usual)" if is_seasonal else ""
        sentences.append(f"{phrase.capitalize()}{limit}.")
    if pd.notna(verdict["intensity"]) and verdict["intensity"] != Intensity.BASELINE:
        sentences.append(f"Epidemic level: {verdict['intensity']}.")
    return " ".join(sentences)


def format_headline(result: Fit | SharedFit, thresholds: Thresholds | None = None) -> str:
    """Return the verdict on the whole dataset in the latest period of `result`, and the areas with an alarm."""
    verdicts = get_verdicts(result, thresholds)
    label = f"{result.period.noun.capitalize()} {result.latest_number}"
    if result.period is Period.MONTH:
        label = result.period.format_date(result.latest_date)
    if verdicts["date"].iloc[0] > result.latest_date:
        label = f"The {result.period.noun} that is still being reported"
    verdict = format_verdict(verdicts.iloc[0], result.period) or "No verdict for the whole dataset."
    headline = f"{label}: {verdict[0].lower()}{verdict[1:]}"
    alarms = verdicts[verdicts["alarm"] & (verdicts.index.get_level_values("level") == NowcastLevel.AREA)]
    if alarms.empty:
        return headline
    names = alarms.sort_values("cases", ascending=False, kind="stable")["name"]
    return f"{headline} {'Alarm' if len(names) == 1 else 'Alarms'} in {join_names(names.tolist()).removesuffix('.')}."


def format_caveats(result: Fit | SharedFit, thresholds: Thresholds | None = None) -> list[str]:
    """Return the caveats of `result`: a short history, late reports, and the areas without a verdict."""
    verdicts = get_verdicts(result, thresholds)
    total = verdicts.iloc[0]
    noun = result.period.noun
    caveats = []
    if total["method"] in (Method.EARS_C1, Method.EARS_C2):
        caveats.append(
            f"The baseline is seven recent {noun}s (EARS), so it shows sudden rises and not the season. A seasonal "
            "baseline needs three years of history."
        )
    if abs(total["estimated_cases"] - total["cases"]) >= 1:
        caveats.append(f"The latest {noun}s are tested with the nowcast's estimate of their final counts.")
    if (verdicts["date"] > result.latest_date).any():
        caveats.append(f"A {noun} that is still being reported has an alarm on the cases reported so far.")
    is_area = verdicts.index.get_level_values("level") == NowcastLevel.AREA
    if unknown_count := (verdicts["status"][is_area] == Status.UNKNOWN).sum():
        reason = "unknown or under the limit" if isinstance(result, SharedFit) else "unknown"
        caveats.append(
            f"Areas without a verdict, since the history is too short or the count is {reason}: {unknown_count:,}."
        )
    return caveats


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run aberrations` writes for `result`."""
    verdicts = get_verdicts(result, thresholds)
    total = verdicts.iloc[0]
    tables = {"seasons": result.seasons.round(1)}
    if isinstance(result, SharedFit):
        tables["weeks"] = _build_output_table(_build_shared_weeks(result), WEEK_COLUMNS)
    else:
        tables["weeks"] = _build_output_table(classify(result, thresholds), WEEK_COLUMNS)
        tables["thresholds"] = _build_output_table(result.series, ["area", "level", *THRESHOLD_NAMES, "season_count"])
    return Outputs(
        headline=format_headline(result, thresholds),
        caveats=format_caveats(result, thresholds),
        tables=tables,
        shapes={},
        diagnostics={
            "date": result.latest_date.date(),
            "period": result.period.noun,
            **{name: str(total[name]) if pd.notna(total[name]) else None for name in ("status", "method", "intensity")},
            "alarm": bool(total["alarm"]),
        },
    )


def _build_shared_weeks(result: SharedFit) -> pd.DataFrame:
    """Return the shared counts of `result`, and its verdicts at their own dates, by `date`, `level` and `area`."""
    counts = result.counts.rename_axis("date").stack(["level", "area"]).rename("cases")
    verdicts = result.verdicts.drop(columns=["name", "cases", "estimated_cases"]).reset_index()
    table = counts.reset_index().merge(verdicts, how="outer", on=["date", "level", "area"])
    return table.set_index(["date", "level", "area"])


def _build_output_table(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return those of `columns` that `table` has, by series from the whole dataset to the areas, indexed by `area`."""
    rows = table.reset_index()
    rows["area"] = qualify_keys(rows, rows["area"][rows["level"] == NowcastLevel.AREA])
    series_order = pd.factorize(rows["area"])[0].argsort(kind="stable")
    return rows.iloc[series_order].filter(columns).round({"estimated_cases": 1}).set_index("area")
