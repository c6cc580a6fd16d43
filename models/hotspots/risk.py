"""The risk index, and the rules that assign a status to a cluster."""

from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray
from epicarta.models.hotspots.thresholds import RecentThresholds, ResolvedThresholds, RuleThresholds

MIN_RISK_CASE_COUNT = 10  # a cluster with fewer cases is never high risk or emerging


class Status(StrEnum):
    """The classification of a cluster. The values are written to the `status` column."""

    HIGH_RISK = "high-risk hot spot"
    ACTIVE = "active hot spot"
    SPENT = "spent hot spot"
    EMERGING = "emerging"
    NORMAL = "normal"


STATUS_VALUES = [status.value for status in Status]
HOT_SPOT_STATUSES = [Status.HIGH_RISK, Status.ACTIVE, Status.SPENT]
ALERT_STATUSES = [Status.HIGH_RISK, Status.ACTIVE, Status.EMERGING]
PAPER_INPUT_COLUMNS = ["cases", "cases_last_14_days", "density", "activity", "risk_index", "has_no_recent_case"]
RECENT_INPUT_COLUMNS = [
    "hot_ratio",
    "incidence",
    "growth",
    "peak_share",
    "peak_hot_ratio",
    "peak_incidence",
    "is_rising",
    "is_surging",
    "is_declining",
]
RANK_INPUT_COLUMNS = ["expected_next_14_days", "expected_incidence", "recent_cases", "cases_since", "is_epidemic"]
STATUS_INPUT_COLUMNS = [*PAPER_INPUT_COLUMNS, *RECENT_INPUT_COLUMNS, *RANK_INPUT_COLUMNS]


def compute_risk_index(observed: FloatArray, fitted: FloatArray) -> FloatArray:
    """Return the risk index of `observed` cumulative cases N against `fitted` cumulative cases F, element-wise.

    The index is A = 100 (N - F) / F, plus B = 10 / (1 + F / N) where B > 8. F is the value of the growth curve on
    the evaluation date, not its plateau.
    """
    excess_percent = 100 * (observed - fitted) / fitted
    ratio_term = 10 * observed / (observed + fitted)
    return np.where(ratio_term > 8, excess_percent + ratio_term, excess_percent)


def assign_statuses(metrics: pd.DataFrame, thresholds: RuleThresholds) -> pd.Categorical:
    """Return the `Status` value of each row of `metrics` under the rule to which `thresholds` belong.

    `metrics` has that rule's `RECENT_INPUT_COLUMNS` or `PAPER_INPUT_COLUMNS`. Its rows may be of different dates.
    """
    if isinstance(thresholds, RecentThresholds):
        conditions = _evaluate_recent_rule(metrics, thresholds)
    else:
        conditions = _evaluate_paper_rule(metrics, thresholds)
    codes = [STATUS_VALUES.index(status) for status in conditions]
    selected_codes = np.select(list(conditions.values()), codes, STATUS_VALUES.index(Status.NORMAL))
    return pd.Categorical.from_codes(selected_codes, STATUS_VALUES)


def _evaluate_recent_rule(metrics: pd.DataFrame, thresholds: RecentThresholds) -> dict[Status, np.ndarray]:
    """Return the condition of each status for the rows of `metrics`, in order of precedence."""
    values = {name: metrics[name].to_numpy() for name in RECENT_INPUT_COLUMNS}
    is_hot_spot = (values["hot_ratio"] > thresholds.ratio) & (values["incidence"] >= thresholds.incidence)
    was_hot_spot = (values["peak_hot_ratio"] > thresholds.ratio) & (values["peak_incidence"] >= thresholds.incidence)
    has_declined = values["is_declining"] & (values["peak_share"] < thresholds.peak_share)
    has_grown = values["growth"] > thresholds.growth
    return {
        Status.HIGH_RISK: is_hot_spot & values["is_rising"] & has_grown,
        Status.SPENT: (is_hot_spot | was_hot_spot) & has_declined,
        Status.ACTIVE: is_hot_spot,
        Status.EMERGING: values["is_surging"] & has_grown,
    }


def _evaluate_paper_rule(metrics: pd.DataFrame, thresholds: ResolvedThresholds) -> dict[Status, np.ndarray]:
    """Return the condition of each status for the rows of `metrics`, in order of precedence."""
    recent_cases = metrics["cases_last_14_days"].to_numpy()
    is_hot_spot = metrics["density"].to_numpy() > thresholds.density
    risk_threshold = np.where(is_hot_spot, thresholds.risk_hot, thresholds.risk_other)
    has_enough_cases = (metrics["cases"].to_numpy() >= MIN_RISK_CASE_COUNT) & (recent_cases > 0)
    is_high_risk = (metrics["risk_index"].to_numpy() > risk_threshold) & has_enough_cases
    # The negated comparison treats NaN activity (no curve yet) as active. 14 days without a case override the curve.
    is_active = ~(metrics["activity"].to_numpy() >= thresholds.activity) & ~metrics["has_no_recent_case"].to_numpy(bool)
    return {
        Status.HIGH_RISK: is_hot_spot & is_high_risk,
        Status.ACTIVE: is_hot_spot & is_active,
        Status.SPENT: is_hot_spot,
        Status.EMERGING: is_high_risk,
    }
