"""The delay model: a chain ladder with recency weights, weekday effects and a multiplier per area.

A development rate is a cell's expected increment divided by the count reported before it.
"""

from dataclasses import dataclass

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.batches import find_batch_periods, impute_delays
from epicarta.models.nowcast.triangle import Triangle

# A report's weight halves every `HALF_LIFE_DAYS + HALF_LIFE_PER_DELAY * delay` days.
HALF_LIFE_DAYS = 14.0
HALF_LIFE_PER_DELAY = 1.5
MAX_HALF_LIFE_DAYS = 45.0
AREA_HALF_LIFE_DAYS = 21.0
AREA_HALF_LIFE_PER_DELAY = 0.1
WEEKLY_HALF_LIFE_FACTOR = 4.0

# The strength of each prior, in cases.
DELAY_PRIOR_CASES = 120.0
WEEKDAY_PRIOR_CASES = 50.0
INTERACTION_PRIOR_CASES = 60.0
AREA_PRIOR_CASES = 20.0
TAIL_PRIOR_CASES = 50.0
FLOOR_CASES = 25.0

GEOMETRIC_PRIOR_SHARE = 0.3
BAND_STARTS = {1: (1, 2, 3, 5, 8, 15, 29, 57), 7: (1, 2, 3, 5, 9)}  # delays that share a multiplier, by `period_days`
BAND_CORRELATION = 0.3
MIN_TAIL_DELAY = 4
TAIL_SEGMENT_FACTOR = 1.5  # the ratio of a segment's last delay to its first
MAX_TAIL_RATIO = 0.75  # of the log development in one segment to that in the previous one
MAX_TAIL_DEVELOPMENT = 0.3
FLOOR_REFERENCE_AGE_DAYS = 14  # the age at which a case counts once against `FLOOR_CASES`
MAX_FLOOR_AGE_RATIO = 4
MIN_RATE = -0.7
MIN_EFFECT = -0.98
MAX_AREA_EFFECT = 4.0  # limits the effect of one area's backlog


@dataclass(frozen=True, eq=False)
class DelayModel:
    """Development rates of the periods up to an origin."""

    rates: FloatArray  # (periods, delays)
    removal_rates: FloatArray  # (delays,): the part of `rates` that is due to negative corrections, as a magnitude
    band_indicators: FloatArray  # (delays, bands)
    area_effects: FloatArray  # (areas, bands): the relative excess of an area's rate over the pooled one
    min_completeness: float
    last_report_period: int  # before the origin if reports arrive in batches

    def compute_completeness(self, start: int, report_period: int) -> FloatArray:
        """Return the share reported by `report_period` for the periods from `start`, shape (periods, areas).

        It exceeds 1 where more cases will be removed than added.
        """
        is_pending = self._get_pending_mask(start, report_period)
        pending_counts = is_pending @ self.band_indicators
        developments = (np.log1p(self.rates[start:]) * is_pending) @ self.band_indicators
        mean_rates = np.expm1(developments / pending_counts.clip(1))
        log_factors = np.zeros((len(mean_rates), len(self.area_effects)))
        for band, effects in enumerate(self.area_effects.T):
            first_row = np.count_nonzero(pending_counts[:, band] == 0)
            rates = mean_rates[first_row:, band, None]
            area_rates = np.maximum(rates + np.abs(rates) * effects, MIN_RATE)
            log_factors[first_row:] += pending_counts[first_row:, band, None] * np.log1p(area_rates)
        return np.asarray(
            ~is_pending[:, :1] * (self.min_completeness + (1 - self.min_completeness) * np.exp(-log_factors))
        )

    def compute_removal_shares(self, start: int, report_period: int) -> FloatArray:
        """Return the share of each period's cases, from `start`, that is removed after `report_period`."""
        return np.asarray(self._get_pending_mask(start, report_period) @ self.removal_rates)

    def _get_pending_mask(self, start: int, report_period: int) -> np.ndarray:
        period_count, delay_count = self.rates.shape
        return np.add.outer(np.arange(start, period_count), np.arange(delay_count)) > report_period


@dataclass(frozen=True, eq=False)
class _Observations:
    """The pooled triangle as known at an origin. Every array has shape (periods, delays)."""

    increments: FloatArray
    previous_counts: FloatArray
    is_observed: np.ndarray
    age_days: np.ndarray  # from the report to the origin
    period_days: int

    def compute_weights(self, half_life_days: FloatArray | float) -> FloatArray:
        """Return each cell's recency weight for `half_life_days`, which may vary by delay. It is 0 if unobserved."""
        factor = 1 if self.period_days == 1 else WEEKLY_HALF_LIFE_FACTOR
        return np.asarray(self.is_observed * np.exp2(self.age_days / (-factor * half_life_days)))


def fit_delay_model(triangle: Triangle, origin: int) -> DelayModel:
    """Return the delay model of `triangle`, from the reports up to `origin` alone."""
    batch_periods = find_batch_periods(triangle, origin)
    last_report_period = origin
    if batch_periods is not None:
        triangle = impute_delays(triangle, batch_periods)
        last_report_period = int(batch_periods[-1])
    observations = _collect_observations(triangle, origin, last_report_period)

    delays = np.arange(triangle.totals.shape[1])
    bands = np.searchsorted(BAND_STARTS[triangle.period_days], delays.clip(1, delays[-2]), side="right") - 1
    weights = observations.compute_weights(
        np.minimum(HALF_LIFE_DAYS + HALF_LIFE_PER_DELAY * delays, MAX_HALF_LIFE_DAYS)
    )
    weights[:, 0] = 0
    rates, exposures = _estimate_rates(observations, weights)
    rates = np.tile(_extrapolate_tail(rates, observations), (origin + 1, 1))
    if triangle.period_days == 1 and batch_periods is None:
        rates = _add_weekday_effects(rates, observations)
        rates = _rescale_rates(rates, observations, weights, np.broadcast_to(bands, rates.shape), WEEKDAY_PRIOR_CASES)
    band_indicators = np.eye(bands[-1] + 1)[bands]
    removals = (weights * triangle.removals[: origin + 1]).sum(axis=0)
    return DelayModel(
        rates=rates,
        removal_rates=removals / exposures,
        band_indicators=band_indicators,
        area_effects=_estimate_area_effects(triangle, rates, observations, band_indicators),
        min_completeness=compute_min_completeness(triangle, origin),
        last_report_period=last_report_period,
    )


def compute_min_completeness(triangle: Triangle, origin: int) -> float:
    """Return the floor on completeness at `origin`. It approaches 0 as the cases of `triangle` grow many and old.

    In a new outbreak the data cannot tell fast growth with long delays from slow growth with short ones.
    """
    report_periods = triangle.report_periods[: origin + 1]
    counts = (triangle.totals[: origin + 1] * (report_periods <= origin)).sum(axis=1).clip(0)
    age_days = np.arange(origin, -1, -1) * triangle.period_days
    weights = np.minimum(age_days / FLOOR_REFERENCE_AGE_DAYS, MAX_FLOOR_AGE_RATIO) ** 2
    return float(FLOOR_CASES / (FLOOR_CASES + counts @ weights))


def _collect_observations(triangle: Triangle, origin: int, last_report_period: int) -> _Observations:
    report_periods = triangle.report_periods[: origin + 1]
    is_reported = report_periods <= last_report_period
    increments = triangle.totals[: origin + 1] * is_reported
    is_observed = is_reported & (report_periods > triangle.first_report_period)
    is_observed[:, -1] = False
    previous_counts = (increments.cumsum(axis=1) - increments).clip(0)
    age_days = (origin - report_periods).clip(0) * triangle.period_days
    return _Observations(increments, previous_counts, is_observed, age_days, triangle.period_days)


def _estimate_rates(observations: _Observations, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each delay's development rate, and the weighted count that it rests on.

    The prior is the histogram of the observed delays, mixed with a geometric distribution. In a growing outbreak that
    histogram is biased towards short delays, so sparse data move the estimate towards the counts as reported.
    """
    histogram = (observations.increments * observations.is_observed).sum(axis=0).clip(0)
    histogram[0] += 1
    histogram /= histogram.sum()
    delays = np.arange(len(histogram))
    mean_delay = histogram @ delays
    geometric = (mean_delay / (1 + mean_delay)) ** delays / (1 + mean_delay)
    prior_counts = DELAY_PRIOR_CASES * (histogram + GEOMETRIC_PRIOR_SHARE * (geometric - histogram))

    increments = (weights * observations.increments).sum(axis=0) + prior_counts
    exposures = (weights * observations.previous_counts).sum(axis=0) + prior_counts.cumsum() - prior_counts
    exposures[0] = np.inf
    exposures[-1] = np.inf
    return (increments / exposures).clip(MIN_RATE), exposures


def _extrapolate_tail(rates: FloatArray, observations: _Observations) -> FloatArray:
    """Return `rates` with a power law after the longest observed delay, fitted to the two segments before it.

    The tail is negligible unless reports are still frequent at that delay: in a short history, or a truncated one.
    """
    increments = (observations.increments * observations.is_observed).sum(axis=0)
    last_delay = np.flatnonzero(increments).max(initial=0)
    if last_delay < MIN_TAIL_DELAY or last_delay >= len(rates) - 2:
        return rates
    delays = np.arange(len(rates))
    bounds = last_delay / TAIL_SEGMENT_FACTOR ** np.array([2, 1, 0])
    earlier, later = np.diff(np.interp(bounds, delays, np.log1p(rates).cumsum()))
    later_count = np.diff(np.interp(bounds, delays, increments.cumsum()))[1]
    if min(earlier, later, later_count) <= 0:
        return rates
    ratio = min(later / earlier, MAX_TAIL_RATIO)
    development = (
        min(later * ratio / (1 - ratio), MAX_TAIL_DEVELOPMENT) * later_count / (later_count + TAIL_PRIOR_CASES)
    )
    remaining = development * ratio ** (np.log(delays[last_delay:-1] / last_delay) / np.log(TAIL_SEGMENT_FACTOR))
    return np.concatenate([rates[: last_delay + 1], np.expm1(-np.diff(remaining)), [0]])


def _add_weekday_effects(rates: FloatArray, observations: _Observations) -> FloatArray:
    """Return daily `rates` with effects of the report's weekday, and of the period's weekday at each delay."""
    weights = observations.compute_weights(MAX_HALF_LIFE_DAYS)
    periods, delays = np.ogrid[: rates.shape[0], : rates.shape[1]]
    report_weekdays = (periods + delays) % 7 + 7 * (delays > 3)
    rates = _rescale_rates(rates, observations, weights, report_weekdays, WEEKDAY_PRIOR_CASES)
    delay_classes = np.where(delays <= 14, delays, 15 + delays % 7)
    return _rescale_rates(rates, observations, weights, periods % 7 + 7 * delay_classes, INTERACTION_PRIOR_CASES)


def _rescale_rates(
    rates: FloatArray, observations: _Observations, weights: FloatArray, strata: np.ndarray, prior_cases: float
) -> FloatArray:
    """Return `rates` times a Mantel-Haenszel ratio for each of `strata`, shrunk to 1 by `prior_cases`."""
    magnitudes = np.abs(rates)
    weights = weights * (magnitudes > 0) / (1 + magnitudes)
    residuals = observations.increments - observations.previous_counts * rates
    excess = np.bincount(strata.ravel(), (weights * residuals).ravel())
    expected = np.bincount(strata.ravel(), (weights * observations.previous_counts * magnitudes).ravel())
    effects = (excess / (expected + prior_cases)).clip(MIN_EFFECT)
    return np.asarray((rates + magnitudes * effects[strata]).clip(MIN_RATE))


def _estimate_area_effects(
    triangle: Triangle, rates: FloatArray, observations: _Observations, band_indicators: FloatArray
) -> FloatArray:
    """Return each area's Mantel-Haenszel ratio minus 1, by band, shrunk to its other bands and to the pool.

    Both sums of the ratio are linear in the area's cells, so one sparse product gives them for all areas.
    """
    band_count = band_indicators.shape[1]
    if np.count_nonzero(np.diff(triangle.cells.indptr)) < 2:
        return np.zeros((triangle.cells.shape[0], band_count))
    delays = np.arange(rates.shape[1])
    magnitudes = np.abs(rates)
    weights = observations.compute_weights(AREA_HALF_LIFE_DAYS + AREA_HALF_LIFE_PER_DELAY * delays)
    weights *= (magnitudes > 0) / (1 + magnitudes)
    # A cell counts as an increment in its own band, and as a previous count at each later delay.
    is_later = (delays[:, None] > delays)[:, :, None]
    later_bands = (is_later * band_indicators[:, None, :]).reshape(len(delays), -1)
    coefficients = np.zeros((triangle.totals.size, 2, band_count))
    coefficients[: rates.size, 0] = ((weights * magnitudes) @ later_bands).reshape(-1, band_count)
    coefficients[: rates.size, 1] = (weights[:, :, None] * band_indicators).reshape(-1, band_count)
    coefficients[: rates.size, 1] -= ((weights * rates) @ later_bands).reshape(-1, band_count)
    expected, excess = np.hsplit(triangle.cells @ coefficients.reshape(-1, 2 * band_count), 2)
    expected = expected.clip(0)

    bands = np.arange(band_count)
    kernel = BAND_CORRELATION ** np.abs(bands[:, None] - bands)
    prior_effects = (excess @ kernel) / (expected @ kernel + AREA_PRIOR_CASES)
    effects = (excess + AREA_PRIOR_CASES * prior_effects) / (expected + AREA_PRIOR_CASES)
    return np.asarray(effects.clip(MIN_EFFECT, MAX_AREA_EFFECT))
