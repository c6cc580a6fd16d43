import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from epicarta.models import flows
from tests.support.factories import MONDAY
from tests.support.flow_datasets import create_flow_table_dataset


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return flows.overview(flows.fit(create_flow_table_dataset(tmp_path_factory.mktemp("flow-table"))))


def test_headline_names_strongest_flow_of_last_period(network):
    assert flows.headline(network) == "The strongest flow of the disease runs from Area C to Area D."


def test_chain_periods_strictly_increase(network):
    (chain,) = network.find_chains(node=0, period=1, max_delay=7, is_outgoing=True)
    assert chain["cases"].tolist() == [7, 3, 4]  # the C → D flow of 9 cases is in the same period as B → C


def test_node_history_separates_inflow_and_outflow(network):
    assert network.build_node_history(2)[["inflow", "outflow"]].sum().tolist() == [3, 13]


def test_graphml_weights_sum_all_periods(network):
    graph = nx.read_graphml(io.StringIO(network.to_graphml()))
    assert dict(graph.edges) == {
        ("A", "B"): {"weight": 7},
        ("B", "C"): {"weight": 3},
        ("C", "D"): {"weight": 13},
        ("D", "A"): {"weight": 1},
    }


def test_layout_detects_and_separates_cliques():
    links = pd.DataFrame(nx.ring_of_cliques(4, 6).edges, columns=["source", "target"])
    is_within_clique = links["source"] // 6 == links["target"] // 6
    links = links.assign(period=0, cases=np.where(is_within_clique, 5, 1))

    layout = flows.Network.from_flows(pd.DataFrame(index=range(24)), pd.DatetimeIndex([MONDAY]), links).layout

    assert sorted(map(list, layout.groupby("community").groups.values())) == np.arange(24).reshape(4, 6).tolist()
    positions = layout["x"] + 1j * layout["y"]
    centres = positions.groupby(layout["community"]).mean()
    nearest_communities = np.abs(positions.to_numpy()[:, None] - centres.to_numpy()).argmin(axis=1) + 1
    assert (nearest_communities == layout["community"]).all()
