from epicarta.models import flows
from tests.support.flow_datasets import create_household_dataset

AREA_NODE_COUNT = 5  # A to D, and the fallback area


def test_household_is_not_drawn_on_public_dataset(tmp_path):
    nodes = flows.fit(create_household_dataset(tmp_path, public=True)).node_mapping.nodes
    assert nodes["name"][AREA_NODE_COUNT:].tolist() == ["2 Oak St in Area A", "Mill in Area C"]


def test_private_dataset_hides_addresses_and_maps_small_flows_to_areas(tmp_path):
    result = flows.fit(create_household_dataset(tmp_path))
    network = result.networks[flows.Level.PLACES]
    assert network.nodes["name"][AREA_NODE_COUNT:].tolist() == ["Homes 2 in Area A", "Mill in Area C"]
    assert 1e-4 < abs(network.nodes["lat"].iloc[AREA_NODE_COUNT] - 50.07) < 0.125 / 111  # half of a 250 m cell

    edges = network.to_edge_list()
    has_place_endpoint = edges["source"].str.startswith("place") | edges["target"].str.startswith("place")
    assert edges["cases"][has_place_endpoint].min() == 5
    assert edges["cases"].sum() == result.flows["cases"].sum()
