"""Brute-force reference implementations of the definition of a flow, and of the node metrics."""

from collections import Counter
from typing import NamedTuple

import networkx as nx
import numpy as np


class Case(NamedTuple):
    """One case. A place is a key, or None if it is missing."""

    onset: int  # period
    home: str | None
    visits: list[str | None]


def count_flows(cases, infectious_periods=7):
    """Return the number of linking `cases` by (period, source, target), given `infectious_periods`."""
    counts = Counter()
    for case in cases:
        links = {link for visit in case.visits for link in ((case.home, visit), (visit, case.home))}
        for source, target in links:
            if None in (source, target) or source == target:
                continue
            flow_periods = {
                other.onset
                for other in cases
                if 1 <= other.onset - case.onset <= infectious_periods and target in (other.home, *other.visits)
            }
            counts.update((period, source, target) for period in flow_periods)
    return dict(counts)


def compute_node_metrics(graph):
    """Return the nine metrics of each node of `graph`, which must have no isolated node, in the order of `METRICS`."""
    node_count = len(graph)
    path_lengths = dict(nx.all_pairs_shortest_path_length(graph))
    diameter = max(max(lengths.values()) for lengths in path_lengths.values())
    closeness = nx.closeness_centrality(graph)
    clustering = nx.clustering(graph)
    betweenness = nx.betweenness_centrality(graph, normalized=False)
    metrics = {}
    for members in nx.connected_components(graph):
        component = graph.subgraph(members).copy()
        if len(component) > 2:
            eigenvector = nx.eigenvector_centrality_numpy(component)
        else:  # NetworkX's solver needs three nodes. With two, the unit vector has equal entries.
            eigenvector = dict.fromkeys(component, 0.5**0.5)
        for node in component:
            degree = graph.degree[node]
            distances = [length for length in path_lengths[node].values() if length]
            nearby_nodes = [other for other, length in path_lengths[node].items() if length in (1, 2)]
            common_counts = [len(nx.common_neighbors(graph, node, other)) for other in nearby_nodes]
            nonzero_counts = [count for count in common_counts if count]
            metrics[node] = [
                degree,
                closeness[node] / (node_count - 1),
                1 / max(distances),
                sum(diameter + 1 - distance for distance in distances) / (node_count - 1),
                clustering[node],
                np.mean(nonzero_counts or 0) / degree,
                betweenness[node],
                betweenness[node] / degree / sum(1 / graph.degree[other] for other in graph[node]),
                eigenvector[node] * len(component) / node_count,
            ]
    return metrics
