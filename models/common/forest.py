"""Balanced classification forests and regression forests, for tables with few rows and many columns.

A tree takes tens of microseconds here, whereas scikit-learn takes a millisecond to set one up, and the importance
rankings and permutation tests need 100,000 trees. For binary labels the Gini impurity is proportional to the variance,
so one kernel grows both kinds. `features` is always (features, rows), and `mtry` features are tried at each split.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from epicarta.models.common.kernels import FloatArray, IntArray, compile_kernel

MAX_SAMPLE_SIZE = 100  # the rows that a regression tree draws; its cost is quadratic in them
NO_FEATURE = -1

# The columns of the array `nodes`. A node has the rows `sample[START:STOP]`, and its right child follows its left one.
START = 0
STOP = 1
LEFT_CHILD = 2  # 0 in a leaf
FEATURE = 3  # NO_FEATURE in a leaf


class ForestScores(NamedTuple):
    """The out-of-bag predictions and the feature importances of a classification forest."""

    votes: FloatArray  # (rows,): the fraction of out-of-bag trees that predict the label 1
    impurity_importance: FloatArray  # (features,): the fraction of the total decrease in Gini impurity
    permutation_importance: FloatArray  # (features,): the decrease in out-of-bag balanced accuracy


class _ForestSums(NamedTuple):
    """The sums over all trees that `_grow_trees` accumulates."""

    out_of_bag_predictions: FloatArray  # (rows,)
    out_of_bag_counts: FloatArray  # (rows,)
    in_bag_predictions: FloatArray  # (rows,)
    impurity_importance: FloatArray  # (features,)
    permutation_importance: FloatArray  # (features,)


def fit_balanced_forest(
    features: FloatArray,
    labels: IntArray,
    train_indices: IntArray,
    mtry: int,
    tree_count: int,
    rng: Generator,
    *,
    has_permutation_importance: bool = False,
) -> ForestScores:
    """Return the scores of `tree_count` trees that predict the binary `labels` from `features`, with `mtry` and `rng`.

    Each tree draws as many rows from either class as the smaller class has in `train_indices`. The permutation
    importance is zero unless `has_permutation_importance`.
    """
    negative_indices = train_indices[labels[train_indices] == 0]
    positive_indices = train_indices[labels[train_indices] == 1]
    sums = _allocate_sums(features)
    _grow_trees(
        features=np.ascontiguousarray(features),
        targets=labels.astype(float),
        even_pool=negative_indices,
        odd_pool=positive_indices,
        sample_size=2 * min(len(negative_indices), len(positive_indices)),
        mtry=mtry,
        tree_count=tree_count,
        rng=rng,
        has_permutation_importance=has_permutation_importance,
        has_in_bag_predictions=False,
        sums=sums,
    )
    return ForestScores(
        votes=_average_out_of_bag_predictions(sums, default=0.5),
        impurity_importance=sums.impurity_importance / tree_count,
        permutation_importance=sums.permutation_importance / tree_count,
    )


def fit_regression_forest(
    features: FloatArray, targets: FloatArray, mtry: int, tree_count: int, rng: Generator
) -> tuple[FloatArray, FloatArray]:
    """Regress `targets` on `features` by `tree_count` trees, with `mtry` and `rng`.

    Return the prediction of each row by all trees, and its out-of-bag prediction.
    """
    row_indices = np.arange(len(targets))
    sums = _allocate_sums(features)
    _grow_trees(
        features=np.array(features, order="C"),  # numba would compile again for read-only arrays
        targets=targets.copy(),
        even_pool=row_indices,
        odd_pool=row_indices,
        sample_size=min(len(targets), MAX_SAMPLE_SIZE),
        mtry=mtry,
        tree_count=tree_count,
        rng=rng,
        has_permutation_importance=False,
        has_in_bag_predictions=True,
        sums=sums,
    )
    predictions = (sums.out_of_bag_predictions + sums.in_bag_predictions) / tree_count
    return predictions, _average_out_of_bag_predictions(sums, default=targets.mean())


def _allocate_sums(features: FloatArray) -> _ForestSums:
    feature_count, row_count = features.shape
    return _ForestSums(*np.zeros((3, row_count)), *np.zeros((2, feature_count)))


def _average_out_of_bag_predictions(sums: _ForestSums, default: float) -> FloatArray:
    """Return the mean for each row, or `default` for a row that every tree has drawn."""
    means = np.full(len(sums.out_of_bag_counts), default)
    np.divide(sums.out_of_bag_predictions, sums.out_of_bag_counts, out=means, where=sums.out_of_bag_counts > 0)
    return means


@compile_kernel
def _grow_trees(
    features: FloatArray,
    targets: FloatArray,
    even_pool: IntArray,
    odd_pool: IntArray,
    sample_size: int,
    mtry: int,
    tree_count: int,
    rng: Generator,
    has_permutation_importance: bool,
    has_in_bag_predictions: bool,
    sums: _ForestSums,
) -> None:
    """Add `tree_count` trees to `sums`. Each draws its rows from `even_pool` and `odd_pool` alternately.

    The steps are not separate kernels, since each kernel adds to the compilation time.
    """
    feature_count, row_count = features.shape
    sample = np.empty(sample_size, np.int64)
    out_of_bag_rows = np.empty(row_count, np.int64)
    last_tree_by_row = np.zeros(row_count, np.int64)
    last_tree_by_feature = np.zeros(feature_count, np.int64)
    feature_order = np.empty(feature_count, np.int64)
    for feature in range(feature_count):
        feature_order[feature] = feature
    nodes = np.empty((2 * sample_size, 4), np.int64)
    node_values = np.empty(2 * sample_size)  # the threshold of a split, or the mean of a leaf
    sorted_values = np.empty(sample_size)
    sorted_targets = np.empty(sample_size)
    predictions = np.empty(row_count)
    for tree in range(1, tree_count + 1):
        # Draw the bootstrap sample.
        for i in range(sample_size):
            pool = odd_pool if i % 2 else even_pool
            sample[i] = pool[int(rng.random() * len(pool))]
            last_tree_by_row[sample[i]] = tree

        # Split the nodes in breadth-first order.
        nodes[0, START] = 0
        nodes[0, STOP] = sample_size
        node_count = 1
        node = 0
        while node < node_count:
            start = nodes[node, START]
            stop = nodes[node, STOP]
            gain, feature, node_values[node] = _find_best_split(
                features, targets, sample[start:stop], feature_order, mtry, rng, sorted_values, sorted_targets
            )
            nodes[node, FEATURE] = feature
            nodes[node, LEFT_CHILD] = 0
            if feature != NO_FEATURE:
                sums.impurity_importance[feature] += gain / (sample_size / 4)  # the impurity of a balanced root
                middle = start
                for i in range(start, stop):
                    if features[feature, sample[i]] <= node_values[node]:
                        sample[i], sample[middle] = sample[middle], sample[i]
                        middle += 1
                nodes[node, LEFT_CHILD] = node_count
                nodes[node_count, START] = start
                nodes[node_count, STOP] = middle
                nodes[node_count + 1, START] = middle
                nodes[node_count + 1, STOP] = stop
                node_count += 2
            node += 1

        # Predict the rows.
        out_of_bag_count = 0
        positive_count = 0.0
        for row in range(row_count):
            if last_tree_by_row[row] != tree:
                predictions[row] = _predict_row(features, nodes, node_values, row, NO_FEATURE, row)
                sums.out_of_bag_predictions[row] += predictions[row]
                sums.out_of_bag_counts[row] += 1
                out_of_bag_rows[out_of_bag_count] = row
                out_of_bag_count += 1
                positive_count += targets[row]
            elif has_in_bag_predictions:
                sums.in_bag_predictions[row] += _predict_row(features, nodes, node_values, row, NO_FEATURE, row)
        if not has_permutation_importance:
            continue

        # Resample each feature of the tree among the out-of-bag rows, and add the decrease in balanced accuracy.
        for node in range(node_count):
            feature = nodes[node, FEATURE]
            if feature != NO_FEATURE and last_tree_by_feature[feature] != tree:
                last_tree_by_feature[feature] = tree
                for row in out_of_bag_rows[:out_of_bag_count]:
                    donor_row = out_of_bag_rows[int(rng.random() * out_of_bag_count)]
                    decrease = predictions[row] - _predict_row(features, nodes, node_values, row, feature, donor_row)
                    if targets[row]:
                        accuracy_loss = decrease / (2 * positive_count)
                    else:
                        accuracy_loss = -decrease / (2 * (out_of_bag_count - positive_count))
                    sums.permutation_importance[feature] += accuracy_loss


@compile_kernel
def _find_best_split(
    features: FloatArray,
    targets: FloatArray,
    rows: IntArray,
    feature_order: IntArray,
    mtry: int,
    rng: Generator,
    sorted_values: FloatArray,
    sorted_targets: FloatArray,
) -> tuple[float, int, float]:
    """Return the gain, feature and threshold of the best split of `rows` among `mtry` random features.

    More features are tried while none can be split. A leaf has NO_FEATURE, and its mean in place of a threshold.
    """
    size = len(rows)
    total = 0.0
    is_impure = False
    for row in rows:
        total += targets[row]
        is_impure = is_impure or targets[row] != targets[rows[0]]
    best_gain = -1.0
    best_feature = NO_FEATURE
    best_value = total / size
    if not is_impure:
        return best_gain, best_feature, best_value
    for draw in range(len(feature_order)):
        if draw >= mtry and best_feature != NO_FEATURE:
            break
        swap_index = draw + int(rng.random() * (len(feature_order) - draw))  # one step of a Fisher–Yates shuffle
        feature_order[draw], feature_order[swap_index] = feature_order[swap_index], feature_order[draw]
        feature = feature_order[draw]
        for i in range(size):  # an insertion sort, since a sample is small
            value = features[feature, rows[i]]
            j = i
            while j and sorted_values[j - 1] > value:
                sorted_values[j] = sorted_values[j - 1]
                sorted_targets[j] = sorted_targets[j - 1]
                j -= 1
            sorted_values[j] = value
            sorted_targets[j] = targets[rows[i]]
        left_total = 0.0
        for i in range(1, size):
            left_total += sorted_targets[i - 1]
            gain = left_total * left_total / i + (total - left_total) ** 2 / (size - i) - total * total / size
            if gain > best_gain + 1e-12 and sorted_values[i - 1] < sorted_values[i]:
                midpoint = sorted_values[i - 1] / 2 + sorted_values[i] / 2
                best_gain = gain
                best_feature = feature
                best_value = midpoint if midpoint < sorted_values[i] else sorted_values[i - 1]
    return best_gain, best_feature, best_value


@compile_kernel
def _predict_row(
    features: FloatArray, nodes: IntArray, node_values: FloatArray, row: int, replaced_feature: int, donor_row: int
) -> float:
    """Return the mean of the leaf of `row`, whose `replaced_feature` takes the value of `donor_row`."""
    node = 0
    while nodes[node, LEFT_CHILD]:
        feature = nodes[node, FEATURE]
        value = features[feature, donor_row if feature == replaced_feature else row]
        node = nodes[node, LEFT_CHILD] + (value > node_values[node])
    return float(node_values[node])
