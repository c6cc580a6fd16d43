"""`fit_snapshot` fits the clusters as of one date. `fit` links the snapshots of successive dates."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models import hotspots, runner
from epicarta.models.common.kernels import map_in_threads
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.hotspots import Settings
from epicarta.models.replay.ellipses import ELLIPSE_COLUMNS
from epicarta.models.replay.names import NameRegistry
from epicarta.models.replay.outcomes import OutcomeEvaluator

REPLAY_WEEK_COUNT = 26  # fortnights or months in data of those periods
METRIC_COLUMNS = [*hotspots.STATUS_INPUT_COLUMNS, "exposure"]
SUNDAY = 6  # in `DatetimeIndex.day_of_week`
SNAPSHOT_PROGRESS_SHARE = 0.85


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The clusters as of one date."""

    wave_start: date | None  # None if there were too few cases to fit
    clusters: pd.DataFrame  # `ELLIPSE_COLUMNS`, `ward` and `METRIC_COLUMNS`


@dataclass(frozen=True, eq=False)
class Fit:
    """The hot-spot fit of the as-of date, and the history of the clusters before it.

    `history` has a row per week and cluster: `METRIC_COLUMNS`, the outcomes, `date`, `name`, and `cell_index`, which
    for one cluster increases by 1 from each week to the next.
    """

    latest: hotspots.Fit
    names: pd.Series  # of the clusters of `latest`
    weeks: pd.DatetimeIndex  # the last period of each replayed week
    history: pd.DataFrame
    has_report_history: bool  # whether each snapshot excludes the reports that arrived after it


def fit_snapshot(dataset: Dataset, settings: Settings, _progress: ProgressCallback = ignore_progress) -> Snapshot:
    """Return the clusters and metrics that the hot-spot page shows for `dataset` as of `settings.as_of`."""
    try:
        wave, clusters = hotspots.fit_latest_clusters(dataset, settings)
    except InputError:
        return Snapshot(None, pd.DataFrame())
    return Snapshot(wave.start, clusters[[*ELLIPSE_COLUMNS, "ward", *METRIC_COLUMNS]])


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Refit the hot spots of `dataset` under `settings` as of each of the last 26 periods, and return their history.

    Earlier weeks of the current wave are fitted too, because names are propagated from its start. Each snapshot is
    cached and reported to `progress`. Raise `InputError` if the hot spots cannot be fitted on the as-of date.
    """
    settings = settings or Settings()
    latest = runner.run(hotspots.fit, dataset, settings)
    selection = dataset.select(settings.as_of)
    dates = selection.cases.dates
    week_ends = dates[dates.day_of_week == SUNDAY] if selection.period is Period.DAY else dates
    # One extra week determines which alerts of the first replayed week are new.
    history_start = selection.analysis_period.shift(dates[-1], -REPLAY_WEEK_COUNT - 1)
    snapshot_dates = _select_snapshot_dates(latest, dates, week_ends, history_start)

    def report_progress(share: float, step: str) -> None:
        progress(SNAPSHOT_PROGRESS_SHARE * share, step)

    has_report_history = "report_date" in selection.cases.entries
    # Weekly data have reports after their last period's date. Each snapshot gets as many days of them.
    reporting_lag = selection.known_through - selection.last_date if has_report_history else timedelta(0)
    origins = list((snapshot_dates + reporting_lag).date)
    snapshots = runner.run_over_dates(fit_snapshot, dataset, settings, origins, report_progress, "Replaying past weeks")
    progress(SNAPSHOT_PROGRESS_SHARE, "Following each cluster")
    registries_by_wave: defaultdict[date, NameRegistry] = defaultdict(NameRegistry)
    evaluator = OutcomeEvaluator(selection)
    named_snapshots = []
    for day, snapshot in zip(snapshot_dates, snapshots, strict=True):
        if not snapshot.wave_start:
            continue
        clusters = snapshot.clusters
        if latest.is_area_level:
            names = selection.area_names[clusters.index]
            keys = clusters.index
        else:
            names = registries_by_wave[snapshot.wave_start].assign_names(clusters)
            keys = f"{snapshot.wave_start} " + names
        if day >= history_start:
            named_snapshots.append((clusters.assign(name=names, key=keys), pd.Timestamp(snapshot.wave_start), day))

    def build_history_rows(clusters: pd.DataFrame, wave_start: pd.Timestamp, day: pd.Timestamp) -> pd.DataFrame:
        outcomes = evaluator.compute_outcomes(clusters, wave_start, day)
        return clusters[METRIC_COLUMNS].join(outcomes).assign(date=day, name=clusters["name"], key=clusters["key"])

    tables = map_in_threads(lambda arguments: build_history_rows(*arguments), named_snapshots, runner.MAX_DATE_THREADS)
    history = _index_cells(pd.concat(tables), week_ends)
    return Fit(latest, names, week_ends[-REPLAY_WEEK_COUNT:], history, has_report_history)


def _select_snapshot_dates(
    latest: hotspots.Fit, dates: pd.DatetimeIndex, week_ends: pd.DatetimeIndex, history_start: pd.Timestamp
) -> pd.DatetimeIndex:
    """Return the `week_ends` from `history_start` on, and the last of `dates`.

    For ellipses, add the dates through which names are propagated: each earlier week of the wave, and each day since
    the last Sunday.
    """
    if latest.is_area_level:
        return week_ends[week_ends >= history_start].union(dates[-1:])
    start = min(history_start, pd.Timestamp(latest.wave.start))
    days_since_week_end = (dates[-1].day_of_week - SUNDAY) % 7 if latest.period_days == 1 else 0
    return week_ends[week_ends >= start].union(dates[-1 - days_since_week_end :])


def _index_cells(history: pd.DataFrame, week_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the rows of `history` that are at `week_ends`, with `cell_index` in place of the cluster's `key`."""
    history = history[history["date"].isin(week_ends)].reset_index(drop=True)
    cluster_ids, _ = pd.factorize(history.pop("key"))
    stride = len(week_ends) + REPLAY_WEEK_COUNT  # the padding keeps a shifted index from reaching another cluster
    return history.assign(cell_index=cluster_ids * stride + week_ends.get_indexer(history["date"]))
