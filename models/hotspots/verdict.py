"""The verdict: the sentences that head the hot-spot page, the wall and the briefing."""

from datetime import date

import pandas as pd

from epicarta.models.hotspots.priorities import build_cluster_names
from epicarta.models.hotspots.ranking import where_to_act
from epicarta.models.hotspots.result import BaseFit, Fit, classify
from epicarta.models.hotspots.risk import ALERT_STATUSES, Status
from epicarta.models.hotspots.settings import Thresholds
from epicarta.models.hotspots.thresholds import Rule
from epicarta.models.nowcast import Trend


def format_verdict(
    result: BaseFit, thresholds: Thresholds | None = None, week: date | None = None, names: pd.Series | None = None
) -> str:
    """Return the `headline` of `result` under `thresholds` in `week`, with any `names` for its clusters."""
    table = classify(result, thresholds, week)
    return headline(result, table, where_to_act(table), names, week)


def headline(
    result: BaseFit, table: pd.DataFrame, ranked: pd.DataFrame, names: pd.Series | None = None, week: date | None = None
) -> str:
    """Return the verdict for `table`, which is from `classify(result)` for `week`.

    `ranked` is `where_to_act` of the clusters that may be named. `names` overrides `build_cluster_names(result)`.
    The shared view names the analyst's first priority or none.
    """
    state = result.get_overall_state(week)
    sentences = [_format_alert_counts(result.count_statuses(table))]
    if result.rule is Rule.RECENT:
        sentences = _add_overall_state(sentences[0], state)
    if not any(sentences):
        return _format_quiet_verdict(result, table, state)
    if len(ranked) and (isinstance(result, Fit) or ranked["act_rank"].iloc[0] == 1):
        top_name = ranked["ward"].iloc[0]
        if result.is_area_level or not top_name:
            names = build_cluster_names(result) if names is None else names
            top_name = names[ranked.index[0]]
        if result.rule is Rule.RECENT and ranked["status"].iloc[0] not in ALERT_STATUSES:
            top_name += ", where the highest incidence is expected"
        sentences.append(f"Act first in {top_name.removesuffix('.')}")
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _format_quiet_verdict(result: BaseFit, table: pd.DataFrame, state: pd.Series) -> str:
    """Return the verdict for a `table` without an alert. An unknown count is no evidence that nothing stands out."""
    is_recent_rule = result.rule is Rule.RECENT
    if is_recent_rule and table["recent_cases"].isna().all():
        return f"No {result.period.analysis_period.noun} has complete counts to judge."
    if result.count_statuses(table)[Status.SPENT] or (is_recent_rule and state["is_elevated"]):
        return "No hot spot is active."
    return "Nothing stands out."


def _add_overall_state(alert_sentence: str, state: pd.Series) -> list[str]:
    """Return `alert_sentence`, which is "" without an alert, after what `state` says about the whole epidemic."""
    if state["is_mostly_unlocated"]:
        return ["Most recent cases have no location, so hot spots may be missed", alert_sentence]
    if not alert_sentence and not state["is_epidemic"]:
        return []
    spread_sentence = _format_spread(state)
    if alert_sentence:
        return [spread_sentence, alert_sentence]
    return [f"{spread_sentence or 'Cases are elevated'}, with no distinct hot spot"]


def _format_spread(state: pd.Series) -> str:
    """Return a clause that says that cases are widespread or rising in `state`, or else ""."""
    trend = Trend(state["trend"])
    if state["is_widely_high"]:
        trend_clause = f", and {trend.label} overall" if trend in (Trend.RISING, Trend.FALLING) else ""
        return f"Cases are widespread: high in most areas{trend_clause}"
    if state["is_widespread"]:
        return f"Cases are widespread: {'rising' if state['is_widely_rising'] else 'high or rising'} in most areas"
    if trend is Trend.RISING:
        return "Cases are rising overall"
    return "The latest reports show a rise" if state["has_late_rise"] else ""


def _format_alert_counts(status_counts: pd.Series) -> str:
    """Return the clause that counts the active hot spots, or else the emerging clusters, or "" if there are none."""
    high_risk_count = status_counts[Status.HIGH_RISK]
    active_count = high_risk_count + status_counts[Status.ACTIVE]
    emerging_count = status_counts[Status.EMERGING]
    if active_count > 1:
        risk_clause = f", {high_risk_count:,} of them at high risk" if high_risk_count else ""
        return f"{active_count:,} hot spots are active{risk_clause}"
    if active_count:
        return "One hot spot is active and at high risk" if high_risk_count else "One hot spot is active"
    if emerging_count:
        verb = "is" if emerging_count == 1 else "are"
        return f"No hot spot is active, but {emerging_count:,} {verb} emerging"
    return ""
