import numpy as np
import pandas as pd
import pytest

from epicarta.models import hotspots
from epicarta.models.hotspots import Status
from tests.support.factories import POINTS, create_dataset, simulate_outbreak
from tests.support.strips import create_strip_dataset


@pytest.mark.parametrize(
    ("statuses", "expected_headline"),
    [
        ([Status.ACTIVE, Status.HIGH_RISK], "2 hot spots are active, 1 of them at high risk."),
        ([Status.ACTIVE, Status.ACTIVE], "2 hot spots are active."),
        ([Status.HIGH_RISK], "One hot spot is active and at high risk."),
        ([Status.ACTIVE, Status.EMERGING], "One hot spot is active."),
        ([Status.EMERGING], "No hot spot is active, but 1 is emerging."),
        ([Status.EMERGING, Status.EMERGING], "No hot spot is active, but 2 are emerging."),
        ([Status.SPENT], "No hot spot is active."),
        ([Status.NORMAL], "Nothing stands out."),
    ],
)
def test_headline_reports_status_counts(paper_fit, statuses, expected_headline):
    table = pd.DataFrame({"status": pd.Categorical(statuses, list(Status))})
    assert hotspots.headline(paper_fit, table, ranked=table.head(0)) == expected_headline


@pytest.mark.parametrize(
    ("last_levels", "expected_clause"),
    [
        ([400, 500], "Cases are widespread: rising in most areas"),
        ([1600, 1600], "Cases are widespread: high in most areas"),
        ([2400, 1600], "Cases are widespread: high in most areas, and falling overall"),
    ],
)
def test_widespread_verdict_still_names_worst_area(tmp_path, last_levels, expected_clause):
    counts = np.outer([400] * 20 + last_levels, [1, 1, 1, 1.2, 1, 1])
    verdict = hotspots.format_verdict(hotspots.fit(create_strip_dataset(tmp_path, counts, 7)))
    expected_advice = "Act first in Area A03, where the highest incidence is expected."
    assert verdict == f"{expected_clause}, with no distinct hot spot. {expected_advice}"


def test_local_outbreaks_are_not_widespread(outbreak_fit):
    verdict = hotspots.format_verdict(outbreak_fit)
    assert verdict == "2 hot spots are active, 1 of them at high risk. Act first in Area A00."


def test_unlocated_recent_cases_are_not_taken_for_zero(tmp_path):
    cases = simulate_outbreak(50, 10, 600, peak_day=40).query("date <= '2021-04-11'")
    cases.loc[cases["date"] > "2021-04-01", ["lat", "lon"]] = np.nan
    result = hotspots.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS))
    assert hotspots.format_verdict(result) == "Most recent cases have no location, so hot spots may be missed."
    assert Status.SPENT not in hotspots.classify(result)["status"].tolist()


def test_data_shorter_than_week_give_no_all_clear(tmp_path):
    result = hotspots.fit(create_strip_dataset(tmp_path, np.full((3, 4), 9.0)))
    assert hotspots.format_verdict(result) == "No week has complete counts to judge."
