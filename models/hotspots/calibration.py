"""Estimation of the default thresholds from the clusters of a finished wave."""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models.hotspots.clusters import find_clusters
from epicarta.models.hotspots.completion import fill_missing_counts
from epicarta.models.hotspots.history import compute_final_metrics
from epicarta.models.hotspots.risk import MIN_RISK_CASE_COUNT
from epicarta.models.hotspots.settings import Settings
from epicarta.models.hotspots.thresholds import PAPER_THRESHOLDS, ResolvedThresholds
from epicarta.models.hotspots.waves import Wave

MIN_PERCENTILE_SAMPLE_SIZE = 5  # clusters
MAD_TO_SD = 1.4826  # scales the median absolute deviation to the SD of a normal distribution


@dataclass(frozen=True, eq=False)
class Calibration:
    """The clusters of a finished wave, and the thresholds estimated from them."""

    metrics: pd.DataFrame  # one row per cluster, on the last date of the wave
    thresholds: ResolvedThresholds


def calibrate_on_wave(dataset: Dataset, wave: Wave, settings: Settings) -> Calibration | None:
    """Cluster the finished `wave` of `dataset` and estimate the thresholds from it.

    If the wave is too small, return None when it was detected automatically, and raise `InputError` when `settings`
    specifies its dates.
    """
    try:
        clustering = find_clusters(dataset, wave, settings.clusters, is_finished=True)
    except InputError:
        if settings.has_calibration_dates:
            raise
        return None
    metrics = compute_final_metrics(clustering.clusters, fill_missing_counts(dataset, clustering.counts))
    thresholds = estimate_thresholds(metrics)
    if thresholds:
        return Calibration(metrics, thresholds)
    if settings.has_calibration_dates:
        raise InputError(
            f"The calibration wave from {wave.start} to {wave.end} has fewer than {MIN_PERCENTILE_SAMPLE_SIZE} "
            f"finished clusters of at least {MIN_RISK_CASE_COUNT} cases. "
            "Choose a larger or longer wave, or set more clusters."
        )
    return None


def estimate_thresholds(metrics: pd.DataFrame) -> ResolvedThresholds | None:
    """Return thresholds estimated from cluster `metrics` at the end of a wave, or None if there are too few clusters.

    1% of the clusters remain active, and 1% each of the hot spots and of the others exceed their risk threshold.
    Clusters before their inflection point do not contribute to the activity threshold: they belong to the next wave,
    and their activity reflects only the upper bound on the plateau.
    """
    eligible = metrics[metrics["cases"] >= MIN_RISK_CASE_COUNT].dropna(subset="risk_index")
    finished_activity = eligible["activity"][eligible["plateau_known"]]
    if len(finished_activity) < MIN_PERCENTILE_SAMPLE_SIZE:
        return None
    density_threshold = _estimate_density_threshold(metrics["density"])
    is_hot_spot = eligible["density"] > density_threshold
    return ResolvedThresholds(
        density=density_threshold,
        activity=round(float(finished_activity.quantile(0.01)), 3),
        risk_hot=_estimate_risk_threshold(eligible["risk_index"], is_hot_spot),
        risk_other=_estimate_risk_threshold(eligible["risk_index"], ~is_hot_spot),
    )


def estimate_fallback_thresholds(metrics: pd.DataFrame) -> ResolvedThresholds:
    """Return the paper's thresholds, with the density threshold estimated from the current wave's `metrics`."""
    return PAPER_THRESHOLDS._replace(density=_estimate_density_threshold(metrics["density"]))


def _estimate_density_threshold(densities: pd.Series) -> float:
    """Return a robust mean plus one SD of the positive `densities`, to four significant digits.

    The median and the MAD are used because the hot spots form a long upper tail.
    """
    positive = densities[densities > 0]
    if positive.empty:
        return 0.0
    median = positive.median()
    threshold = median + MAD_TO_SD * (positive - median).abs().median()
    return float(f"{threshold:.4g}")


def _estimate_risk_threshold(risk_indices: pd.Series, is_in_group: pd.Series) -> float:
    """Return the 99th percentile of `risk_indices` in the group, or of all clusters if the group is too small.

    The threshold is at least 0, so that a cluster with fewer cases than its curve is never at risk.
    """
    sample = risk_indices[is_in_group]
    if len(sample) < MIN_PERCENTILE_SAMPLE_SIZE:
        sample = risk_indices
    return round(max(float(sample.quantile(0.99)), 0), 1)
