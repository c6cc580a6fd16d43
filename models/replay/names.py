"""Stable cluster names: a cluster inherits the name of the earlier cluster that it overlaps most."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.replay.ellipses import ELLIPSE_COLUMNS, compute_overlap

MIN_OVERLAP = 0.3  # Bhattacharyya coefficient
MAX_CANDIDATE_COUNT = 12  # nearest named ellipses compared with each cluster


class NameRegistry:
    """The names assigned in one wave, each with its most recent ellipse. A new name is never a duplicate."""

    def __init__(self) -> None:
        # Indexed by name. `age` counts the snapshots since the name was last in use.
        self._ellipses = pd.DataFrame(columns=[*ELLIPSE_COLUMNS, "age"], dtype=float)
        self._prefix_counts: Counter[str] = Counter()

    def assign_names(self, clusters: pd.DataFrame) -> pd.Series:
        """Return and record a name for each of `clusters`, which must be the next snapshot in date order.

        An inactive name can be matched again, but the names of the previous snapshot have priority.
        """
        names_by_cluster = self._match_names(clusters) if len(self._ellipses) else {}
        # In order of density, so that a new hot spot's number seldom depends on the other new clusters.
        for cluster, ward in clusters.sort_values("density", ascending=False, kind="stable")["ward"].items():
            if cluster not in names_by_cluster:
                prefix = ward or "Site"
                self._prefix_counts[prefix] += 1
                names_by_cluster[cluster] = f"{prefix} {self._prefix_counts[prefix]}"
        names = pd.Series(names_by_cluster)[clusters.index].set_axis(clusters.index)
        active = clusters[ELLIPSE_COLUMNS].set_axis(names).assign(age=0.0)
        inactive = self._ellipses.drop(names, errors="ignore")
        self._ellipses = pd.concat([active, inactive.assign(age=inactive["age"] + 1)])
        return names

    def _match_names(self, clusters: pd.DataFrame) -> dict[int, str]:
        """Match `clusters` one-to-one with recorded names, greedily: active names first, then by descending overlap."""
        current = clusters[ELLIPSE_COLUMNS].to_numpy()
        recorded = self._ellipses[ELLIPSE_COLUMNS].to_numpy()
        candidate_count = min(MAX_CANDIDATE_COUNT, len(recorded))
        tree = KDTree(convert_to_geocentric_km(recorded[:, 0], recorded[:, 1]))
        _, nearest = tree.query(convert_to_geocentric_km(current[:, 0], current[:, 1]), range(1, candidate_count + 1))
        recorded_indices = nearest.ravel()
        current_indices = np.arange(len(current)).repeat(candidate_count)
        overlaps = compute_overlap(current[current_indices], recorded[recorded_indices])
        is_inactive = self._ellipses["age"].to_numpy()[recorded_indices] > 0
        order = np.lexsort((-overlaps, is_inactive))
        order = order[overlaps[order] >= MIN_OVERLAP]
        candidate_clusters = clusters.index[current_indices[order]]
        candidate_names = self._ellipses.index[recorded_indices[order]]
        names_by_cluster = {}
        matched_names = set()
        for cluster, name in zip(candidate_clusters, candidate_names, strict=True):
            if cluster not in names_by_cluster and name not in matched_names:
                names_by_cluster[cluster] = name
                matched_names.add(name)
        return names_by_cluster
