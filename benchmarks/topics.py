"""The topic figures of docs/prediction.md: our LDA against scikit-learn's, and the stability of the communities."""

import time
from dataclasses import replace
from datetime import date
from itertools import combinations, pairwise

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import topics
from epicarta.models.topics.lda import TopicModel, compute_perplexity, fit_lda
from tests.support import real_data

LDA_SEEDS = range(3)
COMMUNITY_SEEDS = range(6)
SUBSET_SHARE = 0.9


def fit_scikit_learn_lda(word_counts, topic_count, seed):
    """Return scikit-learn's model of `word_counts` with `topic_count` topics from `seed`, at its defaults."""
    estimator = LatentDirichletAllocation(topic_count, random_state=seed)
    shares = estimator.fit_transform(word_counts)
    return TopicModel(shares, estimator.components_, compute_perplexity(word_counts, shares, estimator.components_))


def format_range(values):
    """Return the minimum and the maximum of `values` as text."""
    return f"{min(values):.2f} to {max(values):.2f}"


def compare_lda(name, result):
    """Print the CPU time, perplexity and stability of both implementations on the words of `result`, under `name`."""
    word_counts = result.word_counts.to_numpy()
    topic_count = result.shares.shape[1]
    implementations = {
        "Epicarta": lambda _seed: fit_lda(word_counts, topic_count),
        "scikit-learn": lambda seed: fit_scikit_learn_lda(word_counts, topic_count, seed),
    }
    for implementation, fit_model in implementations.items():
        with threadpool_limits(1):
            start = time.process_time()
            models = [fit_model(seed) for seed in LDA_SEEDS]
            cpu_seconds = (time.process_time() - start) / len(models)
        dominant_topics = [model.shares.argmax(axis=1) for model in models]
        rand_indices = [adjusted_rand_score(*pair) for pair in combinations(dominant_topics, 2)]
        print(
            f"{name}, {topic_count} topics, {implementation}: {cpu_seconds:.3f} s of CPU; "
            f"perplexity {format_range([model.perplexity for model in models])}; "
            f"ARI of the dominant topics between seeds {format_range(rand_indices)}",
            flush=True,
        )


def fit_communities(dataset, seed):
    """Return each area's community in `dataset` at the default resolution, from `seed`."""
    return topics.classify(topics.fit(dataset, topics.Settings(seed=seed)))["community"].dropna()


def compute_rand_index(first, second):
    """Return the adjusted Rand index of the communities `first` and `second`, on the areas that both have."""
    return adjusted_rand_score(*first.align(second, "inner"))


def sample_areas(dataset, seed):
    """Return `dataset` with a random `SUBSET_SHARE` of its areas, drawn from `seed`."""
    areas = dataset.areas.sample(frac=SUBSET_SHARE, random_state=seed).sort_index()
    return replace(
        dataset,
        areas=areas,
        covariates=dataset.covariates.loc[areas.index],
        cases=dataset.cases.reindex_areas(areas.index),
        deaths=dataset.deaths.reindex_areas(areas.index),
    )


def measure_stability(dataset):
    """Print how far the communities of `dataset` agree between seeds, and between subsets of its areas."""
    by_seed = [fit_communities(dataset, seed) for seed in COMMUNITY_SEEDS]
    by_subset = [fit_communities(sample_areas(dataset, seed), seed) for seed in COMMUNITY_SEEDS]
    print("communities by seed:", np.max(by_seed, axis=1))
    print("ARI between seeds:", format_range([compute_rand_index(by_seed[0], other) for other in by_seed[1:]]))
    print("ARI between subsets:", format_range([compute_rand_index(*pair) for pair in pairwise(by_subset)]))


def run_benchmark():
    """Print the comparison on the demo and the US counties, and the stability on the counties."""
    counties = load_dataset(real_data.write_dataset_file(create_scratch_directory(), "states")).select(
        date(2021, 3, 21)
    )
    compare_lda("demo", topics.fit(load_dataset("demo")))
    compare_lda("US counties", topics.fit(counties))
    measure_stability(counties)


if __name__ == "__main__":
    run_benchmark()
