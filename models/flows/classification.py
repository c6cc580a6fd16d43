"""Apply a probability threshold to a fitted forecast. These functions take milliseconds."""

from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.models.flows.analysis import Fit
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.node_mapping import Level
from epicarta.models.flows.settings import Thresholds


class Outcome(StrEnum):
    """The prediction for a pair in a period, compared with the observation."""

    HIT = "hit"
    MISS = "miss"
    FALSE_ALARM = "false alarm"
    EXPECTED = "expected"  # predicted, and the observation is unknown
    NONE = "none"  # neither predicted nor observed


def classify(result: Fit, thresholds: Thresholds | None = None, period: int | None = None) -> pd.DataFrame:
    """Return the pairs of `result` that are at risk or have a flow in `period`, by default the forecast period.

    The columns are `source` and `target` (indices of `result.places`), the infectious `cases`, `probability`, and the
    `outcome` under `thresholds`. The table is empty if `result` has no forecast.
    """
    if period is None:
        period = len(result.dates)
    if result.forecast:
        start, stop = result.panel.rows["period"].searchsorted([period, period + 1])
        rows = result.panel.rows.iloc[start:stop]
        probabilities = result.forecast.probabilities[start:stop]
    else:
        rows = result.panel.rows.iloc[:0]
        probabilities = np.empty(0, np.float32)

    is_predicted = probabilities >= np.float32(result.resolve_threshold(thresholds or Thresholds()))
    labels = rows["flow"].to_numpy()
    has_flow = labels == 1
    # In an incomplete period, a flow may still be reported.
    has_no_flow = (labels == 0) & (period < result.panel.complete_period_count)
    conditions = [is_predicted & has_flow, has_flow, is_predicted & has_no_flow, is_predicted]  # in `Outcome` order
    codes = np.select(conditions, range(len(conditions)), len(conditions))
    outcomes = pd.Categorical.from_codes(codes, [outcome.value for outcome in Outcome])
    return rows[ENDPOINTS].assign(cases=rows["infectious"], probability=probabilities, outcome=outcomes)


def aggregate_routes(result: Fit, thresholds: Thresholds, level: Level, period: int | None = None) -> pd.DataFrame:
    """Aggregate `classify(result, thresholds, period)` by route, which is a pair of nodes at `level`, and by outcome.

    Return `source`, `target`, `outcome`, the number of `flows`, their mean `probability` and their total `cases`,
    sorted by descending `flows`. Pairs with the outcome `NONE` are omitted.
    """
    pairs = classify(result, thresholds, period)
    pairs = result.node_mapping.map_endpoints(pairs[pairs["outcome"] != Outcome.NONE], level)
    by_route = pairs.groupby([*ENDPOINTS, "outcome"], as_index=False)
    routes = by_route.agg(flows=("cases", "size"), probability=("probability", "mean"), cases=("cases", "sum"))
    tie_breaker = "probability" if period is None else "cases"
    return routes.sort_values(["flows", tie_breaker], ascending=False)
