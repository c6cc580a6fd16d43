import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.models import flows
from epicarta.models.flows.movement import trace_movement
from tests.support.cities import LINKED_COLUMNS
from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, POINTS, build_square_boundaries, create_dataset
from tests.support.flow_datasets import (
    FLOW_COLUMNS,
    ID_COLUMNS,
    build_dated_table,
    create_flow_table_dataset,
    extract_output_flows,
)
from tests.support.flow_oracle import Case, count_flows


@pytest.mark.parametrize("seed", range(12))
def test_inferred_flows_equal_brute_force_oracle(tmp_path, seed):
    """Covers several visits per case, repeated rows, missing places, visits at home, and daily or weekly dates."""
    rng = np.random.default_rng(seed)
    places = [None, *"abcdefgh"]
    period_days = 7 if seed % 4 == 3 else 1
    infectious_days = int(rng.integers(1, 15))
    cases = [
        Case(int(rng.integers(15)), rng.choice(places), rng.choice(places, rng.integers(1, 4)).tolist())
        for _ in range(60)
    ]
    rows = [(case.onset, f"c{index}", case.home, visit) for index, case in enumerate(cases) for visit in case.visits]
    table = build_dated_table(rows, ["id", "home", "visit"], period_days)
    dataset = create_dataset(tmp_path, {"cases.csv": table}, cases=ID_COLUMNS | {"case_id": "id"})
    start = MONDAY + pd.Timedelta(days=3 * period_days)

    result = flows.fit(dataset, flows.Settings(infectious_days=infectious_days, start=start))

    assert extract_output_flows(result, period_days) == count_flows(cases, math.ceil(infectious_days / period_days))


@pytest.fixture
def single_case_places(tmp_path):
    """Three cases on consecutive days, with distinct ids but nearly the same coordinates."""
    rows = [(day, f"h{day}", f"w{day}", 50.0001 + day / 1e5, 10.001, 50.05, 10.05) for day in range(3)]
    cases = build_dated_table(rows, ["home", "visit", "lat", "lon", "visit_lat", "visit_lon"])
    return create_dataset(tmp_path, {"cases.csv": cases}, cases=LINKED_COLUMNS)


def test_caveats_suggest_cells_if_most_places_have_one_case(single_case_places):
    result = flows.fit(single_case_places)
    assert extract_output_flows(result) == {}
    assert "Try cells of 500 metres" in " ".join(flows.build_caveats(result))


def test_cells_merge_nearby_places(single_case_places):
    result = flows.fit(single_case_places, flows.Settings(cell_m=500))
    # In each direction, one earlier case links the cells on day 1, and two on day 2.
    assert sorted(extract_output_flows(result).values()) == [1, 1, 2, 2]
    assert result.no_forecast_reason.startswith("Too few days for a forecast")
    assert flows.classify(result).empty


def test_flow_table_rows_are_summed_and_suppressed_counts_are_unlabelled(tmp_path):
    result = flows.fit(create_flow_table_dataset(tmp_path))
    assert extract_output_flows(result) == {
        (-1, "D", "A"): 1,
        (1, "A", "B"): 7,
        (2, "B", "C"): 3,
        (2, "C", "D"): 9,
        (3, "C", "D"): 4,
    }
    assert result.panel.rows.query("period == 4")["flow"].isna().sum() == 1


def test_backtest_of_flow_table_excludes_late_reports_of_area_cases(tmp_path):
    """Day 0 of A gains 7 cases after 3 days, and B loses 2. A delay of 1 day is timely."""
    rows = [(0, "A", 3, 0), (0, "A", 2, 1), (0, "A", 7, 3), (0, "B", 6, 0), (0, "B", -2, 3), (3, "B", 1, 3)]
    cases = build_dated_table(rows, ["area", "n", "reported"])
    files = {
        "areas.geojson": build_square_boundaries("AB"),
        "cases.csv": cases.assign(reported=MONDAY + pd.to_timedelta(cases["reported"], "D")),
        "flows.csv": build_dated_table([(1, "A", "B", 5)], ["from", "to", "n"]),
    }
    columns = COUNTS | {"report_date": "reported"}
    dataset = create_dataset(
        tmp_path, files, cases=columns, flows=FLOW_COLUMNS, boundaries=BOUNDARIES, incomplete_days=1
    )

    movement = trace_movement(dataset, flows.Settings())

    assert movement.places.index.tolist() == ["A", "B"]
    assert movement.timely_activity.cases.toarray()[0].tolist() == [5, 6]
    assert movement.activity.cases.toarray()[0].tolist() == [12, 4]


def test_rows_of_first_stored_version_are_timely(tmp_path):
    """Three versions end on days 10, 11 and 14. The last adds a case of day 9, which alone is late."""
    cases = build_dated_table([(day, "a", "b") for day in [*range(12), 9, 14]], ["home", "visit"])
    cases["reported"] = MONDAY + pd.to_timedelta([10] * 11 + [11, 14, 14], "D")
    columns = ID_COLUMNS | {"date_type": "onset", "report_date": "reported"}
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=columns, incomplete_days=1)
    export_dates = tuple(pd.Timestamp(MONDAY).date() + timedelta(days) for days in (10, 11, 14))
    dataset = replace(dataset, cases=replace(dataset.cases, export_dates=export_dates))

    movement = trace_movement(dataset, flows.Settings())

    assert movement.timely_activity.cases.toarray()[:, 0].tolist() == [1] * 12 + [0, 0, 1]
    assert movement.activity.cases.toarray()[9, 0] == 2


def test_workplace_id_does_not_collide_with_equal_area_key(tmp_path):
    cases = build_dated_table([(0, "1", "2"), (0, "1", "7"), (1, "2", "8"), (2, "1", "9")], ["area", "visit"])
    columns = {"file": "cases.csv", "date": "date", "area": "area", "visit": "visit"}
    result = flows.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=columns))
    # There is no flow from area 1 to area 2.
    assert extract_output_flows(result) == {(2, "2 (place)", "1"): 1, (2, "7", "1"): 1}


@pytest.mark.parametrize(
    ("columns", "message"), [(POINTS, r"add a \[flows\] table"), (ID_COLUMNS, "Nothing links two different places")]
)
def test_fit_rejects_cases_without_two_distinct_places(tmp_path, columns, message):
    cases = build_dated_table([(0, "a", "a", 50, 10), (1, "a", None, 50, 10)], ["home", "visit", "lat", "lon"])
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=columns)
    with pytest.raises(InputError, match=message):
        flows.fit(dataset)
