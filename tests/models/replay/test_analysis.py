from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.models import hotspots, replay
from tests.support.late_strips import LAST_DATE, create_late_strip_dataset
from tests.support.replays import create_town_dataset, fit_replay


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return create_town_dataset(tmp_path_factory.mktemp("town"))


@pytest.mark.parametrize("rule", hotspots.Rule)
def test_snapshot_equals_hot_spot_fit_as_of_same_date(town, rule):
    settings = replay.Settings(as_of=date(2021, 4, 18), rule=rule)
    actual = replay.fit_snapshot(town, settings).clusters
    result = hotspots.fit(town, settings)
    assert not actual.empty
    assert actual.equals(result.clusters.join(result.get_metrics())[actual.columns])


def test_snapshot_with_too_few_cases_has_no_wave(town):
    assert replay.fit_snapshot(town, replay.Settings(as_of=town.first_date, rule="paper")).wave_start is None


def test_rows_after_as_of_do_not_change_names_or_history(town, tmp_path):
    with_as_of = replay.fit(town, replay.Settings(as_of="2021-04-05"))
    truncated = replay.fit(create_town_dataset(tmp_path, last_date="2021-04-05"))
    assert truncated.history["grew"].notna().any()
    assert with_as_of.names.equals(truncated.names)
    assert with_as_of.history.equals(truncated.history)


@pytest.mark.slow
def test_past_weeks_exclude_later_reports_and_are_judged_on_complete_days(tmp_path):
    dataset = create_late_strip_dataset(tmp_path / "now")
    past_date = LAST_DATE - pd.Timedelta(days=14)
    past_table = hotspots.classify(hotspots.fit(create_late_strip_dataset(tmp_path / "past", known_through=past_date)))
    history = replay.fit(dataset).history
    past_rows = history[history["date"] == past_date]
    columns = ["cases", "cases_last_14_days", "activity", "risk_index", "incidence", "growth", "expected_incidence"]
    np.testing.assert_array_equal(past_rows[columns], past_table[columns])
    assert past_rows["grew"].isna().all()
    assert history["grew"].notna().any()


@pytest.mark.slow
def test_name_is_stable_while_cluster_index_changes(town):
    names = set()
    cluster_indices = set()
    for as_of in ("2021-03-28", "2021-03-31", "2021-04-01", "2021-04-18", "2021-05-04", "2021-05-16"):
        result = fit_replay(town, as_of=as_of, clusters=12)
        clusters = result.latest.clusters
        outbreak_index = np.hypot(clusters["lat"] - 50.05, clusters["lon"] - 10.04).idxmin()
        assert result.names.is_unique
        names.add(result.names[outbreak_index])
        cluster_indices.add(outbreak_index)
    assert len(names) == 1
    assert len(cluster_indices) > 1
