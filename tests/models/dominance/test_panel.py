import numpy as np
import pandas as pd

from epicarta.models.dominance.panel import build_panel
from tests.support.dominance_panels import NullModel, simulate_null_panel


def test_build_panel_standardizes_weekday_adjusted_differences():
    counts = simulate_null_panel(0, NullModel.WEEKDAY_REPORTING, area_count=3, day_count=50)
    weekday_indicators = pd.get_dummies(counts.index.day_of_week[1:]).to_numpy(float)
    differences = np.diff(counts, axis=0)
    residuals = differences - weekday_indicators @ np.linalg.lstsq(weekday_indicators, differences)[0]
    np.testing.assert_allclose(build_panel(counts, 1).series.T, residuals / residuals.std(axis=0, ddof=1), atol=1e-12)


def test_build_panel_reports_exclusion_reasons():
    counts = simulate_null_panel(0, NullModel.INDEPENDENT_COUNTS, area_count=3).astype(float)
    counts = counts.assign(
        sparse=[1] * 9 + [0] * 113, constant=5, duplicate=2 * counts["A0000"], incomplete=counts["A0001"][:80]
    )
    assert build_panel(counts, 1).exclusion_reasons.to_dict() == {
        "A0000": "the same series as another area",
        "sparse": "under 10 cases",
        "constant": "its counts never vary",
        "duplicate": "the same series as another area",
        "incomplete": "too many missing counts",
    }
