"""The result types of the analysis, and their classification by thresholds."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.hotspots.calibration import Calibration, estimate_fallback_thresholds
from epicarta.models.hotspots.clusters import DensityUnit
from epicarta.models.hotspots.estimates import ESTIMATE_COLUMNS, ClusterNowcast
from epicarta.models.hotspots.outlook import HORIZON_DAYS
from epicarta.models.hotspots.ranking import rank_clusters
from epicarta.models.hotspots.risk import assign_statuses
from epicarta.models.hotspots.settings import Preset, Thresholds
from epicarta.models.hotspots.thresholds import (
    PAPER_THRESHOLDS,
    RecentThresholds,
    ResolvedThresholds,
    Rule,
    RuleThresholds,
)
from epicarta.models.hotspots.waves import Wave

TRAILING_COLUMNS = [
    *ESTIMATE_COLUMNS.values(),
    "recent_cases",
    "estimated_recent_cases",
    "cases_since",
    "baseline_cases",
    "baseline_periods",
    "trend",
    "incidence",
    "ratio",
    "growth",
    "peak_share",
    "expected_incidence",
]
INTERNAL_COLUMNS = [
    "exposure",
    "has_no_recent_case",
    "hot_ratio",
    "peak_hot_ratio",
    "peak_incidence",
    "is_rising",
    "is_surging",
    "is_declining",
    "is_epidemic",
]


@dataclass(frozen=True, eq=False)
class BaseFit(ABC):
    """The fields that the exact `Fit` and the redacted `SharedFit` both have."""

    rule: Rule
    wave: Wave
    calibration_wave: Wave | None
    clusters: pd.DataFrame  # location, covariance and ward of each cluster
    counts: pd.DataFrame  # incident cases, (periods, clusters)
    history: pd.DataFrame  # metrics, indexed by date and cluster
    overall: pd.DataFrame  # the state of the whole epidemic on each date of `history`
    epidemic_curve: pd.Series  # incident cases; in a `Fit`, including unlocated cases and earlier waves
    population: float | None
    density_unit: DensityUnit
    is_area_level: bool  # True if the cases have no coordinates, so that each area is a cluster
    period_days: int
    incomplete_period_count: int  # trailing periods whose reporting is incomplete
    excluded_period_count: int  # trailing periods without a usable nowcast, which the growth curves exclude
    suppression_limit: int  # counts below this are suppressed; 0 outside the shared view
    has_nowcast: bool  # whether `history` has estimates of the final counts

    @property
    def period(self) -> Period:
        """The period of `counts`."""
        return Period(self.period_days)

    @property
    def recent_end(self) -> date:
        """The date of the last period that `recent_cases` includes in the last week."""
        return date.fromordinal(self.overall["recent_end"].iloc[-1].toordinal())

    @property
    def recent_label(self) -> str:
        """The period of `recent_cases`, to follow "in the"."""
        if self.excluded_period_count:
            return f"last complete {self.period.analysis_period.noun}"
        return "last 7 days" if self.period is Period.DAY else f"last {self.period.noun}"

    @property
    def forecast_label(self) -> str:
        """The period of `expected_next_14_days`, to follow "in the"."""
        return f"next {self.period.noun}" if self.period.days >= HORIZON_DAYS else f"next {HORIZON_DAYS} days"

    @cached_property
    def weeks(self) -> list[date]:
        """The dates of `history`: the end of each week of the wave, and its last date."""
        return [timestamp.date() for timestamp in self.history.index.levels[0]]

    def find_week_rows(self, week: date | None = None) -> slice:
        """Return the rows of `history` for `week`, by default the last. Raise `InputError` if it is not in `weeks`."""
        if week and week not in self.weeks:
            raise InputError(f"week={week} is not in this fit's `weeks`, {self.weeks[0]} to {self.weeks[-1]}.")
        first_row = self.weeks.index(week or self.weeks[-1]) * len(self.clusters)
        return slice(first_row, first_row + len(self.clusters))

    def get_metrics(self, week: date | None = None) -> pd.DataFrame:
        """Return each cluster's metrics on `week`, which is one of `weeks` and by default the last."""
        return self.history.iloc[self.find_week_rows(week)].set_axis(self.clusters.index)

    def get_overall_state(self, week: date | None = None) -> pd.Series:
        """Return the row of `overall` for `week`, which is one of `weeks` and by default the last."""
        return self.overall.loc[pd.Timestamp(week or self.weeks[-1])]

    def count_statuses(self, table: pd.DataFrame) -> pd.Series:
        """Return the number of clusters of each status in `table`, which is from `classify`."""
        return table["status"].value_counts(sort=False)

    @abstractmethod
    def build_table(self, thresholds: Thresholds, week: date | None) -> pd.DataFrame:
        """Return the table of `classify` for `thresholds` and `week`."""


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The clusters of the current wave and their weekly metrics, from the exact counts."""

    as_of: date | None  # that of the settings
    calibration: Calibration | None
    deaths: pd.Series | None
    ward_rates: pd.DataFrame  # cumulative cases per 100,000 since the start of the wave, (weeks, areas)
    nowcast: ClusterNowcast | None  # None where the delays are unknown
    diagnostics: dict[str, float]

    @cached_property
    def default_thresholds(self) -> ResolvedThresholds:
        """The thresholds of the `calibrated` preset."""
        if self.calibration:
            return self.calibration.thresholds
        return estimate_fallback_thresholds(self.get_metrics())

    def estimate_cumulative_cases(self, cluster: Hashable) -> pd.DataFrame:
        """Return the `estimated` cumulative cases of `cluster`, and its 95% limits `lower` and `upper`.

        A period is absent if its cumulative count is not expected to change.
        """
        if self.nowcast is None:
            return pd.DataFrame(columns=list(ESTIMATE_COLUMNS), dtype=float)
        return self.nowcast.select_cluster(cluster).estimate_cumulative_cases(self.counts[[cluster]], self.period_days)

    def select_rule(self, thresholds: Thresholds) -> Rule:
        """Return the rule of the fit, or the paper's if `thresholds` sets one of its thresholds."""
        return Rule.PAPER if thresholds.has_paper_thresholds else self.rule

    def resolve_thresholds(self, thresholds: Thresholds) -> RuleThresholds:
        """Return the values of `thresholds` for the rule that applies, with the default for each unset field."""
        if self.select_rule(thresholds) is Rule.PAPER:
            return self.resolve_paper_thresholds(thresholds)
        return RecentThresholds(**thresholds.model_dump(include=set(RecentThresholds._fields), exclude_none=True))

    def resolve_paper_thresholds(self, thresholds: Thresholds) -> ResolvedThresholds:
        """Return the values of `thresholds` for the paper's rule, taking each unset field from its preset."""
        preset = select_preset(thresholds.preset, self.default_thresholds, is_area_level=self.is_area_level)
        return preset._replace(**thresholds.model_dump(include=set(preset._fields), exclude_none=True))

    def build_table(self, thresholds: Thresholds, week: date | None) -> pd.DataFrame:
        """Return the table of `classify` for `thresholds` and `week`."""
        metrics = self.get_metrics(week)
        statuses = self.compute_statuses(thresholds, self.find_week_rows(week))
        ward_rates = self.ward_rates.loc[pd.Timestamp(week or self.weeks[-1])]
        columns = {
            "status": statuses,
            "ward_cases_per_100k": ward_rates.reindex(self.clusters["area"]).to_numpy(),
            "act_rank": rank_clusters(metrics, statuses, self.select_rule(thresholds)),
        }
        parts = [
            self.clusters,
            metrics.drop(columns=TRAILING_COLUMNS),
            pd.DataFrame(columns),
            metrics[TRAILING_COLUMNS],
        ]
        return pd.concat(parts, axis="columns").drop(columns=INTERNAL_COLUMNS)

    def compute_statuses(self, thresholds: Thresholds, rows: slice = slice(None)) -> pd.Categorical:
        """Return the `Status` value under `thresholds` of the `rows` of `history`."""
        return assign_statuses(self.history.iloc[rows], self.resolve_thresholds(thresholds))


def select_preset(preset: Preset, calibrated: ResolvedThresholds, *, is_area_level: bool) -> ResolvedThresholds:
    """Return the thresholds of `preset`, given the `calibrated` ones.

    The paper's density threshold is per km² of an ellipse, so a fit that `is_area_level` keeps its calibrated one.
    """
    if preset is Preset.CALIBRATED:
        return calibrated
    return PAPER_THRESHOLDS._replace(density=calibrated.density) if is_area_level else PAPER_THRESHOLDS


def classify(result: BaseFit, thresholds: Thresholds | None = None, week: date | None = None) -> pd.DataFrame:
    """Return one row per cluster of `result`, with its location, metrics, status and `act_rank` under `thresholds`.

    `week` is one of `result.weeks`, by default the last. An earlier week is retrospective: it uses the clusters of
    the as-of date.
    """
    return result.build_table(thresholds or Thresholds(), week)
