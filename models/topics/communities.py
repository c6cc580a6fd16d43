"""Communities of areas with similar topic shares, as the consensus of many Louvain runs."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_matrix
from scipy.spatial.distance import squareform

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.topics.louvain import partition_at_resolutions

RUN_COUNT = 40
MAX_CELLS = 200
MAX_LANDMARKS = 800
SIMILARITY_EXPONENT = 24
MIN_SIMILARITY = 0.02
MIN_COASSOCIATION = 0.35  # two sets of areas are one community if this share of runs joins them, on average
MIN_COMMUNITY_SHARE = 0.01
MAX_REASSIGNMENTS = 10


def detect_communities(shares: FloatArray, resolutions: Sequence[float], seed: int) -> tuple[IntArray, FloatArray]:
    """Return the communities of `shares` (areas, topics) and their agreement, each as (`resolutions`, areas).

    `resolutions` are ascending. Communities are numbered from 1 for the largest. An area's agreement is its mean
    co-association with the members of its community. Each run groups the areas into random Voronoi cells, drawn from
    `seed`, which makes it fast and different from the other runs.
    """
    rng = np.random.default_rng(seed)
    points = np.sqrt(shares)
    runs = []
    for _ in range(RUN_COUNT):
        cells = _assign_random_cells(points, rng)
        cell_labels = partition_at_resolutions(_build_cell_adjacency(points, cells), resolutions, rng)
        runs.append(cell_labels[:, cells])
    landmarks = rng.permutation(len(points))[:MAX_LANDMARKS]
    consensus = [_compute_consensus(run_labels, landmarks) for run_labels in np.stack(runs, axis=1)]
    labels, agreement = zip(*consensus, strict=True)
    return np.array(labels), np.array(agreement)


def _assign_random_cells(points: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return the index of the nearest of a random sample of `points`, which are unit vectors, for each point."""
    centres = points[rng.choice(len(points), min(MAX_CELLS, len(points) * 2 // 3), replace=False)]
    return np.unique((points @ centres.T).argmax(axis=1), return_inverse=True)[1]


def _build_cell_adjacency(points: FloatArray, cells: IntArray) -> FloatArray:
    """Return the edge weights (cells, cells): a power of the Bhattacharyya coefficient, times both cells' sizes.

    A graph of nearest neighbours would be sparser, but its communities are unstable.
    """
    sums = _build_indicator_matrix(cells[:, None]).T @ points
    sizes = np.linalg.norm(sums, axis=1, keepdims=True)
    directions = sums / sizes
    similarity = (directions @ directions.T) ** SIMILARITY_EXPONENT
    return np.asarray(np.where(similarity > MIN_SIMILARITY, similarity, 0) * sizes * sizes.T)


def _compute_consensus(run_labels: IntArray, landmarks: IntArray) -> tuple[IntArray, FloatArray]:
    """Return each area's community and agreement from `run_labels` (runs, areas).

    The areas at `landmarks` are clustered by average linkage on their co-association. Then every area is repeatedly
    assigned to the community with which its mean co-association is highest.
    """
    run_count = len(run_labels)
    memberships = _build_indicator_matrix(run_labels.T)
    members = memberships[landmarks]
    dense_members = members.toarray().astype(np.float32)  # the products are small integers, so they are exact
    distances = 1 - squareform(dense_members @ dense_members.T, checks=False).astype(float) / run_count
    labels = fcluster(linkage(distances, "average"), 1 - MIN_COASSOCIATION, "distance")
    for _ in range(MAX_REASSIGNMENTS):
        sizes = np.bincount(labels)
        community_count = max((sizes > MIN_COMMUNITY_SHARE * len(labels)).sum(), 1)
        largest = np.argsort(-sizes, kind="stable")[:community_count]
        centroids = members.T @ (labels[:, None] == largest) / sizes[largest]
        coassociation = memberships @ centroids / run_count
        previous_labels = labels
        labels = coassociation.argmax(axis=1)
        members = memberships
        if np.array_equal(labels, previous_labels):
            break
    size_ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return size_ranks[labels] + 1, coassociation.max(axis=1)


def _build_indicator_matrix(labels: IntArray) -> csr_matrix:
    """Return the one-hot encodings of the columns of `labels` (rows, columns), side by side."""
    row_count, column_count = labels.shape
    widths = labels.max(axis=0) + 1
    indices = (labels + widths.cumsum() - widths).ravel()
    return csr_matrix((np.ones(labels.size), indices, np.arange(row_count + 1) * column_count))
