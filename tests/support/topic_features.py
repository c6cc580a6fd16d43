"""Simulated area features with known clusters."""

import numpy as np
import pandas as pd


def simulate_clustered_features(area_count):
    """Return nine features of `area_count` areas, and each area's cluster k, in which traits 3k to 3k + 2 are high."""
    clusters = np.arange(area_count) % 3
    means = 3 * (clusters[:, None] == np.arange(9) // 3)
    return pd.DataFrame(np.random.default_rng(0).normal(means)).add_prefix("trait_"), clusters
