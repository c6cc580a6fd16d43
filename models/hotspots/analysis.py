"""The slow stage of the analysis: wave selection, calibration, clustering and growth curves."""

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import IntArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.hotspots.calibration import Calibration, calibrate_on_wave
from epicarta.models.hotspots.clusters import (
    Clustering,
    DensityUnit,
    find_clusters,
    find_current_clusters,
    select_density_unit,
)
from epicarta.models.hotspots.completion import CompletedCounts, complete_cluster_counts
from epicarta.models.hotspots.current import RecentEvaluator
from epicarta.models.hotspots.estimates import ESTIMATE_COLUMNS, ClusterNowcast
from epicarta.models.hotspots.growth import evaluate_logistic
from epicarta.models.hotspots.history import compute_history, find_week_end_indices
from epicarta.models.hotspots.result import Fit
from epicarta.models.hotspots.settings import Settings
from epicarta.models.hotspots.thresholds import Rule
from epicarta.models.hotspots.waves import Wave, select_waves
from epicarta.models.registry import check_requirements
from epicarta.models.rt.series import CaseSeries


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Cluster the current wave of `dataset` under `settings`, and return the clusters with their weekly metrics.

    Each stage is reported to `progress`. Raise `InputError` if the data or the settings do not define a usable wave.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "hotspots")
    epidemic_curve = dataset.cases.curve()
    period_days = dataset.cases.period_days
    wave, calibration_wave = select_waves(epidemic_curve, dataset.incomplete_period_count, settings)

    calibration = None
    if calibration_wave and (settings.rule is Rule.PAPER or not dataset.has_points):
        progress(0.1, "Calibrating on the finished wave")
        calibration = calibrate_on_wave(dataset, calibration_wave, settings)
    progress(0.4, "Finding clusters")
    clustering = _find_clusters_for_rule(dataset, wave, settings, calibration)
    progress(0.7, "Fitting growth curves")
    series = CaseSeries.from_dataset(dataset)
    completed_counts = complete_cluster_counts(dataset, clustering.select_wave(wave), series.nowcast)
    counts = completed_counts.reported
    end_indices = find_week_end_indices(counts.index, period_days)
    evaluator = RecentEvaluator(dataset, series, clustering, counts.index[end_indices])
    history = _compute_all_metrics(evaluator, completed_counts, end_indices, settings.rule)
    history[list(ESTIMATE_COLUMNS.values())] = np.nan
    cluster_nowcast = None
    if series.nowcast:
        cluster_nowcast = ClusterNowcast.from_series(series, completed_counts, is_area_level=not dataset.has_points)
        recent_cases = history["cases_last_14_days"].to_numpy().reshape(len(end_indices), -1)
        recent_unreported = cluster_nowcast.sum_recent_unreported(end_indices, period_days)
        for name, values in cluster_nowcast.compute_intervals(recent_cases, recent_unreported).items():
            history[ESTIMATE_COLUMNS[name]] = values.ravel()

    populations = dataset.areas["population"]
    ward_counts = dataset.cases.counts().loc[counts.index, populations.notna() & dataset.has_points]
    deaths = dataset.deaths
    return Fit(
        rule=settings.rule,
        wave=wave,
        calibration_wave=calibration_wave if calibration else None,
        calibration=calibration,
        clusters=clustering.clusters,
        counts=counts,
        history=history,
        overall=evaluator.compute_overall_state(),
        epidemic_curve=epidemic_curve,
        deaths=deaths.curve() if deaths and deaths.period_days == period_days else None,
        ward_rates=ward_counts.cumsum().iloc[end_indices] / populations[ward_counts.columns] * RATE_DENOMINATOR,
        population=float(populations.sum()) or None,
        density_unit=select_density_unit(dataset),
        is_area_level=not dataset.has_points,
        period_days=period_days,
        incomplete_period_count=dataset.incomplete_period_count,
        excluded_period_count=completed_counts.excluded_period_count,
        suppression_limit=0,
        has_nowcast=series.nowcast is not None,
        as_of=settings.as_of,
        nowcast=cluster_nowcast,
        diagnostics=clustering.diagnostics,
    )


def fit_latest_clusters(dataset: Dataset, settings: Settings) -> tuple[Wave, pd.DataFrame]:
    """Return the wave, and each cluster's location and metrics on the as-of date, as `fit(dataset, settings)` would.

    This is faster than `fit` because it skips the earlier weeks and the intervals of the nowcast.
    """
    dataset = dataset.select(settings.as_of)
    wave, calibration_wave = select_waves(dataset.cases.curve(), dataset.incomplete_period_count, settings)
    calibration = None
    if calibration_wave and settings.rule is Rule.PAPER and dataset.has_points:  # needed only for its cluster count
        calibration = calibrate_on_wave(dataset, calibration_wave, settings)
    clustering = _find_clusters_for_rule(dataset, wave, settings, calibration)
    series = CaseSeries.from_dataset(dataset)
    completed_counts = complete_cluster_counts(dataset, clustering.select_wave(wave), series.nowcast)
    end_indices = np.array([len(completed_counts.reported) - 1])
    evaluator = RecentEvaluator(dataset, series, clustering, completed_counts.reported.index[end_indices])
    history = _compute_all_metrics(evaluator, completed_counts, end_indices, settings.rule)
    return wave, clustering.clusters.join(history.droplevel("date"))


def evaluate_growth_curve(result: Fit, row: pd.Series, dates: pd.Index) -> pd.Series:
    """Return the fitted cumulative cases on `dates` for one `row` of `classify(result)`."""
    elapsed_days = (dates - result.counts.index[0]).days.to_numpy()
    fitted = evaluate_logistic(elapsed_days, row["plateau"], row["growth_per_day"], row["midpoint_day"])
    return pd.Series(fitted, dates)


def _find_clusters_for_rule(
    dataset: Dataset, wave: Wave, settings: Settings, calibration: Calibration | None
) -> Clustering:
    """Return the current clusters, or those of the whole `wave` if `settings` has the paper's rule or their number."""
    if settings.clusters:
        return find_clusters(dataset, wave, settings.clusters)
    if settings.rule is Rule.RECENT:
        return find_current_clusters(dataset, wave)
    return find_clusters(dataset, wave, len(calibration.metrics) if calibration else None)


def _compute_all_metrics(
    evaluator: RecentEvaluator, counts: CompletedCounts, end_indices: IntArray, rule: Rule
) -> pd.DataFrame:
    """Return the metrics of both rules at `end_indices` of `counts`, which are the dates of `evaluator`.

    `rule` selects the outlook. The index is the date and the cluster.
    """
    clustering = evaluator.clustering
    is_regional = rule is Rule.RECENT and select_density_unit(evaluator.dataset) is DensityUnit.PER_100K
    history = compute_history(clustering.clusters, counts, end_indices, clustering.exposure if is_regional else None)
    metrics = evaluator.compute_cluster_metrics()
    expected_cases = history["expected_next_14_days"].to_numpy().reshape(len(end_indices), -1)
    metrics["expected_incidence"] = expected_cases / clustering.exposure
    return history.assign(**{name: values.ravel() for name, values in metrics.items()})
