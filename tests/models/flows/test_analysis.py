import pytest

from epicarta.data.errors import InputError
from epicarta.models import flows
from tests.support.factories import MONDAY, create_dataset
from tests.support.flow_datasets import ID_COLUMNS, build_dated_table, create_household_dataset


def test_fit_rejects_window_over_size_limit(tmp_path):
    cases = build_dated_table([(index % 400, f"h{index}", f"w{index}") for index in range(5000)], ["home", "visit"])
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=ID_COLUMNS)
    with pytest.raises(InputError, match="past the limit"):
        flows.fit(dataset, flows.Settings(start=MONDAY))


def test_weekly_network_counts_each_case_once_in_whole_weeks(tmp_path):
    """Each case's first flow A → C is on the day after its onset: 12 + 6 cases in week one, and 14 in week two."""
    edges = flows.fit(create_household_dataset(tmp_path)).weekly_network.to_edge_list().query("source == 'A'")
    assert edges[["target", "cases"]].to_numpy().tolist() == [["C", 18], ["C", 14]]
    assert edges["date"].dt.day_name().tolist() == ["Sunday"] * 2
