import pickle

import pytest

from epicarta.data.errors import ShareableError
from epicarta.data.load import load_dataset
from epicarta.models import flows
from epicarta.models.disclosure import SUPPRESSED
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset
from tests.support.flow_datasets import FLOW_COLUMNS, build_dated_table, create_household_dataset
from tests.support.redaction import assert_new_fields_are_withheld


@pytest.fixture(scope="module")
def shared_result(city, city_result):
    return flows.redact_result(city_result, load_dataset(city.path), flows.Thresholds())


@pytest.mark.slow
def test_shared_result_has_only_rounded_weekly_area_flows(shared_result):
    network = shared_result.network
    assert network.nodes.index.tolist() == [*"ABCD", "(elsewhere)"]
    assert set(network.dates.day_name()) == {"Sunday"}
    assert set(network.flows["cases"] % 5) == {0}
    serialized = pickle.dumps(shared_result)
    for private_text in (b"Secret St", b"place-", b"Panel", b"test_labels", b"f1_by_period"):
        assert private_text not in serialized


@pytest.mark.slow
@pytest.mark.parametrize("threshold", [None, 0, 0.7])
def test_shared_forecast_has_classes_of_full_forecast(city, city_result, threshold):
    thresholds = flows.Thresholds(probability=threshold)
    result = flows.redact_result(city_result, load_dataset(city.path), thresholds)
    if threshold == result.default_threshold:
        thresholds = flows.Thresholds()
    exact_routes = flows.aggregate_routes(city_result, thresholds, flows.Level.AREAS)
    routes = result.forecast.routes.merge(exact_routes, on=["source", "target"], suffixes=("", "_exact"))

    def find_class(value, breaks):
        return max(bound for bound in breaks if bound <= value)

    assert not routes.empty
    assert routes["flows_exact"].idxmax() == 0
    for name, breaks in (("flows", flows.FLOW_COUNT_BREAKS), ("probability", flows.SCORE_BREAKS)):
        assert routes[name].tolist() == [find_class(value, breaks) for value in routes[f"{name}_exact"]]
    assert result.forecast.flow_count == find_class(exact_routes["flows"].sum(), flows.FLOW_COUNT_BREAKS)
    assert set(result.forecast.scores.stack().dropna()) <= set(flows.SCORE_BREAKS)


@pytest.mark.parametrize(
    ("route_counts", "expected_total"),
    [
        ((3, 4, 3), 10),  # every route is suppressed
        ((21, 2, 2), 25),
        ((2, 1, 1), SUPPRESSED),
        ((4, 4, 0), 5),  # 10 would determine both
    ],
)
def test_shared_inflow_is_true_total_of_all_routes(tmp_path, route_counts, expected_total):
    flow_rows = [(2, source, "D", count) for source, count in zip("ABC", route_counts, strict=True)]
    files = {
        "areas.geojson": build_square_boundaries("ABCD"),
        "cases.csv": build_dated_table([(day, "A", 1) for day in range(8)], ["area", "n"]),
        "flows.csv": build_dated_table(flow_rows, ["from", "to", "n"]),
    }
    dataset = create_dataset(tmp_path, files, cases=COUNTS, flows=FLOW_COLUMNS, boundaries=BOUNDARIES)

    result = flows.redact_result(flows.fit(dataset), dataset, flows.Thresholds())

    tables = flows.outputs(result, flows.Thresholds()).tables
    assert tables["areas"].at["D", "inflow"] == expected_total
    assert tables["flows"]["cases"].tolist() == ([20] if route_counts[0] == 21 else [])


@pytest.mark.slow
def test_new_fields_and_columns_are_withheld(city, city_result):
    assert_new_fields_are_withheld(flows, city_result, load_dataset(city.path))


def test_redaction_rejects_window_without_whole_week(tmp_path):
    dataset = create_household_dataset(tmp_path)
    result = flows.fit(dataset, flows.Settings(as_of="2021-03-05"))
    with pytest.raises(ShareableError, match="there is none yet"):
        flows.redact_result(result, dataset, flows.Thresholds())
