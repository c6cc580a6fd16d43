import numpy as np
import pandas as pd
import pytest

from epicarta.models import flows
from epicarta.models.flows.movement import trace_movement
from epicarta.models.flows.panel import build_panel
from tests.support.cities import LINKED_COLUMNS, simulate_city
from tests.support.factories import MONDAY, POINTS, create_dataset
from tests.support.flow_datasets import ID_COLUMNS, build_dated_table

COORDINATE_COLUMNS = POINTS | {"visit_lat": "visit_lat", "visit_lon": "visit_lon"}


def build_feature_table(result, last_period):
    """Return all features of the panel rows of `result` up to `last_period`, by period and endpoint keys."""
    rows = result.panel.rows[result.panel.rows["period"] <= last_period]
    lagged_features = result.panel.build_lagged_features(rows.index, 7).reshape(len(rows), -1)
    context_features = result.panel.build_context_features(rows.index)
    index = [rows["period"], result.places.index[rows["source"]], result.places.index[rows["target"]]]
    return pd.DataFrame(np.hstack([lagged_features, context_features]), index).sort_index()


@pytest.mark.parametrize("columns", [LINKED_COLUMNS, ID_COLUMNS, COORDINATE_COLUMNS], ids=["both", "ids", "cells"])
def test_features_do_not_depend_on_later_cases(tmp_path, columns):
    cases = simulate_city(0, place_count=150, day_count=25, growth=0).cases
    cases["lat"] += np.random.default_rng(0).normal(0, 0.003, len(cases))  # later cases move a place's mean position
    other_cases = simulate_city(1, place_count=200, day_count=25, growth=0).cases
    cutoff_date = MONDAY + pd.Timedelta(days=14)
    spliced_cases = pd.concat([cases[cases["date"] <= cutoff_date], other_cases[other_cases["date"] > cutoff_date]])

    original = flows.fit(create_dataset(tmp_path / "original", {"cases.csv": cases}, cases=columns))
    spliced = flows.fit(create_dataset(tmp_path / "spliced", {"cases.csv": spliced_cases}, cases=columns))

    expected_features = build_feature_table(original, last_period=15)
    assert len(expected_features) > 1000
    pd.testing.assert_frame_equal(build_feature_table(spliced, last_period=15), expected_features, atol=1e-6)


def test_lagged_features_equal_worked_example(tmp_path):
    """Seven places lie on a line, 1 km apart. The five neighbours of both a and g are b to f."""
    rows = [(0, "a", "g"), (0, "b", "c"), (0, "d", "e"), (0, "f", "f"), (1, "g", "g"), (1, "g", "b"), (2, "a", "a")]
    cases = build_dated_table(rows, ["home", "visit"])
    latitudes = {key: 50 + index / 111 for index, key in enumerate("abcdefg")}
    cases = cases.assign(
        lat=cases["home"].map(latitudes), visit_lat=cases["visit"].map(latitudes), lon=10, visit_lon=10
    )
    result = flows.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=LINKED_COLUMNS))
    source, target = result.places.index.get_indexer(["a", "g"])
    row_indices = result.panel.rows.query(f"period == 2 & source == {source} & target == {target}").index

    (features,) = result.panel.build_lagged_features(row_indices, 3)

    # The cases, neighbour cases and degree of the source and of the target, and the pair's infectious cases.
    counts = np.expm1(features[:, [0, 1, 2, 11, 12, 13, 24]]).round()
    assert counts.tolist() == [[0] * 7, [1, 5, 0, 1, 5, 0, 1], [0, 1, 1, 2, 1, 1, 1]]
    assert features[:, 22:24].tolist() == [[0, 0], [0, 0], [1, 1]]  # the flow, and 1 / path length


def test_backtest_rows_and_features_use_only_cases_reported_before_their_period(tmp_path):
    cases = simulate_city(0, 60, 40, growth=0).cases
    delay_days = np.random.default_rng(0).geometric(0.4, len(cases)) - 1
    cases["reported"] = cases["date"] + pd.to_timedelta(delay_days, "D")
    period = 30
    is_known = cases["reported"] < MONDAY + pd.Timedelta(days=period)
    assert (cases["date"][~is_known] < MONDAY + pd.Timedelta(days=period - 3)).any()

    def build_period_rows(directory, rows):
        columns = LINKED_COLUMNS | {"report_date": "reported"}
        dataset = create_dataset(directory, {"cases.csv": rows}, cases=columns, incomplete_days=2)
        movement = trace_movement(dataset, flows.Settings())
        panel = build_panel(movement, first_period=0, period_days=1, incomplete_period_count=2)
        panel_rows = panel.rows.query(f"period == {period} and infectious > 0")
        pair_keys = [movement.places.index[panel_rows[endpoint]] for endpoint in ("source", "target")]
        features = np.column_stack([panel_rows["infectious"], panel.build_recent_features(panel_rows.index)])
        return pd.DataFrame(features, pair_keys).sort_index()

    expected_rows = build_period_rows(tmp_path / "known", cases[is_known])
    assert len(expected_rows) > 10
    pd.testing.assert_frame_equal(build_period_rows(tmp_path / "all", cases), expected_rows)
