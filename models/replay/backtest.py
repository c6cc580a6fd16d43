"""What a set of thresholds would have flagged in the replayed weeks, beside the rule "sort by last week's rate"."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.models.hotspots import Status
from epicarta.models.replay.analysis import Fit
from epicarta.models.replay.outcomes import OUTCOME_COLUMNS
from epicarta.models.replay.rankings import score_rankings, sort_by_recent_rate

TRANSITION_PERIOD_COUNT = 4  # after which a cluster that has not become a hot spot counts as a false alert
ALERT_COLUMNS = [
    *("cases", "cases_last_14_days", "density", "activity", "risk_index"),
    *OUTCOME_COLUMNS,
    *("date", "name", "status", "recent_cases", "incidence", "growth"),
]


class BacktestMetrics(NamedTuple):
    """Summary statistics, under their keys in summary.json. Each is NaN if no row has a known value.

    Those with the prefix `sorting` are for the clusters with the highest reported rate in the last period.
    """

    alerts_per_week: float
    share_grew: float
    share_grew_of_all_clusters: float  # the base rate, among clusters with a case in the last 14 days
    median_days_to_peak: float
    share_of_best: float  # the mean of `score_rankings`
    sorting_alerts_per_week: float
    sorting_share_grew: float
    sorting_median_days_to_peak: float
    sorting_share_of_best: float
    emerging_count: int  # clusters that began to emerge at least `TRANSITION_PERIOD_COUNT` periods before the end
    share_emerging_became_hot: float
    share_normal_became_hot: float  # the base rate, among normal clusters with a case in the last 14 days


@dataclass(frozen=True, eq=False)
class Backtest:
    """The alerts of the replayed weeks, fortnights or months, and their outcomes.

    `weekly_counts` has the `alerts` of each, split into `grew`, `did_not_grow` and `not_known`, and then the columns
    of `score_rankings`.
    """

    period: Period
    alerts: pd.DataFrame  # the rows of `Fit.history` that raised an alert
    weekly_counts: pd.DataFrame
    metrics: BacktestMetrics


def classify(result: Fit, thresholds: hotspots.RuleThresholds) -> Backtest:
    """Return the backtest of `thresholds` on the history of `result`.

    A cluster raises an alert when it is high risk, active or emerging, and was none of these a period earlier. Under
    sorting, it raises one when it enters the head of the list.
    """
    history = result.history.assign(status=hotspots.assign_statuses(result.history, thresholds))
    is_replayed = history["date"].isin(result.weeks).to_numpy()
    is_flagged = history["status"].isin(hotspots.ALERT_STATUSES).to_numpy()
    alerts = history[_find_onsets(history, is_flagged) & is_replayed]
    sorting_ranks = sort_by_recent_rate(history)
    sorting_alerts = history[_find_onsets(history, sorting_ranks.notna().to_numpy()) & is_replayed]

    rule = hotspots.Rule.RECENT if isinstance(thresholds, hotspots.RecentThresholds) else hotspots.Rule.PAPER
    scores = score_rankings(history[is_replayed], rule, sorting_ranks).reindex(result.weeks)
    weekly_counts = _count_alerts(alerts, result.weeks).join(scores)

    has_recent_case = is_replayed & (history["cases_last_14_days"] > 0)
    became_hot = _find_transitions(history, result.weeks)
    emerging_outcomes = became_hot[alerts.index[alerts["status"] == Status.EMERGING]]
    metrics = BacktestMetrics(
        alerts_per_week=weekly_counts["alerts"].mean(),
        share_grew=alerts["grew"].mean(),
        share_grew_of_all_clusters=history["grew"][has_recent_case].mean(),
        median_days_to_peak=alerts["days_to_peak"].dropna().quantile(0.5),
        share_of_best=scores["share_of_best"].mean(),
        sorting_alerts_per_week=_count_alerts(sorting_alerts, result.weeks)["alerts"].mean(),
        sorting_share_grew=sorting_alerts["grew"].mean(),
        sorting_median_days_to_peak=sorting_alerts["days_to_peak"].dropna().quantile(0.5),
        sorting_share_of_best=scores["sorting_share_of_best"].mean(),
        emerging_count=int(emerging_outcomes.count()),
        share_emerging_became_hot=emerging_outcomes.mean(),
        share_normal_became_hot=became_hot[has_recent_case & (history["status"] == Status.NORMAL)].mean(),
    )
    alert_table = alerts[ALERT_COLUMNS].assign(became_hot_spot=emerging_outcomes.reindex(alerts.index))
    return Backtest(result.latest.period.analysis_period, alert_table, weekly_counts, metrics)


def _find_onsets(history: pd.DataFrame, is_flagged: np.ndarray) -> np.ndarray:
    """Return the mask of the rows of `history` that are flagged, and whose cluster was not a period earlier."""
    return np.asarray(is_flagged & ~_shift_flags(history, is_flagged, -1))


def _find_transitions(history: pd.DataFrame, weeks: pd.DatetimeIndex) -> pd.Series:
    """Return 1 for each row of `history` whose cluster is a hot spot in one of the next periods, and otherwise 0.

    A row is NaN unless `TRANSITION_PERIOD_COUNT` of `weeks` follow it. Counting early successes would bias the share.
    """
    is_hot_spot = history["status"].isin(hotspots.HOT_SPOT_STATUSES).to_numpy()
    later_flags = [_shift_flags(history, is_hot_spot, offset) for offset in range(1, TRANSITION_PERIOD_COUNT + 1)]
    became_hot = pd.Series(np.any(later_flags, axis=0), history.index, float)
    return became_hot.where(history["date"].isin(weeks[:-TRANSITION_PERIOD_COUNT]))


def _shift_flags(history: pd.DataFrame, flags: np.ndarray, period_offset: int) -> np.ndarray:
    """Return the `flags` of each row's cluster `period_offset` periods later, or False if `history` lacks that row."""
    cell_indices = history["cell_index"].to_numpy()
    return np.isin(cell_indices + period_offset, cell_indices[flags])


def _count_alerts(alerts: pd.DataFrame, weeks: pd.DatetimeIndex) -> pd.DataFrame:
    growth = alerts["grew"]
    indicators = pd.DataFrame(
        {"alerts": 1, "grew": growth == 1, "did_not_grow": growth == 0, "not_known": growth.isna()}
    )
    return indicators.groupby(alerts["date"]).sum().reindex(weeks, fill_value=0)
