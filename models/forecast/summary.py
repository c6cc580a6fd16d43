"""The table of areas, the headline, the caveats and the output tables of a forecast."""

from functools import lru_cache

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.forecast.analysis import BaseFit, Fit
from epicarta.models.forecast.backtest import average_backtest
from epicarta.models.forecast.classification import LIKELY_PROBABILITY, build_area_table, compute_verdicts
from epicarta.models.forecast.quantiles import HUB_LEVELS
from epicarta.models.forecast.redaction import SharedFit
from epicarta.models.forecast.settings import HORIZONS, Thresholds
from epicarta.models.nowcast.series import NowcastLevel

HUB_COLUMNS = ["horizon", "target_end_date", "location", "output_type", "output_type_id", "value", "target", "level"]
TARGET_PREFIXES = {Period.WEEK: "wk", Period.FORTNIGHT: "fortnight", Period.MONTH: "month"}


def classify(result: Fit | SharedFit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return one row for each area of `result`, at the horizon of `thresholds`.

    `last_week`, `median`, `lower` and `upper` (the 80% interval) are counts. `rate` is the median per 100,000.
    `last_week` is the nowcast's estimate if there is one, and `last_week_reported` is that week's count so far. The
    other columns are those of `compute_verdicts`. A `SharedFit` has them at the incidence that it was redacted for.
    """
    thresholds = thresholds or Thresholds()
    if isinstance(result, SharedFit):
        verdicts = result.verdicts[thresholds.horizon]
    else:
        verdicts = compute_verdicts(result, thresholds.horizon, result.resolve_incidence(thresholds))
    return build_area_table(result, thresholds.horizon, verdicts)


@lru_cache(maxsize=32)
def summarize_backtest(result: Fit, *index_levels: str) -> pd.DataFrame:
    """Return `average_backtest` of `result` by `index_levels`."""
    return average_backtest(result.backtest, *index_levels)


def build_hub_table(result: BaseFit) -> pd.DataFrame:
    """Return the areas' quantiles of `result` in the hubverse format. A shared count may be `SUPPRESSED`."""
    return _convert_to_hub_format(result.area_quantiles, result)


def build_total_hub_table(result: BaseFit) -> pd.DataFrame:
    """Return `build_hub_table` for the groups and the whole of `result`, with a column `level`."""
    return _convert_to_hub_format(result.totals.rename_axis(index={"key": "location"}), result)


def summarize_totals(result: BaseFit, horizon: int) -> pd.DataFrame:
    """Return the `median` and 80% interval of the whole and then each group of `result` at `horizon`, if known."""
    table = result.totals.loc[horizon, [0.5, 0.1, 0.9]].set_axis(["median", "lower", "upper"], axis="columns")
    return table.dropna().sort_values(["level", "median"], ascending=False, kind="stable")


def format_headline(result: Fit | SharedFit, table: pd.DataFrame, thresholds: Thresholds) -> str:
    """Return the forecast of the whole, and the areas of `table`, `classify` of `result`, that exceed `thresholds`."""
    target_week = result.format_target_week(thresholds.horizon)
    exceedance = _format_exceedance(result, table, result.resolve_incidence(thresholds))
    totals = summarize_totals(result, thresholds.horizon)
    if NowcastLevel.TOTAL not in totals.index:
        return f"{exceedance} in {target_week}."
    expectation = format_expectation(result, *totals.loc[NowcastLevel.TOTAL].iloc[0])
    return f"Expected in {target_week}: {expectation}. {exceedance}."


def format_expectation(result: Fit | SharedFit, median: float, lower: float, upper: float) -> str:
    """Return the counts `median`, `lower` and `upper` of `result` as in `40 cases (25 to 70)`."""
    format_count = result.disclosure.format_count if isinstance(result, SharedFit) else "{:,.0f}".format
    interval = format_count(upper) if upper == SUPPRESSED else f"{format_count(lower)} to {format_count(upper)}"
    noun = result.settings.outcome.removesuffix("s") if median == 1 else result.settings.outcome
    return f"{format_count(median)} {noun} ({interval})"


def build_caveats(result: Fit | SharedFit) -> list[str]:
    """Return the caveats of `result`. The first compares its backtest with the baseline."""
    noun = result.period.noun
    start_week = result.format_week(result.start_date)
    caveats = [
        _format_backtest_caveat(result),
        "It follows recent trends and earlier seasons, and cannot foresee a new outbreak, a new measure or a holiday.",
    ]
    if result.has_nowcast:
        caveats.append(f"It starts from an estimate for {start_week}, which is still being reported.")
    elif result.start_date < result.as_of:
        caveats.append(f"It starts from {start_week}, since later days are incomplete or unknown.")
    is_suppressed = result.reported_history.iloc[-1] == SUPPRESSED
    if missing_count := (np.isnan(result.quantiles[0, :, 0]) & ~is_suppressed).sum():
        caveats.append(f"Areas with no forecast, since their last {noun} is not known: {missing_count:,}.")
    if isinstance(result, SharedFit) and is_suppressed.any():
        reason = f"their count in {result.format_last_week()} is under {result.disclosure.min_count}"
        caveats.append(f"Areas whose forecast is not shown, since {reason}: {is_suppressed.sum():,}.")
    return caveats


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return the text and the tables that `epicarta run forecast` writes for `result` at `thresholds`."""
    table = classify(result, thresholds)
    horizon_scores = get_horizon_scores(result)
    tables = {
        "forecast": build_hub_table(result),
        "totals": build_total_hub_table(result),
        "areas": table,
        "backtest": horizon_scores,
    }
    if isinstance(result, Fit):
        tables |= {
            "backtest": summarize_backtest(result, "reference_date", "horizon"),
            "record": summarize_backtest(result, "level", "horizon", "size"),
            "scores": result.scores,
            "weights": result.weights,
        }
    return Outputs(
        headline=format_headline(result, table, thresholds),
        caveats=build_caveats(result),
        tables=tables,
        shapes={"areas": None},
        diagnostics={
            "incidence": result.resolve_incidence(thresholds),
            "backtest": horizon_scores.replace(np.nan, None).to_dict("index"),
            "period": result.period.noun,
        },
    )


def get_horizon_scores(result: Fit | SharedFit) -> pd.DataFrame:
    """Return the backtest scores of `result` by horizon. A `SharedFit` has the lower bounds of their classes."""
    return result.backtest_classes if isinstance(result, SharedFit) else summarize_backtest(result, "horizon")


def _format_exceedance(result: BaseFit, table: pd.DataFrame, incidence: float) -> str:
    likely_areas = table[table["probability"] >= LIKELY_PROBABILITY]
    predicate = f"likely to pass {result.format_incidence(incidence)}"
    qualifier = ""
    if isinstance(result, SharedFit) and (table["last_week_reported"] == SUPPRESSED).any():
        qualifier = f" with {result.disclosure.min_count} or more last {result.period.noun}"
    if likely_areas.empty:
        return f"No area{qualifier} is {predicate}"
    if len(likely_areas) == 1:
        return f"{likely_areas['name'].iloc[0]} is {predicate}"
    return f"{len(likely_areas):,} areas{qualifier} are {predicate}"


def _convert_to_hub_format(quantiles: pd.DataFrame, result: BaseFit) -> pd.DataFrame:
    """Return the `HUB_LEVELS` of `quantiles`, whose index has `horizon` and `location`, as one row for each count."""
    quantiles = quantiles.loc[:, quantiles.columns.isin(HUB_LEVELS)].rename_axis(columns="output_type_id")
    table = quantiles.stack().dropna().reset_index(name="value")
    target_dates = {horizon: result.get_target_date(horizon) for horizon in HORIZONS}
    table = table.assign(
        target_end_date=table["horizon"].map(target_dates),
        output_type="quantile",
        value=table["value"].astype("Int64") if isinstance(result, Fit) else table["value"],
        target=f"{TARGET_PREFIXES[result.period]} inc {result.settings.outcome}",
    )
    return table.filter(HUB_COLUMNS).set_axis(pd.Index([result.as_of] * len(table), name="reference_date"))


def _format_backtest_caveat(result: Fit | SharedFit) -> str:
    noun = result.period.noun
    is_shared = isinstance(result, SharedFit)
    relative_wis = get_horizon_scores(result)["relative_wis"].dropna()
    if relative_wis.empty:
        return f"There are too few {noun}s with cases to test the forecast on."
    worse_scores = relative_wis[relative_wis >= 1 if is_shared else relative_wis > 1]
    if worse_scores.empty:
        gain = "" if is_shared else f"{1 - relative_wis.iloc[0]:.0%} "
        return f"In the backtest, its error a {noun} ahead was {gain}under that of repeating last {noun}."
    horizons = ", ".join(
        str(horizon) if is_shared else f"{horizon} ({score - 1:.0%} worse)" for horizon, score in worse_scores.items()
    )
    verb = "does not beat" if is_shared else "loses to"
    return f"On these data the model {verb} repeating last {noun}, at these {noun}s ahead: {horizons}."
