"""The headline, caveat and output files of a replay."""

import pandas as pd

from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.models.common.outputs import Outputs
from epicarta.models.replay.analysis import Fit
from epicarta.models.replay.backtest import TRANSITION_PERIOD_COUNT, Backtest, classify
from epicarta.models.replay.redaction import SharedFit

WITHHELD_MESSAGE = "The replay uses exact counts, so it is no part of the shared view."


def format_caveat(result: Fit) -> str:
    """Return the sentence that states which reports the snapshots of `result` include."""
    noun = result.latest.period.analysis_period.noun
    if result.has_report_history:
        return f"Each {noun}’s clusters leave out the cases that are known to have been reported later."
    return f"Each {noun}’s clusters come from the cases up to that {noun}, but with reports that arrived later."


def format_headline(backtest: Backtest) -> str:
    """Return up to three sentences on `backtest`: its alert rate, the share followed by growth, and the lead time."""
    metrics = backtest.metrics
    period = backtest.period
    if backtest.weekly_counts.empty:
        return f"There is no whole {period.noun} to replay yet."
    prefix = f"In the last {period.format_count(len(backtest.weekly_counts))} these thresholds would have raised"
    if backtest.alerts.empty:
        return f"{prefix} no alert."
    decimals = 1 if metrics.alerts_per_week >= 1 else 2
    sentences = [f"{prefix} {metrics.alerts_per_week:,.{decimals}f} alerts a {period.noun}."]
    if pd.notna(metrics.share_grew):
        sentences.append(
            f"{metrics.share_grew:.0%} were followed by growth, "
            f"against {metrics.share_grew_of_all_clusters:.0%} of all clusters with recent cases."
        )
    if pd.notna(metrics.median_days_to_peak):
        sentences.append(f"The median alert came {_format_lead_time(backtest)} the local peak.")
    return " ".join(sentences)


def format_findings(backtest: Backtest) -> list[str]:
    """Return a sentence on the priority list of `backtest` and one on its emerging clusters, where they have data."""
    metrics = backtest.metrics
    period = backtest.period
    findings = []
    if pd.notna(metrics.share_of_best):
        findings.append(
            f"The first places of the priority list went on to have {metrics.share_of_best:.0%} of the incidence of "
            f"the best possible ones. Sorting by last {period.noun}’s rate gave {metrics.sorting_share_of_best:.0%}."
        )
    if metrics.emerging_count:
        base_rate = metrics.share_normal_became_hot
        comparison = f", against {base_rate:.0%} of normal ones" if pd.notna(base_rate) else ""
        findings.append(
            f"{metrics.share_emerging_became_hot:.0%} of the emerging clusters (of {metrics.emerging_count:,}) became "
            f"hot spots within {period.format_count(TRANSITION_PERIOD_COUNT)}{comparison}."
        )
    return findings


def outputs(result: Fit | SharedFit, thresholds: hotspots.Thresholds) -> Outputs:
    """Return what `epicarta run replay` writes for `result` under `thresholds`."""
    name_tables = {"names": result.names.to_frame("name")}
    if isinstance(result, SharedFit):
        return Outputs(headline=WITHHELD_MESSAGE, caveats=[], tables=name_tables, shapes={}, diagnostics={})
    resolved_thresholds = result.latest.resolve_thresholds(thresholds)
    backtest = classify(result, resolved_thresholds)
    metrics = {name: None if pd.isna(value) else value for name, value in backtest.metrics._asdict().items()}
    return Outputs(
        headline=" ".join([format_headline(backtest), *format_findings(backtest)]),
        caveats=[format_caveat(result)],
        tables={"alerts": backtest.alerts.set_index("date"), "weeks": backtest.weekly_counts, **name_tables},
        shapes={},
        diagnostics={"thresholds": resolved_thresholds._asdict(), **metrics, "period": backtest.period.noun},
    )


def _format_lead_time(backtest: Backtest) -> str:
    """Return the median lead time as a phrase. It is a lower bound if a right-censored value could still raise it."""
    lead_days = backtest.metrics.median_days_to_peak
    censored_days = backtest.alerts["days_to_peak"][backtest.alerts["peak_passed"] == 0]
    is_lower_bound = censored_days.le(lead_days).any()
    unit = Period.DAY if backtest.period is Period.WEEK else backtest.period
    unit_count = round(abs(lead_days) / unit.days)
    if unit_count == 0:
        return "no later than" if is_lower_bound else "at"
    duration = unit.format_count(unit_count)
    if lead_days > 0:
        return f"at least {duration} before" if is_lower_bound else f"{duration} before"
    return f"at most {duration} after" if is_lower_bound else f"{duration} after"
