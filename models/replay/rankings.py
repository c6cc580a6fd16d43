"""Scores the priority list, and the list sorted by last week's rate, against the incidence that followed."""

import numpy as np
import pandas as pd

from epicarta.models import hotspots

MAX_LIST_LENGTH = 10
MAX_LISTED_SHARE = 0.25  # of the clusters; a list of nearly all of them would score 1 in any order
SCORE_COLUMNS = ["list_length", "share_of_best", "sorting_share_of_best"]


def sort_by_recent_rate(history: pd.DataFrame) -> pd.Series:
    """Return the rank by reported rate in the last period of each row of `history` in the head of its date's list.

    Other rows, and those without a case, are NaN. The head has `MAX_LIST_LENGTH` rows, or `MAX_LISTED_SHARE` of all.
    """
    rates = (history["recent_cases"] / history["exposure"]).where(history["recent_cases"] > 0)
    ranks = pd.Series(np.nan, history.index)
    for _, date_rates in rates.groupby(history["date"]):
        head_index = date_rates.dropna().nlargest(_get_head_length(len(date_rates))).index
        ranks.loc[head_index] = np.arange(1, len(head_index) + 1)
    return ranks


def score_rankings(history: pd.DataFrame, rule: hotspots.Rule, sorting_ranks: pd.Series) -> pd.DataFrame:
    """Return `SCORE_COLUMNS` for each date of `history` on which `rule` lists a cluster and cases followed.

    A score is the following incidence of the first `list_length` clusters, over that of the best possible ones.
    `history` has a `status`. `sorting_ranks` is from `sort_by_recent_rate`.
    """
    scores = {}
    for day, metrics in history.groupby("date"):
        outcomes = (metrics["next_cases"] / metrics["exposure"]).dropna()
        act_ranks = hotspots.rank_clusters(metrics, metrics["status"].array, rule)
        listed_index = act_ranks[outcomes.index].dropna().nsmallest(_get_head_length(len(metrics))).index
        sorted_index = sorting_ranks[outcomes.index].dropna().nsmallest(len(listed_index)).index
        best_total = outcomes.nlargest(len(listed_index)).sum()
        if best_total > 0:
            shares = [outcomes[index].sum() / best_total for index in (listed_index, sorted_index)]
            scores[day] = [len(listed_index), *shares]
    return pd.DataFrame.from_dict(scores, "index", float, SCORE_COLUMNS)


def _get_head_length(cluster_count: int) -> int:
    return int(np.clip(cluster_count * MAX_LISTED_SHARE, 1, MAX_LIST_LENGTH))
