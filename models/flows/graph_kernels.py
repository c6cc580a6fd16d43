"""Compiled traversals of an undirected graph in CSR form. The graph must have no isolated node."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from epicarta.models.common.kernels import FloatArray, IntArray, compile_kernel

IndexArray = NDArray[np.uint32]  # unsigned, so that numba omits its check for negative indices


class ShortestPaths(NamedTuple):
    """Statistics of the shortest paths from each node to the other nodes of its component."""

    distance_sums: FloatArray  # (nodes,)
    max_distances: FloatArray  # (nodes,)
    betweenness: FloatArray  # (nodes,), not normalised
    path_lengths: IntArray  # (queries,); 0 where there is no path


def compute_shortest_paths(graph: csr_array, sources: IntArray, targets: IntArray) -> ShortestPaths:
    """Return the path statistics of `graph`, and the distance from each of the sorted `sources` to its `targets` entry.

    This is Brandes' algorithm with degree-one reduction: every path from a leaf passes through its only neighbour, so
    leaves are pruned from the search and counted in that neighbour's weight.
    """
    node_count = graph.shape[0]
    offsets = graph.indptr.astype(np.uint32)
    neighbours = graph.indices.astype(np.uint32)
    degrees = np.diff(graph.indptr)
    first_neighbours = graph.indices[graph.indptr[:-1]]
    is_leaf = (degrees == 1) & (degrees[first_neighbours] > 1)
    anchors = np.where(is_leaf, first_neighbours, np.arange(node_count))
    weights = np.bincount(anchors[is_leaf], minlength=node_count) + 1
    core_offsets = np.zeros(node_count + 1, np.uint32)
    core_offsets[1:] = np.cumsum(degrees - (weights - 1))
    core_neighbours = neighbours[~is_leaf[neighbours]]
    query_offsets = np.searchsorted(sources, np.arange(node_count + 1))

    statistics = _run_brandes(
        offsets,
        neighbours,
        core_offsets,
        core_neighbours,
        is_leaf.astype(np.int64),
        anchors,
        weights.astype(float),
        query_offsets,
        targets,
    )
    return ShortestPaths(*statistics)


def count_common_neighbours(graph: csr_array) -> tuple[FloatArray, FloatArray]:
    """Return two arrays of shape (nodes,) for `graph`.

    The first is twice the number of edges among a node's neighbours. The second is its mean number of common
    neighbours with the nodes that have at least one in common with it.
    """
    return _count_two_step_walks(graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32))


@compile_kernel
def _run_brandes(
    offsets: IndexArray,
    neighbours: IndexArray,
    core_offsets: IndexArray,
    core_neighbours: IndexArray,
    is_leaf: IntArray,
    anchors: IntArray,
    weights: FloatArray,
    query_offsets: IntArray,
    query_targets: IntArray,
) -> tuple[FloatArray, FloatArray, FloatArray, IntArray]:
    """Return the fields of `ShortestPaths`.

    `offsets` (nodes + 1,) and `neighbours` are the graph; `core_offsets` and `core_neighbours` omit the edges to
    leaves. `is_leaf`, `anchors` (a leaf's neighbour, or else the node) and `weights` (1 + attached leaves) have shape
    (nodes,). Node i queries its distances to `query_targets[query_offsets[i]:query_offsets[i + 1]]`.
    """
    node_count = len(offsets) - 1
    distance_sums = np.zeros(node_count)
    max_distances = np.zeros(node_count)
    betweenness = np.zeros(node_count)
    path_lengths = np.zeros(len(query_targets), np.int64)

    distances = np.full(node_count, -1, np.int32)
    path_counts = np.zeros(node_count)
    dependencies = np.zeros(node_count)  # divided by the node's path count
    queue = np.empty(node_count + 1, np.uint32)
    tails = np.empty(len(neighbours), np.uint32)  # with `heads`, the edges of the shortest-path DAG
    heads = np.empty(len(neighbours), np.uint32)
    for root in range(node_count):
        if is_leaf[root]:
            continue

        # Level-synchronous breadth-first search. To avoid unpredictable branches, each candidate is always written,
        # and the counter advances only if it is new.
        queue[0] = root
        distances[root] = 0
        path_counts[root] = 1
        expanded_count = 0
        visited_count = 1
        edge_count = 0
        level = 0
        while expanded_count < visited_count:
            level += 1
            level_start = edge_count
            for node in queue[expanded_count:visited_count]:
                for edge in range(core_offsets[node], core_offsets[node + 1]):
                    tails[np.uint32(edge_count)] = node
                    heads[np.uint32(edge_count)] = core_neighbours[edge]
                    edge_count += distances[core_neighbours[edge]] < 0
            expanded_count = visited_count
            for edge in range(np.uint32(level_start), np.uint32(edge_count)):
                queue[np.uint32(visited_count)] = heads[edge]
                visited_count += distances[heads[edge]] < 0
                distances[heads[edge]] = level
                path_counts[heads[edge]] += path_counts[tails[edge]]

        component_size = 0.0
        distance_sum = 0.0
        max_distance = 0.0
        for node in queue[:visited_count]:
            component_size += weights[node]
            distance_sum += weights[node] * (distances[node] + 1) - 1
            max_distance = max(max_distance, distances[node] + (weights[node] > 1))
            dependencies[node] = weights[node] / path_counts[node]

        # Accumulate the dependencies in reverse order of discovery.
        for step in range(edge_count):
            reverse_edge = np.uint32(edge_count - 1 - step)
            dependencies[tails[reverse_edge]] += dependencies[heads[reverse_edge]]
        for node in queue[1:visited_count]:
            betweenness[node] += weights[root] * (dependencies[node] * path_counts[node] - 1) / 2
        betweenness[root] += (weights[root] - 1) * (component_size - 2) / 2

        # Store the results of the root's leaves and, in the extra iteration, those of the root.
        for edge in range(offsets[root], offsets[root + 1] + 1):
            source = int(neighbours[edge]) if edge < offsets[root + 1] else root
            if anchors[source] != root:
                continue
            distance_sums[source] = distance_sum + is_leaf[source] * (component_size - 2)
            max_distances[source] = max_distance + is_leaf[source]
            for query in range(query_offsets[source], query_offsets[source + 1]):
                target = query_targets[query]
                core_distance = distances[anchors[target]]
                if core_distance >= 0:
                    path_lengths[query] = core_distance + is_leaf[source] + is_leaf[target]

        for node in queue[:visited_count]:
            distances[node] = -1
            path_counts[node] = 0
    return distance_sums, max_distances, betweenness, path_lengths


@compile_kernel
def _count_two_step_walks(offsets: IndexArray, neighbours: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Return the arrays of `count_common_neighbours` for the CSR graph `offsets` (nodes + 1,) and `neighbours`."""
    node_count = len(offsets) - 1
    closed_walk_counts = np.zeros(node_count)
    mean_common_neighbours = np.zeros(node_count)
    # Each entry holds the last node that marked it, so the arrays need no reset between nodes.
    adjacent_to = np.full(node_count, -1)
    reached_from = np.full(node_count, -1)
    for node in range(node_count):
        node_neighbours = neighbours[offsets[node] : offsets[node + 1]]
        for neighbour in node_neighbours:
            adjacent_to[neighbour] = node
        reached_from[node] = node
        walk_count = 0
        reached_count = 0
        closed_walk_count = 0
        for neighbour in node_neighbours:
            walk_count += offsets[neighbour + 1] - offsets[neighbour] - 1
            for second_neighbour in neighbours[offsets[neighbour] : offsets[neighbour + 1]]:
                closed_walk_count += adjacent_to[second_neighbour] == node
                reached_count += reached_from[second_neighbour] != node
                reached_from[second_neighbour] = node
        closed_walk_counts[node] = closed_walk_count
        mean_common_neighbours[node] = walk_count / max(reached_count, 1)
    return closed_walk_counts, mean_common_neighbours
