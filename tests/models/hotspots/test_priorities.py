import numpy as np
import pytest

from epicarta.models import hotspots
from epicarta.models.hotspots import Settings, Status
from tests.support.factories import POINTS, create_dataset, simulate_outbreak
from tests.support.strips import create_strip_dataset


def test_list_has_every_alert_and_ten_worst_by_expected_incidence(outbreak_fit):
    priorities = hotspots.list_priorities(outbreak_fit)
    table = hotspots.classify(outbreak_fit)
    expected_keys = {*table["expected_incidence"].nlargest(10).index, "A00", "A01", "A03"}
    assert set(priorities["key"]) == expected_keys
    assert priorities["act_rank"].tolist() == list(range(1, len(expected_keys) + 1))
    assert priorities["expected_incidence"].is_monotonic_decreasing
    np.testing.assert_allclose(priorities["expected_incidence"], 10 * priorities["expected_cases"])  # 10,000 people


def test_reason_names_count_ratio_and_baseline(outbreak_fit):
    reasons = hotspots.list_priorities(outbreak_fit)["reason"]
    assert reasons["A00"] == (
        "400 cases in the last week, 7.0 times the rate elsewhere, "
        "rising from a mean of 150 a week in the 3 weeks before."
    )
    assert reasons["A02"] == "120 cases in the last week, 1.8 times the rate elsewhere, falling."


def test_baseline_of_one_week_is_not_called_mean(tmp_path):
    counts = np.full((2, 10), 10.0)
    counts[1, 0] = 60
    priorities = hotspots.list_priorities(hotspots.fit(create_strip_dataset(tmp_path, counts, 7)), limit=1)
    assert priorities["reason"].item().endswith("rising from 10 in the week before.")


def test_paper_rule_ranks_flagged_clusters_by_expected_cases(paper_fit):
    priorities = hotspots.list_priorities(paper_fit)
    assert not priorities.empty
    assert priorities["expected_cases"].is_monotonic_decreasing
    assert Status.NORMAL not in priorities["status"].tolist()


def test_key_of_ellipse_is_its_location_on_any_date(tmp_path):
    cases = simulate_outbreak(50.0011, 10.0003, 300, peak_day=30, sd_km=0.02)
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS)
    fits = [hotspots.fit(dataset, Settings(as_of=as_of, clusters=1)) for as_of in ("2021-03-21", "2021-03-28")]
    first_key, second_key = (hotspots.list_priorities(result)["key"].item() for result in fits)
    assert first_key == second_key
    assert [float(value) for value in first_key.split(",")] == pytest.approx([50.0011, 10.0003], abs=0.002)
