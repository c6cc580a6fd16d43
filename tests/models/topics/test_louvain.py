"""The warm-started Louvain series against independent networkx runs."""

import networkx as nx
import numpy as np

from epicarta.models.topics.louvain import partition_at_resolutions
from epicarta.models.topics.settings import RESOLUTIONS


def test_warm_start_reaches_modularity_of_independent_run_at_every_resolution():
    graph = nx.random_geometric_graph(80, 0.2, seed=0)
    labels_by_resolution = partition_at_resolutions(nx.to_numpy_array(graph), RESOLUTIONS, np.random.default_rng(0))
    for resolution, labels in zip(RESOLUTIONS, labels_by_resolution, strict=True):
        communities = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
        reference = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
        expected = nx.community.modularity(graph, reference, resolution=resolution)
        assert nx.community.modularity(graph, communities, resolution=resolution) > 0.98 * expected
