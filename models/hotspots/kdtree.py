"""A k-d tree over weighted points. It initializes the mixture and prunes the sums of its expectation step."""

import heapq
from typing import NamedTuple

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray, compile_kernel


class WeightedKdTree(NamedTuple):
    """Nodes are numbered in order of creation, so the first 2m - 1 nodes form the greedy tree with m leaves."""

    points: FloatArray  # (3, n): x, y and weight, sorted so that every node is a contiguous slice
    input_indices: IntArray  # (n,): the index in the input of each sorted point
    nodes: IntArray  # (nodes, 3): slice start, slice stop, left child (0 for a leaf; the right child is left + 1)
    boxes: FloatArray  # (nodes, 4): x min, x max, y min, y max
    moments: FloatArray  # (nodes, 6): weighted sums of 1, x, y, xx, xy, yy

    def get_leaf_moments(self, leaf_count: int) -> FloatArray:
        """Return the moments (leaves, 6) of the leaves of the tree truncated to at most `leaf_count` leaves."""
        node_count = 2 * leaf_count - 1
        left_children = self.nodes[:node_count, 2]
        return self.moments[np.flatnonzero((left_children == 0) | (left_children >= node_count))]


def build_tree(xy: FloatArray, weights: FloatArray, leaf_count: int) -> WeightedKdTree:
    """Return a tree with at most `leaf_count` leaves over the points `xy` (n, 2) with `weights` (n,).

    Each step splits the leaf with the largest squared error at its mean, on the axis with the larger variance.
    """
    max_node_count = 2 * leaf_count - 1
    points = np.ascontiguousarray(np.vstack([xy.T, weights]), dtype=np.float64)
    input_indices = np.arange(len(xy), dtype=np.int64)
    nodes = np.zeros((max_node_count, 3), np.int64)
    nodes[0, 1] = len(xy)
    boxes = np.zeros((max_node_count, 4))
    moments = np.zeros((max_node_count, 6))
    node_count = _split_nodes(points, input_indices, nodes, boxes, moments)
    return WeightedKdTree(points, input_indices, nodes[:node_count], boxes[:node_count], moments[:node_count])


@compile_kernel
def _split_nodes(
    points: FloatArray, input_indices: IntArray, nodes: IntArray, boxes: FloatArray, moments: FloatArray
) -> int:
    """Fill the arrays of a `WeightedKdTree` in place, starting from its root, and return the number of nodes."""
    split_heap = [(0.0, 0, 0) for _ in range(0)]  # (-squared error, node, axis); the comprehension gives numba the type
    node_count = 1
    summarized_count = 0
    while True:
        for node in range(summarized_count, node_count):
            sum_weight = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
            x_min = y_min = 1e30
            x_max = y_max = -1e30
            for index in range(nodes[node, 0], nodes[node, 1]):
                x = points[0, index]
                y = points[1, index]
                weight = points[2, index]
                sum_weight += weight
                sum_x += weight * x
                sum_y += weight * y
                sum_xx += weight * x * x
                sum_xy += weight * x * y
                sum_yy += weight * y * y
                x_min = min(x_min, x)
                x_max = max(x_max, x)
                y_min = min(y_min, y)
                y_max = max(y_max, y)
            for column, value in enumerate((sum_weight, sum_x, sum_y, sum_xx, sum_xy, sum_yy)):
                moments[node, column] = value
            for column, value in enumerate((x_min, x_max, y_min, y_max)):
                boxes[node, column] = value
            x_error = sum_xx - sum_x * sum_x / sum_weight
            y_error = sum_yy - sum_y * sum_y / sum_weight
            if nodes[node, 1] - nodes[node, 0] > 1:
                heapq.heappush(split_heap, (-x_error - y_error, node, int(y_error > x_error)))
        summarized_count = node_count
        if node_count == len(nodes) or len(split_heap) == 0:
            return node_count

        _, node, axis = heapq.heappop(split_heap)
        start = nodes[node, 0]
        stop = nodes[node, 1]
        mean = moments[node, 1 + axis] / moments[node, 0]
        boundary = start
        for index in range(start, stop):  # branchless Lomuto partition: the comparison is unpredictable
            is_below_mean = points[axis, index] < mean
            for row in range(3):
                points[row, index], points[row, boundary] = points[row, boundary], points[row, index]
            input_indices[index], input_indices[boundary] = input_indices[boundary], input_indices[index]
            boundary += is_below_mean
        if start < boundary < stop:
            nodes[node, 2] = node_count
            nodes[node_count, 0] = start
            nodes[node_count, 1] = boundary
            nodes[node_count + 1, 0] = boundary
            nodes[node_count + 1, 1] = stop
            node_count += 2
