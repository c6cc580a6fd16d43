"""The rules that assign a status to a cluster, and their numeric thresholds."""

from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    """The definition of the clusters, the statuses and the ranking."""

    RECENT = "recent"
    PAPER = "paper"


class RecentThresholds(NamedTuple):
    """The thresholds of `Rule.RECENT`. The defaults do not depend on the data."""

    ratio: float = 1.5  # of a hot spot's incidence to the pooled incidence of all other clusters
    incidence: float = 0.0  # the minimum of a hot spot, in the fit's density unit
    growth: float = 30.0  # in percent over the baseline, for high risk and emerging
    peak_share: float = 0.6  # of the recent peak, below which a hot spot is spent


class ResolvedThresholds(NamedTuple):
    """The thresholds of `Rule.PAPER`, with every unset value taken from the preset."""

    density: float
    activity: float
    risk_hot: float  # risk index threshold for hot spots
    risk_other: float  # risk index threshold for all other clusters


RuleThresholds = RecentThresholds | ResolvedThresholds

PAPER_THRESHOLDS = ResolvedThresholds(density=196.05, activity=0.85, risk_hot=11, risk_other=20)
# The column of the cluster table to which each threshold applies. The first of each rule defines a hot spot.
THRESHOLD_COLUMNS = {
    Rule.RECENT: {name: name for name in RecentThresholds._fields},
    Rule.PAPER: {"density": "density", "activity": "activity", "risk_hot": "risk_index", "risk_other": "risk_index"},
}
