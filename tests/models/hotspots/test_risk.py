import numpy as np
import pandas as pd
import pytest

from epicarta.models.hotspots import ResolvedThresholds, Status, assign_statuses
from epicarta.models.hotspots.risk import compute_risk_index


def test_risk_index_adds_ratio_term_only_above_four_times_fitted_cases():
    # B = 10 N / (N + F) exceeds 8 only if N > 4 F.
    observed = np.array([110.0, 90, 400, 900])
    np.testing.assert_allclose(compute_risk_index(observed, np.full(4, 100.0)), [10, -10, 300, 809])


@pytest.mark.parametrize(
    ("density", "activity", "risk_index", "cases", "recent_cases", "expected_status"),
    [
        (201, 0.5, 12, 10, 1, Status.HIGH_RISK),
        (201, 1.1, 12, 10, 1, Status.HIGH_RISK),
        (201, 0.5, 11, 10, 1, Status.ACTIVE),
        (201, 0.5, 12, 9, 1, Status.ACTIVE),
        (201, 0.85, 0, 50, 5, Status.SPENT),
        (201, 0.5, 50, 50, 0, Status.SPENT),
        (200, 0.5, 21, 10, 1, Status.EMERGING),
        (200, 0.5, 20, 10, 1, Status.NORMAL),
        (200, 0.5, 21, 9, 1, Status.NORMAL),
        (200, 0.5, 21, 10, 0, Status.NORMAL),
        (np.nan, np.nan, np.nan, np.nan, np.nan, Status.NORMAL),
    ],
)
def test_assign_statuses_at_threshold_boundaries(density, activity, risk_index, cases, recent_cases, expected_status):
    metrics = pd.DataFrame(
        [[density, activity, risk_index, cases, recent_cases]],
        columns=["density", "activity", "risk_index", "cases", "cases_last_14_days"],
    ).assign(has_no_recent_case=recent_cases == 0)
    thresholds = ResolvedThresholds(density=200, activity=0.85, risk_hot=11, risk_other=20)
    assert assign_statuses(metrics, thresholds)[0] == expected_status
