"""networkx's Louvain method at a series of resolutions, each warm-started from the one before."""

import random
from collections.abc import Sequence

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray


def partition_at_resolutions(adjacency: FloatArray, resolutions: Sequence[float], rng: np.random.Generator) -> IntArray:
    """Return community labels (`resolutions`, nodes) of the graph with the symmetric weights `adjacency`.

    `resolutions` are ascending, and `rng` seeds the order in which nodes are visited. Only the first Louvain level, at
    the highest resolution, runs on the full graph. Each resolution then runs on the small graph of the previous
    communities, and a refinement step corrects their borders.
    """
    louvain_rng = random.Random(int(rng.integers(2**32)))
    labels = _run_louvain(adjacency, resolutions[-1], louvain_rng, max_level=1)
    labels_by_resolution = []
    for resolution in reversed(resolutions):
        memberships = _encode_one_hot(labels)
        community_adjacency = memberships.T @ adjacency @ memberships
        if _has_improving_merge(community_adjacency, resolution):
            labels = _run_louvain(community_adjacency, resolution, louvain_rng)[labels]
        labels = _refine_partition(adjacency, labels, resolution)
        labels_by_resolution.append(labels)
    return np.array(labels_by_resolution[::-1])


def _run_louvain(
    adjacency: FloatArray, resolution: float, rng: random.Random, max_level: int | None = None
) -> IntArray:
    import networkx as nx  # deferred, because only a fit needs it

    weights = np.triu(adjacency)
    weights[np.diag_indices_from(weights)] /= 2  # networkx counts a self-loop twice in a node's degree
    sources, targets = weights.nonzero()
    graph = nx.empty_graph(len(weights))
    graph.add_weighted_edges_from(
        zip(sources.tolist(), targets.tolist(), weights[sources, targets].tolist(), strict=True)
    )
    communities = nx.community.louvain_communities(graph, resolution=resolution, max_level=max_level, seed=rng)
    labels = np.empty(len(weights), np.int64)
    for label, nodes in enumerate(communities):
        labels[list(nodes)] = label
    return labels


def _has_improving_merge(adjacency: FloatArray, resolution: float) -> bool:
    """Return whether merging any two nodes increases the modularity. If not, Louvain would change nothing."""
    degrees = adjacency.sum(axis=1)
    gains = adjacency - resolution * np.outer(degrees, degrees) / degrees.sum()
    np.fill_diagonal(gains, 0)
    return bool((gains > 0).any())


def _refine_partition(adjacency: FloatArray, labels: IntArray, resolution: float) -> IntArray:
    """Move all nodes at once, each to the community with its largest modularity gain, and renumber the labels."""
    memberships = _encode_one_hot(labels)
    degrees = adjacency.sum(axis=1, keepdims=True)
    # Both exclude the node itself: (nodes, communities).
    edge_weights = adjacency @ memberships - adjacency.diagonal()[:, None] * memberships
    community_degrees = degrees.T @ memberships - degrees * memberships
    gains = edge_weights - resolution * degrees * community_degrees / degrees.sum()
    return np.unique(gains.argmax(axis=1), return_inverse=True)[1]


def _encode_one_hot(labels: IntArray) -> FloatArray:
    return np.asarray(np.eye(labels.max() + 1)[labels])
