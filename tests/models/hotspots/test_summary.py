from epicarta.models import hotspots
from epicarta.models.hotspots import HOT_SPOT_STATUSES


def test_cumulative_hot_spot_count_matches_classification_of_that_week(demo_fit):
    week = demo_fit.weeks[8]
    expected_count = hotspots.classify(demo_fit, week=week)["status"].isin(HOT_SPOT_STATUSES).sum()
    weekly_counts = hotspots.count_hot_spots(demo_fit, hotspots.Thresholds())
    assert weekly_counts.loc[str(week), "cumulative"] == expected_count


def test_outputs_have_priority_list_in_order_of_act_rank(demo_fit):
    tables = hotspots.outputs(demo_fit, hotspots.Thresholds()).tables
    assert tables["priorities"]["act_rank"].equals(tables["clusters"]["act_rank"].dropna().sort_values())
    assert tables["priorities"]["reason"].str.contains("in the last 7 days").all()
