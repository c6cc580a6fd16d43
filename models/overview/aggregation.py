"""From the cases by period to the `WeeklySeries` of the areas and of their total."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from epicarta.data.weeks import sum_weeks
from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast import NowcastLevel, Trend, classify_trends, compute_trend_signs
from epicarta.models.overview.weeks import Estimates, WeeklySeries
from epicarta.models.rt import SerialInterval
from epicarta.models.rt.cori import INTERVAL_QUANTILES, Posterior, estimate_posterior
from epicarta.models.rt.growth import compute_log_ratios
from epicarta.models.rt.series import CaseSeries

MAX_WEEK_COUNT = 104
# The share of the incomplete days that is taken as reported when the delays are unknown. It can only withhold a fall.
ASSUMED_COMPLETENESS = 0.4
SIGNS_BY_TREND = {Trend.RISING: 1.0, Trend.FALLING: -1.0, Trend.STABLE: 0.0, Trend.UNCERTAIN: np.nan}


def _compute_log_ratio_variances(week_draws: FloatArray, previous_counts: FloatArray) -> FloatArray:
    """Return the variance of each week's log change over `week_draws`, shape (draws, weeks, series).

    `previous_counts` are those of the complete week before the first.
    """
    return np.asarray(compute_log_ratios(week_draws, _shift_draws(week_draws, previous_counts)).var(axis=0))


def shift_weeks(values: FloatArray) -> FloatArray:
    """Return the previous row of each row of `values`, with NaN for the first."""
    return np.vstack([np.full((1, values.shape[1]), np.nan), values[:-1]])


@dataclass(frozen=True, eq=False)
class WeekAggregator:
    """Sums `series` into whole weeks, the last of which ends the first `stop` periods. It needs one such week."""

    series: CaseSeries
    stop: int
    serial_interval: SerialInterval | None

    @cached_property
    def end_indices(self) -> np.ndarray:
        """The index of the last period of each week, oldest first."""
        return np.arange(self.stop - 1, self._week_length - 2, -self._week_length)[:MAX_WEEK_COUNT][::-1]

    @property
    def week_ends(self) -> pd.DatetimeIndex:
        """The date of the last period of each week."""
        return self.series.rates.events.dates[self.end_indices]

    @cached_property
    def areas(self) -> WeeklySeries:
        """The weeks of each area."""
        suppressed_period_counts = self._suppressed_period_counts
        reported = self._sum_weeks(self.series.area_counts.to_numpy()).round()
        limit = self.series.rates.events.suppression_limit or np.inf
        is_suppressed = np.isnan(reported) & (suppressed_period_counts > 0)
        limits = np.full(reported.shape, np.nan)
        limits[is_suppressed] = suppressed_period_counts[is_suppressed] * (limit - 1) + 1
        offsets, has_new_gap = self._gaps
        is_lower_bound = has_new_gap | (suppressed_period_counts > 0)
        return self._build_series(NowcastLevel.AREA, reported, limits, is_lower_bound, offsets)

    @cached_property
    def total(self) -> WeeklySeries:
        """The weeks of all cases, located or not, as one series."""
        reported = self._sum_weeks(self.series.rates.events.curve().to_numpy()[:, None])
        is_suppressed = np.isnan(reported) & (self._suppressed_period_counts > 0).any(axis=1, keepdims=True)
        is_lower_bound = np.asarray(self.areas.is_lower_bound.any(axis=1, keepdims=True))
        offsets = self.areas.previous_offsets.sum(axis=1, keepdims=True)
        limits = np.where(is_suppressed, np.inf, np.nan)
        return self._build_series(NowcastLevel.TOTAL, reported, limits, is_lower_bound, offsets)

    def count_suppressed_areas(self) -> np.ndarray:
        """Return the number of areas with a count that the source suppressed, in each week."""
        return np.asarray((self._suppressed_period_counts > 0).sum(axis=1))

    def estimate_curve(self) -> pd.DataFrame:
        """Return the `estimated` final total of each pending period, with its 95% limits `lower` and `upper`."""
        series = self.series
        periods = slice(series.usable_period_count - series.pending_period_count, series.usable_period_count)
        reported = series.rates.events.curve().iloc[periods]
        change_draws = series.sample_changes(NowcastLevel.TOTAL)
        if change_draws is None:
            return pd.DataFrame({"estimated": reported, "lower": reported, "upper": reported})
        estimated = reported + series.compute_expected_changes(NowcastLevel.TOTAL)[periods, 0]
        lower, upper = np.quantile(change_draws[:, :, 0], INTERVAL_QUANTILES, axis=0)
        limits = {"lower": np.minimum(reported + lower, estimated), "upper": np.maximum(reported + upper, estimated)}
        return pd.DataFrame({"estimated": estimated, **limits})

    @property
    def _week_length(self) -> int:
        return self.series.period.periods_per_analysis_period

    @cached_property
    def _suppressed_period_counts(self) -> FloatArray:
        events = self.series.rates.events
        if not events.entries["suppressed"].any():
            return np.zeros((len(self.end_indices), len(events.area_keys)))
        return np.asarray(self._split_weeks(events.get_suppressed_mask().to_numpy()).sum(axis=1), float)

    @cached_property
    def _gaps(self) -> tuple[FloatArray, np.ndarray]:
        """The `previous_offsets` of the areas, and whether a week has a new gap."""
        counts = self._split_weeks(self.series.area_counts.to_numpy())
        offsets = np.zeros((len(counts), counts.shape[2]))
        has_new_gap = np.zeros(offsets.shape, bool)
        columns = np.flatnonzero(np.isnan(counts).any(axis=(0, 1)))
        current = counts[1:, :, columns]
        previous = counts[:-1, :, columns]
        is_gap = np.isnan(current) != np.isnan(previous)
        offsets[1:, columns] = (is_gap * (np.nan_to_num(current) - np.nan_to_num(previous))).sum(axis=1)
        has_new_gap[1:, columns] = (is_gap & np.isnan(current)).any(axis=1)
        return offsets, has_new_gap

    def _split_weeks(self, values: np.ndarray) -> np.ndarray:
        """Return `values` (periods, series) in the shape (weeks, periods of a week, series)."""
        week_count = len(self.end_indices)
        recent_values = values[self.stop - week_count * self._week_length : self.stop]
        return recent_values.reshape(week_count, self._week_length, values.shape[1])

    def _sum_weeks(self, counts: FloatArray) -> FloatArray:
        by_period_of_week = self._split_weeks(counts).swapaxes(0, 1)
        return np.asarray(sum_weeks(by_period_of_week, self.series.period_days)[-1])

    def _build_series(
        self,
        level: NowcastLevel,
        reported: FloatArray,
        suppression_limits: FloatArray,
        is_lower_bound: np.ndarray,
        previous_offsets: FloatArray,
    ) -> WeeklySeries:
        previous = shift_weeks(reported)
        trends = compute_trend_signs(reported, previous)
        if previous_offsets.any():
            # A blank day may be missing, or reported with the next. A trend must hold under both readings.
            trends[trends != compute_trend_signs(reported, (previous + previous_offsets).clip(0))] = np.nan
        change_draws = self.series.sample_changes(level) if reported.size else None
        weeks = WeeklySeries(
            reported=reported,
            suppression_limits=suppression_limits,
            is_lower_bound=is_lower_bound,
            previous_offsets=previous_offsets,
            trends=trends,
            estimates=Estimates(*[reported[:0]] * len(Estimates._fields)),
            rt=self._estimate_rt(level, change_draws),
        )
        if change_draws is not None:
            weeks = self._add_estimates(weeks, level, change_draws)
        weeks.trends[-1, (weeks.trends[-1] < 0) & self._is_fall_contradicted(level)] = np.nan
        return weeks

    def _add_estimates(self, weeks: WeeklySeries, level: NowcastLevel, change_draws: FloatArray) -> WeeklySeries:
        """Return `weeks` with the estimates and trends that follow from `change_draws`, the draws of `level`."""
        series = self.series
        assert series.nowcast
        pending_indices = np.arange(series.usable_period_count - series.pending_period_count, self.stop)
        ages = self.end_indices[:, None] - pending_indices
        is_in_week = (ages >= 0) & (ages < self._week_length)
        first_index = len(ages) - int(is_in_week.any(axis=1).sum())
        if first_index == len(ages):
            return weeks
        reported = weeks.reported[first_index:]
        week_draws = reported + is_in_week[first_index:].astype(float) @ change_draws[:, : len(pending_indices)]
        expected = (reported + self._sum_weeks(series.compute_expected_changes(level))[first_index:]).round()
        lower, upper = np.quantile(week_draws, INTERVAL_QUANTILES, axis=0).round()

        previous_counts = shift_weeks(weeks.reported)[first_index]
        previous_draws = (_shift_draws(week_draws, previous_counts) + weeks.previous_offsets[first_index:]).clip(0)
        draw_count = len(week_draws)
        pending_trends = classify_trends(week_draws.reshape(draw_count, -1), previous_draws.reshape(draw_count, -1))
        trends = weeks.trends.copy()
        trends[first_index:] = np.reshape([SIGNS_BY_TREND[trend] for trend in pending_trends], reported.shape)
        if level is NowcastLevel.TOTAL:  # its figures must equal those of `epicarta run nowcast`
            quantiles = series.nowcast.compute_week_quantiles(level, INTERVAL_QUANTILES).droplevel("area")
            limits = quantiles.reindex(self.week_ends[first_index:])[list(INTERVAL_QUANTILES)].to_numpy().T[..., None]
            lower, upper = np.where(np.isnan(limits), [lower, upper], limits)
            if not weeks.previous_offsets[-1].any():
                trends[-1] = SIGNS_BY_TREND[series.nowcast.classify_week_trends(level, self.stop).iloc[0]]
        variances = _compute_log_ratio_variances(week_draws, previous_counts)
        estimates = Estimates(expected, np.minimum(lower, expected), np.maximum(upper, expected), variances)
        return replace(weeks, trends=trends, estimates=estimates)

    def _is_fall_contradicted(self, level: NowcastLevel) -> np.ndarray | bool:
        """Return whether the week that includes the periods after `stop` may be no lower than the one before it."""
        series = self.series
        stop = min(series.reported_period_count, series.usable_period_count + self._week_length)
        if series.nowcast:
            stop = series.usable_period_count
        if stop == self.stop or stop < 2 * self._week_length:
            return False
        is_total = level is NowcastLevel.TOTAL
        counts = np.array(series.rates.events.curve().to_frame() if is_total else series.area_counts)
        if series.nowcast:
            counts += series.compute_expected_changes(level)
        else:
            counts[series.usable_period_count :] /= ASSUMED_COMPLETENESS
        previous_week, week = np.split(counts[stop - 2 * self._week_length : stop], 2)
        return np.asarray(np.nansum(week, axis=0) >= np.nansum(previous_week, axis=0).clip(1))

    def _estimate_rt(self, level: NowcastLevel, change_draws: FloatArray | None) -> Posterior | None:
        if self.serial_interval is None:
            return None
        counts = self.series.compute_known_counts(level).to_numpy()
        weights = self.serial_interval.compute_weights(self.series.period_days)
        return estimate_posterior(counts, weights, self._week_length, self.end_indices, change_draws)


def _shift_draws(week_draws: FloatArray, previous_counts: FloatArray) -> FloatArray:
    """Return the previous week of each week of `week_draws`, with `previous_counts` before the first."""
    first_week = np.broadcast_to(previous_counts, week_draws[:, :1].shape)
    return np.concatenate([first_week, week_draws[:, :-1]], axis=1)
