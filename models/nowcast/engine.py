"""`Nowcast`: the expected final counts of one `Events`, with labels, and their distribution."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from epicarta.data.events import Events
from epicarta.data.weeks import fill_habitual_blanks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.estimator import (
    Changes,
    Estimator,
    PastErrors,
    PointEstimate,
    compute_net_changes,
    estimate_point,
    has_enough_reports,
)
from epicarta.models.nowcast.incidence import estimate_series_incidence
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel, ReportedSeries, build_week_table
from epicarta.models.nowcast.trend import Trend, classify_trends
from epicarta.models.nowcast.triangle import build_triangle
from epicarta.models.nowcast.uncertainty import (
    compute_change_quantiles,
    estimate_dispersions,
    sample_changes,
    sum_by_horizon,
)

HUB_QUANTILES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
MIN_WEEK_COMPLETENESS = 0.2
TREND_DRAW_COUNT = 400


@dataclass(frozen=True, eq=False)
class Nowcast:
    """The final counts that are expected for `events`. It holds exact counts, so it must not reach a shared view."""

    series: ReportedSeries
    estimator: Estimator
    point: PointEstimate
    _dispersions: dict[NowcastLevel, FloatArray] = field(default_factory=dict, init=False)

    @property
    def events(self) -> Events:
        """The cases or deaths that are nowcast."""
        return self.series.events

    @cached_property
    def expected_counts(self) -> pd.DataFrame:
        """`events.counts()` plus the expected changes."""
        return self.compute_expected_counts(NowcastLevel.AREA)

    @cached_property
    def expected_curve(self) -> pd.Series:
        """`events.curve()` plus the expected changes."""
        return self.compute_expected_counts(NowcastLevel.TOTAL)[TOTAL_KEY].rename(None)

    @cached_property
    def completeness(self) -> pd.Series:
        """The share of each period's final total that is expected to be reported, from 0 to 1."""
        return pd.Series(self._align_rows(self._pooled_completeness, 1.0)[:, 0].clip(max=1), self.events.dates)

    @cached_property
    def area_completeness(self) -> pd.DataFrame:
        """`completeness` of each area, periods by areas."""
        shares = self._align_rows(self.point.completeness[:, 1:], 1.0).clip(max=1)
        return pd.DataFrame(shares, self.events.dates, self.events.area_keys)

    @cached_property
    def usable_period_count(self) -> int:
        """The number of periods up to the last one whose week is at least `MIN_WEEK_COMPLETENESS` reported."""
        week_completeness = self.completeness.rolling(self.periods_per_week, min_periods=1).mean()
        is_usable = (week_completeness >= MIN_WEEK_COMPLETENESS).to_numpy()[: self.events.known_period_count]
        return int(np.flatnonzero(is_usable).max(initial=-1)) + 1

    @property
    def periods_per_week(self) -> int:
        """7 for daily data, and 1 for weekly data."""
        return self.estimator.triangle.periods_per_week

    def get_reported_counts(self, level: NowcastLevel) -> pd.DataFrame:
        """Return the counts as reported, periods by the series of `level`."""
        return self.series.get_counts(level)

    def compute_expected_counts(self, level: NowcastLevel) -> pd.DataFrame:
        """Return the expected final counts, periods by the series of `level`. Missing counts stay NaN."""
        changes = self._align_rows(self.series.sum_areas(self._changes.net, level))
        return (self.get_reported_counts(level) + changes).clip(lower=0)

    def complete_counts(self, counts: FloatArray, areas: Sequence[str | None] | None = None) -> FloatArray:
        """Return the expected final values of other `counts`, such as those of clusters, shape (periods, series).

        The rows of `counts` are the last periods of `events.dates`. `areas` names the area whose delays apply to each
        series. The pooled delays apply without `areas`, and to None or an unknown key. NaN stays NaN.
        """
        counts = np.asarray(counts, dtype=float)
        area_indices = np.full(counts.shape[1], -1) if areas is None else self.events.area_keys.get_indexer(areas)
        completeness = np.hstack([self.point.completeness[:, 1:], self._pooled_completeness])[:, area_indices]
        period_count = min(len(counts), len(self.events.dates) - self._first_period)
        if period_count <= 0:
            return counts.copy()
        completeness = self._align_rows(completeness)[-period_count:]
        total_incidence = self._align_rows(self.point.total_incidence)[-period_count:]
        reported = np.nan_to_num(counts[-period_count:]).clip(0)
        exposures = completeness * ~np.isnan(counts[-period_count:])
        incidence = estimate_series_incidence(reported, exposures, total_incidence, self.events.period_days)
        expected_counts = counts.copy()
        expected_counts[-period_count:] += compute_net_changes(reported, incidence, completeness)
        return expected_counts

    def sample_counts(
        self, level: NowcastLevel, draw_count: int, seed: int, period_count: int | None = None
    ) -> FloatArray:
        """Return `draw_count` joint draws of the final counts of `level`, shape (draws, periods, series).

        The periods are the last `period_count` of `events.dates`: by default 35 days, or 8 weeks of weekly data.
        The series are the columns of `get_reported_counts`. Missing counts are NaN. `seed` fixes the draws.
        """
        period_count = period_count or self.estimator.recent_period_count
        changes = self._get_recent_changes(level, period_count)
        dispersions = self._get_dispersions(level)
        common_share = 0.0
        if dispersions.shape[1] > 1:
            common_share = min(self._get_dispersions(NowcastLevel.TOTAL)[0, 0] / dispersions[0].mean(), 1.0) / 2
        draws = sample_changes(changes, dispersions, common_share, self.events.period_days, draw_count, seed)
        draws += self.get_reported_counts(level).to_numpy()[-period_count:]
        return draws.clip(0, out=draws)

    def compute_week_quantiles(self, level: NowcastLevel, quantiles: Sequence[float] = HUB_QUANTILES) -> pd.DataFrame:
        """Return the `quantiles` of the final count of each recent week of each series of `level`.

        The index is `area` and `date`, the week's last period: the last 29 dates, or 8 of weekly data. The columns
        are `reported`, `expected` and each of `quantiles`. A week whose count is unknown is NaN.
        """
        reported = self.series.sum_recent_weeks(level)
        recent_changes = self._get_recent_changes(level, self.estimator.recent_period_count)
        changes = Changes(*(sum_by_horizon(values, self.periods_per_week)[::-1] for values in recent_changes))
        change_quantiles = compute_change_quantiles(
            changes, self._get_dispersions(level)[: len(reported)][::-1], quantiles
        )
        return build_week_table(reported, np.dstack([changes.net, change_quantiles]), quantiles)

    def classify_week_trends(self, level: NowcastLevel, period_count: int | None = None) -> pd.Series:
        """Return the `Trend` of each series of `level` in the week that ends the first `period_count` periods.

        `period_count` is `usable_period_count` by default.
        """
        period_count = self.usable_period_count if period_count is None else period_count
        keys = self.get_reported_counts(level).columns
        week_length = self.periods_per_week
        if period_count < 2 * week_length:
            return pd.Series([Trend.UNCERTAIN] * len(keys), keys, dtype=object)
        sampled_period_count = len(self.events.dates) - period_count + 2 * week_length
        draws = self.sample_counts(level, TREND_DRAW_COUNT, 0, sampled_period_count)
        if week_length > 1:
            has_count = ~np.isnan(fill_habitual_blanks(self.get_reported_counts(level).to_numpy()))
            draws[:, has_count[-sampled_period_count:] & np.isnan(draws[0])] = 0
        previous_week_draws = draws[:, :week_length].sum(axis=1)
        week_draws = draws[:, week_length : 2 * week_length].sum(axis=1)
        return pd.Series(classify_trends(week_draws, previous_week_draws), keys, dtype=object)

    @cached_property
    def _changes(self) -> Changes:
        return self.point.predict_changes()

    @cached_property
    def _pooled_completeness(self) -> FloatArray:
        area_sizes = self.point.incidence[-self.estimator.recent_period_count :].sum(axis=0) + 1e-12
        return np.asarray(np.average(self.point.completeness, axis=1, weights=area_sizes, keepdims=True))

    @cached_property
    def _past_errors(self) -> PastErrors:
        return self.estimator.compute_past_errors(self.estimator.triangle.last_origin)

    @property
    def _first_period(self) -> int:
        """The index in `events.dates` of the first row of `point`."""
        return self.estimator.triangle.start + self.point.start

    def _get_recent_changes(self, level: NowcastLevel, period_count: int) -> Changes:
        """Return the expected changes of the last `period_count` of `events.dates`, by the series of `level`."""
        return Changes(
            *(self._align_rows(self.series.sum_areas(values, level))[-period_count:] for values in self._changes)
        )

    def _get_dispersions(self, level: NowcastLevel) -> FloatArray:
        """Return the dispersions of `level`, by series and by the horizon from the last of `events.dates`."""
        if level not in self._dispersions:
            errors = self._past_errors.aggregate_areas(lambda values: self.series.sum_areas(values, level))
            dispersions = estimate_dispersions(errors, self.periods_per_week)
            offset = self._first_period + len(self.point.reported) - len(self.events.dates)
            self._dispersions[level] = dispersions.take(np.arange(len(dispersions)) + offset, axis=0, mode="clip")
        return self._dispersions[level]

    def _align_rows(self, values: FloatArray, fill_value: float = 0.0) -> FloatArray:
        """Return `values`, which have the rows of `point`, with a row for each of `events.dates`.

        Earlier rows are `fill_value`, and later ones 0.
        """
        aligned = np.zeros((len(self.events.dates), values.shape[1]))
        aligned[: self._first_period] = fill_value
        overlap = aligned[self._first_period :][: len(values)]
        overlap[:] = values[: len(overlap)]
        return aligned


def estimate_nowcast(events: Events, groups: pd.Series | None = None) -> Nowcast | None:
    """Return the nowcast of `events`, or None if their delays are unknown or too few reports are known.

    Fortnightly and monthly counts have no nowcast.
    `groups` maps area keys to group keys, with "" or NaN for an area without a group.
    """
    triangle = build_triangle(events)
    if triangle is None or not has_enough_reports(triangle, triangle.last_origin):
        return None
    series = ReportedSeries(events, pd.Series(dtype="str") if groups is None else groups)
    estimator = Estimator(triangle)
    period_count = max(triangle.totals.shape[1], estimator.recent_period_count)
    return Nowcast(series, estimator, estimate_point(triangle, triangle.last_origin, period_count))
