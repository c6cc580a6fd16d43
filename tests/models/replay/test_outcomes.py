import pandas as pd
import pytest

from epicarta.models.disclosure import KM_PER_DEGREE
from epicarta.models.replay.outcomes import OutcomeEvaluator
from tests.support.factories import MONDAY, POINTS, create_dataset
from tests.support.replays import build_unit_ellipses

CASE_DAYS_BY_EAST_KM = {1.9: [5, 20, 21, 30, 30, 30], 2.1: [10] * 9, 50: [0, 5, 6, 20, 60]}


@pytest.fixture(scope="module")
def evaluator(tmp_path_factory):
    rows = [
        (MONDAY + pd.Timedelta(days=day), 0.001, east_km / KM_PER_DEGREE)
        for east_km, days in CASE_DAYS_BY_EAST_KM.items()
        for day in days
    ]
    cases = pd.DataFrame(rows, columns=["date", "lat", "lon"])
    return OutcomeEvaluator(create_dataset(tmp_path_factory.mktemp("points"), {"cases.csv": cases}, cases=POINTS))


def test_outcomes_count_cases_within_two_standard_deviations(evaluator):
    outcomes = evaluator.compute_outcomes(build_unit_ellipses(0, 50), MONDAY, MONDAY + pd.Timedelta(days=13))
    # The first weeks with the most cases are days 24 to 30 and 0 to 6, with the midpoints 27 and 3.
    assert outcomes.to_dict("list") == {
        "grew": [1, 0],
        "days_to_peak": [27 - 13, 3 - 13],
        "peak_passed": [1, 1],
        "next_cases": [2, 1],
    }


def test_outcomes_are_nan_without_full_growth_window(evaluator):
    outcomes = evaluator.compute_outcomes(build_unit_ellipses(0), MONDAY, MONDAY + pd.Timedelta(days=47))
    assert outcomes.isna().all(axis=None)
