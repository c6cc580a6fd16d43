"""Latent Dirichlet allocation by batch variational Bayes, with a deterministic initialisation.

`benchmarks/topics.py` compares it with scikit-learn's, which loops over the documents and starts at random.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import digamma

from epicarta.models.common.geography import compute_percentiles
from epicarta.models.common.kernels import FloatArray

MAX_WORD_COUNT = 10
ITERATION_COUNT = 150


class TopicModel(NamedTuple):
    """A fitted model. The topics are in descending order of their total share."""

    shares: FloatArray  # (areas, topics); each row sums to 1
    word_weights: FloatArray  # (topics, words), as Dirichlet parameters
    perplexity: float


def build_word_counts(features: pd.DataFrame) -> pd.DataFrame:
    """Return the counts of the words "high x" and "low x" for each column x of `features`, as areas by words.

    A count is proportional to the distance of the area's rank from the median, up to `MAX_WORD_COUNT`.
    """
    signed_counts = (2 * compute_percentiles(features) - 1) * MAX_WORD_COUNT
    high_counts = signed_counts.clip(lower=0).add_prefix("high ")
    low_counts = (-signed_counts).clip(lower=0).add_prefix("low ")
    return pd.concat([high_counts, low_counts], axis="columns")


def fit_lda(word_counts: FloatArray, topic_count: int) -> TopicModel:
    """Return the model of `word_counts` (areas, words) with `topic_count` topics. Both priors are 1 / `topic_count`."""
    prior = 1 / topic_count
    word_weights = _initialize_word_weights(word_counts, topic_count)
    topic_weights = (word_counts.sum(axis=1, keepdims=True) + np.ones(topic_count)) / topic_count
    for _ in range(ITERATION_COUNT):
        topic_means = _compute_geometric_means(topic_weights)
        word_means = _compute_geometric_means(word_weights)
        ratios = word_counts / (topic_means @ word_means)
        topic_weights = prior + topic_means * (ratios @ word_means.T)
        word_weights = prior + word_means * (topic_means.T @ ratios)
    shares = topic_weights / topic_weights.sum(axis=1, keepdims=True)
    order = np.argsort(-shares.sum(axis=0))
    return TopicModel(shares[:, order], word_weights[order], compute_perplexity(word_counts, shares, word_weights))


def compute_perplexity(word_counts: FloatArray, shares: FloatArray, word_weights: FloatArray) -> float:
    """Return the perplexity of `word_counts` under the posterior means of `shares` and `word_weights`."""
    probabilities = shares @ (word_weights / word_weights.sum(axis=1, keepdims=True))
    return float(np.exp(-(word_counts * np.log(probabilities)).sum() / word_counts.sum()))


def select_topic_count(perplexity: pd.Series) -> int:
    """Return the elbow of `perplexity`, which is indexed by the number of topics.

    Topics are added while the perplexity decreases by at least a third of its first decrease.
    """
    decreases = -perplexity.diff().iloc[1:]
    is_sufficient = (decreases >= decreases.iloc[:1].sum() / 3) & (decreases > 0)
    return int(perplexity.index[is_sufficient.cummin().sum()])


def _initialize_word_weights(word_counts: FloatArray, topic_count: int) -> FloatArray:
    """Start the topics at the positive and the negative part of each principal axis."""
    word_count = word_counts.shape[1]
    axes = np.linalg.eigh(np.cov(word_counts.T))[1].T[::-1]
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    loadings = np.stack([axes, -axes], axis=1).reshape(-1, word_count)[:topic_count].clip(0) + 1e-9
    probabilities = loadings / loadings.sum(axis=1, keepdims=True) + 0.2 / word_count
    return np.asarray(probabilities * word_counts.sum() / topic_count)


def _compute_geometric_means(parameters: FloatArray) -> FloatArray:
    """Return exp(E[log p]) under the Dirichlet distribution of each row of `parameters`."""
    return np.asarray(np.exp(digamma(parameters) - digamma(parameters.sum(axis=1, keepdims=True))))
