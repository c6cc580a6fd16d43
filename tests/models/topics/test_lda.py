"""Latent Dirichlet allocation against scikit-learn, and the words and the elbow against arithmetic."""

import numpy as np
import pandas as pd
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation

from epicarta.models.topics.lda import build_word_counts, fit_lda, select_topic_count
from tests.support.topic_features import simulate_clustered_features


def test_shares_match_scikit_learn_inference_and_perplexity_is_no_worse():
    features, _ = simulate_clustered_features(area_count=45)
    word_counts = build_word_counts(features).to_numpy()
    shares, word_weights, _ = fit_lda(word_counts, 3)
    reference = LatentDirichletAllocation(3, random_state=0, max_iter=30, mean_change_tol=1e-6).fit(word_counts)
    reference_perplexity = reference.perplexity(word_counts)

    reference.components_ = word_weights
    expected_logs = digamma(word_weights) - digamma(word_weights.sum(axis=1, keepdims=True))
    reference.exp_dirichlet_component_ = np.exp(expected_logs)

    np.testing.assert_allclose(shares, reference.transform(word_counts), atol=5e-3)
    assert reference.perplexity(word_counts) < reference_perplexity * 1.005


def test_word_counts_are_proportional_to_rank_distance_from_median():
    word_counts = build_word_counts(pd.DataFrame({"x": [1, 1000, 2, np.nan, 3]}))
    assert word_counts.to_dict("list") == {"high x": [0, 7.5, 0, 0, 2.5], "low x": [7.5, 0, 2.5, 0, 0]}


def test_select_topic_count_stops_at_first_small_decrease():
    assert select_topic_count(pd.Series([60, 51, 47, 45, 40], [2, 4, 6, 8, 10])) == 6
    assert select_topic_count(pd.Series([60], [2])) == 2
