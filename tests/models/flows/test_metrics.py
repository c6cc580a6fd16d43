from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from epicarta.models.flows.metrics import METRICS, compute_network_metrics
from tests.support.flow_oracle import compute_node_metrics


@pytest.mark.parametrize("seed", range(8))
def test_metrics_equal_networkx_on_disconnected_graphs(seed):
    subgraphs = [
        nx.gnm_random_graph(80, 40 + 25 * seed, seed),
        nx.star_graph(seed + 1),
        nx.path_graph(seed + 2),
        nx.complete_graph(4),
        nx.cycle_graph(4),
        nx.random_labeled_tree(55, seed=seed),
    ]
    graph = nx.disjoint_union_all(subgraphs)
    node_count = len(graph)
    pairs = list(permutations(graph, 2))
    reversed_edges = [(target, source) for source, target in graph.edges][::3]
    flows = pd.DataFrame([*graph.edges, *reversed_edges], columns=["source", "target"]).assign(period=1)

    node_metrics, path_lengths = compute_network_metrics(flows, 3, node_count, np.array(pairs).T)

    expected_lengths = dict(nx.all_pairs_shortest_path_length(graph))
    graph.remove_nodes_from(list(nx.isolates(graph)))
    oracle_metrics = compute_node_metrics(graph)
    expected_metrics = [oracle_metrics.get(node, [0] * len(METRICS)) for node in range(node_count)]
    np.testing.assert_allclose(node_metrics[1], expected_metrics, rtol=1e-5, atol=1e-7)
    assert path_lengths[1].tolist() == [expected_lengths[source].get(target, 0) for source, target in pairs]
    assert not node_metrics[[0, 2]].any()
