"""The shared view of a private dataset: shared counts, and the analyst's findings of the as-of date in classes."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import ShareableError
from epicarta.models.disclosure import Disclosure, SharedEvents, build_shared_events, floor_to_class, get_shared_counts
from epicarta.models.hotspots.classes import CLASS_BREAKS
from epicarta.models.hotspots.result import BaseFit, Fit, classify
from epicarta.models.hotspots.risk import Status
from epicarta.models.hotspots.settings import Thresholds
from epicarta.models.nowcast import Trend

# The paper's thresholds are calibrated on exact counts, and an absolute incidence translates into a count.
LOCKED_THRESHOLDS = ("preset", "density", "activity", "risk_hot", "risk_other", "incidence")
ELLIPSE_COVARIANCE_COLUMNS = ["var_east_km2", "var_north_km2", "cov_km2"]
SHARED_CLUSTER_COLUMNS = ["lat", "lon", *ELLIPSE_COVARIANCE_COLUMNS, "area", "ward", "district"]
SHARED_FLAG_COLUMNS = [
    "is_widely_high",
    "is_widely_rising",
    "is_widespread",
    "is_epidemic",
    "is_elevated",
    "has_late_rise",
    "is_mostly_unlocated",
]
FORECAST_COLUMNS = ["expected_next_14_days", "expected_incidence"]


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """A fit of one date, classified at the thresholds of its redaction, without exact counts or model figures.

    Counts are by calendar week or longer period, and may be `SUPPRESSED`. `history` has the analyst's status, trend
    and rank, and the lower bounds of `CLASS_BREAKS`, for each cluster that `is_shown`.
    """

    status_counts: pd.Series  # of all clusters, shown or not

    @property
    def recent_label(self) -> str:
        """The period of `recent_cases`, to follow "in the". A week of daily data is a calendar week."""
        is_latest = self.weeks[-1] == self.recent_end
        return f"last {self.period.noun}" if is_latest else f"last complete {self.period.noun}"

    def build_table(self, thresholds: Thresholds, week: date | None) -> pd.DataFrame:
        """Return the table of `classify` for `week`. `thresholds` has no effect: `redact_result` applied them."""
        return pd.concat([self.clusters, self.get_metrics(week)], axis="columns")

    def count_statuses(self, table: pd.DataFrame) -> pd.Series:
        """Return the number of clusters by status, including those whose status `table` withholds."""
        return self.status_counts


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return `result` under `thresholds` as a viewer of the private `dataset` may see it.

    Raise `ShareableError` if no calendar week of the wave is complete.
    """
    disclosure = Disclosure.from_dataset(dataset)
    dataset_counts = get_shared_counts(dataset, result.as_of).cases
    cluster_counts = dataset_counts
    if not result.is_area_level:
        cluster_counts = build_shared_events(result.counts, result.period, disclosure)
    wave_dates = slice(pd.Timestamp(result.wave.start), None)
    counts = cluster_counts.periods.areas[wave_dates].rename_axis(columns="cluster")
    usable_dates = counts.index[counts.index <= pd.Timestamp(result.recent_end)]
    if usable_dates.empty:
        raise ShareableError("The shared view shows whole weeks, Monday to Sunday, and this wave has none yet.")
    recent_end = usable_dates[-1]

    table = classify(result, thresholds)
    metrics = _redact_metrics(result, table, counts.loc[recent_end], disclosure)
    metrics["is_drawable"] = result.is_area_level | _has_shared_count(cluster_counts)
    totals = dataset_counts.periods.total
    last_date = result.overall.index[-1]
    return SharedFit(
        rule=result.select_rule(thresholds),
        wave=result.wave,
        calibration_wave=result.calibration_wave,
        clusters=_redact_clusters(result, metrics["is_drawable"], disclosure),
        counts=counts,
        history=pd.concat({last_date: metrics}, names=["date"]),
        overall=_redact_overall_state(result, is_shown=totals[recent_end] > 0).assign(recent_end=recent_end),
        epidemic_curve=totals,
        population=result.population,
        density_unit=result.density_unit,
        is_area_level=result.is_area_level,
        period_days=dataset_counts.period.days,
        incomplete_period_count=_count_trailing_periods(result, counts.index, result.incomplete_period_count),
        excluded_period_count=len(counts) - len(usable_dates),
        suppression_limit=disclosure.min_count,
        has_nowcast=result.has_nowcast,
        status_counts=result.count_statuses(table),
    )


def _redact_metrics(result: Fit, table: pd.DataFrame, recent_cases: pd.Series, disclosure: Disclosure) -> pd.DataFrame:
    """Return the shared columns of `table`, from `classify(result)`, where the shared `recent_cases` are not hidden.

    The name of `recent_cases` is their date. Only a cluster in the priority list has a forecast.
    """
    is_shown = recent_cases > 0
    exact_estimates = result.get_metrics(recent_cases.name.date())["estimated_recent_cases"]
    classes = pd.DataFrame({name: floor_to_class(table[name], breaks) for name, breaks in CLASS_BREAKS.items()})
    classes.loc[table["act_rank"].isna(), FORECAST_COLUMNS] = np.nan
    columns = {
        "is_shown": is_shown,
        "recent_cases": recent_cases,
        "estimated_recent_cases": disclosure.round_nowcast(exact_estimates, recent_cases),
        "status": table["status"].where(is_shown, Status.NORMAL.value),
        "trend": table["trend"].where(is_shown, Trend.UNCERTAIN.value),
        "act_rank": table["act_rank"].where(is_shown),
    }
    return pd.DataFrame(columns).join(classes.where(is_shown, axis="index"))


def _redact_overall_state(result: Fit, *, is_shown: bool) -> pd.DataFrame:
    """Return the last row of `result.overall`, without any finding unless the total count `is_shown`."""
    state = result.overall[["trend", *SHARED_FLAG_COLUMNS]].tail(1)
    if is_shown:
        return state
    return state.assign(**dict.fromkeys(SHARED_FLAG_COLUMNS, False), trend=Trend.UNCERTAIN.value)


def _has_shared_count(counts: SharedEvents) -> pd.Series:
    """Return whether each cluster reaches the limit in some period or block of `counts`."""
    return (counts.periods.areas > 0).any() | (counts.blocks.areas > 0).any()


def _count_trailing_periods(result: Fit, shared_dates: pd.Index, period_count: int) -> int:
    """Return how many of the periods of `shared_dates` overlap the last `period_count` periods of `result`."""
    return int((shared_dates > result.period.shift(result.wave.end, -period_count)).sum())


def _redact_clusters(result: Fit, is_drawable: pd.Series, disclosure: Disclosure) -> pd.DataFrame:
    """Return the shared columns of the clusters. An ellipse is snapped to the grid, or blank unless it `is_drawable`.

    The exact centre and covariance of a small cluster can reveal an address.
    """
    clusters = result.clusters[SHARED_CLUSTER_COLUMNS]
    if result.is_area_level:
        return clusters
    lat, lon = disclosure.snap_to_grid(clusters["lat"].to_numpy(), clusters["lon"].to_numpy())
    snapped = clusters.assign(lat=lat, lon=lon, **_round_covariances(clusters, disclosure.grid_km / 2))
    return snapped[is_drawable].reindex(clusters.index).fillna({"ward": "", "district": ""})


def _round_covariances(clusters: pd.DataFrame, step_km: float) -> dict[str, pd.Series]:
    """Return the covariances of `clusters` with SDs in multiples of `step_km`, and correlations in quarters."""
    sds_km = np.sqrt(clusters[["var_east_km2", "var_north_km2"]])
    correlations = clusters["cov_km2"] / sds_km.prod(axis="columns")
    rounded_sds_km = (sds_km / step_km).round().clip(lower=1) * step_km
    rounded_correlations = ((correlations * 4).round() / 4).clip(-0.75, 0.75)
    return {**rounded_sds_km**2, "cov_km2": rounded_correlations * rounded_sds_km.prod(axis="columns")}
