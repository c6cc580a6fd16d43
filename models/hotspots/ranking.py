"""The selection and order of the priority list, the column `act_rank`."""

import numpy as np
import pandas as pd

from epicarta.models.hotspots.recent import MIN_REPORTED_CASE_COUNT
from epicarta.models.hotspots.risk import ALERT_STATUSES, Status
from epicarta.models.hotspots.thresholds import Rule

MIN_EXPECTED_CASES = 0.5  # in the forecast, for a cluster to be ranked
MIN_LIST_LENGTH = 10


def rank_clusters(metrics: pd.DataFrame, statuses: pd.Categorical, rule: Rule) -> pd.Series:
    """Return the `act_rank` under `rule` of each row of the `metrics` of one date, or NA if it is not listed.

    The paper's rule ranks all clusters whose `statuses` are not normal by their expected cases. The risk index is not
    used because it does not predict cases.
    """
    expected_cases = metrics["expected_next_14_days"].to_numpy()
    if rule is Rule.PAPER:
        order = np.argsort(-expected_cases, kind="stable")
        is_listed = (statuses != Status.NORMAL) & (expected_cases >= MIN_EXPECTED_CASES)
    else:
        order = np.lexsort([-expected_cases, -metrics["expected_incidence"].to_numpy()])  # NaN sorts last
        is_listed = _select_recent_priorities(metrics, statuses, order)
    listed_rows = order[is_listed[order]]
    ranks = np.zeros(len(metrics), np.int64)
    ranks[listed_rows] = np.arange(1, len(listed_rows) + 1)
    return pd.Series(pd.arrays.IntegerArray(ranks, ranks == 0), metrics.index, name="act_rank")


def where_to_act(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table`, from `classify`, that have an `act_rank`, in its order."""
    return table[table["act_rank"].notna()].sort_values("act_rank")


def _select_recent_priorities(metrics: pd.DataFrame, statuses: pd.Categorical, order: np.ndarray) -> np.ndarray:
    """Return the mask of the alerts and, if there is one or an epidemic, of the first clusters in `order`."""
    is_listed = np.asarray(statuses.isin(ALERT_STATUSES))
    if is_listed.any() or metrics["is_epidemic"].any():
        recent_cases = np.nan_to_num(metrics["recent_cases"].to_numpy()) + metrics["cases_since"].to_numpy()
        candidate_rows = order[recent_cases[order] >= MIN_REPORTED_CASE_COUNT]
        is_listed[candidate_rows[:MIN_LIST_LENGTH]] = True
    return is_listed
