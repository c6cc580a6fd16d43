import numpy as np
import pytest

from epicarta.models import hotspots, signals
from tests.support.replays import create_town_dataset, fit_replay
from tests.support.strips import create_strip_dataset

WEEKLY_COUNTS = {
    "A00": [11, 11, 11, 11, 11, 11, 403],  # new
    "A01": [101, 101, 101, 101, 101, 121, 202],  # growing
    "A02": [141, 141, 141, 141, 141, 141, 143],  # continuing
    "A03": [161, 161, 161, 161, 161, 80, 21],  # over
    **{f"A{index:02}": [2] * 7 for index in range(4, 12)},
}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    counts = np.column_stack(list(WEEKLY_COUNTS.values()))
    return create_strip_dataset(tmp_path_factory.mktemp("strip"), counts, period_days=7)


def build_shortlist(dataset, **options):
    result = fit_replay(dataset)
    return signals.shortlist(dataset, result.latest, result.names, **options)


@pytest.mark.parametrize("thresholds", [hotspots.Thresholds(), hotspots.Thresholds(density=1000)])
def test_shortlist_is_head_of_priority_list(dataset, thresholds):
    columns = ["act_rank", "name", "status", "reason"]
    expected = hotspots.list_priorities(fit_replay(dataset).latest, thresholds)[columns].head(2)
    assert len(expected) == 2
    assert build_shortlist(dataset, thresholds=thresholds, max_count=2)[columns].equals(expected)


def test_shortlist_classifies_changes_and_has_mean_of_three_weeks(dataset):
    table = build_shortlist(dataset)
    assert table["change"].to_dict() == {"A00": "new", "A01": "growing", "A02": "continuing", "A03": "over"}
    assert table.loc["A01", ["areas", "observed", "expected"]].tolist() == [["A01"], 202, pytest.approx(323 / 3)]
    assert "a mean of 108 a week in the 3 weeks before" in table.at["A01", "reason"]


def test_shortlist_is_empty_without_alert(dataset):
    assert build_shortlist(dataset, thresholds=hotspots.Thresholds(density=1e9, risk_other=1e9)).empty


def test_shared_shortlist_has_same_order_rounded_counts_and_no_baseline(dataset):
    table = build_shortlist(dataset, shared=True)
    assert table.index.equals(build_shortlist(dataset).index)
    assert table["observed"].to_dict() == {"A00": 405, "A01": 200, "A02": 145, "A03": 20}
    assert table["expected"].isna().all()


@pytest.mark.parametrize("is_shared", [False, True])
def test_shortlist_ranks_new_point_outbreak_first(tmp_path, is_shared):
    town = create_town_dataset(tmp_path)
    result = fit_replay(town, as_of="2021-04-28", clusters=12)
    first_row = signals.shortlist(town, result.latest, result.names, shared=is_shared).iloc[0]
    assert result.latest.clusters["lon"][first_row.name] == pytest.approx(10.16, abs=0.002)
    assert first_row["name"].startswith("Area B")
    assert first_row["areas"] == ["B"]
    assert first_row["change"] in ("new", "growing")
