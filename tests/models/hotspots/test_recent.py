"""The recent rule, on counts whose statuses can be worked out by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import power_divergence

from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.models import hotspots
from epicarta.models.hotspots import Settings, Status, Thresholds
from epicarta.models.hotspots.recent import compute_excess_scores
from tests.support.factories import POINTS, create_dataset, simulate_outbreak
from tests.support.hotspot_data import FLAT_DATASETS, OUTBREAK_STATUSES, build_outbreak_counts
from tests.support.strips import create_strip_dataset

INPUT_CASES = Path(__file__).parents[2] / "fixtures/hotspot_cases"


def test_excess_score_is_signed_root_of_g_statistic():
    scores = compute_excess_scores(np.array([12.0, 0.0]), np.array([38.0, 50.0]), np.array(0.1))
    statistics = [
        power_divergence(counts, [5, 45], lambda_="log-likelihood").statistic for counts in ([12, 38], [1e-12, 50])
    ]
    np.testing.assert_allclose(scores, np.sqrt(statistics) * [1, -1])


def test_statuses_follow_recent_incidence_and_trend(outbreak_fit):
    statuses = hotspots.classify(outbreak_fit)["status"]
    assert statuses[statuses != Status.NORMAL].to_dict() == OUTBREAK_STATUSES


def test_metrics_match_arithmetic(outbreak_fit):
    row = hotspots.classify(outbreak_fit).loc["A00"]
    other_cases = build_outbreak_counts()[-1, 1:]
    assert row[["recent_cases", "baseline_cases", "incidence", "peak_share"]].tolist() == [400, 150, 4000, 1]
    assert row["ratio"] == pytest.approx(400 / other_cases.mean())
    assert row["growth"] == pytest.approx(100 * (400 / 150 - 1))


@pytest.mark.parametrize(
    ("thresholds", "area", "expected_status"),
    [
        (Thresholds(ratio=4), "A01", Status.NORMAL),
        (Thresholds(ratio=0), "A20", Status.ACTIVE),
        (Thresholds(incidence=2500), "A01", Status.NORMAL),
        (Thresholds(growth=200), "A00", Status.ACTIVE),
        (Thresholds(growth=1000), "A03", Status.NORMAL),
        (Thresholds(peak_share=0.1), "A02", Status.ACTIVE),
    ],
)
def test_each_threshold_changes_status(outbreak_fit, thresholds, area, expected_status):
    assert hotspots.classify(outbreak_fit).at[area, "status"] != expected_status
    assert hotspots.classify(outbreak_fit, thresholds).at[area, "status"] == expected_status


def test_no_threshold_gives_status_against_trend(demo_fit):
    thresholds = Thresholds(ratio=0, growth=-100, peak_share=2)
    history = demo_fit.history.assign(status=demo_fit.compute_statuses(thresholds))
    trends = history.groupby("status")["trend"].unique().map(set)
    assert trends[Status.SPENT] == {"falling", "stable"}
    assert trends[Status.HIGH_RISK] == {"rising"}


def test_earlier_week_equals_fit_as_of_that_week(outbreak_fit, outbreak_dataset):
    week = outbreak_fit.weeks[-2]
    columns = ["status", "act_rank", "trend", "ratio", "growth", "expected_incidence"]
    expected = hotspots.classify(hotspots.fit(outbreak_dataset, Settings(as_of=week)))
    pd.testing.assert_frame_equal(hotspots.classify(outbreak_fit, week=week)[columns], expected[columns])


def test_few_cases_are_no_hot_spot_at_any_threshold(tmp_path):
    counts = np.zeros((12, 30))
    counts[-1, :3] = [1, 4, 6]
    table = hotspots.classify(hotspots.fit(create_strip_dataset(tmp_path, counts, 7)), Thresholds(ratio=0, growth=0))
    assert table.index[table["status"] != Status.NORMAL].tolist() == ["A02"]


def test_hot_spot_without_last_report_is_not_spent(tmp_path):
    counts = np.full((42, 20), 3.0)
    counts[:, :2] = 30
    counts[-5:, 0] = np.nan
    counts[-5:, 1] = 0
    statuses = hotspots.classify(hotspots.fit(create_strip_dataset(tmp_path, counts)))["status"]
    assert statuses.iloc[:2].tolist() == [Status.ACTIVE, Status.SPENT]


def test_outbreak_in_incomplete_days_is_flagged(tmp_path):
    counts = np.ones((42, 20))
    counts[-3:, 0] = 20
    priorities = hotspots.list_priorities(hotspots.fit(create_strip_dataset(tmp_path, counts, incomplete_days=3)))
    assert priorities["status"].iloc[0] == Status.HIGH_RISK
    assert priorities["reason"].iloc[0].startswith("7 cases in the last complete week and 60 reported since")


@pytest.mark.parametrize("period", [Period.FORTNIGHT, Period.MONTH])
def test_long_periods_give_same_statuses_in_their_own_words(tmp_path, period):
    dataset = create_strip_dataset(tmp_path, build_outbreak_counts(), period.days)
    result = hotspots.fit(dataset)
    priorities = hotspots.list_priorities(result)
    assert hotspots.classify(result)["status"][list(OUTBREAK_STATUSES)].to_dict() == OUTBREAK_STATUSES
    assert priorities["reason"].iloc[0].endswith(f"a mean of 150 a {period.noun} in the 3 {period.noun}s before.")
    assert priorities.at["A01", "expected_cases"] == pytest.approx(200, rel=0.15)
    assert result.forecast_label == f"next {period.noun}"
    for fit in (result, hotspots.redact_result(result, dataset, Thresholds())):
        outputs = hotspots.outputs(fit, Thresholds())
        assert ("expected_next_month" in outputs.tables["clusters"]) == (period is Period.MONTH)
        assert f"400 cases in the last {period.noun}" in outputs.tables["priorities"]["reason"].iloc[0]


@pytest.mark.parametrize("label", FLAT_DATASETS)
def test_flat_poisson_data_rarely_have_hot_spot(tmp_path, label):
    dataset = FLAT_DATASETS[label](tmp_path, weekly_cases=200, week_count=50)
    result = hotspots.fit(dataset, Settings(start=dataset.cases.dates[len(dataset.cases.dates) // 5].date()))
    hot_spot_counts = hotspots.count_hot_spots(result, Thresholds())["cumulative"]
    assert len(hot_spot_counts) == 40
    assert (hot_spot_counts > 0).mean() <= 0.05
    assert hotspots.format_verdict(result) == "Nothing stands out."


def test_first_wave_is_ranked_and_has_no_single_case_hot_spot(tmp_path):
    cases = simulate_outbreak(50, 10.1, 3000, peak_day=50, sd_km=10, spread_days=8).query("date <= '2021-03-24'")
    cases.loc[len(cases) + 3000] = [cases["date"].max(), 51, 12]
    result = hotspots.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS | {"date_type": "onset"}))
    table = hotspots.classify(result)
    assert table["cases"].min() == 1
    assert (table["cases"][table["act_rank"].notna() | (table["status"] != Status.NORMAL)] >= 3).all()
    assert "Act first" in hotspots.format_verdict(result)


def test_input_case_of_first_wave_ranks_growing_clusters():
    table = hotspots.classify(hotspots.fit(load_dataset(INPUT_CASES / "first-wave-no-hot-spot/dataset.toml")))
    assert table["cases"][table["act_rank"].notna()].sum() > 0.8 * table["cases"].sum()
    assert (table["cases"][table["act_rank"].notna() | (table["status"] != Status.NORMAL)] >= 3).all()


def test_input_case_of_falling_areas_has_no_emerging_or_listed_area():
    table = hotspots.classify(hotspots.fit(load_dataset(INPUT_CASES / "emerging-while-falling/dataset.toml")))
    assert (table["status"] != Status.EMERGING).all()
    assert table["act_rank"].isna().all()
