"""Nine node metrics and the path lengths of each period's undirected network. docs/flows.md gives the formulas."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from threadpoolctl import threadpool_limits

from epicarta.data.errors import InputError
from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray, map_in_threads
from epicarta.models.flows.graph_kernels import compute_shortest_paths, count_common_neighbours
from epicarta.models.flows.links import ENDPOINTS
from epicarta.models.flows.movement import drop_self_loops

METRICS = {
    "degree": "Degree",
    "closeness": "Closeness",
    "eccentricity": "Eccentricity",
    "radiality": "Radiality",
    "clustering": "Clustering",
    "topological": "Topological coefficient",
    "betweenness": "Betweenness",
    "bridging": "Bridging",
    "eigenvector": "Eigenvector centrality",
}
MAX_DENSE_COMPONENT_SIZE = 48  # larger components use the sparse eigensolver
MAX_SEARCH_STEPS = 3e11  # over all periods: about ten minutes on one core


class NetworkMetrics(NamedTuple):
    """The metrics of each period's network."""

    node_metrics: Float32Array  # (periods, nodes, METRICS); 0 for a node with no flow
    path_lengths: NDArray[np.uint8]  # (periods, pairs); 0 where there is no path


def compute_network_metrics(
    flows: pd.DataFrame, period_count: int, node_count: int, pairs: IntArray | None = None
) -> NetworkMetrics:
    """Return the metrics of `node_count` nodes and the path lengths of `pairs`, for each of `period_count` periods.

    `flows` has `period`, `source` and `target`, and is sorted by period. `pairs` has shape (2, pairs), and is sorted
    by source. Raise `InputError` if the searches would take more than `MAX_SEARCH_STEPS` steps.
    """
    pairs = np.empty((2, 0), np.int64) if pairs is None else pairs
    flows = drop_self_loops(flows)
    period_starts = np.searchsorted(flows["period"], range(1, period_count))
    edges_by_period = np.split(flows[ENDPOINTS].to_numpy(), period_starts)
    if sum(min(len(edges), node_count) * len(edges) for edges in edges_by_period) > MAX_SEARCH_STEPS:
        raise InputError("The daily networks are too large to search. Choose larger cells, or a later first day.")
    node_metrics = np.zeros((period_count, node_count, len(METRICS)), np.float32)
    path_lengths = np.zeros((period_count, pairs.shape[1]), np.uint8)

    def measure_period(period: int) -> None:
        active_nodes, edges = np.unique(edges_by_period[period], return_inverse=True)
        graph = csr_array((np.ones(edges.size), (edges.ravel(), edges[:, ::-1].ravel()))).sign()
        graph_indices = np.full(node_count, -1)
        graph_indices[active_nodes] = np.arange(len(active_nodes))
        sources, targets = graph_indices[pairs]
        is_active_pair = (sources >= 0) & (targets >= 0)
        metrics, lengths = _measure_graph(graph, sources[is_active_pair], targets[is_active_pair])
        node_metrics[period, active_nodes] = metrics
        path_lengths[period, is_active_pair] = lengths

    with threadpool_limits(1):
        map_in_threads(measure_period, [period for period in range(period_count) if len(edges_by_period[period])])
    return NetworkMetrics(node_metrics, path_lengths)


def _measure_graph(graph: csr_array, sources: IntArray, targets: IntArray) -> tuple[FloatArray, IntArray]:
    """Return the metrics (nodes, METRICS) of a `graph` with no isolated node, and the lengths of the queried paths."""
    other_count = graph.shape[0] - 1
    degree = np.diff(graph.indptr)
    _, component_labels = connected_components(graph, connection="strong")
    reachable_counts = np.bincount(component_labels)[component_labels] - 1
    paths = compute_shortest_paths(graph, sources, targets)
    closed_walk_counts, mean_common_neighbours = count_common_neighbours(graph)
    eigenvectors = _compute_leading_eigenvectors(graph, component_labels)
    columns = {
        "degree": degree,
        "closeness": (reachable_counts / other_count) ** 2 / paths.distance_sums,
        "eccentricity": 1 / paths.max_distances,
        "radiality": (reachable_counts * (paths.max_distances.max() + 1) - paths.distance_sums) / other_count,
        "clustering": closed_walk_counts / np.maximum(degree * (degree - 1), 1),
        "topological": mean_common_neighbours / degree,
        "betweenness": paths.betweenness,
        "bridging": paths.betweenness / degree / (graph @ (1 / degree)),
        "eigenvector": eigenvectors * (reachable_counts + 1) / (other_count + 1),
    }
    return np.column_stack([columns[name] for name in METRICS]), paths.path_lengths.clip(max=255)


def _compute_leading_eigenvectors(graph: csr_array, component_labels: IntArray) -> FloatArray:
    """Return each node's entry in the unit leading eigenvector of its component. Small components are batched."""
    node_order = np.argsort(component_labels, kind="stable")
    component_sizes = np.bincount(component_labels)
    eigenvectors = np.empty(len(node_order))
    for size in np.unique(component_sizes):
        components = node_order[component_sizes[component_labels[node_order]] == size].reshape(-1, size)
        if size <= MAX_DENSE_COMPONENT_SIZE:
            blocks = graph[components.repeat(size), np.tile(components, size).ravel()].reshape(-1, size, size)
            eigenvectors[components] = np.linalg.eigh(blocks).eigenvectors[:, :, -1]
        else:
            for nodes in components:
                _, vectors = eigsh(graph[nodes][:, nodes], 1, which="LA", v0=np.ones(size), tol=1e-9, ncv=12)
                eigenvectors[nodes] = vectors[:, 0]
    return np.abs(eigenvectors)
