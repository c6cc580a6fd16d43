import numpy as np
import pandas as pd
import pytest

from epicarta.models import hotspots
from epicarta.models.replay.rankings import score_rankings, sort_by_recent_rate


@pytest.fixture
def history():
    """One date with 8 clusters, so a list has 2. Sorting selects the rows 1 and 0, and the rule 2 and 0."""
    columns = {
        "date": pd.Timestamp("2021-03-07"),
        "exposure": [1, 0.5, 2, 1, 1, 1, 1, 1],
        "recent_cases": [30, 20, 50, 5, 5, 5, 0, np.nan],
        "expected_incidence": [60, 50, 70, 1, 1, 1, 1, 1],
        "next_cases": [40, 5, 120, 100, 0, 0, 0, 0],
        "status": pd.Categorical([hotspots.Status.ACTIVE.value] + [hotspots.Status.NORMAL.value] * 7),
        "cases_since": 0,
        "is_epidemic": False,
    }
    table = pd.DataFrame(columns)
    return table.assign(expected_next_14_days=table["expected_incidence"] * table["exposure"])


def score_history(history):
    return score_rankings(history, hotspots.Rule.RECENT, sort_by_recent_rate(history))


def test_scores_are_shares_of_best_possible_incidence(history):
    assert sort_by_recent_rate(history).dropna().to_dict() == {0: 2, 1: 1}
    # The incidences that follow are 40, 10, 60 and 100, so the best two have 160.
    assert score_history(history).iloc[0].tolist() == [2, (60 + 40) / 160, (10 + 40) / 160]


@pytest.mark.parametrize(
    "changes", [{"next_cases": np.nan}, {"next_cases": 0}, {"status": pd.Categorical(["normal"] * 8)}]
)
def test_date_without_outcome_or_list_has_no_score(history, changes):
    assert score_history(history.assign(**changes)).empty
